"""Recording to NAME.zst, and with --log: what the file holds, whatever happens to the writer or the disk."""

import gzip
import os
import shutil
import signal

import pytest

from support.collected import lines_with
from support.common import GIB, PRODUCT, wait_until
from support.driver import INIT
from support.logs import RELEASED_LINES, convert, fill_disk, mount_small_disk, unpacked_lines, zstd
from support.process import by_pid, parse_json

OLD_LINES = RELEASED_LINES[:3]
OLD_LOG = b"".join(OLD_LINES)


def whole_lines(output):
    return [line for line in bytes(output).splitlines(keepends=True) if line.endswith(b"\n")]


def append_one_sample(world, name):
    result = world.run("-n", 1, "--output", name)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")


def next_logged(stream):
    """A sample that begins after this call. It is printed before it is logged, so we wait for one more."""
    sample = stream.nth_from_now(1)
    stream.next()
    return sample


def messages_about(result, name):
    """On a busy machine, there may also be some about a late driver."""
    return lines_with(result.stderr.splitlines(), name)


def test_zstdcat_and_jq_read_what_several_runs_have_recorded(world):
    world.gpu_job(2 * GIB)
    for _ in range(2):
        append_one_sample(world, "gpu.log.zst")
    result = world.run("-c", "zstdcat gpu.log.zst | jq '.processes[].gpu_bytes'", program="sh")
    assert (result.stdout.split(), result.stderr) == ([str(2 * GIB)] * 2, "")


def test_each_sample_can_be_read_before_the_next_is_taken(bare_world):
    stream = bare_world.stream("--log", "gpu.log.zst", delay=0.01)
    for _ in range(3):
        stream.nth_from_now(2)
        stream.signal(signal.SIGSTOP)
        bare_world.wait_state(stream.pid, "T")
        logged = unpacked_lines(bare_world.folder / "gpu.log.zst")
        stream.stdout.wait_for(logged[-1])
        printed = whole_lines(stream.stdout.data)
        assert logged in (printed, printed[:-1])
        stream.signal(signal.SIGCONT)


def test_sigkill_costs_at_most_the_last_sample_and_appending_goes_on(bare_world):
    stream = bare_world.stream("--log", "gpu.log.zst", delay=0.01)
    stream.nth_from_now(5)
    printed = whole_lines(stream.stop(signal.SIGKILL).stdout_bytes)
    append_one_sample(bare_world, "gpu.log.zst")
    lines = unpacked_lines(bare_world.folder / "gpu.log.zst")
    assert lines[:-1] in (printed, printed[:-1])
    result = bare_world.run("replay", "gpu.log.zst", "--format", "json")
    assert (result.stdout_bytes, result.stderr) == (b"".join(lines), "")


def test_appending_mends_an_end_that_a_power_cut_has_torn(bare_world):
    log = convert(bare_world, OLD_LOG, "gpu.log.zst")
    size_before = log.stat().st_size
    append_one_sample(bare_world, log)
    log.write_bytes(log.read_bytes()[:size_before + 100] + bytes(500))
    append_one_sample(bare_world, log)
    assert unpacked_lines(log)[:-1] == OLD_LINES


def test_a_full_disk_ends_the_recording_and_leaves_a_log_that_can_go_on(world):
    disk = mount_small_disk(world)
    log = convert(world, OLD_LOG, "disk/gpu.log.zst")
    filler = fill_disk(disk)
    result = world.run("-d", 0.01, "--output", "disk/gpu.log.zst")
    assert result.status == 1
    assert messages_about(result, "disk") == [
        "gpumemtop: cannot write to disk/gpu.log.zst: No space left on device"]
    before = unpacked_lines(log)
    assert before[:3] == OLD_LINES
    filler.unlink()
    append_one_sample(world, "disk/gpu.log.zst")
    assert unpacked_lines(log)[:-1] == before


@pytest.mark.parametrize("name", ["gpu.log.zst", "gpu.log"])
def test_a_full_disk_under_the_log_is_reported_once_and_stops_nothing(world, name):
    filler = fill_disk(mount_small_disk(world))
    stream = world.stream("--log", f"disk/{name}", delay=0.01)
    stream.stderr.wait_for(b"No space left")
    stream.nth_from_now(3)
    filler.unlink()
    after_room = next_logged(stream)
    result = stream.stop()
    assert len(messages_about(result, "disk")) == 1 and result.status != 1
    logged = world.run("replay", f"disk/{name}", "--format", "json")
    assert after_room in logged.samples() and logged.stderr == ""


