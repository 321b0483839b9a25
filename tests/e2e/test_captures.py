"""Real CUDA processes, as captured on an H100, through the real binary."""

import pytest
from support.collected import cells, column, has, lines_with, report
from support.common import CAPTURES, GIB, KIB
from support.process import by_pid

STEPS = ["03-context", "04-alloc-512B", "05-alloc-1GiB", "06-alloc-20GiB", "07-pinned-512MiB",
         "08-registered-256MiB", "09-reserve-100GiB", "10-decoys", "11-freed-20GiB"]
# By PID.
KINDS = dict.fromkeys([*STEPS, "cupy", "jax", "torch", "torch-expandable", "pid-namespace-from-host"],
                      ["compute"]) | {
    "01-before-init": [], "02-after-init": ["attached"], "12-context-released": ["attached"],
    "no-cuda-decoys": [], "orphan-1-parent-alive": ["compute", "worker"],
    "orphan-2-parent-killed": ["compute", "holder"], "torch-dataloader": ["compute"] + ["worker"] * 4}
# Other code reserved this much in the very way that CUDA does.
LOOK_ALIKES = dict.fromkeys(["10-decoys", "11-freed-20GiB", "12-context-released"], 10 * GIB)


def status_bytes(name, pid, key):
    return int((CAPTURES / f"{name}/proc/{pid}/status").read_text().split(f"{key}:")[1].split()[0]) * KIB


def test_no_capture_is_left_out():
    assert {path.name for path in CAPTURES.iterdir()} == set(KINDS)


@pytest.mark.parametrize("name", KINDS)
def test_a_captured_process_shows_its_known_kind_and_figures(world, name):
    truth = world.load_capture(name)
    sample = world.sample()
    assert [kind for _, kind in sorted(column(sample, "kind").items())] == KINDS[name]
    assert has(sample["gpus"][0], used_bytes=world.gpu.used, free_bytes=world.gpu.free,
               unattributed_cause=None)
    rows = by_pid(sample if KINDS[name] else world.sample("-p", *truth))
    for pid, answer in truth.items():
        assert has(rows[pid], state="alive",
                   uva_bytes=pytest.approx(answer["uva_bytes"] + LOOK_ALIKES.get(name, 0), rel=0.005),
                   pinned_bytes=pytest.approx(answer["pinned_bytes"], rel=0.01),
                   rss_bytes=status_bytes(name, pid, "VmRSS"), virt_bytes=status_bytes(name, pid, "VmSize"))


def test_the_captured_orphan_is_named_as_the_holder(world):
    world.load_capture("orphan-2-parent-killed")
    assert has(by_pid(world.sample())[741], holds_for=[735], holder_certain=True)
    assert lines_with(report(world), "PID 735 is dead", "2.5GiB", "by 741")


def test_the_captured_dataloader_job_adds_up_to_its_pss(world):
    world.load_capture("torch-dataloader")
    group, = world.sample("--group-by", "job")["groups"]
    assert has(group, pids=[829, 854, 855, 856, 857], pss_bytes=2236585 * KIB)


def test_the_one_reservation_of_an_early_driver_is_28_gib_of_uva(world):
    job = world.gpu_job()
    entries = {"200000000-900000000 ---p 00000000 00:00 0": 29360128,
               "7f0000000000-7f0000001000 rw-s 00000000 00:05 11 /dev/nvidia0": 4,
               "7f0000100000-7f0000101000 r-xp 00000000 08:01 12 /usr/lib/libcuda.so.304.54": 4}
    world.replace_file(f"/proc/{job.pid}/maps", "".join(f"{line}\n" for line in entries))
    world.replace_file(f"/proc/{job.pid}/smaps", "".join(
        f"{line}\nSize:           {size} kB\nRss:                   0 kB\n"
        for line, size in entries.items()))
    assert has(by_pid(world.sample())[job.pid], uva_bytes=28 * GIB, uva_source="smaps")
    assert "28.0GiB" in cells(report(world), job.pid)
