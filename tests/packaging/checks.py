"""What the tests of several install routes share."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

from support.common import GIB, MIB, ROOT
from support.process import by_pid, parse_json
from support.trace import install
from support.world import World

COMMAND_TIMEOUT_SECONDS = 900
JOBS = f"-j{len(os.sched_getaffinity(0))}"
# The caller's own make settings, such as BUILD or a sanitizer, must not reach the builds under test.
BUILD_VARIABLES = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "CC", "CFLAGS", "CPPFLAGS", "LDFLAGS",
                   "LDLIBS", "PREFIX", "DESTDIR", "PYTEST_ARGS", "GPUMEMTOP", "GPUMEMTOP_BUILD"}


def run(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None, status: int = 0,
        **options: Any) -> str:
    """Returns its output and its errors, which a wrong status shows too."""
    inherited = {name: value for name, value in os.environ.items() if name not in BUILD_VARIABLES}
    done = subprocess.run(command, cwd=cwd, env={**inherited, "LC_ALL": "C.UTF-8", **(env or {})},
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", timeout=COMMAND_TIMEOUT_SECONDS, **options)
    assert done.returncode == status, f"{command} ended with {done.returncode}:\n{done.stdout[-8000:]}"
    return done.stdout


def files_under(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def needed_libraries(binary: Path) -> set[str]:
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", binary)))


def assert_hardened(binary: Path) -> None:
    elf = run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", binary)
    assert re.search(r"\(FLAGS_1\).* NOW PIE", elf)
    assert "GNU_RELRO" in elf
    assert re.search(r"GNU_STACK.* RW  ", elf)
    assert "__stack_chk_fail" in elf
    assert re.search(r"__\w*printf_chk", elf)


def enter_root(world: World, root: Path) -> list[str | Path]:
    """Shows the world inside another root. Returns the start of a command that runs there."""
    for folder in Path("/proc"), Path("/dev"), world.folder:
        inside = root / folder.relative_to("/")
        inside.mkdir(parents=True, exist_ok=True)
        world.bind(folder, str(inside))
    return ["chroot", root]


def assert_does_the_main_job(world: World, program: str | Path, *arguments: str | Path) -> None:
    """Batch mode and the live view, beside a GPU job and its worker; then a traced command."""
    job = world.gpu_job(3 * GIB)
    worker = job.fork()

    result = world.run(*arguments, "--format", "json", "-n", 1, program=program)
    assert result.status == 0, result.stderr
    sample = result.json()
    total_kib = int(Path("/proc/meminfo").read_text().split()[1])
    assert sample["host"]["total_bytes"] == total_kib * 1024
    assert sample["gpus"][0]["used_bytes"] == 3 * GIB
    rows = by_pid(sample)
    figures = {key: rows[job.pid][key] for key in ("user", "gpu_bytes", "virt_bytes", "uva_bytes")}
    assert figures == {"user": "root", "gpu_bytes": 3 * GIB, "virt_bytes": job.virt_bytes,
                       "uva_bytes": job.uva_bytes}
    assert rows[worker.pid]["kind"] == "worker"

    screen = world.tmux(*arguments, program=program, size=(120, 30))
    screen.wait_for("H100", re.compile(rf"{job.pid} .*3\.0+GiB.*train\.py"))
    assert screen.quit() == 0
    screen.assert_restored()

    result = world.run(*arguments, "run", "--trace", "--format", "json", install(world), program=program)
    report = parse_json(result.stderr_bytes)
    assert (result.status, report["unfreed_bytes"]) == (0, 104 * MIB), report
