"""The C program of docs/recipes.md builds with the command printed there, and reads the right figures."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.common import GIB

RECIPES = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
HEADERS = Path(os.environ.get("CUDA_INCLUDE", "/usr/local/cuda/include"))


@pytest.mark.skipif(not (HEADERS / "nvml.h").exists(), reason="CUDA_INCLUDE has no nvml.h")
def test_the_c_program_prints_what_gpumemtop_does(make_world):
    world = make_world(private_mounts=False)
    folder = world.folder
    (folder / "figures.c").write_text(re.search(r"(?s)```c\n(.*?)```", RECIPES)[1])
    # The stand-in takes the place of the toolkit's stub.
    standin = Path(os.environ["GPUMEMTOP_BUILD"], "tests/standin/current/libnvidia-ml.so.1")
    (folder / "libnvidia-ml.so").symlink_to(standin)
    command = re.search(r"(?m)^cc .*$", RECIPES)[0].replace("/usr/local/cuda/lib64/stubs", ".")
    command = command.replace("/usr/local/cuda/include", str(HEADERS))
    subprocess.run([*command.split(), "-Wall", "-Wextra", "-Werror"], cwd=folder, check=True)

    world.gpu.list_process(world.job().pid, 5 * GIB)
    gpu = world.sample()["gpus"][0]
    free, total, virt, rss = map(int, re.findall(r"\d+", world.run(program=folder / "figures").stdout))
    assert (free, total) == (gpu["free_bytes"], gpu["total_bytes"])
    assert 0 < rss < virt
