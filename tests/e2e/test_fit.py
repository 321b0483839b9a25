"""`gpumemtop fit`: which GPUs have room, and who is in the way."""

import pytest

from support.common import GIB
from support.driver import INIT, MEMORY, Code


def gpus_with_free(world, *gibibytes):
    gpus = world.driver.set_gpus(len(gibibytes), total=80 * GIB, reserved=0)
    for gpu, free in zip(gpus, gibibytes):
        gpu.unattributed = (80 - free) * GIB
    return gpus


def fit(world, *arguments, visible=None):
    result = world.run("fit", *arguments, env={"CUDA_VISIBLE_DEVICES": visible})
    assert result.status == (0 if result.stdout else 1), result.stderr
    return result.stdout


def uuids(*devices):
    return ",".join(device.uuid for device in devices) + "\n" if devices else ""


def test_fit_chooses_the_gpus_with_the_most_free_memory(world):
    a, b, c = gpus_with_free(world, 30, 10, 50)
    assert fit(world, "20G") == fit(world, "50G") == uuids(c)
    assert fit(world, "--count", 2, "20G") == uuids(c, a)
    assert fit(world, "10G", "--count=3") == uuids(c, a, b)
    assert fit(world, "-i", "0,1", "1G") == uuids(a)
    assert fit(world, f"{50 * GIB + 1}B") == fit(world, "--count", 3, "20G") == ""


def test_fit_mentions_probe_only_if_the_fit_is_tight(world):
    gpus_with_free(world, 30, 50)
    assert world.run("fit", "49G").stderr == world.run("fit", "--count", 2, "20G").stderr == ""
    assert "probe" not in world.run("fit", "51G").stderr
    for arguments in ["49.5G"], ["--count", 2, "29.5G"]:
        result = world.run("fit", *arguments)
        assert result.status == 0 and "leaves only 512MiB" in result.stderr and "probe" in result.stderr


def test_sizes_are_accepted_as_people_type_them(bare_world):
    for size in (["20G"], ["20GiB"], ["20 gb"], ["20", "GB"], ["20Gi"], ["20480m"], [" 20.0g "],
                 ["0.01953125t"]):
        assert bare_world.run("fit", "--format", "json", *size).json()["size_bytes"] == 20 * GIB, size


def test_fit_chooses_only_among_the_callers_visible_devices(world):
    a, _, _ = gpus_with_free(world, 30, 10, 50)
    assert fit(world, "1G", visible="0,1") == uuids(a)
    assert fit(world, "1G", visible="") == ""
    assert "CUDA_VISIBLE_DEVICES=-1" in world.run("fit", "1G", env={"CUDA_VISIBLE_DEVICES": "-1"}).stderr


@pytest.mark.parametrize("order, warns", [(None, True), ("PCI_BUS_ID", False)])
def test_fit_warns_when_cuda_may_number_the_gpus_differently(world, order, warns):
    world.driver.add_gpu(name="NVIDIA T4")
    result = world.run("fit", "1G", env={"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": order})
    assert ("CUDA_DEVICE_ORDER" in result.stderr) == warns


def test_under_mig_fit_chooses_among_instances(world):
    busy, idle = (world.gpu.add_instance(id, total=20 * GIB) for id in (3, 5))
    job = world.gpu_job(15 * GIB, on=busy)
    assert fit(world, "10G") == fit(world, "10G", visible="0") == uuids(idle)
    assert fit(world, "21G") == ""
    assert fit(world, "1G", visible=busy.uuid) == fit(world, "1G", "-i", busy.uuid) == uuids(busy)
    miss = world.run("fit", "6G", env={"CUDA_VISIBLE_DEVICES": busy.uuid}).stderr
    assert "GPU 0 MIG 3, has 5.0GiB, which is 1.0GiB too little" in miss
    assert f"15.0GiB by PID {job.pid}" in miss
    world.gpu.fail_parent(MEMORY, Code.NO_PERMISSION)
    assert fit(world, "10G") == uuids(idle)


def test_a_miss_says_by_how_much_and_who_holds_it(world):
    full, best = gpus_with_free(world, 1, 80)
    live, dead = world.gpu_job(40 * GIB, ["serve", "hunter2"], on=best), world.gpu_job(25 * GIB, on=best)
    heir = dead.fork()
    dead.kill()
    result = world.run("fit", "20G")
    assert (result.status, result.stdout) == (1, "")
    assert "GPU 1, has 15.0GiB, which is 5.0GiB too little" in result.stderr
    assert "hunter2" not in result.stderr
    assert f"40.0GiB by PID {live.pid} (root, serve), 25.0GiB by PID {dead.pid} (gone, " in result.stderr
    assert f" {heir.pid})" in result.stderr
    assert "79.0GiB unattributed" in world.run("fit", "20G", "-i", 0).stderr
    result = world.run("fit", "20G", "--format", "json")
    answer = result.json()
    assert (result.status, answer["fits"], answer["uuids"]) == (1, False, [])
    assert [(gpu["uuid"], gpu["missing_bytes"]) for gpu in answer["gpus"]] == [
        (best.uuid, 5 * GIB), (full.uuid, 19 * GIB)]
    assert [process["pid"] for process in answer["gpus"][0]["processes"]] == [live.pid, dead.pid]


def test_fit_says_when_there_are_too_few_gpus(world):
    gpus_with_free(world, 30, 10)
    assert "only 1 of the 2 GPUs needed" in world.run("fit", "--count", 2, "20G").stderr
    assert "3 needed, 2 usable" in world.run("fit", "--count", 3, "1G").stderr


