"""One PyTorch training loop, first healthy and then keeping its tensors."""

import re
from typing import NamedTuple

import pytest

from support.common import MIB

from .checks import row_of
from .machine import Machine

DELAY = 0.2
SAMPLES = 45
KEPT_MIB_PER_SECOND = 320
RATE = "gpu_growth_bytes_per_second"


class Climb(NamedTuple):
    rates: list
    true_rate: float
    last_gpu: dict
    screen: str


def test_a_healthy_loop_is_not_marked(machine, evidence, trainer):
    stream = machine.stream(delay=DELAY)
    rows = [row_of(stream.next(), trainer.pid) for _ in range(SAMPLES)]
    marked = [row[RATE] for row in rows if row[RATE] is not None]
    evidence.note(f"healthy loop: GPU memory marked in {len(marked)} of {SAMPLES} samples, "
                  f"RSS in {sum(row['rss_growth_bytes_per_second'] is not None for row in rows)}")
    assert rows[-1]["cpu_seconds"] > rows[0]["cpu_seconds"], "it did not train"
    assert not marked, [row["gpu_bytes"] for row in rows]


@pytest.fixture(scope="module")
def climb(evidence, trainer):
    with Machine() as machine:
        start, start_bytes = trainer.ask(f"keep {KEPT_MIB_PER_SECOND}", "reserved")
        terminal = machine.tmux("-d", DELAY, size=(160, 30))
        stream = machine.stream(delay=DELAY)
        samples = [stream.next() for _ in range(SAMPLES)]
        evidence.screen("a loop that keeps its tensors", terminal)
        screen = terminal.screen()
        end, end_bytes = trainer.ask("keep 0", "reserved")
        return Climb([row_of(sample, trainer.pid)[RATE] for sample in samples],
                     (end_bytes - start_bytes) / (end - start) * 1e9, machine.gpu_in(samples[-1]), screen)


def test_a_loop_that_keeps_its_tensors_is_marked_within_30_samples(evidence, climb):
    evidence.note(f"growing loop: unmarked in {climb.rates.count(None)} of {SAMPLES} samples")
    assert None not in climb.rates[29:], climb.rates


def test_the_rate_is_within_a_tenth(evidence, climb):
    rates = [round(rate) for rate in climb.rates if rate is not None]
    assert rates, "it was never marked"
    assert not [line for pick in (min, max) for line in evidence.compare(
        f"growth per second, {pick.__name__}", pick(rates), "PyTorch", climb.true_rate, climb.true_rate / 10)]


def test_the_time_to_full_follows_from_the_rate(evidence, climb):
    wanted = climb.last_gpu["free_bytes"] / climb.true_rate
    evidence.note(f"seconds to full: {climb.last_gpu['seconds_to_full']}; at the true rate {wanted:.1f}")
    assert climb.last_gpu["seconds_to_full"] == pytest.approx(wanted, rel=0.12)


def test_the_live_view_shows_the_rate(climb):
    shown = [int(rate) * MIB for rate in re.findall(r"(\d+) ?MiB/s", climb.screen)]
    assert pytest.approx(climb.true_rate, rel=0.1) in shown, climb.screen
