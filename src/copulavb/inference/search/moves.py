"""New places to start from: some of a fit's clusters, or all, replaced by fresh ones."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from copulavb.families.margins import MARGINS
from copulavb.inference.form import Form
from copulavb.inference.limits import BREADTH
from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.priors import CONCENTRATION, usual_stray_logit
from copulavb.inference.rows import draw, stratified
from copulavb.inference.search import structure
from copulavb.inference.search.gaussians import Gaussians
from copulavb.inference.search.selection import with_trees
from copulavb.inference.search.starts import Sample, rows_needed
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.vine import INDEPENDENT, Edge
from copulavb.numerics.layout import LOCATION, LOG_SCALE, MARGIN_WIDTH, SHAPE, STRAY_LOGIT

_LOOSE_MARGIN = "johnson-su"  # it bends to any skew and tail, so a start can move freely
_FILLING_ROUNDS = 4
_WINDOW = 9  # rows of a series that are averaged to find spells


class Start(NamedTuple):
    form: Form
    theta: np.ndarray
    new: tuple[int, ...]  # the clusters whose families are not chosen yet


class Moves:
    def __init__(self, problem: Problem, tries: int, rng: np.random.Generator) -> None:
        self.problem, self._tries, self._rng = problem, tries, rng

    def _inside(self, mean: np.ndarray, covariance: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """A value inside each cell, at a place under this Gaussian that the row's shift picks."""
        rows = self.problem.rows
        guide = self._cluster(mean, covariance, rows.total, "normal", "gaussian")
        scores = guide.points(rows.cells, 1, shifts)[1]
        return np.clip(
            mean[:, None] + np.sqrt(covariance.diagonal())[:, None] * scores, *rows.cells.values
        )

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Of one Gaussian for all rows, by stochastic EM."""
        rows, columns = self.problem.rows, len(self.problem.rows.cells.ends)
        mean, covariance = np.zeros(columns), np.eye(columns)  # as the scales make the columns
        chosen = stratified(rows.weights, rows_needed(columns, 1))
        for turn in range(1, _FILLING_ROUNDS):
            y = self._inside(mean, covariance, turn * rows.shifts)[:, chosen]
            gaussians = Sample.of(y, self._rng).starts(1, 1, 1)
            mean, covariance = gaussians.means[0, 0], gaussians.covariances[0, 0]
        return mean, covariance

    @cached_property
    def _complete(self) -> np.ndarray:
        """A value drawn inside each cell."""
        rows = self.problem.rows
        if not rows.cells.has_intervals:
            return rows.cells.values[0]
        return self._inside(*self._moments, _FILLING_ROUNDS * rows.shifts)

    @cached_property
    def middles(self) -> np.ndarray:
        """Each cell's middle. A missing one's is its median, given the others."""
        cells = self.problem.rows.cells
        low, high = cells.values[0], cells.values[-1]
        near = np.where(np.isinf(low), high, -low).clip(-8, 8)  # a half-line's, under a bell curve
        far = np.where(np.isinf(low), 1, -1) * ndtri(ndtr(near) / 2)
        y = np.where(
            np.isinf(cells.values).any(axis=0), far, low / 2 + high.clip(max=1e300) / 2
        ).clip(low, high)
        if cells.missing.any():
            y = np.where(cells.missing, self._inside(*self._moments, np.zeros(len(cells))), y)
        return y

    def _draw(self, weights: np.ndarray, clusters: int) -> np.ndarray:
        most = rows_needed(len(self.problem.rows.cells.ends), clusters)
        mean = max(self.problem.rows.total / len(weights), 1e-300)
        return draw(weights, int(np.clip(round(weights.sum() / min(mean, 1)), 2, most)), self._rng)

    def _sample(self, weights: np.ndarray, clusters: int) -> Sample:
        chosen = self._draw(weights, clusters)
        y, cells = self._complete[:, chosen], self.problem.rows.cells
        if cells.has_intervals:  # equal rows must not stay equal, or a start would collapse on them
            low, high = cells.values[:, :, chosen]
            finite, width = np.isfinite(high - low), np.nan_to_num(high - low, posinf=0.0)
            y = np.where(finite, low, y + 0.1 * self._rng.standard_normal(y.shape))
            y += width * self._rng.random(y.shape)
        return Sample.of(y, self._rng)

    def ladder(self, most: int) -> dict[int, tuple[Gaussians, float]]:
        """For each number of clusters up to `most`, a start and its rough evidence."""
        sample = self._sample(self.problem.rows.weights, most)
        top = max(min(most + most // 3 + 2, sample.y.shape[1] // (len(sample.y) + 4)), 1)
        rungs = {
            len(rung[0].weights[0]): rung
            for rung in sample.merged(top, 3, 2, self.problem.rows.total)
        }
        return {count: rung for count, rung in rungs.items() if count <= most}

    def fresh(self, count: int) -> list[Start]:
        """Starts that owe nothing to an earlier fit."""
        sample = self._sample(self.problem.rows.weights, count)
        batches = [sample.starts(count, self._tries, 4)]
        for extra in (1, 2) if count > 1 else ():
            rungs = sample.merged(count + extra, self._tries // 4 + 1)
            batches.append(next(rung for rung, _ in rungs if rung.weights.shape[1] == count))
        if self.problem.memory and count > 1:
            batches.append(Sample.of(self._complete, self._rng).spells(count, 3, _WINDOW))
        return [start for batch in batches for start in self.assembled(batch)]

    def partition(self, count: int) -> np.ndarray:
        """Labels that cut the rows into equal slices along their longest axis."""
        y = self._complete.clip(-5, 5)
        axis = np.linalg.eigh(np.atleast_2d(np.cov(y)))[1][:, -1]
        return (axis @ y).argsort(kind="stable").argsort() * count // y.shape[1]

    def from_shares(self, shares: np.ndarray) -> Start:
        return self.assembled(Sample.of(self._complete, self._rng).from_shares(shares[None]))[0]

    def regrouped(
        self, fit: Fit, shares: np.ndarray, old: Sequence[int], count: int
    ) -> list[Start]:
        """Starts in which `count` new clusters take the rows of the `old` ones.

        That is a split, a merge or a removal; with no old clusters, a birth from the background.
        """
        rows, kept = self.problem.rows, [k for k in range(fit.form.cluster_count) if k not in old]
        if count == 0:
            return [self.joined(fit, kept, [], np.empty(0))]
        weights = shares[list(old) or [-1]].sum(axis=0) * rows.weights
        if weights.sum() < 4 * count:
            return []
        batch = self._sample(weights, count).starts(count, 6, count)
        return self.assembled(
            batch._replace(weights=batch.weights * weights.sum() / rows.total), fit, kept
        )

    def merges(self, fit: Fit, shares: np.ndarray) -> list[Start]:
        """Without the smallest cluster, or with two that overlap as one."""
        products = (shares[:-1] * self.problem.rows.weights) @ shares[:-1].T
        overlap = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()) + 1e-18)
        pairs = sorted(combinations(range(len(overlap)), 2), key=lambda pair: -overlap[pair])
        starts = self.regrouped(fit, shares, [int(products.sum(axis=1).argmin())], 0)
        for pair in pairs[:BREADTH]:
            starts += self.regrouped(fit, shares, pair, 1)
        return starts

    def assembled(
        self, batch: Gaussians, fit: Fit | None = None, kept: Sequence[int] = ()
    ) -> list[Start]:
        """For each mixture, clusters shaped like its own, after those that are kept of a fit."""
        margins, copula = self.problem.choices.margins, self.problem.choices.copulas[0][0]
        margin, starts = _LOOSE_MARGIN if len(margins) > 1 else margins[0], []
        for weights, means, covariances in zip(*batch, strict=True):
            moments = zip(means, covariances, weights * self.problem.rows.total, strict=True)
            new = [self._cluster(*own, margin, copula) for own in moments]
            starts.append(self.joined(fit, kept, new, weights))
        return starts

    def _cluster(
        self, mean: np.ndarray, covariance: np.ndarray, size: float, margin: str, copula: str
    ) -> Cluster:
        columns, scales = len(mean), np.sqrt(covariance.diagonal())
        margins = np.zeros((columns, MARGIN_WIDTH))
        if MARGINS[margin].adjustable:
            margins[:, LOCATION], margins[:, LOG_SCALE] = mean, np.log(scales)
            margins[:, SHAPE:] = MARGINS[margin].start(0.0)
        correlation, dense = covariance / scales / scales[:, None], self.problem.choices.dense
        trees = structure.gaussian_vine(correlation[None], np.array([size]), False, dense)
        first = tuple(Edge(edge.first, edge.second, copula) for edge in trees.edges[: columns - 1])
        edges = first if copula == INDEPENDENT else first + trees.edges[columns - 1 :]
        trees = trees._replace(edges=edges, dependences=trees.dependences[:, : len(edges)])
        return with_trees(
            Cluster(ClusterForm((margin,) * columns, ()), margins.ravel()), 0, trees, 0
        )

    def joined(
        self, fit: Fit | None, kept: Sequence[int], new: list[Cluster], weights: np.ndarray
    ) -> Start:
        clusters, stray = new, usual_stray_logit()
        if fit:
            old, stray = self.problem.mixture(fit.form, fit.theta), fit.theta[STRAY_LOGIT]
            clusters = [old.clusters[k] for k in kept] + new
            weights = np.concatenate([old.weights[list(kept)], weights])
        # Only the prior sees the logits' common level, so start at the level that it favours.
        logits = np.log(CONCENTRATION * weights / weights.mean())
        memory = self.problem.memory and len(clusters) > 1
        chain = 3.0 * np.eye(len(clusters)).ravel() if memory else np.empty(0)
        form = Form(
            tuple(c.form for c in clusters), bool(fit and fit.form.shared and not new), memory
        )
        theta = np.concatenate([[stray], logits, *(c.parameters for c in clusters), chain])
        return Start(form, theta, tuple(range(len(kept), len(clusters))))
