"""The rows about how soon the screen answers, timed on a raw terminal."""

import statistics
import time
from typing import Iterator

from support.common import TIMEOUT_SECONDS
from support.driver import INIT
from support.terminal import Pty
from support.world import World

from .workloads import add_crowd, add_gpu_jobs
from .settings import Settings
from .side_by_side import LARGE_TERMINAL
from .verdicts import Verdict, time_under

ROWS = 10_000
DRIVER_START_MILLISECONDS = 2000
LOOK_SECONDS = 0.0002
# Output that stops for this long is a whole screen.
QUIET_SECONDS = 0.01
HOME = "\x1bOH"
# As xterm sends them. In this order, and after Home, each changes the screen.
KEYS = {"Down": "\x1bOB", "PgDn": "\x1b[6~", "End": "\x1bOF", "Home": HOME, "sort by PID": "N", "by RSS": "M",
        "by VIRT": "V", "reverse": "R", "open filter": "/", "filter": "w", "rub out": "\x7f", "Enter": "\r"}


def milliseconds_to_screen(terminal: Pty, start: float, offset: int, text: bytes = b"") -> float:
    """From `start` to the last byte of the screen, after `offset` in the output, that shows `text`."""
    size, changed = offset, start
    while True:
        now = time.perf_counter()
        if len(terminal.stdout.data) > size:
            size, changed = len(terminal.stdout.data), now
        elif size > offset and now - changed > QUIET_SECONDS and text in terminal.stdout.data[offset:]:
            return 1000 * (changed - start)
        if now - start > TIMEOUT_SECONDS:
            raise RuntimeError(f"no screen came; the last output was {bytes(terminal.stdout.data[-300:])!r}")
        time.sleep(LOOK_SECONDS)


def press(terminal: Pty, key: str) -> float:
    offset, start = len(terminal.stdout.data), time.perf_counter()
    terminal.type(key)
    return milliseconds_to_screen(terminal, start, offset)


def slowest_keys(times: dict[str, list[float]], subject: str) -> Verdict:
    for name, each in times.items():
        print(f"  {name:12} median {statistics.median(each):5.1f} ms, most {max(each):5.1f}")
    presses = [milliseconds for each in times.values() for milliseconds in each]
    slow = statistics.quantiles(presses, n=20, method="inclusive")[-1]
    return time_under(f"95th percentile of {len(presses)} keys, {subject}", slow, 16)


def keys(settings: Settings) -> Iterator[Verdict]:
    """from a key to the last byte of its screen, with 10,000 rows sampled at 1 s"""
    rows = settings.scaled(ROWS)
    times: dict[str, list[float]] = {name: [] for name in KEYS}
    with World() as world:
        add_crowd(world, rows)
        add_gpu_jobs(world)
        terminal = world.pty("--all", size=LARGE_TERMINAL)
        terminal.stdout.wait_for(b"crowd")
        time.sleep(settings.warm_up_seconds)
        for _ in range(settings.rounds):
            terminal.type(HOME)
            time.sleep(0.1)
            for name, key in KEYS.items():
                times[name].append(press(terminal, key))
    yield slowest_keys(times, f"{rows:,} rows")


def first_screen(settings: Settings) -> Iterator[Verdict]:
    """from the start to the last byte of the first screen with figures; the driver takes 2 s to start"""
    def time_start(text: bytes, *arguments: str, program: str | None = None) -> float:
        start = time.perf_counter()
        terminal = world.pty(*arguments, program=program, size=LARGE_TERMINAL)
        milliseconds = milliseconds_to_screen(terminal, start, 0, text)
        terminal.stop()
        return milliseconds

    with World() as world:
        add_gpu_jobs(world)
        world.driver.delay(INIT, DRIVER_START_MILLISECONDS)
        floor = [time_start(b"x", "x", program="echo") for _ in range(settings.rounds)]
        title = [time_start(b"gpumemtop") for _ in range(settings.rounds)]
        figures = [time_start(b"Host") for _ in range(settings.rounds)]
    for name, times in ("echo", floor), ("the title", title), ("the host bar", figures):
        print(f"  {name:12} median {statistics.median(times):5.1f} ms, most {max(times):5.1f}")
    yield time_under(f"the host bar, median of {len(figures)} starts", statistics.median(figures), 50)
