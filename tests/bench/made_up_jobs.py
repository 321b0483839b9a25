"""The jobs of a made-up server. A figure changes at least as often as in ten seconds of data/demo.jsonl."""

from random import Random
from typing import Iterator, Literal, NamedTuple

from support.common import GIB
from support.process import Json

from .log_template import hole, holes, iso_time, real, template_of

KIB, PAGE, MIB = 1 << 10, 1 << 12, 1 << 20
GPU_PAGE = 2 * MIB
HOUR_MS = 3_600_000
USERS = ["ana", "bob", "chen", "dara", "emil"]
FIRST_UID = 61001
SCRIPTS = ["train.py", "finetune.py", "pretrain.py", "distill.py", "evaluate.py"]
GROWTH_WINDOW_SECONDS = 600
# The share of the jobs on one GPU that leak until it is full, and of the ranks whose RSS keeps growing.
GPU_LEAK_CHANCE, RSS_LEAK_CHANCE = 0.12, 0.15

Role = Literal["rank", "worker", "notebook"]
# The range of a process's usual CPU%, and its noise as a part of that.
CPU_PERCENT = {"rank": (100, 150, 0.03), "worker": (10, 60, 0.07), "notebook": (0.07, 0.25, 0.15)}


class Place(NamedTuple):
    """Where one job after another runs."""
    gpus: tuple[int, ...]
    workers_per_rank: int = 0
    is_notebook: bool = False


