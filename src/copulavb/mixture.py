"""The distribution: weighted components and a background, seen in the data's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from copulavb import background
from copulavb.component import Component, Kind, margin_slots, plan
from copulavb.frame import Frame
from copulavb.numerics.layout import CLUSTER_WIDTH, SHAPE
from copulavb.numerics.sweeps import fill_densities, workspace

_SIGNS = {"lower": 1, "upper": -1}
_TRACE = 1e-200  # of background, so that a condition out of every cluster's reach has an answer
_BLURRED = Kind("normal", "normal", "independence")
_BLUR, _LEAST_BLUR = 0.25, 0.5  # a stray's scale: a share of its distance, and at least


@dataclass(frozen=True, eq=False)
class Mixture:
    frame: Frame
    components: tuple[Component, ...]
    weights: np.ndarray  # of the components, summing to one
    background_weight: float
    # Training rows that the background took: two working values, and a share of all rows.
    strays: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))

    @classmethod
    def average(cls, mixtures: Sequence[Self]) -> Self:
        """The equal blend of mixtures that share a frame."""
        weights = np.concatenate([m.weights * (1 - m.background_weight) for m in mixtures])
        return cls(
            mixtures[0].frame,
            tuple(component for m in mixtures for component in m.components),
            weights / weights.sum(),
            float(np.mean([m.background_weight for m in mixtures])),
        )

    @cached_property
    def for_tails(self) -> "Mixture":
        """With the strays that were seen, blurred, in place of the background.

        The background's shape is a guess, and far in the tails it would swamp the copulas.
        """
        places, shares = self.strays[:, :2], self.strays[:, 2]
        log_scales = np.log(np.maximum(_BLUR * np.abs(places), _LEAST_BLUR))
        parameters = np.zeros((len(places), CLUSTER_WIDTH))
        for j in range(2):
            parameters[:, margin_slots(j)][:, :SHAPE] = np.c_[places[:, j], log_scales[:, j]]
        components = self.components + tuple(Component(_BLURRED, each) for each in parameters)
        weights = np.r_[self.weights * (1 - shares.sum()), shares]
        return Mixture(self.frame, components, weights, _TRACE)

    def _sweep(self, y: np.ndarray, separate_logs: bool) -> np.ndarray:
        out = np.zeros((len(self.components) if separate_logs else 1, y.shape[1]))
        plans = np.array([plan(component.kind) for component in self.components])
        theta = np.concatenate([component.parameters for component in self.components])
        weights = (1 - self.background_weight) * self.weights
        fill_densities(y, plans, theta, weights, workspace(1), out, separate_logs)
        return out

    def log_density(self, X: np.ndarray) -> np.ndarray:
        y, log_jacobian = self.frame.forward(X)
        stray = np.log(self.background_weight) + background.log_density(y).sum(axis=0)
        with np.errstate(divide="ignore"):  # far from every cluster, only the background is left
            return np.logaddexp(np.log(self._sweep(y, False)[0]), stray) + log_jacobian

    def labels(self, X: np.ndarray) -> np.ndarray:
        """Each row's most probable component."""
        return self._sweep(self.frame.forward(X)[0], True).argmax(axis=0)

    def responsibilities(self, X: np.ndarray) -> np.ndarray:
        """Each row's probabilities over the components, given that it is no stray."""
        shares = self._sweep(self.frame.forward(X)[0], True)
        shares -= shares.max(axis=0)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=0)
        return shares.T

    def sample(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their components. The background is no cluster, so it gives none."""
        labels = rng.choice(len(self.components), n, p=self.weights)
        y = np.empty((2, n))
        for k in np.flatnonzero(np.bincount(labels)):
            rows = labels == k
            y[:, rows] = self.components[k].sample(int(rows.sum()), rng)
        return self.frame.inverse(y), labels

    def corner(self, points: np.ndarray, tails: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """For each row of `points`: P(both columns beyond it), and P(the first beyond it)."""
        signs = _SIGNS[tails[0]], _SIGNS[tails[1]]
        edges = [self.frame.past_ties(j, points[:, j], signs[j]) for j in range(2)]
        y = self.frame.forward(np.column_stack(edges))[0].clip(-1e60, 1e60)  # no underflow
        first, second = (background.cdf(signs[j] * y[j]) for j in range(2))
        total, mixture = _TRACE * np.stack([first * second, first]), self.for_tails
        for weight, component in zip(mixture.weights, mixture.components, strict=True):
            total += weight * np.stack(component.corner(y, signs))
        return total[0], total[1]

    def joint_tail(self, thresholds: Sequence[float], tails: Sequence[str]) -> float:
        """P(x1 beyond a and x2 beyond b); each tail is "lower" or "upper"."""
        return float(self.corner(np.array([thresholds], dtype=float), tails)[0][0])
