"""`gpumemtop replay -b`: a JSON log printed again, whatever has happened to the file."""

import bz2
import gzip
import json
import lzma
import os
import re

import pytest

from support.collected import lines_with, report
from support.common import GIB, MIB, PRODUCT, ROOT
from support.driver import ALL_ONES
from support.process import by_pid

RECORDING = ROOT / "tests/data/schema-1.jsonl"
LINES = RECORDING.read_bytes().splitlines(keepends=True)
A, B, C = LINES[-3:]


def replay(world, log, *arguments, format="json"):
    return world.run("replay", "--format", format, *arguments, world.new_file(log))


def edited(line, edit):
    sample = json.loads(line)
    edit(sample)
    return json.dumps(sample).encode() + b"\n"


def record(world, *arguments):
    gpus = world.driver.set_gpus(3)
    gpus[1].lose()
    world.gpu_job(GIB, ["python3", "--token=hunter2", b'"\\\xff', "日本語"]).fork()
    world.gpu_job(ALL_ONES, ["unsized"])
    world.gpu_job(2 * GIB, ["serve"], on=gpus[2].add_instance(3))
    dead = world.gpu_job(3 * GIB)
    dead.fork()
    dead.kill()
    return world.run("--format", "json", "-n", 3, "-d", 0.05, *arguments).stdout_bytes


@pytest.mark.parametrize("arguments", [[], ["-a", "-o", "rss", "-r"], ["--group-by", "job"]])
def test_json_in_gives_the_same_bytes_out(world, arguments):
    log = record(world, *arguments)
    world.remove_library()
    script = 'cat "$1" | "$0" replay --format json -'
    for result in replay(world, log), world.run("-c", script, PRODUCT, world.new_file(log), program="sh"):
        assert (result.status, result.stdout_bytes, result.stderr) == (0, log, "")


@pytest.mark.parametrize("option, status, cause", [("-p", 1, "no such process: 7"), ("-i", 2, "no such GPU")])
def test_a_filter_must_name_something_in_some_sample(bare_world, option, status, cause):
    def renumber(sample):
        sample["processes"][0]["pid"] = 7
        sample["gpus"] += [{**sample["gpus"][0], "index": index} for index in range(1, 8)]

    missed = replay(bare_world, LINES[10] * 2, option, 7)
    assert missed.status == status and cause in missed.stderr
    found = replay(bare_world, LINES[10] + edited(LINES[10], renumber) + LINES[10], option, 7)
    assert (found.status, found.stderr) == (0, "")


def test_a_user_who_is_in_no_sample_is_noted(bare_world):
    missed = replay(bare_world, LINES[10] * 2, "-u", "ops")
    assert missed.status == 0 and "no process of user 'ops'" in missed.stderr
    theirs = edited(LINES[10], lambda sample: sample["processes"][0].update(user="ops"))
    found = replay(bare_world, LINES[10] + theirs + LINES[10], "-u", "ops")
    assert (found.status, found.stderr) == (0, "")


@pytest.mark.parametrize("edit, cause", [
    (lambda sample: sample["gpus"][0].update(index=1), "there is only GPU 1"),
    (lambda sample: sample.update(gpus=[]), "holds none")])
def test_a_wrong_gpu_is_refused_and_leaves_the_metrics_file(bare_world, edit, cause):
    metrics = bare_world.new_file("# HELP gpumemtop_kept\n")
    result = replay(bare_world, edited(A, edit), "-i", 0, "--output", metrics, format="prometheus")
    assert result.status == 2 and cause in result.stderr
    assert metrics.read_text() == "# HELP gpumemtop_kept\n"


def test_a_log_holds_all_that_a_sample_has(world):
    log = record(world)
    # A sort makes it read each sample and write it anew.
    assert replay(world, log, "-o", "gpu_mem").stdout_bytes == log


@pytest.mark.parametrize("arguments", [["--format", "csv"], ["--table", "gpus"], ["--format", "text"],
                                       ["--format", "prometheus"]])
def test_replay_prints_what_the_live_run_would_have(world, arguments):
    def steady(text):
        return re.sub(r"\d{4}-\S{18}Z|^Host .*|^gpumemtop_(host_memory_av|sample_time).*", "", text,
                      flags=re.M)

    log = world.new_file(record(world).splitlines()[0])
    arguments = [*arguments, "-n", 1, "--columns", "pid,user,gpu,kind,state,holds_for,gpu_mem,uva,command"]
    replayed = world.run("replay", log, *arguments)
    assert (replayed.status, replayed.stderr) == (0, "")
    assert steady(replayed.stdout) == steady(world.run(*arguments).stdout)