class Process:
    def __init__(self, random: Random, role: Role, gpu: int, gpu_bytes: int, record: Json) -> None:
        self.random, self.role, self.gpu = random, role, gpu
        self.pid: int = record["pid"]
        self.gpu_bytes = self.usual_gpu_bytes = self.gpu_peak = gpu_bytes
        self.gpu_leak = 0.0  # bytes a second
        leaks_rss = role == "rank" and random.random() < RSS_LEAK_CHANCE
        self.rss_leak = random.uniform(20e3, 200e3) if leaks_rss else 0.0
        self.rss = self.rss_peak = random.randrange(GIB // 2, 3 * GIB, PAGE)
        self.shared = random.randrange(100 * MIB, 300 * MIB, KIB)
        self.other_uva = random.randrange(12 * GIB, 14 * GIB, PAGE)
        self.other_virt = random.randrange(4 * GIB, 6 * GIB, PAGE)
        lowest, highest, self.cpu_noise = CPU_PERCENT[role]
        self.usual_cpu_percent = random.uniform(lowest, highest)
        self.cpu_seconds = random.uniform(1, 8)
        self.usual_gpu_percent = random.randrange(60, 97) if role == "rank" else 0
        self.gpu_percent = 0
        self.seconds_alive = 0.0
        self.values: Json = {
            "gpu_growth_bytes_per_second": "null", "gpu_growth_window_seconds": "null",
            "rss_growth_bytes_per_second": "null", "rss_growth_window_seconds": "null",
            "gpu_idle_seconds": "0" if role == "rank" else "null"}
        self._note_gpu_memory(gpu_bytes)
        self.advance(0)
        shares = [record["gpus"][0] | {"index": gpu, "bytes": hole("gpu_bytes")}]
        self._template = template_of(record | holes(self.values) | {"gpus": shares})

    def text(self) -> str:
        return self._template % self.values

    def advance(self, seconds: float) -> None:
        self.seconds_alive += seconds
        self._use_cpu(seconds)
        self._use_host_memory(seconds)
        if self.role == "rank":
            self._use_gpu(seconds)
        elif self.role == "notebook":
            self.values["gpu_idle_seconds"] = real(self.seconds_alive)

    def _use_cpu(self, seconds: float) -> None:
        percent = abs(self.usual_cpu_percent * self.random.gauss(1, self.cpu_noise))
        self.cpu_seconds += percent * seconds / 100
        self.values["cpu_percent"] = real(percent)
        self.values["cpu_seconds"] = real(self.cpu_seconds)

    def _use_host_memory(self, seconds: float) -> None:
        chance, values = self.random.random, self.values
        if self.role != "notebook":
            self.rss += PAGE * int(128 * chance() - 64 + self.rss_leak * seconds / PAGE)
            self.rss_peak = max(self.rss_peak, self.rss)
        if self.rss_leak:
            self._note_growth("rss", self.rss_leak)
        # Even an idle process's PSS moves, as others map and unmap the same libraries.
        if self.role != "notebook" or chance() < 0.6:
            self.shared += KIB * int(512 * chance() - 256)
        # A worker's heap grows and shrinks by one arena of Python's.
        arena = MIB if self.role == "worker" and chance() < 0.5 else 0
        values["rss_bytes"], values["rss_peak_bytes"] = self.rss, self.rss_peak
        values["pss_bytes"] = self.rss - self.shared
        values["virt_bytes"] = self.other_virt + self.other_uva + self.gpu_bytes + arena
        values["uva_source"] = '"maps"' if chance() < 0.1 else '"smaps"'
        # The age of its PSS, which is either read for this sample or left from the previous one.
        values["age_seconds"] = real(9.97 + 0.03 * chance()) if chance() < 0.5 else "0"
        values["gpu_percent"] = self.gpu_percent

    def _use_gpu(self, seconds: float) -> None:
        before = self.gpu_bytes
        if self.gpu_leak:
            leaked_pages = int(self.gpu_leak * self.seconds_alive / GPU_PAGE)
            self.gpu_bytes = self.usual_gpu_bytes + GPU_PAGE * leaked_pages
            self._note_growth("gpu", self.gpu_leak)
        elif self.random.random() < 0.3:
            self.gpu_bytes = self.usual_gpu_bytes + GPU_PAGE * self.random.randrange(256)
        self._note_gpu_memory(before)
        # Now and then it waits for data, or saves a checkpoint.
        waits = self.random.random() < 0.05
        percent = self.random.uniform(1, 40) if waits else self.random.gauss(self.usual_gpu_percent, 5)
        self.values["gpu_percent"] = self.gpu_percent = min(int(percent), 100)

    def limit_gpu_memory(self, excess: int) -> None:
        """The GPU can't give it the last `excess` bytes."""
        self.gpu_bytes -= excess
        self.gpu_peak = self.gpu_bytes
        self._note_gpu_memory(self.gpu_bytes)

    def _note_gpu_memory(self, before: int) -> None:
        self.gpu_peak = max(self.gpu_peak, self.gpu_bytes)
        self.values.update(gpu_bytes=self.gpu_bytes, gpu_peak_bytes=self.gpu_peak,
                           gpu_interval_peak_bytes=max(before, self.gpu_bytes),
                           uva_bytes=self.other_uva + self.gpu_bytes,
                           virt_bytes=self.other_virt + self.other_uva + self.gpu_bytes)

    def _note_growth(self, memory: str, rate: float) -> None:
        if self.seconds_alive >= GROWTH_WINDOW_SECONDS:
            self.values[f"{memory}_growth_bytes_per_second"] = real(rate * self.random.gauss(1, 0.01))
            self.values[f"{memory}_growth_window_seconds"] = GROWTH_WINDOW_SECONDS


def command_of(random: Random, user: str, place: Place) -> str:
    python = f"/home/{user}/.venv/bin/python3"
    if place.is_notebook:
        kernel = f"/home/{user}/.local/share/jupyter/runtime/kernel-{random.getrandbits(128):032x}.json"
        return f"{python} -m ipykernel_launcher -f {kernel}"
    return (f"{python} -u {random.choice(SCRIPTS)} --config configs/run-{random.randrange(1000)}.yaml "
            f"--seed {random.randrange(10_000)}")


class Job:
    def __init__(self, random: Random, place: Place, model: Json, pids: Iterator[int], now_ms: int) -> None:
        """`model` is a real process's record."""
        self.user = random.choice(USERS)
        self.end_ms = now_ms + int(random.uniform(*(2, 24) if place.is_notebook else (0.5, 7)) * HOUR_MS)
        self.processes: list[Process] = []
        launcher, command = next(pids), command_of(random, self.user, place)
        record = model | {"uid": FIRST_UID + USERS.index(self.user), "user": self.user, "command": command,
                          "job": f"python3 {launcher}", "job_command": command}

        def start(role: Role, gpu: int, gpu_bytes: int, own: Json) -> Process:
            own = own | {"pid": next(pids), "start_time": iso_time(now_ms - random.randrange(0, 9000, 10)),
                         "pinned_bytes": random.randrange(80 * MIB, GIB, PAGE)}
            self.processes.append(Process(random, role, gpu, gpu_bytes, record | own))
            return self.processes[-1]

        size = random.randrange(GIB, 16 * GIB, GPU_PAGE) + (0 if place.is_notebook else 10 * GIB)
        size += 30 * GIB if len(place.gpus) > 1 else 0
        for gpu in place.gpus:
            leader = start("notebook" if place.is_notebook else "rank", gpu, size, {"ppid": launcher})
            for _ in range(place.workers_per_rank):
                start("worker", gpu, 0, {"ppid": leader.pid, "kind": "worker", "name": "pt_data_worker"})
        if len(place.gpus) == 1 and not place.is_notebook and random.random() < GPU_LEAK_CHANCE:
            leader.gpu_leak = random.uniform(3 * MIB, 12 * MIB)
            self.end_ms = now_ms + 24 * HOUR_MS  # its GPU is full long before
