"""The live view over a log. UPDATE_SCREENS=1 rewrites the saved screens."""

import os
import re
from pathlib import Path

import pytest
from live_view import (DEATH_SAMPLE, HINTS, PEAK_SAMPLE, SAMPLES, answer, live, log_text, logged_process,
                       logged_sample, meter, pids, row, story, story_log, wait_pids, wait_sample)
from support.common import GIB, PRODUCT

SCREENS = Path(__file__).with_name("screens")


def replay(world, log, *arguments, **options):
    """At its first sample, where the delay holds it."""
    screen = world.tmux("replay", log, "-d", 1000, *arguments, **options)
    wait_sample(screen, 1, "RECORDING")
    return screen


@pytest.mark.parametrize("name, size, arguments, keys, sign", [
    ("main-80x24", (80, 24), [], [], HINTS),
    ("main-200x50", (200, 50), [], [], HINTS),
    ("tree-ascii", (80, 24), ["--ascii", "--tree"], [], HINTS),
    ("grouped", (100, 16), ["--group-by", "job"], [], HINTS),
    ("history", (120, 24), [], ["Home", "Enter"], "Esc back"),
    ("small", (40, 10), [], [], HINTS),
])
def test_a_recording_is_drawn_as_in_the_saved_screen(bare_world, name, size, arguments, keys, sign):
    screen = replay(bare_world, story_log(bare_world), *arguments, size=size)
    answer(screen, "T", "100%")
    wait_sample(screen, SAMPLES, "100/100 paused")
    screen.keys(*keys)
    screen.wait_for(sign)
    saved = SCREENS / f"{name}.txt"
    if os.environ.get("UPDATE_SCREENS"):
        saved.write_text(screen.screen())
    wanted = saved.read_text()
    screen.wait_until(lambda text: text == wanted, f"{saved.name}:\n{wanted}\nbut it shows")


@pytest.fixture
def small_screen(bare_world):
    """At the last sample, which has one note and three rows."""
    screen = replay(bare_world, story_log(bare_world), size=(40, 10))
    answer(screen, "T", "100%")
    return wait_sample(screen, SAMPLES, "100/100 paused", "PID 4100 is dead", HINTS)


def test_a_small_screen_shows_a_dead_process_and_its_holder(small_screen):
    assert pids(small_screen)[:2] == [4100, 4101]


def test_the_rest_of_a_cut_note_is_not_called_another_note(small_screen):
    assert "Press n" in small_screen and "1 more note" not in small_screen


def test_a_gpu_keeps_its_own_plot_when_it_takes_anothers_index(bare_world):
    def plots_at_the_end(samples):
        screen = replay(bare_world, bare_world.new_file(log_text(*samples)), size=(120, 40))
        answer(screen, "T", "100%")
        text = wait_sample(screen, 20, "20/20 paused", "GPU 0 20.0GiB", re.compile("[⠁-⣿]"))
        return text[text.index("GPU 0 20.0GiB"):text.index("\n23:59:00 ")]

    samples = [logged_sample(number, [logged_process(4100, number * GIB)]) for number in range(1, 21)]
    alone_from_the_start = plots_at_the_end(samples)
    for sample in samples[:10]:
        gpu, = sample["gpus"]
        sample["gpus"] = [gpu | {"uuid": "GPU-2", "used_bytes": 70 * GIB}, gpu | {"index": 1}]
    assert plots_at_the_end(samples) == alone_from_the_start


def test_keys_step_jump_and_go_to_the_peak(bare_world):
    screen = replay(bare_world, story_log(bare_world))
    for keys, number in [(".", 2), ("..,", 3), (",,,,", 1), ("]", 11), ("]]][", 31), ("}", 91), ("]]", 100),
                         ("{", 40), ("P", PEAK_SAMPLE)]:
        screen.type(keys)
        wait_sample(screen, number, f" {number}/{SAMPLES} paused")
    screen.wait_for(meter(0, "70.0GiB"), row(4100, "64.0GiB"))


