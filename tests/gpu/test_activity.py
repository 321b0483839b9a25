"""Busy, bursty, light and idle PyTorch processes on one GPU, and then the busy one alone."""

import time
from statistics import fmean
from typing import NamedTuple

import pytest

from support.process import begun_at, by_pid

from .machine import Activity
from .pmon import percents_by_pid

# How far our mean may be from pmon's, in points.
TOLERANCES = {"busy": 10, "bursty": 5, "light": 3, "idle": 3}
TOGETHER_SECONDS, ALONE_SECONDS = 20, 5
SETTLING_SECONDS = 6
DELAY = 0.5


class Seen(NamedTuple):
    """One process, in each of our samples and each of pmon's rounds."""

    percents: list
    idle_seconds: list
    pmon_percents: list

    @property
    def known_percents(self):
        return [percent for percent in self.percents if percent is not None]


def watch(machine, evidence, title, stream, pids, seconds):
    """Runs pmon beside the stream. Takes and returns dictionaries by mode."""
    pmon = machine.run("pmon", "-i", machine.uuid, "-s", "u", "-d", 1, "-c", seconds, program="nvidia-smi",
                       timeout=3 * seconds + 10)
    end = time.time()
    evidence.text(f"nvidia-smi pmon, {title}", pmon.stdout + pmon.stderr)
    assert pmon.status == 0, pmon.stdout + pmon.stderr
    theirs = percents_by_pid(pmon.stdout)
    samples = [stream.next()]
    while begun_at(samples[-1]) < end - DELAY:
        samples.append(stream.next())

    seen = {}
    for mode, pid in pids.items():
        rows = [by_pid(sample)[pid] for sample in samples if pid in by_pid(sample)]
        assert rows and pid in theirs, f"{mode}, PID {pid}, is missing from {samples[-1]} or from {theirs}"
        seen[mode] = Seen([row["gpu_percent"] for row in rows], [row["gpu_idle_seconds"] for row in rows],
                          theirs[pid])
    keep_figures(evidence, title, seen)
    return seen


def keep_figures(evidence, title, seen):
    evidence.note(f"{title:16}{'mean GPU%':>10}{'pmon':>7}{'known in':>10}{'longest idle':>14}")
    for mode, each in seen.items():
        mean = f"{fmean(each.known_percents):.1f}" if each.known_percents else "unknown"
        known = f"{len(each.known_percents)}/{len(each.percents)}"
        idle = max((seconds for seconds in each.idle_seconds if seconds is not None), default=None)
        longest = "unknown" if idle is None else f"{idle:.0f} s"
        evidence.note(f"  {mode:14}{mean:>10}{fmean(each.pmon_percents):7.1f}{known:>10}{longest:>14}")
    evidence.text(f"every sample, {title}", "\n".join(f"{mode}: {each}" for mode, each in seen.items()))


@pytest.fixture(scope="module")
def pids(pytorch_machine):
    jobs = {mode: Activity(pytorch_machine, mode) for mode in TOLERANCES}
    return {mode: job.wait_ready() for mode, job in jobs.items()}


@pytest.fixture(scope="module")
def stream(pytorch_machine, pids):
    """Its first figures are means over the 5 s before it starts, which must not include their start-up."""
    time.sleep(SETTLING_SECONDS)
    return pytorch_machine.stream(delay=DELAY)


@pytest.fixture(scope="module")
def together(pytorch_machine, evidence, stream, pids):
    return watch(pytorch_machine, evidence, "four processes", stream, pids, TOGETHER_SECONDS)


@pytest.fixture(scope="module")
def alone(pytorch_machine, evidence, stream, pids, together):
    others = {pid for mode, pid in pids.items() if mode != "busy"}
    for pid in others:
        pytorch_machine.kill(pid)
    stream.until(lambda sample: not others & {*by_pid(sample)})
    stream.fresh()
    return watch(pytorch_machine, evidence, "one process", stream, {"busy": pids["busy"]}, ALONE_SECONDS)


def assert_near_pmon(seen, points):
    assert len(seen.known_percents) >= len(seen.percents) / 2, seen
    assert fmean(seen.known_percents) == pytest.approx(fmean(seen.pmon_percents), abs=points), seen


def test_pmon_sees_the_busy_process_work(together):
    assert fmean(together["busy"].pmon_percents) > 2 * TOLERANCES["busy"]


@pytest.mark.parametrize("mode", TOLERANCES)
def test_utilisation_on_a_shared_gpu_is_near_pmons(together, mode):
    assert_near_pmon(together[mode], TOLERANCES[mode])


@pytest.mark.parametrize("mode", ["busy", "bursty", "light"])
def test_a_process_that_works_is_never_idle(together, mode):
    seconds = together[mode].idle_seconds
    assert {*seconds} <= {None, 0} and seconds[-1] == 0, seconds


def test_a_process_that_waits_is_idle_by_the_end(together):
    seconds = together["idle"].idle_seconds
    assert (seconds[-1] or 0) >= 10, seconds


def test_utilisation_of_the_only_process_is_near_pmons(alone):
    assert_near_pmon(alone["busy"], TOLERANCES["busy"])
