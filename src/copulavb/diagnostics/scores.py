"""A quick, linear picture of a model: each cluster's normal scores, and their correlations.

The model integrates over every missing cell, which is too slow for the many thousands of simulated
rows that a threshold needs. Here a gap costs nothing.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from copulavb.diagnostics.rows import Model, Simulation, as_input

_EDGE = 1e-15  # percentiles nearer to 0 or 1 are all as wild
_TRIMMED = 0.02  # of a cluster's simulated rows, among which are the strays
_NARROW = 6  # columns: so few have few enough patterns of gaps to simulate each
_PATTERNS = 20  # random ones, which stand for all those with as many cells
_CELLS_AT_ONCE = 2**22


class NormalScores:
    def __init__(self, model: Model, simulation: Simulation) -> None:
        self.model = model
        clusters = np.flatnonzero(model.weights_).tolist()
        self.usual = {k: self._scores(simulation.rows, k) for k in clusters}
        self.links = {k: _links(z[simulation.clusters == k]) for k, z in self.usual.items()}

    def _scores(self, rows: np.ndarray, cluster: int) -> np.ndarray:
        u = self.model.copula_coordinates(as_input(self.model, rows), cluster)
        return special.ndtri(np.clip(u, _EDGE, 1 - _EDGE))

    def surprises(self, rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """How far each cell is above what its row's others predict, in standard deviations."""
        found = np.empty(rows.shape)
        for k in np.unique(clusters).tolist():
            own = np.flatnonzero(clusters == k)
            scores = self._scores(rows[own], k)
            for part, solved, diagonal in _solve_seen(self.links[k], scores):
                found[own[part]] = solved / np.sqrt(diagonal)
        return np.where(np.isnan(rows), np.nan, found)

    def outlying(self, rows: np.ndarray, rate: float) -> np.ndarray:
        """Whether each row is further from its nearest cluster than all but `rate` of the model's
        own rows would be, with the same cells."""
        distances = np.full(len(rows), np.inf)
        for k, links in self.links.items():
            scores = self._scores(rows, k)
            for part, solved, _ in _solve_seen(links, scores):
                own = np.nansum(solved * scores[part], axis=1)
                distances[part] = np.minimum(distances[part], own)

        seen, width = ~np.isnan(rows), rows.shape[1]
        keys = seen @ (2 ** np.arange(width) if width <= _NARROW else np.ones(width, int))
        _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        limits = np.array([np.quantile(self._usual(seen[i]), 1 - rate) for i in first])
        return distances > limits[kind] * (1 + 1e-9)  # a tie must not be broken by rounding

    def _usual(self, seen: np.ndarray) -> np.ndarray:
        """The simulated rows' distances, with these cells or, in a wide table, with as many."""
        patterns = seen[None]
        if len(seen) > _NARROW:
            patterns = np.random.default_rng(0).permuted([np.sort(seen)] * _PATTERNS, axis=1)
        by_cluster = (
            [
                _distances(z[i :: len(patterns), cells], self.links[k][np.ix_(cells, cells)])
                for i, cells in enumerate(patterns)
            ]
            for k, z in self.usual.items()
        )
        return np.min([np.concatenate(parts) for parts in by_cluster], axis=0)


def _distances(scores: np.ndarray, links: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", scores @ np.linalg.inv(links), scores)


def _links(scores: np.ndarray) -> np.ndarray:
    def moments(scores: np.ndarray) -> np.ndarray:
        # One more row's worth keeps a rare cluster's matrix invertible.
        return (scores.T @ scores + np.eye(scores.shape[1])) / (len(scores) + 1)

    nearest = np.argsort(_distances(scores, moments(scores)))
    return moments(scores[nearest[: round((1 - _TRIMMED) * len(scores))]])


def _solve_seen(
    matrix: np.ndarray, scores: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Some rows' numbers, their solutions within their own cells, and the inverses' diagonals."""
    gappy, inverse = np.isnan(scores).any(axis=1), np.linalg.inv(matrix)
    yield np.flatnonzero(~gappy), scores[~gappy] @ inverse, np.diag(inverse)
    rest, step = np.flatnonzero(gappy), _CELLS_AT_ONCE // matrix.size
    for part in (rest[first : first + step] for first in range(0, len(rest), step)):
        seen = ~np.isnan(scores[part])
        blocks = np.where(seen[:, :, None] & seen[:, None, :], matrix, np.eye(len(matrix)))
        inverses = np.linalg.inv(blocks)
        solved = np.einsum("nij,nj->ni", inverses, np.nan_to_num(scores[part]))
        yield part, solved, np.einsum("njj->nj", inverses)
