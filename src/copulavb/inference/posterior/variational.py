"""The variational posterior: the Gaussian at a mode, fitted to the ELBO.

The expectation is a cubature over fixed, opposite points, so the ELBO has no sampling noise. With
a pair of points for each parameter it is exact for cubics. Each step is a natural-gradient step in
the mean and the axes' lengths, shortened until the ELBO rises.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copulavb.inference.limits import POINT_PAIRS
from copulavb.inference.objective import Objective, Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.posterior.gaussian import Gaussian
from copulavb.numerics.elementary import LOG_2PI
from copulavb.numerics.layout import STRAY_LOGIT

_PROBE = 1e-4  # a finite-difference step, in standard deviations
_FEWEST_PAIRS = 2
_BUDGET = 2e6  # rows times parameters that one use of the points may cost


class Refined(NamedTuple):
    gaussian: Gaussian
    trace: list[float]
    converged: bool


class _Bound(NamedTuple):
    value: float
    gradient: np.ndarray  # expected, in the Gaussian's standard coordinates
    curvature: np.ndarray  # along each of them; one at the optimum


def balanced(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of normal draws. Columns have a mean square of one, and are orthogonal in runs."""
    draws = rng.standard_normal((-(-size // count), count, count))
    return np.sqrt(count) * np.hstack(list(np.linalg.qr(draws)[0]))[:, :size]


def _at(objective: Objective, q: Gaussian, standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, gradients = zip(*(objective(theta, 1) for theta in q.points(standard)), strict=True)
    return np.array(values), q.whitened(np.array(gradients))


def _bound(objective: Objective, q: Gaussian, nodes: np.ndarray) -> _Bound:
    values, gradients = _at(objective, q, nodes)
    entropy = sum(np.linalg.slogdet(root)[1] for root in q.roots) + q.size * (1 + LOG_2PI) / 2
    curvature = -(nodes * gradients).mean(axis=0)  # Stein's lemma
    return _Bound(float(values.mean() + entropy), gradients.mean(axis=0), curvature)


def _turned(objective: Objective, q: Gaussian) -> Gaussian:
    """With the axes of the true curvature, which the scores' outer product only estimates."""
    _, gradients = _at(objective, q, _PROBE * np.eye(q.size + 1, q.size))
    curvature, roots = (gradients[-1] - gradients[:-1]) / _PROBE, []
    for span, root in zip(q.spans, q.roots, strict=True):
        values, vectors = np.linalg.eigh(curvature[span, span] + curvature[span, span].T)
        roots.append(root @ vectors / np.sqrt(np.maximum(values / 2, 1.0)))
    return replace(q, roots=roots)


def refine(
    problem: Problem, fit: Fit, max_iter: int, tolerance: float, moving: bool = True
) -> Refined:
    """Raise the ELBO from the Laplace approximation until a step gains under `tolerance` nats.

    Unless `moving`, the mean stays where it is.
    """
    objective, q = problem.objective(fit.form, fit.theta), Gaussian.at_mode(fit)
    affordable = int(_BUDGET / len(problem.rows) / q.size)
    if q.size <= affordable:
        q = _turned(objective, q)
    else:  # rows say nothing of an empty background's logit, until it rises and they all object
        q.roots[0][STRAY_LOGIT] /= max(np.linalg.norm(q.roots[0][STRAY_LOGIT]), 1.0)
    pairs = int(np.clip(min(q.size, affordable), _FEWEST_PAIRS, POINT_PAIRS))
    nodes = balanced(pairs, q.size, np.random.default_rng(0))
    nodes = np.vstack([nodes, -nodes])
    trust = float(pairs >= min(q.size, POINT_PAIRS))  # fewer points are too noisy a guide
    current, overlap = _bound(objective, q, nodes), Gaussian.double_counting(fit)
    trace, length = [current.value - overlap], 0.7
    tolerance *= max(q.size / pairs, 1)
    while True:
        curvature = current.curvature.clip(0.3, 100) ** trust
        pull = moving * trust * current.gradient
        promised = 0.5 * length * np.sum(pull**2 / curvature + curvature - 1 - np.log(curvature))
        if not promised > tolerance or len(trace) == max_iter:
            return Refined(q, trace, not promised > tolerance)
        shift, stretch = length * pull / np.maximum(curvature, 1), curvature ** (-length / 2)
        roots = [root * stretch[span] for span, root in zip(q.spans, q.roots, strict=True)]
        trial = replace(
            q, mean=q.points(shift[None] / max(1, abs(shift).max() / 2))[0], roots=roots
        )
        result = _bound(objective, trial, nodes)
        if result.value > current.value:
            q, gain, current = trial, result.value - current.value, result
            trace.append(current.value - overlap)
            if gain < tolerance:
                return Refined(q, trace, True)
        elif length < 0.05:
            return Refined(q, trace, True)
        else:
            length /= 3
