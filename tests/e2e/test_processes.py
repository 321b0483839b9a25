"""Processes that are elsewhere, gone, hidden, stuck or odd."""

import os
import signal
import time
from contextlib import ExitStack

import pytest
from support.collected import cells, column, has, lines_with, report
from support.common import GIB, KIB, MIB, NOBODY
from support.on_time import repeat_if_late, require_no_stall
from support.process import begun_at, by_pid

NO_HOST_FIGURES = dict.fromkeys(["rss_bytes", "virt_bytes", "uva_bytes", "name", "command", "user"])
INITIAL_PID_NAMESPACE = 4026531836


@pytest.mark.parametrize("version", ["470.82.01", "535.104.12", "535.43.23"])
def test_in_a_container_an_old_drivers_pids_are_foreign(world, version):
    world.driver.version = version
    world.job(["bystander"], pid=28290).make_context()
    world.gpu.list_process(28290, 1012 * MIB)
    sample = world.sample()
    row, = (each for each in sample["processes"] if each["kind"] == "compute")
    assert has(row, pid=28290, state="foreign", gpu_bytes=1012 * MIB, **NO_HOST_FIGURES)
    assert sample["gpus"][0]["orphaned_bytes"] == 0
    lines = report(world)
    assert lines_with(lines, "--pid=host") and not lines_with(lines, "dead")


@pytest.mark.parametrize("version", ["535.113.01", "535.43.24", "545.23.06"])
def test_a_newer_driver_gives_our_own_pids(world, version):
    world.driver.version = version
    job = world.gpu_job()
    assert has(by_pid(world.sample())[job.pid], state="alive", kind="compute", rss_bytes=job.rss_bytes)


def test_on_the_host_an_old_drivers_pids_are_ours(make_world):
    if os.stat("/proc/self/ns/pid").st_ino != INITIAL_PID_NAMESPACE:
        pytest.skip("this is a container")
    world = make_world(private_pids=False)
    world.driver.version = "470.82.01"
    job = world.gpu_job()
    assert has(by_pid(world.sample("-p", job.pid))[job.pid], state="alive", gpu_bytes=GIB)


def test_a_listed_pid_does_not_take_the_figures_of_an_unrelated_process(world):
    child = world.job(["bystander"], pid=28290).fork()
    world.gpu.list_process(28290, 1012 * MIB)
    row, = world.sample()["processes"]
    assert has(row, pid=28290, state="foreign", gpu_bytes=1012 * MIB, **NO_HOST_FIGURES)
    everyone = world.sample("-a")["processes"]
    assert [(each["kind"], each["gpu_bytes"]) for each in everyone if each["name"] == "bystander"] == [
        (None, 0)] * 2, f"the bystander and {child.pid}"
    assert not lines_with(report(world), "bystander")


def test_memory_of_other_containers_is_unattributed(world):
    world.gpu.unattributed = 7325 * MIB
    sample = world.sample()
    assert has(sample["gpus"][0], unattributed_bytes=7325 * MIB, unattributed_cause="other_namespace")
    assert sample["processes"] == []
    assert lines_with(report(world), "7.2GiB is unattributed", "outside this container", "--pid=host")


def test_a_listed_pid_that_was_never_seen_is_gone_and_its_memory_orphaned(world):
    world.gpu.list_process(3999, GIB)
    sample = world.sample()
    assert has(by_pid(sample)[3999], state="gone", gpu_bytes=GIB, **NO_HOST_FIGURES)
    assert has(sample["gpus"][0], orphaned_bytes=GIB, unattributed_bytes=0)
    lines = report(world)
    assert "[gone]" in cells(lines, 3999) and lines_with(lines, "PID 3999 is dead", "no holder was found")


def test_a_row_outlives_its_process_until_the_driver_lets_go(world):
    job = world.gpu_job()
    stream = world.stream()
    alive = by_pid(stream.next())[job.pid]
    job.kill()
    assert has(by_pid(stream.fresh())[job.pid], state="gone", gpu_bytes=GIB, rss_bytes=None,
               command="python3 train.py", start_time=alive["start_time"])
    world.gpu.unlist_process(job.pid)
    assert stream.until(lambda sample: not sample["processes"])["ended"] == [job.pid]


def test_empty_proc_files_give_unknown_figures(world):
    job = world.gpu_job()
    for name in "stat", "statm", "status", "cmdline", "maps":
        world.replace_file(f"/proc/{job.pid}/{name}", "")
    assert has(by_pid(world.sample())[job.pid], gpu_bytes=GIB, rss_bytes=None, uva_bytes=None)


