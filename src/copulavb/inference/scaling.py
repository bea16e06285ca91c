"""Choosing a column's scale, and finding the values that lie out of every cluster's reach."""

import math
from collections.abc import Iterator

import numpy as np

from copulavb.inference.recording import Tally
from copulavb.inference.search.gaussians import Gaussians, improve
from copulavb.model.grid import Grid
from copulavb.model.scale import Scale

_QUANTILES = 256  # that stand for the column, so that the choice does not hang on its length
_MOST_GROUPS = 3
_LOG_ODDS = {"plain": 0.0, "log": -2.0, "power": -4.0, "logit": -4.0, "asinh": -12.0}
_SHARP = 1e-6  # of the smallest distance from an origin: so soft a logarithm is the true one
_WHOLES = (1.0, 100.0)  # what shares add up to


def standardised(scale: Scale, tally: Tally) -> Scale:
    return scale.standardised(np.r_[tally.values[0], tally.quantiles(1001)[1:-1], tally.values[-1]])


def reach_of(tally: Tally, scale: Scale) -> tuple[float, float]:
    """The range that leaves out a few values cut off by a huge gap, such as codes of -9999."""
    ends, most = [], max(tally.counts.sum() / 20, 1)
    for side in (-1, 1):
        values, counts = tally.values[::-side], tally.counts[::-side]  # from the outside in
        beyond = counts[: max(len(counts) // 2, 1)].cumsum()
        size = int(beyond.searchsorted(most, "right"))
        distance = side * scale.forward(values[: size + 1])[0].clip(-1e300, 1e300)
        cut = -np.diff(distance) > np.maximum(10, 4 * distance[1:])
        cut[2:] &= (
            beyond[2:size] < 10
        )  # ten rows may be a cluster, unless they share a value or two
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


def choose_scale(
    tally: Tally, grid: Grid, stated: tuple[float, float], heaped: tuple[float, float]
) -> Scale:
    """The scale on which a mixture of a few bell curves has the most evidence, by BIC.

    Heaps at the bounds say nothing about the scale, so they are left out.
    """
    inner = tally.within(np.nextafter(heaped[0], np.inf), np.nextafter(heaped[1], -np.inf))
    plain = standardised(Scale(), tally)
    if len(inner.values) < 2 * _MOST_GROUPS:
        return plain
    size = int(np.clip(inner.counts.sum(), 2 * _MOST_GROUPS, _QUANTILES))
    x = inner.quantiles(size, grid).clip(*tally.values[[0, -1]])
    middle = Scale().standardised(x)

    def evidence(scale: Scale) -> float:
        y, log_slope = scale.standardised(x).forward(x)
        fits = []
        for count in range(1, _MOST_GROUPS + 1):
            centres = np.array(
                [
                    y[(2 * np.arange(count) + 1) * size // (2 * count)],
                    np.linspace(y[size // 50], y[-1 - size // 50], count),
                ]
            )
            start = Gaussians(
                np.full((2, count), 1 / count),
                centres[..., None],
                np.full((2, count, 1, 1), 0.5 / count),
            )
            fitted = improve(
                y[None].clip(-1e6, 1e6), start, np.ones(2), 10 if count > 1 else 4, 30.0
            )
            fits.append(fitted.scores.max() - 1.5 * count * math.log(size))
        return max(fits) + log_slope.sum() + _LOG_ODDS[scale.name]

    best = max(_candidates(tally.values, middle.centre, middle.spread, stated), key=evidence)
    return standardised(best, tally)
