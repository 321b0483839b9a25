"""The row about a shared server with eight GPUs."""

from typing import Iterator

from support.driver import PROCESS_UTILIZATION
from support.shared_server import shared_server
from support.world import World

from .settings import Settings
from .side_by_side import LARGE_TERMINAL, OURS, measure
from .verdicts import Verdict, ratio_at_most

# On an H100, the real call takes 1.6 to 2.2 ms of CPU.
CALL_MILLISECONDS = 2


def eight_gpus(settings: Settings) -> Iterator[Verdict]:
    """CPU of the live view at 1 s, with 25 processes on 8 GPUs; a utilisation call costs 2 ms"""
    with World() as world:
        server = shared_server(world)
        calls = world.driver.burn(PROCESS_UTILIZATION, 1000 * CALL_MILLISECONDS)
        viewers = {OURS: world.pty("-d", 1, size=LARGE_TERMINAL)}
        counts: list[int] = []
        top_row = server.pretrain.children[0].pid
        cost = measure(world, viewers, top_row, settings, lambda: counts.append(calls.hits))[OURS]
        rate = (calls.hits - counts[0]) / settings.seconds / len(server.gpus)
    print(f"  {rate:.3f} utilisation calls for each GPU each second")
    yield ratio_at_most("CPU against one utilisation call for each GPU each second", cost.cpu_ms_per_second,
                        CALL_MILLISECONDS * len(server.gpus), "ms/s", 1 / 2)
