"""`run --trace` on CUDA programs."""

import signal

import pytest

from support.common import GIB, MIB, PRODUCT
from support.trace import PART_NAMES, explain_anew, marked, owners_of, parts_of, place_of, split_of

from .conftest import skip_if_unavailable
from .machine import ALLOCATOR, JOBS, Commanded, describe_gpu
from .tracing import Traced, compile_cuda

SOURCE = JOBS / "cases.cu"
WITHIN = 2 * MIB
# In MiB, as another tracer measured them on an H100 with driver 580: the driver's figure, then the parts.
STEPS = {
    "a context": (530, 0, 0, 0, 264, 266),
    "100 blocks of 1 byte": (532, 0, 2, 0, 264, 266),
    "100 more of 1 MiB + 1 byte": (730, 100, 100, 0, 264, 266),
    "the first kernel": (932, 100, 100, 0, 264, 468),
    "a kernel that calls malloc": (942, 100, 100, 0, 264, 478),
    "a stack limit of 8 KiB": (2790, 100, 100, 0, 2112, 478),
    "a kernel with a 16 KiB local array": (4902, 100, 100, 0, 4224, 478),
    "cudaMallocAsync of 100 MiB": (5030, 200, 100, 28, 4224, 478),
    "cudaFreeAsync": (5030, 100, 100, 128, 4224, 478),
    "a synchronisation": (4902, 100, 100, 0, 4224, 478),
}
# The others depend on the GPU and the driver.
PARTS_ON_ANY_GPU = ["allocations", "padding", "pool_idle"]


@pytest.fixture(scope="module")
def cases():
    with skip_if_unavailable():
        return compile_cuda("cases")


def test_each_step_is_split_as_it_was_measured(machine, evidence):
    with skip_if_unavailable():
        job = Commanded(machine, PRODUCT, "run", "--trace", "--", compile_cuda("steps"))
    gpu = describe_gpu(machine.uuid)
    is_same_setup = "H100 80GB" in gpu and "driver 580." in gpu
    compared = ["total", *PART_NAMES] if is_same_setup else PARTS_ON_ANY_GPU
    differences = []
    for step, measured in STEPS.items():
        pid, = job.ask("next")
        split = split_of(explain_anew(machine, pid), "now")
        ours = {"total": split["gpu_bytes"], **parts_of(split)}
        expected = dict(zip(ours, measured))
        differences += evidence.compare(f"trace, {step}", ours["total"], "nvidia-smi",
                                        machine.smi_processes_mib()[pid] * MIB, WITHIN)
        for name in compared:
            differences += evidence.compare(f"  {name}", ours[name], "expected", expected[name] * MIB, WITHIN)
    screen = machine.tmux("-p", pid, size=(100, 40))
    screen.wait_for("steps")
    screen.keys("Enter")
    screen.wait_for("thread stacks", "steps.cu:")
    evidence.screen("Enter on a traced process", screen)
    evidence.text("run --trace, the steps", job.finish().stderr)
    assert not differences


@pytest.mark.parametrize("case, status", [("leak", 0), ("killed", -signal.SIGKILL)])
def test_a_leak_is_named_by_file_and_line(machine, cases, case, status):
    report = Traced(machine, cases, case).wait(status).report
    leak, helper = split_of(report, "exit")["sites"]
    assert (place_of(leak), leak["function"], leak["bytes"], leak["blocks"]) == (
        marked(SOURCE, "LEAK"), "leak", 100 * MIB, 10)
    assert [place_of(helper), place_of(helper["callers"][0])] == [marked(SOURCE, "HELPER"),
                                                                  marked(SOURCE, "CALLER")]
    assert report["unfreed_bytes"] == 104 * MIB
    freed = split_of(report, "peak")["sites"][0]
    assert (place_of(freed), freed["bytes"]) == (marked(SOURCE, "THRUST"), 300 * MIB)


def test_the_limit_fails_for_the_leak_alone(machine, cases, evidence):
    leaking, healthy = (machine.run("run", "--max-unfreed", "0", "--", cases, case)
                        for case in ("leak", "healthy"))
    evidence.text("run --max-unfreed 0, a leak", leaking.stderr)
    evidence.text("run --max-unfreed 0, no leak", healthy.stderr)
    assert (leaking.status, healthy.status) == (123, 0)


