"""Growth and peaks, as the log gives them."""

import pytest
from support.collected import column, has
from support.common import GIB, MIB, NOBODY, TIMEOUT_SECONDS
from support.driver import FOREVER, MEMORY
from support.on_time import on_time, repeat_if_late, stop_with_a_last_sample
from support.process import by_pid

STEP = 16 * MIB
RAMP_STEPS = 120
TOOTH = 6


def ramp(gpu, job, steps):
    """The driver's own count of readings moves the figure, so that no load on the machine bends it."""
    with gpu.driver.atomically():
        for reading in range(1, steps + 1):
            gpu.spike(STEP, pid=job.pid, after=reading, times=FOREVER)


@repeat_if_late
def test_a_steady_rise_is_marked_as_growing_but_a_jump_or_a_sawtooth_is_not(world, delay):
    gpus = world.driver.set_gpus(3)
    jump, rise, saw = (world.gpu_job(on=gpu) for gpu in gpus)
    ramp(gpus[1], rise, RAMP_STEPS)
    with world.driver.atomically():
        gpus[0].spike(4 * GIB, pid=jump.pid, after=5, times=1000)
        for reading in range(1, 60):
            gpus[2].spike(STEP * (reading % TOOTH), pid=saw.pid, after=reading)
    stream = world.stream(delay=delay)
    samples = [on_time(stream.next())]
    while samples[-1]["gpus"][1]["seconds_to_full"] is None:
        samples.append(on_time(stream.next()))
        assert samples[-1]["gpus"][1]["used_bytes"] <= GIB + 30 * STEP, "not marked within 30 samples"
    for job in jump, saw:
        assert {by_pid(sample)[job.pid]["gpu_growth_bytes_per_second"] for sample in samples} == {None}
    row, gpu = by_pid(samples[-1])[rise.pid], samples[-1]["gpus"][1]
    assert row["gpu_growth_bytes_per_second"] > 0 and row["gpu_growth_window_seconds"] > 0
    assert gpu["seconds_to_full"] * gpu["growth_bytes_per_second"] == pytest.approx(gpu["free_bytes"], 0.01)
    assert [each["seconds_to_full"] for each in samples[-1]["gpus"][::2]] == [None, None]
    assert column(samples[-1], "gpu_peak_bytes") == {
        jump.pid: 5 * GIB, rise.pid: row["gpu_bytes"], saw.pid: GIB + (TOOTH - 1) * STEP}
    stream.until(lambda sample: sample["gpus"][1]["used_bytes"] == GIB + RAMP_STEPS * STEP,
                 timeout=RAMP_STEPS * delay + TIMEOUT_SECONDS)
    level = [on_time(stream.next()) for _ in range(30)]
    assert by_pid(level[-1])[rise.pid]["gpu_growth_bytes_per_second"] is None
    stream.assert_stops_cleanly()


def test_growing_rss_is_marked(world):
    job = world.gpu_job()
    stream = world.stream(delay=0.02)

    def is_marked(sample):
        job.touch(MIB)
        return by_pid(sample)[job.pid]["rss_growth_bytes_per_second"]

    assert by_pid(stream.until(is_marked))[job.pid]["gpu_growth_bytes_per_second"] is None


def test_the_peak_stays_while_the_interval_peak_falls_again(world):
    job = world.gpu_job(5 * GIB)
    address = job.touch(32 * MIB)
    rss_peak = job.rss_bytes
    stream = world.stream()
    stream.next()
    job.unmap(address)
    world.gpu.list_process(job.pid, GIB)
    sample = stream.until(lambda sample: sample["gpus"][0]["used_bytes"] == GIB) and stream.fresh()
    assert has(sample["gpus"][0], peak_used_bytes=5 * GIB, interval_peak_used_bytes=GIB)
    assert has(by_pid(sample)[job.pid], gpu_peak_bytes=5 * GIB, gpu_interval_peak_bytes=GIB,
               rss_peak_bytes=pytest.approx(rss_peak, abs=MIB))


@pytest.mark.parametrize("poll, peak", [([], GIB), (["--poll", 0.01], 5 * GIB)])
def test_only_polling_catches_a_spike_between_samples(world, poll, peak):
    job = world.gpu_job()
    world.gpu.spike(4 * GIB, pid=job.pid, after=3)
    samples = world.run("--format", "json", "-d", 1, "-n", 3, *poll).samples()
    assert max(sample["gpus"][0]["interval_peak_used_bytes"] or 0 for sample in samples) == peak
    assert max(by_pid(sample)[job.pid]["gpu_interval_peak_bytes"] or 0 for sample in samples) == peak
    assert has(samples[-1]["gpus"][0], peak_used_bytes=peak, used_bytes=GIB)
    assert by_pid(samples[-1])[job.pid]["gpu_peak_bytes"] == peak


