"""What `report` prints. The rules behind it have unit tests."""

import csv
import io
import re
import subprocess
from pathlib import Path

import pytest
from live_view import SAMPLES, log_text, logged_process, logged_sample, row, story, story_log
from support.common import GIB
from support.log_sums import sums_of_report, sums_of_samples
from support.process import parse_json

DATA = Path(__file__).parents[1] / "data"
NIGHT = DATA / "compressed-1.log.zst"


def text_of(log):
    return subprocess.check_output(["zstdcat", "--force", log], text=True)


def report(world, *arguments):
    result = world.run("report", *arguments)
    assert (result.status, result.stderr) == (0, "")
    return result


def table(world, log, name):
    return list(csv.DictReader(io.StringIO(report(world, log, "--table", name).stdout)))


@pytest.mark.parametrize("name", ["demo.jsonl", "schema-1.jsonl", NIGHT.name])
def test_the_totals_of_a_real_log_are_those_of_its_samples(bare_world, name):
    samples = [parse_json(line) for line in text_of(DATA / name).splitlines()]
    found = report(bare_world, DATA / name, "--format", "json").json()
    assert sums_of_report(found) == pytest.approx(sums_of_samples(samples), rel=1e-9)


def test_a_released_compressed_log_opens_whole(bare_world):
    result = bare_world.run("replay", NIGHT, "--format", "json")
    assert (result.status, result.stderr, result.stdout) == (0, "", text_of(NIGHT))


def test_its_digests_give_the_report_that_its_samples_give(bare_world):
    """If this fails, the rules behind a brief have changed, and DIGEST_VERSION must be raised."""
    from_samples = report(bare_world, bare_world.new_file(text_of(NIGHT)), "--format", "json")
    assert report(bare_world, NIGHT, "--format", "json").json() == from_samples.json()


def test_a_real_night_has_one_event_for_each_incident_and_none_for_the_healthy_job(bare_world):
    events = report(bare_world, NIGHT, "--format", "json").json()["events"]
    assert [(event["kind"], event["user"]) for event in events] == [
        ("growing", "ana"), ("gpu_full", None), ("ended_under_pressure", "ana"), ("gap", None),
        ("orphaned", "root")]
    assert [holder["user"] for holder in events[2]["holders"]] == ["ana", "chen", "bob"]


def test_the_page_has_the_plot_the_users_the_jobs_and_the_events(bare_world):
    text = report(bare_world, story_log(bare_world), "-w", 80).stdout
    assert text.startswith("node7, from 2026-03-01 23:59:00 to 2026-03-02 00:00:39 UTC\n"
                           "100 samples cover 1m39s.")
    assert "GPU 0 (NVIDIA H100 80GB HBM3): peak 70.0GiB at 00:00:00, mean 42.3GiB" in text
    assert re.search(r"80.0GiB│ +▁+.*\n(.*│.*\n)+ events └─+O─+\n", text)
    assert row("ana", "64.0GiB", "1.00", "?", "?").search(text)
    assert row("ben", "6.0GiB", "0.17", "23:59:00", "1m39s", "serve: vllm serve").search(text)
    assert "2026-03-02 00:00:20 O ana's train.py (PID 4100) was dead, yet 40.0GiB" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_gap_is_blank_in_the_plot_and_is_said_to_be_no_use(bare_world):
    log = bare_world.new_file(log_text(*map(story, [*range(1, 21), *range(60, 80)])))
    text = report(bare_world, log, "--ascii").stdout
    assert text.isascii() and "40 samples cover 38s; the gaps, of 40s, count as no use." in text
    assert re.search(r"\|[.:=#]{20,25} {44,48}#{20,25}\n events \+-+\?-+\n", text)


def test_a_gap_at_the_end_of_the_period_and_damage_are_on_the_page(bare_world):
    log = bare_world.new_file(log_text(*map(story, range(1, 11))) + "{damage\n"
                              + log_text(*map(story, [*range(11, 21), 60])))
    text = bare_world.run("report", log, "--until", "23:59:49").stdout
    assert "the gaps, of 30s, count as no use. 1 damaged part was skipped." in text
    assert "23:59:19 ? There is no sample for at least 30s." in text
    inside = bare_world.run("report", log, "--since", "23:59:30", "--until", "23:59:49")
    assert inside.status == 1 and "which is in a gap" in inside.stderr


def test_what_a_filtered_log_leaves_out_is_unattributed(bare_world):
    whole = [logged_sample(number, [logged_process(100, 9 * GIB), logged_process(200, 36 * GIB, user="ben")])
             for number in range(1, 102)]
    filtered = [sample | {"processes": sample["processes"][:1]} for sample in whole]
    assert "unattributed" not in report(bare_world, bare_world.new_file(log_text(*whole))).stdout
    log = bare_world.new_file(log_text(*filtered))
    assert "1.00 GiB-hours, 80% of all, are unattributed" in report(bare_world, log).stdout
    assert table(bare_world, log, "users")[0]["gpu_gib_hours"] == "0.25"


