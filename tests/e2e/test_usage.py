"""The command line: values as people type them, and one line for each mistake."""

import re
import shlex

import pytest

from support.common import GIB, NOBODY
from support.process import by_pid

MISTAKES = {
    "--bogus": "unknown option '--bogus'",
    "-bx": "unknown option '-x'",
    "explian 1": "unknown command 'explian'",
    "-- stray": "unexpected argument 'stray'",
    "-d": "--delay needs a value",
    "--format": "--format needs a value",
    "-d 0": "the shortest interval is 0.01",
    "-d 0.009": "the shortest interval is 0.01",
    "-d -1": "expected seconds",
    "-d nan": "--delay 'nan'",
    "-d inf": "--delay 'inf'",
    "-d 0,5": "such as 0.5",
    "-d ''": "expected seconds",
    "--poll fast": "--poll 'fast'",
    "-n 0": "from 1 up",
    "-n -3": "from 1 up",
    "-n 1.5": "whole number",
    "-n 99999999999999999999": "whole number",
    "-w wide": "--width 'wide'",
    "--format xml": "text, csv, json or prometheus",
    "--format json --table gpus": "only to --format csv",
    "--table cpus": "processes, gpus",
    "--output ''": "expected a file name",
    "-o size": "no such column",
    "--columns pid,size": "no column 'size'",
    "--columns ,": "expected columns",
    "--group-by pod": "job, user or container",
    "--units TiB": "KiB, MiB or GiB",
    "--tree=maybe": "yes or no",
    "-p 0": "expected process IDs",
    "-p ''": "expected process IDs",
    "-p 12,abc": "expected process IDs",
    "-p 4294967297": "expected process IDs",
    "-u no-such-person": "no such user",
    "-u root,no-such-person": "'no-such-person': no such user",
    "-i first": "indices or UUIDs",
    "-i ''": "indices or UUIDs",
    "-i 0,1": "--gpu '1': no such GPU",
    "-i GPU-00000000": "no such GPU",
    f"-F {'x' * 1000}": "too long",
    "--format 'a\nb\x1b[2J'": "'a b\ufffd[2J'",
    "--count 2": "--count does not apply",
    "explain": "one PID",
    "explain 1 2": "one PID",
    "explain python": "'python' is not a process ID",
    "explain 0": "not a process ID",
    "explain 1 --format csv": "text and json",
    "fit": "takes a size",
    "fit 20": "ambiguous",
    "fit 1,5G": "ambiguous",
    "fit 20X": "unit",
    "fit lots": "a number and a unit",
    "fit 99999999P": "too large",
    "fit --count 0 1G": "from 1 up",
    "fit -i 3 1G": "no such GPU",
    "fit --tree 1G": "--tree does not apply to fit",
    "probe 0": "unexpected argument '0'",
    "replay": "replay takes one or more files",
    "report": "report takes one or more files",
    "replay -b -d 5 a": "--delay does not apply",
    "replay --poll 1 a": "--poll does not apply to replay",
    "replay --output a.zst --keep 1d b": "--keep does not apply to replay",
    "report --format prometheus a": "text, json and csv",
    "report --table processes a": "users, gpus",
    "report --since someday a": "--since 'someday': expected a time such as 03:00",
    "report --until 3 a": "a number needs a unit",
    "report --since 2h --until 3h /dev/null": "which is after --until",
    "report --output a.zst b": "only a JSON log can be compressed",
    "--format csv --output a.zst": "only a JSON log can be compressed",
    "--since 2h": "--since does not apply",
    "--log -": "expected a file name",
    "--keep 30d": "such as --output gpu.log.zst",
    "--keep 30d --log a --output b.zst": "such as --log gpu.log.zst",
    "--output a.zst --keep 30": "with its unit",
    "--output a.zst --keep +30": "with its unit",
    "--output a.zst --keep 0d": "at least a second",
    "--output a.zst --keep 10G": "expected a time",
    "--output a.zst --keep 6m": "m is ambiguous",
    "--output a.zst --keep 500M": "m is ambiguous",
}