def test_replay_says_like_the_live_run_that_a_pid_may_be_outside_the_container(world):
    world.gpu.list_process(3999, GIB)
    log = world.new_file(json.dumps(world.sample()))
    for lines in report(world), report(world, "replay", "-b", log):
        assert lines_with(lines, "PID 3999 is dead or outside this container")


def test_replay_sorts_filters_and_shortens_commands(world):
    log = record(world)
    first = replay(world, log, "-n", 1, "-o", "pid", "-r").json()
    assert list(by_pid(first)) == sorted(by_pid(first), reverse=True) and len(by_pid(first)) == 6
    for arguments in ["-F", "SERVE"], ["-i", 2]:
        samples = replay(world, log, *arguments).samples()
        assert [[each["name"] for each in sample["processes"]] for sample in samples] == [["serve"]] * 3
    assert replay(world, log, "-n", 1, "-u", "only-over-there").json()["processes"] == []
    for format in "text", "csv", "json", "prometheus":
        text = replay(world, log, "--short-command", format=format).stdout
        assert "serve" in text and "hunter2" not in text


def test_the_released_log_of_schema_1_is_read_whole(bare_world):
    samples = [json.loads(line) for line in LINES]
    assert {sample["schema"] for sample in samples} == {1}
    outputs = {format: bare_world.run("replay", RECORDING, "--format", format)
               for format in ("json", "text", "csv", "prometheus")}
    assert {(output.status, output.stderr) for output in outputs.values()} == {(0, "")}
    assert outputs["json"].stdout_bytes == b"".join(LINES)
    assert re.findall(r"^gpumemtop  (\S+)", outputs["text"].stdout, re.M) == [
        sample["time"] for sample in samples]
    assert outputs["csv"].stdout.count("\n") == 1 + sum(len(sample["processes"]) for sample in samples)
    used, = re.findall(r"^gpumemtop_gpu_memory_used_bytes\S+ (\d+)", outputs["prometheus"].stdout, re.M)
    assert int(used) == samples[-1]["gpus"][0]["used_bytes"]

    def assert_kept(old, new):
        if isinstance(old, dict):
            for key in old:
                assert_kept(old[key], new[key])
        elif isinstance(old, list):
            for pair in zip(old, new, strict=True):
                assert_kept(*pair)
        else:
            assert old == new

    assert_kept(samples, bare_world.run("replay", RECORDING, "--format", "json", "-o", "gpu_mem").samples())


def test_what_the_released_log_does_not_record_reads_as_unknown(bare_world):
    samples = bare_world.run("replay", RECORDING, "--format", "json", "--short-command").samples()
    assert {row[key] for sample in samples for row in sample["processes"]
            for key in ("gpu_percent", "gpu_idle_seconds", "job_command")} == {None}


def test_replay_prints_each_sample_as_it_comes_from_a_pipe(bare_world):
    reader, writer = os.pipe()
    process = bare_world.start("replay", "-", "--format", "json", stdin=reader)
    os.close(reader)
    with open(writer, "wb", buffering=0) as pipe:
        pipe.write(A + B[:100])
        assert process.next_line() == A
        pipe.write(B[100:])
        assert process.next_line() == B
    result = process.wait()
    assert (result.status, result.stderr) == (0, "")


def test_replay_reads_a_log_that_an_editor_or_tool_has_saved(bare_world):
    def reformat(line):
        return json.dumps(json.loads(line), sort_keys=True).encode() + b"\n"

    for log in [(A + B).replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + A + B, b"\n" + A + b" \n" + B + b"\n",
                A + B.strip(), reformat(A) + reformat(B)]:
        result = replay(bare_world, log)
        assert (result.samples(), result.stderr) == ([json.loads(A), json.loads(B)], "")


