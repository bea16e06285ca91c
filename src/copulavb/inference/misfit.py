"""How far clusters miss the shape of their rows, by Neyman's smooth tests."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr

from copulavb.inference.limits import SLIGHT_SHARE
from copulavb.inference.rows import Rows
from copulavb.model.cluster import Cluster

_MARGIN_ORDERS, _PAIR_ORDERS = range(3, 9), 3  # of Legendre polynomials; lower ones are fitted
_MOST_ROWS = 30_000


class Misfit(NamedTuple):
    # For each cluster, the statistic over its degrees of freedom. If the cluster does not fit, it
    # grows with the rows, as does the bias over the standard error. So, as in quasi-likelihood,
    # it multiplies the cluster's variances.
    dispersions: np.ndarray
    nats: float  # of likelihood that better shapes would gain
    by_chance: float  # the standard deviation of that, for clusters that fit


def _polynomials(z: np.ndarray, most: int) -> np.ndarray:
    """Orthonormal functions of standard normal scores, from the first order up."""
    norms = np.sqrt(2 * np.arange(1, most + 1) + 1)
    return legvander(2 * ndtr(z) - 1, most).T[1:] * norms[:, None]


def _statistics(rows: Rows, cluster: Cluster, share: np.ndarray) -> np.ndarray:
    """They are standard normal if the cluster fits."""
    z, weights = cluster.points(rows.cells, 1, rows.shifts)[1], rows.weights * share
    basis = [_polynomials(column, _MARGIN_ORDERS[-1]) for column in z]
    sums = [each[_MARGIN_ORDERS[0] - 1 :] @ weights for each in basis]
    for edge, copula in zip(cluster.form.edges[: len(z) - 1], cluster.vine.copulas, strict=False):
        first = z[edge.first]
        given = copula.conditional(0, first, z[edge.second])[0] if edge.dependent else first
        products = (_polynomials(given, _PAIR_ORDERS) * weights) @ basis[edge.second][
            :_PAIR_ORDERS
        ].T
        sums.append(products.ravel()[1:])
    # Merged rows share one point inside their cells, so its noise counts once for each.
    variance = weights @ (weights if rows.cells.has_intervals else share) + 1e-300
    return np.concatenate(sums) / math.sqrt(variance)


def misfit(rows: Rows, clusters: Sequence[Cluster], shares: np.ndarray) -> Misfit:
    excesses = []
    for cluster, share in zip(clusters, shares, strict=False):
        near = np.flatnonzero(share > SLIGHT_SHARE)
        stride = len(near) // _MOST_ROWS + 1
        statistics = _statistics(rows.take(near[::stride]), cluster, share[near[::stride]])
        excesses.append(stride * (np.mean(statistics**2) - 1))
    half = len(statistics) / 2
    return Misfit(
        1 + np.clip(excesses, 0, None), sum(excesses) * half, math.sqrt(len(clusters) * half)
    )
