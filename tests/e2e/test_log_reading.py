"""What `replay` and `report` read: plain and compressed logs, pipes, several files, and damaged ones."""

import gzip
import itertools
import os
import re
import select

import pytest

from support.common import MIB, PRODUCT, wait_until
from support.logs import RELEASED_LINES, RELEASED_LOG, convert, line_at, unpacked_lines, zstd

LOG = RELEASED_LOG.read_bytes()
REPLAY, REPORT = ["replay", "--format", "json"], ["report", "--format", "json"]
START = 1797900000


def output_of(world, *arguments, **options):
    result = world.run(*arguments, **options)
    assert (result.status, result.stderr) == (0, ""), arguments
    return result.stdout_bytes


def through_pipe(world, path, *arguments):
    return output_of(world, "-c", f'cat {path} | "$0" "$@" -', PRODUCT, *arguments, program="sh")


@pytest.mark.parametrize("command", [REPLAY, ["replay", "--format", "csv"], REPORT], ids=" ".join)
def test_the_released_log_reads_the_same_however_it_is_packed(bare_world, command):
    expected = output_of(bare_world, *command, RELEASED_LOG)
    # Two of them have no suffix: the content decides.
    for path in (convert(bare_world, LOG, "gpu.log.zst"), bare_world.new_file(zstd(LOG)),
                 bare_world.new_file(gzip.compress(LOG))):
        assert output_of(bare_world, *command, path) == expected
        assert through_pipe(bare_world, path, *command) == expected


def test_converting_the_released_log_keeps_every_byte_in_a_tenth_of_the_room(bare_world):
    log = convert(bare_world, gzip.compress(LOG), "gpu.log.zst")
    assert unpacked_lines(log) == RELEASED_LINES and log.stat().st_size < len(LOG) / 10
    assert bare_world.run(*REPORT, log).json()["samples"] == len(RELEASED_LINES)


def test_several_files_are_one_log_in_whichever_order_they_are_named(bare_world):
    first, second, third = (b"".join(RELEASED_LINES[start:start + 24]) for start in (0, 24, 48))
    files = [bare_world.new_file(gzip.compress(first)), convert(bare_world, second, "gpu.log.zst"),
             bare_world.new_file(third)]
    summary = output_of(bare_world, *REPORT, RELEASED_LOG)
    for order in itertools.permutations(files):
        assert output_of(bare_world, *REPLAY, *order) == LOG
    assert output_of(bare_world, *REPORT, *reversed(files), bare_world.new_file("")) == summary
    assert through_pipe(bare_world, files[2], *REPORT, files[1], files[0]) == summary


def test_a_file_that_is_named_twice_is_read_once(bare_world):
    (bare_world.folder / "latest").symlink_to(RELEASED_LOG)
    with RELEASED_LOG.open() as file:
        assert output_of(bare_world, *REPLAY, RELEASED_LOG, "latest", "-", stdin=file.fileno()) == LOG


def test_a_log_beside_its_converted_copy_is_pointed_out(bare_world):
    files = RELEASED_LOG, convert(bare_world, LOG, "gpu.log.zst")
    replayed = bare_world.run(*REPLAY, *files)
    assert replayed.stdout_bytes == LOG * 2
    assert replayed.stderr.count("\n") == 1 and "gpu.log.zst begins before" in replayed.stderr
    summed = bare_world.run(*REPORT, *files)
    assert summed.json()["samples"] == 72 and "left out 72 samples" in summed.stderr


def test_the_files_of_two_hosts_that_cover_the_same_time_are_merged(bare_world):
    logs = [line_at(START, hostname=host) + line_at(START + 1, hostname=host) for host in "ab"]
    merged = [line_at(START + second, hostname=host) for second in (0, 1) for host in "ab"]
    assert output_of(bare_world, *REPLAY, *map(bare_world.new_file, logs)) == b"".join(merged)


