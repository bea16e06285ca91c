"""The posterior over modes, families and parameters, as equally likely members and draws."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from copulavb.component import Component
from copulavb.inference.objective import Kinds, Objective, Problem
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.posterior import Gaussian
from copulavb.inference.rows import Rows
from copulavb.inference.search import Optimum
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE, LARGEST_VALUE

SIZE = 16  # members; each gives two draws
_MOST_STRAYS = 40
# A variational Gaussian is too narrow, and no family is exactly right. Intervals are widened by
# this factor, which is calibrated on random scenarios.
WIDENING = 1.15


class Member(NamedTuple):
    optimum: Optimum
    gaussian: Gaussian  # at that mode, perhaps with other families


def members(
    problem: Problem, optima: list[Optimum], best: Gaussian, rng: np.random.Generator
) -> list[Member]:
    """`best` is the refined posterior at the first of the optima."""
    behind = np.array([optimum.log_posterior for optimum in optima])
    behind = behind.max() - behind
    # Real rows follow none of the models, which makes evidence overconfident. So a mode's weight
    # falls as a power of its shortfall.
    picks = np.bincount(_stratified((1 + behind / 4) ** -2, SIZE))
    found = []
    for index in picks.nonzero()[0]:
        known = {best.kinds: best} if index == 0 else {}
        for kinds, theta in _variants(optima[index], picks[index], rng):
            if kinds not in known:
                known[kinds] = Gaussian.at_mode(ascend(Objective(problem, kinds), theta, 4, 0.5))
            found.append(Member(optima[index], known[kinds]))
    return found


def deviation(problem: Problem, gaussian: Gaussian, rng: np.random.Generator) -> np.ndarray:
    """A standard normal draw, shortened if the log joint falls faster than the Gaussian says."""
    objective = Objective(problem, gaussian.kinds)
    standard = rng.standard_normal(len(gaussian.free))
    points = gaussian.points(np.outer([0, 1, -1], standard))
    centre, ahead, behind = (objective(theta, 0)[0] for theta in points)
    excess = (2 * centre - ahead - behind) / (standard @ standard)
    return standard / np.sqrt(max(float(excess), 1.0))


def strays(
    problem: Problem,
    mode: Fit,
    working: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """`Mixture.strays` as counted, then a Bayesian bootstrap of it for each of the draws.

    `working` gives chosen rows' true working values, which the problem hides for gross strays.
    """

    def background_wins(rows: Rows) -> np.ndarray:
        densities = replace(problem, rows=rows).densities(mode.kinds, mode.theta)
        return densities[-1] > densities[:-1].sum(axis=0)

    taken = np.concatenate(list(problem.map(background_wins, problem.rows.split()))).nonzero()[0]
    kept = rng.permutation(taken)[:_MOST_STRAYS]
    result = np.ones((1 + 2 * SIZE, len(kept), 3))
    result[..., :2] = working(kept).T.clip(-LARGEST_VALUE, LARGEST_VALUE)
    result[1:, :, 2] = rng.exponential(size=(2 * SIZE, len(kept)))
    result[..., 2] *= len(taken) / max(len(kept), 1)
    result[..., 2] /= len(problem.rows) - len(taken) + result[..., 2].sum(axis=1, keepdims=True)
    return result


def tau_intervals(best: Member, others: list[Member]) -> np.ndarray:
    """Each cluster's 90% interval, over the members that have as many clusters."""
    standard = WIDENING * ndtri((np.arange(100) + 0.5) / 100)
    taus = []
    for optimum, q in (best, *others):
        if len(q.kinds) != len(best.gaussian.kinds):
            continue
        sd = np.zeros(len(q.mean))
        sd[q.free] = np.linalg.norm(q.root, axis=1)
        caps = np.array([kind.oriented().family.tau_cap for kind in q.kinds])
        slots = slice(DEPENDENCE, None, CLUSTER_WIDTH)
        own, theirs = best.optimum.shares[:-1], optimum.shares[:-1]
        match = (own @ theirs.T / np.linalg.norm(theirs, axis=1)).argmax(axis=1)
        taus.append((caps * np.tanh(q.mean[slots] + np.outer(standard, sd[slots])))[:, match])
    return np.quantile(np.concatenate(taus), [0.05, 0.95], axis=0).T


def _stratified(weights: np.ndarray, count: int) -> np.ndarray:
    """`count` indices, in proportion to the weights as nearly as whole numbers allow."""
    totals = weights.cumsum()
    return totals.searchsorted((np.arange(count) + 0.5) / count * totals[-1])


def _variants(
    optimum: Optimum, count: int, rng: np.random.Generator
) -> list[tuple[Kinds, np.ndarray]]:
    """Choices of families, each part drawn on its own, with parameters to start from."""
    kinds = [list(optimum.fit.kinds) for _ in range(count)]
    thetas = np.tile(optimum.fit.theta, (count, 1))
    for (k, part), options in optimum.options.items():
        odds = np.exp([option.evidence - options[0].evidence for option in options])
        for variant, pick in zip(rng.permutation(count), _stratified(odds, count), strict=True):
            if pick:
                own = thetas[variant, k * CLUSTER_WIDTH :][:CLUSTER_WIDTH]
                onto = Component(kinds[variant][k], own)
                kinds[variant][k], own[:] = options[pick].grafted(onto, part, options[0])
    return [(tuple(each), theta) for each, theta in zip(kinds, thetas, strict=True)]