@pytest.mark.parametrize("fault, cause", [
    (lambda world: world.remove_library(), "libnvidia-ml"),
    (lambda world: world.driver.crash(INIT), "crashed"),
    (lambda world: world.driver.set_gpus(0), "GPU"),
])
def test_without_figures_the_status_is_3(bare_world, fault, cause):
    fault(bare_world)
    result = bare_world.run("fit", "1G")
    assert (result.status, result.stdout, result.stderr.count("\n")) == (3, "", 1) and cause in result.stderr


def test_index_prints_the_indices_of_nvidia_smi(world):
    a, _, c = gpus_with_free(world, 30, 10, 50)
    assert fit(world, "--index", "20G") == "2\n"
    assert fit(world, "--index", "--count", 2, "20G") == "2,0\n"
    assert fit(world, "--index", "20G", visible=c.uuid) == "2\n"
    assert fit(world, "--index", "60G") == ""
    answer = world.run("fit", "--count", 2, "20G", "--format", "json").json()
    assert (answer["indices"], answer["uuids"]) == ([2, 0], [c.uuid, a.uuid])


@pytest.mark.parametrize("order, warns", [(None, True), ("PCI_BUS_ID", False)])
def test_index_warns_when_cuda_may_number_the_gpus_differently(bare_world, order, warns):
    bare_world.driver.add_gpu(name="NVIDIA T4")
    result = bare_world.run("fit", "--index", "1G", env={"CUDA_DEVICE_ORDER": order})
    assert (result.stdout, "CUDA_DEVICE_ORDER" in result.stderr) == ("0\n", warns)


def test_index_prints_the_uuid_of_a_mig_instance_which_has_no_index(world):
    instance = world.gpu.add_instance(3)
    assert fit(world, "--index", "1G") == uuids(instance)


def test_idle_passes_over_a_busy_gpu_that_has_more_room(world):
    busy, empty = world.driver.set_gpus(2)
    empty.total, empty.utilization = 24 * GIB, 0
    job = world.gpu_job(on=busy)
    assert fit(world, "20G") == uuids(busy)
    assert fit(world, "--idle", "20G") == uuids(empty)
    places = world.run("fit", "--idle", "20G", "--format", "json").json()["gpus"]
    assert [(place["index"], place["idle"], place["fits"]) for place in places] == [
        (1, True, True), (0, False, False)]
    result = world.run("fit", "--idle", "30G")
    assert (result.status, result.stdout) == (1, "")
    assert "no idle GPU has 30.0GiB free; GPU 0 has room, but is in use" in result.stderr
    assert f"by PID {job.pid}" in result.stderr


@pytest.mark.parametrize("occupy", [
    pytest.param(lambda world: world.gpu_job(on=world.gpu.add_instance(3)), id="MIG"),
    pytest.param(lambda world: world.gpu_job(kind="mps"), id="MPS"),
    pytest.param(lambda world: setattr(world.gpu, "unattributed", 8 * GIB), id="another container"),
])
def test_idle_does_not_choose_a_gpu_whose_use_it_cannot_see(world, occupy):
    world.gpu.utilization = 0
    occupy(world)
    result = world.run("fit", "--idle", "1G")
    assert (result.status, result.stdout) == (1, "") and "can't tell whether it is in use" in result.stderr


@pytest.mark.parametrize("option", ["--wait", "--wait=1h"])
def test_wait_answers_once_there_is_room(world, option):
    job = world.gpu_job(70 * GIB)
    process = world.start("fit", option, "20G")
    process.stderr.wait_for(b"waiting")
    assert (process.poll(), process.stdout.data) == (None, b"")
    world.gpu.unlist_process(job.pid)
    result = process.wait()
    assert (result.status, result.stdout, result.stderr.count("\n")) == (0, uuids(world.gpu), 1)


def test_wait_says_nothing_if_there_is_room_already(bare_world):
    result = bare_world.run("fit", "--wait", "20G")
    assert (result.status, result.stdout, result.stderr) == (0, uuids(bare_world.gpu), "")


def test_wait_gives_up_after_its_time_and_says_who_is_in_the_way(world):
    job = world.gpu_job(70 * GIB)
    result = world.run("fit", "--wait=0.5", "20G")
    assert (result.status, result.stdout) == (1, "") and f"70.0GiB by PID {job.pid}" in result.stderr


@pytest.mark.parametrize("arguments", [["80G"], ["--count", 2, "1G"]], ids=["too large", "too many"])
def test_wait_does_not_wait_for_what_can_never_fit(bare_world, arguments):
    result = bare_world.run("fit", "--wait", *arguments)
    assert (result.status, result.stdout) == (1, "") and "waiting" not in result.stderr


@pytest.mark.parametrize("arguments, visible", [(["-i", 0], None), ([], "0")], ids=["-i", "visible devices"])
def test_wait_does_not_wait_for_a_lost_gpu_that_it_may_not_choose(bare_world, arguments, visible):
    bare_world.driver.add_gpu().lose()
    result = bare_world.run("fit", "--wait=0.9", "80G", *arguments, env={"CUDA_VISIBLE_DEVICES": visible})
    assert result.status == 1 and "waiting" not in result.stderr


def test_wait_does_not_wait_for_a_driver_that_has_never_answered(bare_world):
    bare_world.remove_library()
    assert bare_world.run("fit", "--wait", "1G").status == 3


@pytest.mark.parametrize("arguments, cause", [
    (["--wait=soon", "1G"], "--wait"), (["--wait=-1", "1G"], "--wait"), (["--wait=", "1G"], "--wait"),
    (["--wait", "10m", "1G"], "--wait=TIME"), (["1G", "--wait", "30"], "--wait=TIME"),
], ids=str)
def test_wait_refuses_a_bad_or_misplaced_time(bare_world, arguments, cause):
    result = bare_world.run("fit", *arguments)
    assert (result.status, result.stdout) == (2, "") and cause in result.stderr