def test_wrong_usage_gets_one_line_with_the_cause(bare_world):
    for line, cause in MISTAKES.items():
        result = bare_world.run(*shlex.split(line))
        assert (result.status, result.stdout) == (2, ""), line
        assert re.fullmatch(r"gpumemtop: .{1,150}\n", result.stderr) and cause in result.stderr, line


def test_delays_are_accepted_as_people_type_them(bare_world):
    for line, seconds in {"-d0.5": 0.5, "-d .5": 0.5, "--delay=2": 2, "-d 2s": 2, "-d 250ms": 0.25,
                          "-d '5 min'": 300, "-d 1e-2": 0.01, "-d ' 3 '": 3, "-d 9 -d 4": 4,
                          "-bd 7": 7, "--del 6": 6}.items():
        assert bare_world.sample(*shlex.split(line))["delay_seconds"] == seconds, line


def test_lists_are_accepted_as_people_type_them(world):
    gpus = world.driver.set_gpus(3)
    a, b = (world.gpu_job(on=gpu).pid for gpu in (gpus[0], gpus[2]))
    world.gpu_job(on=gpus[1])
    for arguments in [
        ["-p", f"{a}, {b},"], ["-p", f"{a} {b}"], ["-p", f"{a}\n{b}\n"], ["-p", a, "-p", b, "-p", a],
        ["-i", 0, "-i", 2], ["-i", "0, 2"], ["-i", "2 0"],
        ["-i", f"{gpus[0].uuid.upper()},{gpus[2].uuid[:12]}"],
        ["-i", f"0,{gpus[2].uuid.removeprefix('GPU-')}"],
    ]:
        assert list(by_pid(world.sample(*arguments))) == [a, b], arguments


def test_columns_and_users_that_are_given_twice_add_up(world):
    header = world.run("-n", 1, "--format", "csv", "--columns", "+pss", "--columns", "+swap").stdout
    assert {"pid", "pss_bytes", "swap_bytes"} <= set(header.strip().split(","))
    pids = [world.gpu_job(user=uid).pid for uid in (0, NOBODY, 4242)]
    for arguments in ["-u", "root", "-u", 4242], ["-u", "4242, root"]:
        assert list(by_pid(world.sample(*arguments))) == [pids[0], pids[2]], arguments


def test_names_are_accepted_as_people_type_them(world):
    pid = world.gpu_job(2 * GIB).pid
    for columns, units in ("pid,gpu_mem", "MiB"), ("PID, GPU-MEM", "mib"), ("pid gpu_bytes,pid", "MB"):
        result = world.run("-bn1", "--format=TEXT", "--columns", columns, "--units", units, "-o", "RSS")
        assert result.stdout.split()[-4:] == ["PID", "GPU-MEM", str(pid), "2048MiB"], result.stderr


@pytest.mark.parametrize("arguments", [["-h"], ["--help"], ["help"], ["run", "--help"], ["fit", "-h"]])
def test_help_fits_two_screens_and_ends_with_examples(bare_world, arguments):
    result = bare_world.run(*arguments)
    lines = result.stdout.splitlines()
    assert (result.status, result.stderr) == (0, "")
    assert lines[0].startswith("Usage:") and "Examples:" in lines[-10:]
    assert not [line for line in lines if re.match(r" +--[a-z-]+ [A-Z]+[a-z]", line)], "words run together"
    assert len(lines) <= 60 and max(map(len, lines)) <= 80


def test_the_version_and_the_column_list_do_not_start_the_driver(bare_world):
    assert re.fullmatch(r"gpumemtop \d+\.\d+\.\d+\n", bare_world.run("-V").stdout)
    assert re.search(r"^uva +UVA +\w", bare_world.run("-O").stdout, re.M)
    assert bare_world.driver.init_pids() == []


def test_only_probe_starts_cuda(world):
    job = world.gpu_job()
    for arguments in ["-a"], ["explain", job.pid], ["fit", "1G"], ["run", "true"]:
        assert world.run(*arguments).status == 0
    assert world.driver.calls("cuInit") == []
    world.run("probe")
    assert len(world.driver.calls("cuInit")) == 1
