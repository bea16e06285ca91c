"""The log joint density of rows and parameters, with the labels summed out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from copulavb.inference.form import Choices, Form, Layout, layout_of
from copulavb.inference.priors import add_log_prior
from copulavb.inference.rows import Rows
from copulavb.model.chain import Passage, stationary
from copulavb.model.cluster import NO_POINTS, NOTHING, log_densities
from copulavb.model.mixture import Mixture, log_add, normalised
from copulavb.numerics.layout import LOGITS, STRAY_LOGIT
from copulavb.numerics.links import logistic
from copulavb.numerics.sweeps import OFFSETS, REST, sweep, workspace

_KEPT_VALUES = 20_000_000  # of points; beyond that they are drawn again for each pass


def weights_of(form: Form, theta: np.ndarray) -> np.ndarray:
    weights = np.exp(theta[LOGITS : LOGITS + form.cluster_count])
    return weights / weights.sum()


def transitions_of(form: Form, theta: np.ndarray) -> np.ndarray:
    """Independent rows are the chain whose own parameters are zero."""
    odds = weights_of(form, theta) * np.exp(theta[-(form.cluster_count**2) :]).reshape(
        -1, form.cluster_count
    )
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Problem:
    rows: Rows
    choices: Choices
    stray_cap: float  # the background's largest weight
    memory: bool = False  # whether new fits get a chain
    map: Callable = map  # or a thread pool's
    logged: frozenset[int] = frozenset()  # the columns whose scale is a logarithm far out

    def stray(self, theta: np.ndarray) -> float:
        return self.stray_cap * logistic(theta[STRAY_LOGIT])

    def mixture(self, form: Form, theta: np.ndarray) -> Mixture:
        if not form.memory:
            return Mixture(form.split(theta), weights_of(form, theta), self.stray(theta))
        moves = transitions_of(form, theta)
        return Mixture(form.split(theta), stationary(moves), self.stray(theta), moves)

    def shares(self, form: Form, theta: np.ndarray) -> np.ndarray:
        return self.objective(form, theta).shares(theta)

    def focused(self, shares: np.ndarray) -> Problem:
        """A quicker problem that is the same near the fit that has these shares."""
        return self if self.memory else replace(self, rows=self.rows.focused(shares))

    def objective(self, form: Form, theta: np.ndarray, more: int = 1) -> MixtureObjective:
        """With importance points that suit `theta`, and `more` times as many as usual."""
        return (ChainObjective if form.memory else MixtureObjective)(self, form, theta, more)


class Objective:
    """For one form. Called with an order, it gives the value and the sweep's `sums`."""

    form: Form
    layout: Layout
    rows: float
    constant: float
    work: np.ndarray

    def likelihood(self, theta: np.ndarray, order: int, sums: np.ndarray) -> float:
        raise NotImplementedError

    def __call__(self, theta: np.ndarray, order: int = 2) -> tuple[float, np.ndarray]:
        _, table, free, _, shape, length, _ = self.layout
        sums = np.zeros(length if order > 1 else len(table))
        value = self.likelihood(theta, order, sums) + self.constant
        value += add_log_prior(theta, table, free, shape, self.rows, order, sums, self.work)
        return value, sums


class LoneObjective(Objective):
    """One cluster's parameters alone. The rows' `REST` is as likely as the cluster, a priori."""

    constant = 0.0

    def __init__(self, form: Form, rows: Rows, points: np.ndarray) -> None:
        self.form, self.layout, self.rows = form, layout_of(form, False), rows.total
        self._arrays = rows.cells.values, rows.extras, points
        self.work = workspace(self.layout.space)

    def likelihood(self, theta: np.ndarray, order: int, sums: np.ndarray) -> float:
        program, _, free, _, shape, _, _ = self.layout
        return sweep(
            *self._arrays, program, theta, 1.0, free, shape, order, self.work, sums, NOTHING
        )