def test_a_reused_pid_is_another_process(world):
    old = world.gpu_job(8 * GIB)
    stream = world.stream()
    started = by_pid(stream.next())[old.pid]["start_time"]
    stream.next()
    old.kill()
    new = world.job(["newcomer"], pid=old.pid)
    row, = stream.fresh()["processes"]
    assert has(row, state="gone", start_time=started, name="python3", rss_bytes=None, gpu_bytes=8 * GIB)
    world.gpu.list_process(new.pid, GIB)
    stream.until(lambda sample: sample["gpus"][0]["used_bytes"] == GIB)
    new.make_context()
    row, = stream.until(lambda sample: column(sample, "state") == {new.pid: "alive"})["processes"]
    assert has(row, name="newcomer", gpu_bytes=GIB, gpu_peak_bytes=GIB)
    assert row["start_time"] > started


def test_a_reused_pid_is_noticed_at_once_though_its_new_owner_has_the_same_virt(world):
    # Each sample checks only a quarter of the PIDs in full, so take four in a row.
    jobs = [world.gpu_job(8 * GIB) for _ in range(4)]
    stream = world.stream()
    stream.nth_from_now(3)
    stream.signal(signal.SIGSTOP)
    world.wait_state(stream.pid, "T")
    for job in jobs:
        job.kill()
        # Less CPU time than the old owner had would give it away.
        world.gpu_job(GIB, ["newcomer"], pid=job.pid).spin(0.05)
    replaced_at = time.time()
    stream.signal(signal.SIGCONT)
    sample = stream.until(lambda each: begun_at(each) > replaced_at)
    assert {row["name"] for row in sample["processes"] if row["state"] == "alive"} <= {"newcomer"}
    stream.until(lambda each: column(each, "name") == {job.pid: "newcomer" for job in jobs})


def test_a_pid_ends_once_if_a_dead_process_and_its_next_owner_end_together(world):
    old = world.gpu_job()
    stream = world.stream("-a", "--poll", 0.01, delay=0.5)
    stream.next()
    old.kill()
    new = world.job(["newcomer"], pid=old.pid)
    stream.until(lambda sample: [row["pid"] for row in sample["processes"]].count(old.pid) == 2)
    world.gpu.wait_for_readings()
    new.kill()
    world.gpu.unlist_process(old.pid)
    assert stream.until(lambda sample: sample["ended"])["ended"] == [old.pid]


@repeat_if_late
def test_processes_that_vanish_in_mid_read_leave_no_wrong_row(world):
    job = world.gpu_job()
    churn = world.start("-c", "while :; do /bin/true; done", program="/bin/sh")
    result = world.run("--format", "json", "-a", "-d", 0.01, "-n", 40, "--columns", "+pss")
    churn.stop()
    require_no_stall(result.stderr)
    assert result.status == 0 and len(result.samples()) == 40
    for sample in result.samples():
        assert len(by_pid(sample)) == len(sample["processes"])
        assert {pid: kind for pid, kind in column(sample, "kind").items() if kind} == {job.pid: "compute"}


@pytest.mark.parametrize("content", [b"", b"\0", b"\0\0\0\0"])
def test_an_empty_command_line_shows_the_name(world, content):
    job = world.gpu_job()
    world.replace_file(f"/proc/{job.pid}/cmdline", content)
    assert column(world.sample(), "command") == {job.pid: "[python3]"}
    assert cells(report(world), job.pid)[-1] == "[python3]"


def test_a_name_that_looks_like_the_fields_of_stat_is_read_whole(world):
    job = world.gpu_job(name="a) Z 7 (b")
    assert has(by_pid(world.sample())[job.pid], name="a) Z 7 (b", state="alive", ppid=world.init_pid)


def test_an_exec_changes_name_and_figures(world):
    job = world.job(["before"])
    job.init_cuda()
    stream = world.stream("-p", job.pid, delay=0.02)
    assert has(by_pid(stream.next())[job.pid], kind="attached", uva_bytes=job.uva_bytes)
    job.exec("after")
    stream.until(lambda sample: [(each["command"], each["kind"], each["uva_bytes"])
                                 for each in sample["processes"]] == [("after", None, 0)])


def test_a_listed_zombie_keeps_its_gpu_memory_as_orphaned(world):
    child = world.job().fork(reaped=False)
    child.make_context()
    world.gpu.list_process(child.pid, GIB)
    child.kill()
    sample = world.sample()
    assert has(by_pid(sample)[child.pid], state="zombie", gpu_bytes=GIB, rss_bytes=0, uva_bytes=0)
    assert sample["gpus"][0]["orphaned_bytes"] == GIB


