"""Joint Newton-type ascent to a mode, and the Laplace estimate of the evidence there."""

import math
from dataclasses import dataclass

import numpy as np

from copulavb.inference.form import Form, Layout
from copulavb.inference.limits import MANY_PARAMETERS
from copulavb.inference.objective import Objective
from copulavb.inference.priors import IS_LOCATION
from copulavb.numerics.compiling import at, compiled
from copulavb.numerics.elementary import LOG_2PI
from copulavb.numerics.linear import ROW, dot, factorise, solve

BOUND = 25.0  # on every parameter but a location
_MEMORY = 4  # secant pairs


@dataclass(eq=False)
class Fit:
    form: Form
    theta: np.ndarray
    layout: Layout
    value: float
    factor: np.ndarray  # the curvature's Cholesky factor, in the layout's blocks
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
    layout = objective.layout
    size = len(layout.table)
    pairs, direction = np.empty((2, _MEMORY, size + 2)), np.zeros(size)
    every = min(1 + size // MANY_PARAMETERS, 3)
    value, sums = objective(theta)
    last, length = sums, 0.0
    tolerance *= max(size / MANY_PARAMETERS, 1)
    for step in range(steps + 1):
        if fresh := step % every == 0:
            factor = sums
        log_determinant, gain = _newton(
            factor, fresh, layout.shape, sums, last, length, pairs, step, direction
        )
        evidence = value + 0.5 * (size * LOG_2PI - log_determinant)
        if gain < tolerance or step == steps or evidence + 3 * gain + 1 < bar:
            break
        length = 1.0
        for _ in range(6):
            trial = theta.copy()
            length = _advance(trial, layout.free, layout.table, direction, length)
            result = objective(trial, 1 if (step + 1) % every else 2)
            if result[0] > value:
                break
            promised = 2 * gain * length
            length *= max(0.1, 0.5 * promised / (promised + value - result[0] + 1e-300))
        else:
            gain = 0.0
            break
        last = sums
        theta, (value, sums) = trial, result
    return Fit(objective.form, theta, layout, value, factor[size:], evidence + min(gain, 1.0))


@compiled
def _advance(
    theta: np.ndarray, free: np.ndarray, table: np.ndarray, direction: np.ndarray, length: float
) -> float:
    """Step in place, by at most one in any parameter and two scales in a location."""
    for j in range(len(direction)):
        reach = 2.0 * math.exp(theta[free[0, j] + 1]) if table[j, IS_LOCATION] else 1.0
        if abs(direction[j]) * length > reach:
            length = reach / abs(direction[j])
    for j in range(len(direction)):
        i = free[0, j]
        theta[i] += length * direction[j]
        if abs(theta[i]) > BOUND and not table[j, IS_LOCATION]:
            theta[i] = math.copysign(BOUND, theta[i])
    return length


@compiled
def _newton(
    curvature: np.ndarray,
    fresh: bool,
    shape: np.ndarray,
    gradient: np.ndarray,
    last: np.ndarray,
    length: float,
    pairs: np.ndarray,
    taken: int,
    out: np.ndarray,
) -> tuple[float, float]:
    """Find the L-BFGS step that the curvature preconditions, which if `fresh` is factorised first.

    The step before went `length` along `out`, from where the gradient was `last`. `pairs` has
    such moves and the gradient's changes, with room for two numbers after each.
    Returns the log-determinant and the gain that the step promises.
    """
    size, memory = len(out), pairs.shape[1]
    factor, step = at(curvature, size), at(out, 0)
    if fresh:
        factorise(factor, shape, size)
    log_determinant = 0.0
    for i in range(size):
        log_determinant += 2.0 * math.log(factor[shape[ROW, i] + i])
        pairs[0, (taken - 1) % memory, i] = length * out[i]
        pairs[1, (taken - 1) % memory, i] = last[i] - gradient[i]
        out[i] = gradient[i]
    for back in range(min(taken, memory)):
        move = at(pairs, (taken - 1 - back) % memory * (size + 2))
        change = at(move, memory * (size + 2))
        bend = dot(move, change, size)
        move[size] = 1.0 / bend if bend > 1e-10 else 0.0
        move[size + 1] = along = move[size] * dot(move, step, size)
        for i in range(size):
            out[i] -= along * change[i]
    solve(factor, shape, size, step)
    for back in range(min(taken, memory) - 1, -1, -1):
        move = at(pairs, (taken - 1 - back) % memory * (size + 2))
        along = move[size + 1] - move[size] * dot(at(move, memory * (size + 2)), step, size)
        for i in range(size):
            out[i] += along * move[i]
    return log_determinant, 0.5 * dot(at(gradient, 0), step, size)
