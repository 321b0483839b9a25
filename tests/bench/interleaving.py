"""Compares a job watched and unwatched in alternating windows, so that drift hits both alike."""

import os
import signal
import statistics
from contextlib import contextmanager
from typing import Callable, ContextManager, Iterator, Sequence, TypeVar

from .settings import Settings
from .verdicts import Verdict, estimate, loss_within

MOST_LOSS_PERCENT = 1

T = TypeVar("T")


def alternate(rounds: int, unwatched: Callable[[], T], watched: Callable[[], T]) -> tuple[list[T], list[T]]:
    """In the order ABBA, so that neither always comes first."""
    results: tuple[list[T], list[T]] = [], []
    for turn in range(rounds):
        for side in (0, 1) if turn % 2 == 0 else (1, 0):
            results[side].append((unwatched, watched)[side]())
    return results


@contextmanager
def stopped(pids: Sequence[int]) -> Iterator[None]:
    """Takes parents first, so that none finds its child unresponsive."""
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in reversed(pids):
            os.kill(pid, signal.SIGCONT)


def throughput_lost(subject: str, rate: Callable[[float], float],
                    unwatched: Callable[[], ContextManager[None]], settings: Settings) -> Verdict:
    """`rate` gives the job's work per second over so many seconds.

    One process serves for both sides, since two runs of a job differ by more than the target.
    """
    window = settings.seconds / settings.rounds / 2

    def rate_unwatched() -> float:
        with unwatched():
            return rate(window)

    alone, watched = alternate(settings.rounds, rate_unwatched, lambda: rate(window))
    for name, rates in ("unwatched", alone), ("watched", watched):
        mean = statistics.fmean(rates)
        print(f"  {name:10} {mean:,.1f} a second, standard deviation "
              f"{statistics.stdev(rates) / mean:.2%} over {len(rates)} windows of {window:g} s")
    # Not a ratio for each pair: noise in the divisor would make the mean look like a gain.
    usual = statistics.fmean(alone)
    losses = [100 * (before - after) / usual for before, after in zip(alone, watched)]
    return loss_within(f"throughput lost {subject}", estimate(losses), MOST_LOSS_PERCENT)
