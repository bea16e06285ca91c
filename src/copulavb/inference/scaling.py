"""Choosing a column's scale, and finding the values that lie out of every cluster's reach."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from copulavb.inference import hurdles
from copulavb.inference.limits import HANDFUL
from copulavb.inference.recording import Tally
from copulavb.inference.search.gaussians import Gaussians, improve
from copulavb.model.column import Column
from copulavb.model.grid import Grid
from copulavb.model.scale import Scale

_QUANTILES = 256  # that stand for the column, so that the choice does not hang on its length
_MOST_GROUPS = 3
# Overlapping groups can look skewed, so a bent scale must gain this much for each row, in nats.
_HANDICAPS = {
    "plain": 0.0,
    "log": 0.025,
    "power": 0.03,
    "root": 0.015,
    "logit": 0.03,
    "asinh": 0.07,
}
_PRIOR_ROWS = 30
_SHARP = 1e-6  # of the smallest distance from an origin: so soft a logarithm is the true one
_WORTH_JOINING = 0.03  # of the rows, in a heap at a bound
_HUGE_GAP = 10.0
_MUCH = 0.2  # nats a row
_ROOT = 1 / 3  # which makes a gamma law nearly normal
_WHOLES = (1.0, 100.0)  # what shares add up to


def standardised(scale: Scale, tally: Tally) -> Scale:
    return scale.standardised(np.r_[tally.values[0], tally.quantiles(1001)[1:-1], tally.values[-1]])


def without_codes(tally: Tally) -> Tally:
    """Without an end value, however common, that is far beyond the whole range of the others.

    Zero is no code.
    """
    values = tally.values
    if len(values) < 2 * _MOST_GROUPS:
        return tally
    far = np.abs(values[[0, -1]] - values[[1, -2]]) > _HUGE_GAP * (values[-2] - values[1])
    low, high = far & (values[[0, -1]] != 0) & (tally.counts[[0, -1]] > 1)
    return tally.within(values[int(low)], values[-1 - int(high)])


def reach_of(tally: Tally, scale: Scale) -> tuple[float, float]:
    """The range that leaves out a few values cut off by a huge gap, such as codes of -9999."""
    ends, most = [], max(tally.counts.sum() / 20, 1)
    for side in (-1, 1):
        values, counts = tally.values[::-side], tally.counts[::-side]  # from the outside in
        beyond = counts[: max(len(counts) // 2, 1)].cumsum()
        size = int(beyond.searchsorted(most, "right"))
        distance = side * scale.forward(values[: size + 1])[0].clip(-1e300, 1e300)
        cut = -np.diff(distance) > np.maximum(_HUGE_GAP, 4 * distance[1:])
        # A handful may be a cluster, unless they share a value or two.
        cut[2:] &= beyond[2:size] < HANDFUL
        inside = np.flatnonzero(cut).max(initial=-1) + 1
        ends.append(values[inside] / 2 + values[inside - 1] / 2 if inside else side * np.inf)
    return float(ends[0]), float(ends[1])


def _candidates(
    values: np.ndarray, middle: float, spread: float, stated: tuple[float, float]
) -> Iterator[Scale]:
    """Logarithms from the stated bounds, from zero, from a whole, or from just past the data."""
    lowest, highest = values[[0, -1]]
    lows = [stated[0]] if np.isfinite(stated[0]) else [0.0] * int(lowest >= 0)
    highs = [stated[1]] if np.isfinite(stated[1]) else [0.0] * int(highest <= 0)

    def softness(*origins: float) -> float:
        gaps = np.abs(values[[0, 1, -2, -1]][:, None] - origins)
        return float(gaps[gaps > 0].min() * (1 if (gaps == 0).any() else _SHARP))

    yield Scale()
    yield Scale("asinh", (middle,), spread / 2)
    for origin in lows + highs:
        yield Scale("log", (origin,), softness(origin))
        yield Scale("power", (origin,), abs(middle - origin) / 2 or spread)
    wholes = [whole for whole in _WHOLES if lows == [0.0] and whole / 2 < highest <= whole]
    for high in (highs or wholes)[: len(lows)]:
        yield Scale("logit", (lows[0], high), softness(lows[0], high))


def _mixture_evidence(y: np.ndarray) -> float:
    """Of the best mixture of a few bell curves for these sorted values, by BIC."""
    size, fits = len(y), []
    for count in range(1, _MOST_GROUPS + 1):
        even = np.linspace(y[size // 50], y[-1 - size // 50], count)
        centres = np.array([y[(2 * np.arange(count) + 1) * size // (2 * count)], even])[..., None]
        start = Gaussians(
            np.full((2, count), 1 / count), centres, np.full((2, count, 1, 1), 0.5 / count)
        )
        fitted = improve(y[None].clip(-1e6, 1e6), start, np.ones(2), 10 if count > 1 else 4, 30.0)
        fits.append(fitted.scores.max() - 1.5 * (count - 1) * math.log(size))
    return max(fits)


def common_scale(columns: Sequence[Column], X: np.ndarray) -> str | None:
    """ "plain" or "log", if the columns are much more nearly linear in each other when all have it.

    Scales that suit each column alone would bend a sum or a product of columns out of line.
    `X` has no gaps.
    """
    if len(X) < 2 * len(columns) + _PRIOR_ROWS or len(columns) < 2:
        return None
    own = np.array([column.forward(x) for column, x in zip(columns, X.T, strict=True)]).transpose(
        1, 2, 0
    )
    free = np.array([getattr(column.scale, "warp", None) is None for column in columns])
    positive = free & (X.min(axis=0) > 0)
    logs = np.log(np.where(positive, X, 1))
    plans = {
        None: own,
        "plain": np.where(free, [X, 0 * X], own),
        "log": np.where(positive, [logs, -logs], own),
    }
    margins, joints = {}, {}
    for name, (y, log_slope) in plans.items():
        sizes = np.abs(y).max(axis=0) + 1e-300
        spreads = (y / sizes).std(axis=0) + 1e-300
        standard = (y / sizes - (y / sizes).mean(axis=0)) / spreads
        margins[name] = log_slope.mean(axis=0) - np.log(spreads * sizes)
        joints[name] = (
            -0.5
            * np.linalg.slogdet(standard.T @ standard / len(X) + 1e-6 * np.eye(len(columns)))[1]
        )
    gains = {
        name: joints[name] + np.minimum(margins[name] - margins[None], 0).sum() for name in plans
    }
    gains[None] += _MUCH
    return max(gains, key=gains.__getitem__)


def choose_scale(
    tally: Tally,
    grid: Grid,
    stated: tuple[float, float],
    heaped: tuple[float, float],
    wanted: str | None,
) -> Scale:
    """The scale on which the values between any heaps at the bounds have the most evidence.

    If a scale is `wanted` by name and suits the column, it is that one.
    """
    inner = tally.within(np.nextafter(heaped[0], np.inf), np.nextafter(heaped[1], -np.inf))
    if len(inner.values) < 2 * _MOST_GROUPS:
        return standardised(Scale(), tally)
    size = int(np.clip(inner.counts.sum(), 2 * _MOST_GROUPS, _QUANTILES))
    x = inner.quantiles(size, grid).clip(*tally.values[[0, -1]])
    shares = np.isfinite(heaped) * tally.counts[[0, -1]] / tally.counts.sum()
    shares *= shares > _WORTH_JOINING
    _, lows, highs = grid.cells(tally.values[[0, -1]])
    inside, middle = np.array([highs[0], lows[1]]), Scale().standardised(x)

    def edges(scale: Scale) -> np.ndarray:
        return np.where(shares > 0, scale.forward(inside)[0], [-np.inf, np.inf])

    def evidence(scale: Scale) -> float:
        y, log_slope = scale.forward(x)
        # A cut normal's log-likelihood and the mixtures' leave out the same constant.
        cut = hurdles.cut_normal(y, *edges(scale))[2] if shares.any() else -np.inf
        return (
            max(_mixture_evidence(y), cut)
            + log_slope.sum()
            - _HANDICAPS[scale.name] * (size + _PRIOR_ROWS)
        )

    candidates = [
        s.standardised(x) for s in _candidates(tally.values, middle.centre, middle.spread, stated)
    ]
    # A root has an edge at its origin, which only a heap there can hide.
    roots = [
        Scale("root", s.origins, s.softness, power=_ROOT) for s in candidates if s.name == "log"
    ]
    candidates += [
        root.standardised(x) for root in roots if root.origins[0] in np.compress(shares > 0, heaped)
    ]
    favoured = [scale for scale in candidates if scale.name == wanted and not shares.any()]
    best = max(favoured or candidates, key=evidence)
    if not shares.any():
        return standardised(replace(best, centre=0.0, spread=1.0), tally)
    return replace(best, warp=hurdles.warp(best.forward(x)[0], *edges(best), *shares))
