"""Weighted particles inside rows of cells, for one cluster."""

from functools import cache, cached_property, lru_cache

import numpy as np
from scipy.special import log_ndtr, logit, ndtri
from scipy.stats import qmc

from copulavb.model import stepping
from copulavb.model.cluster import Cluster
from copulavb.model.column import Cells
from copulavb.model.vine import route
from copulavb.numerics.elementary import LOG_2PI

MOST_VALUES = 2_000_000  # in any one array
_ROWS_THAT_ORDER = 32
# Widths, in conditional standard deviations. An interval's middle stands for a slender one to 1%
# even five deviations out. Across one that is not broad, even positions do better than any guess.
_SLENDER, _BROAD = 0.1, 1.5
_NO_GUIDES = np.empty((0,) * 4)


@cache
def _sobol(power: int, dimensions: int) -> np.ndarray:
    return qmc.Sobol(dimensions, scramble=False).random_base2(power).T.astype(np.float32)


@lru_cache(maxsize=4096)
def _shift(turn: int, dimensions: int) -> np.ndarray:
    return np.random.default_rng(turn).random((dimensions, 1))


def nodes(count: int, dimensions: int, turn: int) -> np.ndarray:
    """Evenly spread uniforms, a row for each dimension. Each `turn` shifts them differently."""
    return (_sobol((count - 1).bit_length(), dimensions)[:, :count] + _shift(turn, dimensions)) % 1


