"""Builds the CUDA programs of jobs/, and runs commands under `run --trace`."""

import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from support.common import BUILD, Unavailable
from support.process import Json, Result, parse_json
from support.world import Argument

from .machine import JOBS, Machine

# torch.compile and the first import of a framework are slow.
TRACED_TIMEOUT_SECONDS = 240


def compile_cuda(name: str) -> Path:
    """jobs/NAME.cu, as people build it: with the CUDA runtime linked in."""
    source, program = JOBS / f"{name}.cu", BUILD / "tests" / "gpu" / name
    if not shutil.which("nvcc"):
        raise Unavailable("nvcc is not on PATH")
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["nvcc", "-g", "-arch=native", "-o", program, source], check=True)
    return program


class Outcome(NamedTuple):
    result: Result
    report: Json


class Traced:
    """It runs in the background, so that several can import a framework at once."""

    def __init__(self, machine: Machine, *command: Argument, **options: Any) -> None:
        self._report = machine.new_path("report")
        self._process = machine.start("run", "--trace", "--format", "json", "--output", self._report, "--",
                                      *command, **options)

    def wait(self, status: int = 0) -> Outcome:
        result = self._process.wait(TRACED_TIMEOUT_SECONDS)
        assert result.status == status, result.stderr
        report = parse_json(self._report.read_bytes())
        assert report["trace"], report["warning"]
        return Outcome(result, report)
