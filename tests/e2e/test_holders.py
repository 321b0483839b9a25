"""Each GPU's sum, and who holds what the driver gives to no live process."""

import pytest
from support.collected import cells, column, has, lines_with, report
from support.common import GIB, MIB, NOBODY
from support.process import by_pid


def holders(sample):
    return {each["pid"]: (each["holds_for"], each["holder_certain"])
            for each in sample["processes"] if each["kind"] == "holder"}


def monitor(world):
    job = world.job(["nvidia-smi"])
    job.monitor()
    job.load_libcuda()
    return job


def orphan(world, size=GIB, **options):
    """A job that the driver still lists, dead, and its fork."""
    job = world.gpu_job(size, **options)
    worker = job.fork()
    job.kill()
    return job, worker


@pytest.mark.parametrize("filters", [[], ["-F", "nothing"], ["-u", "root"]])
def test_a_gpus_parts_add_up_to_its_total_whatever_is_filtered(world, filters):
    gpus = world.driver.set_gpus(2, unattributed=9 * MIB)
    gpus[1].list_process(world.gpu_job(GIB).pid, 2 * GIB)
    orphan(world, 4 * GIB)
    for gpu, listed in zip(world.sample(*filters)["gpus"], (5 * GIB, 2 * GIB)):
        parts = [gpu[f"{part}_bytes"] for part in ("free", "reserved", "unattributed")]
        assert gpu["total_bytes"] == sum(parts) + listed
        assert has(gpu, unattributed_bytes=9 * MIB, unattributed_cause=None, suspects=[])
    # The legend is for both GPUs together.
    assert lines_with(report(world, *filters), "7.0GiB processes", "18MiB unattributed", "960MiB reserved")


def test_managed_memory_is_unattributed_with_a_suspect(world):
    gpus = world.driver.set_gpus(2, used=23000 * MIB)
    job = world.gpu_job(158 * MIB)
    job.manage(40 * GIB)
    world.gpu_job(on=gpus[1])
    sample = world.sample()
    assert has(sample["gpus"][0], unattributed_bytes=22842 * MIB, unattributed_cause="managed",
               suspects=[job.pid])
    assert sample["gpus"][1]["suspects"] == []
    assert has(by_pid(sample)[job.pid], gpu_bytes=158 * MIB, uva_bytes=job.uva_bytes)
    assert lines_with(report(world), "GPU 0: 22.3GiB is unattributed", "managed", f"Suspects: {job.pid}")


@pytest.mark.parametrize("user", [None, NOBODY])
def test_orphans_are_candidates_for_memory_that_nobody_is_listed_for(world, user):
    world.driver.set_gpus(1, total=12207 * MIB, reserved=0, used=11409 * MIB)
    job = world.job(user=user)
    job.make_context()
    workers = [job.fork().pid for _ in range(4)]
    job.kill()
    monitor(world)
    world.stream().next()
    sample = world.sample(user=user)
    assert has(sample["gpus"][0], unattributed_bytes=11409 * MIB, unattributed_cause="holders",
               suspects=workers)
    assert column(sample, "kind") == dict.fromkeys(workers, "holder")
    lines = report(world, user=user)
    assert lines_with(lines, "11.1GiB is unattributed", "Candidates: " + ", ".join(map(str, workers)))
    assert len(lines_with(lines, "4 processes could not be inspected")) == (user is not None)


def test_the_forks_of_a_listed_dead_process_hold_for_it(world):
    job = world.gpu_job(2 * GIB)
    first, second = job.fork(), job.fork()
    grandchild = second.fork()
    job.fork().exec("subprocess")
    job.kill()
    living = world.gpu_job()
    worker = living.fork()
    monitor(world)
    world.job().init_cuda()
    sample = world.sample()
    assert holders(sample) == {each.pid: ([job.pid], True) for each in (first, second, grandchild)}
    assert by_pid(sample)[worker.pid]["kind"] == "worker"
    assert has(sample["gpus"][0], orphaned_bytes=2 * GIB, unattributed_bytes=0)
    lines = report(world, "--columns", "pid,holds_for")
    both_forks = f"by {first.pid}, {second.pid}"
    assert lines_with(lines, f"PID {job.pid} is dead", "2.0GiB", both_forks, "to free it")
    assert cells(lines, first.pid)[1] == str(job.pid)


def test_a_dead_process_whose_holder_is_known_draws_no_note_of_uninspected_processes(world):
    job, worker = orphan(world, user=NOBODY)
    assert world.sample(user=NOBODY)["uninspected_processes"] == 1  # the world's first process
    lines = report(world, user=NOBODY)
    assert lines_with(lines, f"PID {job.pid} is dead", f"by {worker.pid}", "to free it")
    assert not lines_with(lines, "could not be inspected")


def test_the_gpu_tells_orphans_apart_by_its_minor_number(world):
    gpus = world.driver.set_gpus(2)
    gpus[0].minor, gpus[1].minor = 5, 0
    pairs = [orphan(world, on=gpu) for gpu in gpus]
    sample = world.sample()
    assert holders(sample) == {worker.pid: ([job.pid], True) for job, worker in pairs}
    assert [by_pid(sample)[worker.pid]["gpus"][0]["index"] for _, worker in pairs] == [0, 1]


def test_remembered_ancestry_tells_another_users_orphans_apart(world):
    jobs = [world.gpu_job(), world.gpu_job()]
    workers = [job.fork() for job in jobs]
    stream = world.stream(user=NOBODY)
    assert holders(stream.next()) == {}
    for job in jobs:
        job.kill()
    # Another user's process may have closed what it inherited.
    expected = {worker.pid: ([job.pid], False) for job, worker in zip(jobs, workers)}
    assert holders(stream.fresh()) == expected
    workers[0].kill()
    world.gpu.unlist_process(jobs[0].pid)
    stream.until(lambda sample: set(by_pid(sample)) == {jobs[1].pid, workers[1].pid})


@pytest.mark.parametrize("parent", ["released", "hidden", "grandparent"])
def test_the_worker_of_a_live_parent_is_never_blamed(world, parent):
    world.gpu.list_process(3999, GIB)
    world.gpu.unattributed = 8 * GIB
    user = NOBODY if parent == "hidden" else None
    job = world.gpu_job(user=user)
    worker = job.fork()
    if parent == "released":
        world.gpu.unlist_process(job.pid)
        job.release_context()
    if parent == "hidden":
        job.set_dumpable(False)
        world.hide_pids(2)
    if parent == "grandparent":
        middle, worker = worker, worker.fork()
        middle.kill()
    sample = world.sample(user=user)
    assert has(by_pid(sample)[worker.pid], kind="worker", holds_for=[])
    assert worker.pid not in sample["gpus"][0]["suspects"]


def test_monitors_have_no_row_and_cuinit_alone_is_attached(world):
    watcher, attached = monitor(world), world.job()
    attached.init_cuda()
    row, = world.sample()["processes"]
    assert has(row, pid=attached.pid, kind="attached", gpu_bytes=0, uva_bytes=attached.uva_bytes)
    assert has(by_pid(world.sample("-a"))[watcher.pid], kind=None, gpu_bytes=0, uva_bytes=0)


def test_a_desktops_children_are_not_its_workers(world):
    desktop = world.gpu_job(argv=["gnome-shell"], kind="graphics")
    desktop.fork().exec("editor")
    assert column(world.sample(), "kind") == {desktop.pid: "graphics"}
