"""The variational posterior: one Gaussian over all free parameters, fitted to the ELBO.

The expectation is a cubature over 2P fixed points that is exact for cubics, so the ELBO has no
sampling noise. Each step is a natural-gradient step, shortened until the ELBO rises.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from copulavb.inference.objective import Kinds, Objective, Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.rows import Rows
from copulavb.numerics.elementary import LOG_2PI
from copulavb.numerics.layout import CLUSTER_WIDTH

_PROBE = 1e-4  # a finite-difference step, in standard deviations


@dataclass(frozen=True)
class Gaussian:
    kinds: Kinds
    mean: np.ndarray  # a whole parameter vector
    free: np.ndarray
    root: np.ndarray  # the free parameters' covariance is root @ root.T

    @classmethod
    def at_mode(cls, fit: Fit) -> "Gaussian":
        root = solve_triangular(fit.factor, np.eye(len(fit.free)), lower=True, check_finite=False)
        return cls(fit.kinds, fit.theta, fit.free, root.T)

    def points(self, standard: np.ndarray) -> np.ndarray:
        """Parameter vectors at rows of standard normal coordinates."""
        thetas = np.tile(self.mean, (len(standard), 1))
        thetas[:, self.free] += standard @ self.root.T
        return thetas

    def double_counting(self) -> float:
        """How much of log K! to take back, because swapping two clusters changes next to nothing.

        It is all of it for identical clusters. Overlap is the Bhattacharyya coefficient.
        """
        pairs = [
            (i, j) for j, kind in enumerate(self.kinds) for i in range(j) if self.kinds[i] == kind
        ]
        if not pairs:
            return 0.0
        clusters = self.mean[:-1].reshape(-1, CLUSTER_WIDTH)
        swaps = np.zeros((len(pairs), len(self.mean)))
        for swap, (i, j) in zip(swaps, pairs, strict=True):
            swap[:-1].reshape(clusters.shape)[[i, j]] = clusters[[j, i]] - clusters[[i, j]]
        squares = (np.linalg.solve(self.root, swaps[:, self.free].T) ** 2).sum(axis=0)
        return float(np.log1p(np.bincount([j for _, j in pairs], np.exp(-squares / 8))).sum())


class Refined(NamedTuple):
    gaussian: Gaussian
    trace: list[float]
    converged: bool


class _Bound(NamedTuple):
    value: float
    gradient: np.ndarray  # expected, in the Gaussian's standard coordinates
    curvature: np.ndarray  # likewise; the identity at the optimum


class _Elbo:
    """With `strata`, they estimate only how far the expectation is from the exact log joint."""

    def __init__(self, problem: Problem, kinds: Kinds, strata: list[Rows] | None) -> None:
        self._exact = Objective(problem, kinds) if strata else None
        self._objective = Objective(problem, kinds, strata=strata)
        self._map = problem.map if strata else map
        size = len(self._objective.free)
        # The Hartley matrix is orthogonal with no large entry, so no point goes far along one axis.
        angles = 2 * np.pi * np.outer(np.arange(size), np.arange(size)) / size
        nodes = np.cos(angles) + np.sin(angles)
        self._nodes = np.concatenate([nodes, -nodes])

    def _at(self, q: Gaussian, standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms = list(self._map(lambda theta: self._objective(theta, 1)[:2], q.points(standard)))
        return np.array([term[0] for term in terms]), np.array([t[1] for t in terms]) @ q.root

    def curvature_at_mean(self, q: Gaussian) -> np.ndarray:
        _, gradients = self._at(q, _PROBE * np.eye(len(q.free) + 1, len(q.free)))
        return (gradients[-1] - gradients[:-1]) / _PROBE

    def __call__(self, q: Gaussian) -> _Bound:
        values, gradients = self._at(q, self._nodes)
        value, gradient = values.mean(), gradients.mean(axis=0)
        if self._exact:
            exact, estimate = self._exact(q.mean, 1), self._objective(q.mean, 1)
            value += exact[0] - estimate[0]
            gradient += (exact[1] - estimate[1]) @ q.root
        entropy = np.linalg.slogdet(q.root)[1] + len(q.free) * (1 + LOG_2PI) / 2
        curvature = -self._nodes.T @ gradients / len(self._nodes)  # Stein's lemma
        return _Bound(float(value + entropy - q.double_counting()), gradient, curvature)


def _axes(curvature: np.ndarray, least: float, most: float) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
    return values.clip(least, most), vectors


def refine(
    problem: Problem, strata: list[Rows] | None, fit: Fit, max_iter: int, tolerance: float
) -> Refined:
    """Raise the ELBO from the Laplace approximation until a step gains under `tolerance` nats."""
    elbo, q = _Elbo(problem, fit.kinds, strata), Gaussian.at_mode(fit)
    # The scores' outer product misses curvature where the rows fit better than the model expects.
    values, vectors = _axes(elbo.curvature_at_mean(q), 1.0, np.inf)
    q = replace(q, root=q.root @ (vectors * values**-0.5) @ vectors.T)
    current = elbo(q)
    trace, length = [current.value], 0.7
    while True:
        # A sample's noise can look like a flat direction, so it may only narrow the Gaussian.
        values, vectors = _axes(current.curvature, 1.0 if strata else 0.3, 100)
        pull = vectors.T @ current.gradient
        promised = 0.5 * length * np.sum(pull**2 / values + values - 1 - np.log(values))
        if not promised > tolerance or len(trace) == max_iter:
            return Refined(q, trace, not promised > tolerance)
        shift = length * vectors @ (pull / np.maximum(values, 1))
        trial = replace(
            q,
            mean=q.points(shift[None] / max(1, abs(shift).max() / 2))[0],
            root=q.root @ (vectors * values ** (-length / 2)) @ vectors.T,
        )
        result = elbo(trial)
        if result.value > current.value:
            q, gain, current = trial, result.value - current.value, result
            trace.append(current.value)
            if gain < tolerance:
                return Refined(q, trace, True)
        elif length < 1e-3:
            return Refined(q, trace, True)
        else:
            length /= 3
