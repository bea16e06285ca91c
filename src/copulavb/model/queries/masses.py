"""The probability of rows of cells, refined until its numerical error is small."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from copulavb.model.cluster import Cluster
from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution
from copulavb.model.mixture import log_sum
from copulavb.model.queries.walk import (
    MOST_VALUES,
    Walk,
    effective_count,
    nodes,
    widened,
)
from copulavb.progress import tracked

_FEWEST_PARTICLES = 16
_MOST_PARTICLES = 2**20  # likewise shared
_OWN_ROUTE = 64  # rows that repay the cost of setting one up
_SETTLED = 0.25  # of the particles in use, or this many...
_SETTLED_COUNT = 8
_LEAST_DOUBT, _MOST_DOUBT = 8.0, 60.0  # nats


class Accuracy(NamedTuple):
    tolerance: float  # the relative standard error at which work stops
    particles: int  # to start with: a power of two for a row and cluster, shared among mixtures


class Masses(NamedTuple):
    terms: np.ndarray  # each component's log-mass without its weight, for each row
    total: np.ndarray  # the logarithm of their weighted sum
    error: np.ndarray  # the total's relative standard error


class _Integral:
    """One cluster's mass in each row, with a proposal that learns from each estimate."""

    def __init__(self, cluster: Cluster, cells: Cells, turn: int, count: int) -> None:
        self.walk, self.turn = Walk(cluster, cells), turn
        rows, dimensions = len(cells), self.walk.dimensions
        self.counts, self.log_error = np.full(rows, count // 2), np.full(rows, -np.inf)
        self.centres, self.spreads = np.zeros((dimensions, rows)), np.ones((dimensions, rows))
        if dimensions and not self.walk.has_readings:
            self.log_mass = np.empty(rows)
            self.refine(np.arange(rows))
            return
        # Readings often rule a cluster out, which a glance is enough to show.
        self.log_mass, spread = self.walk.glance()
        if dimensions:
            self.log_error = self.log_mass + _doubt(spread)

    def refine(self, rows: np.ndarray) -> None:
        """Estimate these rows again, with twice the particles."""
        self.counts[rows] *= 2
        for count in np.unique(self.counts[rows]).tolist():
            own = rows[self.counts[rows] == count]
            step = max(MOST_VALUES // (count * self.walk.dimensions), 1)
            for start in range(0, len(own), step):
                self._estimate(own[start : start + step], count)

    def _estimate(self, rows: np.ndarray, count: int) -> None:
        uniforms = nodes(count, self.walk.dimensions, self.turn + 1000 * count)
        x, log_density = widened(uniforms)
        centres, spreads = self.centres[:, rows, None], self.spreads[:, rows, None]
        guesses = centres + spreads * x[:, None], log_density[:, None] - np.log(spreads)
        positions, ratios = self.walk.place(rows[:, None], uniforms[:, None], *guesses)
        walked = self.walk.run(rows, count, positions.reshape(len(x), -1))[0].reshape(-1, count)
        log_weights = walked + ratios

        peak = log_weights.max(axis=1)
        weights = np.exp(np.maximum(log_weights - peak[:, None], -300))
        # Successive runs of the nodes are each evenly spread, so their scatter bounds the error.
        runs = weights.reshape(len(rows), min(max(count // 16, 2), 8), -1).mean(axis=2)
        error = runs.std(axis=1, ddof=1) / np.sqrt(runs.shape[1])
        self.log_mass[rows] = peak + np.log(runs.mean(axis=1))
        self.log_error[rows] = peak + np.log(error + 1e-300)
        # Where a few particles carry the weight, most of the mass may not have been found yet.
        lost = effective_count(weights) < min(_SETTLED * count, _SETTLED_COUNT)
        self.log_error[rows[lost]] += _doubt(walked[lost].std(axis=1))
        self._learn(rows, x, weights)

    def _learn(self, rows: np.ndarray, x: np.ndarray, weights: np.ndarray) -> None:
        """Move the proposal towards the weighted particles, as far as they are more than noise."""
        wanted = min(weights.shape[1] / 4, 8 + 4 * len(x))
        for _ in range(8):
            few = effective_count(weights) < wanted
            if not few.any():
                break
            weights[few] = np.sqrt(weights[few])
        size, weights = effective_count(weights), weights / weights.sum(axis=1, keepdims=True)
        mean = x @ weights.T
        variance = (x * x) @ weights.T - mean * mean
        log_spread = 0.5 * np.log(np.maximum(variance, 0.25))
        self.centres[:, rows] += self.spreads[:, rows] * _shrunk(mean, 1 / size)
        self.spreads[:, rows] *= np.exp(_shrunk(log_spread, 2 / size))


def _doubt(spread: np.ndarray) -> np.ndarray:
    """How many nats too low an unsettled estimate may be, if its log-weights have this spread."""
    return np.minimum(_LEAST_DOUBT + 3 * spread, _MOST_DOUBT)


def _shrunk(estimate: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return estimate**3 / (estimate**2 + 2 * variance)


def log_priors(distribution: Distribution) -> np.ndarray:
    """The components' log-weights, as a column."""
    with np.errstate(divide="ignore"):
        return np.log(distribution.components[1])[:, None]


def batches(cells: Cells, size: int) -> Iterator[np.ndarray]:
    """Sets of at most `size` rows. Many rows with the same gaps get a route of their own."""
    order = np.lexsort(cells.missing)
    changes = np.diff(cells.missing[:, order]).any(axis=0)
    patterns = np.split(order, np.flatnonzero(changes) + 1)
    groups = [rows for rows in patterns if len(rows) >= _OWN_ROUTE]
    groups.append(
        np.concatenate([order[:0], *(rows for rows in patterns if len(rows) < _OWN_ROUTE)])
    )
    return tracked([rows[at : at + size] for rows in groups for at in range(0, len(rows), size)])


def masses(distribution: Distribution, cells: Cells, accuracy: Accuracy) -> Masses:
    """Of each row: a density in its points, and a mass over its intervals."""
    components, width = len(distribution.components[0]), len(cells.ends)
    result = Masses(np.empty((components, len(cells))), *np.empty((2, len(cells))))
    for rows in batches(cells, max(MOST_VALUES // (width * max(components, width)), 1)):
        for whole, part in zip(
            result, _refined(distribution, cells.take(rows), accuracy), strict=True
        ):
            whole[..., rows] = part
    return result


def _refined(distribution: Distribution, cells: Cells, accuracy: Accuracy) -> Masses:
    clusters, mixtures = distribution.components[0], len(distribution.mixtures)
    share = 1 << (mixtures - 1).bit_length()
    tolerance, count = accuracy.tolerance, max(accuracy.particles // share, _FEWEST_PARTICLES)
    integrals = [_Integral(cluster, cells, turn, count) for turn, cluster in enumerate(clusters)]
    weights = log_priors(distribution)
    while True:
        terms = np.array([integral.log_mass for integral in integrals])
        total = log_sum(terms + weights)
        if not any(integral.walk.dimensions for integral in integrals):
            return Masses(terms, total, np.zeros(len(cells)))
        log_errors = np.array([integral.log_error for integral in integrals]) + weights - total
        variances = np.exp(2 * log_errors.clip(-100, 100))
        counts = np.array([integral.counts for integral in integrals])
        # Work goes where it removes the most variance, while the rest would still be too much.
        open_ = variances * (counts * share < _MOST_PARTICLES)
        # Each is held to be as noisy as the others: refining only those that look noisy would
        # keep the ones that missed their large weights, and so err low.
        squares = np.exp(2 * (terms + weights - total).clip(-100, 0)) * (open_ > 1e-80)
        typical = (open_ * counts).sum(axis=0) / (squares.sum(axis=0) + 1e-80)
        gains = np.maximum(open_, np.minimum(typical / counts, 1) * squares) / counts
        chosen = (gains > 0.1 * gains.max(axis=0)) | (open_ > tolerance**2)
        chosen &= open_.sum(axis=0) > tolerance**2
        if not chosen.any():
            return Masses(terms, total, np.sqrt(variances.sum(axis=0)))
        for integral, own in zip(integrals, chosen, strict=True):
            if own.any():
                integral.refine(np.flatnonzero(own))
