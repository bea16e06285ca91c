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
from copulavb.inference.preparing import Rows
from copulavb.numerics.elementary import LOG_2PI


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


class Refined(NamedTuple):
    gaussian: Gaussian
    trace: list[float]
    converged: bool


class _Bound(NamedTuple):
    value: float
    gradient: np.ndarray  # expected, in the Gaussian's standard coordinates
    curvature: np.ndarray  # likewise; the identity at the optimum


def refine(problem: Problem, sample: Rows, fit: Fit, max_iter: int, tolerance: float) -> Refined:
    """Raise the ELBO from the Laplace approximation until a step gains under `tolerance` nats.

    If `sample` is not all the rows, the log joint at the mean is still exact, and the sample
    estimates only how far the expectation lies below it.
    """
    whole = Objective(problem, fit.kinds)
    sampled = Objective(replace(problem, rows=sample), fit.kinds)
    row_weight, size = len(problem.rows) / len(sample), len(fit.free)
    # The Hartley matrix is orthogonal with no large entry, so no point goes far along one axis.
    angles = 2 * np.pi * np.outer(np.arange(size), np.arange(size)) / size
    nodes = np.cos(angles) + np.sin(angles)
    nodes = np.concatenate([nodes, -nodes])

    def bound(q: Gaussian) -> _Bound:
        results = [sampled(theta, 1, row_weight) for theta in q.points(nodes)]
        value = np.mean([result[0] for result in results])
        gradients = np.array([result[1] for result in results]) @ q.root
        gradient = gradients.mean(axis=0)
        if row_weight > 1:
            exact, estimate = whole(q.mean, 1), sampled(q.mean, 1, row_weight)
            value += exact[0] - estimate[0]
            gradient += (exact[1] - estimate[1]) @ q.root
        entropy = np.linalg.slogdet(q.root)[1] + size * (1 + LOG_2PI) / 2
        curvature = -nodes.T @ gradients / len(nodes)  # Stein's lemma
        return _Bound(float(value + entropy), gradient, (curvature + curvature.T) / 2)

    q = Gaussian.at_mode(fit)
    current = bound(q)
    trace, length = [current.value], 0.7
    while True:
        values, vectors = np.linalg.eigh(current.curvature)
        values = values.clip(0.3, 100)
        pull = vectors.T @ current.gradient
        promised = 0.5 * np.sum(pull**2 / values + values - 1 - np.log(values))
        if promised * length < tolerance or len(trace) > max_iter:
            return Refined(q, trace, bool(promised * length < tolerance))
        shift = length * vectors @ (pull / np.maximum(values, 1))
        trial = replace(
            q,
            mean=q.points(shift[None])[0],
            root=q.root @ (vectors * values ** (-length / 2)) @ vectors.T,
        )
        result = bound(trial)
        if result.value > current.value:
            q, gain, current = trial, result.value - current.value, result
            trace.append(current.value)
            if gain < tolerance:
                return Refined(q, trace, True)
        else:
            length /= 3
