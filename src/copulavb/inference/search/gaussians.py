"""Quick elliptical mixtures by EM, many at a time. They only say where to start."""

import math
from typing import NamedTuple

import numpy as np

from copulavb.numerics.compiling import at, compiled
from copulavb.numerics.elementary import exp, log
from copulavb.numerics.linear import block_shape, dot, factorise

TIED = 1e4  # rows' worth of pooling that gives all clusters one covariance
_RIDGE = 1e-4  # of a variance of one, spread over the rows


class Gaussians(NamedTuple):
    """A batch of mixtures. Each array has the axes mixture and cluster first."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def take(self, chosen: list[int] | np.ndarray) -> Gaussians:
        return Gaussians(*(part[chosen] for part in self))


class Improved(NamedTuple):
    gaussians: Gaussians
    scores: np.ndarray  # log-likelihoods, up to a constant
    shares: np.ndarray  # of each row


def improve(
    y: np.ndarray, start: Gaussians | np.ndarray, pooling: np.ndarray, steps: int, df: float
) -> Improved:
    """EM for Student clusters, from mixtures or from shares of each row.

    Each covariance borrows `pooling` rows' worth of the clusters' common one.
    """
    columns, rows = y.shape
    if isinstance(start, Gaussians):
        gaussians = Gaussians(*(np.array(part, order="C") for part in start))
        shares = np.empty((*start.weights.shape, rows))
    else:
        shares = np.array(start, dtype=float, order="C")
        gaussians = Gaussians(
            *(np.zeros(shares.shape[:2] + (columns,) * axes) for axes in range(3))
        )
    scores, clusters = np.empty(len(shares)), shares.shape[1]
    work = np.empty((2 * columns + clusters + 2, max(rows, columns)))
    shape, given = block_shape([columns]), not isinstance(start, Gaussians)
    _improve(
        np.ascontiguousarray(y), *gaussians, shares, pooling, steps, df, given, shape, work, scores
    )
    return Improved(gaussians, scores, shares)


@compiled
def _improve(
    y: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    shares: np.ndarray,
    pooling: np.ndarray,
    steps: int,
    df: float,
    from_shares: bool,
    shape: np.ndarray,
    work: np.ndarray,
    scores: np.ndarray,
) -> None:
    (columns, rows), clusters, stride = y.shape, weights.shape[1], work.shape[1]
    total, peak = at(work, columns * stride), at(work, (columns + 1) * stride)
    trusts = at(work, (columns + 2) * stride)  # how far each row counts in each cluster's moments
    matrix = at(trusts, clusters * stride)
    for m in range(len(weights)):
        for step in range(steps + 1):
            expecting = step > 0 or not from_shares
            for i in range(rows):
                peak[i], total[i] = -math.inf, 0.0
            for k in range(clusters if expecting else 0):
                share, trust = at(shares, (m * clusters + k) * rows), at(trusts, k * stride)
                for a in range(columns):
                    for b in range(a + 1):
                        matrix[a * columns + b] = covariances[m, k, a, b]
                height = math.log(weights[m, k]) - 0.5 * factorise(matrix, shape, columns)
                for i in range(rows):
                    trust[i] = 1.0
                for a in range(columns):
                    own, values, mean = at(work, a * stride), at(y, a * rows), means[m, k, a]
                    for i in range(rows):
                        own[i] = values[i] - mean
                    for b in range(a):
                        other, slope = at(work, b * stride), matrix[a * columns + b]
                        for i in range(rows):
                            own[i] -= slope * other[i]
                    scale = 1.0 / matrix[a * columns + a]
                    for i in range(rows):
                        own[i] *= scale
                        trust[i] += own[i] * own[i] * (1.0 / df)
                for i in range(rows):
                    share[i] = height - 0.5 * (df + columns) * log(trust[i])
                for i in range(rows):
                    peak[i] = share[i] if share[i] > peak[i] else peak[i]
            for k in range(clusters if expecting else 0):
                share = at(shares, (m * clusters + k) * rows)
                for i in range(rows):
                    share[i] = exp(share[i] - peak[i] if share[i] - peak[i] > -80.0 else -80.0)
                    total[i] += share[i]
            if step == steps:
                scores[m] = 0.0
                for i in range(rows):
                    scores[m] += peak[i] + math.log(total[i])
            for i in range(rows):
                total[i], peak[i] = 1.0 / total[i] if expecting else 1.0, 1.0
            for k in range(clusters):
                share, trust = at(shares, (m * clusters + k) * rows), at(trusts, k * stride)
                for i in range(rows):
                    share[i] *= total[i]
                for i in range(rows):
                    trust[i] = share[i] * (1.0 + columns / df) / trust[i] if expecting else share[i]
            if step == steps:
                break

            for a in range(columns * columns):
                matrix[a] = 0.0
            for k in range(clusters):
                trust = at(trusts, k * stride)
                weights[m, k] = dot(at(shares, (m * clusters + k) * rows), peak, rows)
                trusted = dot(trust, peak, rows) + 1e-9
                for a in range(columns):
                    own, values = at(work, a * stride), at(y, a * rows)
                    means[m, k, a] = mean = dot(trust, values, rows) / trusted
                    for i in range(rows):
                        own[i] = values[i] - mean
                    for i in range(rows):
                        total[i] = own[i] * trust[i]
                    for b in range(a + 1):
                        covariances[m, k, a, b] = product = dot(total, at(work, b * stride), rows)
                        matrix[a * columns + b] += product
            for k in range(clusters):
                for a in range(columns):
                    for b in range(a + 1):
                        common = matrix[a * columns + b]
                        common = (common + _RIDGE) / rows if a == b else common / (rows + columns)
                        value = covariances[m, k, a, b] + pooling[m] * common
                        value /= weights[m, k] + pooling[m]
                        covariances[m, k, a, b] = covariances[m, k, b, a] = value
                weights[m, k] = (weights[m, k] + 1.0) / (rows + clusters)


@compiled
def agreement(first: np.ndarray, second: np.ndarray, table: np.ndarray) -> float:
    """How alike two labellings are: 1 if they differ only in the clusters' names.

    `table` is zeros, with a row and a column for each cluster.
    """
    for i in range(len(first)):
        table[first[i], second[i]] += 1.0
    by_first = by_second = 0.0
    for i in range(len(table)):
        across = down = 0.0
        for j in range(len(table)):
            across, down = max(across, table[i, j]), max(down, table[j, i])
        by_first, by_second = by_first + across, by_second + down
    return min(by_first, by_second) / len(first)


def alike(first: np.ndarray, second: np.ndarray, clusters: int) -> float:
    return agreement(first, second, np.zeros((clusters, clusters)))
