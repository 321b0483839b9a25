"""The bars, notes and plots of the live view, and the view while the driver hangs."""

import itertools
import re
import time

import pytest
from live_view import HINTS, bar, live, log_text, logged_process, logged_sample, looks, meter, row, wait_pids
from support.common import GIB, MIB
from support.driver import INIT, MEMORY

RED, GREY = 167, 244


def wait_bar(screen, **shares):
    glyphs = {"lit": "█", "others": "■", "unattributed": "▒", "free": "·"}

    def fits(text):
        cells = bar(text, 0)
        return cells and all(abs(cells.count(glyphs[part]) - share * len(cells)) <= 2
                             for part, share in shares.items())

    screen.wait_until(fits, f"a bar of {shares}")


def test_the_bar_highlights_the_share_of_the_selected_process(world):
    world.driver.set_gpus(1, total=100 * GIB, reserved=0, unattributed=20 * GIB)
    world.gpu_job(40 * GIB)
    world.gpu_job(10 * GIB)
    screen = live(world, size=(160, 24))
    wait_bar(screen, lit=0, others=0.5, unattributed=0.2, free=0.3)
    screen.keys("Home")
    wait_bar(screen, lit=0.4, others=0.1, unattributed=0.2, free=0.3)
    screen.keys("Down")
    wait_bar(screen, lit=0.1, others=0.4, unattributed=0.2, free=0.3)


def test_a_nearly_full_gpu_has_a_coloured_figure_and_a_note_until_it_has_room_again(world):
    world.driver.set_gpus(1, total=80 * GIB, reserved=0)
    job = world.gpu_job(79 * GIB)
    screen = live(world)
    screen.wait_for(meter(0, "79.0GiB", "1.0GiB"), "GPU 0 is nearly full: 1.0GiB free", f"(PID {job.pid})")
    screen.wait_until(lambda text: {look.color for look in looks(text, "79.0GiB", "1.0GiB")} == {RED},
                      "the free memory in red", colors=True)
    world.gpu.list_process(job.pid, 10 * GIB)
    screen.wait_until(lambda text: {look.color for look in looks(text, "10.0GiB", "70.0GiB")} == {None},
                      "the free memory without a colour", colors=True)
    screen.wait_without("nearly full")


def test_plots_and_the_trend_follow_the_figures(world):
    job = world.gpu_job(10 * GIB)
    screen = live(world, size=(200, 50))
    screen.wait_for("TREND", "▁▁")
    sizes = itertools.cycle([70 * GIB] * 3 + [10 * GIB] * 4)
    screen.wait_until(lambda text: "▁▇" in text or world.gpu.list_process(job.pid, next(sizes)), "a step")
    world.gpu.list_process(job.pid, 20 * GIB)
    screen.wait_for("GPU 0 20.0GiB  peak 70.0GiB", "79.6GiB┤", re.compile("[⠁-⣿]"))
    screen.keys("p")
    screen.wait_without("┤")
    screen.keys("p")
    screen.wait_for("┤")


def test_growth_is_marked_and_a_lost_gpu_is_named(world):
    kept, lost = world.driver.set_gpus(2)
    job = world.gpu_job(on=kept)
    screen = live(world, "-d", 0.1, size=(120, 30))
    started = time.monotonic()

    def grow_until_marked(text):
        kept.list_process(job.pid, GIB + int((time.monotonic() - started) * 500) * MIB)
        return "iB↑" in text and f"train.py (PID {job.pid}) is growing by" in text

    screen.wait_until(grow_until_marked, "a mark of growth")
    lost.lose()
    screen.wait_for(meter(1, "lost:"), meter(0, "79.6GiB"))


def test_a_note_says_whose_job_grows_how_fast_and_what_it_will_fill(bare_world):
    process = logged_process(4100, 40 * GIB, gpu_growth_bytes_per_second=128 * MIB)
    log = bare_world.new_file(log_text(logged_sample(1, [process])))
    text = bare_world.tmux("replay", log, size=(120, 24)).wait_for("is growing", HINTS)
    assert "ana's train.py (PID 4100) is growing by 128MiB/s: GPU 0 will be full in 5m." in text


