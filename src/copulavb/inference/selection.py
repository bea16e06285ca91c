"""Choosing each cluster's margins and copula by their evidence."""

from dataclasses import dataclass, replace

import numpy as np

from copulavb.component import Component, Kind, margin_slots
from copulavb.inference.objective import Kinds, Objective, Problem
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.preparing import Rows
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE, LOCATION, LOG_SCALE, SHAPE

COPULA = 2  # the third part of a cluster, after its two margins
_WORTH_KEEPING = 4.0  # nats behind the best


@dataclass(frozen=True)
class Option:
    """A family for one part of one cluster, refitted with the other clusters held still."""

    kind: Kind
    parameters: np.ndarray
    evidence: float


# For a cluster and one of its parts, the plausible options, the chosen one first.
Options = dict[tuple[int, int], list[Option]]


def with_part(kind: Kind, part: int, source: Kind) -> Kind:
    """`kind` with one part taken from `source`."""
    taken = slice(COPULA, None) if part == COPULA else slice(part, part + 1)
    fields = list(kind)
    fields[taken] = source[taken]
    return Kind(*fields)  # type: ignore[arg-type]


def shape_slots(part: int) -> slice:
    if part == COPULA:
        return slice(DEPENDENCE + 1, CLUSTER_WIDTH)
    return slice(margin_slots(part).start + SHAPE, margin_slots(part).stop)


def select(
    problem: Problem,
    fit: Fit,
    parts: tuple[int, ...] = (COPULA, 0, 1),
    steps: int = 6,
    clusters=None,
) -> tuple[Kinds, np.ndarray, Options]:
    """One pass over the clusters and their parts, each taking its best family in turn."""
    kinds, theta, options = fit.kinds, fit.theta, {}
    choices = problem.choices
    parts = tuple(p for p in parts if len(choices.copulas if p == COPULA else choices.margins) > 1)
    for k in (clusters or range(len(kinds))) if parts else ():
        densities = problem.densities(kinds, theta)
        rest = densities[:k].sum(axis=0) + densities[k + 1 :].sum(axis=0)
        near = (densities[k] > 1e-3 * rest).nonzero()[0]
        if len(near) < 3:
            continue
        alone = replace(problem, rows=Rows(problem.rows.y, rest).take(near))
        shares = densities[k, near] / (densities[k, near] + rest[near])
        own = slice(k * CLUSTER_WIDTH, (k + 1) * CLUSTER_WIDTH)
        best = ascend(Objective(alone, kinds, k), theta, steps, 0.2)
        for part in parts:
            fits = [best]
            current = Component(best.kinds[k], best.theta[own])
            for kind, parameters in _rivals(alone, current, part, shares):
                start = fits[0].theta.copy()
                start[own] = parameters
                objective = Objective(alone, (*kinds[:k], kind, *kinds[k + 1 :]), k)
                fits.append(ascend(objective, start, steps, 0.2, best.evidence - _WORTH_KEEPING))
                best = max(best, fits[-1], key=lambda fit: fit.evidence)
            options[k, part] = [
                Option(rival.kinds[k], rival.theta[own], rival.evidence)
                for rival in sorted(fits, key=lambda fit: -fit.evidence)
                if rival.evidence >= best.evidence - _WORTH_KEEPING
            ]
        kinds, theta = best.kinds, best.theta
    return kinds, theta, options


def _rivals(
    problem: Problem, current: Component, part: int, shares: np.ndarray
) -> list[tuple[Kind, np.ndarray]]:
    """The other families for this part, each with parameters to start from."""
    rivals = []
    if part == COPULA:
        for name, reflected in problem.choices.copulas:
            kind = current.kind._replace(copula=name, reflected=reflected)
            parameters, family = current.parameters.copy(), kind.oriented().family
            tau = current.kind.oriented().family.tau_cap * np.tanh(parameters[DEPENDENCE])
            if family.tau_cap:
                parameters[DEPENDENCE] = np.arctanh(max(-0.995, min(tau / family.tau_cap, 0.995)))
            elif abs(tau) > 0.1 + 4 / shares.sum() ** 0.5:
                continue
            parameters[DEPENDENCE + 1] = -0.3
            rivals.append((kind, parameters))
    else:
        margin = current.parameters[margin_slots(part)]
        y = ((problem.rows.y[part] - margin[LOCATION]) / np.exp(margin[LOG_SCALE])).clip(-6, 6)
        y -= shares @ y / shares.sum()
        weighted = shares * y * y / shares.sum()
        skewness = float(weighted @ y / (weighted.sum() ** 1.5 + 1e-12))
        for name in problem.choices.margins:
            kind = with_part(current.kind, part, Kind(name, name, ""))
            parameters = current.parameters.copy()
            parameters[shape_slots(part)] = kind.margin(part).start(skewness)
            rivals.append((kind, parameters))
    return [rival for rival in rivals if rival[0] != current.kind]
