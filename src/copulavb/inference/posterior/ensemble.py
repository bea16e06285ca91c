"""The posterior over modes, families and parameters, as equally likely members and draws."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import lgamma
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import gammaincinv, ndtri

from copulavb.inference.form import Form
from copulavb.inference.limits import MANY_PARAMETERS, MANY_ROWS, POINT_PAIRS
from copulavb.inference.objective import weights_of
from copulavb.inference.optimiser import ascend
from copulavb.inference.posterior.gaussian import Gaussian
from copulavb.inference.posterior.variational import balanced, refine
from copulavb.inference.priors import CONCENTRATION, STRAYS_EXPECTED
from copulavb.inference.rows import stratified
from copulavb.inference.search.modes import Mode
from copulavb.inference.search.selection import Selection, varied
from copulavb.model.mixture import Mixture
from copulavb.model.vine import correlations
from copulavb.numerics.layout import EDGE_WIDTH, MARGIN_WIDTH

_FEW_ROWS = 5  # for each parameter
_LEAST_STRAYS = 1e-9  # of the usual weight


class Member(NamedTuple):
    mode: Mode
    gaussian: Gaussian  # at that mode, perhaps with other families


def plausibility(modes: Sequence[Mode], scores: np.ndarray, more: float = 0.0) -> np.ndarray:
    """Real rows follow none of the models, which makes evidence overconfident.

    So a mode's weight falls as a power of its shortfall, counted for each column.
    """
    columns = max(len(modes[0].fit.form.clusters[0].margins), 2)
    weights = (1 + (scores.max() - scores) / (2 * columns + more)) ** -2
    return weights / weights.sum()


def members(
    modes: Sequence[Mode], known: dict[Mode, Gaussian], rng: np.random.Generator
) -> list[Member]:
    """`known` has the modes whose Gaussians are already refined."""
    chances = plausibility(modes, np.array([_as_density(mode) for mode in modes]))
    picks, found = np.bincount(stratified(chances, POINT_PAIRS), minlength=len(modes)), []
    for mode, count in zip(modes, picks.tolist(), strict=True):
        if not count:
            continue
        form, theta, problem = mode.fit.form, mode.fit.theta, mode.problem
        few = problem.rows.total < _FEW_ROWS * len(theta) and len(theta) <= MANY_PARAMETERS
        gaussians = {} if few else {form: known.get(mode) or Gaussian.at_mode(mode.fit)}
        # An edge with no evidence for it is small, and not surely zero, unless rows are many.
        if len(form.clusters[0].margins) > 2 and len(problem.rows) <= MANY_ROWS:
            form, theta, _ = Selection(problem, mode.fit, mode.shares).upper(filled=True)
        cost = len(mode.fit.theta) / MANY_PARAMETERS  # a dear variant serves several members
        variants = _variants(mode, form, theta, int(np.ceil(count / max(cost, 1))), rng)
        for form, theta in variants:
            if form not in gaussians:
                fit = ascend(mode.near.objective(form, theta), theta, 3, 0.5)
                # With few rows the posterior is skewed, and its mode has too little spread.
                gaussians[form] = (
                    refine(mode.near, fit, 4, 0.01).gaussian if few else Gaussian.at_mode(fit)
                )
        found += [Member(mode, gaussians[variants[i % len(variants)][0]]) for i in range(count)]
    return found


def widened(found: Sequence[Member]) -> list[Member]:
    """With each cluster's variances multiplied by its misfit."""
    wide = {q: Member(mode, q.widened(mode.misfit.dispersions)) for mode, q in dict.fromkeys(found)}
    return [wide[q] for _, q in found]


def _as_density(mode: Mode) -> float:
    """The log posterior under a flat prior on the weights.

    A handful of rows is seldom a group, but the density should have their share of mass there.
    """
    weights, count = weights_of(mode.fit.form, mode.fit.theta), mode.count
    usual = lgamma(count * CONCENTRATION) - count * lgamma(CONCENTRATION)
    usual += (CONCENTRATION - 1) * np.log(weights).sum()
    return mode.log_posterior + max(lgamma(count) - usual, 0.0)