class MixtureObjective(Objective):
    def __init__(self, problem: Problem, form: Form, theta: np.ndarray, more: int) -> None:
        self.problem, self.form, self.layout = problem, form, layout_of(form)
        self.rows, self._parts = problem.rows.total, problem.rows.parts
        # One Gaussian covers one of the K! relabellings of the clusters.
        self.constant = problem.choices.log_prior(form) + math.lgamma(form.cluster_count + 1)
        self._guide, self._free, self._shape = theta, self.layout.free, self.layout.shape
        self.work = workspace(self.layout.space)
        self._more = more
        self._kept: dict[int, np.ndarray] = {}

    @property
    def sampled(self) -> bool:
        """Whether the value rests on importance points."""
        return (
            self.problem.rows.cells.has_intervals
            and not np.isnan(self._points(0)[:, :, 0, 0, 0]).all()
        )

    def _points(self, chunk: int) -> np.ndarray:
        if not self.problem.rows.cells.has_intervals:
            return NO_POINTS
        if chunk in self._kept:
            return self._kept[chunk]
        guides, rows = self.form.split(self._guide), self.problem.rows.chunk(chunk)
        points = np.array(
            [
                guide.points(rows.cells, self._more * self.problem.rows.points, rows.shifts)[0]
                for guide in guides
            ]
        )
        if points.size * len(self._parts) < _KEPT_VALUES:
            self._kept[chunk] = points
        return points

    def _sweep(
        self,
        theta: np.ndarray,
        chunk: int,
        extras: np.ndarray | None,
        order: int,
        sums: np.ndarray,
        by_row: np.ndarray = NOTHING,
    ) -> float:
        rows = self.problem.rows.chunk(chunk)
        return sweep(
            rows.cells.values,
            rows.extras if extras is None else extras,
            self._points(chunk),
            self.layout.program,
            theta,
            self.problem.stray_cap,
            self._free,
            self._shape,
            order,
            workspace(self.layout.space),
            sums,
            by_row,
        )

    def _sum(
        self, theta: np.ndarray, extras: Sequence[np.ndarray | None], order: int, sums: np.ndarray
    ) -> float:
        if len(extras) == 1:
            return self._sweep(theta, 0, extras[0], order, sums)

        def part(chunk: int) -> tuple[float, np.ndarray]:
            own = np.zeros(len(sums))
            return self._sweep(theta, chunk, extras[chunk], order, own), own

        total = 0.0
        for value, own in self.problem.map(part, range(len(extras))):
            total += value
            sums += own
        return total

    def likelihood(self, theta: np.ndarray, order: int, sums: np.ndarray) -> float:
        return self._sum(theta, [None] * len(self._parts), order, sums)

    def emissions(self, theta: np.ndarray) -> np.ndarray:
        """Each cluster's log-density at each row, and last the background's, with their chances."""
        clusters, extras, stray = (
            self.form.split(theta),
            self.problem.rows.extras,
            self.problem.stray(theta),
        )
        out = np.empty((len(clusters) + 1, extras.shape[1]))

        def fill(chunk: int) -> None:
            own = log_densities(clusters, self.problem.rows.chunk(chunk).cells, self._points(chunk))
            out[:-1, self._parts[chunk]] = own + math.log1p(-stray)

        list((self.problem.map if len(self._parts) > 1 else map)(fill, range(len(self._parts))))
        out[-1] = extras[REST] + math.log(stray)
        if len(extras) > OFFSETS:
            out[:-1] += extras[OFFSETS:]
        return out

    def shares(self, theta: np.ndarray) -> np.ndarray:
        """Each row's probability of each cluster, and last of the background."""
        emissions = self.emissions(theta)
        emissions[:-1] += np.log(weights_of(self.form, theta))[:, None]
        return normalised(emissions)

    def scores(self, theta: np.ndarray) -> np.ndarray:
        """The derivative of each row's log-density in each free parameter."""
        parts = [np.empty((self._free.shape[1], part.stop - part.start)) for part in self._parts]
        for chunk, out in enumerate(parts):
            self._sweep(theta, chunk, None, 1, np.zeros(len(out)), out)
        return np.hstack(parts)


class ChainObjective(MixtureObjective):
    """The clusters' gradient is a mixture's, with each row's weights given all the other rows."""

    def __init__(self, problem: Problem, form: Form, theta: np.ndarray, more: int) -> None:
        super().__init__(problem, form, theta, more)
        swept = slice(-self.layout.blocks[-1])
        self._free, self._shape = self._free[:, swept].copy(), self._shape[:, swept].copy()

    def _passage(self, theta: np.ndarray, emissions: np.ndarray) -> Passage:
        starts = self.problem.rows.starts
        assert starts is not None
        either = log_add(emissions[:-1], emissions[-1])
        return Passage(
            either, starts, weights_of(self.form, theta), transitions_of(self.form, theta)
        )

    def _log_left_out(self, passage: Passage) -> np.ndarray:
        left_out = passage.left_out
        return np.log(left_out / left_out.sum(axis=0))

    def shares(self, theta: np.ndarray) -> np.ndarray:
        emissions = self.emissions(theta)
        emissions[:-1] += self._log_left_out(self._passage(theta, emissions))
        return normalised(emissions)

    def likelihood(self, theta: np.ndarray, order: int, sums: np.ndarray) -> float:
        rows, passage = self.problem.rows, self._passage(theta, self.emissions(theta))
        if order:
            offsets = self._log_left_out(passage) - np.log(passage.initial)[:, None]
            offsets += rows.extras[OFFSETS:] if len(rows.extras) > OFFSETS else 0
            extras = [
                np.vstack([rows.extras[:OFFSETS, part], offsets[:, part]]) for part in rows.parts
            ]
            size, own = self._free.shape[1], self.layout.blocks[-1]
            swept = np.zeros(len(sums))
            self._sum(theta, extras, order, swept)
            gradient, curvature = _chain_terms(passage)
            sums[: size + own] = np.r_[swept[:size], gradient]
            if order > 1:
                sums[size + own :] = swept[size:-own]
                sums[-own * own :] = curvature.ravel()
        return float(passage.log_density.sum())


def _chain_terms(passage: Passage) -> tuple[np.ndarray, np.ndarray]:
    """The gradient in the logits and the chain's parameters, and the curvature given the states."""
    count = len(passage.initial)
    counts = np.vstack([passage.smoothed[:, passage.starts].sum(axis=1), passage.moves])
    chances = np.vstack([passage.initial, passage.transitions])
    expected = counts.sum(axis=1, keepdims=True) * chances
    blocks = expected[:, :, None] * (np.eye(count) - chances[:, None, :])
    gradient, curvature = counts - expected, np.zeros((count + 1, count, count + 1, count))
    gradient[0] = gradient.sum(axis=0)  # the logits act on every row of chances
    for i in range(1, count + 1):
        curvature[i, :, i] = curvature[i, :, 0] = blocks[i]
    curvature[0, :, 0] = blocks.sum(axis=0)
    return gradient.ravel(), curvature
