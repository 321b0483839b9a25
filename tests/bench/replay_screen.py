"""Jumps about in the live view of a log, and times each jump by the title line."""

import re
import time
from pathlib import Path

from support.common import TIMEOUT_SECONDS
from support.world import World

from .history_logs import Log
from .side_by_side import LARGE_TERMINAL

PAUSED_AT = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) +\d+/\d+ paused")


class ReplayScreen:
    def __init__(self, world: World, log: Log) -> None:
        """Returns once the view has reached the log's last sample."""
        self.screen = world.tmux("replay", log.path, size=LARGE_TERMINAL, env={"TZ": "UTC"})
        self.screen.wait_for("RECORDING")
        self.screen.type("T100%\r")
        self.screen.wait_for(f" {log.samples}/{log.samples} paused")

    def shown_time(self) -> str | None:
        """None unless the view is paused at a sample."""
        found = PAUSED_AT.search(self.screen.lines()[0])
        return found[1] if found else None

    def jump(self, key: str) -> float:
        """The milliseconds from the key to a screen with another sample."""
        before = self.screen.wait_for(PAUSED_AT).partition("\n")[0]
        start = time.perf_counter()
        self.screen.type(key)
        while (shown := self.shown_time()) is None or shown in before:
            if time.perf_counter() - start > TIMEOUT_SECONDS:
                raise RuntimeError(f"{key!r} led to no other sample:\n{self.screen.screen()}")
        return 1000 * (time.perf_counter() - start)

    def go_to(self, place: str) -> float:
        """The same from Enter, for a place other than the one shown."""
        self.screen.type(f"T{place}")
        self.screen.wait_until(lambda text: place in text.splitlines()[-1], f"{place} in the prompt")
        return self.jump("\r")

    def peak_rss_bytes(self) -> int:
        status = Path(f"/proc/{self.screen.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