def test_a_slow_exit_keeps_the_command_and_is_reported(world):
    job = world.gpu_job()
    stream = world.stream("-F", "train.py")
    stream.next()
    job.seem_to_exit()
    for _ in range(6):
        job.spin(0.001)
        assert column(stream.fresh(), "command") == {job.pid: "python3 train.py"}
        stream.next()
    world.gpu.unlist_process(job.pid)
    assert stream.until(lambda sample: not sample["processes"])["ended"] == [job.pid]


def test_a_child_gets_its_new_parent_after_the_old_ones_slow_exit(world):
    launcher = world.job().fork(reaped=False)
    child = launcher.fork()
    child.init_cuda()
    launcher.seem_to_exit()
    stream = world.stream()

    def parents_seen():
        stream.fresh()
        return [by_pid(stream.next())[child.pid]["ppid"] for _ in range(8)]

    assert parents_seen()[-1] == launcher.pid
    launcher.kill()
    assert parents_seen()[-1] == world.init_pid


@pytest.mark.parametrize("watched", [False, True])
def test_a_zombie_leader_with_live_threads_is_alive(world, watched):
    job = world.gpu_job()
    worker = job.fork()
    job.touch(32 * MIB)
    stream = world.stream() if watched else None
    job.end_leader()
    sample = stream.until(lambda each: each["processes"]) and stream.fresh() if stream else world.sample()
    row = by_pid(sample)[job.pid]
    assert has(row, state="alive", command="python3 train.py", uva_bytes=job.uva_bytes)
    assert row["rss_bytes"] > 32 * MIB and by_pid(sample)[worker.pid]["kind"] == "worker"


@pytest.mark.parametrize("owner", [None, NOBODY], ids=["another user's", "our own, not dumpable"])
def test_what_may_not_be_read_is_unknown(world, owner):
    ours, closed = world.gpu_job(user=NOBODY), world.gpu_job(user=owner)
    closed.set_dumpable(owner is None)
    worker = closed.fork()
    arguments = "--columns", "pid,rss,uva,pss,pinned"
    sample = world.sample(*arguments, user=NOBODY)
    for job, kind in (closed, "compute"), (worker, "worker"):
        assert has(by_pid(sample)[job.pid], state="alive", kind=kind, uid=owner or 0, rss_bytes=job.rss_bytes,
                   virt_bytes=job.virt_bytes, uva_bytes=None, uva_source=None, pss_bytes=None,
                   pinned_bytes=None)
    assert by_pid(sample)[ours.pid]["uva_bytes"] == ours.uva_bytes and by_pid(sample)[ours.pid]["pss_bytes"]
    assert sample["uninspected_processes"] == 3  # with the world's first process
    lines = report(world, *arguments, user=NOBODY)
    assert cells(lines, closed.pid)[2:] == ["?"] * 3
    assert len(lines_with(lines, "3 processes could not be inspected", "root")) == 1


@pytest.mark.parametrize("state", ["zombie", "exiting"])
def test_a_process_that_is_dead_or_exiting_does_not_count_as_uninspected(world, state):
    job = world.job().fork(reaped=False)
    stream = world.stream("-p", job.pid, "-p", world.init_pid, user=NOBODY)
    # The others are the job's parent and the world's first process.
    assert stream.next()["uninspected_processes"] == 3
    if state == "zombie":
        job.kill()
    else:
        # Not seem_to_exit(), because anyone may read the maps that it puts in place.
        world.replace_file(f"/proc/{job.pid}/statm", "0 0 0 0 0 0 0\n")
    sample = stream.until(lambda each: by_pid(each)[job.pid]["virt_bytes"] == 0)
    assert sample["uninspected_processes"] == 2


@pytest.mark.parametrize("level", [1, 2])
def test_a_process_behind_hidepid_is_hidden_not_dead(world, level):
    theirs, ours = world.gpu_job(2 * GIB), world.gpu_job(user=NOBODY)
    world.hide_pids(level)
    sample = world.sample(user=NOBODY)
    assert has(by_pid(sample)[theirs.pid], state="hidden", gpu_bytes=2 * GIB, **NO_HOST_FIGURES)
    assert has(by_pid(sample)[ours.pid], state="alive", uva_bytes=ours.uva_bytes)
    assert sample["proc_restricted"] and sample["gpus"][0]["orphaned_bytes"] == 0
    lines = report(world, user=NOBODY)
    assert lines_with(lines, "hidepid") and not lines_with(lines, "dead")
    theirs.kill()
    assert by_pid(world.sample(user=NOBODY))[theirs.pid]["state"] == "gone"


