"""`run --trace` on PyTorch, JAX and CuPy. All the jobs start at once, since most of their time is imports."""

import re
import subprocess

import pytest

from support.common import GIB, MIB
from support.trace import marked, owners_of, parts_of, place_of, split_of, splits_of

from .machine import JOBS, need_package
from .tracing import TRACED_TIMEOUT_SECONDS, Traced

SOURCE = JOBS / "cases.py"
CACHE = "PyTorch's cache"
ALLOCATORS = {"native": "backend:native", "expandable": "expandable_segments:True",
              "async": "backend:cudaMallocAsync"}
# Each runs with and without the tracer.
CAPTURING = {"graph-native": ("graph", "native"), "graph-async": ("graph", "async"),
             "compiled": ("compiled", "native")}


def with_allocator(name):
    return {"PYTORCH_CUDA_ALLOC_CONF": ALLOCATORS[name]}


@pytest.fixture(scope="module")
def jobs(pytorch_machine):
    machine = pytorch_machine

    def traced(case, env=None):
        return Traced(machine, "python3", "cases.py", case, env=env)

    started = {name: traced("mixed", with_allocator(name)) for name in ALLOCATORS}
    started |= {case: traced(case) for case in ("leak", "oom", "profiled", "cupy")}
    started["profiler-first"] = machine.start("run", "--trace", "python3", "cases.py", "profiler-first")
    started["jax"] = traced("jax", {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.1"})
    started["ranks"] = Traced(machine, "python3", "-m", "torch.distributed.run", "--standalone",
                              "--local-addr=127.0.0.1", "--nproc-per-node=2", "cases.py", "ranks",
                              env={"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"})
    for name, (case, allocator) in CAPTURING.items():
        started[name] = traced(case, with_allocator(allocator))
        started[f"{name} alone"] = machine.start("cases.py", case, program="python3",
                                                 env=with_allocator(allocator))
    return started


def python_sites(split):
    return {place_of(site["python"]): site["bytes"] for site in split["sites"] if site["python"]}


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_pytorchs_cache_is_its_reserved_memory_and_nothing_failed(jobs, evidence, allocator):
    result, report = jobs[allocator].wait()
    evidence.note(f"trace, {allocator}: {report['trace_summary']}")
    last = split_of(report, "exit")
    # With cudaMallocAsync, the cache is the driver's pool, and its idle part is no allocation.
    cache = owners_of(last)[CACHE] + parts_of(last)["pool_idle"]
    assert not evidence.compare(f"trace, {CACHE}, {allocator}", cache, "memory_reserved", int(result.stdout))
    assert (last["failures"], report["warning"]) == ([], None)
    assert owners_of(last["pinned"])["PyTorch"] >= 12 * MIB
    assert last["gpu_bytes"] < split_of(report, "peak")["gpu_bytes"] - 400 * MIB


def test_a_python_leak_is_named_by_file_and_line(jobs, evidence):
    report = jobs["leak"].wait().report
    evidence.note(f"trace: {report['trace_summary']}")
    last = split_of(report, "exit")
    assert place_of(last["sites"][0]["python"]) == marked(SOURCE, "LEAK")
    assert python_sites(last)[marked(SOURCE, "LEAK")] == 20 * 64 * MIB
    version = subprocess.run(["python3", "-V"], capture_output=True, text=True).stdout
    if re.match(r"Python 3\.1[234]\.", version):
        assert python_sites(last)[marked(SOURCE, "THREAD")] == 5 * 32 * MIB


def test_pytorchs_two_attempts_are_one_failure_at_the_line_of_the_exception(jobs, evidence):
    result, report = jobs["oom"].wait(1)
    evidence.note(f"trace: {report['trace_summary']}")
    assert "OutOfMemoryError" in result.stderr
    failure, = split_of(report, "peak")["failures"]
    assert (failure["requested_bytes"], failure["attempts"], failure["outcome"]) == (1024 * GIB, 2, "none")
    assert place_of(failure["site"]["python"]) == marked(SOURCE, "TOO MUCH")


@pytest.mark.parametrize("name", CAPTURING)
def test_a_captured_job_gives_the_same_result_with_and_without_the_tracer(jobs, evidence, name):
    result, report = jobs[name].wait()
    alone = jobs[f"{name} alone"].wait(TRACED_TIMEOUT_SECONDS)
    evidence.note(f"trace, {name}: {result.stdout.strip()}; alone {alone.stdout.strip()}")
    assert (alone.status, float(alone.stdout)) == (0, float(result.stdout))
    assert {file for file, _ in python_sites(split_of(report, "peak"))} == {"cases.py"}


def test_pytorchs_profiler_neither_breaks_the_job_nor_the_trace(jobs):
    result, report = jobs["profiled"].wait()
    assert owners_of(split_of(report, "peak"))[CACHE] == int(result.stdout)


def test_a_profiler_that_came_first_keeps_cupti_and_the_report_says_so(jobs):
    result = jobs["profiler-first"].wait(TRACED_TIMEOUT_SECONDS)
    assert (result.status, result.stdout.split()) == (0, ["0", "1000.0"]), result.stderr
    assert "is not traced: a profiler is using CUPTI" in result.stderr


def test_each_rank_of_torchrun_has_its_own_split(jobs, evidence):
    result, report = jobs["ranks"].wait()
    reserved = {int(pid): int(size) for pid, size in re.findall(r"(?m)^(\d+) (\d+)$", result.stdout)}
    owners = {split["pid"]: owners_of(split) for split in splits_of(report, "peak")}
    evidence.note(f"trace, torchrun: {owners}")
    assert len(reserved) == 2 and {pid: each[CACHE] for pid, each in owners.items()} == reserved
    assert sorted("NCCL" in each for each in owners.values()) == [False, True]
    assert report["warning"] is None


def test_jax_holds_its_pool_under_xla(jobs, evidence):
    need_package("jax")
    result, report = jobs["jax"].wait()
    evidence.note(f"trace: {report['trace_summary']}")
    peak = split_of(report, "peak")
    assert not evidence.compare("trace, XLA", owners_of(peak)["XLA"], "its pool", int(result.stdout), 2 * MIB)
    assert peak["failures"] == []


def test_cupy_holds_its_pool(jobs, evidence):
    need_package("cupy")
    result, report = jobs["cupy"].wait()
    evidence.note(f"trace: {report['trace_summary']}")
    peak = split_of(report, "peak")
    assert owners_of(peak)["CuPy"] == int(result.stdout) == python_sites(peak)[marked(SOURCE, "CUPY")]
