"""Whether a process uses the GPU memory that it holds, and what it costs to find out."""

import time

import pytest
from support.collected import cells, column, report
from support.common import GIB, NOBODY, TIMEOUT_SECONDS, wait_until
from support.driver import PROCESS_UTILIZATION, Code
from support.process import by_pid
from test_formats import csv_rows, metrics, table

SHORTEST_IDLE_SECONDS = 10
SECONDS_BETWEEN_CALLS = 4.9


def by_name(found, metric):
    return {labels["name"]: value for labels, value in found[metric]}


def busy_job(world, name, percent):
    job = world.gpu_job(argv=[name])
    world.gpu.set_utilization(job.pid, percent)
    return job


def test_every_format_gives_each_process_its_share_of_the_gpu(world):
    world.gpu.utilization = 75
    heavy, light = busy_job(world, "heavy", 70), busy_job(world, "light", 5)
    quiet = world.gpu_job(argv=["quiet"])
    worker = heavy.fork()
    percents = {heavy.pid: 70, light.pid: 5, quiet.pid: 0, worker.pid: 0}
    sample = world.sample()
    assert column(sample, "gpu_percent") == percents
    # One sample can show that a process works, but not that it is idle.
    assert column(sample, "gpu_idle_seconds") == {
        heavy.pid: 0, light.pid: 0, quiet.pid: None, worker.pid: None}
    rows = {int(row["pid"]): row for row in table(world, "--columns", "pid,gpu_util,idle")}
    assert {pid: float(row["gpu_percent"]) for pid, row in rows.items()} == percents
    assert (float(rows[heavy.pid]["gpu_idle_seconds"]), rows[quiet.pid]["gpu_idle_seconds"]) == (0, "")
    lines = report(world, "--columns", "pid,gpu_util,idle")
    assert [cells(lines, job.pid)[1:] for job in (heavy, quiet, worker)] == [
        ["70", "-"], ["0", "?"], ["-", "-"]]
    found = metrics(world.run("--format", "prometheus").stdout)
    assert by_name(found, "workload_gpu_utilization_ratio") == {"heavy": 0.7, "light": 0.05, "quiet": 0}
    assert by_name(found, "workload_idle_gpu_memory_bytes") == {"heavy": 0, "light": 0}
    assert found["gpu_utilization_ratio"] == [({"gpu": "0", "uuid": world.gpu.uuid}, 0.75)]


def test_a_process_that_has_its_gpus_to_itself_costs_no_call_and_gets_the_highest_figure(world):
    first, second, _ = world.driver.set_gpus(3)
    first.utilization, second.utilization = 20, 90
    job = world.gpu_job()
    second.list_process(job.pid, GIB)
    calls = world.driver.watch(PROCESS_UTILIZATION)
    stream = world.stream()
    assert by_pid(stream.next())[job.pid]["gpu_percent"] == 90
    second.utilization = 0
    stream.until(lambda sample: by_pid(sample)[job.pid]["gpu_percent"] == 20)
    assert calls.hits == 0


def test_the_work_of_another_container_is_not_taken_for_that_of_the_only_listed_process(world):
    world.gpu.utilization, world.gpu.unattributed = 95, 8 * GIB
    job = busy_job(world, "ours", 5)
    world.gpu.set_utilization(99999, 90)
    assert column(world.sample(), "gpu_percent") == {job.pid: 5}


def test_a_shared_gpu_is_not_asked_at_every_sample_but_is_asked_about_a_new_process(world):
    busy_job(world, "first", 60)
    busy_job(world, "second", 30)
    calls = world.driver.watch(PROCESS_UTILIZATION)
    began = time.monotonic()
    stream = world.stream(delay=0.02)
    for _ in range(20):
        assert sorted(column(stream.next(), "gpu_percent").values()) == [30, 60]
    assert 1 <= calls.hits <= 1 + (time.monotonic() - began) // SECONDS_BETWEEN_CALLS
    with world.driver.atomically():
        third = busy_job(world, "third", 10)
    sample = stream.until(lambda each: column(each, "gpu_bytes").get(third.pid))
    assert by_pid(sample)[third.pid]["gpu_percent"] == 10


