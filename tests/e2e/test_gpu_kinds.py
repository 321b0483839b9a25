"""Shared memory, MIG, MPS, WSL, and machines with many GPUs."""

import pytest
from support.collected import cells, column, has, lines_with, report, set_meminfo
from support.common import GIB, KIB, MIB
from support.driver import ALL_ONES, MEMORY, MPS_PROCESSES, PROCESSES, Code
from support.process import by_pid

TOTAL_KIB, AVAILABLE_KIB = 127600748, 118566368


@pytest.mark.parametrize("name, total", [
    ("NVIDIA GB10", None), ("NVIDIA GB10", 0), ("NVIDIA GB10", 120 * GIB), ("NVIDIA Thor", None),
    ("NVIDIA Yet To Come", None), ("NVIDIA Yet To Come", 0)])
def test_an_integrated_gpu_shares_the_hosts_memory(world, name, total):
    gpu, = world.driver.set_gpus(1, name=name, total=total or 0, reserved=0)
    if total is None:
        gpu.fail(MEMORY, Code.NOT_SUPPORTED)
    job = world.gpu_job(512 * MIB)
    set_meminfo(world, TOTAL_KIB, AVAILABLE_KIB)
    sample = world.sample()
    assert has(sample["gpus"][0], state="ok", shared_with_host=True, total_bytes=TOTAL_KIB * KIB,
               free_bytes=AVAILABLE_KIB * KIB, used_bytes=512 * MIB,
               other_host_bytes=(TOTAL_KIB - AVAILABLE_KIB) * KIB - 512 * MIB)
    assert sample["host"]["total_bytes"] == TOTAL_KIB * KIB
    assert column(sample, "gpu_bytes") == {job.pid: 512 * MIB}
    assert lines_with(report(world), "512MiB processes", "8.1GiB other host use (shared memory)")


def test_host_use_is_not_gpu_use_and_the_total_may_change(world):
    world.gpu.fail(MEMORY, Code.NOT_SUPPORTED)
    set_meminfo(world, TOTAL_KIB, AVAILABLE_KIB)
    stream = world.stream()
    assert stream.next()["gpus"][0]["total_bytes"] == TOTAL_KIB * KIB
    set_meminfo(world, 100_000_000, 60_000_000)
    sample = stream.until(lambda sample: sample["gpus"][0]["free_bytes"] == 60_000_000 * KIB)
    assert has(sample["gpus"][0], total_bytes=100_000_000 * KIB, used_bytes=0, peak_used_bytes=0)


@pytest.mark.parametrize("code, state", [(4, "no_permission"), (15, "lost"), (999, "error")])
def test_other_errors_do_not_mean_shared_memory(world, code, state):
    world.gpu.name = "NVIDIA GB10"
    world.gpu.fail(MEMORY, code)
    assert has(world.sample(status=3)["gpus"][0], state=state, shared_with_host=False, total_bytes=None)


def test_a_gb100_is_not_taken_for_a_gb10_with_shared_memory(world):
    world.gpu.name = "NVIDIA GB100"
    assert has(world.sample()["gpus"][0], shared_with_host=False, total_bytes=world.gpu.total)


def test_a_jetson_that_answers_almost_nothing_is_still_shown(world):
    world.gpu.name = "Orin (nvgpu)"
    assert not lines_with(report(world), "unavailable")
    for calls in MEMORY, PROCESSES, "*PciInfo*", "*Minor*", "*Mig*", "*Utilization*", "*Temp*", "*Power*":
        world.gpu.fail(calls, Code.NOT_SUPPORTED)
    assert has(world.sample()["gpus"][0], name="Orin (nvgpu)", state="ok", shared_with_host=True,
               pci_bus_id=None, processes_listed=False, used_bytes=None, power_watts=None)
    lines = report(world)
    assert lines_with(lines, "GPU shared Orin") and lines_with(lines, "GPU 0: process list unavailable")


@pytest.mark.parametrize("privileged", [False, True])
@pytest.mark.parametrize("library", ["current", "r450"])
def test_mig_has_a_bar_for_each_instance(world, library, privileged):
    world.use_nvml(library)
    used = {3: 14366 * MIB, 5: 9826 * MIB, 6: 9884 * MIB}
    jobs = {id: world.gpu_job(used[id], on=world.gpu.add_instance(id, slot=slot))
            for id, slot in zip(used, (0, 2, 6))}
    if not privileged:
        world.gpu.fail_parent(MEMORY, Code.NO_PERMISSION)
        world.gpu.fail_parent(PROCESSES, Code.NO_PERMISSION)
    sample = world.sample()
    gpu, = sample["gpus"]
    assert has(gpu, state="ok", shared_with_host=False, processes_listed=True, suspects=[])
    assert [(each["id"], each["used_bytes"], each["free_bytes"]) for each in gpu["instances"]] == [
        (id, size, 19968 * MIB - size) for id, size in used.items()]
    assert column(sample, "gpus") == {
        job.pid: [{"index": 0, "instance": id, "bytes": used[id]}] for id, job in jobs.items()}
    lines = report(world)
    assert [line.split()[0] for line in lines_with(lines, "·", "19.5GiB")] == ["0/3", "0/5", "0/6"]
    assert len(lines_with(lines, "MIG 1g.20gb")) == 1
    assert world.run("fit", "9G").stdout.strip() == world.gpu.instances[1].uuid
    assert world.run("fit", "11G").status == 1


def test_a_mig_instance_does_not_show_another_instances_dead_process(world):
    ours, theirs = world.gpu.add_instance(3), world.gpu.add_instance(5)
    job, dead = world.gpu_job(on=ours), world.gpu_job(on=theirs)
    dead.kill()
    assert list(by_pid(world.sample("--gpu", ours.uuid))) == [job.pid]
    assert not lines_with(report(world, "--gpu", ours.uuid), "is dead")
    assert lines_with(report(world, "--gpu", theirs.uuid), f"PID {dead.pid} is dead")


