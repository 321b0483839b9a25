"""The timeline of a replay, and the list of events in it and in the live view."""

import re

from live_view import live, log_text, logged_process, logged_sample, wait_sample
from support.common import GIB

SAMPLES, FULL_SAMPLE, END_SAMPLE = 60, 20, 41


def night(number):
    """A job fills the GPU, and later it ends."""
    processes = [logged_process(4200, 6 * GIB, user="ben", uid=1001, command="vllm serve", job="serve")]
    if number < END_SAMPLE:
        processes.append(logged_process(4100, (72 if number >= FULL_SAMPLE else 10) * GIB))
    return logged_sample(number, processes) | {"ended": [4100] if number == END_SAMPLE else []}


def replay(world, *arguments):
    log = world.new_file(log_text(*map(night, range(1, SAMPLES + 1))))
    screen = world.tmux("replay", log, "-d", 1000, *arguments, size=(100, 30))
    screen.wait_for(re.compile(r"23:59:00 ▂+█+▁+ 23:59:59\nevents +▲─+F─+E─+\n"))
    return screen


def test_keys_go_from_event_to_event_and_each_is_told_above_the_timeline(bare_world):
    screen = replay(bare_world)
    screen.type(")")
    wait_sample(screen, FULL_SAMPLE, "GPU 0 was nearly full for 20s", re.compile("─▲─+E─"))
    screen.type(")")
    wait_sample(screen, END_SAMPLE, "(PID 4100) ended while GPU 0", re.compile("─F─+▲─"))
    screen.type(")")
    screen.wait_for("There is no later event")
    screen.type("(")
    wait_sample(screen, FULL_SAMPLE)
    screen.type(".")
    assert "nearly full for" not in wait_sample(screen, FULL_SAMPLE + 1)


def test_a_click_on_the_timeline_goes_to_its_event_or_its_time(bare_world):
    screen = replay(bare_world)
    screen.click_on("E──")
    wait_sample(screen, END_SAMPLE, "paused")
    screen.click_on("23:59:59")
    wait_sample(screen, SAMPLES)


def test_the_list_has_the_latest_first_and_opens_where_the_replay_is(bare_world):
    screen = replay(bare_world)
    screen.type("E")
    screen.wait_for("2 events since 2026-03-01 23:59:00", re.compile(r"(?s)23:59:40 E .*23:59:19 F "))
    screen.keys("Enter")
    wait_sample(screen, FULL_SAMPLE, "COMMAND")
    screen.keys("E", "Up", "Enter")
    wait_sample(screen, END_SAMPLE, "COMMAND")


def test_the_timeline_follows_the_filter(bare_world):
    screen = replay(bare_world)
    screen.type("uchen\r")
    screen.wait_for(re.compile(r"events +▲─+\n"))


def test_the_live_view_lists_what_came_and_went_during_a_pause(world):
    job = world.gpu_job(GIB)
    screen = live(world, size=(160, 30))
    screen.wait_for("train.py")
    screen.type("Z")
    screen.wait_for("PAUSED")
    world.gpu.list_process(job.pid, 78 * GIB)
    world.gpu.wait_for_readings()
    screen.wait_for("[E: ")
    world.gpu.list_process(job.pid, GIB)
    world.gpu.wait_for_readings()
    screen.type("E")
    screen.wait_for("PAUSED", "GPU 0 was nearly full", f"train.py (PID {job.pid})")
    screen.keys("Escape")
    assert "78.0GiB" not in screen.wait_for("COMMAND", "PAUSED")
