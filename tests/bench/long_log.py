"""A long log of a made-up server with 8 GPUs and 40 processes: python3 -m bench.long_log DAYS > FILE"""

import argparse
import itertools
import json
import signal
import sys
from collections import Counter
from random import Random
from typing import Iterator, NamedTuple

from support.common import GIB
from support.process import Json

from .log_template import holes, iso_time, real, real_sample, template_of
from .made_up_jobs import GROWTH_WINDOW_SECONDS, MIB, PAGE, Job, Place, Process

DELAY_SECONDS = 10
SAMPLES_A_DAY = 86_400 // DELAY_SECONDS
START_MS = 1_772_323_200_357  # 2026-03-01, in UTC
GPU_COUNT = 8
HOST_BYTES = 1024 * GIB
# The logger is down for a while before this sample.
GAP_SAMPLE, GAP_MS = 3000, 47 * 60_000
LONGEST_VACANCY_MS = 300_000
PLACES = [Place((0, 1, 2, 3), 4), Place((4, 5), 3), Place((6,), 4), Place((7,), 2),
          *(Place((gpu,), is_notebook=True) for gpu in (4, 5, 6, 7))]


class Sample(NamedTuple):
    line: bytes
    time_ms: int
    gpu_bytes_by_user: Counter[str]


class Gpu:
    CHANGING = ["used_bytes", "free_bytes", "unattributed_bytes", "peak_used_bytes",
                "interval_peak_used_bytes", "growth_bytes_per_second", "growth_window_seconds",
                "seconds_to_full", "utilization_percent", "temperature_celsius", "power_watts"]

    def __init__(self, random: Random, index: int, model: Json) -> None:
        self.random = random
        self.room: int = model["total_bytes"] - model["reserved_bytes"]
        self.used = self.peak = 0
        self.unattributed = 20 * MIB
        digits = f"{random.getrandbits(128):032x}"
        uuid = "-".join(["GPU", digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])
        own = {"index": index, "uuid": uuid, "pci_bus_id": f"00000000:{0x18 + 0x10 * index:02X}:00.0",
               "compute_mode": "default", "recovery_action": "none", "usable": True, "instances_listed": True}
        self._template = template_of(model | own | holes(self.CHANGING))

    def share_out(self, tenants: list[Process]) -> Process | None:
        """Returns the process that has run out of memory, if any."""
        if self.random.random() < 0.1:
            self.unattributed = self.random.randrange(14 * MIB, 36 * MIB, 1 << 16)
        excess = self.unattributed + sum(process.gpu_bytes for process in tenants) - (self.room - 8 * MIB)
        if excess <= 0:
            return None
        largest = max(tenants, key=lambda process: process.gpu_bytes)
        largest.limit_gpu_memory(excess)
        return largest

    def text(self, tenants: list[Process]) -> str:
        before, self.used = self.used, self.unattributed + sum(process.gpu_bytes for process in tenants)
        self.peak = max(self.peak, self.used)
        percent = sum(process.gpu_percent for process in tenants)
        leak = sum(process.gpu_leak for process in tenants if process.seconds_alive >= GROWTH_WINDOW_SECONDS)
        growth = leak * self.random.gauss(1, 0.01)
        free = self.room - self.used
        return self._template % {
            "used_bytes": self.used, "free_bytes": free, "unattributed_bytes": self.unattributed,
            "peak_used_bytes": self.peak, "interval_peak_used_bytes": max(before, self.used),
            "growth_bytes_per_second": real(growth) if leak else "null",
            "growth_window_seconds": GROWTH_WINDOW_SECONDS if leak else "null",
            "seconds_to_full": real(free / growth) if leak else "null",
            "utilization_percent": percent,
            "temperature_celsius": int(self.random.gauss(40 + percent / 4, 2)),
            "power_watts": real(self.random.gauss(125 + 4.5 * percent, 2 + percent / 5))}


