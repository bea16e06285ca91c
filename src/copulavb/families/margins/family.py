"""What a margin family is: an increasing map from a standardised value to a normal score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from copulavb.numerics.compiling import at, call_kernel, compiled
from copulavb.numerics.elementary import clip
from copulavb.numerics.layout import BLOCK, LARGEST_VALUE, MARGIN_BLOCK, SLOPE, Y, Z

_BRACKETS = np.sinh(np.sinh(np.linspace(-4.93, 4.93, 513)))  # dense near 0, out to 1e30
_TOLERANCE, _MOST_STEPS = 1e-10, 100


@dataclass(frozen=True, eq=False)
class MarginFamily:
    """Each family maps 0 to 0 with slope 1, so location and scale mean the same in all."""

    name: str
    kernel: Callable[[], int]
    # A normal prior (mean, sd) on each unconstrained shape parameter.
    shape_priors: tuple[tuple[float, float], ...] = ()
    # Shapes to start from, given the data's skewness.
    start: Callable[[float], tuple[float, float]] = lambda skewness: (0.0, 0.0)
    # False if the location and scale are fixed at 0 and 1.
    adjustable: bool = True
    # Whether its tails are heavier than exponential, and so on a log scale than any power law.
    heavy: bool = False

    def scores(self, y: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normal scores of a flat array, and their slopes."""
        z, slope = np.empty((2, len(y)))
        _fill_scores(
            self.kernel(), np.array(y, float), np.array(shapes), np.empty(MARGIN_BLOCK), z, slope
        )
        return z, slope

    def values(self, z: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """The inverse of `scores`."""
        known, _ = self.scores(_BRACKETS, shapes)
        y = np.empty(len(z))
        space = np.empty(MARGIN_BLOCK), np.empty((4, BLOCK))
        _fill_values(self.kernel(), np.array(z, float), np.array(shapes), known, *space, y)
        return y


@compiled
def _fill_scores(
    address: int,
    y: np.ndarray,
    shapes: np.ndarray,
    block: np.ndarray,
    z: np.ndarray,
    slope: np.ndarray,
) -> None:
    for start in range(0, len(y), BLOCK):
        count = min(BLOCK, len(y) - start)
        for i in range(BLOCK):
            block[Y + i] = clip(y[start + i], -LARGEST_VALUE, LARGEST_VALUE) if i < count else 0.0
        call_kernel(address, at(block, 0), at(shapes, 0))
        for i in range(count):
            z[start + i] = block[Z + i]
            slope[start + i] = block[SLOPE + i]


@compiled
def _fill_values(
    address: int,
    z: np.ndarray,
    shapes: np.ndarray,
    known: np.ndarray,
    block: np.ndarray,
    search: np.ndarray,
    y: np.ndarray,
) -> None:
    """Newton's method between two of the brackets, whose scores are `known`."""
    work, target, last = at(block, 0), at(search, 0), at(search, BLOCK)
    low, high = at(search, 2 * BLOCK), at(search, 3 * BLOCK)
    for start in range(0, len(z), BLOCK):
        count = min(BLOCK, len(z) - start)
        for i in range(BLOCK):
            target[i] = goal = clip(z[start + min(i, count - 1)], known[0], known[-1])
            cell, stride = 0, len(known) // 2
            while stride:
                cell, stride = cell + stride * (known[cell + stride] < goal), stride // 2
            low[i], high[i], last[i] = _BRACKETS[cell], _BRACKETS[cell + 1], np.inf
            share = clip((goal - known[cell]) / (known[cell + 1] - known[cell]), 0.0, 1.0)
            work[Y + i] = low[i] + (high[i] - low[i]) * share
        for _ in range(_MOST_STEPS):
            call_kernel(address, work, at(shapes, 0))
            pending = 0
            for i in range(BLOCK):
                here, miss = work[Y + i], work[Z + i] - target[i]
                low[i], high[i] = here if miss < 0 else low[i], here if miss > 0 else high[i]
                there, middle = here - miss / work[SLOPE + i], 0.5 * (low[i] + high[i])
                trusted = (low[i] < there) & (there < high[i]) & (abs(miss) < 0.7 * last[i])
                off = abs(miss) > _TOLERANCE * (1.0 + abs(target[i]))
                work[Y + i], last[i] = (there if trusted else middle) if off else here, abs(miss)
                pending += off
            if pending == 0:
                break
        for i in range(count):
            y[start + i] = work[Y + i]
