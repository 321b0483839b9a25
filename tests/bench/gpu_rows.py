"""The rows that need a real GPU."""

import statistics
import subprocess
import threading
import time
from typing import Iterator, Mapping

from gpu.machine import Activity, Machine, Trainer
from support.common import PRODUCT, TIMEOUT_SECONDS

from .interleaving import stopped, throughput_lost
from .settings import Settings
from .side_by_side import LARGE_TERMINAL, OURS, Cost, measure, present
from .usage import Families
from .verdicts import Verdict, ratio_at_most

LIVE = {
    OURS: [str(PRODUCT), "-d", "1"],
    "nvidia-smi": ["nvidia-smi", "-l", "1"],
    "nvtop": ["nvtop", "-d", "10"],
    "nvitop": ["nvitop", "--monitor", "--interval", "1"],
    "top": ["top", "-d", "1"],
}
ONE_REPORT = {
    OURS: [str(PRODUCT)],
    "nvidia-smi": ["nvidia-smi"],
    "nvtop": ["nvtop", "--snapshot"],
    "nvitop": ["nvitop", "--once"],
}


def against(peer: str, subject: str, figures: Mapping[str, float], unit: str, limit: float) -> Verdict:
    if peer not in figures:
        return Verdict("not run", f"{subject} against {peer}, which is missing or failed")
    return ratio_at_most(f"{subject} against {peer}", figures[OURS], figures[peer], unit, limit)


def print_ratios(subject: str, figures: Mapping[str, float]) -> None:
    ratios = (f"{figures[OURS] / figure:.3f} of {name}'s" for name, figure in figures.items() if name != OURS)
    print(f"  our {subject} is {', '.join(ratios)}")


def live_costs(machine: Machine, job: Trainer, settings: Settings) -> dict[str, Cost]:
    viewers = {name: machine.pty(*arguments, program=program, size=LARGE_TERMINAL)
               for name, (program, *arguments) in present(LIVE).items()}
    return measure(machine, viewers, job.pid, settings)


def live(settings: Settings) -> Iterator[Verdict]:
    """CPU and PSS of the live views at 1 s, beside a PyTorch job with four workers"""
    with Machine() as machine:
        costs = live_costs(machine, Trainer(machine), settings)
    cpu = {name: cost.cpu_ms_per_second for name, cost in costs.items()}
    pss = {name: cost.pss_mib for name, cost in costs.items()}
    print_ratios("CPU", cpu)
    print_ratios("PSS", pss)
    yield against("nvtop", "CPU", cpu, "ms/s", 1 / 4)
    yield against("nvidia-smi", "CPU", cpu, "ms/s", 1 / 4)
    yield against("nvtop", "PSS", pss, "MiB", 1)


def live_four(settings: Settings) -> Iterator[Verdict]:
    """CPU of the same views, when a busy, a bursty and an idle process share that job's GPU"""
    with Machine() as machine:
        others = [Activity(machine, mode) for mode in ("busy", "bursty", "idle")]
        job = Trainer(machine)
        pids = {job.pid, *(other.wait_ready() for other in others)}
        costs = live_costs(machine, job, settings)
        if ended := [pid for pid in pids if not machine.status(pid)]:
            raise RuntimeError(f"PIDs {ended} ended before the measurement did")
    cpu = {name: cost.cpu_ms_per_second for name, cost in costs.items()}
    print_ratios("CPU", cpu)
    yield against("nvtop", "CPU", cpu, "ms/s", 0.35)


def report_milliseconds(command: list[str], env: Mapping[str, str], must_show: int) -> float:
    """Until the output is closed and the program has ended."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as program:
        # Given a timeout, subprocess would poll for the end, and round the time up.
        limit = threading.Timer(TIMEOUT_SECONDS, program.kill)
        limit.start()
        output, _ = program.communicate()
        seconds = time.perf_counter() - start
        limit.cancel()
    if program.returncode != 0 or str(must_show).encode() not in output:
        raise RuntimeError(f"{command[0]} gave status {program.returncode} for a report that was to show "
                           f"PID {must_show}: {output[-300:]!r}")
    return 1000 * seconds


def report(settings: Settings) -> Iterator[Verdict]:
    """wall time of one report, beside the PyTorch job alone"""
    commands = present(ONE_REPORT)
    times: dict[str, list[float]] = {name: [] for name in commands}
    with Machine() as machine:
        job = Trainer(machine)
        # The first round only fills the caches.
        for _ in range(settings.rounds + 1):
            for name in list(times):
                try:
                    times[name].append(report_milliseconds(commands[name], machine.env, job.pid))
                except RuntimeError as error:
                    if name == OURS:
                        raise
                    print(f"  {error}")
                    del times[name]
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    for name, (_, *each) in times.items():
        print(f"  {name:16} median {medians[name]:6.1f} ms, from {min(each):.1f} to {max(each):.1f}")
    print_ratios("wall time", medians)
    yield against("nvidia-smi", "wall time", medians, "ms", 1)


def training_loss(subject: str, machine: Machine, job: Trainer, watcher: int, settings: Settings) -> Verdict:
    def steps_per_second(seconds: float) -> float:
        steps, nanoseconds = job.ask(f"measure {seconds}")
        return steps / nanoseconds * 1e9

    def watching() -> list[int]:
        families = Families()
        return [pid for pid in families.of(watcher) if pid not in families.of(job.pid)]

    time.sleep(settings.warm_up_seconds)
    verdict = throughput_lost(subject, steps_per_second, lambda: stopped(watching()), settings)
    if not machine.status(watcher):
        raise RuntimeError("gpumemtop ended before the measurement did")
    return verdict


def training(settings: Settings) -> Iterator[Verdict]:
    """steps a second of that job under the live view; in the unwatched windows the viewer is stopped"""
    with Machine() as machine:
        job = Trainer(machine)
        viewer = machine.pty(size=LARGE_TERMINAL)
        viewer.stdout.wait_for(str(job.pid).encode())
        yield training_loss("to the live view", machine, job, viewer.pid, settings)


def training_under_run(settings: Settings) -> Iterator[Verdict]:
    """the same under `gpumemtop run`"""
    with Machine() as machine:
        job = Trainer(machine, PRODUCT, "run", "--")
        verdict = training_loss("to `run`", machine, job, job.process.pid, settings)
        for line in job.finish().stderr.splitlines():
            print(f"  | {line}")
        yield verdict
