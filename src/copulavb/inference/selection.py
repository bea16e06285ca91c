"""Choosing each cluster's margins and copula by their evidence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from copulavb.component import Component, Kind, margin_slots
from copulavb.inference.objective import Kinds, Objective, Problem
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.rows import Rows
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE, LOCATION, LOG_SCALE, SHAPE

COPULA = 2  # the third part of a cluster, after its two margins
_WORTH_KEEPING = 4.0  # nats behind the best


@dataclass(frozen=True)
class Option:
    """A family for one part of one cluster, refitted with the other clusters held still."""

    kind: Kind
    parameters: np.ndarray
    evidence: float

    def grafted(self, onto: Component, part: int, chosen: "Option") -> tuple[Kind, np.ndarray]:
        """A cluster with this option in place of the chosen one, and parameters to start from."""
        parameters = onto.parameters + self.parameters - chosen.parameters
        parameters[_shape_slots(part)] = self.parameters[_shape_slots(part)]
        return with_part(onto.kind, part, self.kind), parameters


# For a cluster and one of its parts, the plausible options, the chosen one first.
Options = dict[tuple[int, int], list[Option]]


def with_part(kind: Kind, part: int, source: Kind) -> Kind:
    """`kind` with one part taken from `source`."""
    if part == COPULA:
        return Kind(kind.margin_1, kind.margin_2, source.copula, source.reflected)
    margins = (kind.margin_1, source.margin_2) if part else (source.margin_1, kind.margin_2)
    return Kind(*margins, kind.copula, kind.reflected)


def _shape_slots(part: int) -> slice:
    if part == COPULA:
        return slice(DEPENDENCE + 1, CLUSTER_WIDTH)
    return slice(margin_slots(part).start + SHAPE, margin_slots(part).stop)


def select(
    problem: Problem,
    fit: Fit,
    parts: tuple[int, ...] = (0, 1, COPULA),
    steps: int = 6,
    clusters: Sequence[int] = (),
    earlier: Options | None = None,
) -> tuple[Kinds, np.ndarray, Options]:
    """One pass over the clusters and their parts, each taking its best family in turn.

    Families that an `earlier` pass found implausible are not tried again.
    """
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
            if earlier and (k, part) in earlier:
                rivals = [
                    option.grafted(current, part, earlier[k, part][0])
                    for option in earlier[k, part][1:]
                ]
            else:
                rivals = _rivals(alone, current, part, shares)
            for kind, parameters in rivals:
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
    if part == COPULA:
        rivals = _copula_rivals(problem, current, float(shares.sum()))
    else:
        rivals = _margin_rivals(problem, current, part, shares / shares.sum())
    return [rival for rival in rivals if rival[0] != current.kind]


def _copula_rivals(
    problem: Problem, current: Component, rows: float
) -> Iterator[tuple[Kind, np.ndarray]]:
    tau = current.kind.oriented().family.tau_cap * math.tanh(current.parameters[DEPENDENCE])
    for copula in problem.choices.copulas:
        kind, parameters = Kind(*current.kind[:2], *copula), current.parameters.copy()
        if cap := kind.oriented().family.tau_cap:
            parameters[DEPENDENCE:] = math.atanh(max(-0.995, min(tau / cap, 0.995))), -0.3
        elif abs(tau) > 0.1 + 4 / math.sqrt(rows):  # independence has no chance
            continue
        yield kind, parameters


def _margin_rivals(
    problem: Problem, current: Component, column: int, weights: np.ndarray
) -> Iterator[tuple[Kind, np.ndarray]]:
    margin = current.parameters[margin_slots(column)]
    y = ((problem.rows.y[column] - margin[LOCATION]) / math.exp(margin[LOG_SCALE])).clip(-6, 6)
    y -= weights @ y
    squares = weights * y * y
    skewness = float(squares @ y / (squares.sum() ** 1.5 + 1e-12))
    for name in problem.choices.margins:
        kind = with_part(current.kind, column, Kind(name, name, ""))
        parameters = current.parameters.copy()
        parameters[_shape_slots(column)] = kind.margin(column).start(skewness)
        yield kind, parameters
