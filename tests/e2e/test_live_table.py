"""The process table of the live view: order, filters, selection and what a row shows."""

import itertools
import re
from types import SimpleNamespace

import pytest
from live_view import (HINTS, answer, live, log_text, logged_process, logged_sample, meter, pids, row,
                       wait_pids, wait_selected)
from support.common import GIB, MIB, NOBODY


@pytest.fixture
def trio(world):
    """Three jobs that each sort key puts in another order."""
    first, second = world.driver.set_gpus(2)
    a = world.gpu_job(2 * GIB, ["alpha", "--secret"], on=first)
    b = world.gpu_job(3 * GIB, ["Beta", "Ünïcode"], on=second)
    c = world.gpu_job(1 * GIB, ["gamma"], on=first)
    a.touch(20 * MIB)
    c.touch(10 * MIB)
    c.reserve(8 * GIB)
    b.reserve(4 * GIB)
    b.reserve(20 * GIB, noreserve=True)
    a.reserve(12 * GIB, noreserve=True)
    b.reserve(GIB)
    return SimpleNamespace(a=a.pid, b=b.pid, c=c.pid)


def test_a_row_and_the_bars_show_the_true_figures(world):
    job = world.gpu_job(9 * GIB + 512 * MIB)
    worker = job.fork()
    world.gpu.unattributed = 3 * GIB
    screen = live(world, "--units", "MiB", "--columns", "+kind", size=(160, 30))
    screen.keys("*")
    sizes = [f"{-(-size // MIB)}MiB" for size in (job.rss_bytes, job.virt_bytes, job.uva_bytes)]
    screen.wait_for(row(job.pid, 0, "compute", "9728MiB", *sizes, "python3 train.py"),
                    row(worker.pid, "worker", "-"),
                    row("GPU", "H100 80GB HBM3", "USED", "FREE", "TOTAL", "BUSY", "TEMP", "POWER", "OWNERS"),
                    meter(0, "12800MiB", "68279MiB", "81559MiB", "37%", "41°C", "123W"),
                    row("9728MiB processes", "3072MiB unattributed", "480MiB reserved"),
                    re.compile(r"Host \S+( +\d+MiB){3}"))


def test_each_sort_key_orders_the_rows_and_marks_its_heading(world, trio):
    a, b, c = trio.a, trio.b, trio.c
    screen = live(world)
    wait_pids(screen, [b, a, c], "GPU-MEM▼")
    for key, heading, order in [("M", "RSS▼", [a, c, b]), ("R", "RSS▲", [b, c, a]), ("V", "VIRT▼", [b, a, c]),
                                ("U", "UVA▼", [c, b, a]), ("N", "PID▲", [a, b, c]), ("I", "PID▼", [c, b, a]),
                                ("G", "GPU-MEM▼", [b, a, c]), ("M", "RSS▼", [a, c, b]),
                                ("F6", "VIRT▼", [b, a, c]), (">", "UVA▼", [c, b, a]),
                                ("<", "VIRT▼", [b, a, c])]:
        screen.keys(key)
        wait_pids(screen, order, heading)


def test_the_rows_can_be_sorted_by_every_column(bare_world):
    columns = [line.split()[:2] for line in bare_world.run("--list-columns").stdout.splitlines()]
    keys = (key for key, _ in columns if key not in ("gpu_share", "host"))
    orders = dict(zip(keys, itertools.cycle(itertools.permutations(range(3)))))
    orders["trend"] = orders["gpu_growth"]
    # All three are idle, and that column sorts by the memory that is idle. Without a filter, the share
    # is all of the GPU memory.
    orders["idle"] = orders["gpu_share"] = orders["gpu_mem"]
    # They are on one host, and rows that tie go by their PIDs.
    orders["host"] = 0, 1, 2

    def process(number, grown):
        rank = {key: order.index(number) for key, order in orders.items()}
        size = {key: (3 - place) * GIB for key, place in rank.items()}
        name = {key: "aBc"[place] for key, place in rank.items()}
        return logged_process(
            4100 + number, 10 * GIB + size["gpu_mem"] - (0 if grown else size["gpu_delta"]),
            rss_bytes=10 * GIB + size["rss"] - (0 if grown else size["rss_delta"]), ppid=10 + rank["ppid"],
            gpus=[{"index": rank["gpu"], "bytes": GIB}], kind=["attached", "compute", "worker"][rank["kind"]],
            state=["alive", "hidden", "zombie"][rank["state"]], holds_for=[20 + rank["holds_for"]],
            container={"kind": "docker", "id": name["container"]}, cpu_percent=3 - rank["cpu"],
            cpu_seconds=3 - rank["cpu_time"], gpu_percent=3 - rank["gpu_util"],
            gpu_idle_seconds=60, start_time=f"2026-03-01T20:0{rank['elapsed']}:00.000Z",
            **{key: name[key] for key in ("user", "job", "job_command", "command")},
            **{f"{key}_bytes_per_second": size[key] for key in ("gpu_growth", "rss_growth")},
            **{f"{key}_bytes": size[key] for key in ("gpu_peak", "pss", "swap", "virt", "uva", "pinned")})

    log = bare_world.new_file(log_text(*(logged_sample(1 + grown, [process(each, grown) for each in range(3)])
                                         for grown in (0, 1))))
    screen = bare_world.tmux("replay", log, "-d", 0.01, "-o", "command", "--columns", ",".join(dict(columns)),
                             size=(400, 24))
    screen.wait_for("2/2 end")
    for key, heading in columns:
        screen.keys(">")
        screen.wait_for(re.compile(f" {heading}[▼▲]"))
        wait_pids(screen, [4100 + number for number in orders[key]])


