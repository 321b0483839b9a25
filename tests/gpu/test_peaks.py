"""A spike of 4 GiB that lasts 100 ms."""

import re

from support.common import GIB, MIB, PRODUCT
from support.process import parse_json

from .checks import SAME_MIB, row_of
from .machine import ALLOCATOR, Commanded

SPIKE_BYTES = 4 * GIB
SPIKE = f"alloc {SPIKE_BYTES}", "sleep 100", "free"


def test_run_catches_the_spike_and_counts_nobody_else(machine, evidence):
    bystander = machine.allocator(GIB)
    report = machine.folder / "report.json"
    job = Commanded(machine, PRODUCT, "run", "--format", "json", "--output", report, "--", ALLOCATOR)
    job.ask("init", "context")
    listed = machine.smi_processes_mib()
    context_mib, = (listed[pid] for pid in machine.descendants(job.pid) if pid in listed)
    assert bystander.pid in listed
    job.ask(*SPIKE, "sleep 100")
    result = job.finish()
    assert result.status == 0, result.stderr
    peaks = parse_json(report.read_bytes())
    evidence.note(f"run: {report.read_text().strip()}")
    assert not evidence.compare("run, peak", peaks["gpu_peak_bytes"], "nvidia-smi's context plus the spike",
                                context_mib * MIB + SPIKE_BYTES, SAME_MIB)
    assert machine.gpu_in(peaks)["peak_bytes"] == peaks["gpu_peak_bytes"]


def test_run_catches_the_spike_of_a_command_that_does_nothing_else(machine, evidence):
    result = machine.run("run", "--", ALLOCATOR, stdin="\n".join(["init", "context", *SPIKE, ""]))
    evidence.text("run, a spike of 4 GiB for 100 ms", result.stderr)
    assert (result.status, result.stdout) == (0, "ok\n" * 5), result.stderr
    assert re.search(r"\b4\.\d ?GiB", result.stderr), result.stderr


def test_poll_holds_the_spike_between_distant_samples(machine, evidence):
    job = machine.allocator()
    stream = machine.stream("--poll", 0.01, delay=2)
    first = stream.next()
    job.ask(*SPIKE)
    second, third = stream.next(), stream.next()
    level, used = row_of(first, job.pid)["gpu_bytes"], machine.gpu_in(first)["used_bytes"]
    row, later = row_of(second, job.pid), row_of(third, job.pid)
    pairs = [
        ("process now", row["gpu_bytes"], level),
        ("process's interval peak", row["gpu_interval_peak_bytes"], level + SPIKE_BYTES),
        ("GPU's interval peak", machine.gpu_in(second)["interval_peak_used_bytes"], used + SPIKE_BYTES),
        ("process's next interval peak", later["gpu_interval_peak_bytes"], level),
        ("process's peak", later["gpu_peak_bytes"], level + SPIKE_BYTES),
    ]
    # The driver's page tables for the spike count for the GPU alone.
    assert not [line for name, ours, wanted in pairs
                for line in evidence.compare(f"--poll at -d 2, {name}", ours, "expected", wanted, 16 * MIB)]
