"""The log joint density of rows and parameters, with the labels summed out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from copulavb.component import Kind, plan
from copulavb.inference.preparing import Rows
from copulavb.inference.priors import HYPER, Choices, add_log_prior, slot_table
from copulavb.numerics.layout import CLUSTER_WIDTH, LOGIT
from copulavb.numerics.links import logistic
from copulavb.numerics.sweeps import add_likelihood, fill_densities, workspace

Kinds = tuple[Kind, ...]
# Sums are formed chunk by chunk in a fixed order, so that threads cannot change a result.
_CHUNK = 4096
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
        out, plans = np.zeros((len(kinds) + 1, len(self.rows))), _layout(kinds, -1).plans

        def fill(k: int) -> None:
            share, start = (1 - stray) * weights[k : k + 1], theta[k * CLUSTER_WIDTH :]
            fill_densities(
                self.rows.y, plans[k : k + 1], start, share, workspace(1), out[k : k + 1], False
            )

        list((self.map if len(self.rows) > _CHUNK else map)(fill, range(len(kinds))))
        out[-1] = stray * self.rows.rest
        return out


class _Layout(NamedTuple):
    plans: np.ndarray
    table: np.ndarray
    free: np.ndarray  # where in theta the fitted parameters are
    place: np.ndarray  # the reverse, with -1 for the others


@lru_cache(maxsize=4096)
def _layout(kinds: Kinds, only: int) -> _Layout:
    table = np.concatenate([*map(slot_table, kinds), [[1.0, 0.0, 0.0]]])
    if only < 0:
        free = table[:, 0].nonzero()[0]
    else:
        free = slot_table(kinds[only])[:, 0].nonzero()[0][1:] + only * CLUSTER_WIDTH
    place = np.full(len(table), -1)
    place[free] = np.arange(len(free))
    return _Layout(np.array([plan(kind) for kind in kinds]), table, free.copy(), place)


class Objective:
    """For one choice of families. With `only`, that cluster's shape alone is free.

    The rows' `rest` is then the weighted density of the other clusters and the background.
    """

    def __init__(self, problem: Problem, kinds: Kinds, only: int = -1) -> None:
        self.problem, self.kinds, self._only = problem, kinds, only
        self._plans, self._table, self.free, self._place = _layout(kinds, only)
        # One Gaussian covers one of the K! relabellings of the clusters.
        self._constant = problem.choices.log_prior(kinds) + math.lgamma(len(kinds) + 1)
        self._work = workspace(len(kinds) if only < 0 else 1)

    def __call__(
        self, theta: np.ndarray, order: int = 2, row_weight: float = 1.0
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The value; from `order` 1 its gradient; at 2 a curvature, as a lower triangle."""
        rows, size = self.problem.rows, len(self.free)
        if len(rows) <= _CHUNK:
            value, gradient, information = self._likelihood(
                rows.y, rows.rest, theta, order, self._work
            )
        else:

            def chunk(start: int) -> tuple[float, np.ndarray, np.ndarray]:
                part = slice(start, start + _CHUNK)
                y, work = rows.y[:, part].copy(), np.empty_like(self._work)
                return self._likelihood(y, rows.rest[part], theta, order, work)

            value, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
            for part in self.problem.map(chunk, range(0, len(rows), _CHUNK)):
                value, gradient, information = (
                    value + part[0],
                    gradient + part[1],
                    information + part[2],
                )
        if row_weight != 1.0:
            value, gradient, information = (
                value * row_weight,
                gradient * row_weight,
                information * row_weight,
            )
        value += add_log_prior(theta, self._table, self._place, gradient, information, HYPER)
        return value + self._constant, gradient, information

    def _likelihood(
        self, y: np.ndarray, rest: np.ndarray, theta: np.ndarray, order: int, work: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        size = len(self.free)
        gradient, information = np.zeros(size), np.zeros((size, size))
        value = add_likelihood(
            y,
            rest,
            self._plans,
            theta,
            self.free,
            self.problem.stray_cap,
            self._only,
            work,
            gradient if order > 0 else _NO_GRADIENT,
            information if order > 1 else _NO_INFORMATION,
        )
        return value, gradient, information
