"""Runs a program in a terminal: in tmux to check the screen, or on a pty to check the bytes."""

import fcntl
import os
import pickle
import re
import signal
import struct
import subprocess
import termios
import unicodedata
from contextlib import suppress
from typing import Any, Callable

from .common import TIMEOUT_SECONDS, as_bytes, wait_until
from .inside import Launch
from .namespace import INSIDE, Namespace
from .process import Output, Process

TMUX_CONFIG = "set -g status off\nset -s escape-time 0\n"


def display_width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text
               if not unicodedata.combining(letter))


class Tmux:
    """One program in a tmux server of its own. Columns and rows count from 0."""

    def __init__(self, space: Namespace, launch: Launch, columns: int, rows: int) -> None:
        self.space = space
        launch_path = space.new_path("pane")
        launch_path.write_bytes(pickle.dumps(launch._asdict()))
        self._state_path = launch_path.with_suffix(".state")
        self._client = ["tmux", "-u", "-S", str(launch_path.with_suffix(".socket"))]
        self._env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        server = [*self._client, "-f", str(space.new_file(TMUX_CONFIG)), "new-session", "-d",
                  "-x", str(columns), "-y", str(rows), *INSIDE, "pane", str(launch_path)]
        log = space.new_path("tmux-log")
        with open(os.devnull) as nothing, log.open("w") as errors:
            space.spawn(Launch("tmux", server, self._env, "/", None, (), {}),
                        [nothing.fileno(), errors.fileno(), errors.fileno()])
        wait_until(self._state_path.exists, lambda: f"tmux to start: {log.read_text()}")
        self.pid: int = self._report()["pid"]

    def _report(self) -> dict[str, Any]:
        report: dict[str, Any] = pickle.loads(self._state_path.read_bytes())
        return report

    def tmux(self, *arguments: str) -> str:
        done = subprocess.run([*self._client, *arguments], env=self._env, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=TIMEOUT_SECONDS)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace")

    def keys(self, *names: str) -> None:
        """By tmux's names: "q", "Enter", "Escape", "Up", "NPage", "F9", "BSpace", "C-z"."""
        self.tmux("send-keys", "--", *(r"\;" if name == ";" else name for name in names))

    def type(self, text: str | bytes) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in as_bytes(text)))

    def _mouse(self, button: int, column: int, row: int, *, release: bool) -> None:
        """As a terminal would: in the encoding that the program chose, and only if it asked for the mouse."""
        if not self.flag("mouse_any_flag"):
            return
        if self.flag("mouse_sgr_flag"):
            event = f"\x1b[<{button};{column + 1};{row + 1}"
            self.type(f"{event}M" + (f"{event}m" if release else ""))
        else:
            self.type(b"".join(b"\x1b[M" + bytes([32 + code, 33 + column, 33 + row])
                               for code in ([button, 3] if release else [button])))

    def click(self, column: int, row: int) -> None:
        self._mouse(0, column, row, release=True)

    def click_on(self, text: str) -> None:
        self.wait_for(text)
        self.click(*self.find(text))

    def wheel(self, steps: int, column: int = 0, row: int = 0) -> None:
        """Down where `steps` is positive."""
        for _ in range(abs(steps)):
            self._mouse(65 if steps > 0 else 64, column, row, release=False)

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def screen(self, *, colors: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] if colors else []))

    def lines(self, *, colors: bool = False) -> list[str]:
        return self.screen(colors=colors).split("\n")[:-1]

    def find(self, text: str) -> tuple[int, int]:
        """The column and row of its first appearance."""
        lines = self.lines()
        for row, line in enumerate(lines):
            if text in line:
                return display_width(line[:line.index(text)]), row
        raise AssertionError("\n".join([f"{text!r} is not on the screen:", *lines]))

    def wait_until(self, accept: Callable[[str], object], what: str = "a matching screen", *,
                   colors: bool = False, timeout: float = TIMEOUT_SECONDS) -> str:
        """Returns the screen that was accepted. It looks twice, as one look may catch half a frame."""
        def look() -> str | None:
            if not accept(self.screen(colors=colors)):
                return None
            self._let_frame_end()
            screen = self.screen(colors=colors)
            return screen if accept(screen) else None

        return wait_until(look, lambda: f"{what} (the program is {self.state}):\n{self.screen()}", timeout)

    def _let_frame_end(self) -> None:
        """The program sleeps between frames, unless its delay is too short for a busy machine."""
        with suppress(AssertionError):
            wait_until(lambda: self.space.state(self.pid) != "R", timeout=0.5)

    def wait_for(self, *wanted: str | re.Pattern[str]) -> str:
        """Waits until one screen shows all of them."""
        patterns = [re.compile(re.escape(each)) if isinstance(each, str) else each for each in wanted]
        return self.wait_until(lambda screen: all(each.search(screen) for each in patterns), repr(wanted))

    def wait_without(self, text: str) -> str:
        return self.wait_until(lambda screen: text not in screen, f"{text!r} to go")

    def flag(self, name: str) -> bool:
        """One of tmux's formats, such as alternate_on, cursor_flag or mouse_any_flag."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip() == "1"

    @property
    def state(self) -> str:
        """running, stopped or ended."""
        return str(self._report()["state"])

    def _wait_state(self, state: str) -> None:
        wait_until(lambda: self.state == state, lambda: f"{state}, not {self.state}:\n{self.screen()}")

    def signal(self, number: int) -> None:
        self.space.kill(self.pid, number)

    def wait_stopped(self) -> None:
        self._wait_state("stopped")

    def resume(self) -> None:
        """Does what the shell's `fg` does."""
        self.wait_stopped()
        self.space.kill(self._report()["pane_pid"], signal.SIGUSR1)
        wait_until(lambda: self.state != "stopped", "the program to go on")

    def wait_exit(self) -> int:
        """Returns its status, which is negative if a signal ended it. The screen can still be read."""
        self._wait_state("ended")
        return int(self._report()["status"])

    def quit(self) -> int:
        self.keys("q")
        return self.wait_exit()

    def assert_restored(self) -> None:
        """After an exit or a stop, the stty modes, screen, cursor, keypad and mouse must be as before."""
        wait_until(lambda: self.state != "running", "the program to end or stop")
        report = self._report()
        assert report["modes"] == report["modes_before"], f"the terminal's modes were left changed: {report}"
        wanted = {"alternate_on": False, "cursor_flag": True, "keypad_cursor_flag": False,
                  "mouse_any_flag": False}
        wait_until(lambda: all(self.flag(name) == value for name, value in wanted.items()),
                   lambda: f"{wanted}, not { {name: self.flag(name) for name in wanted} }")


class Pty(Process):
    """A program that leads a session on a terminal of its own; `stdout` holds all that it wrote there."""

    def __init__(self, space: Namespace, launch: Launch, columns: int, rows: int) -> None:
        master, slave = space.ask("openpty")
        self._master = open(master, "wb", buffering=0)
        self.resize(columns, rows)
        self.modes_before = self.modes()
        pid = space.spawn(launch, [slave] * 3, terminal=True)
        os.close(slave)
        super().__init__(space, pid, Output(os.dup(master)), None)
        space.cleanup.callback(self.hang_up)

    def type(self, text: str | bytes) -> None:
        self._master.write(as_bytes(text))

    def resize(self, columns: int, rows: int) -> None:
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def modes(self) -> list[Any]:
        return termios.tcgetattr(self._master)

    def hang_up(self) -> None:
        """Closes the terminal, as a dropped connection does."""
        self.stdout.close()
        self._master.close()