def test_compute_instances_of_one_instance_count_once(world):
    jobs = [world.gpu_job(on=world.gpu.add_instance(2, used=2 * GIB)) for _ in range(2)]
    sample = world.sample()
    assert [(each["id"], each["used_bytes"]) for each in sample["gpus"][0]["instances"]] == [(2, 2 * GIB)]
    assert column(sample, "gpu_bytes") == {job.pid: GIB for job in jobs}


def test_mig_instances_are_followed_as_they_come_and_go(world):
    def instances_are(*ids):
        return lambda sample: tuple(each["id"] for each in sample["gpus"][0]["instances"]) == ids

    stream = world.stream(delay=0.02)
    assert has(stream.next()["gpus"][0], mig_enabled=False, instances=[])
    first = world.gpu.add_instance(1)
    stream.until(instances_are(1))
    world.gpu.remove_instance(first)
    world.gpu.add_instance(9, slot=0)
    stream.until(instances_are(9))


@pytest.mark.parametrize("figures, words", [({"used": ALL_ONES}, "above the total"), ({}, "Permissions")])
def test_an_instance_without_figures_says_why(world, figures, words):
    world.gpu.used = 0
    world.gpu.add_instance(1)
    broken = world.gpu.add_instance(2, **figures)
    if not figures:
        broken.fail(MEMORY, Code.NO_PERMISSION)
    gpu, = world.sample()["gpus"]
    assert [each["free_bytes"] for each in gpu["instances"]] == [19968 * MIB, None]
    assert words in gpu["message"]


def test_on_wsl_a_process_without_a_figure_is_unknown_and_sorts_last(world):
    world.remove_devices()
    world.path("/dev/dxg").touch()
    world.driver.set_gpus(1, total=16376 * MIB, reserved=0, used=14360 * MIB)
    unknown, known = world.job(pid=79), world.job()
    unknown.load_libcuda()
    unknown.map_file("/dev/dxg", 4 * KIB)
    unknown.reserve(8 * GIB)
    world.gpu.list_process(79, ALL_ONES)
    world.gpu.list_process(known.pid, 2 * MIB)
    for order in [], ["-r"]:
        sample = world.sample(*order)
        assert list(column(sample, "gpu_bytes").items()) == [(known.pid, 2 * MIB), (79, None)]
    assert has(by_pid(sample)[79], state="alive", uva_bytes=None, rss_bytes=unknown.rss_bytes)
    assert has(sample["gpus"][0], used_bytes=14360 * MIB, free_bytes=2016 * MIB,
               unattributed_bytes=14358 * MIB, unattributed_cause="unreported")
    lines = report(world, "--columns", "pid,gpu_mem")
    assert cells(lines, 79) == ["79", "?"] and cells(lines, 0)[2:5] == ["14.0GiB", "2.0GiB", "16.0GiB"]


@pytest.mark.parametrize("variant", ["plain", "in both lists", "no MPS list"])
def test_mps_clients_appear_once(world, variant):
    server = world.gpu_job(30 * MIB, ["nvidia-cuda-mps-server"])
    expected = {server.pid: ("compute", 30 * MIB)}
    if variant == "no MPS list":
        world.gpu.fail(MPS_PROCESSES, Code.NOT_SUPPORTED)
    else:
        expected |= {world.gpu_job(size, kind="mps").pid: ("mps", size) for size in (GIB, 2 * GIB)}
    if variant == "in both lists":
        world.gpu.list_process(max(expected), 2 * GIB)
    sample = world.sample()
    assert sorted((each["pid"], (each["kind"], each["gpu_bytes"])) for each in sample["processes"]) == sorted(
        expected.items())
    assert has(sample["gpus"][0], message=None, processes_listed=True, unattributed_bytes=0)
    lines = report(world, "--columns", "pid,kind")
    assert all(cells(lines, pid)[1] == kind for pid, (kind, _) in expected.items())


def test_memory_adds_up_across_gpus_but_not_across_lists(world):
    first, second = world.driver.set_gpus(2)
    job, desktop = world.gpu_job(GIB), world.gpu_job(kind="graphics")
    first.list_process(job.pid, GIB, "graphics")
    second.list_process(job.pid, 2 * GIB)
    sample = world.sample()
    assert column(sample, "kind") == {job.pid: "compute+graphics", desktop.pid: "graphics"}
    assert by_pid(sample)[job.pid]["gpu_bytes"] == 3 * GIB
    assert [share["bytes"] for share in by_pid(sample)[job.pid]["gpus"]] == [GIB, 2 * GIB]


def test_sixteen_gpus_and_56_instances_are_all_shown(world):
    with world.driver.atomically():
        gpus = world.driver.set_gpus(16)
        instances = [gpu.add_instance(id) for gpu in gpus[:8] for id in range(7, 14)]
    jobs = [world.gpu_job(on=device) for device in (instances[-1], gpus[-1])]
    sample = world.sample()
    assert [len(gpu["instances"]) for gpu in sample["gpus"]] == [7] * 8 + [0] * 8
    assert column(sample, "gpus") == {jobs[0].pid: [{"index": 7, "instance": 13, "bytes": GIB}],
                                      jobs[1].pid: [{"index": 15, "instance": None, "bytes": GIB}]}


def test_only_the_gpus_past_the_limit_are_left_out(world):
    world.driver.set_gpus(66)
    sample = world.sample()
    assert [gpu["index"] for gpu in sample["gpus"] if gpu["state"] == "ok"] == list(range(64))
    assert lines_with(report(world), "only the first 64 of 66 GPUs")
