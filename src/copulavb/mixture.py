"""The distribution: weighted components and a background, seen in the data's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from copulavb import background
from copulavb.component import Component, plan
from copulavb.frame import Frame
from copulavb.numerics.sweeps import fill_densities, workspace

_SIGNS = {"lower": 1, "upper": -1}
_TRACE = 1e-15  # of background, so that a condition out of every cluster's reach has an answer


@dataclass(frozen=True, eq=False)
class Mixture:
    frame: Frame
    components: tuple[Component, ...]
    weights: np.ndarray  # of the components, summing to one
    background_weight: float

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

    def without_strays(self) -> Self:
        """For tail and conditional queries, where the background would swamp the copulas."""
        return replace(self, background_weight=min(self.background_weight, _TRACE))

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
        stray = self.without_strays().background_weight
        signs = _SIGNS[tails[0]], _SIGNS[tails[1]]
        y, _ = self.frame.forward(points)
        first, second = (background.cdf(signs[j] * y[j]) for j in range(2))
        total = stray * np.stack([first * second, first])
        for weight, component in zip(self.weights, self.components, strict=True):
            total += (1 - stray) * weight * np.stack(component.corner(y, signs))
        return total[0], total[1]

    def joint_tail(self, thresholds: Sequence[float], tails: Sequence[str]) -> float:
        """P(x1 beyond a and x2 beyond b); each tail is "lower" or "upper"."""
        return float(self.corner(np.array([thresholds], dtype=float), tails)[0][0])
