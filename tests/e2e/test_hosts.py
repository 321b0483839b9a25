"""--hosts through real OpenSSH: batch mode, fit, and what is left afterwards."""

import csv
import io
import re
import signal
import time

import pytest
from live_view import log_text, logged_process, logged_sample
from support.common import GIB, wait_until
from support.logs import RELEASED_LOG
from support.process import begun_at, by_pid
from support.ssh import Lab, make_key, running, write_script

JSON = "--format", "json"


@pytest.fixture
def lab(world):
    return Lab(world)


@pytest.fixture
def add_host(lab, make_world):
    return lambda name, *settings, **options: lab.add(name, make_world(), *settings, **options)


def wait_for_host(stream, name):
    now = time.time()
    return stream.until(lambda sample: sample["hostname"] == name and begun_at(sample) > now)


def test_one_log_has_every_host_under_the_name_that_it_was_given(world, add_host):
    jobs = {name: add_host(name).world.gpu_job(size * GIB) for name, size in (("a", 3), ("b", 5))}
    hosts = world.new_file("# the lab\r\na slots=8\r\nroot@b\r\n")
    result = world.run("--hosts", f"@{hosts}", "-n", 3, "-d", 0.05, *JSON, "--log", "lab.log.zst")
    assert result.status == 0
    assert sorted(sample["hostname"] for sample in result.samples()) == 3 * ["a"] + 3 * ["root@b"]
    for sample in result.samples():
        name, size = {"a": ("a", 3), "root@b": ("b", 5)}[sample["hostname"]]
        assert by_pid(sample)[jobs[name].pid]["gpu_bytes"] == size * GIB
    assert world.run("replay", "lab.log.zst", *JSON).samples() == result.samples()
    report = world.run("report", "lab.log.zst", *JSON).json()
    peaks = {gpu["hostname"]: gpu["peak_used_bytes"] for gpu in report["gpus"]}
    assert peaks == {"a": 3 * GIB, "root@b": 5 * GIB}


@pytest.mark.parametrize("table", ["processes", "gpus", "groups", "host"])
def test_every_csv_table_names_the_host(world, add_host, table):
    add_host("a").world.gpu_job()
    result = world.run("--hosts", "a", "-n", 1, "--table", table)
    header, row = csv.reader(io.StringIO(result.stdout))
    local = world.run("-n", 1, "--table", table).stdout.splitlines()[0].split(",")
    assert header == ["time", "host", *local[1:]] and row[1] == "a" and len(row) == len(header)


def test_each_failure_is_named_once_and_the_other_hosts_go_on(world, lab, add_host):
    add_host("good")
    add_host("password", "PubkeyAuthentication no", "PasswordAuthentication yes")
    add_host("keyless", "AuthorizedKeysFile none")
    add_host("stranger", is_known=False)
    lab.trust(add_host("changed", is_known=False), make_key(world.new_path("key")))
    add_host("bare").program.unlink()
    add_host("newer").run_instead("""echo '{"schema":2}'; sleep 60""")
    known_before = lab.known_hosts.read_text()
    reasons = {"password": "the login needs a password", "keyless": "the login was refused",
               "stranger": "unknown host key", "changed": "the host key has changed",
               "bare": "gpumemtop is not installed there", "down": "connection refused",
               "newer": "its samples cannot be read (schema 2 is newer"}
    result = world.run("--hosts", ",".join(["good", *reasons]), "-n", 40, "-d", 0.05, *JSON)
    assert result.status == 1 and [sample["hostname"] for sample in result.samples()] == 40 * ["good"]
    for name, reason in reasons.items():
        assert f"gpumemtop: {name}: {reason}" in result.stderr and result.stderr.count(f" {name}: ") == 1
    assert lab.known_hosts.read_text() == known_before


def test_a_host_that_never_answers_holds_up_no_other(world, lab, add_host):
    add_host("good")
    lab.add_silent("mute")
    add_host("stuck").run_instead("sleep 600")
    stream = world.stream("--hosts", "mute,stuck,good", "--timeout", 3600)
    assert {stream.next()["hostname"] for _ in range(10)} == {"good"}
    assert stream.stop().status == 0


