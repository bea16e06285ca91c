"""How much less the rows say than the model takes them to: through misfit, or through memory."""

from dataclasses import replace

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr

from copulavb.inference.objective import Problem
from copulavb.inference.posterior.gaussian import Gaussian
from copulavb.inference.search.modes import Mode
from copulavb.inference.serial import memory_length

_MARGIN_ORDERS, _PAIR_ORDERS = range(3, 9), 3  # of Legendre polynomials; lower ones are fitted
_MOST_ROWS = 30_000


def _polynomials(z: np.ndarray, most: int) -> np.ndarray:
    """Orthonormal functions of standard normal scores, from the first order up."""
    return (legvander(2 * ndtr(z) - 1, most) * np.sqrt(2 * np.arange(most + 1) + 1))[:, 1:]


def misfit(problem: Problem, mode: Mode) -> np.ndarray:
    """Pearson's dispersion for each cluster: Neyman's smooth tests over their degrees of freedom.

    It is about one if the cluster fits. If not, it grows with the rows, as does the bias over the
    standard error. So, as in quasi-likelihood, it multiplies the cluster's variances.
    """
    rows, dispersions = problem.rows, []
    for cluster, share in zip(mode.fit.form.split(mode.fit.theta), mode.shares, strict=False):
        near = np.flatnonzero(share > 0.01)
        stride = len(near) // _MOST_ROWS + 1
        own, share = rows.take(near[::stride]), share[near[::stride]]
        z, weights = cluster.points(own.cells, 1, own.shifts)[1], own.weights * share
        basis = [_polynomials(column, _MARGIN_ORDERS[-1]) for column in z]
        sums = [weights @ each[:, _MARGIN_ORDERS[0] - 1 :] for each in basis]
        for edge, copula in zip(
            cluster.form.edges[: len(z) - 1], cluster.vine.copulas, strict=False
        ):
            first = z[edge.first]
            given = copula.conditional(0, first, z[edge.second])[0] if edge.dependent else first
            products = (_polynomials(given, _PAIR_ORDERS).T * weights) @ basis[edge.second][
                :, :_PAIR_ORDERS
            ]
            sums.append(products.ravel()[1:])
        # Merged rows share one point inside their cells, so its noise counts once for each.
        variance = weights @ (weights if own.cells.has_intervals else share) + 1e-300
        dispersions.append(1 + stride * max(np.mean(np.concatenate(sums) ** 2) / variance - 1, 0))
    return np.array(dispersions)


def memory(problem: Problem, mode: Mode) -> float:
    """How many rows of a series carry one row's information about the clusters' own parameters."""
    first = replace(
        problem, rows=problem.rows.take(slice(_MOST_ROWS // len(problem.rows.cells.ends)))
    )
    scores = first.objective(mode.fit.form, mode.fit.theta).scores(mode.fit.theta)
    own = mode.fit.layout.free[0] >= mode.fit.form.bounds[0]
    return memory_length(Gaussian.at_mode(mode.fit).whitened(scores.T).T[own])
