"""Drivers of every age, libraries that are missing or wrong, and figures that can't be true."""

import shutil
from pathlib import Path

import pytest
from support.collected import cells, column, has, lines_with, report
from support.common import GIB, MIB, STANDIN
from support.driver import ALL_ONES, COMPUTE_PROCESSES, INIT, MEMORY, Code
from support.process import by_pid

NO_FIGURES = dict.fromkeys(["reserved_bytes", "used_bytes", "free_bytes", "unattributed_bytes"])


def test_the_reservation_is_not_used_memory(world):
    world.driver.set_gpus(1, total=16384 * MIB, reserved=103 * MIB)
    assert has(world.sample()["gpus"][0], used_bytes=0, reserved_bytes=103 * MIB, free_bytes=16281 * MIB,
               message=None)
    assert lines_with(report(world), "103MiB reserved")


@pytest.mark.parametrize("refusal", [None, Code.ARGUMENT_VERSION_MISMATCH, Code.NOT_SUPPORTED])
def test_with_only_the_old_call_used_includes_the_reservation(world, refusal):
    world.driver.set_gpus(1, total=16384 * MIB, reserved=513 * MIB)
    if refusal:
        world.gpu.fail("nvmlDeviceGetMemoryInfo_v2", refusal)
    else:
        world.use_nvml("r470")
    assert has(world.sample()["gpus"][0], used_bytes=513 * MIB, reserved_bytes=None, free_bytes=15871 * MIB,
               shared_with_host=False, unattributed_cause=None)
    assert lines_with(report(world), "used memory includes what the driver reserves")


def three_jobs(world):
    return {world.gpu_job(size).pid: size for size in (4 * GIB, 2 * MIB, 5 * GIB + 6 * MIB)}


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("strides, only_v3", [
    ((16, 24, 24), False), ((16, 24, 32), False), ((16, 32, 32), False), ((16, 24, 32), True),
    ((16, 24, 24), True)])
def test_records_of_any_size_give_the_same_rows(world, strides, only_v3, full):
    expected = three_jobs(world)
    world.driver.strides = strides
    if only_v3:
        world.driver.fail("*RunningProcesses_v2", Code.FUNCTION_NOT_FOUND)
    if full:
        world.gpu.fill_lists()
    assert column(world.sample(), "gpu_bytes") == expected


@pytest.mark.parametrize("library", ["no-v3", "r470", "r450", "r440"])
def test_a_library_with_only_old_calls_shows_every_process(world, library):
    expected = three_jobs(world)
    world.use_nvml(library)
    sample = world.sample()
    assert column(sample, "gpu_bytes") == expected
    assert has(sample["gpus"][0], state="ok", processes_listed=True)
    assert [process["gpus"][0]["instance"] for process in sample["processes"]] == [None] * 3


def test_a_list_that_grows_between_calls_is_asked_for_again(world):
    expected = three_jobs(world)
    world.gpu.outgrow(500, times=3)
    assert column(world.sample(), "gpu_bytes") == expected


def test_a_list_of_950_processes_is_shown_whole(world):
    with world.driver.atomically():
        for pid in range(1000, 1950):
            world.gpu.list_process(pid, 2 * MIB)
    assert column(world.sample(), "gpu_bytes") == dict.fromkeys(range(1000, 1950), 2 * MIB)


@pytest.mark.parametrize("break_list", [
    lambda gpu: gpu.outgrow(), lambda gpu: gpu.miscount(0xFFFFFFFF),
    lambda gpu: gpu.fail(COMPUTE_PROCESSES, Code.UNKNOWN)], ids=["outgrown", "miscounted", "failed"])
def test_a_list_that_never_comes_is_unavailable_not_empty(world, break_list):
    job = world.gpu_job(2 * GIB)
    break_list(world.gpu)
    sample = world.sample()
    assert has(sample["gpus"][0], state="ok", processes_listed=False, used_bytes=2 * GIB)
    assert column(sample, "gpu_bytes") == {job.pid: None}
    assert lines_with(report(world), "process list unavailable")


def test_pids_that_cannot_exist_are_left_out(world):
    job = world.gpu_job()
    for pid in 0, 4194305, 0xFFFFFFFF:
        world.gpu.list_process(pid, 2 * MIB)
    sample = world.sample()
    assert list(by_pid(sample)) == [job.pid]
    assert sample["gpus"][0]["unattributed_bytes"] == 6 * MIB


def assert_no_gpu(world, state, *words, **options):
    """The host is still shown, and every output gives the reason."""
    job = world.job()
    result = world.run("--format", "json", "-n", 1, **options)
    sample = result.json()
    assert (result.status, sample["driver"]["state"], sample["gpus"]) == (3, state, [])
    assert by_pid(sample)[job.pid]["rss_bytes"] == job.rss_bytes
    assert sample["host"]["total_bytes"] > 0
    for lines in [sample["driver"]["message"]], result.stderr.splitlines(), report(world, **options):
        assert len(lines_with(lines, *words)) == 1, lines


@pytest.mark.parametrize("code, words", [
    (Code.VERSION_MISMATCH, ["version mismatch", "reload", "reboot"]),
    (Code.DRIVER_NOT_LOADED, ["not loaded", "reboot"]),
    (Code.OPERATING_SYSTEM, ["blocked"]),
    (Code.UNKNOWN, ["failed to start", "999"]),
    (12345, ["failed to start", "12345"])])
