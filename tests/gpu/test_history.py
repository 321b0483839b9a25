"""A night in a minute, recorded in a compressed log.

Beside bob's healthy loop and chen's idle notebook, ana's loop keeps its tensors until it runs out of memory.
Then the recorder is killed and started again, and a killed process leaves its memory with a fork.
"""

import shutil
import signal
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from support.common import GIB, MIB, PRODUCT
from support.log_sums import sums_of_report, sums_of_samples
from support.process import Json, by_pid, parse_json

from .machine import ANSWER_TIMEOUT_SECONDS, SHELL, Commanded, Trainer, pytorch_interpreter
from .users import Users

DELAY_SECONDS, LEAK_SECONDS = 0.5, 25
# Longer than any step between two samples.
GAP_SECONDS = 3


class Night(NamedTuple):
    log: Path
    printed: list[Json]
    report: Json
    leaking: int
    orphaned: int


def start_recorder(machine, users, log):
    program, *arguments = users.seeing_names(PRODUCT, "--format", "json", "-d", DELAY_SECONDS, "--poll", 0.05,
                                             "--log", log)
    return machine.start(*arguments, program=program)


def leak_until_the_end(machine, recorder, job):
    job.ask(f"keep {machine.smi_gpu().free / LEAK_SECONDS}")
    assert "out of memory" in job.process.wait(ANSWER_TIMEOUT_SECONDS).stderr
    recorder.until(lambda sample: job.pid in sample["ended"])
    recorder.nth_from_now(4)


def leave_memory_with_a_fork(machine, recorder):
    parent = machine.allocator(2 * GIB)
    fork, = parent.ask("fork")
    recorder.until(lambda sample: fork in by_pid(sample))
    machine.end(parent.pid)
    recorder.nth_from_now(6)
    machine.end(fork)
    recorder.nth_from_now(3)
    return parent.pid


@pytest.fixture(scope="module")
def night(pytorch_machine, evidence):
    machine, python = pytorch_machine, pytorch_interpreter()
    users = Users(machine)
    notebook = Commanded(machine, *SHELL, python, "notebook.py", **users.options("chen"))
    Trainer(machine, *SHELL, python=python, **users.options("bob"))
    leaking = Trainer(machine, *SHELL, python=python, **users.options("ana"))
    notebook.ask("ready?")

    log = machine.folder / "night.log.zst"
    recorder = start_recorder(machine, users, log)
    recorder.nth_from_now(10)
    leak_until_the_end(machine, recorder, leaking)
    printed = recorder.stop(signal.SIGKILL).stdout_bytes.split(b"\n")[:-1]
    time.sleep(GAP_SECONDS)
    recorder = start_recorder(machine, users, log)
    orphaned = leave_memory_with_a_fork(machine, recorder)
    printed += recorder.stop().stdout_bytes.splitlines()

    shutil.copy(log, evidence.figures.parent)
    evidence.note(f"the night: {len(printed)} samples of {sum(map(len, printed)) / MIB:.1f} MiB "
                  f"in {log.stat().st_size} bytes")
    evidence.text("its report", machine.run("report", log, "-w", 110).stdout)
    report = machine.run("report", log, "--format", "json").json()
    return Night(log, [*map(parse_json, printed)], report, leaking.pid, orphaned)


@pytest.fixture(scope="module")
def logged(pytorch_machine, night):
    result = pytorch_machine.run("replay", night.log, "--format", "json")
    assert (result.status, result.stderr) == (0, "")
    return result.samples()


def test_the_kill_costs_at_most_one_sample(night, logged):
    assert sum(sample not in logged for sample in night.printed) <= 1


def test_the_totals_are_those_of_the_samples(night, logged):
    assert sums_of_report(night.report) == pytest.approx(sums_of_samples(logged), rel=1e-9)


def test_each_incident_is_one_event_and_none_is_about_the_healthy_loop(night):
    events = [(event["kind"], event["pid"]) for event in night.report["events"]]
    assert events == [("growing", night.leaking), ("gpu_full", None), ("ended_under_pressure", night.leaking),
                      ("gap", None), ("orphaned", night.orphaned)]