def test_tab_reaches_every_one_of_56_instances(world):
    with world.driver.atomically():
        instances = [gpu.add_instance(id, total=9728 * MIB)
                     for gpu in world.driver.set_gpus(8) for id in range(7, 14)]
    job = world.gpu_job(on=instances[-1])
    screen = live(world, "-d", 1000)
    seen = set()
    top = screen.wait_for("COMMAND", "more bars").split("COMMAND")[0].count("\n")
    for first in " 0/7 ", " 3/10 ", " 7/7 ":
        text = screen.wait_for(first, "more bars: Tab", row(job.pid, "7/13"))
        seen |= set(re.findall(r"(\d/\d+) [■·]", text))
        assert screen.find("COMMAND")[1] == top
        screen.keys("Tab")
    assert len(seen) == 56


def test_n_lists_every_note_of_a_kind_and_the_main_screen_counts_those_left_out(world):
    jobs = [world.gpu_job(size * GIB) for size in range(6, 0, -1)]
    for job in jobs:
        job.fork()
    screen = live(world)
    wait_pids(screen, [job.pid for job in jobs])
    for job in jobs:
        job.kill()
    screen.keys("n")
    screen.wait_for(*(f"PID {job.pid} is dead" for job in jobs))
    screen.keys("Escape")
    more = re.compile(r"Press n for (\d) more notes")
    text = screen.wait_for(more, "COMMAND")
    assert text.count(" is dead") + int(more.search(text)[1]) == len(jobs)


def test_one_note_names_all_the_gpus_with_memory_that_is_unattributed_for_one_cause(world):
    world.driver.set_gpus(6, unattributed=20 * GIB)
    screen = live(world)
    screen.keys("n")
    screen.wait_for("GPUs 0, 1, 2, 3, 4, 5: 120.0GiB is unattributed")
    screen.keys("Escape")
    screen.wait_for("COMMAND")


def test_help_lists_every_key(world):
    keys = [line.split("\t") for line in world.run("--list-keys").stdout.splitlines()]
    screen = live(world)
    for key in "h", "?", "F1":
        screen.keys(key)
        text = screen.wait_for("this help", "↓ more")
        screen.keys("End")
        text += screen.wait_without("↓ more")
        assert [label for label, action in keys if not row(label, action).search(text)] == [
            label for label, action in keys if action.startswith(("in replay", "in the overview"))]
        screen.keys("Escape")
        screen.wait_for("COMMAND")


def test_without_a_driver_it_shows_the_host_and_all_processes(world):
    world.remove_library()
    job = world.job(["editor"])
    world.tmux(size=(120, 40)).wait_for("libnvidia-ml.so.1", re.compile(r"Host [■·]+ "),
                                        row(job.pid, "editor"))


def test_keys_and_q_work_while_the_driver_hangs_at_start(world):
    hang = world.driver.hang(INIT)
    screen = world.tmux()
    screen.wait_until(lambda text: hang.hits and "Host" in text)
    screen.keys("h")
    screen.wait_for("this help")
    assert screen.quit() == 0
    screen.assert_restored()


@pytest.mark.parametrize("way_on", ["quit", "recover"])
def test_a_hang_shows_the_age_and_host_figures_go_on(world, way_on):
    job = world.gpu_job(2 * GIB)
    screen = live(world, size=(120, 24))
    wait_pids(screen, [job.pid])
    stall = world.driver.stall(MEMORY)
    screen.wait_until(lambda _: stall.hits, "the driver to stall")
    age = re.compile(r"GPU figures are (\S+) old")
    first_age = age.search(screen.wait_for(age, row(job.pid, "2.0GiB")))[1]
    screen.wait_until(lambda text: set(age.findall(text)) - {first_age}, "the age to advance")
    screen.wait_until(lambda text: {look.color for look in looks(text, "79.6GiB", "2.0GiB")} == {GREY},
                      "a dimmed figure", colors=True)
    job.touch(200 * MIB)
    screen.keys("M")
    screen.wait_for("RSS▼", row(job.pid, f"{round(job.rss_bytes / MIB)}MiB"), HINTS)
    if way_on == "recover":
        stall.lift()
        screen.wait_without("GPU figures are")
    assert screen.quit() == 0


def test_all_parts_of_a_gpus_total_fit_in_80_columns(world):
    world.gpu_job(21 * GIB)
    world.gpu.unattributed = 30 * GIB
    live(world).wait_for("21.0GiB processes", "30.0GiB unattributed", "480MiB reserved")
