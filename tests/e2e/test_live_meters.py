"""The bars, notes and plots of the live view, and the view while the driver hangs."""

import itertools
import re
import time

import pytest
from live_view import HINTS, live, row, wait_pids
from support.common import GIB, MIB
from support.driver import INIT, MEMORY


def wait_bar(screen, **shares):
    glyphs = {"lit": "█", "others": "■", "unattributed": "▒", "free": "·"}

    def fits(text):
        bar = re.search(r"GPU 0 .*?\[(.*?)\]", text)
        return bar and all(abs(bar[1].count(glyphs[part]) - share * len(bar[1])) <= 2
                           for part, share in shares.items())

    screen.wait_until(fits, f"a bar of {shares}")


def test_the_bar_highlights_the_share_of_the_selected_process(world):
    world.driver.set_gpus(1, total=100 * GIB, reserved=0, unattributed=20 * GIB)
    world.gpu_job(40 * GIB)
    world.gpu_job(10 * GIB)
    screen = live(world, size=(160, 24))
    wait_bar(screen, lit=0.4, others=0.1, unattributed=0.2, free=0.3)
    screen.keys("Down")
    wait_bar(screen, lit=0.1, others=0.4, unattributed=0.2, free=0.3)


def test_the_bar_changes_colour_as_memory_fills(world):
    job = world.gpu_job()
    screen = live(world)
    colours = set()
    for size in 10, 65, 78:
        world.gpu.list_process(job.pid, size * GIB)
        screen.wait_for(f"{size}.0GiB used")
        colours.add(re.search(r"38;5;(\d+)m█", screen.screen(colors=True))[1])
    assert len(colours) == 3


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
        return "iB↑" in text and f"The GPU memory of {job.pid} (python3) is growing" in text

    screen.wait_until(grow_until_marked, "a mark of growth")
    lost.lose()
    screen.wait_for(row("GPU 1", "lost:"), row("GPU 0", "used", "free"))


def test_tab_reaches_every_one_of_56_instances(world):
    with world.driver.atomically():
        instances = [gpu.add_instance(id, total=9728 * MIB)
                     for gpu in world.driver.set_gpus(8) for id in range(7, 14)]
    job = world.gpu_job(on=instances[-1])
    screen = live(world, "-d", 1000)
    seen = set()
    top = screen.wait_for("COMMAND", "more bars").split("COMMAND")[0].count("\n")
    for first in " 0/7 [", " 3/10 [", " 7/7 [":
        text = screen.wait_for(first, "more bars: Tab", row(job.pid, "7/13"))
        seen |= set(re.findall(r"(\d/\d+) \[", text))
        assert screen.find("COMMAND")[1] == top
        screen.keys("Tab")
    assert len(seen) == 56


def test_notes_that_do_not_fit_have_their_own_screen(world):
    world.driver.set_gpus(6, unattributed=20 * GIB)
    screen = live(world)
    assert "GPU 5: " not in screen.wait_for("GPU 0: 20.0GiB is unattributed", "Press n for more notes")
    screen.keys("n")
    screen.wait_for("GPU 5: 20.0GiB is unattributed")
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
            label for label, action in keys if action.startswith("in replay")]
        screen.keys("Escape")
        screen.wait_for("COMMAND")


def test_without_a_driver_it_shows_the_host_and_all_processes(world):
    world.remove_library()
    job = world.job(["editor"])
    world.tmux(size=(120, 40)).wait_for("libnvidia-ml.so.1", row("Host", "avail"), row(job.pid, "editor"))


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
    screen.wait_until(re.compile(r"38;5;244m[^\x1b]*2\.0GiB used").search, "a dimmed figure", colors=True)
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
