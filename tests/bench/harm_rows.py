"""The rows about a watched process that is large, and maps and unmaps all the time."""

import math
import statistics
import time
from itertools import chain
from typing import Iterator

from support.common import GIB
from support.job import Job
from support.world import World

from .interleaving import alternate, stopped, throughput_lost
from .settings import Settings
from .side_by_side import LARGE_TERMINAL
from .usage import Families, outer_pid
from .verdicts import Outcome, Verdict, estimate

RESIDENT_BYTES = 16 * GIB
PIECES = 4  # each must be touched within the job's time to answer
LONGEST_PAUSE_MS = 5
SLICE_SECONDS = 0.25


def start_job(world: World, settings: Settings) -> Job:
    job = world.gpu_job()
    for _ in range(PIECES):
        job.touch(settings.scaled(RESIDENT_BYTES // PIECES))
    job.start_churn()
    print(f"  the job has {job.rss_bytes / GIB:.1f} GiB of RSS")
    return job


def throughput(settings: Settings) -> Iterator[Verdict]:
    """rounds a second of a 16 GiB process that maps and unmaps; unwatched, the viewer is stopped"""
    def rounds_per_second(seconds: float) -> float:
        rounds, start = job.churn_rounds(), time.perf_counter()
        time.sleep(seconds)
        return (job.churn_rounds() - rounds) / (time.perf_counter() - start)

    with World() as world:
        job = start_job(world, settings)
        viewer = world.pty(size=LARGE_TERMINAL)
        viewer.stdout.wait_for(str(job.pid).encode())
        time.sleep(settings.warm_up_seconds)
        family = Families().of(outer_pid(world, viewer.pid))
        yield throughput_lost("to the live view", rounds_per_second, lambda: stopped(family), settings)


def judge_pauses(alone: list[list[float]], watched: list[list[float]]) -> Verdict:
    """Takes the longest pause of each slice of each window. The machine pauses an unwatched job too."""
    theirs, ours = (sum(pause > LONGEST_PAUSE_MS for window in side for pause in window)
                    for side in (alone, watched))
    longer = estimate([max(LONGEST_PAUSE_MS, *after) - max(LONGEST_PAUSE_MS, *before)
                       for before, after in zip(alone, watched)])
    outcome: Outcome = "unclear"
    if ours - theirs > 2 * math.sqrt(ours + theirs) or longer.mean > longer.noise:
        outcome = "MISSED"
    elif ours <= theirs and max(chain(*watched)) <= max(LONGEST_PAUSE_MS, *chain(*alone)):
        outcome = "met"
    return Verdict(outcome, f"slices with a pause over {LONGEST_PAUSE_MS} ms: {ours} watched, "
                            f"{theirs} unwatched", "none caused by us")


def pauses(settings: Settings) -> Iterator[Verdict]:
    """pauses of that process; each watched window starts a live view of its own"""
    slices = max(round(settings.seconds / settings.rounds / SLICE_SECONDS), 1)

    def longest_of_each_slice() -> list[float]:
        longest = []
        for _ in range(slices):
            time.sleep(SLICE_SECONDS)
            longest.append(1000 * job.longest_churn_round_seconds())
        return longest

    def unwatched() -> list[float]:
        job.longest_churn_round_seconds()
        return longest_of_each_slice()

    def watched() -> list[float]:
        job.longest_churn_round_seconds()
        viewer = world.pty(size=LARGE_TERMINAL)
        longest = longest_of_each_slice()
        viewer.stdout.wait_for(str(job.pid).encode())
        viewer.stop()
        return longest

    with World() as world:
        job = start_job(world, settings)
        sides = alternate(settings.rounds, unwatched, watched)
    for name, windows in zip(("unwatched", "watched"), sides):
        longest = [max(window) for window in windows]
        print(f"  {name:10} longest pause {max(longest):.2f} ms, in the median window "
              f"{statistics.median(longest):.2f}; {len(windows)} times {slices} slices of {SLICE_SECONDS} s")
    yield judge_pauses(*sides)
