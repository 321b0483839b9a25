"""Every build opens the files that version 0.2 wrote, and writes all that they hold. It may write more."""

import csv
import json
import re
import tomllib
from pathlib import Path

import pytest
from support.common import GIB, ROOT
from support.ssh import write_script

RELEASED = tomllib.loads((Path(__file__).parent / "interface-0.2.toml").read_text())
FILES = ROOT / "tests/data/0.2"
LOG = FILES / "lab.jsonl"
# Its sentences are for people.
PROSE = "message"


def within(released, now):
    """What `now` has under the keys of `released`."""
    if isinstance(released, dict):
        return {key: released[key] if key == PROSE and key in now else within(value, now.get(key, "missing"))
                for key, value in released.items()}
    if isinstance(released, list) and len(released) == len(now):
        return [within(*pair) for pair in zip(released, now)]
    return now


def last_line_of(host):
    return [line for line in LOG.read_text().splitlines() if json.loads(line)["hostname"] == host][-1] + "\n"


@pytest.mark.parametrize("command, options", RELEASED["options"].items(), ids=list(RELEASED["options"]))
def test_a_command_accepts_its_new_options(bare_world, command, options):
    result = bare_world.run(*([] if command == "watch" else [command]), *options, "--help")
    assert (result.status, result.stderr) == (0, "")


def test_the_new_keys_and_columns_are_listed(bare_world):
    keys = " ".join(re.findall(r"(?m)^(.*)\t", bare_world.run("--list-keys").stdout)).split()
    assert set(RELEASED["keys"]) <= set(keys)
    assert set(RELEASED["columns"]) <= set(re.findall(r"(?m)^\w+", bare_world.run("--list-columns").stdout))


@pytest.mark.parametrize("name", ["lab.jsonl", "lab.log.zst"])
def test_a_log_opens_whole(bare_world, name):
    released = [json.loads(line) for line in LOG.read_text().splitlines()]
    # With a sort order, each sample is read and written anew, not copied.
    result = bare_world.run("replay", FILES / name, "--format", "json", "--sort", "gpu_mem")
    assert result.stderr == "" and within(released, result.samples()) == released


@pytest.mark.parametrize("name", ["lab.jsonl", "lab.log.zst"])
def test_a_log_gives_the_same_report(bare_world, name):
    released = json.loads((FILES / "report.json").read_text())
    assert within(released, bare_world.run("report", FILES / name, "--format", "json").json()) == released


@pytest.mark.parametrize("name", ["processes", "gpus", "groups", "host", "report-users", "report-gpus",
                                  "report-jobs", "report-events"])
def test_a_csv_table_starts_with_the_same_fields(bare_world, name):
    table = name.removeprefix("report-")
    command = ["replay", "--columns", "+host"] if table == name else ["report"]
    now = bare_world.run(*command, LOG, "--table", table).stdout.splitlines()
    released = (FILES / f"{name}.csv").read_text().splitlines()
    assert f"{now[0]},".startswith(f"{released[0]},")
    rows = list(csv.DictReader(released))
    assert within(rows, list(csv.DictReader(now))) == rows


def test_the_metrics_keep_their_series(bare_world):
    now = bare_world.run("replay", "-", "--format", "prometheus", stdin=last_line_of("north")).stdout
    released = re.findall(r"(?m)^(?!# HELP).+$", (FILES / "metrics.prom").read_text())
    assert set(released) <= set(now.splitlines())


def give_ssh_that_repeats_the_log(world):
    """It writes the arguments that it was given for each host to a file of that host's name."""
    lines = {host: world.new_file(last_line_of(host)) for host in ("north", "root@south")}
    cases = "".join(f'*" -- {host} "*) echo "$*" >{host}; while cat {line}; do sleep 0.2; done ;;\n'
                    for host, line in lines.items())
    write_script(world.folder / "ssh", f'case "$*" in\n{cases}esac; exit 255')
    world.env["PATH"] = f"{world.folder}:{world.env['PATH']}"


def test_fit_on_hosts_keeps_its_keys(bare_world):
    give_ssh_that_repeats_the_log(bare_world)
    released = json.loads((FILES / "fit.json").read_text())
    now = bare_world.run("fit", "--hosts", "north,root@south,down", "--format", "json", "30G").json()
    assert released["size_bytes"] == 30 * GIB and within(released, now) == released


def test_the_settings_still_hold(bare_world):
    give_ssh_that_repeats_the_log(bare_world)
    screen = bare_world.tmux("--config", FILES / "settings", size=(200, 30))
    screen.wait_for("2 hosts", "every 2.5s", "bob", "14.5GiB")
    screen.keys("N", "Enter")
    screen.wait_for("IDLE▼", "0.9GiB reserved", "HOST", "JOB-COMMAND", "ELAPSED")
    assert "ConnectTimeout=23 -- north ~/bin/gpumemtop" in (bare_world.folder / "north").read_text()
