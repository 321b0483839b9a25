"""Sets up each situation that has a word of its own in gpumemtop's output, and returns what is said of it."""

import csv
import io

from support.common import GIB, NOBODY
from support.driver import ALL_ONES, HANDLE, INIT, MEMORY, Code
from support.on_time import stop_with_a_last_sample
from support.process import by_pid

CONTAINER_ID = "ab" * 32
POD_UID = "6f38c749-c0b7-5156-9627-fa901a43c106"
CGROUP_PATHS = {
    "docker": f"/system.slice/docker-{CONTAINER_ID}.scope",
    "podman": f"/machine.slice/libpod-{CONTAINER_ID}.scope",
    "containerd": f"/system.slice/nerdctl-{CONTAINER_ID}.scope",
    "kubernetes": f"/kubepods/pod{POD_UID}/{CONTAINER_ID}",
    "slurm": "/system.slice/slurmstepd.scope/job_4711/step_0",
    "lxc": "/lxc.payload.box",
    "nspawn": "/machine.slice/machine-box.scope",
}


def driver_state(world, situation):
    if situation == "missing":
        world.remove_library()
    if situation == "error":
        world.driver.fail(INIT, Code.VERSION_MISMATCH)
    stream = world.stream()
    sample = stream.next()
    if situation == "unresponsive":
        world.driver.hang()
        sample = stream.until(lambda each: each["driver"]["state"] != "ok")
    return sample["driver"]["state"]


def gpu_state(world, situation):
    codes = {"lost": Code.GPU_IS_LOST, "no_permission": Code.NO_PERMISSION, "error": Code.NOT_READY}
    gpu = world.driver.add_gpu()
    if situation != "ok":
        gpu.fail(HANDLE, codes[situation])
    return world.sample()["gpus"][gpu.index]["state"]


def unattributed_cause(world, situation):
    world.gpu.unattributed = 8 * GIB
    job = world.gpu_job()
    if situation == "holders":
        job.fork()
        job.kill()
        world.gpu.unlist_process(job.pid)
    if situation == "managed":
        job.manage(8 * GIB)
    if situation == "unreported":
        world.gpu.list_process(job.pid, ALL_ONES)
    if situation == "unknown":
        world.hide_pid_namespace()
    return world.sample()["gpus"][0]["unattributed_cause"]


def process_state(world, situation):
    job = world.job().fork(reaped=situation != "zombie")
    job.make_context()
    world.gpu.list_process(job.pid, GIB)
    user = None
    if situation in ("zombie", "gone"):
        job.kill()
    if situation == "hidden":
        world.hide_pids(2)
        user = NOBODY
    if situation == "foreign":
        world.driver.version = "525.147.05"
    listed, = (row for row in world.sample(user=user)["processes"] if row["kind"] == "compute")
    return listed["state"]


def process_kind(world, situation):
    if situation in ("worker", "holder"):
        parent = world.gpu_job()
        job = parent.fork()
        if situation == "holder":
            parent.kill()
    elif situation == "attached":
        job = world.job()
        job.init_cuda()
    else:
        job = world.job()
        job.make_context()
        for driver_list in situation.split("+"):
            world.gpu.list_process(job.pid, GIB, driver_list)
    return by_pid(world.sample())[job.pid]["kind"]


def uva_source(world, situation):
    job = world.gpu_job()
    if situation == "maps":
        # With 8 GiB resident, reading smaps would stall the job.
        pages = 8 * GIB // 4096
        world.replace_file(f"/proc/{job.pid}/statm", f"{4 * pages} {pages} 0 0 0 0 0\n")
    return by_pid(world.sample())[job.pid]["uva_source"]


def container_kind(world, situation):
    job = world.gpu_job()
    world.replace_file(f"/proc/{job.pid}/cgroup", f"0::{CGROUP_PATHS[situation]}\n")
    return by_pid(world.sample())[job.pid]["container"]["kind"]


def last_csv_row(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))[-1]


def csv_gpu_state(world, situation):
    assert situation == "unresponsive"
    world.driver.hang(MEMORY, after=1)
    return last_csv_row(world.run("--table", "gpus", "-n", 2, "-d", 1))["state"]


def csv_process_state(world, situation):
    assert situation == "ended"
    return last_csv_row(end_at_a_new_peak(world, "--format", "csv", "--columns", "+state,gpu_peak"))["state"]


def end_at_a_new_peak(world, *arguments):
    """The result of two samples, between which a job reaches a new peak and ends."""
    job = world.gpu_job(argv=["short-lived"])
    process = world.start("-d", 3600, "--poll", 0.01, *arguments)
    process.stdout.wait_for(b"short-lived")
    world.gpu.list_process(job.pid, 5 * GIB)
    world.gpu.wait_for_readings()
    world.gpu.unlist_process(job.pid)
    job.kill()
    return stop_with_a_last_sample(world, process)
