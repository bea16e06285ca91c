"""One fit from start to end: prepare the rows, search, refine the posterior, draw from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from copulavb.component import Component
from copulavb.frame import Frame
from copulavb.inference import ensemble
from copulavb.inference.choices import Choices
from copulavb.inference.ensemble import Member
from copulavb.inference.objective import Kinds, Objective, Problem
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.posterior import Gaussian, refine
from copulavb.inference.preparing import prepare
from copulavb.inference.rows import Rows
from copulavb.inference.search import Search
from copulavb.inference.selection import COPULA, with_part
from copulavb.mixture import Mixture
from copulavb.numerics.layout import CLUSTER_WIDTH

STAGES = 4
_SEARCH_ROWS, _CHECK_ROWS = 2000, 12000  # samples for starts, and for families and K
_STRATUM_ROWS, _STRATIFIED_ROWS = 1000, 50_000
_STRAY_CAP = 0.05
# With normal margins the model is to be a Gaussian mixture, so the background takes only rows
# some fifteen standard deviations from every cluster.
_NORMAL_STRAY_CAP = 1e-50
# The posterior's ridges curve, so full-width Gaussian draws leave them and blur the density.
_PREDICTIVE_WIDTH = 0.55


@dataclass(frozen=True)
class Settings:
    clusters: int  # the most that may be used
    given: bool  # whether the user asked for just that many
    choices: Choices
    pooled: tuple[str, float] | None
    tries: int
    max_iter: int
    tol: float


@dataclass(frozen=True)
class Result:
    mixture: Mixture  # the best fit, at its posterior mean
    predictive: Mixture
    draws: list[Mixture]  # equally likely under the posterior
    tau_intervals: np.ndarray
    parameter_count: int
    trace: list[float]
    converged: bool
    evidence: dict[int, float]


def fit(
    X: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    map: Callable,
    done: Callable[[], object],
) -> Result:
    """`map` spreads work over threads; `done` is called after each stage."""
    frame, rows, log_jacobian = prepare(X, settings.pooled, map)
    normal = settings.choices.margins == ("normal",)
    problem = Problem(rows, settings.choices, _NORMAL_STRAY_CAP if normal else _STRAY_CAP, map)
    done()
    search = _search(problem, settings, rng)
    count, sampled = search.best_count(), search.problem is not problem
    winner = search.optima[count][0]
    done()
    mode = ascend(Objective(problem, winner.fit.kinds), winner.fit.theta, 100)
    modes = _with_dependence(problem, mode) if sampled else [mode]
    mode = modes[0]
    done()
    strata = _strata(problem, mode, rng) if sampled else None
    posterior, trace, converged = refine(problem, strata, mode, settings.max_iter, settings.tol)

    best = Member(winner, posterior)
    others = [each for found in search.optima.values() for each in found if each is not winner]
    if sampled:
        members = [best] * ensemble.SIZE
        rivals = [Member(winner, Gaussian.at_mode(rival)) for rival in modes[1:]]
    else:
        members = rivals = ensemble.members(problem, [winner, *others], posterior, rng)
    draws, narrow_draws = _draws(search.problem, frame, members, rng)
    strays = ensemble.strays(problem, mode, lambda chosen: frame.forward(X[chosen])[0], rng)
    draws = [replace(draw, strays=each) for draw, each in zip(draws, strays[1:], strict=True)]
    mixture = _mixture(problem, frame, posterior.kinds, posterior.mean)
    order = np.argsort(-mixture.weights, kind="stable")
    components = tuple(mixture.components[k] for k in order)
    mixture = replace(mixture, components=components, weights=mixture.weights[order])
    trace = [value + log_jacobian for value in trace]
    scale = len(rows) / len(search.problem.rows)
    done()
    return Result(
        mixture,
        replace(mixture if sampled else Mixture.average(narrow_draws), strays=strays[0]),
        draws,
        ensemble.tau_intervals(best, rivals)[order],
        len(posterior.free) - 1 - normal,  # only the logits' differences count
        trace,
        converged,
        {
            k: trace[-1] + scale * (found[0].fit.evidence - winner.fit.evidence)
            for k, found in sorted(search.optima.items())
            if found
        },
    )


def _search(problem: Problem, settings: Settings, rng: np.random.Generator) -> Search:
    """Search a small sample from nothing, and go on from there on a larger one."""
    size = len(problem.rows)
    order = rng.choice(size, min(size, _CHECK_ROWS), replace=False)

    def on(count: int) -> Search:
        part = replace(problem, rows=problem.rows.take(order[:count])) if count < size else problem
        return Search(part, settings.clusters, settings.given, settings.tries, rng)

    first = on(_SEARCH_ROWS if size > 1.5 * _SEARCH_ROWS else size)
    first.from_nothing()
    if first.problem is problem:
        return first
    second = on(_CHECK_ROWS)
    second.from_sample(first)
    return second


def _with_dependence(problem: Problem, mode: Fit) -> list[Fit]:
    """The mode, and one with no independent cluster, best first: a sample can miss a weak tau."""
    plain = problem.choices.plain
    kinds = tuple(
        kind if kind.oriented().family.tau_cap else with_part(kind, COPULA, plain)
        for kind in mode.kinds
    )
    if kinds == mode.kinds:
        return [mode]
    rival = ascend(Objective(problem, kinds), mode.theta, 100)
    return sorted([mode, rival], key=lambda fit: -fit.evidence)


def _strata(problem: Problem, mode: Fit, rng: np.random.Generator) -> list[Rows]:
    """A weighted sample that holds every cluster, and the unlikely rows, which pull hardest."""
    size = len(problem.rows)
    rows = problem.rows.take(rng.choice(size, min(size, _STRATIFIED_ROWS), replace=False))
    densities = replace(problem, rows=rows).densities(mode.kinds, mode.theta)
    groups = densities.argmax(axis=0)
    groups[np.argpartition(densities.sum(axis=0), _STRATUM_ROWS)[:_STRATUM_ROWS]] = -1
    found = [(groups == group).nonzero()[0] for group in range(-1, len(densities))]
    return [
        rows.take(own[:_STRATUM_ROWS], size / len(rows) * max(len(own) / _STRATUM_ROWS, 1))
        for own in found
        if len(own)
    ]


def _draws(
    problem: Problem, frame: Frame, members: list[Member], rng: np.random.Generator
) -> tuple[list[Mixture], list[Mixture]]:
    """Two opposite draws from each member: at full width, and at the predictive's."""
    mixtures: list[Mixture] = []
    for _, gaussian in members:
        widths = [1, _PREDICTIVE_WIDTH, -1, -_PREDICTIVE_WIDTH]
        thetas = gaussian.points(np.outer(widths, ensemble.deviation(problem, gaussian, rng)))
        mixtures += (_mixture(problem, frame, gaussian.kinds, theta) for theta in thetas)
    return mixtures[::2], mixtures[1::2]


def _mixture(problem: Problem, frame: Frame, kinds: Kinds, theta: np.ndarray) -> Mixture:
    components = tuple(map(Component, kinds, theta[:-1].reshape(-1, CLUSTER_WIDTH)))
    return Mixture(frame, components, *problem.weights(theta))
