"""Tags, and sending a signal from the live view."""

import re
import signal
from types import SimpleNamespace

import pytest
from live_view import HINTS, live, row, wait_pids, wait_selected
from support.common import GIB, NOBODY


def assert_unharmed(job):
    """A signal that was on its way would end it before it could answer."""
    job.touch(4096)


@pytest.mark.parametrize("keys, number", [(["k"], signal.SIGTERM), (["F9", "9"], signal.SIGKILL),
                                          (["k", "Right", "Tab", "Right", "Left"], signal.SIGINT)])
def test_a_signal_goes_to_the_selected_process(world, keys, number):
    other, job = world.gpu_job(2 * GIB, ["serve"]), world.gpu_job(GIB)
    screen = live(world)
    wait_pids(screen, [other.pid, job.pid], "train.py")
    screen.keys("Down", *keys)
    screen.wait_for(row("Send", number.name, f"process {job.pid}?"), "python3 train.py")
    screen.keys("y")
    screen.wait_for(f"Sent {number.name} to {job.pid}")
    job.wait_ended()
    assert job.exit_status == -number
    assert_unharmed(other)


def test_only_the_key_y_sends_the_signal(world):
    job = world.gpu_job()
    screen = live(world)
    wait_pids(screen, [job.pid])
    for refusal in "n", "Escape":
        screen.keys("k", "k", "Enter", "Space")
        screen.wait_for("Send SIGTERM")
        screen.keys(refusal)
        screen.wait_for("COMMAND", HINTS)
    screen.keys("k", "q")
    assert screen.wait_exit() == 0
    assert_unharmed(job)


def test_tagged_rows_are_signalled_together(world):
    jobs = [world.gpu_job(size * GIB, [f"job{size}"]) for size in (3, 2, 1)]
    screen = live(world)
    wait_pids(screen, [job.pid for job in jobs])
    screen.keys("Space")
    screen.wait_for("* job3")
    screen.keys("Escape")
    screen.wait_without("* job3")
    screen.keys("Home", "Space", "Space", "Space", "Up", "Space", "k")
    assert "job2" not in screen.wait_for("these 2 processes?", "job3", "job1")
    screen.keys("y")
    jobs[0].wait_ended()
    jobs[2].wait_ended()
    assert_unharmed(jobs[1])


def test_a_signal_for_a_tagged_process_that_has_ended_never_goes_to_the_selected_one(world):
    tagged, selected = world.gpu_job(2 * GIB), world.gpu_job(GIB)
    screen = live(world, size=(120, 24))
    wait_pids(screen, [tagged.pid, selected.pid])
    screen.keys("Home", "Space")
    screen.wait_for("[1 tagged]")
    wait_selected(screen, selected.pid)
    tagged.kill()
    world.gpu.unlist_process(tagged.pid)
    before = screen.wait_for(row(tagged.pid, "[ended,"), HINTS)
    screen.keys("k")
    after = screen.wait_for(re.compile("Send SIGTERM|Nothing was sent"))
    assert "Every tagged process has ended" in after
    assert "[1 tagged, 1 ended]" in before
    screen.keys("y")
    assert "tagged" not in screen.wait_for(HINTS)
    assert_unharmed(selected)


def test_space_on_a_dead_process_tags_its_holders(world):
    job = world.gpu_job(20 * GIB)
    holders = [job.fork(), job.fork()]
    screen = live(world, size=(120, 24))
    wait_pids(screen, [job.pid], "+2 workers")
    job.kill()
    screen.wait_for(f"PID {job.pid} is dead, yet 20.0GiB", row(job.pid, "[gone]"),
                    *(row(holder.pid, f"[holds {job.pid}]") for holder in holders))
    screen.keys("k")
    screen.wait_for("Space tags its holders")
    screen.keys("Space", "k", "y")
    for holder in holders:
        holder.wait_ended()


def test_a_signal_to_a_group_heading_goes_to_its_members(world):
    job, other = world.gpu_job(2 * GIB), world.gpu_job(GIB)
    worker = job.fork()
    screen = live(world, "--group-by", "job")
    wait_pids(screen, [job.pid, other.pid], " +1")
    screen.keys("Home", "k")
    screen.wait_for("these 2 processes?")
    screen.keys("y")
    job.wait_ended()
    worker.wait_ended()
    assert_unharmed(other)


@pytest.fixture
def torchrun(world):
    """A shell's launcher with two ranks, of which the first has a worker."""
    shell = world.job(["-bash"], name="bash")
    launcher = shell.spawn(["python", "/venv/bin/torchrun", "train.py"], name="pt_elastic")
    ranks = [launcher.spawn(["python", "-u", "train.py"]) for _ in range(2)]
    for rank, size in zip(ranks, (3 * GIB, 2 * GIB)):
        rank.new_session()
        rank.make_context()
        world.gpu.list_process(rank.pid, size)
    worker = ranks[0].fork()
    return SimpleNamespace(shell=shell, launcher=launcher, ranks=ranks, whole=[launcher, *ranks, worker])


