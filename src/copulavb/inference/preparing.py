"""From the user's rows to the rows that are fitted."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from copulavb.inference import recording, scaling
from copulavb.inference.background import broad
from copulavb.inference.limits import HANDFUL, thinning
from copulavb.inference.recording import Tally
from copulavb.inference.rows import Rows
from copulavb.model.cluster import Cluster
from copulavb.model.column import UNBOUNDED, Cells, Column, distinct_rows, tamed
from copulavb.model.grid import Grid
from copulavb.model.kernel_scale import KernelScale
from copulavb.model.scale import Scale
from copulavb.numerics.layout import LARGEST_VALUE

Bounds = tuple[float, float] | None  # None leaves them to the data
_MOST_SHARES = 1000  # into which equal rows with intervals are split
_HEAVY = 10  # times the median weight: a row beyond it is common in itself, and not by copying
_FEW_LEVELS = 60  # that a lone column may have, with its ties taken for chance


def copies(X: np.ndarray, weights: np.ndarray) -> float:
    """How much weight stands for one independent row.

    Rounded rows may be equal by chance, but those that hold a value of their own are not. So the
    weight of such rows tells how often each was repeated (by Kish's formula).
    """
    if np.ptp(weights) == 0 and len(np.unique(X[:, 0])) == len(X):
        return float(weights[0])
    firsts, inverse = distinct_rows(X)
    totals, lone = np.bincount(inverse, weights), np.zeros(len(firsts), dtype=bool)
    if np.ptp(totals) == 0 and len(firsts) >= HANDFUL:
        return float(totals[0])
    for values in X[firsts].T:
        distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        distinct = distinct[~np.isnan(distinct)]
        if X.shape[1] > 1 or (
            len(distinct) > _FEW_LEVELS and not recording.find_step(distinct).step
        ):
            lone |= (counts[which] == 1) & ~np.isnan(values)
    if lone.sum() < max(HANDFUL, len(lone) / 20):
        return min(float(weights.min()), 1.0)
    usual = np.minimum(totals[lone], _HEAVY * np.median(totals[lone]))
    return float(usual @ usual / usual.sum())


def fit_column(
    x: np.ndarray,
    weights: np.ndarray,
    stated: Bounds,
    bend: bool,
    pooled: tuple[str, float] | None,
    wanted: str | None = None,
) -> Column:
    """`bend` allows a scale that is not plain; `pooled` is a kernel and its bandwidth factor."""
    ordered = np.sort(x) if np.ptp(weights) == 0 else x[order := x.argsort()]
    known = ordered.searchsorted(np.nan)
    firsts = np.flatnonzero(np.r_[True, ordered[1:known] != ordered[: known - 1]])
    counts = np.add.reduceat((weights if np.ptp(weights) == 0 else weights[order])[:known], firsts)
    seen = Tally(ordered[firsts], counts)
    with np.errstate(over="ignore"):
        whole = scaling.without_codes(seen)

    def bulk(scale: Scale) -> tuple[tuple[float, float], Tally]:
        kept = whole.within(*scaling.reach_of(whole, scale))
        kept = kept if len(kept.values) > 1 else whole
        beyond = np.r_[-np.inf, seen.values, np.inf][
            seen.values.searchsorted(kept.values[[0, -1]]) + np.array([0, 2])
        ]
        low, high = (beyond / 2 + kept.values[[0, -1]] / 2).tolist()
        return (low, high), kept

    with np.errstate(over="ignore", invalid="ignore"):  # a missing value may be the largest float
        scale = scaling.standardised(Scale(), whole)
        if not 1e-290 < scale.spread < 1e290:
            raise ValueError(f"A column has a spread of {scale.spread:g}. Rescale it.")
        reach, tally = bulk(scale)
        grid = recording.find_grid(tally)
        if bend:
            scale = scaling.choose_scale(
                tally, grid, stated or UNBOUNDED, _heaped(tally, grid, stated), wanted
            )
            before, (reach, tally) = reach, bulk(scale)
            grid = grid if reach == before else recording.find_grid(tally)
    bounds = _bounds(tally, grid, scale, stated)
    if pooled:
        return recording.describe(tally, grid, KernelScale.fit(*tally, *pooled), bounds, reach)
    return recording.describe(tally, grid, scale, bounds, reach)


def _heaped(tally: Tally, grid: Grid, stated: Bounds) -> tuple[float, float]:
    """The ends that heaps show, unless the user has put the bounds elsewhere."""
    ends = recording.heaped_ends(tally, grid)
    low, high = np.where(np.equal(ends, stated or ends), ends, UNBOUNDED).tolist()
    return low, high


def _bounds(tally: Tally, grid: Grid, scale: Scale, stated: Bounds) -> tuple[float, float]:
    """What the user stated; else a heap at an end; else zero, or the whole of a logit scale."""
    if stated is not None:
        return stated
    ends = 0.0 if tally.values[0] >= 0 else -np.inf, 0.0 if tally.values[-1] <= 0 else np.inf
    ends = (scale.origins[0], scale.origins[1]) if scale.name == "logit" else ends
    low, high = recording.heaped_ends(tally, grid)
    return float(max(low, ends[0])), float(min(high, ends[1]))


def complete_rows(columns: Sequence[Column], X: np.ndarray) -> np.ndarray:
    """Enough of the rows that have no gap, to see how the columns go together."""
    X = tamed(columns, X[thinning(len(X))].T)
    return X[~np.isnan(X).any(axis=1)]


class Prepared(NamedTuple):
    rows: Rows
    background: Cluster
    log_factor: float  # what brings the rows' log-likelihood to the data's units


def prepare(
    columns: Sequence[Column],
    values: Sequence[np.ndarray],
    weights: np.ndarray,
    starts: np.ndarray | None,
    map: Callable = map,
) -> Prepared:
    """Unless there are `starts` of sequences, equal rows are merged, and their order is lost."""

    def read(j: int) -> tuple[np.ndarray, np.ndarray, float]:
        low, high, log_factor = columns[j].cells(columns[j].tame(values[j]))
        rounded = _rounded(low)
        return rounded, rounded if high is low else _rounded(high), float(weights @ log_factor)

    low, high, log_factors = zip(*map(read, range(len(columns))), strict=True)
    cells = Cells.between(low, high)
    if starts is None:
        firsts, inverse = cells.places()
        weights = np.bincount(inverse, weights)
        if cells.has_intervals:  # a heavy row would magnify the error of its few importance points
            shares = (
                np.ceil(weights / max(weights.sum() / _MOST_SHARES, 1) - 1e-9).astype(int).clip(1)
            )
            firsts, weights = firsts.repeat(shares), (weights / shares).repeat(shares)
            # Rows that need no such points then fill blocks of their own, which are quicker.
            order = np.ptp(cells.values, axis=0).max(axis=0)[firsts].argsort(kind="stable")
            firsts, weights = firsts[order], weights[order]
        cells = cells.take(firsts)
    background = broad(columns, cells.take(thinning(len(cells))))
    rows = Rows(cells, np.array([weights, weights]), starts)
    parts = map(lambda part: background.log_density(cells.take(part), 16), rows.parts)
    rows.extras[1] = np.concatenate(list(parts))
    return Prepared(rows, background, sum(log_factors))


def _rounded(y: np.ndarray) -> np.ndarray:
    """To a grid finer than the values' detail.

    The search can magnify rounding error. On a grid, other units give the very same rows.
    """
    finite = y[np.isfinite(y)]
    gaps = np.diff(np.unique(np.sort(finite)[thinning(len(finite))]))
    detail = np.partition(gaps, len(gaps) // 100)[len(gaps) // 100] / 16 if len(gaps) else 1.0
    grid = 2.0 ** np.floor(np.log2(np.clip(detail, 2.0**-60, 2.0**-15)))
    return np.where(np.isinf(y), y, np.rint(y.clip(-LARGEST_VALUE, LARGEST_VALUE) / grid) * grid)
