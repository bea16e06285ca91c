"""Weighted draws of the cells that rows leave open: for imputing and for sampling."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution
from copulavb.model.mixture import normalised
from copulavb.model.queries.masses import batches, log_priors
from copulavb.model.queries.walk import (
    MOST_VALUES,
    Walk,
    effective_count,
    nodes,
    widened,
)

_PARTICLES, _MOST_PARTICLES = 256, 4096  # for a row
_ENOUGH = 48  # effective particles: a median then adds under 1% to the mean absolute error
_PARTICLES_PER_DRAW = 8  # so that draws seldom repeat

# From a number of dimensions, and particles' places in their rows, to their uniforms.
Uniforms = Callable[[int, np.ndarray], np.ndarray]


def _shares(distribution: Distribution, cells: Cells, priors: np.ndarray) -> np.ndarray:
    """Each component's share of a row's particles. A glance is rough, so they go by its root."""
    glances = [Walk(cluster, cells).glance()[0] for cluster in distribution.components[0]]
    return normalised(0.5 * (priors + glances))


def _particles(
    distribution: Distribution,
    cells: Cells,
    priors: np.ndarray,
    shares: np.ndarray,
    wanted: np.ndarray,
    count: int,
    uniforms: Uniforms,
) -> tuple[np.ndarray, np.ndarray]:
    """`count` working values for each `wanted` column and row, and each row's weights."""
    clusters, rows = distribution.components[0], len(cells)
    offsets = uniforms(1, np.zeros(rows, dtype=np.intp)).clip(1e-6, 1 - 1e-6)
    # Like clusters of different mixtures take adjacent places, which are evenly spread.
    ranks = [k for mixture in distribution.mixtures for k in range(len(mixture.clusters))]
    order = np.argsort([*ranks, len(ranks)], kind="stable")
    lasts = np.floor(count * shares[order].cumsum(axis=0) + offsets).astype(np.intp)
    values, log_weights = np.zeros((len(wanted), rows, count)), np.empty((rows, count))
    for k, last, counts in zip(order, lasts, np.diff(lasts, axis=0, prepend=0), strict=True):
        used = np.flatnonzero(counts)
        if not len(used):
            continue
        walk, sizes = Walk(clusters[k], cells.take(used), draw_all=True), counts[used]
        owners = np.arange(len(used)).repeat(sizes)
        places = np.arange(len(owners)) + (last[used] - sizes.cumsum())[owners]
        spread = uniforms(walk.dimensions, places)
        positions, ratios = walk.place(owners, spread, *widened(spread, 0.0))
        walked, scores = walk.run(np.arange(len(used)), sizes, positions)
        owners = used[owners]
        log_weights[owners, places] = walked + ratios + (priors[k] - np.log(shares[k]))[owners]
        for j, z in zip(walk.route.drawn, scores, strict=True):
            if (own := wanted[j, owners]).any():
                values[j, owners[own], places[own]] = clusters[k].values(j, z[own])
    return values, normalised(log_weights.T).T


def _even(count: int, dimensions: int, places: np.ndarray) -> np.ndarray:
    return nodes(count, dimensions, 0)[:, places]


def _batches(cells: Cells, count: int) -> Iterator[np.ndarray]:
    return batches(cells, max(4 * MOST_VALUES // (count * len(cells.ends)), 1))


def _weighted_medians(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order, rows = values.argsort(axis=1), np.arange(len(values))
    values, weights = (np.take_along_axis(part, order, axis=1) for part in (values, weights))
    middles = weights.cumsum(axis=1) - weights / 2
    after = (middles < 0.5).sum(axis=1).clip(1, values.shape[1] - 1)
    low, high = middles[rows, after - 1], middles[rows, after]
    share = ((0.5 - low) / np.maximum(high - low, 1e-300)).clip(0, 1)
    return values[rows, after - 1] * (1 - share) + values[rows, after] * share


def medians(distribution: Distribution, cells: Cells, priors: np.ndarray) -> np.ndarray:
    """Each missing cell's conditional median, in working units, with a row for each column.

    `priors` holds the components' log-weights in each row.
    """
    result, shares = np.zeros(cells.missing.shape), np.empty(priors.shape)
    poor, count = np.ones(len(cells), dtype=bool), _PARTICLES
    while len(left := np.flatnonzero(poor)) and count <= _MOST_PARTICLES:
        for rows in map(left.take, _batches(cells.take(left), count)):
            part = cells.take(rows)
            if count == _PARTICLES:
                shares[:, rows] = _shares(distribution, part, priors[:, rows])
            values, weights = _particles(
                distribution,
                part,
                priors[:, rows],
                shares[:, rows],
                part.missing,
                count,
                partial(_even, count),
            )
            columns, owners = np.nonzero(part.missing)
            result[columns, rows[owners]] = _weighted_medians(
                values[columns, owners], weights[owners]
            )
            poor[rows] = effective_count(weights) < _ENOUGH
        count *= 4
    return result


def draws(
    distribution: Distribution, cells: Cells, column: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` working values of a column for each row, resampled from random particles."""
    step = MOST_VALUES // (_PARTICLES_PER_DRAW * len(cells.ends))
    if count > step:
        sizes = np.diff([*range(0, count, step), count])
        return np.vstack([draws(distribution, cells, column, size, rng) for size in sizes])
    size, result = max(_PARTICLES, _PARTICLES_PER_DRAW * count), np.empty((count, len(cells)))
    for rows in _batches(cells, size):
        wanted = np.zeros((len(cells.ends), len(rows)), dtype=bool)
        wanted[column] = True
        part, priors = cells.take(rows), log_priors(distribution).repeat(len(rows), axis=1)
        values, weights = _particles(
            distribution,
            part,
            priors,
            _shares(distribution, part, priors),
            wanted,
            size,
            lambda dimensions, places: rng.random((dimensions, len(places))),
        )
        # Evenly spaced picks take no particle twice, unless it weighs more than one draw.
        passed = np.floor(
            count * weights.cumsum(axis=1) + rng.uniform(1e-6, 1 - 1e-6, (len(rows), 1))
        )
        picks = np.diff(passed.astype(np.intp), axis=1, prepend=0)
        picked = values[column].ravel().repeat(picks.ravel()).reshape(len(rows), count)
        result[:, rows] = rng.permuted(picked, axis=1).T
    return result
