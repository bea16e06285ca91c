"""Passes over the rows: densities, and the log-likelihood with its gradient and curvature.

Rows arrive as a contiguous array of shape (2, n). `plans` has a row for each cluster.
"""

import math

import numpy as np

from copulavb.numerics import cluster
from copulavb.numerics.cluster import EXPONENT, JACOBIAN, WORKSPACE
from copulavb.numerics.compiling import Pointer, at, compiled, summing
from copulavb.numerics.elementary import log
from copulavb.numerics.layout import BLOCK, CLUSTER_WIDTH, LOGIT

_TOTAL, _REST, _REAL, _OWN = (BLOCK * row for row in (2, 3, 4, 5))
_HEAD = 6 * BLOCK
_SHARE = EXPONENT  # a cluster's share of each row replaces its exponent


def workspace(clusters: int) -> np.ndarray:
    """Scratch memory for a sweep over this many clusters at once."""
    return np.empty(_HEAD + clusters * (WORKSPACE + CLUSTER_WIDTH * BLOCK) + 4 * BLOCK)


@compiled
def fill_densities(
    y: np.ndarray,
    plans: np.ndarray,
    theta: np.ndarray,
    weights: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,
    separate_logs: bool,
) -> None:
    """Add the weighted clusters' density to out[0], or put each one's logarithm in out[k]."""
    rows, space = at(work, 0), at(work, _HEAD)
    for start in range(0, y.shape[1], BLOCK):
        count = cluster.load_rows(y, start, rows)
        for k in range(len(plans)):
            cluster.evaluate(rows, plans[k], at(theta, k * CLUSTER_WIDTH), space)
            weight = weights[k]
            if separate_logs:
                target = at(out, k * y.shape[1] + start)
                for i in range(BLOCK):
                    space[EXPONENT + i] += log(weight * space[JACOBIAN + i])
                for i in range(count):
                    target[i] = space[EXPONENT + i]
            else:
                target = at(out, start)
                for i in range(BLOCK):
                    space[EXPONENT + i] = weight * cluster.density(space, i)
                for i in range(count):
                    target[i] += space[EXPONENT + i]


@summing
def _total(values: Pointer) -> float:
    total = 0.0
    for i in range(BLOCK):
        total += values[i]
    return total


@summing
def _add_outer_products(scores: Pointer, size: int, out: np.ndarray) -> None:
    """The lower triangle, in tiles of two by four so that each load serves several products."""
    for row in range(0, size, 2):
        for column in range(0, row + 2, 4):
            left, right = at(scores, row * BLOCK), at(scores, column * BLOCK)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
            for i in range(BLOCK):
                s, t = left[i], left[BLOCK + i]
                s0 += s * right[i]
                t0 += t * right[i]
                s1 += s * right[BLOCK + i]
                t1 += t * right[BLOCK + i]
                s2 += s * right[2 * BLOCK + i]
                t2 += t * right[2 * BLOCK + i]
                s3 += s * right[3 * BLOCK + i]
                t3 += t * right[3 * BLOCK + i]
            tile = (s0, s1, s2, s3, t0, t1, t2, t3)
            for j in range(8):
                if column + j % 4 <= row + j // 4 < size:
                    out[row + j // 4, column + j % 4] += tile[j]


@compiled
def add_likelihood(
    y: np.ndarray,
    rest: np.ndarray,
    plans: np.ndarray,
    theta: np.ndarray,
    free: np.ndarray,
    stray_cap: float,
    only: int,
    work: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    """The log-likelihood. Adds its gradient in theta[free], and the scores' outer products.

    With `only` below zero, `rest` is the background's density. Otherwise cluster `only` alone is
    evaluated, and `rest` is the weighted density of everything else. An empty `gradient` or
    `information` skips that work.
    """
    clusters = len(plans)
    first, last = (0, clusters) if only < 0 else (only, only + 1)
    normaliser = 0.0
    for k in range(clusters):
        normaliser += math.exp(theta[k * CLUSTER_WIDTH + LOGIT])
    filled = 1.0 / (1.0 + math.exp(-theta[-1]))
    stray = stray_cap * filled
    rest_weight = stray if only < 0 else 1.0
    head, scores = at(work, 0), at(work, _HEAD + (last - first) * WORKSPACE)
    for i in range(3 * BLOCK):  # the tiles read past the last score
        scores[len(free) * BLOCK + i] = 0.0

    likelihood = 0.0
    for start in range(0, y.shape[1], BLOCK):
        count = cluster.load_rows(y, start, head)
        source = at(rest, start)
        for i in range(count):
            head[_REST + i] = rest_weight * source[i]
        for i in range(BLOCK):
            head[_REAL + i] = 1.0 if i < count else 0.0
            head[_TOTAL + i] = head[_REST + i] = head[_REST + i] if i < count else 1.0
        for k in range(first, last):
            space = at(work, _HEAD + (k - first) * WORKSPACE)
            cluster.evaluate(head, plans[k], at(theta, k * CLUSTER_WIDTH), space)
            weight = (1.0 - stray) * math.exp(theta[k * CLUSTER_WIDTH + LOGIT]) / normaliser
            for i in range(BLOCK):
                space[_SHARE + i] = weight * cluster.density(space, i)
            for i in range(BLOCK):
                head[_TOTAL + i] += space[_SHARE + i]
        for i in range(BLOCK):
            head[_OWN + i] = head[_REAL + i] * log(head[_TOTAL + i])
        likelihood += _total(at(head, _OWN))
        if len(gradient) == 0:
            continue

        for i in range(BLOCK):
            head[_TOTAL + i] = head[_REAL + i] / head[_TOTAL + i]
            head[_REST + i] *= head[_TOTAL + i]
            head[_OWN + i] = head[_REAL + i] - head[_REST + i]
        for k in range(first, last):
            space = at(work, _HEAD + (k - first) * WORKSPACE)
            for i in range(BLOCK):
                space[_SHARE + i] *= head[_TOTAL + i]
        for j in range(len(free)):
            k, slot = divmod(free[j], CLUSTER_WIDTH)
            space, out = at(work, _HEAD + (k - first) * WORKSPACE), at(scores, j * BLOCK)
            if k == clusters:
                odds = stray / (1.0 - stray)
                for i in range(BLOCK):
                    out[i] = (1.0 - filled) * (head[_REST + i] - odds * head[_OWN + i])
            elif slot == LOGIT:
                weight = math.exp(theta[free[j]]) / normaliser
                for i in range(BLOCK):
                    out[i] = space[_SHARE + i] - weight * head[_OWN + i]
            else:
                cluster.fill_score(slot, space, at(space, _SHARE), out)
            gradient[j] += _total(out)
        if len(information):
            _add_outer_products(scores, len(free), information)
    return likelihood