def test_a_line_cut_off_anywhere_costs_only_that_line(bare_world):
    cuts = [B[:length] for length in range(1, len(B) - 1, 13)]
    for separator, lines_each in (b"", 1), (b"\n", 2), (bytes(100), 1):
        result = replay(bare_world, b"".join(cut + separator + C for cut in cuts) + cuts[9])
        assert (result.status, result.stdout_bytes) == (0, C * len(cuts))
        *messages, rest = result.stderr.splitlines()
        assert [message.partition(": line ")[2] for message in messages] == [
            f"{1 + lines_each * number}: cut off; skipped" for number in range(20)]
        assert rest.endswith(f": {len(cuts) + 1 - 20} more damaged lines skipped")


def test_the_next_run_appends_after_a_cut_off_line(bare_world):
    log = bare_world.new_file(A + B[:500])
    assert bare_world.run("--format", "json", "-n", 2, "-d", 0.01, "--output", log).status == 0
    new_lines = log.read_bytes().splitlines(keepends=True)[2:]
    result = bare_world.run("replay", log, "--format", "json")
    assert len(new_lines) == 2 and result.stdout_bytes == b"".join([A, *new_lines])
    assert result.stderr == f"gpumemtop: {log}: line 2: cut off; skipped\n"


def test_damage_is_named_by_line_and_skipped(bare_world):
    damage = [
        (b"Connection to node7 closed.\n", "not valid JSON"),
        (b"\x00\xff\x1b[2J\n", "not valid JSON"),
        (b"[" * 100_000 + b"\n", "not valid JSON"),
        (b"[1, 2]\n", "schema"),
        (b'{"loss": 0.3}\n', "schema"),
        (b'{"schema": 1}\n', '"time"'),
        (edited(B, lambda sample: sample.update(time="noon")), '"time"'),
        (edited(B, lambda sample: sample.update(gpus={})), '"gpus"'),
        (edited(B, lambda sample: sample["gpus"][0].update(index=1 << 20)), '"index"'),
        (edited(B, lambda sample: sample["gpus"][0].update(used_bytes=-1)), '"used_bytes"'),
        (edited(B, lambda sample: sample["host"].update(total_bytes="8G")), '"total_bytes"'),
        (edited(B, lambda sample: sample["processes"].append({})), '"pid"'),
    ]
    result = replay(bare_world, b"".join(A + line for line, _ in damage) + C)
    assert (result.status, result.stdout_bytes) == (0, A * len(damage) + C)
    for number, (message, (_, cause)) in enumerate(zip(result.stderr.splitlines(), damage, strict=True), 1):
        assert f": line {2 * number}: " in message and cause in message and message.endswith("skipped")


def test_a_newer_schema_is_refused_by_name(bare_world):
    result = replay(bare_world, A + b'{"schema": 2, "time": 5}\n' + C)
    assert (result.status, result.stdout_bytes) == (1, A)
    assert "line 2: schema 2 is newer" in result.stderr and result.stderr.count("\n") == 1


def test_new_keys_are_passed_on_and_missing_keys_are_unknown(bare_world):
    line = b'{"schema":1,"time":"2026-01-02T03:04:05.678Z","later":[1],"gpus":[],"processes":[{"pid":7}]}\n'
    assert replay(bare_world, line).stdout_bytes == line
    result = replay(bare_world, line, "--columns", "pid,gpu_mem,rss", format="csv")
    assert result.stdout.splitlines()[1] == "2026-01-02T03:04:05.678Z,7,,"


@pytest.mark.parametrize("format", ["text", "csv", "json", "prometheus"])
def test_text_from_a_log_is_cleaned(world, format):
    def soil(value):
        for key in value if isinstance(value, dict) else range(len(value)):
            if isinstance(value[key], (dict, list)):
                soil(value[key])
            elif key in ("hostname", "version", "message", "uuid", "name", "user", "command", "job"):
                value[key] = "=a\x1b[2J\x9b\u202e\n\0z"

    result = replay(world, edited(record(world).splitlines()[0], soil), format=format)
    assert (result.status, result.stderr) == (0, "") and "=a\ufffd[2J\ufffd\ufffd  z" in result.stdout
    assert not re.search(r"[\x00\x1b\x9b\u202e]|\\u001b|,=", result.stdout, re.I)


@pytest.mark.parametrize("source", ['"$0" replay --format json log', 'cat log | "$0" replay --format json -'])
def test_only_the_line_that_is_too_long_is_skipped(bare_world, source):
    with (bare_world.folder / "log").open("wb") as log:
        log.write(A)
        log.seek(67 * MIB)
        log.write(b"\n" + C)
    result = bare_world.run("-c", source, PRODUCT, program="sh")
    assert (result.status, result.stdout_bytes) == (0, A + C)
    assert result.stderr.endswith("line 2: longer than the limit of 64 MiB; skipped\n")


