"""Runs viewers at the same time and measures what each costs."""

import shutil
import time
from typing import Callable, Mapping, NamedTuple

from support.common import MIB
from support.process import Process
from support.world import World

from .settings import Settings
from .usage import Families, outer_pid

OURS = "gpumemtop"
LARGE_TERMINAL = 200, 50


class Cost(NamedTuple):
    cpu_ms_per_second: float
    start_cpu_ms: float
    pss_mib: float


def present(commands: Mapping[str, list[str]]) -> dict[str, list[str]]:
    return {name: command for name, command in commands.items() if shutil.which(command[0])}


def failure(viewer: Process, must_show: int) -> str | None:
    """A viewer that has ended, or that does not show the job, would be cheap for the wrong reason."""
    if viewer.poll() is not None:
        return f"it ended with status {viewer.poll()}"
    return None if str(must_show).encode() in viewer.stdout.data else f"it never showed PID {must_show}"


def measure(world: World, viewers: Mapping[str, Process], must_show: int, settings: Settings,
            each_second: Callable[[], object] = lambda: None) -> dict[str, Cost]:
    """Takes viewers that have just started. Prints the costs, and leaves out a peer that fails."""
    time.sleep(settings.warm_up_seconds)
    roots = {name: outer_pid(world, viewer.pid) for name, viewer in viewers.items() if viewer.poll() is None}
    families = Families()
    first = {name: families.cpu(root) for name, root in roots.items()}
    start = time.monotonic()
    for second in range(1, settings.seconds + 1):
        each_second()
        # Ahead of time: the scan is slow in a crowd, and the clocks must be read whole seconds apart.
        if second == settings.seconds:
            families = Families()
        time.sleep(max(start + second - time.monotonic(), 0))
    last = {name: families.cpu(root) for name, root in roots.items()}

    families = Families()
    costs = {}
    for name, viewer in viewers.items():
        if cause := failure(viewer, must_show):
            message = f"{name} is left out: {cause}. Last output: {bytes(viewer.stdout.data[-300:])!r}"
            if name == OURS:
                raise RuntimeError(message)
            print(f"  {message}")
            continue
        cpu_seconds, wall_seconds = (after - before for before, after in zip(first[name], last[name]))
        cost = costs[name] = Cost(1000 * cpu_seconds / wall_seconds, 1000 * first[name].cpu_seconds,
                                  families.pss_bytes(roots[name]) / MIB)
        print(f"  {name:16} CPU {cost.cpu_ms_per_second:7.3f} ms/s, after {cost.start_cpu_ms:5.0f} ms to"
              f" start and warm up   PSS {cost.pss_mib:5.1f} MiB   PIDs {len(families.of(roots[name]))}")
    return costs
