"""What a margin family is: an increasing map from a standardised value to a normal score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from copulavb.numerics.compiling import at, call_kernel, compiled
from copulavb.numerics.elementary import clip
from copulavb.numerics.inverting import invert_table
from copulavb.numerics.layout import BLOCK, LARGEST_VALUE, MARGIN_BLOCK, SLOPE, Y, Z

_BRACKETS = np.sinh(np.sinh(np.linspace(-4.93, 4.93, 513)))  # dense near 0, out to 1e30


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
        return invert_table(lambda y, _: self.scores(y, shapes), z, _BRACKETS, known)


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