def test_a_spike_of_a_millisecond_is_the_peak_and_no_failure(machine, cases):
    peak = split_of(Traced(machine, cases, "healthy").wait().report, "peak")
    assert (owners_of(peak), peak["failures"]) == ({"your program": GIB}, [])
    assert peak["gpu_bytes"] > GIB + parts_of(peak)["thread_stacks"]


def test_the_tracer_takes_little_gpu_memory(machine, evidence):
    alone = machine.allocator()
    traced = Commanded(machine, PRODUCT, "run", "--trace", "--", ALLOCATOR)
    traced.ask("init", "context")
    listed = machine.smi_processes_mib()
    with_tracer, = (listed[pid] for pid in machine.descendants(traced.pid) if pid in listed)
    assert not evidence.compare("a traced context", with_tracer * MIB, "untraced",
                                listed[alone.pid] * MIB, 16 * MIB)


def test_a_launch_between_two_readings_is_in_the_peak(machine, cases):
    for _ in range(10):
        report = Traced(machine, cases, "brief").wait().report
        peak, last = split_of(report, "peak"), split_of(report, "exit")
        assert peak["gpu_bytes"] == last["gpu_bytes"] + 100 * MIB


def test_a_failure_says_what_was_free_and_who_else_was_there(machine, cases, evidence):
    other = machine.allocator(2 * GIB)
    held = machine.smi_processes_mib()[other.pid] * MIB
    free = machine.smi_gpu().free * MIB
    report = Traced(machine, cases, "oom").wait(1).report
    evidence.note(f"trace: {report['trace_summary']}")
    failure, = split_of(report, "peak")["failures"]
    assert (failure["requested_bytes"], place_of(failure["site"])) == (1024 * GIB, marked(SOURCE, "TOO MUCH"))
    assert [(each["pid"], each["gpu_bytes"]) for each in failure["others"]] == [(other.pid, held)]
    assert not evidence.compare("trace, free at the failure", failure["free_bytes"],
                                "nvidia-smi less the job", free - failure["gpu_bytes"], 16 * MIB)


def test_the_other_ways_to_allocate_are_counted_or_named(machine, cases, evidence):
    result, report = Traced(machine, cases, "ways").wait()
    evidence.text("run --trace, other ways", machine.run("run", "--trace", "--", cases, "ways").stderr)
    last = split_of(report, "exit")
    assert {place_of(site): site["bytes"] for site in last["sites"]} == {
        marked(SOURCE, "PITCH"): int(result.stdout), marked(SOURCE, "OWN POOL"): 40 * MIB}
    assert (last["pinned"]["bytes"], last["not_counted"]["arrays"]) == (12 * MIB, 1)
    assert parts_of(last)["pool_idle"] == 24 * MIB


def test_a_captured_graph_gives_the_same_result_and_its_memory_is_named(machine, cases):
    alone = machine.run("graph", program=cases)
    result, report = Traced(machine, cases, "graph").wait()
    assert (alone.status, alone.stdout) == (0, result.stdout) and int(result.stdout) != 0
    assert owners_of(split_of(report, "peak"))["CUDA graphs"] >= 200 * MIB
    assert report["unfreed_bytes"] == 3 * MIB + 4


def test_a_reset_frees_the_blocks_of_the_context(machine, cases, evidence):
    report = Traced(machine, cases, "reset").wait().report
    evidence.text("run --trace, a reset", machine.run("run", "--trace", "--", cases, "reset").stderr)
    peak, last = split_of(report, "peak"), split_of(report, "exit")
    freed, = last["reset"]["sites"]
    assert (place_of(freed), freed["bytes"]) == (marked(SOURCE, "RESET"), 100 * MIB)
    # Had we counted a block that is gone, or lost one that is not, the context would seem to differ.
    assert not evidence.compare("trace, the context after a reset", parts_of(last)["context"], "before it",
                                parts_of(peak)["context"], WITHIN)


def test_threads_and_forks_lose_no_block(machine, cases):
    last = split_of(Traced(machine, cases, "threads").wait().report, "exit")
    assert [(site["bytes"], site["blocks"]) for site in last["sites"]] == [(8 * MIB, 8)]
