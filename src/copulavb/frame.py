"""The map between the data's units and the working units in which the model lives."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from copulavb.margins.pooled import KernelAxis

_FARTHEST = 1e300
NO_CELLS = np.empty((0, 2))


@dataclass(frozen=True)
class ScaledAxis:
    """Maps a column to its distance from the median, in robust spreads."""

    centre: float
    spread: float

    @classmethod
    def fit(cls, ordered: np.ndarray) -> Self:
        """From a sorted column that is not constant."""
        size = len(ordered)
        centre = ordered[(size - 1) // 2] / 2 + ordered[size // 2] / 2
        tenth = size // 10
        spread = (ordered[-1 - tenth] - ordered[tenth]) / 2.563  # the sd, if normal
        if spread == 0:  # one value fills the middle, so measure the others
            spread = np.median(np.abs(ordered[ordered != centre] - centre))
        return cls(float(centre), float(spread))

    def forward(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """Working values, and the logarithm of their slope in x."""
        return (x - self.centre) / self.spread, -np.log(self.spread)

    def inverse(self, y: np.ndarray) -> np.ndarray:
        return self.centre + self.spread * y


Axis = ScaledAxis | KernelAxis


@dataclass(frozen=True)
class Frame:
    axes: tuple[Axis, Axis]
    # For each column, its common tied values in order, and the widths of their rounding cells.
    cells: tuple[np.ndarray, np.ndarray] = field(default_factory=lambda: (NO_CELLS, NO_CELLS))

    def past_ties(self, column: int, x: np.ndarray, sign: int) -> np.ndarray:
        """Move thresholds to the edge of their rounding cell, so that "beyond" is strict.

        A sign of 1 asks about values below.
        """
        values, widths = self.cells[column].T
        if not len(values):
            return x
        nearest = np.searchsorted(values[:-1] / 2 + values[1:] / 2, x)
        value, half = values[nearest], widths[nearest] / 2
        side = np.where(x == value, -sign, np.sign(x - value))
        return np.where(np.abs(x - value) < half, value + side * half, x)

    def forward_column(self, column: int, x: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """One column's working values, held finite, and the logarithm of their slope."""
        with np.errstate(over="ignore"):
            y, log_slope = self.axes[column].forward(np.asarray(x, dtype=float))
        return np.clip(y, -_FARTHEST, _FARTHEST), log_slope

    def forward(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of shape (n, 2) as working values of shape (2, n), and each log-Jacobian."""
        y, log_jacobian = np.empty((2, len(X))), np.zeros(len(X))
        for column in range(2):
            y[column], log_slope = self.forward_column(column, X[:, column])
            log_jacobian += log_slope
        return y, log_jacobian

    def inverse(self, y: np.ndarray) -> np.ndarray:
        return np.column_stack([axis.inverse(row) for axis, row in zip(self.axes, y, strict=True)])
