"""How soon a change shows, counted in samples, and how little is read to get there."""

import os

import pytest
from support.collected import Opens, cells, column, has, report
from support.common import GIB, MIB
from support.on_time import on_time, repeat_if_late
from support.process import by_pid


def started(world, *arguments, delay=0.03):
    stream = world.stream(*arguments, delay=delay)
    stream.next()
    return stream


def nth_from_now(stream, count):
    return on_time(stream.nth_from_now(count))


@repeat_if_late
def test_gpu_memory_rss_and_virt_are_read_at_every_sample(world, delay):
    listed = world.gpu_job()
    jobs = [listed, listed.fork(), world.job()]
    stream = started(world, "-a", delay=delay)
    for step in range(1, 6):
        world.gpu.list_process(listed.pid, GIB + step * 2 * MIB)
        for job in jobs:
            job.touch(MIB)
        sample = nth_from_now(stream, 1)
        assert by_pid(sample)[listed.pid]["gpu_bytes"] == world.gpu.used_bytes
        assert sample["gpus"][0]["used_bytes"] == world.gpu.used_bytes
        for job in jobs:
            assert has(by_pid(sample)[job.pid], rss_bytes=job.rss_bytes, virt_bytes=job.virt_bytes)


@repeat_if_late
def test_uva_follows_virt_at_the_next_sample(world, delay):
    job = world.gpu_job()
    stream = started(world, delay=delay)
    for size in GIB, 2 * MIB, 20 * GIB:
        address = job.reserve(size)
        assert column(nth_from_now(stream, 1), "uva_bytes") == {job.pid: job.uva_bytes}
        job.unmap(address)
        assert column(nth_from_now(stream, 1), "uva_bytes") == {job.pid: job.uva_bytes}


@pytest.mark.parametrize("gpu_memory_moves, samples", [(True, 1), (False, 10)])
@repeat_if_late
def test_uva_follows_even_when_virt_does_not_change(world, delay, gpu_memory_moves, samples):
    job = world.gpu_job()
    buffers = [job.touch(16 * MIB), job.touch(16 * MIB)]
    virt_bytes = job.virt_bytes
    stream = started(world, delay=delay)
    for gibibytes, buffer in enumerate(buffers, start=2):
        job.unmap(buffer)
        job.reserve(16 * MIB)
        assert job.virt_bytes == virt_bytes
        if gpu_memory_moves:
            world.gpu.list_process(job.pid, gibibytes * GIB)
        assert column(nth_from_now(stream, samples), "uva_bytes") == {job.pid: job.uva_bytes}


@repeat_if_late
def test_uva_and_pinned_follow_changes_that_cancel_out_in_virt(world, delay):
    job = world.gpu_job()
    address = job.reserve(64 * MIB)
    stream = started(world, delay=delay)
    for replace in job.pin, job.touch, job.reserve, job.pin:
        job.unmap(address)
        address = replace(64 * MIB)
        row = by_pid(nth_from_now(stream, 10))[job.pid]
        assert has(row, uva_bytes=job.uva_bytes, pinned_bytes=job.pinned_bytes)


@repeat_if_late
def test_a_new_listed_process_and_its_fork_show_at_the_next_sample(world, delay):
    stream = started(world, delay=delay)
    for _ in range(3):
        job = world.gpu_job()
        worker = job.fork()
        rows = by_pid(nth_from_now(stream, 1))
        assert has(rows[job.pid], kind="compute", gpu_bytes=GIB, rss_bytes=job.rss_bytes)
        assert rows[worker.pid]["kind"] == "worker"


@pytest.mark.parametrize("lists, kind", [
    (["graphics"], "graphics"), (["mps"], "mps"),
    (["compute", "graphics"], "compute+graphics"), (["compute", "mps"], "mps"),
], ids=str)
@repeat_if_late
def test_a_new_graphics_or_mps_process_shows_at_the_next_sample(world, delay, lists, kind):
    world.gpu_job()
    stream = started(world, delay=delay)
    for _ in range(3):
        job = world.job()
        job.make_context()
        stream.fresh()
        with world.driver.atomically():
            for name in lists:
                world.gpu.list_process(job.pid, 2 * MIB, name)
        assert has(by_pid(nth_from_now(stream, 1))[job.pid], kind=kind, gpu_bytes=2 * MIB)
        world.gpu.unlist_process(job.pid)


