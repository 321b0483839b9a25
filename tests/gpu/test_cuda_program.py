"""A CUDA program that allocates known amounts."""

import pytest

from support.common import GIB, MIB
from support.process import by_pid

from .checks import (CONTEXT_SLACK, assert_explanation_adds_up, assert_gpu_equals_smi, assert_host_equals_ps,
                     probe, row_of, settled_sample)
from .machine import ALLOCATOR, Commanded

GRANULARITY = 2 * MIB


@pytest.mark.parametrize("size, cost", [(512, GRANULARITY), (GIB, GIB), (5 * GIB, 5 * GIB)])
def test_gpu_figures_equal_nvidia_smi(machine, evidence, size, cost):
    job = machine.allocator()
    before = row_of(machine.sample(), job.pid)
    job.ask(f"alloc {size}")
    after = assert_gpu_equals_smi(machine, evidence, f"CUDA program with {size:,} bytes", job.pid)
    assert after["gpu_bytes"] - before["gpu_bytes"] == cost
    assert (after["kind"], after["state"]) == ("compute", "alive")


def test_a_gpus_parts_add_up_to_its_total(machine, evidence):
    machine.allocator(GIB)
    machine.allocator(2 * GIB)
    sample = machine.sample()
    gpu = machine.gpu_in(sample)
    shares = [share["bytes"] for row in sample["processes"] for share in row["gpus"]
              if share["index"] == gpu["index"]]
    evidence.note(f"unattributed beside two processes: {gpu['unattributed_bytes']:,} bytes")
    assert sum(shares) > 3 * GIB
    rest = gpu["free_bytes"] + gpu["reserved_bytes"] + gpu["unattributed_bytes"]
    assert sum(shares) + rest == gpu["total_bytes"], gpu
    assert gpu["suspects"] == []


def test_rss_and_virt_equal_ps(machine, evidence):
    job = machine.allocator(GIB)
    job.ask(f"pin {512 * MIB}")
    assert_host_equals_ps(machine, evidence, "CUDA program", [job.pid])


def test_uva_follows_allocations_within_a_sample(machine, evidence):
    job, size = machine.allocator(), machine.large_bytes()
    stream = machine.stream(delay=0.2)
    before = row_of(stream.fresh(), job.pid)
    job.ask(f"alloc {size}")
    stream.fresh()
    during = row_of(stream.next(), job.pid)
    job.ask("free")
    stream.fresh()
    after = row_of(stream.next(), job.pid)
    within = before["uva_bytes"] / 200
    assert not [
        *evidence.compare("UVA's rise", during["uva_bytes"] - before["uva_bytes"], "allocated", size, within),
        *evidence.compare("UVA once freed", after["uva_bytes"], "before", before["uva_bytes"], within)]
    assert GIB < before["uva_bytes"] < before["virt_bytes"]


def test_pinned_follows_cu_mem_host_alloc(machine, evidence):
    job, size = machine.allocator(), 512 * MIB
    stream = machine.stream(delay=0.2)
    before = row_of(stream.fresh(), job.pid)
    job.ask(f"pin {size}")
    stream.fresh()
    after = row_of(stream.next(), job.pid)
    assert not [line for key in ("pinned_bytes", "rss_bytes") for line in evidence.compare(
        f"rise of {key}", after[key] - before[key], "cuMemHostAlloc", size, size / 100)]
    assert after["gpu_bytes"] == before["gpu_bytes"]


def test_explain_adds_up(machine, evidence):
    job = machine.allocator(GIB)
    job.ask(f"pin {512 * MIB}")
    assert_explanation_adds_up(machine, evidence, "CUDA program", job.pid)


def test_a_process_that_only_called_cu_init_is_attached(machine, evidence):
    job = Commanded(machine, ALLOCATOR)
    job.ask("sleep 0")
    stream = machine.stream()
    assert job.pid not in by_pid(stream.next())
    job.ask("init")
    stream.until(lambda sample: job.pid in by_pid(sample), timeout=10)
    assert job.pid not in machine.smi_processes_mib()
    for row in row_of(stream.fresh(), job.pid), row_of(settled_sample(machine), job.pid):
        assert (row["kind"], row["gpu_bytes"]) == ("attached", 0), row
        assert GIB < row["uva_bytes"] < row["virt_bytes"]
    evidence.note(f"after cuInit alone: {row['kind']}, UVA {row['uva_bytes'] / MIB:,.0f} MiB")


def test_monitors_are_not_listed(machine):
    job = machine.allocator()
    monitors = [machine.start("-l", 1, program="nvidia-smi"), machine.stream(delay=0.2)]
    monitors[1].next()
    result = machine.run("--format", "json", "-d", 0.1, "-n", 15)
    assert [monitor.poll() for monitor in monitors] == [None, None]
    assert len(result.samples()) == 15, result.stderr
    ours = machine.descendants(machine.init_pid)
    for sample in result.samples():
        assert [pid for pid in by_pid(sample) if pid in ours] == [job.pid], sample
        assert not [row for row in sample["processes"] if "gpumemtop" in (row["name"] or "")], sample


def test_the_viewer_makes_no_context(machine, evidence):
    machine.allocator()
    before = machine.smi_gpu().used, machine.smi_processes_mib()
    machine.stream("--poll", 0.01).fresh()
    machine.tmux("--short-command").wait_for("allocator")
    after = machine.smi_gpu().used, machine.smi_processes_mib()
    evidence.note(f"nvidia-smi, used: {before[0]} MiB; beside two viewers {after[0]}")
    assert after == before


def test_probe_reports_the_size_of_a_real_programs_context(machine, evidence):
    probed = probe(machine)
    gpu, job = machine.gpu_in(probed), Commanded(machine, ALLOCATOR)
    job.ask("init")
    uva = row_of(settled_sample(machine, "--pid", str(job.pid)), job.pid)["uva_bytes"]
    job.ask("context")
    context = machine.smi_processes_mib()[job.pid] * MIB
    job.ask("alloc 512")
    step = machine.smi_processes_mib()[job.pid] * MIB - context
    assert not [
        *evidence.compare("probe, UVA of cuInit", probed["uva_bytes"], "a CUDA program's", uva, uva / 50),
        *evidence.compare("probe, context", gpu["context_bytes"], "nvidia-smi", context, CONTEXT_SLACK),
        *evidence.compare("probe, granularity", gpu["granularity_bytes"], "nvidia-smi, for 512 bytes", step)]


def test_fit_names_the_gpu_that_has_room(machine):
    machine.allocator(GIB)
    result = machine.run("fit", f"{machine.smi_gpu().free - 1024}M")
    assert (result.status, result.stdout.strip()) == (0, machine.uuid), result.stderr


def test_fit_names_the_process_that_is_in_the_way(machine, evidence):
    job = machine.allocator(2 * GIB)
    result = machine.run("fit", f"{machine.smi_gpu().free + 1024}M")
    evidence.text("fit, for 1 GiB more than is free", result.stderr)
    assert (result.status, result.stdout) == (1, ""), result.stderr
    assert str(job.pid) in result.stderr
