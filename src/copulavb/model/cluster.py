"""One cluster's distribution, in working units: a margin for each column, joined by a vine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from copulavb.families.margins import MARGINS
from copulavb.model.column import Cells
from copulavb.model.vine import Edge, Vine, edge_lines
from copulavb.numerics.layout import (
    BLOCK,
    EDGE_WIDTH,
    EDGES,
    KERNEL,
    LINE_WIDTH,
    LOCATION,
    LOG_SCALE,
    LOGITS,
    MARGIN_WIDTH,
    SHAPE,
    SHAPES,
)
from copulavb.numerics.linear import block_shape
from copulavb.numerics.points import fill_points
from copulavb.numerics.sweeps import sweep, sweep_space, workspace

POINTS = 64  # that a row with broad cells is averaged over
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread the points' shifts evenly
NO_POINTS, NOTHING = np.empty((0,) * 5), np.empty((0, 0))
_NO_PLACES = np.empty((2, 0), dtype=np.int64)
_MOST_VALUES = 4_000_000  # of points, in memory at once


class ClusterForm(NamedTuple):
    """All of a cluster but its parameters: its margins' families and its vine's edges."""

    margins: tuple[str, ...]
    edges: tuple[Edge, ...]
    upper_log_prior: float = 0.0  # of the choice of edges above the first tree
    faint: frozenset[int] = (
        frozenset()
    )  # edges with no evidence for them, which the prior holds near zero

    @property
    def size(self) -> int:
        return len(self.margins) * MARGIN_WIDTH + len(self.edges) * EDGE_WIDTH


@lru_cache(maxsize=4096)
def program(form: ClusterForm) -> np.ndarray:
    """The form as the compiled sweeps read it."""
    lines = np.zeros((1 + len(form.margins), LINE_WIDTH), dtype=np.int64)
    lines[0, EDGES] = len(form.edges)
    for line, name in zip(lines[1:], form.margins, strict=True):
        line[KERNEL], line[SHAPES] = MARGINS[name].kernel(), len(MARGINS[name].shape_priors)
    return np.concatenate([lines, edge_lines(len(form.margins), form.edges)])


@cache
def _nodes(count: int, columns: int) -> np.ndarray:
    """For each column, the middles of `count` equal strata; then a rate at which to turn each."""
    ranks = qmc.Sobol(columns, seed=0).random(count).argsort(axis=0).argsort(axis=0)
    rates = np.random.default_rng(0).uniform(1, 2, columns)
    return np.hstack([(ranks + 0.5) / count, np.tile(rates, (count, 1))])


@dataclass(frozen=True, eq=False)
class Cluster:
    form: ClusterForm
    parameters: np.ndarray  # unconstrained, laid out as in `numerics.layout`

    @property
    def columns(self) -> int:
        return len(self.form.margins)

    @property
    def margins(self) -> np.ndarray:
        """The parameters, with a row for each margin."""
        return self.parameters[: self.columns * MARGIN_WIDTH].reshape(-1, MARGIN_WIDTH)

    @cached_property
    def vine(self) -> Vine:
        edges = self.parameters[self.columns * MARGIN_WIDTH :].reshape(-1, EDGE_WIDTH)
        return Vine(self.columns, self.form.edges, edges)

    def scores(self, column: int, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normal scores of a flat array of one column's values, and their slopes in y."""
        margin = self.margins[column]
        scale = np.exp(margin[LOG_SCALE])
        with np.errstate(over="ignore"):
            standard = (y - margin[LOCATION]) / scale
        z, slope = MARGINS[self.form.margins[column]].scores(standard, margin[SHAPE:])
        return np.where(np.isinf(y), y, z), slope / scale

    def values(self, column: int, z: np.ndarray) -> np.ndarray:
        """The values of one column that have these normal scores."""
        margin = self.margins[column]
        standard = MARGINS[self.form.margins[column]].values(z, margin[SHAPE:])
        return margin[LOCATION] + np.exp(margin[LOG_SCALE]) * standard

    def end_scores(self, cells: Cells) -> np.ndarray:
        """The normal scores of the cells' ends, in the shape of their values."""
        scores = np.empty(cells.values.shape)
        for j, ends in enumerate(cells.ends):
            scores[:, j] = self.scores(j, cells.values[:ends, j].ravel())[0].reshape(ends, -1)
        return scores

    def points(self, cells: Cells, count: int, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Importance points inside the cells, as the sweeps read them, and the first one's scores.

        `count` is a power of two. With a uniform shift for each row, the points are random.
        """
        scores, columns = self.end_scores(cells), self.columns
        if not cells.has_intervals:
            return np.empty((0,) * 4), scores[0]
        points = np.empty((-(-len(cells) // BLOCK), count, columns + 1, BLOCK))
        first = np.empty(scores.shape[1:])
        fill_points(
            scores,
            self.vine.precision,
            _nodes(count, columns),
            shifts,
            block_shape([columns]),
            np.empty((4 + columns, columns)),
            np.empty(columns, dtype=np.int64),
            points,
            first,
        )
        return points, first

    def log_density(self, cells: Cells, count: int = POINTS, shift: float = 0.0) -> np.ndarray:
        """Of each row: a density in its points, and a mass over its intervals."""
        step = max(_MOST_VALUES // (count * self.columns * BLOCK), 1) * BLOCK
        if cells.has_intervals and len(cells) > step:
            parts = (cells.take(slice(at, at + step)) for at in range(0, len(cells), step))
            return np.concatenate([self.log_density(part, count, shift) for part in parts])
        shifts = np.full(len(cells), shift)
        points = self.points(cells, count, shifts)[0][None] if cells.has_intervals else NO_POINTS
        return log_densities([self], cells, points)[0]

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Working values, with a row for each column."""
        scores = self.vine.draw(rng.standard_normal((self.columns, count)))
        return np.array([self.values(column, z) for column, z in enumerate(scores)])


def log_densities(clusters: Sequence[Cluster], cells: Cells, points: np.ndarray) -> np.ndarray:
    """Each cluster's log-density at each row, given each one's importance points."""
    theta = np.concatenate([np.zeros(LOGITS + len(clusters)), *(c.parameters for c in clusters)])
    lines = np.concatenate([program(cluster.form) for cluster in clusters])
    work = workspace(sweep_space(len(cells.ends), [len(c.form.edges) for c in clusters]))
    out = np.empty((len(clusters), len(cells)))
    places = _NO_PLACES
    sweep(
        cells.values,
        NOTHING,
        points,
        lines,
        theta,
        0.0,
        places,
        places,
        0,
        work,
        theta,
        out,
    )
    return out