def test_a_failed_start_names_the_cause(world, code, words):
    world.driver.fail(INIT, code)
    assert_no_gpu(world, "error", *words, str(world.folder / "lib/libnvidia-ml.so.1"))


def test_a_stub_beside_the_real_library_is_passed_over(world):
    shutil.copy(STANDIN / "empty/libnvidia-ml.so.1", world.folder / "lib/libnvidia-ml.so")
    assert world.sample()["gpus"][0]["uuid"] == world.gpu.uuid


def test_a_missing_library_is_named_with_the_places_searched(world):
    world.remove_library()
    assert_no_gpu(world, "missing", "no NVIDIA driver", "libnvidia-ml.so.1", "/usr/lib/wsl/lib")


def test_a_library_that_is_not_nvml_is_called_a_stub(world):
    world.use_nvml("empty")
    assert_no_gpu(world, "error", "stub", str(world.folder / "lib"))


def test_the_toolkits_stub_on_the_library_path_is_named_as_the_cause(world):
    shutil.copytree(world.folder / "lib", world.folder / "stubs")
    world.driver.fail(INIT, Code.DRIVER_NOT_LOADED)
    assert_no_gpu(world, "error", "stub", "LD_LIBRARY_PATH",
                  env={"LD_LIBRARY_PATH": str(world.folder / "stubs")})


def test_a_driver_with_no_gpu_says_that_it_finds_none(world):
    world.driver.set_gpus(0)
    assert_no_gpu(world, "ok", "finds no GPU")


def test_the_library_of_wsl_is_found(world):
    library = (world.folder / "lib/libnvidia-ml.so.1").read_bytes()
    world.remove_library()
    real, shown = world.folder / "real", world.folder / "shown"
    real.mkdir()
    (shown / "wsl/lib").mkdir(parents=True)
    (shown / "wsl/lib/libnvidia-ml.so.1").write_bytes(library)
    for entry in Path("/usr/lib").iterdir():
        if entry.name != "wsl":
            (shown / entry.name).symlink_to(real / entry.name)
    world.bind(Path("/usr/lib"), str(real))
    world.bind(shown, "/usr/lib")
    assert has(world.sample()["driver"], state="ok", message=None)


def test_a_container_that_lost_its_devices_is_told_to_restart(world):
    world.block_devices()
    world.driver.fail(INIT, Code.UNKNOWN)
    assert_no_gpu(world, "error", "blocked", "restarting the container")


@pytest.mark.parametrize("figures, words", [
    ({"used": 90 * GIB}, "above the total"),
    ({"used": ALL_ONES}, "above the total"),
    ({"free": ALL_ONES}, "above the total"),
    ({"reserved": ALL_ONES}, "above the total"),
    ({"used": 70 * GIB, "free": 70 * GIB}, "more than the total"),
    ({"total": ALL_ONES, "used": ALL_ONES, "free": ALL_ONES}, "impossible total")])
def test_impossible_device_figures_are_unknown_and_not_drawn(world, figures, words):
    world.driver.add_gpu(**figures)
    good, bad = world.sample()["gpus"]
    assert has(good, state="ok", used_bytes=0)
    assert has(bad, state="error", peak_used_bytes=None, **NO_FIGURES)
    assert words in bad["message"]
    line = " ".join(cells(report(world), 1))
    # The message takes the place of the bar and of the figures.
    assert line.endswith(bad["message"]) and "·" not in line


@pytest.mark.parametrize("size", [100 * GIB, ALL_ONES - 1, 1 << 63])
def test_an_impossible_process_figure_is_unknown(world, size):
    world.gpu.used = 3 * GIB
    good, bad = world.gpu_job(GIB), world.gpu_job(size)
    sample = world.sample()
    assert column(sample, "gpu_bytes") == {good.pid: GIB, bad.pid: None}
    assert has(sample["gpus"][0], state="ok", used_bytes=3 * GIB, unattributed_bytes=2 * GIB)
    lines = report(world, "--columns", "pid,gpu_mem")
    assert cells(lines, bad.pid)[1] == "?" and lines_with(lines, sample["gpus"][0]["message"])


def test_unattributed_is_unknown_when_processes_add_up_to_more_than_used(world):
    world.gpu_job(2 * GIB)
    world.gpu.used = GIB
    assert has(world.sample()["gpus"][0], used_bytes=GIB, unattributed_bytes=None)
    assert lines_with(report(world), "add up to more than is used")


@pytest.mark.parametrize("readings, expected", [
    ({}, (37, 41, 123)),
    (dict.fromkeys(["utilization", "temperature", "milliwatts"], 0xFFFFFFFF), (None, None, None))])
def test_sensors_are_shown_and_impossible_readings_are_unknown(world, readings, expected):
    world.driver.set_gpus(1, **readings)
    gpu, = world.sample()["gpus"]
    assert (gpu["utilization_percent"], gpu["temperature_celsius"], gpu["power_watts"]) == expected


def test_watching_makes_no_cuda_call(world):
    world.gpu_job()
    world.driver.log_calls = True
    world.sample()
    assert world.driver.calls(MEMORY) and not world.driver.calls("cu*")