def test_the_timeout_ends_a_connection_and_a_command_that_say_nothing(world, lab):
    lab.add_silent("mute")
    result = world.run("--hosts", "mute", "-n", 1, "--timeout", 8)
    assert result.status == 3 and "mute: connection timed out" in result.stderr
    write_script(lab.ssh, "sleep 600")
    assert "a: no sample came in time" in world.run("--hosts", "a", "-n", 1, "--timeout", 0.1).stderr
    lab.wait_until_nothing_runs()


def test_a_server_that_is_killed_in_mid_stream_is_found_again(world, add_host):
    add_host("steady")
    victim = add_host("victim")
    stream = world.stream("--hosts", "steady,victim", "--log", "lab.log")
    wait_for_host(stream, "victim")
    victim.kill()
    stream.stderr.wait_for(b"victim: connection lost")
    stream.stderr.wait_for(b"victim: connection refused")
    wait_for_host(stream, "steady")
    wait_until(lambda: not running(victim.world, "gpumemtop"), "the remote program to end")
    victim.start()
    wait_for_host(stream, "victim")
    assert "victim: connected" in stream.stop().stderr
    assert world.run("replay", "lab.log", *JSON).stderr == ""


def test_a_host_that_freezes_is_connected_again(world, add_host):
    host = add_host("a")
    stream = world.stream("--hosts", "a", "--timeout", 4)
    stream.next()
    for pid in running(host.world, "gpumemtop"):
        host.world.kill(pid, signal.SIGSTOP)
    stream.stderr.wait_for(b"a: its samples stopped coming")
    wait_for_host(stream, "a")
    assert host.logins >= 2


def test_being_suspended_for_longer_than_the_timeout_costs_no_connection(world, add_host):
    host = add_host("a")
    stream = world.stream("--hosts", "a", "--timeout", 8, delay=0.5)
    stream.next()
    stream.signal(signal.SIGSTOP)
    logins = host.logins
    # That takes 7 s, and a host may be silent for 6.
    host.world.driver.wait_for_readings(15)
    stream.signal(signal.SIGCONT)
    wait_for_host(stream, "a")
    assert host.logins == logins and "stopped coming" not in stream.stop().stderr


def test_a_failure_on_the_way_is_told_from_one_of_the_host(world, lab, add_host):
    add_host("gateway")
    lab.configure("behind-dead", "ProxyJump dead-gateway")
    lab.configure("dead-behind", "ProxyJump gateway")
    errors = world.run("--hosts", "behind-dead,dead-behind", "-n", 1).stderr
    assert "behind-dead: jump host or proxy: connection refused" in errors
    assert "dead-behind: connection refused" in errors


def test_a_banner_and_a_chatty_shell_cost_no_sample(world, lab, make_world):
    remote = make_world()
    noise = "echo 'Welcome {you}'; echo 'stty: no tty' >&2; printf 'no newline'"
    (remote.folder / ".bashrc").write_text(noise)
    lab.add("a", remote, f"Banner {remote.new_file('Permission denied (to strangers)')}")
    result = world.run("--hosts", "a", "-n", 1, "-d", 3600, *JSON)
    assert (result.status, result.json()["hostname"]) == (0, "a") and "gpumemtop: a:" not in result.stderr


def test_the_log_of_the_first_release_works_as_a_hosts_output(world, add_host):
    # That release refuses any option that it does not know.
    add_host("old").run_instead(f"""
        for option; do
            case $option in
            --format=json | --delay=* | --poll=* | --all | --columns=+pss) ;;
            *) exit 2 ;;
            esac
        done
        while head -n 1 {RELEASED_LOG}; do sleep 0.1; done""")
    sample = world.sample("--hosts", "old", "--poll", 0.1, "--all", "--group-by", "job")
    assert by_pid(sample)[730]["gpu_bytes"] == 14703132672
    result = world.run("fit", "--hosts", "old", "--index", "100G")
    assert result.stdout == "old 0\n" and "too old to tell" in result.stderr


def send_for_ever(server, sample):
    server.run_instead(f"while cat {server.world.new_file(log_text(sample))}; do sleep 0.05; done")