def test_a_signal_to_a_jobs_heading_lists_and_reaches_its_launcher_too(world, torchrun):
    other = world.gpu_job(GIB, ["serve"])
    screen = live(world, "--group-by", "job")
    wait_pids(screen, [job.pid for job in (*torchrun.ranks, other)], " +1")
    screen.keys("Home", "k")
    wait_pids(screen, [job.pid for job in torchrun.whole], "these 4 processes?", "[launcher] torchrun")
    screen.keys("y")
    screen.wait_for("Sent SIGTERM to 4 processes")
    for job in torchrun.whole:
        job.wait_ended()
    assert_unharmed(torchrun.shell)
    assert_unharmed(other)


def test_a_signal_to_one_rank_goes_to_it_alone_after_a_warning_about_its_launcher(world, torchrun):
    first, second = torchrun.ranks
    screen = live(world)
    wait_pids(screen, [first.pid, second.pid], " +1")
    screen.keys("End", "k")
    wait_pids(screen, [second.pid], "A launcher may start it again", "j for the whole job (4 processes)")
    screen.keys("y")
    second.wait_ended()
    assert_unharmed(torchrun.launcher)
    assert_unharmed(first)


def test_j_switches_a_signal_between_one_rank_and_its_whole_job(world, torchrun):
    screen = live(world)
    wait_pids(screen, [rank.pid for rank in torchrun.ranks], " +1")
    whole = [job.pid for job in torchrun.whole]
    screen.keys("End", "k", "j")
    wait_pids(screen, whole, "these 4 processes?")
    screen.keys("j")
    wait_pids(screen, [torchrun.ranks[1].pid], "Send SIGTERM")
    screen.keys("j", "y")
    for job in torchrun.whole:
        job.wait_ended()
    assert_unharmed(torchrun.shell)


def test_a_signal_to_one_notebooks_job_spares_the_server_and_its_other_notebooks(world):
    server = world.job(["python", "/venv/bin/jupyter-lab"], name="jupyter-lab")
    chosen, other = (server.spawn(["python", "-m", "ipykernel_launcher", "-f", name]) for name in "ab")
    for kernel, size in (chosen, 2 * GIB), (other, GIB):
        kernel.new_session()
        kernel.make_context()
        world.gpu.list_process(kernel.pid, size)
    screen = live(world, "--group-by", "job")
    wait_pids(screen, [chosen.pid, other.pid])
    screen.keys("Home", "k")
    wait_pids(screen, [chosen.pid], f"process {chosen.pid}?")
    screen.keys("y")
    chosen.wait_ended()
    assert_unharmed(server)
    assert_unharmed(other)


@pytest.mark.parametrize("before, after", [(["k"], ["y"]), (["Z"], ["k", "y"])], ids=["asking", "paused"])
def test_a_reused_pid_is_never_signalled(world, before, after):
    job = world.gpu_job()
    screen = live(world)
    wait_selected(screen, job.pid)
    screen.keys(*before)
    screen.wait_until(lambda text: "Send SIGTERM" in text or "PAUSED" in text)
    job.kill()
    heir = world.job(pid=job.pid)
    screen.keys(*after)
    screen.wait_for(f"SIGTERM not sent to {job.pid}: it has ended")
    assert_unharmed(heir)


def test_a_foreign_pid_is_not_signalled(world):
    namesake = world.job(["unrelated"])
    world.driver.version = "470.57.02"
    world.gpu.list_process(namesake.pid, GIB)
    screen = world.tmux("-d", 0.05)
    screen.wait_for(row(namesake.pid, "[foreign]"))
    screen.keys("Space", "k")
    screen.wait_for("another PID namespace, and cannot be signalled")
    screen.keys("y", "Enter")
    screen.wait_for("memory map is out of reach")
    assert_unharmed(namesake)


def test_readonly_sends_nothing(world):
    job = world.gpu_job()
    screen = live(world, "--readonly")
    wait_selected(screen, job.pid)
    screen.keys("k")
    screen.wait_for("Signals are off with --readonly")
    screen.keys("y")
    assert screen.quit() == 0
    assert_unharmed(job)


def test_a_refused_signal_says_why(world):
    job = world.gpu_job()
    screen = live(world, user=NOBODY)
    wait_selected(screen, job.pid)
    screen.keys("k", "y")
    screen.wait_for(f"SIGTERM not sent to {job.pid}: Operation not permitted")