def test_a_job_without_its_launchers_command_is_not_taken_for_its_largest_process(bare_world):
    processes = [logged_process(100, GIB, job="sweep", command="python3 small.py"),
                 logged_process(101, 9 * GIB, job="sweep", command="/opt/env/bin/python3 large.py")]
    log = bare_world.new_file(log_text(logged_sample(1, processes)))
    assert "sweep: large.py and more\n" in report(bare_world, log, "-w", 80).stdout


def test_idle_hours_are_marked_as_a_lower_bound_where_idleness_was_unknown(bare_world):
    def sample(number):
        notebook = logged_process(100, 36 * GIB, gpu_idle_seconds=60 if number > 50 else None)
        trainer = logged_process(200, 18 * GIB, user="ben", gpu_idle_seconds=0)
        return logged_sample(number, [notebook, trainer])

    text = report(bare_world, bare_world.new_file(log_text(*map(sample, range(1, 102))))).stdout
    assert row("ana", "1.00", ">50%", ">0.50").search(text) and row("ben", "0.50", "0%", "0").search(text)


def test_a_page_leaves_out_small_jobs_and_old_events_of_a_common_kind_unless_all_are_wanted(bare_world):
    def sample(number):
        size = 78 * GIB if number == 1 else number * GIB
        return logged_sample(10 * number, [logged_process(100 + number, size, job=f"job{number}")])

    log = bare_world.new_file(log_text(*map(sample, range(1, 41))))
    page, whole = report(bare_world, log).stdout, report(bare_world, log, "--all").stdout
    assert "30 smaller jobs are left out" in page and "Earlier events are left out: 20 gap." in page
    assert "was nearly full" in page and "job40:" in page and "job2:" not in page
    assert whole.count("There is no sample") == 39 and "job2:" in whole and "left out" not in whole


@pytest.mark.parametrize("name", ["users", "gpus", "jobs", "events"])
def test_a_csv_table_has_what_the_json_has(bare_world, name):
    def field(value):
        return " ".join(map(field, value)) if isinstance(value, list) else "" if value is None else str(value)

    log = story_log(bare_world)
    items = report(bare_world, log, "--format", "json").json()[name]
    assert items and table(bare_world, log, name) == [
        {key: field(value) for key, value in item.items() if key != "holders"} for item in items]


def test_a_user_or_a_gpu_can_be_chosen_and_a_wrong_one_is_named(bare_world):
    log = story_log(bare_world)
    found = report(bare_world, log, "-u", "ben", "-i", 0, "--format", "json").json()
    job, = found["jobs"]
    assert (job["user"], job["gpu_byte_seconds"]) == ("ben", 6 * GIB * (SAMPLES - 1))
    assert "no GPU memory of user 'bne'" in bare_world.run("report", log, "-u", "bne").stderr
    wrong = bare_world.run("report", log, "-i", 3)
    assert wrong.status != 0 and "3" in wrong.stderr and not wrong.stdout


def test_a_commands_text_stays_text_and_its_arguments_can_be_hidden(bare_world):
    command = '=python3 a.py --key "secret,\x1b[2J"'
    process = logged_process(100, 78 * GIB, user="=ana\x1b[2J", command=command)
    log = bare_world.new_file(log_text(logged_sample(1, [process])))
    assert "\x1b" not in report(bare_world, log).stdout
    job, = table(bare_world, log, "jobs")
    assert job["user"].startswith("'=ana") and job["command"].startswith("'=python3 a.py --key \"secret,")
    for arguments in [], ["--format", "json"], ["--table", "jobs"]:
        assert "secret" in report(bare_world, log, *arguments).stdout
        assert "secret" not in report(bare_world, log, *arguments, "--short-command").stdout


def test_the_logs_of_two_hosts_add_up_and_keep_their_names(bare_world):
    other = bare_world.new_file(log_text(*(story(n) | {"hostname": "node8"} for n in range(1, SAMPLES + 1))))
    logs = story_log(bare_world), other
    found = report(bare_world, *logs, "--format", "json").json()
    assert [event["hostname"] for event in found["events"]] == ["node7", "node8"]
    assert found["users"][1]["gpu_byte_seconds"] == 2 * 6 * GIB * (SAMPLES - 1)
    text = report(bare_world, *logs).stdout
    assert "node8 GPU 0" in text and "node8: ana's train.py" in text and "node8 serve: vllm" in text
