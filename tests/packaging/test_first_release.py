"""The first release, built from this repository's history, serves as a host."""

import subprocess

import pytest
from checks import JOBS, run

from support.common import GIB, ROOT
from support.process import by_pid
from support.ssh import Lab

FIRST_RELEASE = "7106713"


@pytest.fixture
def first_release(tmp_path):
    source = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if source.returncode != 0:
        pytest.skip("this checkout lacks the history")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=source.stdout, check=True)
    run("make", JOBS, cwd=tmp_path)
    return tmp_path / "build/gpumemtop"


def test_it_works_in_batch_mode_in_fit_and_in_the_overview(world, make_world, first_release):
    lab = Lab(world)
    host = lab.add("old", make_world())
    job = host.world.gpu_job(60 * GIB)
    options = "--hosts", "old", "--remote-command", first_release
    sample = world.sample(*options, "--poll", 0.1, "--all", "--columns", "+pss")
    process = by_pid(sample)[job.pid]
    assert process["gpu_bytes"] == 60 * GIB and process["pss_bytes"] > 0
    assert sample["gpus"][0]["usable"] is None
    assert world.run("fit", *options, "10G").stdout == f"old {host.world.gpu.uuid}\n"

    screen = world.tmux(*options, "-d", 3600)
    screen.wait_for("19.2GiB  root")
    screen.keys("Enter")
    screen.wait_for("train.py")
    assert screen.quit() == 0
    lab.wait_until_nothing_runs(host)