class Server:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        model = real_sample()
        self.process_model = next(process for process in model["processes"] if process["kind"] == "compute")
        self.gpus = [Gpu(self.random, index, model["gpus"][0]) for index in range(GPU_COUNT)]
        self.jobs: dict[Place, Job] = {}
        self.vacant_until_ms = dict.fromkeys(PLACES, 0)
        self.pids = itertools.count(200_000, 7)
        self.file_cache = 300 * GIB
        host = model["host"] | {"total_bytes": HOST_BYTES} | holes(["available_bytes", "free_bytes"])
        own = {"hostname": "node1", "delay_seconds": DELAY_SECONDS, "gpus_filtered": False, "host": host}
        changing = holes(["time", "gpus", "processes", "ended"])
        self._template = template_of(model | own | changing) + "\n"

    def _end_jobs(self, now_ms: int) -> list[Process]:
        ended = []
        for place in [place for place, job in self.jobs.items() if job.end_ms <= now_ms]:
            ended += self.jobs.pop(place).processes
            self.vacant_until_ms[place] = now_ms + self.random.randrange(1, LONGEST_VACANCY_MS)
        return sorted(ended, key=lambda process: process.pid)

    def _start_jobs(self, now_ms: int) -> None:
        for place in PLACES:
            if place not in self.jobs and self.vacant_until_ms[place] <= now_ms:
                self.jobs[place] = Job(self.random, place, self.process_model, self.pids, now_ms)

    def _gpu_text(self, index: int, processes: list[Process], now_ms: int) -> str:
        tenants = [process for process in processes if process.gpu == index]
        if starved := self.gpus[index].share_out(tenants):
            next(job for job in self.jobs.values() if starved in job.processes).end_ms = now_ms
        return self.gpus[index].text(tenants)

    def sample(self, now_ms: int, seconds_passed: float) -> Sample:
        ended = self._end_jobs(now_ms)
        for job in self.jobs.values():
            for process in job.processes:
                process.advance(seconds_passed)
        self._start_jobs(now_ms)
        processes = [process for job in self.jobs.values() for process in job.processes]
        gpus = [self._gpu_text(index, processes, now_ms) for index in range(GPU_COUNT)]
        # The log's own order, in which ranks of one job keep changing places.
        processes.sort(key=lambda process: (-process.gpu_bytes, process.pid))
        by_user: Counter[str] = Counter()
        for job in self.jobs.values():
            by_user[job.user] += sum(process.gpu_bytes for process in job.processes)
        self.file_cache += PAGE * self.random.randrange(-5000, 5001)
        kernel = 8 * GIB + PAGE * self.random.randrange(10_000)
        available = HOST_BYTES - kernel - sum(process.rss for process in processes)
        line = self._template % {
            "time": f'"{iso_time(now_ms)}"', "available_bytes": available,
            "free_bytes": available - self.file_cache, "gpus": f"[{','.join(gpus)}]",
            "processes": f"[{','.join(process.text() for process in processes)}]",
            "ended": json.dumps([process.pid for process in ended], separators=(",", ":"))}
        return Sample(line.encode(), now_ms, by_user)


def samples(count: int, seed: int = 1) -> Iterator[Sample]:
    """A shorter log is the start of a longer one."""
    server = Server(seed)
    previous_ms = START_MS
    for number in range(count):
        now_ms = START_MS + 1000 * DELAY_SECONDS * number + server.random.randrange(2)
        now_ms += GAP_MS if number >= GAP_SAMPLE else 0
        yield server.sample(now_ms, (now_ms - previous_ms) / 1000)
        previous_ms = now_ms


def main() -> None:
    parser = argparse.ArgumentParser("bench.long_log", description=__doc__)
    parser.add_argument("days", type=float, metavar="DAYS", help="a day takes about 400 MB")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    # So that it ends quietly before a reader such as head.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for sample in samples(round(given.days * SAMPLES_A_DAY), given.seed):
        sys.stdout.buffer.write(sample.line)


if __name__ == "__main__":
    main()
