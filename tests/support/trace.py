"""Sets up the stand-ins of standin/traced, and reads the key `trace` of a report."""

import shutil
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from .common import ROOT, STANDIN, wait_until
from .process import Json
from .world import World

PART_NAMES = ["allocations", "padding", "pool_idle", "thread_stacks", "context"]
SOURCE = ROOT / "tests/standin/traced/program.c"


def install(world: World, built: Path = STANDIN / "traced") -> Path:
    """Returns the C program. Python jobs can then import fake_cuda."""
    folder = world.folder / "traced"
    if not folder.exists():
        shutil.copytree(built, folder)
        shutil.move(folder / "libcupti.so.13", world.folder / "lib")
        (folder / "site-packages").mkdir()
        shutil.copy(SOURCE.with_name("fake_cuda.py"), folder / "site-packages")
        world.env |= {"PYTHONPATH": str(folder / "site-packages"), "PYTHONDONTWRITEBYTECODE": "1"}
    return folder / "program"


def explain_anew(world: World, pid: int, **launch: Any) -> Json:
    """The JSON of `explain`, from a trace that was made after this call."""
    since = time.time() + 0.1

    def if_new() -> Json | None:
        explained = world.run("explain", pid, "--format", "json", **launch).json()
        posted = explained["trace_time"]
        return explained if posted and datetime.fromisoformat(posted).timestamp() > since else None

    return wait_until(if_new, "a new trace")


def splits_of(report: Json, moment: str) -> list[Json]:
    """Checks that each adds up."""
    found: list[Json] = [split for split in report["trace"] if split["moment"] == moment]
    for split in found:
        parts = parts_of(split)
        assert list(parts) == PART_NAMES
        assert split["gpu_bytes"] == (None if parts["context"] is None else sum(parts.values()))
        for key in "owners", "sites":
            assert sum(each["bytes"] for each in split[key]) == parts["allocations"]
    return found


def split_of(report: Json, moment: str) -> Json:
    """For a command with one process on one GPU."""
    split, = splits_of(report, moment)
    return split


def parts_of(split: Json) -> dict[str, int]:
    return {part["name"]: part["bytes"] for part in split["parts"]}


def owners_of(holdings: Json) -> dict[str, int]:
    return {owner["name"]: owner["bytes"] for owner in holdings["owners"]}


def place_of(place: Json) -> tuple[str, int]:
    return place["file"], place["line"]


def marked(source: Path, mark: str) -> tuple[str, int]:
    """The place of the line that ends with this comment."""
    number, = (number for number, line in enumerate(source.read_text().splitlines(), 1)
               if line.endswith((f"// {mark}", f"# {mark}")))
    return source.name, number