def test_blocked_reads_of_one_process_do_not_hold_up_the_others(world):
    stream = world.stream(delay=0.02)
    stream.next()
    stuck = world.job(["python3", "stuck.py"])
    with ExitStack() as blocks:
        for name in "maps", "smaps", "cmdline":
            blocks.enter_context(world.blocked(f"/proc/{stuck.pid}/{name}"))
        stuck.make_context()
        world.gpu.list_process(stuck.pid, GIB)
        free = world.gpu_job()
        stream.until(lambda sample: column(sample, "uva_bytes").get(free.pid) == free.uva_bytes)
        for _ in range(15):
            stuck.touch(MIB)
            stream.fresh()
        assert has(by_pid(stream.fresh())[stuck.pid], state="alive", name="python3", command=None,
                   gpu_bytes=GIB, rss_bytes=stuck.rss_bytes, uva_bytes=None)
        assert int(world.status(stream.pid)["Threads"]) < 10
    stream.until(lambda sample: [by_pid(sample)[stuck.pid][key] for key in ("uva_bytes", "command")] == [
        stuck.uva_bytes, "python3 stuck.py"])


def test_a_figure_behind_a_blocked_read_shows_its_age_and_the_end_is_not_held_up(world):
    job = world.gpu_job()
    stream = world.stream()
    known = by_pid(stream.next())[job.pid]["uva_bytes"]
    with world.blocked(f"/proc/{job.pid}/maps"):
        job.reserve(GIB)
        row = by_pid(stream.fresh())[job.pid]
        assert has(row, uva_bytes=known, virt_bytes=job.virt_bytes)
        assert row["age_seconds"] >= row["uva_age_seconds"] > 0
        stream.assert_stops_cleanly()


def test_a_range_that_maps_repeats_counts_once(world):
    job = world.gpu_job()
    for name in "maps", "smaps":
        lines = world.path(f"/proc/{job.pid}/{name}").read_text().splitlines(keepends=True)
        torn = "".join(line * (2 if " ---p " in line else 1) for line in lines)
        world.replace_file(f"/proc/{job.pid}/{name}", torn)
    assert column(world.sample(), "uva_bytes") == {job.pid: job.uva_bytes}


def test_what_gvisor_leaves_out_of_proc_is_unknown_and_the_rest_is_shown(world):
    job = world.gpu_job()
    worker = job.fork()
    page_kib = os.sysconf("SC_PAGE_SIZE") // KIB
    for each, parent in (job, 1), (worker, job.pid):
        for name, content in {
            "stat": f"{each.pid} (python3) S {parent} 1 1" + " 0" * 13 + " 1 0 0 13500000000 512" + " 0" * 28,
            "statm": f"{13_000_000 // page_kib} {2048 // page_kib} 0 0 0 0 0\n",
            "status": "Name:\tpython3\nVmSize:\t13000000 kB\nVmRSS:\t2048 kB\nVmData:\t100 kB\n",
            "smaps_rollup": "", "limits": "", "cgroup": "",
        }.items():
            world.replace_file(f"/proc/{each.pid}/{name}", content)
    world.replace_file("/proc/sys/kernel/ns_last_pid", "")
    stream = world.stream("--columns", "+pss,swap")
    assert has(by_pid(stream.next())[job.pid], rss_bytes=2 * MIB, uva_bytes=job.uva_bytes, pss_bytes=None,
               swap_bytes=None, start_time=None, container=None)
    assert column(stream.next(), "kind") == {job.pid: "compute", worker.pid: "worker"}
    late = world.job()
    late.init_cuda()
    stream.until(lambda sample: late.pid in by_pid(sample))


def test_a_large_reservation_is_uva_and_uses_no_ram(world):
    job = world.gpu_job(63 * MIB)
    job.reserve(44 * GIB - job.uva_bytes)
    job.reserve(100 * GIB, noreserve=True)
    assert has(by_pid(world.sample())[job.pid], uva_bytes=44 * GIB, uva_source="smaps",
               virt_bytes=job.virt_bytes, rss_bytes=job.rss_bytes, pinned_bytes=job.pinned_bytes)
    assert "44.0GiB" in cells(report(world), job.pid)
    parts = world.run("explain", job.pid, "--format", "json").json()["parts"]
    assert sum(part["virt_bytes"] for part in parts) == job.virt_bytes
    assert lines_with(world.run("explain", job.pid).stdout.splitlines(), "44.0GiB of the", "no RAM")


def test_cpu_time_and_percent_follow_the_work_that_a_process_does(world):
    job = world.gpu_job()
    stream = world.stream()
    assert by_pid(stream.next())[job.pid]["cpu_percent"] is None
    job.spin(0.1)
    stream.until(lambda sample: by_pid(sample)[job.pid]["cpu_percent"] > 0)
    assert has(by_pid(stream.fresh() and stream.next())[job.pid], cpu_percent=0,
               cpu_seconds=pytest.approx(0.15, abs=0.1))
