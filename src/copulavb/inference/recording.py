"""Reading from a column's values how it was recorded: its step, levels, bounds and heaps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copulavb.inference.limits import HANDFUL
from copulavb.model.column import Column
from copulavb.model.grid import Grid, decimal_unit
from copulavb.model.kernel_scale import KernelScale
from copulavb.model.scale import Scale

_TIE = 4.5  # rows at one value that are more than chance in a tail
_COARSE = 0.01  # of the rows at one value: with fewer, cells are as good as points
_ON_GRID, _OFF_GRID = 1e-3, 0.02  # of a step: the usual and the most error of a value on it
_HEAP = 3.0  # times the rows that its neighbours suggest


class Tally(NamedTuple):
    """A column's distinct values in order, and how many independent rows hold each."""

    values: np.ndarray
    counts: np.ndarray

    def within(self, low: float, high: float) -> Tally:
        kept = slice(self.values.searchsorted(low), self.values.searchsorted(high, "right"))
        return Tally(self.values[kept], self.counts[kept])

    def quantiles(self, count: int, grid: Grid | None = None) -> np.ndarray:
        """At evenly spaced levels. With a grid, tied values are spread over their cells."""
        totals = self.counts.cumsum()
        levels = (np.arange(count) + 0.5) / count * totals[-1]
        own = totals.searchsorted(levels)
        if grid is None:
            return self.values[own]
        _, low, high = grid.cells(self.values[own])
        return high - (high - low) * (totals[own] - levels) / self.counts[own]


def find_step(values: np.ndarray) -> Grid:
    """The regular grid that distinct, ordered values lie on, if there is one."""
    gaps = np.diff(values)
    unit = gaps.min()
    if values[-1] - values[0] < 1e8 * unit:
        near = gaps[gaps < 20.5 * unit]
        step = near.sum() / np.rint(near / unit).sum()
        if np.abs(near / step - np.rint(near / step)).max() < _OFF_GRID:
            step = (values[-1] - values[0]) / np.rint(gaps / step).sum()
            step = spelt if abs((spelt := float(f"{step:.4g}")) / step - 1) < 1e-4 else step
            single = float(np.finfo(np.float32).eps) * np.abs(values).max()  # if it was stored so
            slack = max(_ON_GRID, min(single / step, _OFF_GRID))
            origin = values[np.abs(values).argmin()]
            origin = 0.0 if _fits(values, step, slack) else origin
            if _fits(values - origin, step, slack) and (
                len(near) > 3 or not origin or len(values) == 2
            ):
                return Grid(float(step), float(origin), 0 if origin else _digits(values, step))
    for step in (1.0, 0.1, 0.01, 0.001):
        if unit > step / 2 and np.abs(values).max() < 2.0**44 * step and _fits(values, step, 1e-6):
            return Grid(step, 0.0, _digits(values, step))
    least = np.abs(values[values != 0]).min()
    digits = _digits(values, 0.0) if len(values) > HANDFUL else 0
    return Grid(float(decimal_unit(least, digits)), 0.0, digits) if digits else Grid()


def _fits(values: np.ndarray, step: np.ndarray | float, slack: float = _OFF_GRID) -> bool:
    return bool(np.abs(values / step - np.rint(values / step)).max() < slack)


def _digits(values: np.ndarray, step: float) -> int:
    """The significant digits, if they make the step coarser for several values."""
    values = values[:: len(values) // 2000 + 1]
    for digits in range(1, 5):
        units = decimal_unit(values, digits)
        if (
            _fits(values, units, 1e-6)
            and (np.diff(values) > np.minimum(units[1:], units[:-1]) / 2).all()
        ):
            return digits if np.count_nonzero(units > 1.5 * step) >= 3 else 0
    return 0


def find_grid(tally: Tally) -> Grid:
    """The regular grid, and where values do not fill one, a cell for each common value."""
    values, counts = tally
    grid, gaps = find_step(values), np.diff(values)
    if grid.step and np.mean(gaps < 1.5 * grid.step_at(values[:-1] + gaps / 2)) >= 0.5:
        return grid
    common = counts >= max(_TIE, counts.sum() * _COARSE / 5)
    common[[0, -1]] = counts[[0, -1]] >= _TIE
    # Where next to no row has a value of its own, the values seen are all that there are.
    if counts[~common].sum() < 2 * _COARSE * counts.sum():
        common[:] = True
    below, above = np.r_[gaps[0], gaps][common], np.r_[gaps, gaps[-1]][common]
    below, above = np.minimum(below, 4 * above) / 2, np.minimum(above, 4 * below) / 2
    own = values[common]
    return replace(grid, levels=np.column_stack([own, own - below, own + above]))


def heaped_ends(tally: Tally, grid: Grid) -> tuple[float, float]:
    """The lowest and highest value, if the counts stop there and do not just fade out.

    They stop if, falling as they last did, they would have put several rows at a next value.
    """
    last, before = tally.counts[[0, -1]], tally.counts[[1, -2]]
    stops = np.minimum(last, last * last / before) >= _TIE
    low, high = stops | (len(grid.levels) == len(tally.values))
    return tally.values[0] if low else -np.inf, tally.values[-1] if high else np.inf


def describe(
    tally: Tally,
    grid: Grid,
    scale: Scale | KernelScale,
    bounds: tuple[float, float],
    reach: tuple[float, float],
) -> Column:
    values, counts = tally
    at_bounds = np.where(values[[0, -1]] == bounds, counts[[0, -1]], 0)
    coarse = max(counts.max() / max(_COARSE * counts.sum() / _TIE, 1), at_bounds.max()) >= _TIE
    low, high = 1 / (np.where(at_bounds > 0, at_bounds, counts.sum()) + _TIE) ** 2
    column = Column(scale, grid, bounds, bool(coarse), leaks=(float(low), float(high)), reach=reach)
    return replace(column, heaps=_heaps(tally, column)) if coarse else column


def _heaps(tally: Tally, column: Column) -> np.ndarray:
    """Inner values that hold far more rows than their neighbours, and the room that they need."""
    values, counts = tally
    own = 1 + np.flatnonzero(counts[1:-1] >= max(2 * _TIE, _COARSE * counts.sum()))
    totals = np.r_[0, counts.cumsum()]
    first = (totals.searchsorted(totals[own] - HANDFUL, "right") - 1).clip(0)
    last = (totals.searchsorted(totals[own + 1] + HANDFUL) - 1).clip(max=len(values) - 1)
    (_, low, high), outer = column.grid.cells(values[own]), (values[first], values[last])
    edges = column.grid.cells(outer[0])[1], low, high, column.grid.cells(outer[1])[2]
    before, width, after = np.diff([column.forward(edge)[0] for edge in edges], axis=0) + 1e-300
    density = np.maximum(
        (totals[own] - totals[first]) / before, (totals[last + 1] - totals[own + 1]) / after
    )
    expected = density * width
    heaped = counts[own] > _HEAP * (expected + np.sqrt(expected) + 1)
    room = np.minimum((counts[own] - expected) / density, _HEAP * counts[own] / totals[-1])
    return np.column_stack([values[own], room])[heaped]
