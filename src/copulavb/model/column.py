"""How a column is recorded: its scale, bounds and rounding, which all clusters share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from copulavb.model.grid import Grid
from copulavb.model.kernel_scale import KernelScale
from copulavb.model.scale import Scale

_FAR, _FARTHEST = 2.0**70, 1e300
_SAME = 1e-4  # of a cell's width: a value this near the recorded one is that value
UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True, eq=False)
class Column:
    """The map between a latent working value and the value that is recorded for it."""

    scale: Scale | KernelScale
    grid: Grid = field(default_factory=Grid)
    bounds: tuple[float, float] = UNBOUNDED  # whatever lies beyond is recorded as the bound
    coarse: bool = False  # whether the cells are wide enough to enter the likelihood as intervals
    # Values inside the range that hold more than their share, and the working room of each.
    heaps: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    # The share of each bound's mass that the density puts beyond it, so as to be positive there.
    leaks: tuple[float, float] = (1e-6, 1e-6)
    reach: tuple[float, float] = UNBOUNDED  # values beyond it are codes or slips, not measurements

    def forward(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The working values of exact ones, and the logarithm of their slope."""
        with np.errstate(over="ignore", invalid="ignore"):
            y, log_slope = self.scale.forward(np.clip(x, -_FARTHEST, _FARTHEST))
        if np.abs(y).max(initial=0) > _FAR / 1e8:  # drawn in, so that densities go on falling
            y = np.clip(y, -_FARTHEST, _FARTHEST) / _FAR
            y, log_slope = _FAR * np.arcsinh(y), log_slope - np.log(np.hypot(1, y))
        if len(self.heaps):
            y = y + self._room[np.searchsorted(self.heaps[:, 0], x)]
        return y, log_slope

    @cached_property
    def _room(self) -> np.ndarray:
        return np.r_[0, self.heaps[:, 1].cumsum()]

    def exact(self, y: np.ndarray) -> np.ndarray:
        """The values of working ones, within the bounds but not rounded."""
        if len(self.heaps):
            starts = self.forward(self.heaps[:, 0])[0]
            knots = np.column_stack([starts, starts + self.heaps[:, 1]]).ravel()
            y = y - np.interp(y, knots, self._room.repeat(2)[1:-1])
        with np.errstate(over="ignore"):
            return np.clip(self.scale.inverse(y), *self.bounds).clip(-_FARTHEST, _FARTHEST)

    def record(self, y: np.ndarray) -> np.ndarray:
        """The values that are recorded for these working ones."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.clip(self.grid.cells(self.exact(y))[0], *self.bounds)

    def cut(self, x: np.ndarray, inclusive: bool) -> np.ndarray:
        """The working value under which what is recorded is below x, or `inclusive`, at most x."""
        x = np.asarray(x, dtype=float)
        with np.errstate(over="ignore", invalid="ignore"):
            value, low, high = self.grid.cells(np.clip(x, -_FARTHEST, _FARTHEST))
            x = np.where(np.abs(x - value) <= _SAME * (high - low), value, x)
        below = np.less_equal if inclusive else np.less
        y = self.forward(np.where(below(value, x), high, low))[0]
        y = np.where(below(self.bounds[1], x) | (x == np.inf), np.inf, y)
        return np.where(below(self.bounds[0], x) & (x > -np.inf), y, -np.inf)

    def cells(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The working ends of each value's cell, which for NaN is the whole line.

        Also the logarithm of what turns the cell's mass or density into a density in x.
        """
        missing = np.isnan(x)
        if not missing.any():
            return self._intervals(x) if self.coarse else self._points(x)
        low, high, log_factor = np.outer([-np.inf, np.inf, 0.0], np.ones(len(x)))
        low[~missing], high[~missing], log_factor[~missing] = self.cells(x[~missing])
        return low, high, log_factor

    def _points(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        y, log_slope = self.forward(x)
        return y, y, log_slope

    def _intervals(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        with np.errstate(over="ignore", invalid="ignore"):
            _, first, last = self.grid.cells(np.clip(x, -_FARTHEST, _FARTHEST))
        (low, log_factor), high = self.forward(first), self.forward(last)[0]
        wide = low < high
        log_factor[wide] = -np.log(last[wide] - first[wide])
        for side, bound, leak in zip((-1, 1), self.bounds, self.leaks, strict=True):
            if np.isinf(bound):
                continue
            inner, outer = np.concatenate(self.grid.cells(np.array([bound]))[1:])[::side]
            if inner == outer:
                continue
            there, width = side * x > side * inner, abs(outer - inner)
            (high if side > 0 else low)[there] = side * np.inf
            (low if side > 0 else high)[there] = self.forward(np.array([inner]))[0]
            past, span = side * (x[there] - outer), max(width, self._spread)
            outside = np.log(leak * span) - 2 * np.log(span + np.maximum(past, 0))
            log_factor[there] = np.where(past > 0, outside, np.log((1 - leak) / width))
        return low, high, log_factor

    @cached_property
    def _spread(self) -> float:
        return float(np.ptp(self.scale.inverse(np.array([-0.5, 0.5]))))

    @property
    def logged(self) -> bool:
        """Whether the scale is a logarithm far out, so that a tail in it is a heavier one in x."""
        return (
            isinstance(self.scale, Scale) and len(self.scale.origins) == 1 and not self.scale.power
        )

    def tame(self, x: np.ndarray) -> np.ndarray:
        """With codes and slips made missing."""
        if self.reach == UNBOUNDED:
            return x
        return np.where((x < self.reach[0]) | (x > self.reach[1]), np.nan, x)


def tamed(columns: Sequence[Column], values: Iterable[np.ndarray]) -> np.ndarray:
    """Rows with codes and slips made missing, from each column's values."""
    return np.array(list(map(Column.tame, columns, values, strict=True))).T


def distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of a table's distinct rows, in their own order, and each row's among them."""
    halves = np.random.default_rng(0).integers(2**62, size=table.shape[1])
    mixers = np.array(2 * halves + 1, dtype=np.uint64)
    key = np.zeros(len(table), dtype=np.uint64)
    for values, mixer in zip(table.T, mixers, strict=True):
        bits = (values + 0.0).view(np.uint64)
        key = (key ^ bits ^ (bits >> np.uint64(29))) * mixer
        key ^= key >> np.uint64(32)
    order = key.argsort()
    new = np.r_[True, np.diff(key[order]) != 0]
    inverse = np.empty(len(key), dtype=np.intp)
    inverse[order] = new.cumsum() - 1
    return order[new], inverse


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows in working units. Each cell is a point, an interval, a half-line or the whole line."""

    values: np.ndarray  # (ends, columns, rows): the low ends, and the high ones if any differ
    ends: np.ndarray  # for each column, 1 if all its cells are points, and otherwise 2

    @classmethod
    def between(
        cls, low: Sequence[np.ndarray] | np.ndarray, high: Sequence[np.ndarray] | np.ndarray
    ) -> Self:
        """From the ends, each of shape (columns, rows)."""
        pairs = zip(low, high, strict=True)
        ends = np.array([1 if a is b or np.array_equal(a, b) else 2 for a, b in pairs])
        return cls(np.array([low, high][: ends.max()], dtype=float, order="C"), ends)

    @classmethod
    def read(cls, columns: Sequence[Column], X: np.ndarray) -> tuple[Self, np.ndarray]:
        """Recorded rows, and what each adds to its log-density to be in the data's units."""
        low, high, log_factors = zip(*map(Column.cells, columns, X.T, strict=True), strict=True)
        return cls.between(low, high), sum(log_factors[1:], log_factors[0])

    def __len__(self) -> int:
        return self.values.shape[2]

    @property
    def has_intervals(self) -> bool:
        return len(self.values) == 2

    @property
    def missing(self) -> np.ndarray:
        """For each column and row, whether the cell is the whole line."""
        return np.isinf(self.values[0]) & np.isinf(self.values[-1])

    def take(self, rows: np.ndarray | slice) -> Cells:
        return Cells(np.ascontiguousarray(self.values[:, :, rows]), self.ends)

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        return distinct_rows(self.values.reshape(-1, len(self)).T)

    def distinct(self) -> tuple[Cells, np.ndarray]:
        """The distinct rows, and each row's place among them."""
        firsts, places = self.places()
        return self.take(firsts), places

    def select(self, columns: Sequence[int]) -> Cells:
        return Cells.between(self.values[0, list(columns)], self.values[-1, list(columns)])
