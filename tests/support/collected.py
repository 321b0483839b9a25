"""Helpers to check gpumemtop's samples and text reports, and to count the files that it opens."""

import ctypes
import os
import struct
from typing import Any

from .process import Json
from .world import Argument, World

IN_CLOSE_NOWRITE, IN_OPEN = 0x10, 0x20


def has(record: Json, **expected: Any) -> bool:
    """Use as `assert has(record, key=value)`. On a mismatch it raises, to show the values that differ."""
    found = {key: record[key] for key in expected}
    assert found == expected, f"{found} is not {expected}, in {record}"
    return True


def column(sample: Json, key: str) -> dict[int, Any]:
    return {process["pid"]: process[key] for process in sample["processes"]}


def report(world: World, *arguments: Argument, **options: Any) -> list[str]:
    """The lines of one text report, unwrapped and with single spaces."""
    result = world.run("-w", 400, *arguments, **options)
    assert result.status in (0, 3), result.stderr
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def lines_with(lines: list[str], *words: str) -> list[str]:
    return [line for line in lines if all(word in line for word in words)]


def cells(lines: list[str], pid: int) -> list[str]:
    row, = (line for line in lines if line.startswith(f"{pid} "))
    return row.split()


def set_meminfo(world: World, total_kib: int, available_kib: int) -> None:
    world.replace_file("/proc/meminfo", f"MemTotal: {total_kib:12} kB\nMemFree: {available_kib // 2:12} kB\n"
                                        f"MemAvailable: {available_kib:12} kB\n")


def set_oom_kills(world: World, count: int) -> None:
    """gpumemtop keeps the file open, so call this once before it starts, as the fixtures do."""
    # With a fixed width, a reader never finds the line cut short.
    world.replace_file("/proc/vmstat", f"nr_free_pages 1000\noom_kill {count:12}\npgfault 5\n")


class Opens:
    """Counts how often a file is opened. To do so it replaces the file with a copy."""

    def __init__(self, world: World, path: str) -> None:
        world.replace_file(path, world.path(path).read_bytes())
        libc = ctypes.CDLL(None)
        self._events = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        world.cleanup.callback(os.close, self._events)
        # The closes keep the kernel from merging two opens into one event.
        assert libc.inotify_add_watch(self._events, bytes(world.path(path)), IN_OPEN | IN_CLOSE_NOWRITE) >= 0
        self._count = 0

    @property
    def count(self) -> int:
        try:
            events = struct.iter_unpack("iIII", os.read(self._events, 1 << 20))
            self._count += sum(bool(mask & IN_OPEN) for _, mask, _, _ in events)
        except BlockingIOError:
            pass
        return self._count
