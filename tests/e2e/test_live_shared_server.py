"""The live view of a server that several people share. It takes seconds to set up, so the tests are long."""

import re

from live_view import answer, bar, live, looks, meter, pids, row, table, wait_pids
from support.shared_server import USERS, shared_server

ROOT_HINT = "that needs root"


def view_as(world, user, *arguments, **options):
    return live(world, "-d", 0.5, *arguments, user=USERS[user], **options)


def user_cell(text, job):
    return re.search(rf"^ *{job.pid} +(\S+)", table(text), re.MULTILINE)[1]


def test_one_small_screen_says_whose_the_memory_is_what_they_run_and_what_is_idle(world):
    server = shared_server(world)
    rank, own_rank = server.pretrain.children[0], server.finetune.children[0]
    notebooks = [job.pid for job in server.notebooks.children]
    screen = view_as(world, "ana")
    screen.wait_for(ROOT_HINT)
    text = screen.wait_for(
        row("GPU", "8 x H100 80GB HBM3", "USED", "FREE", "TOTAL", "BUSY", "OWNERS"),
        meter(0, "61.4GiB", "98%", "bob"), meter(4, "93%", "researcher02", "ana"),
        meter(5, "96%", "ana", "researcher01"), meter(6, "20%", "chen"), meter(7, "0%", "free"),
        row("PID", "USER", "GPU%", "RSS", "VIRT", "UVA", "COMMAND"),
        row(rank.pid, "bob", "61.4GiB", 98, "pretrain.py", "+4"),
        row(own_rank.pid, "ana", "finetune.py", "+4"),
        row(server.llama.children[0].pid, "vllm serve"), "GPU 4 is nearly full", "\n1/25 ")
    assert text.count("H100") == 1
    assert not set(pids(text)) & {worker.pid for worker in server.workers}

    # It takes 10 seconds for a process to count as idle, and as long for the hint to go.
    screen.wait_for(row(notebooks[0], "chen", "42.0GiB", "idle"), meter(6, "□ chen"))
    screen.wait_without(ROOT_HINT)
    screen.keys("L")
    screen.wait_until(lambda text: pids(text)[:4] == [*notebooks, rank.pid], "the notebooks to come first")
    text = screen.wait_for(row("IDLE▼", "RSS", "VIRT", "UVA"), re.compile(rf"{notebooks[0]} .* >\d+[sm] "))
    assert table(text).count(" >") == len(notebooks)
    assert [label for label in range(8) if "□" in bar(text, label)] == [6]
    screen.keys("Enter")
    screen.wait_for(f"PID {notebooks[0]}  chen")
    screen.keys("Escape")
    screen.wait_for("IDLE▼")
    screen.keys("n")
    assert "COMMAND" not in screen.wait_for(ROOT_HINT, "Esc back")
    screen.keys("Escape")
    assert ROOT_HINT not in screen.wait_for("COMMAND")


def test_groups_and_filters_tell_the_users_and_their_jobs_apart(world):
    server = shared_server(world)
    screen = view_as(world, "ana", "--group-by", "user")
    screen.wait_for(meter(7, "free"), row("▸", "bob", "245.0GiB"), row("▸", "ana", "62.3GiB"),
                    row("▸", "chen", "47.9GiB"), row("▸", "61.6GiB", "researcher02"),
                    row("▸", "29.0GiB", "researcher01"))
    screen.keys("g", "g", "g")
    screen.wait_for("[by job]", row("▸", "bob", "0-3", "245.0GiB", "pretrain.py --lr"),
                    row("▸", "ana", "4,5", "62.3GiB", "finetune.py"),
                    *(re.compile(rf"▸ +chen .* {size} .* ipykernel") for size in ("42.0GiB", "5.1GiB")))

    screen.keys("g", "g", "g")
    answer(screen, "i", "6")
    engine, run = server.qwen.children[0], server.sweep.children[-1]
    text = screen.wait_for("[GPU 6]", row(engine.pid), row(run.pid, "train_cifar.py"))
    assert user_cell(text, engine).endswith("02") and user_cell(text, run).endswith("01")

    screen.keys("Escape")
    screen.wait_without("[GPU 6]")
    answer(screen, "/", "qwen2.5")
    wait_pids(screen, [engine.pid], "vllm serve Qwen")
    screen.resize(160, 24)
    screen.wait_for(row(engine.pid, "VLLM::EngineCore of vllm serve"))


def test_each_owner_has_one_colour_and_one_shape_and_the_users_own_rows_are_bold(world):
    server = shared_server(world)
    other_rank, own_rank = server.pretrain.children[1], server.finetune.children[0]
    screen = view_as(world, "ana", size=(120, 35))
    screen.wait_for(meter(6, "chen", "researcher01"), row(own_rank.pid, "finetune.py"))
    screen.keys("Z")
    screen.wait_for("PAUSED")
    text = screen.screen(colors=True)

    def colour(*wanted):
        look, = looks(text, *wanted)
        return look.color

    ana, bob = colour(str(own_rank.pid), "ana"), colour(str(other_rank.pid), "bob")
    assert colour("78.5GiB", "●●●") == colour("78.5GiB", "● ana") == ana
    assert colour("51.7GiB", "■■■") == colour("51.7GiB", "■ ana") == ana
    assert colour("61.4GiB", "■■■") == colour("61.4GiB", "■ bob") == bob
    others = {colour("70.6GiB", user) for user in ("chen", "researcher01", "researcher02")}
    assert len({None, ana, bob, *others}) == 1 + len(USERS)
    assert {look.bold for look in looks(text, str(own_rank.pid), "finetune.py")} == {True}
    assert {look.bold for look in looks(text, str(other_rank.pid), "pretrain.py")} == {False}
    assert screen.quit() == 0

    for arguments in ["--no-color"], ["--no-color", "--ascii"]:
        screen = view_as(world, "ana", *arguments)
        owners = re.compile(r"93% +(\S) researcher02 +(\S) ana")
        text = screen.wait_for(owners)
        larger, smaller = (bar(text, 4).count(shape) for shape in owners.search(text).groups())
        assert larger > smaller > len(bar(text, 4)) / 3
        assert text.isascii() == ("--ascii" in arguments)
        assert screen.quit() == 0