def test_a_poll_that_is_answered_late_counts_for_the_peaks(world):
    job = world.gpu_job()
    world.gpu.spike(4 * GIB, pid=job.pid, after=1)
    world.gpu.delay(MEMORY, 300, after=1, times=1)
    last = world.run("--format", "json", "-d", 1.5, "-n", 3, "--poll", 0.5).samples()[-1]
    assert last["gpus"][0]["peak_used_bytes"] == by_pid(last)[job.pid]["gpu_peak_bytes"] == 5 * GIB


def spike_and_die(world, job, gpu=None):
    gpu = gpu or world.gpu
    gpu.list_process(job.pid, 5 * GIB)
    gpu.wait_for_readings()
    gpu.unlist_process(job.pid)
    job.kill()


def spike_and_die_in_last_interval(world, *options):
    """The output of a first sample, and of the one that the signal to stop brings."""
    job = world.gpu_job()
    process = world.start("-b", "-d", 3600, "--poll", 0.01, *options)
    process.stdout.wait_for(b"python3")
    spike_and_die(world, job)
    return job, stop_with_a_last_sample(world, process)


@repeat_if_late
def test_the_spike_that_ends_a_job_is_logged_and_replayed(world):
    job, result = spike_and_die_in_last_interval(world, "--format", "json")
    first, last = result.samples()
    assert first["ended_peaks"] == []
    assert has(last, ended=[job.pid], ended_peaks=[{"pid": job.pid, "gpu_peak_bytes": 5 * GIB}], processes=[])
    (world.folder / "log").write_text(result.stdout)
    assert "[ended, peak 5.0GiB] python3" in world.run("replay", "log", "-b", "-w", 200).stdout


@pytest.mark.parametrize("replayed", [False, True])
@pytest.mark.parametrize("chosen", [["--user", "root"], ["--filter", "train.py"], ["--gpu", 0]],
                         ids=lambda words: words[0])
@repeat_if_late
def test_a_filter_leaves_out_the_ends_and_last_peaks_of_other_processes(world, chosen, replayed):
    gpus = world.driver.set_gpus(2)
    ours, theirs = world.gpu_job(), world.gpu_job(argv=["serve"], on=gpus[1], user=NOBODY)
    stream = world.stream("--poll", 0.01, *([] if replayed else chosen), delay=3600)
    stream.next()
    spike_and_die(world, ours)
    spike_and_die(world, theirs, gpus[1])
    result = stop_with_a_last_sample(world, stream)
    if replayed:
        result = world.run("replay", world.new_file(result.stdout), "--format", "json", *chosen)
    assert has(result.samples()[-1], ended=[ours.pid],
               ended_peaks=[{"pid": ours.pid, "gpu_peak_bytes": 5 * GIB}])


@pytest.mark.parametrize("options, last_row", [
    (["-w", 200], "[ended, peak 5.0GiB] python3 train.py"),
    (["--format", "csv", "--columns", "state,gpu_peak,command"], f",ended,{5 * GIB},python3 train.py"),
    (["--format", "csv", "--columns", "state,gpu_mem,command"], f",alive,{GIB},python3 train.py"),
])
@repeat_if_late
def test_the_spike_that_ends_a_job_gets_a_row_where_peaks_show(world, options, last_row):
    _, result = spike_and_die_in_last_interval(world, *options)
    assert [line for line in result.stdout.splitlines() if "train.py" in line][-1].endswith(last_row)


@repeat_if_late
def test_the_spike_that_ends_a_job_makes_no_empty_group(world):
    _, result = spike_and_die_in_last_interval(world, "--table", "groups", "--columns", "+gpu_peak")
    assert result.stdout.count("python3") == 1


@pytest.mark.parametrize("reaped, tag", [(True, "ended"), (False, "zombie")])
@repeat_if_late
def test_a_named_process_that_starts_cuda_and_ends_between_two_samples_keeps_its_peak(world, reaped, tag):
    job = world.job().fork(reaped=reaped)
    process = world.start("-b", "-d", 3600, "--poll", 0.01, "-w", 200, "-p", job.pid)
    process.stdout.wait_for(f" {job.pid} ".encode())
    spike_and_die(world, job)
    assert f"[{tag}, peak 5.0GiB]" in stop_with_a_last_sample(world, process).stdout


def test_polling_a_slow_driver_does_not_cost_a_sample_its_sensors(world):
    world.gpu.delay(MEMORY, 15)
    samples = world.run("--format", "json", "-d", 0.05, "-n", 8, "--poll", 0.01).samples()
    assert [sample["gpus"][0]["temperature_celsius"] for sample in samples] == [41] * 8
