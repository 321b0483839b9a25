"""Runs batch JSON and the live view side by side, and fails unless what they hold stays flat."""

import argparse
import itertools
import os
import re
import threading
import time

from support.common import TIMEOUT_SECONDS, wait_until
from support.process import parse_json
from support.terminal import Tmux
from support.world import World

from . import readings
from .churn import Churn

DELAY_SECONDS = 0.01
FEWEST_SAMPLES = 2400  # so that the first quarter fills the history
SAMPLES_PER_STEP = 20
REPORTS = 20
# All processes, the tree, each grouping and the explanation, on and off again.
KEYS = "a", "t", "g", "g", "g", "g", "t", "a", "Enter", "Escape"


class Samples:
    """Reads the batch output, and keeps only counts."""

    def __init__(self, descriptor: int) -> None:
        self.count = 0
        self.kinds: set[str | None] = set()
        threading.Thread(target=self._read, args=[descriptor], daemon=True).start()

    def _read(self, descriptor: int) -> None:
        with open(descriptor, "rb") as lines:
            for line in lines:
                self.kinds |= {process["kind"] for process in parse_json(line)["processes"]}
                self.count += 1

    def wait_for(self, count: int) -> None:
        wait_until(lambda: self.count >= count, f"sample {count}", 2 * TIMEOUT_SECONDS)


def with_helper(world: World, name: str, pid: int) -> dict[str, int]:
    helper, = wait_until(lambda: world.descendants(pid), f"the helper of {name}")
    return {name: pid, f"{name} helper": helper}


def assert_still_sampling(world: World, live: Tmux) -> None:
    """A view that had stopped would be flat too."""
    live.keys("Escape")
    job = world.gpu_job(argv=["latecomer"])
    live.wait_for("COMMAND")
    live.type("/latecomer\r")
    live.wait_for(re.compile(rf"\b{job.pid}\b.*latecomer"))


def soak(world: World, total: int) -> list[str]:
    """Returns what went wrong."""
    churn = Churn(world)
    reader, writer = os.pipe()
    batch = world.stream("--all", delay=DELAY_SECONDS, stdout=writer)
    os.close(writer)
    samples = Samples(reader)
    live = world.tmux("-d", DELAY_SECONDS, size=(160, 50))
    pids = with_helper(world, "batch", batch.pid) | with_helper(world, "live", live.pid)
    series: dict[str, list[readings.Reading]] = {name: [] for name in pids}

    print("RSS in KiB, open descriptors and threads")
    print("samples seconds", *(f"{name:>15}" for name in pids), sep=" | ")
    start = time.monotonic()
    keys = itertools.cycle(KEYS)
    reported = 0
    while samples.count < total:
        step_end = min(samples.count + SAMPLES_PER_STEP, total)
        churn.step()
        live.keys(next(keys))
        samples.wait_for(step_end)
        for name, pid in pids.items():
            series[name].append(readings.read(world, pid))
        if samples.count * REPORTS // total > reported:
            reported = samples.count * REPORTS // total
            print(f"{samples.count:7} {time.monotonic() - start:7.0f}",
                  *(readings.describe(each[-1]) for each in series.values()), sep=" | ")

    assert_still_sampling(world, live)
    print(f"{samples.count} batch samples, {churn.jobs_started} GPU jobs")
    print("Medians of the second quarter and of the last")
    problems = []
    for name, each in series.items():
        early, late = readings.early_and_late(each)
        print(f"{name:>15} | {readings.describe(early)} | {readings.describe(late)}")
        problems += [f"{name}: {rise}" for rise in readings.rises(early, late)]
    problems += [f"no sample showed a process of kind {kind}"
                 for kind in {None, "compute", "worker", "holder"} - samples.kinds]
    if status := live.quit():
        problems.append(f"the live view ended with status {status}")
    if errors := batch.stop().stderr:
        problems.append(f"batch mode complained: {errors}")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("samples", type=int)
    total = parser.parse_args().samples
    if total < FEWEST_SAMPLES:
        parser.error(f"it takes at least {FEWEST_SAMPLES} samples to judge")
    with World() as world:
        problems = soak(world, total)
    if problems:
        raise SystemExit("\n".join(f"soak: {problem}" for problem in problems))
    print("soak: flat")


if __name__ == "__main__":
    main()
