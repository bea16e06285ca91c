"""Joint Newton-type ascent to a mode, and the Laplace estimate of the evidence there."""

import math
from dataclasses import dataclass

import numpy as np

from copulavb.inference.objective import Kinds, Objective
from copulavb.numerics.compiling import compiled
from copulavb.numerics.elementary import LOG_2PI
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE, LOCATION, MARGIN, MARGIN_WIDTH

_BOUND = 25.0  # on every parameter but a location
_MEMORY = 3  # secant pairs


@dataclass(eq=False)
class Fit:
    kinds: Kinds
    theta: np.ndarray
    free: np.ndarray
    value: float
    factor: np.ndarray  # lower Cholesky factor of the curvature
    evidence: float


def ascend(
    objective: Objective,
    theta: np.ndarray,
    steps: int,
    tolerance: float = 0.05,
    bar: float = -math.inf,
) -> Fit:
    """Climb until a step promises less than `tolerance` nats, or the evidence can't reach `bar`.

    The curvature is the scores' outer product, corrected by the last few secant pairs: the outer
    product alone crawls wherever the model does not fit the rows.
    """
    free, size = objective.free, len(objective.free)
    moves, changes = np.zeros((2, _MEMORY, size))
    direction = np.empty(size)
    value, gradient, factor = objective(theta)
    for step in range(steps + 1):
        log_determinant, gain = _newton(factor, gradient, moves, changes, step, direction)
        evidence = value + 0.5 * (size * LOG_2PI - log_determinant)
        if gain < tolerance or step == steps or evidence + 3 * gain + 1 < bar:
            break
        length = 1.0
        for _ in range(6):
            trial = theta.copy()
            length = _advance(trial, free, direction, length)
            result = objective(trial)
            if result[0] > value:
                break
            promised = 2 * gain * length
            length *= max(0.1, 0.5 * promised / (promised + value - result[0]))
        else:
            gain = 0.0
            break
        moves[step % _MEMORY], changes[step % _MEMORY] = length * direction, gradient - result[1]
        theta, (value, gradient, factor) = trial, result
    return Fit(objective.kinds, theta, free, value, factor, evidence + min(gain, 1.0))


@compiled
def _advance(theta: np.ndarray, free: np.ndarray, direction: np.ndarray, length: float) -> float:
    """Step in place, by at most one in any parameter and two scales in a location."""
    for bounded in range(2):
        for j in range(len(free)):
            i = free[j]
            slot = i % CLUSTER_WIDTH
            location = MARGIN <= slot < DEPENDENCE and (slot - MARGIN) % MARGIN_WIDTH == LOCATION
            if not bounded:
                reach = 2.0 * math.exp(theta[i + 1]) if location else 1.0
                if abs(direction[j]) * length > reach:
                    length = reach / abs(direction[j])
            else:
                theta[i] += length * direction[j]
                if not location and abs(theta[i]) > _BOUND:
                    theta[i] = math.copysign(_BOUND, theta[i])
    return length


@compiled
def _newton(
    matrix: np.ndarray,
    gradient: np.ndarray,
    moves: np.ndarray,
    changes: np.ndarray,
    taken: int,
    out: np.ndarray,
) -> tuple[float, float]:
    """Factor `matrix` in place and find the L-BFGS step that it preconditions.

    Returns the log-determinant and the gain that the step promises.
    """
    size, memory = len(gradient), len(moves)
    log_determinant = 0.0
    for i in range(size):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = total / matrix[j, j]
            else:
                matrix[i, i] = math.sqrt(max(total, 1e-12 * matrix[i, i] + 1e-100))
        log_determinant += 2.0 * math.log(matrix[i, i])
        out[i] = gradient[i]

    shares = np.zeros((memory, 2))
    for back in range(min(taken, memory)):
        pair = (taken - 1 - back) % memory
        curvature = along = 0.0
        for i in range(size):
            curvature += moves[pair, i] * changes[pair, i]
            along += moves[pair, i] * out[i]
        if curvature > 1e-10:
            shares[pair, 0], shares[pair, 1] = along / curvature, 1.0 / curvature
            for i in range(size):
                out[i] -= shares[pair, 0] * changes[pair, i]
    for i in range(size):
        for k in range(i):
            out[i] -= matrix[i, k] * out[k]
        out[i] /= matrix[i, i]
    for i in range(size - 1, -1, -1):
        out[i] /= matrix[i, i]
        for k in range(i):
            out[k] -= matrix[i, k] * out[i]
    for back in range(min(taken, memory) - 1, -1, -1):
        pair = (taken - 1 - back) % memory
        along = 0.0
        for i in range(size):
            along += changes[pair, i] * out[i]
        for i in range(size):
            out[i] += (shares[pair, 0] - along * shares[pair, 1]) * moves[pair, i]

    gain = 0.0
    for i in range(size):
        gain += 0.5 * gradient[i] * out[i]
    return log_determinant, gain