def test_the_sort_arrow_does_not_join_two_headings(bare_world):
    process = logged_process(4100, GIB, gpu_percent=0, gpu_idle_seconds=3600)
    log = bare_world.new_file(log_text(logged_sample(1, [process])))
    assert "GPU%▼ " in bare_world.tmux("replay", log, "-o", "gpu_util").wait_for("GPU%▼", "IDLE")


def test_the_filter_applies_as_it_is_typed(world, trio):
    everything = [trio.b, trio.a, trio.c]
    screen = live(world)
    for key in "/", "\\", "F4":
        screen.keys(key, "G", "A")
        assert meter(0, "3.0GiB").search(wait_pids(screen, [trio.c], "Filter: GA_"))
        screen.keys("Escape")
        wait_pids(screen, everything, HINTS)
    screen.type("/üNÏq")
    wait_pids(screen, [], "No process matches")
    screen.keys("BSpace", "Enter")
    wait_pids(screen, [trio.b], "[filter üNÏ]")
    screen.keys("/", "C-u", *str(trio.a), "Enter")
    wait_pids(screen, [trio.a], HINTS)
    screen.keys("Escape")
    wait_pids(screen, everything)


def test_keys_filter_the_rows_by_user_and_by_gpu(world, trio):
    other = world.gpu_job(4 * GIB, user=NOBODY).pid
    screen = live(world)
    answer(screen, "u", "nobody")
    wait_pids(screen, [other], "[user nobody]")
    answer(screen, "u", "")
    answer(screen, "i", "1")
    text = wait_pids(screen, [trio.b], "[GPU 1]")
    assert meter(1, "3.0GiB").search(text) and not meter(0, "79.6GiB").search(text)
    for wrong, cause in ("7", "no such GPU"), ("x y", "expected GPU indices"):
        answer(screen, "i", wrong)
        wait_pids(screen, [trio.b], cause)
    screen.keys("Escape")
    wait_pids(screen, [other, trio.b, trio.a, trio.c])


def test_all_processes_come_without_waiting_for_the_delay(world):
    job, plain = world.gpu_job(), world.job(["editor"])
    screen = live(world, "-d", 1000)
    wait_pids(screen, [job.pid])
    screen.keys("a")
    screen.wait_for(row(plain.pid, "editor"), "[all]")
    screen.keys("a")
    wait_pids(screen, [job.pid])


def test_the_selection_follows_its_process(world, trio):
    screen = live(world)
    wait_selected(screen, trio.b)
    screen.keys("Down", "N")
    wait_pids(screen, [trio.a, trio.b, trio.c])
    wait_selected(screen, trio.a)
    screen.keys("G")
    world.gpu.list_process(trio.c, 9 * GIB)
    wait_pids(screen, [trio.c, trio.b, trio.a])
    wait_selected(screen, trio.a)


def test_keys_and_the_wheel_move_the_selection_through_a_long_table(bare_world):
    log = bare_world.new_file(log_text(logged_sample(1, [logged_process(4100 + i, MIB) for i in range(60)])))
    screen = bare_world.tmux("replay", log)
    window = len(pids(screen.wait_for("1/60")))
    for key, place in [("Up", 0), ("NPage", window), ("Down", window + 1), ("PPage", 1), ("End", 59),
                       ("Down", 59), ("Up", 58), ("Home", 0)]:
        screen.keys(key)
        screen.wait_for(f"\n{place + 1}/60 ")
        wait_selected(screen, 4100 + place)
    screen.wheel(2)
    wait_selected(screen, 4106)
    screen.wheel(-1)
    wait_selected(screen, 4103)