def _variants(
    mode: Mode, form: Form, theta: np.ndarray, count: int, rng: np.random.Generator
) -> list[tuple[Form, np.ndarray]]:
    """Choices of families, each part drawn on its own, with parameters to start from."""
    variants = [list(form.split(theta)) for _ in range(count)]
    for (k, columns, part), options in mode.options.items():
        if len(options) > 1:
            odds = np.exp([-option.behind for option in options])
            picks = stratified(odds, count, rng.random())
            for variant, pick in zip(rng.permutation(count), picks, strict=True):
                if pick:
                    variants[variant][k] = varied(
                        variants[variant][k], columns, part, options[pick]
                    )
    return [form.join(theta, clusters, form.shared) for clusters in variants]


def trusted(found: Sequence[Member], rng: np.random.Generator) -> list[np.ndarray]:
    """A standard draw for each member.

    The posterior's ridges curve, so a draw is shortened where the log joint falls faster than the
    Gaussian says.
    """
    standards, centres = _standards(found, rng), {}
    for (mode, q), standard in zip(found, standards, strict=True):
        if q not in centres:
            objective = mode.near.objective(q.form, q.mean)
            centres[q] = objective, objective(q.mean, 0)[0]
        objective, centre = centres[q]
        ahead, behind = (objective(theta, 0)[0] for theta in q.points(np.outer([1, -1], standard)))
        standard /= np.sqrt(max((2 * centre - ahead - behind) / (standard @ standard), 1.0))
    return standards


def _standards(found: Sequence[Member], rng: np.random.Generator) -> list[np.ndarray]:
    table = balanced(POINT_PAIRS, max(q.size for _, q in found), rng)
    return [row[: q.size] for row, (_, q) in zip(table, found, strict=True)]


def draws(
    found: Sequence[Member], rng: np.random.Generator, checked: bool
) -> list[tuple[Mode, Mixture]]:
    """Two opposite draws from each member. With many rows they need not be `checked`."""
    standards, mixtures = trusted(found, rng) if checked else _standards(found, rng), []
    levels = rng.permutation((np.arange(len(found)) + 0.5) / (2 * len(found)))
    for (mode, q), standard, level in zip(found, standards, levels, strict=True):
        # With few strays the background's logit is far from normal, but its weight is a gamma.
        problem = mode.problem
        usual = problem.stray(q.mean)
        count = max(usual * problem.rows.total, STRAYS_EXPECTED)
        strays = usual * (gammaincinv(count, [level, 1 - level]) / count).clip(
            _LEAST_STRAYS, 0.5 / usual
        )
        for theta, stray in zip(q.points(np.outer([1, -1], standard)), strays, strict=True):
            mixtures.append((mode, replace(problem.mixture(q.form, theta), stray=float(stray))))
    return mixtures


def matching(reference: Mode, other: Mode) -> np.ndarray:
    """For each of the reference's clusters, the other's that shares most rows with it."""
    weighted = reference.shares[:-1] * reference.problem.rows.weights
    return linear_sum_assignment(weighted @ other.shares[:-1].T, True)[1]


def tau_intervals(reference: Mode, found: Sequence[Member], rng: np.random.Generator) -> np.ndarray:
    """For each cluster and pair of columns, the ends of a 90% interval."""
    columns = len(reference.fit.form.clusters[0].margins)
    rhos: list[list[np.ndarray]] = [[] for _ in range(reference.count)]
    pairs = max(POINT_PAIRS * 10 // max(columns, 10), 2)
    for (mode, q), count in Counter(found).items():
        standard = rng.standard_normal((count * pairs, q.size))
        thetas, bounds = q.points(np.vstack([standard, -standard])), q.form.bounds
        for own, k in zip(rhos, matching(reference, mode), strict=True):
            dependences = thetas[:, bounds[k] + columns * MARGIN_WIDTH : bounds[k + 1] : EDGE_WIDTH]
            own.append(correlations(columns, q.form.clusters[k].edges, dependences))
    ends = np.array([np.quantile(np.concatenate(own), [0.05, 0.5, 0.95], axis=0) for own in rhos])
    low, middle, high = 2 / np.pi * np.arcsin(np.moveaxis(ends, 1, 0).clip(-1, 1))
    # No vine is exactly right, so it gets no credit for knowing tau better than ranks alone would.
    variances = 4 / 9 - (4 / np.pi * np.arcsin(ends[:, 1].clip(-1, 1) / 2)) ** 2  # Esscher's
    sizes = np.maximum(reference.shares[:-1] @ reference.problem.rows.weights, 1)[:, None, None]
    reach = ndtri(0.95) * np.sqrt(variances.clip(0) / sizes)
    return np.stack(
        [np.minimum(low, middle - reach), np.maximum(high, middle + reach)], axis=-1
    ).clip(-1, 1)