def test_the_peak_is_that_of_the_chosen_gpus(bare_world):
    samples = [story(number) for number in range(1, 10)]
    for number, sample in enumerate(samples, 1):
        used = (2 if number == 4 else 1) * GIB
        sample["gpus"] += [sample["gpus"][0] | {"index": 1, "uuid": "GPU-2", "used_bytes": used,
                                                "interval_peak_used_bytes": used}]
    screen = replay(bare_world, bare_world.new_file(log_text(*samples)), "-i", 1)
    screen.keys("P")
    wait_sample(screen, 4)
    answer(screen, "i", "0")
    screen.keys("P")
    wait_sample(screen, 9)


def test_the_plots_are_full_after_a_jump_among_large_samples(bare_world):
    def plots_at_the_end(padding):
        log = log_text(*(story(number) | padding for number in range(1, SAMPLES + 1)))
        screen = replay(bare_world, bare_world.new_file(log), size=(200, 30))
        answer(screen, "T", "100%")
        wait_sample(screen, SAMPLES, "100/100 paused", re.compile("[⠁-⣿]"))
        return screen

    small, large = plots_at_the_end({}), plots_at_the_end({"later": "x" * 60_000})
    large.wait_until(lambda text: text == small.screen(), "the same screen as with small samples")


def test_the_key_t_goes_to_a_time_or_a_percentage(bare_world):
    screen = replay(bare_world, story_log(bare_world))
    for text, number in [("23:59:30", 31), ("00:00:20", DEATH_SAMPLE), ("23:59:10", 11),
                         ("2026-03-02 00:00", 61), ("0%", 1), ("03-02 00:00", 61),
                         ("2030-01-01 00:00", SAMPLES), ("23:59", 1)]:
        answer(screen, "T", text)
        wait_sample(screen, number)
    answer(screen, "T", "00:30")
    wait_sample(screen, SAMPLES, "No sample at 00:30:00; this is the nearest")
    answer(screen, "T", "noon")
    screen.wait_for("'noon': expected a time")


def test_a_recording_pauses_plays_to_its_end_and_starts_again(bare_world):
    screen = replay(bare_world, story_log(bare_world))
    screen.wait_for("1/100 playing")
    screen.keys("Z")
    screen.wait_for("1/100 paused")
    screen.keys("Z")
    answer(screen, "d", "0.01")
    wait_sample(screen, SAMPLES, "100/100 end", "PID 4100 is dead")
    answer(screen, "d", "1000")
    screen.keys("Z")
    wait_sample(screen, 1, "1/100 playing")
    assert screen.quit() == 0
    screen.assert_restored()


def test_sort_filter_and_deltas_work_across_a_seek(bare_world):
    screen = replay(bare_world, story_log(bare_world))
    wait_pids(screen, [4200, 4100])
    screen.keys("*", "N")
    wait_pids(screen, [4100, 4101, 4200])
    answer(screen, "u", "ana")
    screen.keys("0", "P")
    wait_pids(screen, [4100, 4101], "+60.0GiB", "PID▲")


def test_signals_are_off_in_a_recording(world):
    namesake = world.job(pid=4200)
    screen = replay(world, story_log(world))
    screen.keys("Space", "k")
    screen.wait_for("Signals are off in a recording")
    screen.keys("y")
    assert screen.quit() == 0
    namesake.touch(4096)


def test_a_real_log_shows_what_the_live_view_showed(world):
    job = world.gpu_job(5 * GIB)
    job.fork()
    log = world.new_file(world.run("--format", "json", "-n", 1).stdout)
    columns = "--columns", "pid,user,gpu,kind,gpu_mem,rss,virt,uva,pinned,command"
    replayed = wait_pids(world.tmux("replay", log, *columns), [job.pid], " +1")

    def gpu_and_table(text):
        lines = text.split("\n")
        return lines[1:4] + lines[5:9]

    live(world, *columns).wait_until(lambda text: gpu_and_table(text) == gpu_and_table(replayed), replayed)