def test_a_hosts_own_clock_name_and_escapes_do_not_reach_the_log(world, add_host):
    process = logged_process(4100, GIB, command="train \x1b]0;owned\x07")
    send_for_ever(add_host("a"), logged_sample(1, [process]) | {"hostname": "b", "delay_seconds": 86400})
    before = time.time()
    result = world.run("--hosts", "a", "-n", 1, *JSON)
    sample = result.json()
    assert (sample["hostname"], sample["delay_seconds"]) == ("a", 1)
    assert before - 0.001 <= begun_at(sample) <= time.time()
    # By the host's clock, it started at 20:00, and the sample is from 23:59.
    started_at = begun_at({"time": sample["processes"][0]["start_time"]})
    assert begun_at(sample) - started_at == pytest.approx(4 * 3600 - 60, abs=0.001)
    assert "\\u001" not in result.stdout.lower()
    assert re.search("a: its clock is .* (behind|ahead of) ours", result.stderr)


def test_a_sample_of_thousands_of_processes_gets_through(world, add_host):
    send_for_ever(add_host("a"), logged_sample(1, [logged_process(pid, 0) for pid in range(1, 5001)]))
    assert len(world.sample("--hosts", "a")["processes"]) == 5000


def test_a_host_that_floods_us_is_cut_off_or_slowed_and_the_others_go_on(world, add_host):
    add_host("good")
    add_host("endless").run_instead("exec cat /dev/zero")
    add_host("loud").run_instead("exec yes >&2")
    stream = world.stream("--hosts", "endless,loud,good")
    stream.stderr.wait_for(b"endless: its samples cannot be read (a line is over the limit")
    wait_for_host(stream, "good")
    assert stream.stop().status == 0