def widened(uniforms: np.ndarray, widening: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
    """Logistic stand-ins for standard normal variables, and their log-densities.

    Their longer tails keep the weights bounded. The fewer the dimensions, the wider they can be.
    """
    scale = 0.55 + widening / len(uniforms)  # 0.55 gives unit variance
    uniforms = uniforms.clip(1e-12, 1 - 1e-12)
    return scale * logit(uniforms), np.log(uniforms * (1 - uniforms) / scale)


def effective_count(weights: np.ndarray) -> np.ndarray:
    """How many equal weights each row's are worth."""
    return weights.sum(axis=1) ** 2 / np.einsum("rp,rp->r", weights, weights)


def log_normal(z: np.ndarray) -> np.ndarray:
    return -0.5 * (z * z + LOG_2PI)


def _scores(cluster: Cluster, cells: Cells) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The normal scores of the cells' ends, which are broad, and each row's log-density in points.

    A slender interval becomes a point, with its mass for a density.
    """
    ends, points = cells.values[[0, -1]], cells.values[0] == cells.values[-1]
    (low, high), broad, stretch = ends, ~points, np.ones(points.shape)
    for j in np.flatnonzero(np.isfinite(low).any(axis=1)).tolist():
        low[j], stretch[j] = cluster.scores(j, low[j])
    for j in np.flatnonzero((broad & np.isfinite(high)).any(axis=1)).tolist():
        high[j] = cluster.scores(j, high[j])[0]
    if (bounded := broad & np.isfinite(high - low)).any():
        width = np.where(bounded, high - low, np.inf)
        deviations = width * np.sqrt(cluster.vine.precision.diagonal())[:, None]
        slender, broad = deviations < _SLENDER, broad & (deviations > _BROAD)
        low[slender] += width[slender] / 2
        points, stretch = points | slender, np.where(slender, width, stretch)
    np.copyto(high, low, where=points)
    log_margins = log_normal(low) + np.log(np.maximum(stretch, 1e-300))
    return ends, broad, log_margins.sum(axis=0, where=points)


class Walk:
    """A cluster's route through some rows' cells: points, the rarest intervals, and then gaps.

    Only the cells that later ones depend on are drawn, unless `draw_all` asks for every one.
    """

    def __init__(self, cluster: Cluster, cells: Cells, draw_all: bool = False) -> None:
        self.cluster = cluster
        ends, self._broad, self._log_margins = _scores(cluster, cells)
        missing, wide = cells.missing, (ends[0] != ends[1]).any(axis=1)
        free = missing.all(axis=1)
        self.has_readings = not self._broad.all()
        low, high = ends[:, :, :: -(-len(cells) // _ROWS_THAT_ORDER)]
        log_masses = log_ndtr(np.minimum(high, -low)) + np.log((high - low).clip(1e-300, 1))
        looseness = np.where(wide, log_masses.mean(axis=1), -np.inf)
        ranking = np.lexsort((looseness, free, missing.any(axis=1)))
        self.route = route(
            cluster.form.edges,
            tuple(ranking.tolist()),
            tuple(np.logical_or(~free, draw_all).tolist()),
            tuple(wide.tolist()),
            draw_all,
        )
        self._ends = ends[:, self.route.steps[:, stepping.COLUMN]]
        first = np.argmax(self.route.steps[:, stepping.DRAWN] >= 0) if self.dimensions else None
        self._guided = first is not None and bool(
            np.isfinite(self._ends[:, first + 1 :]).all(axis=0).any()
        )

    @property
    def dimensions(self) -> int:
        return len(self.route.drawn)

    @cached_property
    def _likeness(self) -> tuple[np.ndarray, np.ndarray]:
        """In the vine's Gaussian likeness: the triangular map from scores to innovations, and for
        each step, its row of the quadratic form that the later steps make."""
        back, size = self.route.order[::-1], len(self.route.steps)
        precision = self.cluster.vine.precision[np.ix_(back, back)]
        factor = np.linalg.cholesky(precision + 1e-10 * np.diag(np.diag(precision)))
        root = np.ascontiguousarray(factor.T[::-1, ::-1][:size, :size])
        return root, (root - np.diag(np.diag(root))).T @ root

    def run(
        self, rows: np.ndarray, counts: np.ndarray | int, positions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log-weights of `counts` particles in each of these rows, and their drawn scores.

        If the `positions`, a row for each dimension, are standard normal, a row's mean weight is
        its density in its points times its mass over its intervals.
        """
        ends, size = np.ascontiguousarray(self._ends[:, :, rows]), len(self.route.steps)
        guides = _NO_GUIDES
        if self._guided:
            guides, form = (
                np.empty((len(rows), self.dimensions, 2, size + 1)),
                np.empty((size + 2, size)),
            )
            stepping.fill_guides(self.route.steps, *self._likeness, ends, form, guides)
        owners, scores = np.arange(len(rows)).repeat(counts), np.array(positions, order="C")
        log_weights, vine = np.empty(len(owners)), self.cluster.vine
        stepping.walk(
            self.route.steps,
            self.route.links,
            vine.edge_table,
            ends,
            guides,
            owners,
            scores,
            vine.workspace(),
            log_weights,
        )
        return log_weights + self._log_margins[rows].repeat(counts), scores

    def glance(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-mass from two particles, and half their gap; exact if none is drawn."""
        rows = np.arange(len(self._log_margins))
        if not self.dimensions:
            return self.run(rows, 1, np.empty((0, len(rows))))[0], np.zeros(len(rows))
        positions = np.tile([-1.0, 1.0], (self.dimensions, len(rows)))
        first, second = self.run(rows, 2, positions)[0].reshape(-1, 2).T
        return np.logaddexp(first, second) - np.log(2), np.abs(first - second) / 2

    def place(
        self, rows: np.ndarray, uniforms: np.ndarray, guesses: np.ndarray, log_densities: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions for `run`, and the log-weights that make them standard normal.

        Broad cells take the `guesses`, which have these densities, and others follow the uniforms.
        Each array's first axis is the dimension, and its others broadcast with `rows`.
        """
        broad = self._broad[self.route.drawn][:, rows]
        ratios = log_normal(guesses) - log_densities
        if broad.all():
            return guesses, ratios.sum(axis=0)
        return np.where(broad, guesses, ndtri(uniforms.clip(1e-12))), (broad * ratios).sum(axis=0)
