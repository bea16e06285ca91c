"""Which values a column can record, and the cell of exact values that rounds to each."""

from dataclasses import dataclass, field

import numpy as np


def decimal_unit(x: np.ndarray, digits: int) -> np.ndarray:
    """The step between numbers of this size that have `digits` significant digits."""
    return 10.0 ** (np.floor(np.log10(np.abs(x).clip(1e-290, 1e290))) + 1 - digits)


@dataclass(frozen=True, eq=False)
class Grid:
    """A value is recorded as the level whose cell holds it, or else as a multiple of the step.

    With neither, it is recorded as it is, and its cell is a point.
    """

    step: float = 0.0
    origin: float = 0.0
    digits: int = 0  # significant ones, which make the step coarser for large values
    levels: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # value, low end, high end

    def step_at(self, x: np.ndarray) -> np.ndarray | float:
        return np.maximum(self.step, decimal_unit(x, self.digits)) if self.digits else self.step

    def cells(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The recorded values, and the low and high ends of their cells."""
        value = low = high = x
        if self.step:
            step = self.step_at(x)
            exact = self.origin + step * np.rint((x - self.origin) / step)
            # Rounding again spells 3 * 0.1 as 0.3.
            spelt = (
                np.round(exact, min(9 - int(np.log10(self.step)), 300)) if self.step % 1 else exact
            )
            value = np.where(np.abs(exact) < 1e6 * self.step, spelt, exact) + 0.0
            low = value - self.step_at(value - self.step / 2) / 2
            high = value + self.step_at(value + self.step / 2) / 2
        if len(self.levels):
            values, lows, highs = self.levels.T
            after = np.searchsorted(highs, x)
            own = np.minimum(after, len(values) - 1)
            inside = (lows[own] <= x) & (x <= highs[own])
            value = np.where(inside, values[own], value)
            low = np.where(inside, lows[own], np.maximum(low, np.r_[-np.inf, highs][after]))
            high = np.where(inside, highs[own], np.minimum(high, np.r_[lows, np.inf][after]))
        return value, low, high
