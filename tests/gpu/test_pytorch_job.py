"""A PyTorch job with four DataLoader workers, at rest so that figures can be compared."""

import pytest

from support.common import GIB, MIB

from .checks import (CONTEXT_SLACK, SAME_MIB, assert_explanation_adds_up, assert_gpu_equals_smi,
                     assert_host_equals_ps, column_on, pids_on, probe, row_of, settled_sample, unfold_all,
                     while_still)
from .machine import ps, pss_bytes


@pytest.fixture(scope="module")
def job(trainer):
    trainer.ask("rest")
    return trainer


def test_gpu_figures_equal_nvidia_smi(machine, evidence, job):
    assert_gpu_equals_smi(machine, evidence, "PyTorch job", job.pid)


def test_rss_and_virt_equal_ps(machine, evidence, job):
    assert_host_equals_ps(machine, evidence, "PyTorch job", job.family)


def test_workers_are_listed_though_the_driver_leaves_them_out(machine, job):
    assert len(job.workers) == 4 and not {*job.workers} & {*machine.smi_processes_mib()}
    sample = settled_sample(machine)
    assert row_of(sample, job.pid)["kind"] == "compute"
    for worker in (row_of(sample, pid) for pid in job.workers):
        assert (worker["kind"], worker["gpu_bytes"], worker["holds_for"]) == ("worker", 0, []), worker
        assert GIB < worker["uva_bytes"] < worker["virt_bytes"], worker


def test_explain_adds_up(machine, evidence, job):
    assert_explanation_adds_up(machine, evidence, "PyTorch job", job.pid)


def test_the_total_of_the_job_is_its_pss(machine, evidence, job):
    def groups_of_job(sample):
        return [group for group in sample["groups"] if job.pid in group["pids"]]

    stream = machine.stream("--group-by", "job", delay=0.2)
    sample = stream.until(lambda sample: any(group["pss_bytes"] and {*job.family} <= {*group["pids"]}
                                             for group in groups_of_job(sample)))
    group, = groups_of_job(sample)
    pss, rss = sum(map(pss_bytes, group["pids"])), sum(sizes.rss for sizes in ps(group["pids"]).values())
    evidence.note(f"the RSS of the job's {len(group['pids'])} processes adds up to {rss / MIB:,.0f} MiB")
    assert not [
        *evidence.compare("job's host memory", group["pss_bytes"], "PSS in /proc", pss, pss / 50),
        *evidence.compare("job's GPU memory", group["gpu_bytes"], "nvidia-smi",
                          machine.smi_processes_mib()[job.pid] * MIB, SAME_MIB)]
    assert {*group["pids"]} <= {job.pid, *machine.descendants(job.pid)}


def test_the_live_view_groups_the_job(machine, evidence, job):
    def shows_every_pss(screen):
        return all("iB" in column_on(screen, "PSS").get(pid, "") for pid in job.family)

    terminal = machine.tmux("--group-by", "job", size=(160, 30))
    try:
        terminal.wait_for(" workers")
        unfold_all(terminal)
        terminal.wait_until(shows_every_pss, "every process of the job with its PSS", timeout=15)
    finally:
        evidence.screen("--group-by job", terminal)


def test_the_live_view_explains_the_job(machine, evidence, job):
    terminal = machine.tmux("--pid", job.pid, size=(100, 50))
    terminal.wait_until(lambda screen: pids_on(screen) == [job.pid], "the job's row", timeout=10)
    terminal.keys("Down", "Enter")
    try:
        terminal.wait_until(lambda screen: "shared libraries" in screen and "UVA" in screen, "the parts")
    finally:
        evidence.screen("Enter on the job", terminal)


# The other process starts last, and has the most GPU memory, VIRT and UVA but the least RSS.
@pytest.mark.parametrize("start, key, column, largest_first", [
    ("pid", "G", "gpu_bytes", True), ("gpu_mem", "M", "rss_bytes", True), ("pid", "V", "virt_bytes", True),
    ("pid", "U", "uva_bytes", True), ("gpu_mem", "N", "pid", False), ("gpu_mem", "R", "gpu_bytes", False)])
def test_the_live_view_sorts(machine, evidence, job, start, key, column, largest_first):
    pids = [job.pid, machine.allocator(machine.large_bytes()).pid]
    sample = settled_sample(machine)
    values = {pid: row_of(sample, pid)[column] for pid in pids}

    def shown(screen):
        return [values[pid] for pid in pids_on(screen) if pid in pids]

    wanted = sorted(values.values(), reverse=largest_first)
    terminal = machine.tmux("--sort", start, "-d", 0.2, size=(80, 24))
    before = terminal.wait_until(lambda screen: len(shown(screen)) == len(pids), "both rows", timeout=10)
    assert shown(before) != wanted
    terminal.keys(key)
    terminal.wait_until(lambda screen: shown(screen) == wanted, f"the order of {values}", timeout=10)
    if key in "GM":
        evidence.screen(f"after the key {key}", terminal)


def test_the_live_view_filters(machine, evidence, job):
    other = machine.allocator(GIB)
    terminal = machine.tmux("-d", 0.2, size=(200, 50))
    unfold_all(terminal)
    terminal.wait_until(lambda screen: {*job.family, other.pid} <= {*pids_on(screen)}, "all rows", timeout=10)
    evidence.screen("200x50", terminal)
    terminal.resize(80, 24)
    terminal.type("/TRAIN.py")
    terminal.wait_until(lambda screen: {*pids_on(screen)} == {*job.family}, "the job alone", timeout=10)
    evidence.screen("filtered", terminal)
    terminal.keys("Escape")
    terminal.wait_until(lambda screen: other.pid in pids_on(screen), "the other process again", timeout=10)
    assert terminal.quit() == 0
    terminal.assert_restored()


def test_probe_agrees_with_mem_get_info(machine, evidence, job):
    evidence.text("probe", machine.run("probe").stdout)
    probed, (free, total) = while_still(lambda: probe(machine), lambda: job.ask("mem_get_info"))
    gpu = machine.gpu_in(probed)
    evidence.note(f"probe: {probed}")
    assert not [
        *evidence.compare("probe, CUDA's total", gpu["cuda_total_bytes"], "torch.cuda.mem_get_info", total),
        *evidence.compare("probe, CUDA's free plus context", gpu["cuda_free_bytes"] + gpu["context_bytes"],
                          "torch.cuda.mem_get_info", free, CONTEXT_SLACK),
        *evidence.compare("probe, NVML's free", gpu["nvml_free_bytes"], "its CUDA's", gpu["cuda_free_bytes"],
                          CONTEXT_SLACK),
        *evidence.compare("probe, NVML's total", gpu["nvml_total_bytes"], "nvidia-smi",
                          machine.smi_gpu().total * MIB, SAME_MIB)]
