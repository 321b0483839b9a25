"""What the rows that use the stand-in driver put in front of the viewers."""

from typing import Callable

from support.common import BUILD, GIB, MIB
from support.job import Job
from support.world import World

CROWD = BUILD / "tests" / "bench" / "crowd"
CROWD_TIMEOUT_SECONDS = 120
GPU_PROCESSES = 8


def add_crowd(world: World, idle: int, short_lived_per_second: int = 0) -> None:
    world.start(idle, short_lived_per_second, program=CROWD).next_line(CROWD_TIMEOUT_SECONDS)


def add_gpu_jobs(world: World, count: int = GPU_PROCESSES) -> list[Job]:
    """The first has the most GPU memory, and so the top row."""
    with world.driver.atomically():
        return [world.gpu_job(GIB // 2 - number * 2 * MIB) for number in range(count)]


def changing(jobs: list[Job]) -> Callable[[], object]:
    """Returns what makes the jobs' VIRT move, so that a viewer must read their mappings again."""
    return lambda: [job.touch(MIB) for job in jobs]