def test_clicks_select_and_sort(world, trio):
    screen = live(world, "-d", 1000)
    screen.click_on("gamma")
    wait_selected(screen, trio.c)
    screen.click_on("RSS")
    wait_pids(screen, [trio.a, trio.c, trio.b], "RSS▼")
    screen.click_on("RSS")
    wait_pids(screen, [trio.b, trio.c, trio.a], "RSS▲")
    assert not live(world, "--no-mouse").flag("mouse_any_flag")


def test_pause_holds_the_figures(world):
    job = world.gpu_job(GIB)
    screen = live(world)
    screen.wait_for(row(job.pid, "1.0GiB"))
    screen.keys("Z")
    screen.wait_for("PAUSED")
    world.gpu.list_process(job.pid, 5 * GIB)
    reads = world.gpu.watch("nvmlDeviceGetMemoryInfo*")
    screen.wait_until(lambda _: reads.hits > 3)
    screen.keys("N")
    screen.wait_for("PID▲", row(job.pid, "1.0GiB"))
    screen.keys("Z")
    screen.wait_for(row(job.pid, "5.0GiB"))


def test_a_new_delay_applies_at_once(world):
    screen = live(world, "-d", 1000)
    job = world.gpu_job()
    answer(screen, "d", "0")
    screen.wait_for("'0': ", "every 16m40s")
    answer(screen, "d", "0.1")
    wait_pids(screen, [job.pid], "every 0.1s")


def test_keys_change_the_units_and_shorten_the_commands(world, trio):
    screen = live(world, size=(120, 24))
    for size in "2147483648B", "2097152KiB", "2048MiB", "2.0GiB":
        screen.keys("e")
        screen.wait_for(row(trio.a, size, "alpha --secret"))
    screen.keys("c")
    screen.wait_for(re.compile("alpha$", re.MULTILINE))


def test_a_command_is_shortened_to_its_script_and_w_shows_it_whole(world):
    whole = "/opt/conda/envs/llm/bin/python -u pretrain.py --lr 3e-4"
    job = world.gpu_job(argv=whole.split())
    screen = live(world, "--columns", "pid,command")
    screen.wait_for(f"{job.pid} python pretrain.py --lr 3e-4\n")
    screen.keys("w")
    screen.wait_for(f"{job.pid} {whole}\n")
    screen.keys("w")
    screen.wait_for(f"{job.pid} python pretrain.py")


def test_a_jobs_heading_names_its_user_even_without_the_user_column(world):
    world.gpu_job(argv=["python3", "pretrain.py"], user=NOBODY)
    live(world, "--group-by", "job", "--columns", "pid,gpu_mem,command").wait_for("nobody's pretrain.py")


def test_a_long_command_scrolls(world):
    world.gpu_job(argv=["python3", "x" * 30, "--the-end"])
    screen = live(world)
    assert "the-end" not in screen.wait_for("xxx…")
    screen.keys("Right", "Right")
    screen.wait_for("--the-end")
    screen.keys("Left", "Left")
    screen.wait_without("the-end")


def test_the_columns_screen_adds_removes_sorts_and_resets(world, trio):
    screen = live(world)
    screen.keys("f", "Down", "Space")
    screen.wait_for("[x] ppid")
    screen.click_on("[x] rss")
    screen.wait_for("[ ] rss")
    screen.keys("Home", "s", "Enter")
    assert "RSS" not in wait_pids(screen, [trio.a, trio.b, trio.c], "PID▲", "PPID")
    screen.keys("f", "r", "f")
    assert "PPID" not in screen.wait_for("RSS", "COMMAND")


def test_keys_switch_to_the_tree_and_to_each_grouping(world):
    job, other = world.gpu_job(3 * GIB), world.gpu_job(2 * GIB, ["serve"])
    child = job.fork()
    world.gpu.list_process(child.pid, GIB)
    job.fork()
    screen = live(world, size=(120, 24))
    wait_pids(screen, [job.pid, other.pid, child.pid])
    screen.keys("t")
    wait_pids(screen, [job.pid, child.pid, other.pid], "└ python3")
    screen.keys("F5")
    wait_pids(screen, [job.pid, other.pid, child.pid])
    screen.keys("g")
    screen.wait_for("[by job]", "PSS", re.compile(r"4.0GiB .* [\d.]+MiB .*train.py \(3\)"))
    screen.keys("g")
    screen.wait_for("[by user]", row("6.0GiB", "(4)"))
    screen.keys("g")
    screen.wait_for("[by container]", row("6.0GiB", "(4)"))
    screen.keys("g")
    screen.wait_without("PSS")


