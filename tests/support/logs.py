"""Makes logs, checks compressed ones with the zstd program, and gives them a disk that can fill."""

import json
import shutil
import subprocess
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from .common import MIB, ROOT, TIMEOUT_SECONDS
from .process import parse_json
from .world import World

RELEASED_LOG = ROOT / "tests/data/schema-1.jsonl"
RELEASED_LINES = RELEASED_LOG.read_bytes().splitlines(keepends=True)
MINUTE, HOUR, DAY = 60, 3600, 86400


def line_at(seconds: float, **changes: Any) -> bytes:
    """A sample with this calendar time."""
    time = datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="milliseconds")
    sample = {**json.loads(RELEASED_LINES[10]), "time": time.replace("+00:00", "Z"), **changes}
    return json.dumps(sample, separators=(",", ":")).encode() + b"\n"


def convert(world: World, log: bytes, name: str | Path) -> Path:
    """Has gpumemtop append the samples to a compressed log. Returns where the test finds that."""
    result = world.run("replay", "-", "--output", name, stdin=log)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    return world.path(world.folder / name)


def zstd(data: bytes, *options: str) -> bytes:
    done = subprocess.run(["zstd", *options], input=data, capture_output=True, timeout=TIMEOUT_SECONDS)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def unpacked_lines(path: Path) -> list[bytes]:
    """Fails unless the file is a whole zstd stream of whole JSON lines."""
    lines = zstd(path.read_bytes(), "--decompress").splitlines(keepends=True)
    assert all(line.endswith(b"\n") and parse_json(line)["schema"] == 1 for line in lines)
    return lines


def mount_small_disk(world: World) -> Path:
    """At "disk" in the world's folder. Returns where the test finds it."""
    (world.folder / "disk").mkdir()
    result = world.run("-t", "tmpfs", "-o", f"size={4 * MIB}", "tmpfs", "disk", program="mount")
    assert result.status == 0, result.stderr
    return world.path(world.folder / "disk")


def fill_disk(disk: Path) -> Path:
    """Returns the file that takes up all the room."""
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        file.write(bytes(shutil.disk_usage(disk).free))
    return filler
