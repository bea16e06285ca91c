"""Clusters with their weights or their chain, and a background that takes stray rows."""

from dataclasses import dataclass, replace

import numpy as np

from copulavb.model.chain import Passage, walk
from copulavb.model.cluster import NO_POINTS, POINTS, Cluster, log_densities
from copulavb.model.column import Cells


def log_sum(terms: np.ndarray) -> np.ndarray:
    """The logarithm of the sum of exp(terms), down the first axis."""
    peak = terms.max(axis=0)
    return peak + np.log(np.exp(np.maximum(terms - peak, -700)).sum(axis=0))


def log_add(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`np.logaddexp`, in operations that vectorise."""
    return np.maximum(first, second) + np.log(1 + np.exp(np.maximum(-np.abs(first - second), -80)))


def normalised(log_terms: np.ndarray) -> np.ndarray:
    """exp(log_terms), as shares of their sum down the first axis."""
    shares = np.exp(np.maximum(log_terms - log_terms.max(axis=0), -700))
    return shares / shares.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Mixture:
    """In working units. Arrays have a row for each cluster, and a column for each row of data."""

    clusters: tuple[Cluster, ...]
    weights: np.ndarray  # summing to one; for a chain, its first row's
    stray: float  # the chance that a row comes from the background, whatever its cluster
    transitions: np.ndarray | None = None  # None for rows that are independent

    @property
    def moves(self) -> np.ndarray:
        """The chance of each cluster, given that of the row before."""
        if self.transitions is None:
            return np.tile(self.weights, (len(self.weights), 1))
        return self.transitions

    def reordered(self, order: np.ndarray) -> Mixture:
        moves = None if self.transitions is None else self.transitions[np.ix_(order, order)]
        clusters = tuple(self.clusters[k] for k in order)
        return replace(self, clusters=clusters, weights=self.weights[order], transitions=moves)

    def log_densities(self, cells: Cells, points: int = POINTS, shift: float = 0.0) -> np.ndarray:
        """Each cluster's own, without weights or background."""
        if not cells.has_intervals:
            return log_densities(self.clusters, cells, NO_POINTS)
        return np.array([cluster.log_density(cells, points, shift) for cluster in self.clusters])

    def _with_strays(self, log_density: np.ndarray, background: np.ndarray) -> np.ndarray:
        return log_add(np.log1p(-self.stray) + log_density, np.log(self.stray) + background)

    def _passage(self, own: np.ndarray, background: np.ndarray, starts: np.ndarray) -> Passage:
        return Passage(self._with_strays(own, background), starts, self.weights, self.moves)

    def passage(self, cells: Cells, background: np.ndarray, starts: np.ndarray) -> Passage:
        """The chain's pass over the rows, given the background's log-density at each."""
        return self._passage(self.log_densities(cells), background, starts)

    def _weighted(self, own: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):  # a weight may be zero
            return own + np.log(self.weights)[:, None]

    def log_density(
        self, own: np.ndarray, background: np.ndarray, starts: np.ndarray | None
    ) -> np.ndarray:
        """From the clusters' `own`. With the `starts` of sequences, it is given earlier rows."""
        if starts is not None:
            return self._passage(own, background, starts).log_density
        return self._with_strays(log_sum(self._weighted(own)), background)

    def memberships(self, cells: Cells) -> np.ndarray:
        """Each row's probabilities over the clusters, taken alone, given that it is no stray."""
        return normalised(self._weighted(self.log_densities(cells)))

    def states(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The clusters of `count` successive rows."""
        if self.transitions is None:
            return rng.choice(len(self.clusters), count, p=self.weights)
        return walk(self.weights, self.transitions, count, rng)
