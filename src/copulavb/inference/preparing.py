"""From the user's rows to the rows that are fitted: working units, ties and strays."""

from dataclasses import dataclass

import numpy as np

from copulavb import background
from copulavb.frame import Frame, ScaledAxis
from copulavb.margins.pooled import KernelAxis
from copulavb.numerics.layout import LARGEST_VALUE

_GOLDEN = (5**0.5 - 1) / 2
_ATOM_WIDTH = 0.03  # in spreads: the narrowest cell of a value that holds many rows
_NEIGHBOURS = 2  # gaps on each side that tell the local rounding step


@dataclass(frozen=True)
class Rows:
    y: np.ndarray  # working values, of shape (2, n)
    rest: np.ndarray  # each row's density under whatever is not being fitted

    def __len__(self) -> int:
        return len(self.rest)

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.y.take(chosen, axis=1), self.rest[chosen])


def prepare(X: np.ndarray, pooled: tuple[str, float] | None) -> tuple[Frame, Rows, float]:
    """The frame, the rows, and the summed log-Jacobian that brings a fit to the data's units.

    `pooled` is the kernel and bandwidth factor, if the margins are kernel estimates.
    """
    y, stray, axes = np.empty((2, len(X))), np.zeros(len(X), dtype=bool), []
    log_jacobian = 0.0
    for column in range(2):
        x, ordered = X[:, column], np.sort(X[:, column])
        scaled = ScaledAxis.fit(ordered)
        low, high = _bulk(ordered, scaled)
        outside = (x < low) | (x > high)
        stray |= outside
        x = _spread_ties(x, X[:, 1 - column], ordered, scaled.spread, column)
        axes.append(KernelAxis.fit(x[~outside], *pooled) if pooled else scaled)
        y[column], log_slope = Frame((axes[-1], axes[-1])).forward_column(0, x)
        log_jacobian += float(np.broadcast_to(log_slope, len(x)).sum())
    np.clip(y, -LARGEST_VALUE, LARGEST_VALUE, out=y)
    rest = np.exp(background.log_density(y[0]) + background.log_density(y[1]))
    y[:, stray] = LARGEST_VALUE  # out of every cluster's reach
    return Frame((axes[0], axes[1])), Rows(y, rest), log_jacobian


def _bulk(ordered: np.ndarray, axis: ScaledAxis) -> tuple[float, float]:
    """The range that leaves out a few values cut off by a huge gap, such as codes of -9999."""
    most = max(len(ordered) // 20, 1)
    ends = []
    for side, tail in ((-1, ordered[: most + 1]), (1, ordered[-most - 1 :])):
        reach = np.unique(side * tail)[-10:]  # ten distinct values may be a cluster
        distance = reach - side * axis.centre
        cut = np.diff(distance) > np.maximum(10 * axis.spread, 4 * distance[:-1])
        ends.append(side * reach[cut.argmax() if cut.any() else -1])
    return ends[0], ends[1]


def _spread_ties(
    x: np.ndarray, other: np.ndarray, ordered: np.ndarray, spread: float, column: int
) -> np.ndarray:
    """Spread equal values evenly over their rounding cell, so no cluster can collapse on one."""
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    if len(starts) == len(x):
        return x
    counts = np.diff(starts, append=len(x))
    tied = np.flatnonzero(counts > 1)
    gaps = np.diff(ordered[starts])
    near = tied[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS)
    widths = gaps[np.clip(near, 0, len(gaps) - 1)].min(axis=1)
    # Exact zeros among continuous values have no rounding step to speak of.
    atoms = counts[tied] > np.maximum(0.02 * len(x), 4)
    widths[atoms] = np.maximum(widths[atoms], _ATOM_WIDTH * spread)
    if widths.max() < 1e-3 * spread and counts.max() < 5:
        return x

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
    return x