def test_the_delta_shows_a_change_of_2_mib_in_70_gib(world):
    job = world.gpu_job(60 * GIB)
    screen = live(world)
    world.gpu.list_process(job.pid, 70 * GIB)
    screen.wait_for(row(job.pid, "70.0GiB"))
    screen.keys("0")
    screen.wait_for("GPU-DELTA", "RSS-DELTA", row(job.pid, "70.0GiB", "-"))
    for change, text in (2 * MIB, "+2.0MiB"), (-2 * MIB, "-2.0MiB"):
        world.gpu.list_process(job.pid, 70 * GIB + change)
        screen.wait_for(row(job.pid, "70.0GiB", text))
    job.touch(30 * MIB)
    screen.wait_for(row(job.pid, "-2.0MiB", "+30MiB"))
    screen.keys("Escape")
    screen.wait_without("DELTA")


def test_an_ended_process_lingers_with_its_peak(world):
    job = world.gpu_job(7 * GIB)
    screen = live(world, size=(100, 24))
    screen.wait_for(row(job.pid, "7.0GiB"))
    world.gpu.list_process(job.pid, GIB)
    screen.wait_for(row(job.pid, "1.0GiB"))
    job.kill()
    world.gpu.unlist_process(job.pid)
    screen.wait_for(row(job.pid, "-", "[ended, peak 7.0GiB]"))
    wait_pids(screen, [], "No process uses a GPU")


def test_an_ended_process_that_is_still_a_zombie_has_one_row(bare_world):
    job = logged_process(4100, GIB)
    zombie = logged_process(4100, 0, state="zombie", kind=None, gpus=[])
    log = log_text(logged_sample(1, [job]), logged_sample(2, [zombie]) | {"ended": [4100]})
    screen = bare_world.tmux("replay", bare_world.new_file(log), "-d", 0.01)
    assert pids(screen.wait_for("2/2", "[zombie]", HINTS)) == [4100]


def test_an_ended_row_says_so_at_80_columns_beside_a_working_process(bare_world):
    working = logged_process(4200, GIB, gpu_percent=0, gpu_idle_seconds=3600)
    log = log_text(logged_sample(1, [logged_process(4100, 7 * GIB), working]),
                   logged_sample(2, [working]) | {"ended": [4100]})
    screen = bare_world.tmux("replay", bare_world.new_file(log), "-d", 0.01)
    assert "[ended" in screen.wait_for("2/2", row(4100, "7.0GiB]"))


def log_of_a_last_spike(world, count):
    ended = list(range(4100, 4100 + count))
    peaks = [{"pid": pid, "gpu_peak_bytes": 7 * GIB} for pid in ended]
    return world.new_file(log_text(logged_sample(1, [logged_process(pid, MIB) for pid in ended]),
                                   logged_sample(2, []) | {"ended": ended, "ended_peaks": peaks}))


def test_many_jobs_that_end_at_once_keep_their_peaks(bare_world):
    text = bare_world.run("replay", log_of_a_last_spike(bare_world, 200), "-b", "-w", 200).stdout
    assert text.count("[ended, peak 7.0GiB]") == 200


def test_an_open_explain_screen_learns_of_the_last_spike(bare_world):
    screen = bare_world.tmux("replay", log_of_a_last_spike(bare_world, 1), "-d", 3600, size=(160, 40))
    screen.wait_for("1/2")
    screen.keys("Enter")
    screen.wait_for("PID 4100")
    screen.keys(".")
    screen.wait_for("its last figures", "peak 7.0GiB")


def test_a_narrow_screen_keeps_what_tells_rows_apart(world):
    job = world.gpu_job(7 * GIB, argv=["/home/alexandra/miniconda3/envs/llm/bin/python", "eval.py"])
    screen = live(world)
    screen.wait_for(" python eval.py")
    job.kill()
    world.gpu.unlist_process(job.pid)
    screen.wait_for("peak 7.0GiB]")
    screen.keys("Enter")
    screen.wait_for(f"PID {job.pid}", "its last figures", "GPU memory")


def test_under_a_gpu_filter_the_table_shows_the_share(world):
    first, second = world.driver.set_gpus(2)
    job = world.gpu_job(10 * GIB, on=first)
    second.list_process(job.pid, 50 * GIB)
    live(world, "-i", 0).wait_for("GPU-SHARE▼", row(job.pid, "10.0GiB"), f"{job.pid} also uses other")


def test_tab_reaches_the_plots_that_do_not_fit(world):
    world.driver.set_gpus(4)
    screen = live(world)
    screen.wait_for(row("GPU 0", "GPU 1", "(Tab) Host"))
    screen.keys("Tab")
    screen.wait_for(row("GPU 2", "GPU 3", "(Tab) Host"))