def test_a_log_whose_folder_is_removed_is_reported_once_and_comes_back_with_it(bare_world):
    folder = bare_world.folder / "logs"
    folder.mkdir()
    stream = bare_world.stream("--log", "logs/gpu.log.zst", delay=0.01)
    stream.next()
    # Renamed first, or the recorder could make a new log while the folder is being emptied.
    folder.rename(bare_world.folder / "trash")
    shutil.rmtree(bare_world.folder / "trash")
    stream.stderr.wait_for(b"was deleted")
    stream.nth_from_now(3)
    folder.mkdir()
    after_return = next_logged(stream)
    assert len(messages_about(stream.stop(), "was deleted")) == 1
    assert after_return in map(parse_json, unpacked_lines(folder / "gpu.log.zst"))


@pytest.mark.parametrize("name", ["gpu.log.zst", "gpu.log"])
def test_a_log_that_another_program_overwrites_is_left_alone(bare_world, name):
    # Nothing is logged before the driver's first answer.
    stall = bare_world.driver.stall(INIT)
    stream = bare_world.stream("--log", name, "-n", 3, delay=0.01)
    wait_until(lambda: stall.hits)
    (bare_world.folder / name).write_text("time,pid\n")
    stall.lift()
    result = stream.wait()
    assert result.status == 1 and len(messages_about(result, name)) == 1
    assert (bare_world.folder / name).read_text() == "time,pid\n"


def test_a_second_writer_is_refused_until_the_first_has_ended(bare_world):
    log = bare_world.folder / "gpu.log.zst"
    first = bare_world.start("-d", 1000, "--output", log)
    wait_until(lambda: log.exists() and log.stat().st_size)
    for arguments in ["-n", 1, "--output", log], ["-n", 1, "--log", log], ["replay", "-", "--output", log]:
        result = bare_world.run(*arguments, stdin=OLD_LOG)
        assert (result.status, result.stdout) == (1, "")
        assert result.stderr == f"gpumemtop: {log} is being written by another gpumemtop; use another file\n"
    first.stop()
    append_one_sample(bare_world, log)
    assert len(unpacked_lines(log)) == 2


def test_a_file_of_that_name_that_is_no_compressed_log_is_not_touched(bare_world):
    path = bare_world.folder / "data.zst"
    for content in OLD_LOG, gzip.compress(OLD_LOG), zstd(b"some notes\n"):
        path.write_bytes(content)
        result = bare_world.run("-n", 1, "--output", path)
        assert result.status == 1 and "holds something other than a log compressed" in result.stderr
        assert path.read_bytes() == content


def test_a_log_that_the_zstd_program_has_packed_can_be_appended_to(bare_world):
    log = bare_world.folder / "gpu.log.zst"
    log.write_bytes(zstd(OLD_LOG))
    append_one_sample(bare_world, log)
    assert unpacked_lines(log)[:-1] == OLD_LINES


def test_a_name_that_suggests_another_compression_gets_a_warning(bare_world):
    result = bare_world.run("--format", "json", "-n", 1, "--output", "gpu.log.gz")
    assert result.status == 0 and "gpu.log.gz will not be compressed" in result.stderr
    assert parse_json((bare_world.folder / "gpu.log.gz").read_bytes())["schema"] == 1


def test_the_log_and_the_metrics_come_from_one_sampler(world):
    job = world.gpu_job(2 * GIB)
    result = world.run("--format", "prometheus", "--output", "gpu.prom", "--log", "gpu.log.zst", "-n", 1)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    assert len(world.driver.init_pids()) == 1
    sample, = map(parse_json, unpacked_lines(world.folder / "gpu.log.zst"))
    # The metrics alone would not have it read.
    assert by_pid(sample)[job.pid]["uva_bytes"] == job.uva_bytes
    metrics = (world.folder / "gpu.prom").read_text()
    assert metrics == world.run("replay", "gpu.log.zst", "--format", "prometheus").stdout


@pytest.mark.parametrize("output", ["--output log", "--format prometheus --output ./log", ">>log"])
def test_the_log_cannot_be_the_output_under_any_name(bare_world, output):
    log = bare_world.folder / "log"
    log.write_bytes(OLD_LOG)
    result = bare_world.run("-c", f'"$0" -n 1 --log log {output}', PRODUCT, program="sh")
    assert result.status == 2 and "log is both the --log and the output" in result.stderr
    assert log.read_bytes() == OLD_LOG


@pytest.mark.parametrize("inputs", ["gpu.log.zst", "old.log link", "- <gpu.log.zst"])
def test_converting_onto_an_input_is_refused_and_loses_nothing(bare_world, inputs):
    log = convert(bare_world, OLD_LOG, "gpu.log.zst")
    before = log.read_bytes()
    (bare_world.folder / "old.log").write_bytes(RELEASED_LINES[3])
    os.link(log, bare_world.folder / "link")
    result = bare_world.run("-c", f'"$0" replay --output gpu.log.zst {inputs}', PRODUCT, program="sh")
    assert result.status == 2 and "is also the output" in result.stderr
    assert log.read_bytes() == before
