"""Gives a test's processes a temporary folder, an init process and, if asked, private namespaces."""

import fcntl
import itertools
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from . import inside
from .common import TIMEOUT_SECONDS, NoNamespaces, Unavailable, as_bytes, wait_until

INSIDE = [sys.executable, "-I", "-S", inside.__file__]
FAKE_GPU_FILES = 32
FIRST_PID = 4000
FS_IOC_SETFLAGS, FS_IMMUTABLE_FL = 0x40086602, 0x10

Files = Mapping[str, str | bytes]


class Namespace:
    """All PIDs here are those inside the namespace, so send signals with `kill`, never with os.kill."""

    def __init__(self, *, private_mounts: bool = True, private_pids: bool = True) -> None:
        self.private_mounts = private_mounts
        self.private_pids = private_pids and private_mounts
        self.cleanup = ExitStack()
        self._numbers = itertools.count()
        self._replacements: dict[str, Path] = {}
        # Short enough for a socket's path, and open to the other users that tests start processes as.
        self.folder = Path(tempfile.mkdtemp(prefix="gpumemtop-"))
        self.cleanup.callback(shutil.rmtree, self.folder)
        self.folder.chmod(0o777)
        try:
            self._start_init()
        except BaseException:
            self.cleanup.close()
            raise

    def _start_init(self) -> None:
        command = [*INSIDE, "init"]
        if self.private_mounts:
            pids = ["--pid", "--fork", "--kill-child", "--mount-proc"] if self.private_pids else []
            user = ["--user", "--map-root-user"] if os.geteuid() != 0 else []
            command = ["unshare", "--mount", "--propagation=private", *pids, *user, *command]
        self._channel, theirs = socket.socketpair()
        with theirs, (self.folder / "init.log").open("wb") as log:
            self._init = subprocess.Popen(command, stdin=theirs.fileno(), stdout=log, stderr=log,
                                          start_new_session=True)
        self.cleanup.callback(self._init.wait, TIMEOUT_SECONDS)
        self.cleanup.callback(self._channel.close)
        try:
            self.init_pid: int = self.ask("getpid")
            if self.private_mounts:
                self.ask("make_dev", str(self.folder / "dev"), FAKE_GPU_FILES)
        except (EOFError, OSError) as error:
            cause = (self.folder / "init.log").read_text().strip() or error
            if "Traceback" in str(cause):
                raise RuntimeError(cause) from error
            raise NoNamespaces(f"no private namespaces here: {cause}") from error
        if self.private_pids:
            # Long PIDs are easy to find on a screen, and do not clash with the PIDs in the captures.
            with suppress(OSError):
                self.ask("set_last_pid", FIRST_PID)

    def ask(self, request: str, *arguments: object, descriptors: Sequence[int] = ()) -> Any:
        """Has the init process run one of inside.REQUESTS."""
        inside.send(self._channel, (request, arguments), descriptors)
        result, opened = inside.receive(self._channel)
        if isinstance(result, OSError):
            raise result
        return opened or result

    def spawn(self, launch: inside.Launch, streams: Sequence[int], pid: int | None = None,
              terminal: bool = False) -> int:
        if pid and not (self.private_pids and os.path.exists(inside.LAST_PID)):
            raise NoNamespaces(f"choosing a PID takes a private PID namespace and {inside.LAST_PID}")
        child: int = self.ask("spawn", launch._asdict(), pid, terminal, descriptors=streams)
        assert pid in (None, child), f"PID {pid} is taken"
        return child

    def kill(self, pid: int, number: int = signal.SIGKILL) -> None:
        self.ask("kill", pid, int(number))

    def path(self, path: str | Path) -> Path:
        """Where the test finds what the processes inside call `path`."""
        return Path(f"/proc/{self._init.pid}/root{path}" if self.private_mounts else path)

    def status(self, pid: int) -> dict[str, str]:
        """The true fields of /proc/PID/status, even where that file is replaced; none once it is gone."""
        with suppress(FileNotFoundError, ProcessLookupError):
            text = self.path(f"/proc/{pid}/task/{pid}/status").read_bytes().decode(errors="replace")
            fields = (line.partition(":") for line in text.split("\n"))
            return {key: value.strip() for key, _, value in fields}
        return {}

    def state(self, pid: int) -> str:
        """The letter that ps shows; empty once it is gone."""
        return self.status(pid).get("State", "")[:1]

    def wait_state(self, pid: int, letter: str) -> None:
        wait_until(lambda: self.state(pid) == letter, f"state {letter} of PID {pid}")

    def pids(self) -> list[int]:
        return sorted(int(name) for name in os.listdir(self.path("/proc")) if name.isdigit())

    def descendants(self, pid: int) -> list[int]:
        parents = {other: self.status(other).get("PPid") for other in self.pids()}
        found = [pid]
        for parent in found:
            found += [other for other in parents if parents[other] == str(parent)]
        return found[1:]

    def wait_gone(self, pid: int) -> None:
        wait_until(lambda: not self.path(f"/proc/{pid}").exists(), f"the end of PID {pid}")

    def new_path(self, stem: str) -> Path:
        return self.folder / f"{stem}{next(self._numbers)}"

    def new_file(self, content: str | bytes) -> Path:
        path = self.new_path("file")
        path.write_bytes(as_bytes(content))
        path.chmod(0o644)
        return path

    def bind(self, source: Path, target: str) -> None:
        self._need_mounts()
        self.ask("bind", str(source), target)

    def restore(self, target: str) -> None:
        """Undoes the last replacement of `target`."""
        self._need_mounts()
        self.ask("unmount", target)

    def replace_file(self, target: str, content: str | bytes) -> None:
        """Shows other content at an existing path, such as /proc/meminfo or /proc/PID/cgroup.

        Replacing it again changes the content for those who hold it open, too.
        """
        source = self._replacements.get(target)
        if source and source.samefile(self.path(target)):
            with source.open("r+b") as file:
                file.write(as_bytes(content))
                file.truncate()
        else:
            self._replacements[target] = self.new_file(content)
            self.bind(self._replacements[target], target)

    def replace_folder(self, target: str, files: Files) -> Path:
        """Shows only `files`, by relative path, in an existing folder. Returns where to change them."""
        folder = self.new_path("folder")
        folder.mkdir()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(as_bytes(content))
        self.bind(folder, target)
        return folder

    @contextmanager
    def blocked(self, target: str) -> Iterator[None]:
        """A read of `target` that starts meanwhile blocks, and afterwards finds an empty file."""
        fifo = self.new_path("fifo")
        os.mkfifo(fifo, 0o644)
        with fifo.open("r+b", buffering=0):
            self.bind(fifo, target)
            try:
                yield
            finally:
                # A mount under /proc/PID goes with its process.
                with suppress(FileNotFoundError):
                    self.restore(target)

    def hide_pids(self, level: int) -> None:
        """Remounts /proc with hidepid. That has no effect on root, so run gpumemtop as another user."""
        if not self.private_pids:
            raise NoNamespaces("hidepid needs a private PID namespace")
        self.ask("remount_proc", f"hidepid={level}")

    def block_devices(self) -> None:
        """Opening /dev/nvidiactl to write gives EPERM, as in a device cgroup; to read, users get EACCES."""
        self._need_mounts()
        with self.path("/dev/nvidiactl").open("rb") as file:
            os.fchmod(file.fileno(), 0o222)
            try:
                fcntl.ioctl(file, FS_IOC_SETFLAGS, struct.pack("l", FS_IMMUTABLE_FL))
            except OSError as error:
                raise Unavailable(f"no immutable files on tmpfs here: {error}") from error

    def remove_devices(self, pattern: str = "nvidia*") -> None:
        """Removes the fake device files, as on WSL or on a machine with no driver."""
        self._need_mounts()
        for path in self.path("/dev").glob(pattern):
            path.unlink()

    def need_other_users(self) -> None:
        if os.geteuid() != 0 or Path("/proc/self/uid_map").read_text().split()[2:] == ["1"]:
            raise NoNamespaces("running as another user takes root")

    def _need_mounts(self) -> None:
        if not self.private_mounts:
            raise ValueError("a bare world has no mounts of its own")
