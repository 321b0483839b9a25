"""A process forks and is killed; its child keeps the GPU memory."""

import pytest

from support.common import GIB, MIB, wait_until
from support.process import by_pid

from .checks import pids_on, row_of, settled_sample

HELD = 2 * GIB


@pytest.fixture
def forked(machine):
    """The PIDs of a parent and its child, beside a monitor and a bystander that has a worker of its own."""
    machine.start("-l", 1, program="nvidia-smi")
    machine.allocator().ask("fork")
    parent = machine.allocator(HELD)
    return parent.pid, parent.ask("fork")[0]


def assert_names_holder(sample, parent, child):
    holders = {pid: row["holds_for"] for pid, row in by_pid(sample).items() if row["kind"] == "holder"}
    assert holders == {child: [parent]}, sample
    dead = row_of(sample, parent)
    assert dead["state"] == "gone" and dead["gpu_bytes"] > HELD, dead


def test_a_viewer_that_saw_the_parent_names_the_holder(machine, forked):
    parent, child = forked
    stream = machine.stream()
    sample = stream.until(lambda sample: child in by_pid(sample), timeout=10)
    assert (row_of(sample, child)["kind"], row_of(sample, child)["holds_for"]) == ("worker", [])
    machine.end(parent)
    stream.fresh()
    assert_names_holder(stream.next(), parent, child)


def test_a_fresh_viewer_names_the_holder(machine, forked):
    machine.end(forked[0])
    assert_names_holder(settled_sample(machine), *forked)


def test_a_single_report_names_the_holder(machine, evidence, forked):
    machine.end(forked[0])
    evidence.text("one report, after a parent was killed", machine.run("-w", 110).stdout)
    assert_names_holder(machine.sample(), *forked)


def test_signalling_the_holder_from_the_live_view_frees_the_memory(machine, evidence, forked):
    parent, child = forked
    machine.end(parent)
    held_mib = machine.smi_gpu().used
    terminal = machine.tmux("--short-command", size=(110, 30))
    terminal.wait_until(lambda screen: {parent, child} <= {*pids_on(screen)}, "both rows", timeout=10)
    evidence.screen(f"PID {parent} was killed, and its child {child} holds the memory", terminal)

    terminal.type(f"/{child}")
    terminal.keys("Enter")
    terminal.wait_until(lambda screen: {*pids_on(screen)} - {parent} == {child}, "no bystander", timeout=10)
    terminal.keys("Down", "k")
    terminal.wait_until(lambda screen: "TERM" in screen, "a confirmation", timeout=10)
    evidence.screen("the confirmation", terminal)
    assert machine.status(child), "the signal came before the confirmation"
    terminal.keys("y")
    machine.wait_gone(child)

    wait_until(lambda: machine.smi_gpu().used < held_mib - HELD // MIB, "the memory to be freed")
    evidence.note(f"nvidia-smi, used: {held_mib} MiB with the holder, {machine.smi_gpu().used} after k and y")
    terminal.keys("Escape")
    terminal.wait_until(lambda screen: {*pids_on(screen)} - {parent, child} and "[holds" not in screen,
                        "the bystander, and no holder", timeout=10)
    evidence.screen("after the signal", terminal)
    assert len(machine.smi_processes_mib()) > 0, "the bystander was hit too"