@pytest.mark.parametrize("cause", ["MIG", "MPS", "old driver", "no support"])
def test_where_the_driver_cannot_tell_activity_is_unknown(world, cause):
    device = world.gpu.add_instance(3) if cause == "MIG" else world.gpu
    if cause == "old driver":
        world.use_nvml("r470")
    if cause == "no support":
        world.gpu.fail(PROCESS_UTILIZATION, Code.NOT_SUPPORTED)
    for name in "first", "second":
        world.gpu_job(argv=[name], on=device, kind="mps" if cause == "MPS" else "compute")
    assert [(row["gpu_percent"], row["gpu_idle_seconds"]) for row in world.sample()["processes"]] == [
        (None, None)] * 2
    assert [(row["gpu_percent"], row["gpu_idle_seconds"])
            for row in table(world, "--columns", "gpu_util,idle")] == [("", "")] * 2
    found = metrics(world.run("--format", "prometheus").stdout)
    assert len(found["workload_gpu_memory_bytes"]) == 2
    assert found["workload_gpu_utilization_ratio"] == found["workload_idle_gpu_memory_bytes"] == []


def test_a_sleeping_process_becomes_idle_but_light_and_bursty_work_never_does(world):
    """All in one test, since no process is idle before it has been watched for ten seconds."""
    shared, spare = world.driver.set_gpus(2, utilization=0)
    light, bursty = world.gpu_job(GIB, ["light"]), world.gpu_job(GIB, ["bursty"])
    # The driver sees none of this work.
    light.work(0.0005, every_seconds=0.5)
    bursty.work(0.02, every_seconds=5)
    # Only the driver sees this one's.
    queued = busy_job(world, "queued", 1)
    sleepers = [world.gpu_job(4 * GIB, ["sleeper"]), world.gpu_job(8 * GIB, ["notebook"], on=spare)]
    workers = [light, bursty, queued]

    streams = [world.stream(delay=0.5), world.stream(delay=0.5, user=NOBODY)]
    csv = world.start("--format", "csv", "-d", 0.5, "--columns", "pid,idle")
    world.start("--format", "prometheus", "-d", 0.5, "--output", "gpu.prom")
    fits = [world.start("fit", "--idle", *wait, "1G") for wait in ([], ["--wait"])]

    def sleepers_are_idle(sample):
        idle_seconds = column(sample, "gpu_idle_seconds")
        assert not any(idle_seconds[job.pid] for job in workers), idle_seconds
        return all(idle_seconds[job.pid] for job in sleepers)

    for stream in streams:
        rows = by_pid(stream.until(sleepers_are_idle, timeout=SHORTEST_IDLE_SECONDS + TIMEOUT_SECONDS))
        assert min(rows[job.pid]["gpu_idle_seconds"] for job in sleepers) >= SHORTEST_IDLE_SECONDS
        assert [rows[job.pid]["gpu_percent"] for job in (light, bursty, queued)] == [0, 0, 1]
        assert sleepers_are_idle(stream.nth_from_now(2))

    def idle_in_csv():
        text = csv.stdout.data[:csv.stdout.data.rfind(b"\n") + 1].decode()
        return {int(row["pid"]) for row in csv_rows(text) if float(row["gpu_idle_seconds"] or 0)}

    def idle_in_metrics():
        return by_name(metrics((world.folder / "gpu.prom").read_text()), "workload_idle_gpu_memory_bytes")

    wait_until(lambda: idle_in_csv() == {job.pid for job in sleepers}, lambda: f"other than {idle_in_csv()}")
    sizes = {"light": 0, "bursty": 0, "queued": 0, "sleeper": 4 * GIB, "notebook": 8 * GIB}
    wait_until(lambda: idle_in_metrics() == sizes, lambda: f"other than {idle_in_metrics()}")
    assert shared.free_bytes > spare.free_bytes
    assert [fit.wait().stdout for fit in fits] == [f"{spare.uuid}\n"] * 2

    sleepers[0].spin(0.1)
    sample = streams[0].until(lambda each: by_pid(each)[sleepers[0].pid]["gpu_idle_seconds"] == 0)
    assert by_pid(sample)[sleepers[1].pid]["gpu_idle_seconds"] >= SHORTEST_IDLE_SECONDS