@pytest.mark.parametrize("arguments", [["-b", "-d", 3600], ["fit", "--wait", "79G"]], ids=["batch", "fit"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_nothing_keeps_running_on_either_side(world, lab, add_host, arguments, number):
    host = add_host("a")
    host.world.gpu_job(40 * GIB)
    lab.configure("a", "ControlMaster auto", f"ControlPath {world.folder}/shared", "ControlPersist yes")
    process = world.start("--hosts", "a", *arguments)
    if "fit" in arguments:
        process.stderr.wait_for(b"does not fit yet")
    else:
        process.stdout.wait_for(b"train.py")
    assert running(host.world, "gpumemtop") and running(world, "ssh")
    ends_well = number == signal.SIGINT and "fit" not in arguments
    assert process.stop(number).status == (0 if ends_well else -number)
    lab.wait_until_nothing_runs(host)


def test_a_proxy_command_that_hangs_is_ended_too(world, lab):
    lab.configure("a", "ProxyCommand sleep 600")
    stream = world.stream("--hosts", "a", "--timeout", 3600)
    wait_until(lambda: running(world, "sleep"), "the proxy to start")
    assert stream.stop().status == 3
    lab.wait_until_nothing_runs()


def test_the_users_configuration_decides_the_way_but_opens_no_port_and_runs_no_command(world, lab, add_host):
    gateway = add_host("gateway")
    add_host("inner")
    lab.configure("inner", "ProxyJump gateway", "RequestTTY force", "RemoteCommand tmux", "LogLevel QUIET",
                  f"LocalForward {world.folder}/forwarded 127.0.0.1:9")
    stream = world.stream("--hosts", "inner")
    assert stream.next()["hostname"] == "inner"
    assert gateway.logins == 1 and not (world.folder / "forwarded").exists()


def test_a_shared_connection_gets_past_a_login_that_we_could_not_make(world, lab, add_host):
    host = add_host("a")
    lab.configure("a", f"ControlPath {world.folder}/shared")
    master = world.start("-M", "-N", "a", program=lab.ssh)
    wait_until((world.folder / "shared").exists, "the shared connection")
    (lab.ssh.parent / "key").unlink()
    assert world.sample("--hosts", "a")["hostname"] == "a"
    wait_until(lambda: not running(host.world, "gpumemtop"), "the remote program to end")
    assert master.poll() is None


def test_a_port_and_a_remote_command_can_be_given(world, lab, add_host):
    host = add_host("a")
    host.program.rename(host.world.folder / "elsewhere")
    lab.configure("a", "Port 9")
    result = world.run("fit", "--hosts", "a:2222", "--remote-command", "~/elsewhere", "--index", "1G")
    assert result.stdout == "ssh://a:2222 0\n"


def test_fit_names_the_host_and_its_gpus(world, add_host):
    add_host("small")
    large = add_host("large").world
    gpus = large.driver.set_gpus(3)
    large.gpu_job(70 * GIB, on=gpus[0])
    large.gpu_job(GIB, on=gpus[1])

    def fit(*arguments):
        return world.run("fit", "--hosts", "small,large,down", *arguments, env={"CUDA_VISIBLE_DEVICES": ""})

    assert fit("--count", 2, "20G").stdout == f"large {gpus[2].uuid},{gpus[1].uuid}\n"
    assert fit("--count", 2, "--index", "20G").stdout == "large 2,1\n"
    refused = fit("--count", 3, "20G")
    assert (refused.status, refused.stdout) == (1, "")
    assert "it fits on no host; large comes closest" in refused.stderr
    assert "large: memory in use there: 70.0GiB by PID" in refused.stderr
    found = fit("--count", 3, "20G", *JSON).json()
    assert (found["fits"], found["hostname"], found["uuids"]) == (False, "large", [])
    hosts = [(host["hostname"], host["fits"], host["message"], len(host["gpus"])) for host in found["hosts"]]
    assert hosts == [("large", False, None, 3), ("small", False, None, 1),
                     ("down", None, "connection refused", 0)]


def test_fit_does_not_wait_for_a_silent_host_nor_for_what_could_never_fit(world, lab, add_host):
    add_host("a")
    lab.add_silent("mute")
    result = world.run("fit", "--hosts", "mute,a", "--timeout", 100, "--index", "1G")
    assert result.stdout == "a 0\n" and "mute is left out: no answer for" in result.stderr
    assert world.run("fit", "--hosts", "a,down", "--wait", "1T").status == 1
    add_host("stranger", is_known=False)
    assert world.run("fit", "--hosts", "stranger", "--wait", "1G").status == 3


def test_fit_waits_for_a_host_that_is_rebooting(world, add_host):
    host = add_host("a")
    host.kill()
    fit = world.start("fit", "--hosts", "a", "--wait", "--index", "1G")
    fit.stderr.wait_for(b"does not fit yet")
    host.start()
    assert fit.wait().stdout == "a 0\n"


def test_fit_waits_until_a_gpu_is_idle_somewhere(world, add_host):
    hosts = [add_host(name).world for name in "ab"]
    for host in hosts:
        host.gpu.utilization = 90
    fit = world.start("fit", "--hosts", "a,b", "--idle", "--wait", "--index", "1G")
    fit.stderr.wait_for(b"does not fit yet")
    hosts[1].gpu.utilization = 0
    assert fit.wait().stdout == "b 0\n"


def test_without_a_terminal_the_overview_is_printed_once(world, add_host):
    add_host("a").world.gpu_job(60 * GIB)
    result = world.run("--hosts", "a", "--ascii")
    assert result.status == 0
    assert re.search(r"^a +\|{4,5}\.{1,2} +19.2GiB +root ", result.stdout, re.MULTILINE)
    result = world.run("--hosts", "down")
    assert result.status == 3 and "down  connection refused" in result.stdout


def test_without_ssh_it_says_so(bare_world):
    result = bare_world.run("--hosts", "a", "-n", 1, env={"PATH": "/nowhere"})
    assert result.status == 3 and "a: ssh is not installed here" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["--hosts=-oProxyCommand=id"], "is not a host name"), (["--hosts", "a;id"], "is not a host name"),
    (["--hosts", ""], "names no host"), (["--hosts", "@absent"], "cannot read absent"),
    (["--hosts", "a", "-p", 1], "--pid does not apply"),
    (["--hosts", "a", "--format", "prometheus"], "no metrics"),
    (["--remote-command", "x"], "only with --hosts"),
    (["replay", "--hosts", "a", "x"], "does not apply to replay"),
], ids=str)
def test_a_wrong_command_line_starts_no_ssh(bare_world, arguments, cause):
    write_script(bare_world.folder / "ssh", f"touch {bare_world.folder}/started")
    result = bare_world.run(*arguments, env={"PATH": f"{bare_world.folder}:/bin"})
    assert result.status == 2 and cause in result.stderr and not (bare_world.folder / "started").exists()
