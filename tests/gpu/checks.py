"""Comparisons that more than one kind of job goes through."""

import re
from typing import Callable, TypeVar

from support.common import MIB
from support.process import Json, by_pid
from support.terminal import Tmux

from .evidence import Evidence
from .machine import Machine, ps

# nvidia-smi rounds to whole MiB.
SAME_MIB = MIB - 1
# Each context also costs the GPU a few MiB that the driver books to no process.
CONTEXT_SLACK = 16 * MIB
ATTEMPTS = 10
PROCESS_HEADINGS = re.compile(r"(?m)^[^\w\n]*PID[ ▲▼]+[A-Z].*$")
PROCESS_ROW = re.compile(r"(?m)^[^\w\n]*(\d+) .*$")

Ours = TypeVar("Ours")
Theirs = TypeVar("Theirs")


def while_still(ours: Callable[[], Ours], theirs: Callable[[], Theirs]) -> tuple[Ours, Theirs]:
    """Takes our reading between two of theirs that are the same."""
    readings = [theirs()]
    for _ in range(ATTEMPTS):
        reading = ours()
        readings.append(theirs())
        if readings[-1] == readings[-2]:
            return reading, readings[-1]
    raise AssertionError(f"the figures never held still: {readings}")


def settled_sample(machine: Machine, *arguments: str) -> Json:
    """The sixth: a process that the driver does not list may take five to appear."""
    result = machine.run("--format", "json", "-d", 0.05, "-n", 6, *arguments)
    assert result.status == 0, result.stderr
    return result.samples()[-1]


def probe(machine: Machine) -> Json:
    result = machine.run("probe", "--format", "json")
    assert result.status == 0, result.stderr
    assert machine.gpu_in(result.json())["error"] is None, result.stdout
    return result.json()


def row_of(sample: Json, pid: int) -> Json:
    assert pid in by_pid(sample), f"PID {pid} is not in {sample}"
    return by_pid(sample)[pid]


def pids_on(screen: str) -> list[int]:
    """Of the process table, from the top. The GPUs' rows, above it, start with a number too."""
    headings = PROCESS_HEADINGS.search(screen)
    return [int(pid) for pid in PROCESS_ROW.findall(screen, headings.end())] if headings else []


def column_on(screen: str, heading: str) -> dict[int, str]:
    """By PID, the word that is under the first letter of this heading of the process table."""
    headings = PROCESS_HEADINGS.search(screen)
    if not headings or heading not in headings[0]:
        return {}
    column = headings[0].index(heading)
    return {int(row[1]): word[0] for row in PROCESS_ROW.finditer(screen, headings.end())
            for word in re.finditer(r"\S+", row[0]) if word.start() <= column < word.end()}


def unfold_all(terminal: Tmux) -> None:
    terminal.wait_for(PROCESS_HEADINGS)
    terminal.keys("*")


def assert_gpu_equals_smi(machine: Machine, evidence: Evidence, subject: str, pid: int) -> Json:
    """Returns the process's row."""
    sample, (device, listed) = while_still(machine.sample,
                                           lambda: (machine.smi_gpu(), machine.smi_processes_mib()))
    gpu, row = machine.gpu_in(sample), row_of(sample, pid)
    assert pid in listed, f"nvidia-smi lists only {listed}"
    pairs = [(f"GPU {name}", gpu[f"{name}_bytes"], mib) for name, mib in device._asdict().items()]
    pairs.append(("process", row["gpu_bytes"], listed[pid]))
    assert not [line for name, ours, mib in pairs
                for line in evidence.compare(f"{subject}, {name}", ours, "nvidia-smi", mib * MIB, SAME_MIB)]
    return row


def assert_host_equals_ps(machine: Machine, evidence: Evidence, subject: str, pids: list[int]) -> None:
    sample, theirs = while_still(lambda: settled_sample(machine), lambda: ps(pids))
    assert not [line for pid in pids for name, size in theirs[pid]._asdict().items()
                for line in evidence.compare(f"{subject}, PID {pid} {name.upper()}",
                                             row_of(sample, pid)[f"{name}_bytes"], "ps", size)]


def assert_explanation_adds_up(machine: Machine, evidence: Evidence, subject: str, pid: int) -> None:
    evidence.text(f"explain, {subject}", machine.run("explain", pid).stdout)
    result, theirs = while_still(lambda: machine.run("explain", "--format", "json", pid),
                                 lambda: ps([pid])[pid])
    assert result.status == 0, result.stderr
    explanation, row = result.json(), row_of(machine.sample(), pid)
    parts = {part["name"]: part for part in explanation["parts"]}
    wrong = []
    # RSS in ps is a counter, which the kernel keeps only roughly.
    for name, size, within in ("virt", theirs.virt, 0), ("rss", theirs.rss, theirs.rss / 50):
        total = sum(part[f"{name}_bytes"] for part in parts.values())
        what = f"{subject}, explain's parts of {name.upper()}"
        wrong += evidence.compare(what, total, "its total", explanation[f"{name}_bytes"])
        wrong += evidence.compare(what, total, "ps", size, within)
    for name in "uva", "pinned":
        size = parts[name]["virt_bytes"]
        assert size > 0, f"no {name} in {explanation}"
        wrong += evidence.compare(f"{subject}, {name}", row[f"{name}_bytes"], "explain", size, size / 200)
    assert not wrong
