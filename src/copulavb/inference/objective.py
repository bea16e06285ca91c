"""The log joint density of rows and parameters, with the labels summed out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from copulavb.component import Kind, plan
from copulavb.inference.choices import Choices
from copulavb.inference.priors import FREE, add_log_prior, slot_table
from copulavb.inference.rows import Rows
from copulavb.numerics.layout import CLUSTER_WIDTH, LOGIT
from copulavb.numerics.links import logistic
from copulavb.numerics.sweeps import add_likelihood, fill_densities, workspace

Kinds = tuple[Kind, ...]
Terms = tuple[float, np.ndarray, np.ndarray]  # a value, its gradient, and a curvature
_NO_GRADIENT, _NO_INFORMATION = np.empty(0), np.empty((0, 0))


@dataclass(frozen=True)
class Problem:
    rows: Rows
    choices: Choices
    stray_cap: float  # the background's largest weight
    map: Callable = map  # or a thread pool's

    def weights(self, theta: np.ndarray) -> tuple[np.ndarray, float]:
        """The clusters' weights, summing to one, and the background's."""
        weights = np.exp(theta[LOGIT:-1:CLUSTER_WIDTH])
        return weights / weights.sum(), self.stray_cap * logistic(theta[-1])

    def densities(self, kinds: Kinds, theta: np.ndarray) -> np.ndarray:
        """Each cluster's weighted density at each row, and last the background's."""
        weights, stray = self.weights(theta)
        weights *= 1 - stray
        out, plans = np.zeros((len(kinds) + 1, len(self.rows))), _layout(kinds, -1).plans
        work = workspace(1)
        for k in range(len(kinds)):
            own = theta[k * CLUSTER_WIDTH :]
            fill_densities(self.rows.y, plans[k : k + 1], own, weights[k:], work, out[k:], False)
        out[-1] = stray * self.rows.rest
        return out


class _Layout(NamedTuple):
    plans: np.ndarray
    table: np.ndarray
    free: np.ndarray  # where in theta the fitted parameters are
    place: np.ndarray  # the reverse, with -1 for the others


_BACKGROUND_SLOT = np.array([[1.0, 0.0, 0.0]])


@lru_cache(maxsize=4096)
def _layout(kinds: Kinds, only: int) -> _Layout:
    table = np.concatenate([*map(slot_table, kinds), _BACKGROUND_SLOT])
    if only < 0:
        free = table[:, FREE].nonzero()[0].copy()
    else:
        free = slot_table(kinds[only])[:, FREE].nonzero()[0][1:] + only * CLUSTER_WIDTH
    place = np.full(len(table), -1)
    place[free] = np.arange(len(free))
    return _Layout(np.array([plan(kind) for kind in kinds]), table, free, place)


class Objective:
    """For one choice of families. With `only`, that cluster's shape alone is free.

    The rows' `rest` is then the weighted density of the other clusters and the background.
    Weighted `strata`, if given, stand in for the problem's rows.
    """

    def __init__(
        self, problem: Problem, kinds: Kinds, only: int = -1, strata: list[Rows] | None = None
    ) -> None:
        self.kinds, self._only, self._stray_cap = kinds, only, problem.stray_cap
        self._plans, self._table, self.free, self._place = _layout(kinds, only)
        self._parts = strata or problem.rows.split()
        self._map = map if strata or only >= 0 else problem.map
        # One Gaussian covers one of the K! relabellings of the clusters.
        self._constant = problem.choices.log_prior(kinds) + math.lgamma(len(kinds) + 1)

    def __call__(self, theta: np.ndarray, order: int = 2) -> Terms:
        """The value; from `order` 1 its gradient; at 2 a curvature, as a lower triangle."""
        if len(self._parts) == 1:
            value, gradient, information = self._likelihood(self._parts[0], theta, order)
        else:
            terms = self._map(lambda part: self._likelihood(part, theta, order), self._parts)
            value, gradient, information = (
                sum(each[1:], each[0]) for each in zip(*terms, strict=True)
            )
        value += add_log_prior(theta, self._table, self._place, gradient, information)
        return value + self._constant, gradient, information

    def _likelihood(self, rows: Rows, theta: np.ndarray, order: int) -> Terms:
        size = len(self.free)
        gradient, information = np.zeros(size), np.zeros((size, size))
        value = add_likelihood(
            rows.y,
            rows.rest,
            self._plans,
            theta,
            self.free,
            self._stray_cap,
            self._only,
            workspace(len(self.kinds) if self._only < 0 else 1),
            gradient if order > 0 else _NO_GRADIENT,
            information if order > 1 else _NO_INFORMATION,
        )
        if rows.weight == 1:
            return value, gradient, information
        return rows.weight * value, rows.weight * gradient, rows.weight * information
