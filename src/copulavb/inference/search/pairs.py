"""Trying the families of one edge and its two margins, with all else held still.

The rest of the cluster enters as its density given the pair, and the other clusters through each
row's share. So a trial costs the same at any width.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from copulavb.families.copulas import COPULAS
from copulavb.families.margins import MARGINS
from copulavb.inference.form import Choices, Form, tree_log_prior
from copulavb.inference.limits import CLEAR_LEAD
from copulavb.inference.objective import LoneObjective
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.rows import Rows
from copulavb.model.cluster import NO_POINTS, Cluster, ClusterForm, log_densities
from copulavb.model.vine import INDEPENDENT, Edge
from copulavb.numerics.layout import EDGE_WIDTH, LOCATION, LOG_SCALE, LOGITS, MARGIN_WIDTH, SHAPE
from copulavb.numerics.sweeps import REST

COPULA = 2  # the part of a pair after its two margins
_HEAD = LOGITS + 1
_WORTH_KEEPING = CLEAR_LEAD / 2  # behind the best


@dataclass(frozen=True, eq=False)
class Option:
    """A family for one part of a pair."""

    family: Hashable
    shapes: np.ndarray  # the part's own parameters, which mean nothing in another family
    change: np.ndarray  # in the pair's other parameters, from the best option's
    behind: float  # in evidence


def family_of(form: ClusterForm, part: int) -> Hashable:
    return form.edges[0][2:] if part == COPULA else form.margins[part]


def with_family(form: ClusterForm, part: int, family: Hashable) -> ClusterForm:
    if part == COPULA:
        return ClusterForm(form.margins, (Edge(0, 1, *family),))  # type: ignore[misc]
    return ClusterForm((*form.margins[:part], str(family), *form.margins[part + 1 :]), form.edges)


def shape_slots(part: int) -> slice:
    first = part * MARGIN_WIDTH
    return (
        slice(first + 1, first + EDGE_WIDTH)
        if part == COPULA
        else slice(first + SHAPE, first + MARGIN_WIDTH)
    )


def grafted(pair: Cluster, part: int, option: Option) -> Cluster:
    parameters = pair.parameters + option.change
    parameters[shape_slots(part)] = option.shapes
    return Cluster(with_family(pair.form, part, option.family), parameters)


class Trial:
    """`rows` have the pair's cells, and as their `REST` the log-odds against the cluster."""

    def __init__(
        self, pair: Cluster, rows: Rows, choices: Choices, columns: int, steps: int
    ) -> None:
        self._choices, self._steps = choices, steps
        self._edge_prior, self._points = tree_log_prior(columns), NO_POINTS
        if rows.cells.has_intervals:
            self._points = pair.points(rows.cells, rows.points, rows.shifts)[0][None]
        self._shares = rows.weights / (1 + np.exp(rows.extras[REST]))
        self._rows = Rows(rows.cells, rows.extras.copy())
        self._rows.extras[REST] += log_densities([pair], rows.cells, self._points)[0]
        self._best = self._fit(pair, -math.inf)

    @property
    def pair(self) -> Cluster:
        return Cluster(self._best.form.clusters[0], self._best.theta[_HEAD:])

    def _fit(self, pair: Cluster, bar: float) -> Fit:
        theta = np.zeros(_HEAD + len(pair.parameters))
        theta[_HEAD:] = pair.parameters
        objective = LoneObjective(Form((pair.form,)), self._rows, self._points)
        return ascend(objective, theta, self._steps, 0.2, bar)

    def choose(
        self, part: int, drawn: Counter, earlier: list[Option], barred: Collection[Hashable]
    ) -> list[Option]:
        """Give the part its best family, and return the plausible ones, the best first.

        `drawn` counts the families in use elsewhere. Only those that were plausible `earlier` are
        tried again. The `barred` ones are not allowed.
        """
        pair, urn = self.pair, self._choices.urns[part == COPULA]
        current = family_of(pair.form, part)

        def log_prior(family: Hashable) -> float:
            if family in barred:
                return -math.inf
            dependent = part == COPULA and family != (INDEPENDENT, False)
            return urn.log_chance(family, drawn) + dependent * self._edge_prior

        if earlier and earlier[0].family == current:
            rivals = [grafted(pair, part, option) for option in earlier[1:]]
        else:
            rivals = list(self._copulas(pair) if part == COPULA else self._margins(pair, part))
        scored = [(self._best.evidence + log_prior(current), current, self._best)]
        best = scored[0][0]
        for rival in rivals:
            if (family := family_of(rival.form, part)) != current and family not in barred:
                prior = log_prior(family)
                fit = self._fit(rival, best - _WORTH_KEEPING - prior)
                scored.append((fit.evidence + prior, family, fit))
                best = max(best, scored[-1][0])
        scored.sort(key=lambda entry: -entry[0])
        self._best = scored[0][2]
        return [
            Option(
                family,
                fit.theta[_HEAD:][shape_slots(part)],
                (fit.theta - self._best.theta)[_HEAD:],
                best - score,
            )
            for score, family, fit in scored
            if best - score <= _WORTH_KEEPING
        ]

    def _copulas(self, pair: Cluster) -> Iterator[Cluster]:
        dependence = pair.parameters[-EDGE_WIDTH]
        tau = (COPULAS[pair.form.edges[0].family].tau_cap or 1.0) * math.tanh(dependence)
        for family in self._choices.copulas:
            parameters = pair.parameters.copy()
            if cap := COPULAS[family[0]].tau_cap:
                parameters[-EDGE_WIDTH:] = math.atanh(max(-0.995, min(tau / cap, 0.995))), -0.3
            elif abs(tau) > 0.1 + 4 / math.sqrt(self._shares.sum()):
                continue
            yield Cluster(with_family(pair.form, COPULA, family), parameters)

    def _margins(self, pair: Cluster, part: int) -> Iterator[Cluster]:
        margin, weights = pair.margins[part], self._shares / self._shares.sum()
        y = (self._rows.cells.values[:, part] - margin[LOCATION]) / math.exp(margin[LOG_SCALE])
        y = np.where(np.isinf(y), y[::-1] + np.sign(y), y).mean(axis=0) if len(y) > 1 else y[0]
        y = y.clip(-6, 6)
        y -= weights @ y
        squares = weights * y * y
        skewness = float(squares @ y / (squares.sum() ** 1.5 + 1e-12))
        for name in self._choices.margins:
            parameters = pair.parameters.copy()
            parameters[shape_slots(part)] = MARGINS[name].start(skewness)
            yield Cluster(with_family(pair.form, part, name), parameters)
