"""--keep: which files it sets aside and removes, and how a reader learns of them."""

import shutil
import stat
import time
from contextlib import suppress

from support.common import NOBODY, wait_until
from support.logs import DAY, MINUTE, convert, fill_disk, line_at, mount_small_disk, unpacked_lines, zstd

EARLIER_FILES = "gpu.log.*Z.zst"


def set_aside(world, *ages, name="gpu.log.zst"):
    """Has --keep set aside samples of these ages, the first of over a day. Returns that file."""
    log = convert(world, b"".join(line_at(time.time() - age) for age in ages), name)
    before = set(log.parent.glob(EARLIER_FILES))
    assert world.run("-n", 1, "--output", name, "--keep", "1000d").status == 0
    log.unlink()
    new_file, = set(log.parent.glob(EARLIER_FILES)) - before
    return new_file


def test_only_its_own_old_files_are_removed(bare_world):
    old = set_aside(bare_world, 40 * DAY)
    partly_old = set_aside(bare_world, 31 * DAY, 29 * DAY)
    copy = shutil.copy(old, old.with_name("gpu.log.20200101T000000Z.zst"))
    other_log = shutil.copy(old, old.with_name(f"other.{old.name}"))
    foreign = old.with_name("gpu.log.20200102T000000Z.zst")
    foreign.write_bytes(zstd(line_at(1577923200)))
    result = bare_world.run("-n", 1, "--output", "gpu.log.zst", "--keep", "30d")
    assert (result.status, result.stderr) == (0, "")
    assert set(bare_world.folder.glob("*Z.zst")) == {partly_old, copy, other_log, foreign}


def test_a_running_log_is_set_aside_without_losing_a_sample_its_lock_or_its_privacy(bare_world):
    # A tenth of an hour after this sample, which is very soon.
    first = line_at(time.time() - 6 * MINUTE + 0.5)
    log = convert(bare_world, first, "gpu.log.zst")
    log.chmod(0o600)
    stream = bare_world.stream("--log", log, "--keep", "1h")
    earlier, = wait_until(lambda: list(bare_world.folder.glob(EARLIER_FILES)))
    stream.nth_from_now(2)
    assert "another gpumemtop" in bare_world.run("-n", 1, "--output", log).stderr
    printed = stream.stop().stdout_bytes
    assert b"".join(unpacked_lines(earlier) + unpacked_lines(log)) == first + printed
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    result = bare_world.run("replay", log, earlier, "--format", "json")
    assert (result.stdout_bytes, result.stderr) == (first + printed, "")


def test_on_a_full_disk_a_file_that_grows_too_old_makes_room(world):
    disk = mount_small_disk(world)
    earlier = set_aside(world, 2 * DAY, 0, name="disk/gpu.log.zst")
    fill_disk(disk)
    world.stream("--log", "disk/gpu.log.zst", "--keep", "1s", delay=0.1)

    def is_recording():
        with suppress(FileNotFoundError):
            return (disk / "gpu.log.zst").stat().st_size > 0

    wait_until(is_recording)
    assert not earlier.exists()


def test_a_log_that_cannot_be_set_aside_is_reported_once_and_goes_on(world):
    (world.folder / "logs").mkdir(mode=0o755)
    log = convert(world, line_at(time.time() - 2 * DAY), "logs/gpu.log.zst")
    log.chmod(0o666)
    result = world.run("-n", 5, "-d", 0.01, "--output", "logs/gpu.log.zst", "--keep", "30d", user=NOBODY)
    assert result.stderr.count("aside for --keep: Permission denied") == 1
    assert len(unpacked_lines(log)) == 6
    # Each try leaves a seal.
    assert log.read_bytes().count(b"gpumemtop may remove") == 1


def test_a_reader_is_told_of_the_earlier_files_that_it_would_miss(bare_world):
    oldest = set_aside(bare_world, 9 * DAY)
    newer = set_aside(bare_world, 3 * DAY)
    log = convert(bare_world, line_at(time.time()), "gpu.log.zst")
    hint = "gpumemtop: gpu.log.zst has {} beside it; to read the whole log, give gpu.log.*zst\n"
    for arguments, message in [
        (["report"], hint.format("2 earlier files")),
        (["replay", "-b", newer], hint.format("1 earlier file")),
        (["report", "--since", "1w"], hint.format("1 earlier file")),
        (["report", "--since", "1d"], ""),
        (["report", newer, oldest], ""),
    ]:
        result = bare_world.run(*arguments, "gpu.log.zst")
        assert (result.status, result.stderr) == (0, message), arguments
    assert set(bare_world.folder.glob("gpu.log.*zst")) == {oldest, newer, log}
