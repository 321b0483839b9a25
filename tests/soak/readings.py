"""What a process holds, and whether that stays flat."""

import os
from statistics import median
from typing import Iterator, NamedTuple

from support.world import World


class Reading(NamedTuple):
    rss_kib: float
    descriptors: float
    threads: float


# Over 100,000 samples, this allowance of RSS catches a leak of 11 bytes a sample.
ALLOWED_RISE = Reading(rss_kib=512, descriptors=2, threads=1)


def read(world: World, pid: int) -> Reading:
    status = world.status(pid)
    if "VmRSS" not in status:
        raise SystemExit(f"soak: PID {pid}, a gpumemtop or its helper, has ended")
    descriptors = os.listdir(world.path(f"/proc/{pid}/fd"))
    return Reading(int(status["VmRSS"].split()[0]), len(descriptors), int(status["Threads"]))


def typical(readings: list[Reading]) -> Reading:
    return Reading(*(median(column) for column in zip(*readings)))


def early_and_late(readings: list[Reading]) -> tuple[Reading, Reading]:
    """The second quarter and the last; the first is left for buffers and the history to fill."""
    quarter = len(readings) // 4
    return typical(readings[quarter:2 * quarter]), typical(readings[-quarter:])


def rises(early: Reading, late: Reading) -> Iterator[str]:
    for name, before, after, allowed in zip(Reading._fields, early, late, ALLOWED_RISE):
        if after - before > allowed:
            yield f"{name} rose from {before:g} to {after:g}, by more than {allowed:g}"


def describe(reading: Reading) -> str:
    return f"{reading.rss_kib:7.0f} {reading.descriptors:3.0f} {reading.threads:3.0f}"
