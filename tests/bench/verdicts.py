"""Figures held against their targets."""

import math
import statistics
from typing import Literal, NamedTuple, Sequence

Outcome = Literal["met", "MISSED", "unclear", "not run"]


class Verdict(NamedTuple):
    outcome: Outcome
    figure: str
    target: str = ""

    def __str__(self) -> str:
        return f"{self.outcome:8} {self.figure}" + (f"; target {self.target}" if self.target else "")


class Estimate(NamedTuple):
    mean: float
    noise: float  # half the 95% interval


def estimate(values: Sequence[float]) -> Estimate:
    # Student's t, to within 2% from four values on.
    freedom = len(values) - 1
    t = 1.96 + 2.37 / freedom + 2.82 / freedom ** 2 + 2.56 / freedom ** 3
    return Estimate(statistics.fmean(values), t * statistics.stdev(values) / math.sqrt(len(values)))


def ratio_at_most(subject: str, ours: float, theirs: float, unit: str, limit: float) -> Verdict:
    return Verdict("met" if ours <= limit * theirs else "MISSED",
                   f"{subject}: {ours:.2f} / {theirs:.2f} {unit} = {ours / theirs:.3f}", f"at most {limit:g}")


def time_under(subject: str, milliseconds: float, limit: float) -> Verdict:
    return Verdict("met" if milliseconds < limit else "MISSED", f"{subject}: {milliseconds:.1f} ms",
                   f"under {limit:g} ms")


def loss_within(subject: str, loss_percent: Estimate, limit: float) -> Verdict:
    """Unclear where the limit lies within the noise."""
    mean, noise = loss_percent
    outcome: Outcome = "met" if mean + noise <= limit else "MISSED" if mean - noise > limit else "unclear"
    return Verdict(outcome, f"{subject}: {mean:+.2f}% ± {noise:.2f}", f"at most {limit:g}%")
