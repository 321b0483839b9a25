"""Folding workers, groups and trees, and the rows that stay beside the memory that they explain."""

from types import SimpleNamespace

import pytest
from live_view import live, log_text, logged_process, logged_sample, pids, row, wait_pids, wait_selected
from support.common import GIB


@pytest.fixture
def scene(bare_world):
    """A recording of two jobs. `train` has two workers; `predict` has one, and a child that uses the GPU."""
    def bens(pid, size, command="predict", **fields):
        return logged_process(pid, size, user="ben", uid=1001, job="predict", command=command, **fields)

    log = bare_world.new_file(log_text(logged_sample(1, [
        logged_process(4100, 9 * GIB),
        logged_process(4101, 0, ppid=4100, kind="worker"), logged_process(4102, 0, ppid=4100, kind="worker"),
        bens(4200, 5 * GIB), bens(4201, 0, ppid=4200, kind="worker"),
        bens(4202, GIB, ppid=4200, command="engine")])))

    def view(*arguments, size=(120, 24)):
        return bare_world.tmux("replay", log, "-d", 1000, *arguments, size=size)

    return SimpleNamespace(view=view, folded=[4100, 4200, 4202], opened=[4100, 4101, 4102, 4200, 4201, 4202])


def test_workers_start_folded_and_keys_open_and_fold_them(scene):
    screen = scene.view()
    wait_pids(screen, scene.folded, "train.py +2 workers", "predict +1 worker\n")
    screen.keys("+")
    assert "+2" not in wait_pids(screen, [4100, 4101, 4102, 4200, 4202], "├ python3", "└ python3")
    screen.keys("Down")
    wait_selected(screen, 4101)
    screen.keys("-")
    wait_pids(screen, scene.folded, "+2 workers")
    wait_selected(screen, 4100)
    screen.keys("*")
    wait_pids(screen, scene.opened)
    screen.keys("*")
    wait_pids(screen, scene.folded)


def test_a_click_on_a_command_opens_or_folds_its_workers_and_one_elsewhere_only_selects(scene):
    screen = scene.view()
    screen.click_on("4200")
    wait_selected(screen, 4200)
    wait_pids(screen, scene.folded)
    screen.click_on("train.py")
    wait_pids(screen, [4100, 4101, 4102, 4200, 4202])
    screen.click_on("train.py")
    wait_pids(screen, scene.folded)


def test_groups_fold_by_keys_by_enter_and_by_a_click(scene):
    screen = scene.view("--group-by", "user")
    wait_pids(screen, scene.folded)
    for fold, unfold in ("-", "+"), ("Enter", "Enter"):
        screen.keys("Home", fold)
        wait_pids(screen, [4200, 4202])
        screen.wait_for(row("▸", "ana", "9.0GiB"), row("▾", "ben", "6.0GiB"))
        screen.keys(unfold)
        assert "▸" not in screen.wait_for(row(4100, "9.0GiB"))
    screen.click_on("ben (3)")
    screen.wait_until(lambda text: row("▸", "ben").search(text) and 4200 not in pids(text), "ben folded")
    screen.click_on("ben (3)")
    screen.wait_for(row("▾", "ben"), row(4200, "5.0GiB"))


def test_the_star_opens_every_group_and_worker_and_then_folds_every_group(scene):
    screen = scene.view("--group-by", "job")
    wait_pids(screen, scene.folded)
    screen.keys("*")
    wait_pids(screen, scene.opened)
    screen.keys("*")
    assert wait_pids(screen, []).count("▸") == 2


def test_groups_that_would_not_fit_start_folded(scene):
    screen = scene.view("--group-by", "user", size=(80, 10))
    assert pids(screen.wait_for(row("▸", "ana", "9.0GiB"), row("▸", "ben", "6.0GiB"))) == []


def test_a_tree_folds_its_workers_at_first_and_a_whole_branch_when_asked(scene):
    screen = scene.view("--tree")
    wait_pids(screen, scene.folded, "predict +1 worker\n", "└ engine")
    screen.keys("End", "-")
    wait_pids(screen, [4100, 4200], "predict +2\n")
    screen.keys("+")
    wait_pids(screen, [4100, 4200, 4202, 4201])
    screen.click_on("predict")
    wait_pids(screen, [4100, 4200])


def test_a_filter_finds_a_folded_worker(scene):
    screen = scene.view()
    wait_pids(screen, scene.folded)
    screen.type("/4102\r")
    wait_pids(screen, [4102])


def test_the_selection_goes_to_its_own_group_when_the_groups_start_folded(bare_world):
    users = ["ana", "ben", "chen"]
    processes = [logged_process(4100 + number, (20 - number) * GIB // 4, user=users[number // 6],
                                uid=1000 + number // 6, job=users[number // 6]) for number in range(18)]
    screen = bare_world.tmux("replay", bare_world.new_file(log_text(logged_sample(1, processes))))
    screen.wait_for(row(4100, "ana"))
    screen.keys("Down")
    wait_selected(screen, 4101)
    screen.keys("g")
    screen.wait_for("[by job]", row("▸", "chen"))
    screen.keys("+")
    opened = screen.wait_until(pids, "a group to open")
    assert pids(opened) == list(range(4100, 4106))


def test_holders_and_ended_rows_stay_where_their_memory_was(world):
    larger, job, smaller = (world.gpu_job(size * GIB) for size in (30, 20, 10))
    holder = job.fork()
    screen = live(world, size=(120, 24))
    wait_pids(screen, [larger.pid, job.pid, smaller.pid], "+1 worker")
    job.kill()
    wait_pids(screen, [larger.pid, job.pid, holder.pid, smaller.pid], "[gone]", f"└ [holds {job.pid}]")
    larger.kill()
    world.gpu.unlist_process(larger.pid)
    wait_pids(screen, [larger.pid, job.pid, holder.pid, smaller.pid], "[ended, peak 30.0GiB]")
