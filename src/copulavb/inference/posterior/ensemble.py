"""The posterior over modes, families and parameters, as equally likely members and draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from copulavb.inference.form import Form
from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import ascend
from copulavb.inference.posterior.gaussian import Gaussian
from copulavb.inference.posterior.variational import balanced
from copulavb.inference.search.modes import Mode
from copulavb.inference.search.selection import varied
from copulavb.model.mixture import Mixture
from copulavb.model.vine import correlations
from copulavb.numerics.layout import EDGE_WIDTH, MARGIN_WIDTH

SIZE = 16  # members; each gives two draws
_TAU_DRAWS = 32  # from each member


class Member(NamedTuple):
    mode: Mode
    gaussian: Gaussian  # at that mode, perhaps with other families


def plausibility(modes: Sequence[Mode], scores: np.ndarray) -> np.ndarray:
    """Real rows follow none of the models, which makes evidence overconfident.

    So a mode's weight falls as a power of its shortfall, counted for each column.
    """
    columns = max(len(modes[0].fit.form.clusters[0].margins), 2)
    weights = (1 + (scores.max() - scores) / (2 * columns)) ** -2
    return weights / weights.sum()


def members(
    problem: Problem, modes: Sequence[Mode], known: dict[Mode, Gaussian], rng: np.random.Generator
) -> list[Member]:
    """`known` has the modes whose Gaussians are already refined."""
    chances = plausibility(modes, np.array([mode.log_posterior for mode in modes]))
    picks, found = np.bincount(_stratified(chances, SIZE), minlength=len(modes)), []
    for mode, count in zip(modes, picks, strict=True):
        gaussians = {mode.fit.form: known.get(mode) or Gaussian.at_mode(mode.fit)} if count else {}
        for form, theta in _variants(mode, count, rng) if count else ():
            if form not in gaussians:
                gaussians[form] = Gaussian.at_mode(
                    ascend(problem.objective(form, theta), theta, 3, 0.5)
                )
            found.append(Member(mode, gaussians[form]))
    return found


def _stratified(weights: np.ndarray, count: int) -> np.ndarray:
    """`count` indices, in proportion to the weights as nearly as whole numbers allow."""
    totals = weights.cumsum()
    return totals.searchsorted((np.arange(count) + 0.5) / count * totals[-1])


def _variants(mode: Mode, count: int, rng: np.random.Generator) -> list[tuple[Form, np.ndarray]]:
    """Choices of families, each part drawn on its own, with parameters to start from."""
    form, theta = mode.fit.form, mode.fit.theta
    variants = [list(form.split(theta)) for _ in range(count)]
    for (k, columns, part), options in mode.options.items():
        if len(options) > 1:
            picks = _stratified(np.exp([-option.behind for option in options]), count)
            for variant, pick in zip(rng.permutation(count), picks, strict=True):
                if pick:
                    variants[variant][k] = varied(
                        variants[variant][k], columns, part, options[pick]
                    )
    return [form.join(theta, clusters, form.shared) for clusters in variants]


def trusted(
    problem: Problem, found: Sequence[Member], rng: np.random.Generator
) -> list[np.ndarray]:
    """A standard draw for each member.

    The posterior's ridges curve, so a draw is shortened where the log joint falls faster than the
    Gaussian says.
    """
    standards, centres = _standards(found, rng), {}
    for (_, q), standard in zip(found, standards, strict=True):
        if q not in centres:
            objective = problem.objective(q.form, q.mean)
            centres[q] = objective, objective(q.mean, 0)[0]
        objective, centre = centres[q]
        ahead, behind = (objective(theta, 0)[0] for theta in q.points(np.outer([1, -1], standard)))
        standard /= np.sqrt(max((2 * centre - ahead - behind) / (standard @ standard), 1.0))
    return standards


def _standards(found: Sequence[Member], rng: np.random.Generator) -> list[np.ndarray]:
    table = balanced(SIZE, max(q.size for _, q in found), rng)
    return [row[: q.size] for row, (_, q) in zip(table, found, strict=True)]


def draws(
    problem: Problem, found: Sequence[Member], rng: np.random.Generator, checked: bool
) -> list[tuple[Mode, Mixture]]:
    """Two opposite draws from each member. With many rows they need not be `checked`."""
    standards, mixtures = trusted(problem, found, rng) if checked else _standards(found, rng), []
    for (mode, q), standard in zip(found, standards, strict=True):
        usual = problem.stray(q.mean)
        trust = min(
            usual * problem.rows.total, 1.0
        )  # under one stray, its logit is far from normal
        for theta in q.points(np.outer([1, -1], standard)):
            mixture = problem.mixture(q.form, theta)
            mixtures.append(
                (mode, replace(mixture, stray=usual * (mixture.stray / usual) ** trust))
            )
    return mixtures


def matching(reference: Mode, other: Mode, weights: np.ndarray) -> np.ndarray:
    """For each of the reference's clusters, the other's that shares most rows with it."""
    return linear_sum_assignment((reference.shares[:-1] * weights) @ other.shares[:-1].T, True)[1]


def tau_intervals(
    reference: Mode, found: Sequence[Member], weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each cluster and pair of columns, the ends of a 90% interval."""
    columns, times = len(reference.fit.form.clusters[0].margins), dict[Member, int]()
    for member in found:
        times[member] = times.get(member, 0) + 1
    rhos: list[list[np.ndarray]] = [[] for _ in range(reference.count)]
    pairs = max(_TAU_DRAWS // 2 * 10 // max(columns, 10), 2)
    for (mode, q), count in times.items():
        standard = rng.standard_normal((count * pairs, q.size))
        thetas, bounds = q.points(np.vstack([standard, -standard])), q.form.bounds
        for own, k in zip(rhos, matching(reference, mode, weights), strict=True):
            dependences = thetas[:, bounds[k] + columns * MARGIN_WIDTH : bounds[k + 1] : EDGE_WIDTH]
            own.append(correlations(columns, q.form.clusters[k].edges, dependences))
    ends = np.array([np.quantile(np.concatenate(own), [0.05, 0.95], axis=0) for own in rhos])
    return 2 / np.pi * np.arcsin(np.moveaxis(ends, 1, -1).clip(-1, 1))