def test_there_may_be_more_files_than_the_usual_limit_of_descriptors(bare_world):
    lines = [line_at(START + second) for second in range(40)]
    files = map(bare_world.new_file, lines)
    script = 'ulimit -S -n 20; "$0" "$@"'
    assert output_of(bare_world, "-c", script, PRODUCT, *REPLAY, *files, program="sh") == b"".join(lines)


def our_zstd(world, log):
    return convert(world, log, world.new_path("log").with_suffix(".zst")).read_bytes()


def gzip_member(_, log):
    return gzip.compress(log)


def with_a_hole(data):
    return data[:20] + bytes(len(data) // 2) + data[20 + len(data) // 2:]


@pytest.mark.parametrize("pack", [our_zstd, gzip_member])
def test_a_damaged_part_is_reported_once_and_the_rest_is_read(bare_world, pack):
    before, lost, after = (b"".join(RELEASED_LINES[start:start + 5]) for start in (0, 5, 10))
    log = bare_world.new_file(pack(bare_world, before) + with_a_hole(pack(bare_world, lost))
                              + pack(bare_world, after))
    replayed, summed = bare_world.run(*REPLAY, log), bare_world.run(*REPORT, log)
    assert (replayed.status, replayed.stdout_bytes) == (0, before + after)
    assert (summed.status, summed.json()["samples"]) == (0, 10)
    assert replayed.stderr == summed.stderr and replayed.stderr.count("\n") == 1
    assert replayed.stderr.startswith(f"gpumemtop: {log}: line 6: unreadable ")


def test_a_copy_that_was_cut_off_gives_its_whole_samples_and_spares_the_next_file(bare_world):
    first, second = b"".join(RELEASED_LINES[:40]), b"".join(RELEASED_LINES[40:])
    cut = bare_world.new_file(gzip.compress(first)[:-20])
    result = bare_world.run(*REPLAY, cut, bare_world.new_file(second))
    assert (result.status, result.stdout_bytes) == (0, b"".join(RELEASED_LINES[:39]) + second)
    assert result.stderr == f"gpumemtop: {cut}: line 40: the gzip data is cut off; skipped\n"


@pytest.mark.parametrize("command, pack, filling", [(REPORT, zstd, b"\0"), (REPLAY, gzip.compress, b"\n")],
                         ids=["one line of zstd", "blank lines of gzip"])
def test_data_that_expands_without_a_sample_is_refused(bare_world, command, pack, filling):
    bomb = bare_world.new_file(pack(filling * MIB) * 1024)
    result = bare_world.run(*command, bomb)
    assert (result.status, result.stdout) == (1, "")
    assert result.stderr == (f"gpumemtop: cannot read {bomb}: it expands to more than 64 MiB, or a million "
                             "lines, without a new sample\n")


def test_long_work_shows_progress_only_on_a_terminal_that_no_pager_has(bare_world):
    def open_pipe(name):
        os.mkfifo(bare_world.folder / name)
        return bare_world.cleanup.enter_context(open(bare_world.folder / name, "r+b", buffering=0))

    def feed(pipe, line):
        pipe.write(line)
        wait_until(lambda: not select.select([pipe], [], [], 0)[0], "the line to be read")

    pipes = [open_pipe(name) for name in ("piped", "paged", "shown")]
    piped = bare_world.start("report", "piped")
    paged = bare_world.pty("-c", 'stty -echo; exec "$0" report paged', PRODUCT, program="sh")
    # These two are at work first, so they have taken longer when the third shows progress.
    for pipe in pipes[:2]:
        feed(pipe, RELEASED_LINES[0])
    shown = bare_world.pty("report", "shown")
    feed(pipes[2], RELEASED_LINES[0])

    def shows_progress():
        feed(pipes[2], b"\n")
        return b"gpumemtop: reading: " in shown.stdout.data

    wait_until(shows_progress)
    for pipe in pipes:
        feed(pipe, RELEASED_LINES[1])
        pipe.close()
    for result in piped.wait(), paged.wait():
        assert result.stdout.startswith("vm, from") and result.stderr == ""
    assert re.match(r"(gpumemtop: reading: \S+\r +\r)+vm, from", shown.wait().stdout)
