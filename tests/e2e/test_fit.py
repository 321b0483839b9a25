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
    assert "context" in world.run("fit", "1G").stderr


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