def test_it_follows_a_pipe(bare_world):
    os.mkfifo(pipe := bare_world.folder / "pipe")
    with pipe.open("r+b", buffering=0) as writer:
        screen = bare_world.tmux("-c", 'exec "$0" replay - <pipe', PRODUCT, program="/bin/sh")
        screen.wait_for("RECORDING")
        writer.write(log_text(story(1), story(2), story(3) | {"delay_seconds": 1000}).encode())
        wait_sample(screen, 3, "3/3 following")
        screen.keys(",")
        wait_sample(screen, 2)
        writer.write(log_text(story(4)).encode())
        wait_sample(screen, 2, "2/4 paused")
        screen.keys("Z")
        wait_sample(screen, 4)
        writer.write(log_text(story(5) | {"delay_seconds": 0.01}).encode())
        wait_sample(screen, 5, "no new sample for")
    screen.wait_for("5/5 end")
    assert screen.quit() == 0


def test_it_follows_a_growing_file(bare_world):
    third = log_text(story(3))
    log = bare_world.new_file(log_text(story(1), story(2)) + third[:100])
    screen = bare_world.tmux("replay", log, "-d", 0.01)
    wait_sample(screen, 2, "line 3: cut off")
    with log.open("a", buffering=1) as writer:
        writer.write(third[100:])
        wait_sample(screen, 3, "3/3 end")
        screen.keys(",")
        wait_sample(screen, 2, "paused", HINTS)
        writer.write(log_text(story(4), story(5)))
        screen.keys("]")
        wait_sample(screen, 5)


@pytest.mark.parametrize("damage, cause", [
    ("not json\n", "not valid JSON"),
    (log_text(story(2))[:300], "cut off"),
    (log_text(story(2) | {"gpus": 7}), '"gpus" is missing or has a wrong value'),
    (log_text(story(2) | {"schema": 2}), "schema 2 is newer"),
], ids=["garbage", "crash", "type", "schema"])
def test_damage_is_named_by_its_line_and_skipped(bare_world, damage, cause):
    screen = replay(bare_world, bare_world.new_file(log_text(story(1)) + damage + log_text(story(3))))
    screen.keys(".")
    wait_sample(screen, 3, f"line 2: {cause}")
    screen.keys(",")
    wait_sample(screen, 1)


@pytest.mark.parametrize("content, cause", [(log_text(story(1) | {"schema": 2}), "schema 2 is newer"),
                                            ("", "holds no sample"), ("time,pid\n1,2\n", "holds CSV"),
                                            (log_text(story(1)).encode("utf-16"), "UTF-16")],
                         ids=["schema", "empty", "csv", "utf-16"])
def test_a_log_with_nothing_to_show_is_refused(bare_world, content, cause):
    screen = bare_world.tmux("replay", bare_world.new_file(content), size=(200, 24))
    assert screen.wait_exit() == 1
    screen.assert_restored()
    screen.wait_for(cause)


def test_text_from_a_log_is_cleaned(bare_world):
    process = logged_process(4100, GIB, command="a\x1b[2J\nb\x9b\u202e", user="\x07")
    log = bare_world.new_file(log_text(logged_sample(1, [process]) | {"hostname": "\x1b]0;x"}))
    replay(bare_world, log).wait_for("�]0;x", row(4100, "�", "a�[2J b��"))


def test_t_reaches_both_copies_of_the_hour_that_summer_time_repeats(bare_world):
    times = ["2026-10-24T23:30", "2026-10-25T00:30", "2026-10-25T01:30", "2026-10-25T02:30"]
    log = bare_world.new_file(log_text(*(story(1) | {"time": f"{time}:00.000Z"} for time in times)))
    berlin = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
    screen = bare_world.tmux("replay", log, "-d", 1000, size=(120, 24), env=berlin)
    screen.wait_for("1/4")
    for place in 1, 2:
        answer(screen, "T", "02:30")
        screen.wait_for(f"{place + 1}/4", f"place {place} of 2")
    answer(screen, "T", f"{times[1]}:00.000Z")
    screen.wait_for("2/4")