def test_a_file_that_is_not_a_log_is_an_error(bare_world):
    for path, cause in [
        ("missing", "No such file"), ("lib", "Is a directory"), (bare_world.new_file(""), "holds no sample"),
        (bare_world.new_file("some\nnotes\n"), "holds no sample (not valid JSON)"),
    ]:
        result = bare_world.run("replay", "-b", path)
        assert (result.status, result.stdout) == (1, "") and cause in result.stderr
        assert result.stderr.count("\n") == 1


def test_a_converted_log_gets_one_line_with_its_cause_and_remedy(bare_world):
    samples = [json.loads(A), json.loads(B)]
    for content, message in [
        ("\n".join(json.dumps(each, indent=2) for each in samples), "pretty-printed JSON; use jq -c . FILE"),
        (json.dumps(samples[0], indent="\t", sort_keys=True), "pretty-printed JSON; use jq -c . FILE"),
        (json.dumps(samples, indent=2), "a JSON array; use jq -c '.[]' FILE"),
        (json.dumps(samples), "a JSON array; use jq -c '.[]' FILE"),
        (gzip.compress(gzip.compress(A + B)), "gzip data; name each file instead of joining them, and comp"),
        (lzma.compress(A + B), "xz data; use xz -dc FILE"),
        (bz2.compress(A + B), "bzip2 data; use bzip2 -dc FILE"),
        ((A + B).decode().encode("utf-16"), "UTF-16 text; use iconv -f UTF-16 -t UTF-8 FILE"),
        (replay(bare_world, A + B, format="csv").stdout, "CSV output; a log is written by"),
        (replay(bare_world, A + B, format="text").stdout, "text output; a log is written by"),
        (replay(bare_world, A + B, format="prometheus").stdout, "Prometheus metrics; a log is written by"),
    ]:
        result = replay(bare_world, content)
        assert (result.status, result.stdout, result.stderr.count("\n")) == (1, "", 1), message
        assert f" holds {message}" in result.stderr


def test_damaged_lines_in_a_row_share_one_message_and_spare_the_samples(bare_world):
    result = replay(bare_world, b"time,pid\r\n1,2\r\n" + A + b"epoch done\n" * 500 + B)
    assert (result.status, result.stdout_bytes) == (0, A + B)
    first, second = result.stderr.splitlines()
    assert "CSV output" in first and second.endswith(": lines 4-503: not valid JSON; skipped")


def test_a_pipe_of_the_wrong_format_is_named_before_it_ends(bare_world):
    reader, writer = os.pipe()
    process = bare_world.start("replay", "-b", "-", stdin=reader)
    os.close(reader)
    with open(writer, "wb", buffering=0) as pipe:
        pipe.write(b"time,pid\r\n")
        process.stderr.wait_for(b"standard input holds CSV output")
    assert process.wait().status == 1


def test_converting_a_pipe_needs_no_temporary_file(bare_world):
    script = 'cat "$1" | TMPDIR=/no/such/folder "$0" replay --format json -'
    result = bare_world.run("-c", script, PRODUCT, RECORDING, program="sh")
    assert (result.status, result.stdout_bytes, result.stderr) == (0, b"".join(LINES), "")


def test_formats_that_name_no_host_say_that_the_log_has_several(bare_world):
    log = (A + edited(B, lambda sample: sample.update(hostname="other"))) * 2
    for format, line_count in ("csv", 1), ("prometheus", 1), ("json", 0), ("text", 0):
        result = replay(bare_world, log, format=format)
        assert result.status == 0
        assert result.stderr.count("both vm and other") == result.stderr.count("\n") == line_count


@pytest.mark.parametrize("redirect, status, cause", [
    (">/dev/full", 1, "No space left"), ("--output log", 2, "also the output"),
    (">>log", 2, "also the output"),
])
def test_an_output_that_cannot_work_is_an_error(bare_world, redirect, status, cause):
    log = bare_world.folder / "log"
    log.write_bytes(A)
    result = bare_world.run("-c", f'"$0" replay log -n 5 --format json {redirect}', PRODUCT, program="sh")
    assert (result.status, log.read_bytes()) == (status, A) and cause in result.stderr
