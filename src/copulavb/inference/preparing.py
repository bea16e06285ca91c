"""From the user's rows to the rows that are fitted: working units, ties and strays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from copulavb import background
from copulavb.frame import NO_CELLS, Axis, Frame, ScaledAxis
from copulavb.inference.rows import Rows
from copulavb.margins.pooled import KernelAxis
from copulavb.numerics.layout import LARGEST_VALUE

_GOLDEN = (5**0.5 - 1) / 2
_ATOM_WIDTH = 0.03  # in spreads: the narrowest cell of a value that holds many rows
_NEIGHBOURS = 6  # gaps around a value that tell the local rounding step


def prepare(
    X: np.ndarray, pooled: tuple[str, float] | None, map: Callable = map
) -> tuple[Frame, Rows, float]:
    """The frame, the rows, and the summed log-Jacobian that brings a fit to the data's units.

    `pooled` is the kernel and bandwidth factor, if the margins are kernel estimates.
    """
    y = np.empty((2, len(X)))
    first, second = map(lambda column: _prepare_column(X, column, pooled, y[column]), range(2))
    y[:, first.stray | second.stray] = LARGEST_VALUE  # out of every cluster's reach
    rows = Rows(y, first.background * second.background)
    frame = Frame((first.axis, second.axis), (first.cells, second.cells))
    return frame, rows, first.log_jacobian + second.log_jacobian


class _Column(NamedTuple):
    axis: Axis
    cells: np.ndarray
    stray: np.ndarray
    background: np.ndarray
    log_jacobian: float


def _prepare_column(
    X: np.ndarray, column: int, pooled: tuple[str, float] | None, out: np.ndarray
) -> _Column:
    x, ordered = X[:, column], np.sort(X[:, column])
    with np.errstate(over="ignore"):  # a missing value is sometimes coded as the largest float
        scaled = ScaledAxis.fit(ordered)
        if not 1e-290 < scaled.spread < 1e290:
            raise ValueError(f"Column {column} has a spread of {scaled.spread:g}. Rescale it.")
        low, high = _bulk(ordered, scaled)
        stray = (x < low) | (x > high)
        x, cells = _spread_ties(x, X[:, 1 - column], ordered, scaled.spread, column)
        axis = KernelAxis.fit(x[~stray], *pooled) if pooled else scaled
        y, log_slope = axis.forward(x)
        grid = _grid(ordered, scaled.spread)
    np.multiply(np.rint(y.clip(-LARGEST_VALUE, LARGEST_VALUE) / grid), grid, out=out)
    log_jacobian = float(np.mean(log_slope)) * len(x)
    return _Column(axis, cells, stray, np.exp(background.log_density(out)), log_jacobian)


def _grid(ordered: np.ndarray, spread: float) -> float:
    """A power of two, finer than the rows' detail, to round working values to.

    The search can magnify rounding error. On a grid, other units give the very same rows.
    """
    gaps = np.diff(ordered)
    gaps = gaps[gaps > 0]
    detail = np.partition(gaps, len(gaps) // 100)[len(gaps) // 100] / spread
    return 2.0 ** np.floor(np.log2(np.clip(detail, 2.0**-60, 2.0**-15)))


def _bulk(ordered: np.ndarray, axis: ScaledAxis) -> tuple[float, float]:
    """The range that leaves out a few values cut off by a huge gap, such as codes of -9999."""
    most = max(len(ordered) // 20, 1)
    ends = []
    for side, tail in ((-1, ordered[: most + 1]), (1, ordered[-most - 1 :])):
        reach, counts = np.unique(side * tail, return_counts=True)
        distance = reach - side * axis.centre
        cut = np.diff(distance) > np.maximum(10 * axis.spread, 4 * distance[:-1])
        # Ten rows may be a cluster, unless they share one or two values.
        cut[:-2] &= (len(tail) - counts.cumsum())[:-3] < 10
        ends.append(side * reach[cut.argmax() if cut.any() else -1])
    return ends[0], ends[1]


def _spread_ties(
    x: np.ndarray, other: np.ndarray, ordered: np.ndarray, spread: float, column: int
) -> tuple[np.ndarray, np.ndarray]:
    """Spread equal values evenly over their rounding cell, so no cluster can collapse on one.

    Also returns the values that hold a thousandth of the rows, with their cells' widths.
    """
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    if len(starts) == len(x):
        return x, NO_CELLS
    counts = np.diff(starts, append=len(x))
    tied = np.flatnonzero(counts > 1)
    gaps = np.diff(ordered[starts])
    # The usual gap, or a coarser grid among the neighbours, as significant digits give.
    size = min(_NEIGHBOURS, len(gaps))
    near = np.clip(tied - size // 2, 0, len(gaps) - size)[:, None] + np.arange(size)
    on_grid = (counts[near] > 1).mean(axis=1) > 0.5
    widths = np.maximum(gaps[near].min(axis=1) * on_grid, np.median(gaps))
    # Exact zeros among continuous values have no rounding step to speak of.
    atoms = counts[tied] > np.maximum(0.02 * len(x), 4)
    widths[atoms] = np.maximum(widths[atoms], _ATOM_WIDTH * spread)
    if widths.max() < 1e-3 * spread and counts.max() < 5:
        return x, NO_CELLS

    # A golden-ratio sequence along the other column fills each cell evenly without tying the
    # offsets to that column or to the order of the rows.
    sizes = counts[tied]
    group = np.repeat(np.arange(len(tied)), sizes)
    rank = np.arange(len(group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    rows = np.lexsort((other, x))[starts[tied][group] + rank]
    stride = (_GOLDEN, 2**0.5)[column]
    offsets = (rank * stride + group * 3**0.5) % 1.0 - 0.5
    x = x.copy()
    x[rows] += offsets * widths[group]
    return x, np.column_stack([ordered[starts[tied]], widths])[sizes >= len(x) / 1000]
