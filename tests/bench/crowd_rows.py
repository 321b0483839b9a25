"""The rows about a machine with many processes or mappings."""

from typing import Callable, Iterator

from support.job import Job
from support.world import World

from .workloads import add_crowd, add_gpu_jobs, changing
from .settings import Settings
from .side_by_side import OURS, Cost, measure, present
from .verdicts import Verdict, ratio_at_most

IDLE_PROCESSES = 2000
SHORT_LIVED_PER_SECOND = 50
BATCH = "-b", "-d", "1"
TOP = {"top -b": ["top", *BATCH]}


def against_top(settings: Settings, limit: float, *options: str, short_lived: int = 0) -> Verdict:
    idle = settings.scaled(IDLE_PROCESSES)
    with World() as world:
        add_crowd(world, idle, short_lived)
        job, *_ = add_gpu_jobs(world)
        viewers = {OURS: world.start(*BATCH, *options)}
        for name, (program, *arguments) in present(TOP).items():
            viewers[name] = world.start(*arguments, program=program)
        costs = measure(world, viewers, job.pid, settings)
    if "top -b" not in costs:
        return Verdict("not run", "CPU against top, which is missing or failed")
    return ratio_at_most(f"CPU against top -b, {idle:,} processes", costs[OURS].cpu_ms_per_second,
                         costs["top -b"].cpu_ms_per_second, "ms/s", limit)


def idle(settings: Settings) -> Iterator[Verdict]:
    """CPU of batch mode at 1 s, with 2,000 idle processes and 8 that use a GPU"""
    yield against_top(settings, 1 / 20)


def short_lived(settings: Settings) -> Iterator[Verdict]:
    """the same with 50 processes a second that live 50 ms"""
    yield against_top(settings, 1 / 10, short_lived=SHORT_LIVED_PER_SECOND)


def every_process(settings: Settings) -> Iterator[Verdict]:
    """the idle 2,000 with --all"""
    yield against_top(settings, 1 / 2, "--all")


def tenfold(settings: Settings, things: str, few: int, set_scene: Callable[[World, int], list[Job]],
            *options: str) -> Iterator[Verdict]:
    def cost_with(count: int) -> Cost:
        print(f"  with {count:,} {things}:")
        with World() as world:
            jobs = set_scene(world, count)
            viewers = {OURS: world.start(*BATCH, *options)}
            return measure(world, viewers, jobs[0].pid, settings, changing(jobs))[OURS]

    few = settings.scaled(few)
    small, large = cost_with(few), cost_with(10 * few)
    figures = ("CPU", "ms/s"), ("start-up CPU", "ms"), ("PSS", "MiB")
    for (name, unit), before, after in zip(figures, small, large):
        yield ratio_at_most(f"{name}, {10 * few:,} against {few:,} {things}", after, before, unit, 10)


def more_processes(settings: Settings) -> Iterator[Verdict]:
    """ten times the processes, with and without --all"""
    def set_scene(world: World, count: int) -> list[Job]:
        add_crowd(world, count)
        return add_gpu_jobs(world)

    yield from tenfold(settings, "processes", 1000, set_scene)
    yield from tenfold(settings, "processes under --all", 1000, set_scene, "--all")


def more_gpu_processes(settings: Settings) -> Iterator[Verdict]:
    """ten times the GPU processes, whose VIRT moves at every sample"""
    return tenfold(settings, "GPU processes", 8, add_gpu_jobs)


def more_mappings(settings: Settings) -> Iterator[Verdict]:
    """ten times the mappings in a GPU process whose VIRT moves at every sample"""
    def set_scene(world: World, count: int) -> list[Job]:
        job = world.gpu_job()
        job.scatter(count)
        return [job]

    return tenfold(settings, "mappings", 5000, set_scene)
