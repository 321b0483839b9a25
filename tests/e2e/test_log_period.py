"""--since and --until, as people type them. The unit tests have the other spellings."""

import gzip
import time
from datetime import datetime, timezone

import pytest

from support.logs import DAY, HOUR, MINUTE, convert, line_at

MIDNIGHT = datetime(2026, 12, 21, tzinfo=timezone.utc).timestamp()
# Two days, so that each time of day comes twice.
LINES = [line_at(MIDNIGHT + hour * HOUR) for hour in range(48)]
# Spelled out, so that they need no tzdata.
BERLIN, LOS_ANGELES = "CET-1CEST,M3.5.0,M10.5.0/3", "PST8PDT,M3.2.0,M11.1.0"


def lines_read(world, *arguments, zone="UTC"):
    result = world.run("replay", "--format", "json", *arguments, env={"TZ": zone})
    assert (result.status, result.stderr) == (0, ""), arguments
    return result.stdout_bytes.splitlines(keepends=True)


def test_a_time_is_local_unless_it_names_a_zone_and_both_ends_count(bare_world):
    log = convert(bare_world, b"".join(LINES), "gpu.log.zst")
    for zone, arguments, first, last in [
        ("UTC", ["--since", "2026-12-22"], 24, 47),
        ("UTC", ["--until", "2026-12-21 03:00"], 0, 3),
        (BERLIN, ["--since", "2026-12-22 03:00", "--until", "2026-12-22 05:00"], 26, 28),
        (BERLIN, ["--since", "2026-12-22T03:00:00Z"], 27, 47),
        (BERLIN, ["--until", "2026-12-21T03:00-08:00"], 0, 11),
        ("UTC", ["--since", "03:00"], 27, 47),
        (LOS_ANGELES, ["--since", "3am", "--until", "5 AM"], 35, 37),
        (LOS_ANGELES, ["--since", "23:00", "--until", "01:00"], 31, 33),
    ]:
        assert lines_read(bare_world, log, *arguments, zone=zone) == LINES[first:last + 1], arguments


def test_a_time_of_day_is_placed_by_all_the_files_in_both_commands(bare_world):
    files = [bare_world.new_file(b"".join(LINES[40:])), convert(bare_world, b"".join(LINES[28:40]), "a.zst"),
             bare_world.new_file(gzip.compress(b"".join(LINES[:28])))]
    period = "--since", "03:00", "--until", "17:00"
    assert lines_read(bare_world, *files, *period) == LINES[27:42]
    summary = bare_world.run("report", "--format", "json", *files, *period).json()
    assert (summary["first_time"], summary["last_time"], summary["samples"]) == (
        "2026-12-22T03:00:00.000Z", "2026-12-22T17:00:00.000Z", 15)


def test_a_duration_and_yesterday_count_back_from_now(bare_world):
    now = time.time()
    # It is about noon there, so the day does not change during the test.
    zone = f"NOON{time.gmtime(now).tm_hour - 12:+}"
    lines = [line_at(now - age) for age in (2 * DAY, DAY, 3 * HOUR, MINUTE)]
    log = bare_world.new_file(b"".join(lines))
    for arguments, expected in [(["--since", "2h"], lines[3:]), (["--until", "2 hours ago"], lines[:3]),
                                (["--since", "yesterday", "--until", "today"], lines[1:2])]:
        assert lines_read(bare_world, log, *arguments, zone=zone) == expected, arguments


@pytest.mark.parametrize("command", ["replay", "report"])
def test_a_period_without_samples_is_an_error_that_says_what_the_log_covers(bare_world, command):
    log = bare_world.new_file(b"".join(LINES))
    result = bare_world.run(command, log, "--since", "2026-12-24", env={"TZ": BERLIN})
    assert (result.status, result.stdout) == (1, "")
    assert result.stderr == (f"gpumemtop: {log}: no sample since 2026-12-24 00:00:00; the log runs from "
                             "2026-12-21 01:00:00 to 2026-12-23 00:00:00\n")


def test_damage_is_named_if_it_is_all_that_the_period_holds(bare_world):
    log = bare_world.new_file(LINES[0] + LINES[1][:500] + b"\n" + LINES[2])
    result = bare_world.run("report", log, "--since", "00:30", "--until", "01:30")
    damage, lack = result.stderr.splitlines()
    assert result.status == 1 and "line 2: cut off" in damage and "no sample since" in lack


def test_a_date_and_time_without_quotes_get_a_hint(bare_world):
    result = bare_world.run("report", bare_world.new_file(LINES[0]), "--since", "2026-12-21", "03:00")
    assert result.status == 1 and "cannot read 03:00" in result.stderr and "need quotes" in result.stderr
