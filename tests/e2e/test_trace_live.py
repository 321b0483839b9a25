"""A traced job as `explain` and the live view see it, and the limits of `run`."""

import re

import pytest
from live_view import live, row, wait_selected
from support.common import GIB, MIB, NOBODY, PRODUCT
from support.trace import SOURCE, install, marked, place_of, split_of
from test_manual import documented_json_keys, keys_within
from traced import PYTHON, Traced, c_job, memory_files, python_job

HOW_TO_TRACE = "gpumemtop run --trace -- COMMAND"
LEAK_SLOWLY = """
import time
from fake_cuda import *
use()
allocate(500 * MIB)
print("ok", os.getpid(), flush=True)
while True:
    allocate(2 * MIB)  # LEAK
    time.sleep(0.1)
"""


def test_enter_and_explain_show_the_split_and_the_site_that_grows(world):
    install(world)
    script = world.folder / "train.py"
    script.write_text(LEAK_SLOWLY)
    job = Traced(world, *PYTHON, script).wait_until_read()
    screen = live(world)
    wait_selected(screen, job.pid)
    screen.keys("Enter")
    place = "your program near train.py:{}".format(marked(script, "LEAK")[1])
    screen.wait_for("The process holds", re.compile(rf"Growing \+\S+/s: {place}"),
                    row("264MiB", "thread stacks:"))
    assert f"{place} is growing by" in world.run("explain", job.pid).stdout.splitlines()[0]
    growing, = (site for site in job.now()["sites"] if site["growth_bytes_per_second"] and site["python"])
    assert place_of(growing["python"]) == marked(script, "LEAK")
    world.kill(job.pid)
    screen.wait_for("these are its last figures", "thread stacks")
    assert screen.quit() == 0


def test_for_an_untraced_process_one_line_says_how_to_get_the_split(world):
    job = world.gpu_job()
    assert world.run("explain", job.pid).stdout.count(HOW_TO_TRACE) == 1
    assert world.run("explain", job.pid, "--format", "json").json()["trace"] is None
    assert HOW_TO_TRACE not in world.run("explain", world.job().pid).stdout
    screen = live(world)
    wait_selected(screen, job.pid)
    screen.keys("Enter")
    screen.wait_for(HOW_TO_TRACE)


def test_a_long_job_that_is_not_traced_is_told_early_and_explain_says_why(world):
    job = c_job(world, options=["--trace"], env={"STANDIN_CUPTI_STATUS": "39"})
    job.process.stderr.wait_for(f"gpumemtop: PID {job.pid} is not traced: a profiler is using CUPTI".encode())
    assert "It runs under --trace, but a profiler is using CUPTI" in world.run("explain", job.pid).stdout


def test_only_the_owner_and_root_can_read_a_trace(world):
    job = c_job(world, user=NOBODY)
    for reader in {}, {"user": NOBODY}:
        assert place_of(split_of(job.explain(**reader), "now")["sites"][0]) == marked(SOURCE, "LEAK")
    files = memory_files(world, job.process.pid)
    assert len(files) >= 3
    for path in files:
        assert world.run(path, program="cat", user=NOBODY - 1).status != 0
    stranger = world.run("explain", job.pid, user=NOBODY - 1)
    assert stranger.status == 1 and "program.c" not in stranger.stdout


def test_a_viewer_outside_a_container_finds_the_trace_within(world):
    container = "unshare", "--pid", "--fork", "--mount-proc"
    process = Traced(world, *container, PRODUCT, "run", "--trace", install(world), options=[])
    process.wait_until_read()
    process.pid, = (pid for pid in world.pids() if world.status(pid).get("Name") == "program")
    split = process.now()
    assert (split["pid"], split["sites"][0]["bytes"]) == (process.pid, 100 * MIB)


def test_a_forged_trace_is_refused(world):
    forger = ("import os, subprocess;"
              "os.write(os.memfd_create('gpumemtop-trace'), b'{\"trace\": \"\\033[2J');"
              f"subprocess.run('{install(world)}')")
    job = Traced(world, *PYTHON, "-c", forger, options=[]).wait_until_read()
    text = world.run("explain", job.pid).stdout
    assert "its trace is damaged" in text and "\033" not in text


def test_the_manual_names_every_key_of_a_trace(world):
    world.gpu_job(30 * GIB)
    job = c_job(world, "oom", options=["--max-unfreed", "1G", "--format", "json"])
    keys = keys_within(job.explain()) | keys_within(job.report(1))
    assert {"callers", "others", "met"} <= keys <= documented_json_keys()


@pytest.mark.parametrize("options, status, words", [
    (["--max-unfreed", "104M"], 0, "met: 104MiB is within"),
    (["--max-unfreed", "100M"], 123, "FAILED: 104MiB is over the limit of 100MiB"),
    (["--max-gpu", "1G"], 0, "met: "),
    (["--max-gpu", "600M"], 123, "over the limit of 600MiB"),
    (["--max-gpu", "900M", "--trace"], 123, "FAILED: 934MiB is over"),
    (["--max-unfreed", "103.9M"], 123, "104MiB is 102KiB over the limit of 104MiB"),
])
def test_a_limit_decides_the_status_of_a_command_that_succeeded(world, options, status, words):
    assert words in c_job(world, options=options).finish(status)


@pytest.mark.parametrize("option", ["--max-gpu", "--max-unfreed"])
def test_a_limit_never_passes_when_nothing_was_measured(world, option):
    result = world.run("run", option, "1T", "--output", "report", "--", "true")
    assert result.status == 123
    assert re.fullmatch(f"gpumemtop: {option} FAILED: .*not measured.*\n", result.stderr)
    assert world.run("run", option, "0", "--", "sh", "-c", "exit 7").status == 7


def test_one_untraced_process_fails_the_limit_on_unfreed_memory(world):
    job = python_job(world, options=["--max-unfreed", "1T", "--format", "json"])
    command = ["env", "-u", "CUDA_INJECTION64_PATH", str(install(world))]
    job.do(f"import subprocess; child = subprocess.Popen({command}, stdin=-1, stdout=-1)")
    job.do("child.stdout.readline()")
    job.do("child.communicate()")
    report = job.report(123)
    assert "did not load the tracer" in report["warning"]
    assert report["limits"] == [{"name": "max-unfreed", "limit_bytes": 1 << 40, "measured_bytes": None,
                                 "met": False}]


def test_a_size_without_a_unit_is_refused_before_the_command_starts(world):
    result = world.run("run", "--max-gpu", "20", "--", "echo", "started")
    assert (result.status, result.stdout) == (125, "") and "add a unit" in result.stderr
