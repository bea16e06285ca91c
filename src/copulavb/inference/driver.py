"""One fit from start to end: prepare the rows, search, refine the posterior, draw from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from copulavb.component import Component
from copulavb.frame import Frame
from copulavb.inference import ensemble
from copulavb.inference.objective import Kinds, Objective, Problem
from copulavb.inference.optimiser import ascend
from copulavb.inference.posterior import Gaussian, refine
from copulavb.inference.preparing import prepare
from copulavb.inference.priors import Choices
from copulavb.inference.search import Search
from copulavb.inference.tuning import T
from copulavb.mixture import Mixture
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE

_SEARCH_ROWS, _CHECK_ROWS = 2000, 12000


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
    """`map` spreads work over threads; `done` is called after each of four stages."""
    frame, rows, log_jacobian = prepare(X, settings.pooled)
    # With normal margins the model is to be a Gaussian mixture, so the background takes only
    # rows some fifteen standard deviations from every cluster.
    stray_cap = 1e-50 if settings.choices.margins == ("normal",) else 0.05
    problem = Problem(rows, settings.choices, stray_cap, map)
    order = rng.choice(len(rows), min(len(rows), _CHECK_ROWS), replace=False)
    checked = replace(problem, rows=rows.take(order)) if len(rows) > _CHECK_ROWS else problem
    first = (
        replace(problem, rows=rows.take(order[:_SEARCH_ROWS]))
        if len(rows) > 1.5 * _SEARCH_ROWS
        else problem
    )
    bonus = T.bonus * settings.given

    search = Search(first, settings.tries, rng)
    search.given(settings.clusters) if settings.given else search.any(settings.clusters)
    if not any(search.optima.values()):
        search.restart(1)
    done()
    if first is not checked:
        small, search = search, Search(checked, settings.tries, rng)
        count = small.best_count(settings.clusters, bonus)
        for near in range(count, count + 2):
            for optimum in small.optima[near][:1]:
                search.polish(ascend(Objective(checked, optimum.fit.kinds), optimum.fit.theta, 10))
        while (count := search.best_count(settings.clusters, bonus)) < settings.clusters:
            search.grow(count)
            if search.best_count(settings.clusters, bonus) == count:
                break
    done()
    count = search.best_count(settings.clusters, bonus)
    optima = [search.optima[count][0]]
    optima += [o for found in search.optima.values() for o in found if o is not optima[0]]
    best = ascend(Objective(problem, optima[0].fit.kinds), optima[0].fit.theta, 100)
    done()
    posterior, trace, converged = refine(
        problem, checked.rows, best, settings.max_iter, settings.tol
    )

    if checked is problem:
        members = ensemble.gaussians(problem, optima, posterior, T.draws // 2, rng)
    else:
        members = [(0, posterior)] * (T.draws // 2)
    draws = []
    for _, gaussian in members:
        standard = T.spread * rng.standard_normal(len(gaussian.free))
        for theta in gaussian.points(np.stack([standard, -standard])):
            draws.append(_mixture(problem, frame, gaussian.kinds, theta))
    mixture = _mixture(problem, frame, posterior.kinds, posterior.mean)
    ranking = np.argsort(-mixture.weights, kind="stable")
    mixture = replace(
        mixture,
        components=tuple(mixture.components[k] for k in ranking),
        weights=mixture.weights[ranking],
    )
    intervals = _tau_intervals([posterior] + [g for index, g in members if index == 0])[ranking]
    done()
    scale = len(rows) / len(checked.rows)
    return Result(
        mixture,
        Mixture.average(draws) if checked is problem else mixture,
        draws,
        intervals,
        len(posterior.free) - 1 - (stray_cap < 1e-10),
        [value + log_jacobian for value in trace],
        converged,
        {
            k: best.evidence + scale * (search.evidence(k) - search.evidence(count)) + log_jacobian
            for k in sorted(search.optima)
            if search.optima[k]
        },
    )


def _mixture(problem: Problem, frame: Frame, kinds: Kinds, theta: np.ndarray) -> Mixture:
    components = tuple(map(Component, kinds, theta[:-1].reshape(-1, CLUSTER_WIDTH)))
    return Mixture(frame, components, *problem.weights(theta))


def _tau_intervals(gaussians: list[Gaussian]) -> np.ndarray:
    from scipy.special import ndtri

    standard = ndtri((np.arange(100) + 0.5) / 100)
    taus = []
    for q in gaussians:
        sd = np.zeros(len(q.mean))
        sd[q.free] = np.linalg.norm(q.root, axis=1)
        caps = np.array([kind.oriented().family.tau_cap for kind in q.kinds])
        slots = slice(DEPENDENCE, None, CLUSTER_WIDTH)
        taus.append(caps * np.tanh(q.mean[slots] + np.outer(standard, sd[slots])))
    return np.quantile(np.concatenate(taus), [0.05, 0.95], axis=0).T
