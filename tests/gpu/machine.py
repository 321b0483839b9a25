"""The real machine: its first GPU, the jobs to put on it, and what nvidia-smi, ps and /proc say of them."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from support.common import BUILD, GIB, KIB, MIB, TIMEOUT_SECONDS, Unavailable
from support.process import Json, Result
from support.world import Argument, World

ALLOCATOR = BUILD / "tests" / "gpu" / "allocator"
JOBS = Path(__file__).parent / "jobs"
# The first import of PyTorch reads gigabytes from the disk.
ANSWER_TIMEOUT_SECONDS = 120
# Commands that a shell starts are jobs of their own.
SHELL = "sh", "-c", '"$@"; exit', "sh"


class GpuMib(NamedTuple):
    total: int
    reserved: int
    used: int
    free: int


class HostBytes(NamedTuple):
    rss: int
    virt: int


class Commanded:
    """A program that answers each line on its stdin with "ok" and numbers. `options` go to `launch`."""

    def __init__(self, world: World, program: str | Path, *arguments: Argument, **options: Any) -> None:
        reader, writer = os.pipe()
        self._commands = world.cleanup.enter_context(open(writer, "w"))
        self.process = world.start(*arguments, program=program, stdin=reader, **options)
        self.pid = self.process.pid
        os.close(reader)

    def tell(self, *commands: str) -> None:
        """In one write, so that nothing comes between them."""
        self._commands.write("".join(f"{command}\n" for command in commands))
        self._commands.flush()

    def answer(self) -> list[int]:
        line = self.process.next_line(ANSWER_TIMEOUT_SECONDS)
        assert line.startswith(b"ok"), f"PID {self.pid} answered {line!r}"
        return [int(word) for word in line.split()[1:]]

    def ask(self, *commands: str) -> list[int]:
        """Returns the answer to the last."""
        self.tell(*commands)
        return [self.answer() for _ in commands][-1]

    def finish(self) -> Result:
        self._commands.close()
        return self.process.wait()


class Trainer(Commanded):
    """jobs/train.py, past its warm-up. `pid` is its own, whatever `launcher` started it."""

    def __init__(self, machine: Machine, *launcher: str | Path, python: str | Path = "python3",
                 **options: Any) -> None:
        machine.install_pytorch_jobs()
        super().__init__(machine, *(*launcher, python, "train.py", "--epochs", "90"), **options)
        self.pid, *self.workers = self.family = self.ask("pids")


class Activity(Commanded):
    """jobs/activity.py. It starts in the background, so that several can import PyTorch at once."""

    def __init__(self, machine: Machine, mode: str) -> None:
        machine.install_pytorch_jobs()
        super().__init__(machine, "python3", "activity.py", mode)

    def wait_ready(self) -> int:
        """Returns its PID."""
        self.pid, = self.ask("ready?")
        return self.pid


class Machine(World):
    """A world with the real driver and the machine's own PIDs. It still ends all that was started in it."""

    def __init__(self) -> None:
        self.uuid = find_gpu()
        super().__init__(private_mounts=False)
        self._has_pytorch_jobs = False
        self.env = {**os.environ, "CUDA_VISIBLE_DEVICES": self.uuid, "LC_ALL": "C.UTF-8",
                    "XDG_CONFIG_HOME": str(self.config_home)}
        # Without its bytecode cache, a peer that is written in Python would start slower than it does in use.
        for name in "COLUMNS", "LINES", "NO_COLOR", "PYTHONDONTWRITEBYTECODE":
            self.env.pop(name, None)

    def __enter__(self) -> Machine:
        return self

    def install_pytorch_jobs(self) -> None:
        """In the working directory, so that their command lines read as people's do."""
        # Copying again would empty a script that a job may be reading.
        if self._has_pytorch_jobs:
            return
        need_package("torch")
        for script in JOBS.glob("*.py"):
            Path(shutil.copy(script, self.folder)).chmod(0o644)
        self._has_pytorch_jobs = True

    def allocator(self, size: int = 0) -> Commanded:
        """jobs/allocator.c with a context, and `size` on top."""
        job = Commanded(self, ALLOCATOR)
        job.ask("init", "context", *([f"alloc {size}"] if size else []))
        return job

    def end(self, pid: int, number: int = signal.SIGKILL) -> None:
        self.kill(pid, number)
        self.wait_gone(pid)

    def gpu_in(self, sample: Json) -> Json:
        found: list[Json] = [gpu for gpu in sample["gpus"] if gpu["uuid"] == self.uuid]
        assert len(found) == 1, f"{self.uuid} is not once in {sample}"
        return found[0]

    def smi_gpu(self) -> GpuMib:
        fields = ",".join(f"memory.{name}" for name in GpuMib._fields)
        return GpuMib(*map(int, query_smi(self.uuid, f"--query-gpu={fields}")[0]))

    def smi_processes_mib(self) -> dict[int, int]:
        rows = query_smi(self.uuid, "--query-compute-apps=pid,used_memory")
        return {int(pid): int(used) for pid, used in rows}

    def large_bytes(self) -> int:
        """Whole GiB, a quarter of the GPU."""
        return self.smi_gpu().total * MIB // 4 // GIB * GIB


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert done.returncode == 0, f"{' '.join(command)} failed: {done.stdout.strip()} {done.stderr.strip()}"
    return done.stdout


def need_package(name: str) -> None:
    is_found = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{name}'))"
    if subprocess.run(["python3", "-c", is_found]).returncode != 0:
        raise Unavailable(f"the python3 on PATH has no {name}")


def pytorch_interpreter() -> Path:
    """The absolute path of the python3 on PATH, or of what that runs if it is a wrapper."""
    return Path(output_of("python3", "-c", "import sys; print(sys.executable)").strip())


def query_smi(gpu: str, query: str) -> list[list[str]]:
    lines = output_of("nvidia-smi", "-i", gpu, query, "--format=csv,noheader,nounits").splitlines()
    return [[field.strip() for field in line.split(",")] for line in lines if line.strip()]


def find_gpu() -> str:
    """The UUID of the first GPU that CUDA_VISIBLE_DEVICES allows."""
    if not shutil.which("nvidia-smi"):
        raise Unavailable("no GPU: nvidia-smi is not on PATH")
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")[0] or "0"
    try:
        return query_smi(first, "--query-gpu=uuid")[0][0]
    except AssertionError as error:
        raise Unavailable(f"no GPU: {error}") from error


def describe_gpu(uuid: str) -> str:
    name, driver = query_smi(uuid, "--query-gpu=name,driver_version")[0]
    return f"{name}, driver {driver}"


def ps(pids: list[int]) -> dict[int, HostBytes]:
    lines = output_of("ps", "-o", "pid=", "-o", "rss=", "-o", "vsz=", "-p", ",".join(map(str, pids)))
    rows = (map(int, line.split()) for line in lines.splitlines())
    return {pid: HostBytes(rss * KIB, virt * KIB) for pid, rss, virt in rows}


def pss_bytes(pid: int) -> int:
    lines = Path(f"/proc/{pid}/smaps").read_bytes().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(b"Pss:")) * KIB
