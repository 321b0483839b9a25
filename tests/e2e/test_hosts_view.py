"""The overview of several hosts: live through real OpenSSH, and from logs."""

import re

import pytest
from live_view import SAMPLES, answer, log_text, logged_process, logged_sample, row, story, wait_pids
from support.common import GIB, NOBODY
from support.ssh import Lab, running

OPENED = "Esc hosts"


@pytest.fixture
def lab(world):
    return Lab(world)


@pytest.fixture
def servers(lab, make_world):
    """north has 19.2 GiB free on its GPU; south has 2 x 49.2 GiB, and a job of nobody's."""
    north, south = make_world(), make_world()
    north.gpu_job(60 * GIB, ["python3", "pretrain.py"])
    first, second = south.driver.set_gpus(2)
    south.gpu_job(30 * GIB, ["python3", "serve.py"], on=first, user=NOBODY)
    south.gpu_job(30 * GIB, ["python3", "eval.py"], on=second)
    return {"north": lab.add("north", north), "south": lab.add("south", south)}


def wait_hosts(screen, wanted, *texts):
    def names(text):
        table = text.partition("\nHOST")[2].partition("\n\n")[0]
        return re.findall(r"^(\w+) ", table, re.MULTILINE)

    return screen.wait_until(lambda text: names(text) == wanted and all(each in text for each in texts),
                             f"the hosts {wanted} and {texts}")


def start(world, *arguments):
    screen = world.tmux("--hosts", "north,south", "-d", 0.1, *arguments, size=(100, 30))
    screen.wait_for(row("north", "19.2GiB", "root"), row("south", "98.4GiB", "49.2GiB", "nobody,", "root"))
    return screen


def test_the_hosts_are_sorted_and_filtered_and_one_is_opened(world, lab, servers):
    screen = start(world)
    wait_hosts(screen, ["south", "north"], "FREE▼", "0 of 3 GPUs unused, 117.5GiB free")
    screen.keys("N")
    wait_hosts(screen, ["north", "south"], "HOST▲")
    screen.click_on("BEST-GPU")
    wait_hosts(screen, ["south", "north"], "BEST-GPU▼")
    screen.keys("R")
    wait_hosts(screen, ["north", "south"], "BEST-GPU▲")
    answer(screen, "u", "nobody")
    wait_hosts(screen, ["south"], "The matching jobs hold 30.0GiB on 1 host", "nobody's serve.py")

    screen.keys("Enter")
    assert "eval.py" not in screen.wait_for("gpumemtop  south", OPENED, "serve.py")
    screen.keys("k")
    screen.wait_for("Remote hosts are read-only")
    screen.keys("Enter")
    screen.wait_for("For its memory map, run 'gpumemtop explain", "GPU memory 30.0GiB")
    screen.keys("Escape")
    screen.wait_for(OPENED)
    screen.keys("Escape")
    wait_hosts(screen, ["south"], "[user nobody]")
    screen.keys("Escape")
    wait_hosts(screen, ["north", "south"])
    assert screen.quit() == 0
    screen.assert_restored()
    lab.wait_until_nothing_runs(*servers.values())


def test_an_opened_host_has_its_own_past_from_before_it_was_opened(world, servers):
    screen = start(world)
    north = servers["north"].world
    filler = north.gpu_job(19 * GIB, ["python3", "filler.py"])
    screen.wait_for("! GPU 0 is nearly full")
    north.gpu.list_process(filler.pid, GIB)
    screen.wait_for(row("north", "18.2GiB"))
    screen.keys("N", "Enter")
    screen.wait_for("gpumemtop  north", "peak 79.0GiB", "filler.py", "[E: 1 event]")
    screen.keys("Escape")
    wait_hosts(screen, ["north", "south"])
    screen.keys("Down", "Enter")
    assert "[E:" not in screen.wait_for("gpumemtop  south", "serve.py", OPENED)
    screen.keys("Escape")
    wait_hosts(screen, ["north", "south"])
    screen.keys("E")
    screen.wait_for("F north: GPU 0 was nearly full")


def test_a_host_that_dies_keeps_its_figures_with_their_age_and_comes_back(world, servers):
    screen = start(world)
    servers["south"].kill()
    screen.wait_for(re.compile(r"\ds old: connection refused; next try in"), row("south", "98.4GiB"),
                    "0 of 1 GPU unused, 19.2GiB free", "1 host not counted")
    screen.keys("N", "End", "Enter")
    screen.wait_for(re.compile(r"south: \S+ old: connection refused"), "serve.py")
    servers["south"].start()
    screen.keys("r")
    screen.wait_without(" old: ")


def test_r_does_not_wait_out_the_pause_after_a_refused_login(world, lab, make_world):
    lab.add("north", make_world())
    lab.add_silent("mute")
    key = lab.ssh.with_name("key")
    hidden = key.rename(world.new_path("key"))
    screen = world.tmux("--hosts", "north,mute", "--timeout", 3600)
    screen.wait_for("north the login was refused; next try in", "mute  no answer for")
    screen.keys("n")
    screen.wait_for("give it to ssh-add")
    hidden.rename(key)
    screen.keys("Escape")
    screen.wait_for("HOST")
    screen.keys("r")
    screen.wait_for(row("north", "79.2GiB"))
    assert screen.quit() == 0
    lab.wait_until_nothing_runs()


