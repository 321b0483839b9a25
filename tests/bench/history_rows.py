"""The rows about long logs: their size, and the time and memory that reading them takes."""

import json
import math
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import IO, Iterator, NamedTuple

from support.common import GIB, PRODUCT, Unavailable
from support.world import World

from . import long_log
from .history_logs import Log, logs_for
from .replay_screen import ReplayScreen
from .settings import Settings
from .verdicts import Verdict, ratio_at_most, time_under

MIB = 1 << 20
GNU_TIME = "/usr/bin/time"
LARGEST_WEEK_MB = 100
# The rounding of 60,000 additions of doubles stays far below this, and one sample is far above it.
SUM_TOLERANCE = 1e-9
JUMP_KEYS = {"the next twentieth": "]", "the previous twentieth": "[", "the peak": "P",
             "the next event": ")", "the previous event": "("}
# The default columns of our CSV.
JQ_CSV = """.time as $time | .processes[] | [$time, .pid, .user, (.gpus | map(.index | tostring) | join(" ")),
    .kind, .gpu_bytes, .rss_bytes, .virt_bytes, .uva_bytes, .container.name, .cpu_percent, .cpu_seconds,
    .command] | @csv"""


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_rss_bytes: int


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise Unavailable(f"not installed: {', '.join(missing)}")


def cost_of(*command: str | Path, stdin: IO[bytes] | None = None) -> Cost:
    """Through GNU time, because a child of Python starts with Python's peak RSS."""
    with tempfile.NamedTemporaryFile("r") as figures:
        subprocess.run([GNU_TIME, "-f", "%U %S %e %M", "-o", figures.name, *command], stdin=stdin,
                       stdout=subprocess.DEVNULL, check=True)
        user, system, wall, kib = figures.read().split()
    return Cost(float(user) + float(system), float(wall), 1024 * int(kib))


def cost_of_jq_parsing(log: Log) -> Cost:
    with subprocess.Popen(["zstdcat", log.path], stdout=subprocess.PIPE) as zstdcat:
        cost = cost_of("jq", "empty", stdin=zstdcat.stdout)
    if zstdcat.returncode:
        raise RuntimeError(f"zstdcat could not read {log.path}")
    return cost


def size(settings: Settings) -> Iterator[Verdict]:
    """the compressed log of a week: 8 GPUs and 40 processes, sampled at 10 s"""
    week = logs_for(settings).week
    megabytes = week.path.stat().st_size / 1e6
    limit = LARGEST_WEEK_MB * week.samples / (7 * long_log.SAMPLES_A_DAY)
    yield Verdict("met" if megabytes < limit else "MISSED", f"{week.samples:,} samples: {megabytes:.1f} MB",
                  f"under {limit:.3g} MB")


def check_sums(reported: dict[str, float], expected: dict[str, float]) -> Verdict:
    users = sorted(reported | expected)
    for user in users:
        print(f"  {user:12} {reported.get(user, 0) / GIB:16,.1f} GiB-seconds reported, "
              f"{expected.get(user, 0) / GIB:16,.1f} generated")
    equal = sum(math.isclose(reported.get(user, 0), expected.get(user, 0), rel_tol=SUM_TOLERANCE)
                for user in users)
    return Verdict("met" if equal == len(users) else "MISSED",
                   f"GiB-seconds equal the generator's for {equal} of {len(users)} users", "all")


def report(settings: Settings) -> Iterator[Verdict]:
    """the report of that week: its CPU against jq's for only parsing the samples, and its sums"""
    require(GNU_TIME, "jq", "zstdcat")
    logs = logs_for(settings)
    ours = cost_of(PRODUCT, "report", logs.week.path)
    print(f"  the report came after {ours.wall_seconds:.2f} s")
    yield ratio_at_most("CPU of report against jq empty", ours.cpu_seconds,
                        cost_of_jq_parsing(logs.week).cpu_seconds, "s", 0.02)
    found = json.loads(subprocess.check_output([PRODUCT, "report", logs.week.path, "--format", "json"]))
    if found["samples"] != logs.week.samples:
        raise RuntimeError(f"the report counts {found['samples']} samples of {logs.week.samples}")
    yield check_sums({each["user"]: each["gpu_byte_seconds"] for each in found["users"]},
                     logs.week_byte_seconds)


def time_jumps(replay: ReplayScreen, log: Log, rounds: int) -> dict[str, list[float]]:
    """Each starts from a place of its own in the middle of the log, so that there is room on both sides."""
    random = Random(1)
    times = defaultdict(list)
    for _ in range(rounds):
        for name, key in JUMP_KEYS.items():
            seconds = long_log.START_MS / 1000 + random.uniform(0, 0.2) * log.samples * long_log.DELAY_SECONDS
            times["a time"].append(replay.go_to(time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds))))
            times["a percentage"].append(replay.go_to(f"{random.randrange(35, 66)}%"))
            times[name].append(replay.jump(key))
    return times


def jumps(settings: Settings) -> Iterator[Verdict]:
    """from a key to the screen with the new sample, in the replay of that week"""
    week = logs_for(settings).week
    with World(private_mounts=False) as world:
        start = time.perf_counter()
        replay = ReplayScreen(world, week)
        print(f"  from the start of tmux to the last sample: {time.perf_counter() - start:.2f} s")
        times = time_jumps(replay, week, settings.rounds)
    for name, each in times.items():
        yield time_under(f"to {name}, median {statistics.median(each):.1f} ms, worst of {len(each)}",
                         max(each), 200)


def csv(settings: Settings) -> Iterator[Verdict]:
    """CPU of turning a day's plain log into CSV, against jq making the same rows"""
    require(GNU_TIME, "jq")
    path = logs_for(settings).plain_day.path
    ours = cost_of(PRODUCT, "replay", path, "--format", "csv")
    print(f"  jq empty takes {cost_of('jq', 'empty', path).cpu_seconds:.2f} s")
    yield ratio_at_most("CPU against jq", ours.cpu_seconds, cost_of("jq", "-r", JQ_CSV, path).cpu_seconds,
                        "s", 1)


def peak_rss_of_view(log: Log, rounds: int) -> int:
    with World(private_mounts=False) as world:
        replay = ReplayScreen(world, log)
        time_jumps(replay, log, rounds)
        return replay.peak_rss_bytes()


def memory(settings: Settings) -> Iterator[Verdict]:
    """peak RSS with a compressed log of ten days, against that with one day"""
    require(GNU_TIME)
    logs = logs_for(settings)

    def compare(subject: str, peaks: list[int]) -> Verdict:
        return ratio_at_most(subject, peaks[0] / MIB, peaks[1] / MIB, "MiB", 1.1)

    both = logs.ten_days, logs.day
    yield compare("report", [cost_of(PRODUCT, "report", log.path).peak_rss_bytes for log in both])
    yield compare("replay to CSV",
                  [cost_of(PRODUCT, "replay", log.path, "--format", "csv").peak_rss_bytes for log in both])
    yield compare("the view, after jumps", [peak_rss_of_view(log, settings.rounds) for log in both])