@repeat_if_late
def test_a_forks_mappings_follow_a_large_change_at_once_and_a_small_one_within_ten_samples(world, delay):
    job = world.gpu_job()
    small, large = job.reserve(2 * MIB), job.reserve(GIB)
    worker = job.fork()
    stream = started(world, delay=delay)
    for address, samples in (large, 1), (small, 10):
        worker.unmap(address)
        row = by_pid(nth_from_now(stream, samples))[worker.pid]
        assert has(row, uva_bytes=worker.uva_bytes, virt_bytes=worker.virt_bytes)


@pytest.mark.parametrize("old", [False, True])
def test_an_unlisted_process_shows_within_five_samples(world, old):
    # A sample can't mark a row that it lacks as late. With a delay of 1, reads get the most time there is.
    stream = started(world, delay=1)
    jobs = [world.job() for _ in range(4)]
    if old:
        stream.nth_from_now(2)
    for job in jobs:
        job.init_cuda()
    assert column(stream.nth_from_now(5), "kind") == {job.pid: "attached" for job in jobs}


def test_a_process_shows_after_the_pids_have_wrapped(world):
    stream = started(world)
    world.ask("set_last_pid", 300)
    job = world.job()
    job.init_cuda()
    assert job.pid < stream.pid
    stream.until(lambda sample: job.pid in by_pid(sample))


def opens_of(world, job, *names):
    return [Opens(world, f"/proc/{job.pid}/{name}") for name in names]


def run_samples(world, count, *arguments):
    return world.run("--format", "json", "-d", 0.01, "-n", count, *arguments).samples()[-1]


def test_the_mappings_of_a_steady_job_are_seldom_read(world):
    job = world.gpu_job()
    worker, bystander = job.fork(), world.job()
    maps, smaps, command = opens_of(world, job, "maps", "smaps", "cmdline")
    never = [*opens_of(world, job, "smaps_rollup"), *opens_of(world, worker, "smaps", "smaps_rollup"),
             *opens_of(world, bystander, "maps", "smaps", "smaps_rollup")]
    sample = run_samples(world, 40, "-a")
    assert has(by_pid(sample)[worker.pid], uva_bytes=worker.uva_bytes, uva_source="smaps")
    assert smaps.count == 1 and 1 <= maps.count <= 6 and 1 <= command.count <= 2
    assert [opens.count for opens in never] == [0] * 6


def test_smaps_and_pss_are_not_read_at_every_change(world):
    job = world.gpu_job()
    smaps, rollup = opens_of(world, job, "smaps", "smaps_rollup")
    stream = started(world, "--columns", "+pss")
    for _ in range(10):
        job.reserve(GIB)
        stream.next()
    stream.until(lambda sample: column(sample, "uva_bytes") == {job.pid: job.uva_bytes})
    assert 1 <= smaps.count <= 3 and 1 <= rollup.count <= 3


def test_above_4_gib_of_rss_uva_comes_from_maps_alone(world):
    job = world.gpu_job()
    worker = job.fork()
    page = os.sysconf("SC_PAGE_SIZE")
    world.replace_file(f"/proc/{job.pid}/statm",
                       f"{job.virt_bytes // page} {4 * GIB // page + 1} 0 0 0 0 0\n")
    slow_files = [*opens_of(world, job, "smaps", "smaps_rollup"), *opens_of(world, worker, "smaps")]
    assert has(by_pid(run_samples(world, 15))[job.pid], uva_bytes=job.uva_bytes, uva_source="maps")
    assert "~12.5GiB" in cells(report(world), job.pid)
    assert [opens.count for opens in slow_files] == [0] * 3
    assert world.run("explain", job.pid).status == 0 and slow_files[0].count == 1


@pytest.mark.parametrize("arguments", [["-F", "other"], ["--format", "prometheus"], ["--columns", "pid,rss"]])
def test_smaps_is_not_read_for_what_is_not_shown(world, arguments):
    smaps, = opens_of(world, world.gpu_job(), "smaps")
    assert world.run(*arguments).status == 0 and smaps.count == 0