def test_a_pause_holds_every_host_and_a_new_delay_reaches_them(world, servers):
    screen = start(world)
    screen.keys("Z")
    screen.wait_for("PAUSED")
    north = servers["north"].world
    north.gpu_job(9 * GIB)
    north.driver.wait_for_readings(5)
    screen.keys("N")
    screen.wait_for("HOST▲", row("north", "19.2GiB"))
    screen.keys("Z")
    screen.wait_for(row("north", "10.2GiB"))
    answer(screen, "d", "0.2")
    screen.wait_until(lambda _: any(b"--delay=0.2" in north.path(f"/proc/{pid}/cmdline").read_bytes()
                                    for pid in running(north, "gpumemtop")), "the new delay")


def test_the_settings_file_may_name_the_hosts_for_the_live_view_only(world, servers):
    config = world.config_home / "gpumemtop/config"
    config.parent.mkdir()
    config.write_text("hosts = north, south  # the lab\nuser = someone-there\n")
    screen = world.tmux()
    screen.wait_for("2 hosts", "No GPU process matches")
    screen.keys("W")
    screen.wait_for("Saved the settings")
    assert config.read_text().startswith("hosts = north, south  # the lab\n")
    job = world.gpu_job(argv=["local-job"])
    for arguments in ["--hosts", "none"], ["-p", job.pid]:
        world.tmux("-u", "root", *arguments).wait_for("local-job")
    assert " " not in world.run("fit", "1G").stdout


def steady(number):
    return logged_sample(number, [logged_process(4300, 10 * GIB, command="python3 steady.py")]) | {
        "hostname": "node8"}


@pytest.fixture(params=["one log", "a log for each host"])
def logs(bare_world, request):
    numbers = range(1, SAMPLES + 1)
    if request.param == "one log":
        return [bare_world.new_file(log_text(*(make(each) for each in numbers for make in (story, steady))))]
    plain, compressed = bare_world.new_file(log_text(*map(story, numbers))), "node8.log.zst"
    bare_world.run("replay", "-", "--output", compressed, stdin=log_text(*map(steady, numbers)))
    return [plain, compressed]


def test_a_replay_of_several_hosts_opens_as_the_overview(bare_world, logs):
    screen = bare_world.tmux("replay", *logs, "-d", 0.01, size=(100, 30))
    wait_hosts(screen, ["node8", "node7"], "RECORDING  2 hosts", "200/200 end", "! PID 4100 is dead")
    screen.keys("P")
    screen.wait_for("The peak of all hosts together", "00:00:00  121/200",
                    row("node7", "9.5GiB", "ana,", "ben"))
    screen.keys(".")
    screen.wait_for("00:00:01  123/200", row("node7", "33.5GiB"))
    screen.keys("Enter")
    wait_pids(screen, [4300], "RECORDING  node8", OPENED, "steady.py")
    # Its plot has all of its 61 samples so far, two to a cell.
    screen.wait_for(" ⠐" + 30 * "⠒" + " ")
    screen.keys("Escape")
    wait_hosts(screen, ["node8", "node7"])
    screen.keys(")")
    screen.wait_for("O node7: ")


def test_a_report_adds_up_the_hosts(bare_world, logs):
    found = bare_world.run("report", *logs, "--format", "json").json()
    node7 = log_text(*map(story, range(1, SAMPLES + 1)))
    alone = bare_world.run("report", "-", "--format", "json", stdin=node7)
    ana, ana_on_node7 = found["users"][0], alone.json()["users"][0]
    assert ana["gpu_byte_seconds"] == ana_on_node7["gpu_byte_seconds"] + 10 * GIB * (SAMPLES - 1)
    assert ana["peak_bytes"] == ana_on_node7["peak_bytes"] + 10 * GIB


def test_a_report_can_be_of_some_of_the_hosts(bare_world, logs):
    result = bare_world.run("report", *logs, "--hosts", "node[8-9]", "--table", "users")
    assert result.stdout.splitlines()[1:] == [f"ana,{990 * GIB},,{10 * GIB},0.275,,{990 * GIB},0"]
    assert "no sample of host 'node9'" in result.stderr and "node8'" not in result.stderr
    assert bare_world.run("report", *logs, "--hosts", "node9").status == 1


def test_the_timeline_does_not_rise_when_an_empty_host_drops_out(bare_world):
    empty = [logged_sample(number, []) | {"hostname": "empty"} for number in range(1, 20)]
    full = [logged_sample(number, [logged_process(4100, 79 * GIB)]) for number in range(1, 40)]
    screen = bare_world.tmux("replay", *(bare_world.new_file(log_text(*each)) for each in (empty, full)))
    screen.wait_for(re.compile("^23:59:00 ▄+ 23:59:38$", re.MULTILINE))


def test_a_report_of_many_gpus_has_a_plot_for_each_host(bare_world):
    def sample(number, host):
        one = steady(number)
        return one | {"hostname": host, "gpus": [one["gpus"][0] | {"index": index, "uuid": f"GPU-{index}"}
                                                 for index in range(9)]}

    log = bare_world.new_file(log_text(*(sample(number, host) for number in (1, 2) for host in "ab")))
    text = bare_world.run("report", log).stdout
    assert "a, 9 GPUs together: mean 90.0GiB" in text and "b GPU 8" not in text
    assert "b GPU 8" in bare_world.run("report", log, "--all").stdout


def test_a_log_of_several_hosts_as_csv_can_name_them(bare_world, logs):
    arguments = "replay", *logs, "--table", "gpus", "-n", 2
    assert "add --columns +host" in bare_world.run(*arguments).stderr
    result = bare_world.run(*arguments, "--columns", "+host")
    assert [line.split(",")[1] for line in result.stdout.splitlines()] == ["host", "node7", "node8"]
    assert result.stderr == ""
