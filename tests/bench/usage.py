"""CPU time and memory of a process with all its threads and descendants."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gpu.machine import pss_bytes
from support.world import World

# After the name: the parent, and the ticks of the children that were waited for.
PPID_FIELD, REAPED_TICKS_FIELDS = 1, slice(13, 15)


class CpuReading(NamedTuple):
    cpu_seconds: float
    wall_seconds: float


def all_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def stat_fields(pid: int) -> list[bytes]:
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


def own_cpu_seconds(pid: int) -> float:
    # What clock_getcpuclockid returns.
    return time.clock_gettime(~pid << 3 | 2)


def outer_pid(world: World, pid: int) -> int:
    """What a process of the world is called here, where its CPU clock is to be read."""
    if not world.private_pids:
        return pid
    namespace = os.readlink(world.path(f"/proc/{pid}/ns/pid"))
    for candidate in reversed(all_pids()):
        with suppress(OSError):
            if os.readlink(f"/proc/{candidate}/ns/pid") == namespace:
                status = Path(f"/proc/{candidate}/status").read_text(errors="replace")
                if int(status.partition("\nNSpid:")[2].partition("\n")[0].split()[-1]) == pid:
                    return candidate
    raise ProcessLookupError(f"PID {pid} has ended")


class Families:
    """Who descends from whom, at one moment."""

    def __init__(self) -> None:
        self._children: dict[int, list[int]] = defaultdict(list)
        for pid in all_pids():
            with suppress(OSError):
                self._children[int(stat_fields(pid)[PPID_FIELD])].append(pid)

    def of(self, root: int) -> list[int]:
        """Parents come before their children."""
        family = [root]
        for parent in family:
            family += self._children[parent]
        return family

    def cpu(self, root: int) -> CpuReading:
        """To the nanosecond, but for children that have ended: the kernel gives those in ticks."""
        seconds = 0.0
        for pid in self.of(root):
            with suppress(OSError):
                seconds += own_cpu_seconds(pid)
                seconds += sum(map(int, stat_fields(pid)[REAPED_TICKS_FIELDS])) / os.sysconf("SC_CLK_TCK")
        return CpuReading(seconds, time.monotonic())

    def pss_bytes(self, root: int) -> int:
        return sum(map(pss_bytes, self.of(root)))
