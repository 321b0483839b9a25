"""The rows about the tracer. It can't be turned off in a running job, so each round has a pair of jobs."""

import shutil
import statistics
from contextlib import ExitStack
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from gpu.machine import Commanded, Machine
from gpu.tracing import compile_cuda
from support.common import PRODUCT

from .interleaving import alternate, stopped
from .settings import Settings
from .usage import Families
from .verdicts import Estimate, Verdict, estimate, loss_within

TRACER: list[str | Path] = [PRODUCT, "run", "--trace", "--"]
SANITIZER: list[str | Path] = ["compute-sanitizer", "--leak-check", "full"]
WINDOWS_PER_JOB = 6
TRAINING = ["python3", "train.py"]


class Work:
    """A job that answers "measure SECONDS" with its steps and their nanoseconds, and rests in between."""

    def __init__(self, machine: Machine, command: Sequence[str | Path], env: Mapping[str, str]) -> None:
        self.job = Commanded(machine, *command, env=env)
        self.is_trainer = "train.py" in command
        if self.is_trainer:
            self.job.tell("rest")

    def warm_up(self) -> None:
        if self.is_trainer:
            self.job.answer()
        self.rate(0.2)

    def rate(self, seconds: float) -> float:
        steps, nanoseconds = self.job.ask(f"measure {seconds}")
        return steps / nanoseconds * 1e9

    def family(self) -> list[int]:
        return Families().of(self.job.pid)


def compare_pair(alone: Work, traced: Work, seconds: float) -> tuple[float, float]:
    def rate_alone() -> float:
        # Or `run`, which keeps polling the driver, would slow both sides alike.
        with stopped(traced.family()):
            return alone.rate(seconds)

    without, with_tracer = alternate(WINDOWS_PER_JOB, rate_alone, lambda: traced.rate(seconds))
    return statistics.fmean(without), statistics.fmean(with_tracer)


def tracer_loss(machine: Machine, command: Sequence[str | Path], settings: Settings,
                env: Mapping[str, str]) -> tuple[float, Estimate]:
    """Returns the usual rate, and the loss in percent."""
    pairs = [(Work(machine, command, env), Work(machine, [*TRACER, *command], env))
             for _ in range(settings.rounds)]
    for pair in pairs:
        for work in pair:
            work.warm_up()
    window = settings.seconds / settings.rounds / WINDOWS_PER_JOB / 2
    rates = []
    for alone, traced in pairs:
        with ExitStack() as others:
            for _, other in pairs:
                if other is not traced:
                    others.enter_context(stopped(other.family()))
            rates.append(compare_pair(alone, traced, window))
    for alone, traced in pairs:
        alone.job.finish()
        report = traced.job.finish().stderr
        if "At its peak" not in report:
            raise RuntimeError(f"the job was not traced: {report}")
    for name, each in zip(("alone", "traced"), zip(*rates)):
        print(f"  {name:10} {statistics.fmean(each):,.1f} a second, standard deviation "
              f"{statistics.stdev(each) / statistics.fmean(each):.2%} over {len(each)} jobs")
    usual = statistics.fmean(before for before, _ in rates)
    return usual, estimate([100 * (before - after) / usual for before, after in rates])


def print_sanitizer(machine: Machine, command: Sequence[str | Path], usual: float) -> None:
    if not shutil.which(SANITIZER[0]):
        print("  compute-sanitizer is not on PATH")
        return
    # Its banner would otherwise be taken for an answer.
    work = Work(machine, [*SANITIZER, "--log-file", machine.new_path("sanitizer"), *command], {})
    work.warm_up()
    rate = work.rate(2)
    print(f"  under compute-sanitizer --leak-check full: {rate:,.1f} a second, "
          f"{usual / rate:.1f} times as slow")


def training(settings: Settings) -> Iterator[Verdict]:
    """steps a second of the PyTorch job under `run --trace`, and under compute-sanitizer"""
    with Machine() as machine:
        machine.install_pytorch_jobs()
        usual, loss = tracer_loss(machine, TRAINING, settings, {})
        print_sanitizer(machine, TRAINING, usual)
    yield loss_within("training throughput lost to the tracer", loss, 1)


def training_with_async_allocator(settings: Settings) -> Iterator[Verdict]:
    """the same with the allocator cudaMallocAsync, for which each tensor is a traced call"""
    with Machine() as machine:
        machine.install_pytorch_jobs()
        _, loss = tracer_loss(machine, TRAINING, settings,
                              {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"})
    yield loss_within("training throughput lost to the tracer, with cudaMallocAsync", loss, 1)


def launches(settings: Settings) -> Iterator[Verdict]:
    """launches a second of a tiny kernel under `run --trace`, and under compute-sanitizer"""
    with Machine() as machine:
        command: list[str | Path] = [compile_cuda("cases"), "launches"]
        usual, loss = tracer_loss(machine, command, settings, {})
        print_sanitizer(machine, command, usual)
    yield loss_within("launches lost to the tracer", loss, 5)
