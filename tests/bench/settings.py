"""What the command line sets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    seconds: int = 20
    # With the half, the clocks are read between two samples.
    warm_up_seconds: float = 5.5
    rounds: int = 10
    scale: float = 1

    def scaled(self, amount: int) -> int:
        return max(round(amount * self.scale), 1)
