"""The logs of the history rows: a day, a week and ten days, all cut from one stream."""

import atexit
import functools
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from support.common import PRODUCT

from . import long_log
from .settings import Settings

# With fewer, a day may have no event to jump to.
FEWEST_SAMPLES_A_DAY = 2000
# A longer step between two samples is a gap.
LONGEST_STEP_SECONDS = 2 * long_log.DELAY_SECONDS + 1


class Log(NamedTuple):
    path: Path
    samples: int


class Logs(NamedTuple):
    plain_day: Log
    day: Log
    week: Log
    ten_days: Log
    week_byte_seconds: dict[str, float]  # of GPU memory, by user


class ByteSeconds:
    """Adds up what the generator says that each user holds, without reading the log."""

    def __init__(self) -> None:
        self._byte_milliseconds: Counter[str] = Counter()
        self._previous: long_log.Sample | None = None

    def add(self, sample: long_log.Sample) -> None:
        previous, self._previous = self._previous, sample
        if previous and sample.time_ms - previous.time_ms <= 1000 * LONGEST_STEP_SECONDS:
            for user, size in previous.gpu_bytes_by_user.items():
                self._byte_milliseconds[user] += size * (sample.time_ms - previous.time_ms)

    def by_user(self) -> dict[str, float]:
        return {user: amount / 1000 for user, amount in self._byte_milliseconds.items()}


def write_logs(plain: Log, compressed: list[Log], summed_samples: int) -> dict[str, float]:
    """Returns the byte-seconds of the first `summed_samples`."""
    sums = ByteSeconds()
    writers = []
    with ExitStack() as stack:
        outputs: list[tuple[IO[bytes], int]] = [(stack.enter_context(plain.path.open("wb")), plain.samples)]
        for log in compressed:
            command = [str(PRODUCT), "replay", "-", "--format", "json", "--output", str(log.path)]
            writers.append(stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE)))
            assert writers[-1].stdin
            outputs.append((writers[-1].stdin, log.samples))
        for number, sample in enumerate(long_log.samples(max(log.samples for log in compressed))):
            for output, count in outputs:
                if number < count:
                    output.write(sample.line)
            if number < summed_samples:
                sums.add(sample)
    if any(writer.returncode for writer in writers):
        raise RuntimeError("gpumemtop could not write a compressed log")
    return sums.by_user()


@functools.cache
def logs_for(settings: Settings) -> Logs:
    """The rows share them, and they are removed at the end."""
    folder = Path(tempfile.mkdtemp(prefix="gpumemtop-history-"))
    atexit.register(shutil.rmtree, folder)
    a_day = max(settings.scaled(long_log.SAMPLES_A_DAY), FEWEST_SAMPLES_A_DAY)
    plain_day = Log(folder / "day.jsonl", a_day)
    day, week, ten_days = (Log(folder / f"{days}-days.zst", days * a_day) for days in (1, 7, 10))
    start = time.perf_counter()
    byte_seconds = write_logs(plain_day, [day, week, ten_days], week.samples)
    print(f"  made {ten_days.samples:,} samples of {plain_day.path.stat().st_size / a_day / 1000:.0f} kB "
          f"in {time.perf_counter() - start:.0f} s")
    return Logs(plain_day, day, week, ten_days, byte_seconds)
