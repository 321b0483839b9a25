"""The rows about several hosts. Each is a real ssh to one local sshd, behind which a real gpumemtop runs."""

import itertools
import statistics
import time
from contextlib import contextmanager
from typing import Iterator, NamedTuple

from gpu.machine import pss_bytes
from support.common import GIB, MIB
from support.ssh import Lab
from support.terminal import Pty
from support.world import World

from .screen_rows import press, slowest_keys
from .settings import Settings
from .side_by_side import LARGE_TERMINAL
from .usage import Families, outer_pid, own_cpu_seconds
from .verdicts import Verdict, ratio_at_most, time_under

HOSTS, FEW_HOSTS, GPUS, PROCESSES, USERS = 32, 8, 8, 40, 5
FIRST_UID = 1001
# In this order, each changes the screen.
KEYS = {"Down": "\x1bOB", "End": "\x1bOF", "Home": "\x1bOH", "by name": "N", "reverse": "R", "by free": "F",
        "open a host": "\r", "Down there": "\x1bOB", "Esc": "\x1b", "open filter": "/", "filter": "7",
        "rub out": "\x7f", "Enter": "\r"}


@contextmanager
def viewer_of_a_lab() -> Iterator[World]:
    """Every name that starts with "node" leads to the same server."""
    with World() as viewer, World() as server:
        lab = Lab(viewer)
        with server.driver.atomically():
            gpus = server.driver.set_gpus(GPUS)
            for number in range(PROCESSES):
                command = f"/opt/conda/bin/python train.py --config configs/run{number}.yaml --seed {number}"
                job = server.gpu_job(8 * GIB + number * 2 * MIB, command.split(), on=gpus[number % GPUS],
                                     user=FIRST_UID + number % USERS)
                gpus[number % GPUS].set_utilization(job.pid, number % 4 * 5)
        lab.add("node*", server, "MaxStartups 100")
        yield viewer


def start_overview(viewer: World, host_count: int, settings: Settings) -> Pty:
    terminal = viewer.pty("--hosts", f"node[1-{host_count}]", size=LARGE_TERMINAL)
    time.sleep(settings.warm_up_seconds)
    assert_all_are_current(terminal, host_count)
    return terminal


def assert_all_are_current(terminal: Pty, host_count: int) -> None:
    """A viewer that has lost its hosts would be cheap for the wrong reason."""
    offset = len(terminal.stdout.data)
    terminal.type("\x0c")
    terminal.stdout.wait_for(f" of {host_count * GPUS} GPUs unused".encode(), offset)


def keys(settings: Settings) -> Iterator[Verdict]:
    """from a key to the last byte of its screen, with 32 hosts of 8 GPUs and 40 processes"""
    host_count = settings.scaled(HOSTS)
    times: dict[str, list[float]] = {name: [] for name in KEYS}
    with viewer_of_a_lab() as viewer:
        terminal = start_overview(viewer, host_count, settings)
        for _, (name, key) in itertools.product(range(settings.rounds), KEYS.items()):
            time.sleep(0.05)
            times[name].append(press(terminal, key))
        assert_all_are_current(terminal, host_count)
    # Arrow keys start with the same byte, so it is Esc only once the rest has failed to come.
    escapes = times.pop("Esc")
    yield slowest_keys(times, f"{host_count} hosts")
    yield time_under("Esc, median, with its wait for the rest of a key", statistics.median(escapes), 16)


class Cost(NamedTuple):
    own_ms_per_second: float
    own_mib: float
    ms_per_second: float  # these two include the ssh processes
    mib: float


def costs_side_by_side(viewer: World, host_counts: list[int], settings: Settings) -> Iterator[Cost]:
    terminals = [start_overview(viewer, count, settings) for count in host_counts]
    pids = [outer_pid(viewer, terminal.pid) for terminal in terminals]
    families = Families()
    first = [(own_cpu_seconds(pid), families.cpu(pid)) for pid in pids]
    time.sleep(settings.seconds)
    last = [(own_cpu_seconds(pid), families.cpu(pid)) for pid in pids]
    for count, terminal, pid, (own_before, before), (own_after, after) in zip(host_counts, terminals, pids,
                                                                              first, last):
        assert_all_are_current(terminal, count)
        seconds = after.wall_seconds - before.wall_seconds
        cost = Cost(1000 * (own_after - own_before) / seconds, pss_bytes(pid) / MIB,
                    1000 * (after.cpu_seconds - before.cpu_seconds) / seconds, families.pss_bytes(pid) / MIB)
        print(f"  {count:3} hosts   CPU {cost.own_ms_per_second:6.2f} ms/s   PSS {cost.own_mib:5.1f} MiB"
              f"   with ssh: CPU {cost.ms_per_second:6.2f} ms/s   PSS {cost.mib:5.1f} MiB")
        yield cost


def more_hosts(settings: Settings) -> Iterator[Verdict]:
    """CPU and memory of the overview at 1 s, with 32 such hosts against 8"""
    counts = [settings.scaled(FEW_HOSTS), settings.scaled(HOSTS)]
    with viewer_of_a_lab() as viewer:
        few, many = costs_side_by_side(viewer, counts, settings)
    for subject, unit, of_many, of_few in zip(("CPU", "PSS", "CPU with ssh", "PSS with ssh"),
                                              2 * ("ms/s", "MiB"), many, few):
        yield ratio_at_most(subject, of_many, of_few, unit, counts[1] / counts[0])
