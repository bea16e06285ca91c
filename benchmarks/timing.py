"""What every section of the speed benchmark shares: sizes, seeds and the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FIRST_SEED = 2000  # lower seeds are for tuning and for the accuracy benchmark


@dataclass(frozen=True)
class Plan:
    """A trial run divides the row counts above 1,000, and takes one development scenario."""

    trial: bool
    folder: Path  # for the plot

    def rows(self, count: int) -> int:
        return (
            {10_000: 2000, 100_000: 4000, 1_000_000: 8000}.get(count, count)
            if self.trial
            else count
        )

    @property
    def seed(self) -> int:
        return 1 if self.trial else FIRST_SEED

    def seeds(self, count: int) -> range:
        return range(self.seed, self.seed + (1 if self.trial else count))


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The call's result and its wall time in seconds."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def duration(seconds: float) -> str:
    value, unit = (1000 * seconds, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{float(f'{value:.3g}'):g} {unit}"
