"""GPU jobs and plain processes that keep coming and going."""

import random
from collections import deque
from contextlib import ExitStack
from typing import NamedTuple

from support.common import GIB, MIB
from support.job import Job
from support.world import World

LIVE_FAMILIES = 4


class Family(NamedTuple):
    parent: Job
    workers: list[Job]
    channels: ExitStack


class Churn:
    def __init__(self, world: World) -> None:
        self.world = world
        self.jobs_started = 0
        self._random = random.Random(1)
        self._families: deque[Family] = deque()
        world.driver.set_gpus(2)
        world.start("-c", "while :; do sleep 0.03 & true | sleep 0.01; wait; done", program="sh")

    def step(self) -> None:
        """Starts a job with workers, kills the parent of an older one, and ends the oldest."""
        self._families.append(self._start_family())
        if len(self._families) > LIVE_FAMILIES:
            oldest = self._families.popleft()
            for worker in oldest.workers:
                worker.kill()
            for gpu in self.world.driver.gpus:
                gpu.unlist_process(oldest.parent.pid)
            oldest.channels.close()
        if len(self._families) == LIVE_FAMILIES:
            # Its workers now hold its memory.
            self._families[0].parent.kill()

    def _start_family(self) -> Family:
        # The world would keep each job's descriptors to its own end, which is thousands of jobs away.
        lasting, self.world.cleanup = self.world.cleanup, ExitStack()
        try:
            self.jobs_started += 1
            parent = self.world.gpu_job(self._random.randint(1, 8) * GIB,
                                        ["python3", f"train{self.jobs_started}.py"],
                                        on=self._random.choice(self.world.driver.gpus))
            parent.reserve(self._random.randint(1, 64) * GIB, noreserve=self._random.random() < 0.3)
            parent.pin(MIB)
            workers = [parent.fork() for _ in range(self._random.randint(1, 3))]
            return Family(parent, workers, self.world.cleanup)
        finally:
            self.world.cleanup = lasting
