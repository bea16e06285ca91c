"""Draws from the posterior over modes, families and parameters, for averaged predictions."""

import numpy as np

from copulavb.inference.objective import Kinds, Objective, Problem
from copulavb.inference.optimiser import ascend
from copulavb.inference.posterior import Gaussian
from copulavb.inference.search import Optimum
from copulavb.inference.selection import shape_slots, with_part
from copulavb.inference.tuning import T
from copulavb.numerics.layout import CLUSTER_WIDTH


def _stratified(log_weights: np.ndarray, count: int) -> np.ndarray:
    """`count` indices, in proportion to the weights as nearly as whole numbers allow."""
    totals = np.exp(log_weights - log_weights.max()).cumsum()
    return totals.searchsorted((np.arange(count) + 0.5) / count * totals[-1])


def gaussians(
    problem: Problem, optima: list[Optimum], best: Gaussian, count: int, rng: np.random.Generator
) -> list[tuple[int, Gaussian]]:
    """`count` equally likely Gaussians, each with the index of the optimum that it varies."""
    evidence = np.array([optimum.fit.evidence for optimum in optima])
    picks = np.bincount(_stratified(T.heat * evidence, count))
    found = []
    for index in picks.nonzero()[0]:
        known = {best.kinds: best} if index == 0 else {}
        for kinds, theta in _variants(optima[index], picks[index], rng):
            if kinds not in known:
                known[kinds] = Gaussian.at_mode(ascend(Objective(problem, kinds), theta, 4, 0.5))
            found.append((int(index), known[kinds]))
    return found


def _variants(
    optimum: Optimum, count: int, rng: np.random.Generator
) -> list[tuple[Kinds, np.ndarray]]:
    """Choices of families, each part drawn on its own, with parameters to start from."""
    kinds = [list(optimum.fit.kinds) for _ in range(count)]
    thetas = np.tile(optimum.fit.theta, (count, 1))
    for (k, part), options in optimum.options.items():
        picks = _stratified(T.temper * np.array([option.evidence for option in options]), count)
        for variant, pick in zip(rng.permutation(count), picks, strict=True):
            if pick:
                option, own = options[pick], thetas[variant, k * CLUSTER_WIDTH :][:CLUSTER_WIDTH]
                kinds[variant][k] = with_part(kinds[variant][k], part, option.kind)
                own += option.parameters - options[0].parameters
                own[shape_slots(part)] = option.parameters[shape_slots(part)]
    return [(tuple(each), theta) for each, theta in zip(kinds, thetas, strict=True)]
