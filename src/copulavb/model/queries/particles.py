"""Weighted draws of the cells that rows leave open: for imputing and for sampling."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import ndtri

from copulavb.model.cluster import Cluster
from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution
from copulavb.model.mixture import log_sum, normalised
from copulavb.model.queries.masses import log_priors
from copulavb.model.queries.walk import MOST_VALUES, Walk, log_normal, nodes, widened

_PILOT = 2  # particles that tell how much a component matters to a row
_PARTICLES = 256  # for a row
_PARTICLES_PER_DRAW = 8  # so that draws seldom repeat

# From a number of dimensions, and particles' places in their rows, to their uniforms.
Uniforms = Callable[[int, np.ndarray], np.ndarray]


def _pilot(cluster: Cluster, cells: Cells) -> np.ndarray:
    walk = Walk(cluster, cells)
    count = _PILOT if walk.dimensions else 1
    positions = np.tile(ndtri((np.arange(count) + 0.5) / count), (walk.dimensions, len(cells)))
    log_weights = walk.run(np.arange(len(cells)), count, positions)[0]
    return log_sum(log_weights.reshape(-1, count).T) - np.log(count)


def _particles(
    distribution: Distribution,
    cells: Cells,
    priors: np.ndarray,
    wanted: np.ndarray,
    count: int,
    uniforms: Uniforms,
) -> tuple[np.ndarray, np.ndarray]:
    """`count` working values for each `wanted` column and row, and each row's weights."""
    clusters, rows = distribution.components[0], len(cells)
    # The pilot is rough, so particles go by the square root of its shares.
    shares = normalised(0.5 * (priors + [_pilot(cluster, cells) for cluster in clusters]))
    offsets = uniforms(1, np.zeros(rows, dtype=np.intp)).clip(1e-6, 1 - 1e-6)
    lasts = np.floor(count * shares.cumsum(axis=0) + offsets).astype(np.intp)
    values, log_weights = np.zeros((len(wanted), rows, count)), np.empty((rows, count))
    for k, counts in enumerate(np.diff(lasts, axis=0, prepend=0)):
        used = np.flatnonzero(counts)
        if not len(used):
            continue
        walk, sizes = Walk(clusters[k], cells.take(used), draw_all=True), counts[used]
        owners = np.arange(len(used)).repeat(sizes)
        places = np.arange(len(owners)) + (lasts[k, used] - sizes.cumsum())[owners]
        positions, log_proposal = widened(uniforms(walk.dimensions, places))
        walked, scores = walk.run(np.arange(len(used)), sizes, positions)
        walked += np.einsum("dp,dp->p", walk.is_wide(owners), log_normal(positions) - log_proposal)
        owners = used[owners]
        log_weights[owners, places] = walked + (priors[k] - np.log(shares[k]))[owners]
        for j, z in zip(walk.route.drawn, scores, strict=True):
            if (own := wanted[j, owners]).any():
                values[j, owners[own], places[own]] = clusters[k].values(j, z[own])
    return values, normalised(log_weights.T).T


def _batches(cells: Cells, count: int) -> Iterator[np.ndarray]:
    """Rows that fit in memory together. Those with the same gaps are kept side by side."""
    order, step = np.lexsort(cells.missing), max(4 * MOST_VALUES // (count * len(cells.ends)), 1)
    return (order[start : start + step] for start in range(0, len(cells), step))


def medians(distribution: Distribution, cells: Cells, priors: np.ndarray) -> np.ndarray:
    """Each missing cell's conditional median, in working units, with a row for each column.

    `priors` holds the components' log-weights in each row.
    """
    result = np.zeros(cells.missing.shape)
    for rows in _batches(cells, _PARTICLES):
        part = cells.take(rows)
        values, weights = _particles(
            distribution,
            part,
            priors[:, rows],
            part.missing,
            _PARTICLES,
            lambda dimensions, places: nodes(_PARTICLES, dimensions, 0)[:, places],
        )
        columns, owners = np.nonzero(part.missing)
        order = values[columns, owners].argsort(axis=1)
        ordered, own = (
            values[columns[:, None], owners[:, None], order],
            weights[owners[:, None], order],
        )
        middles, each = own.cumsum(axis=1) - own / 2, np.arange(len(owners))
        after = (middles < 0.5).sum(axis=1).clip(1, _PARTICLES - 1)
        low, high = middles[each, after - 1], middles[each, after]
        share = ((0.5 - low) / np.maximum(high - low, 1e-300)).clip(0, 1)
        result[columns, rows[owners]] = (
            ordered[each, after - 1] * (1 - share) + ordered[each, after] * share
        )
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
        values, weights = _particles(
            distribution,
            cells.take(rows),
            log_priors(distribution).repeat(len(rows), axis=1),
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
