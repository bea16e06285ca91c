"""Choosing each cluster's vine, margins and copulas by their evidence."""

import math
from collections import Counter
from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np

from copulavb.families.margins import MARGINS
from copulavb.inference.form import SHARED, Form, copulas_of, margins_of
from copulavb.inference.limits import FEWEST_ROWS, SLIGHT_SHARE
from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.rows import Rows
from copulavb.inference.search import structure
from copulavb.inference.search.pairs import COPULA, Option, Trial, family_of, grafted
from copulavb.inference.search.structure import Trees
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.vine import INDEPENDENT, Edge
from copulavb.numerics.layout import EDGE_WIDTH, MARGIN_WIDTH

# For a cluster, a pair of its columns and a part of that pair: the plausible options, best first.
Options = dict[tuple[int, tuple[int, ...], int], list[Option]]


class Selected(NamedTuple):
    form: Form
    theta: np.ndarray
    options: Options


def _pair_slots(cluster: Cluster, columns: tuple[int, ...]) -> tuple[list[int], int]:
    """Where a pair's parameters are, and which edge of the first tree joins it."""
    slots = [j * MARGIN_WIDTH + i for j in columns for i in range(MARGIN_WIDTH)]
    if len(columns) == 1:
        return slots, 0
    e = next(e for e, edge in enumerate(cluster.form.edges) if edge[:2] == columns)
    first = cluster.columns * MARGIN_WIDTH + e * EDGE_WIDTH
    return [*slots, first, first + 1], e


def pair_of(cluster: Cluster, columns: tuple[int, ...]) -> Cluster:
    slots, e = _pair_slots(cluster, columns)
    edges = tuple(Edge(0, 1, *edge[2:]) for edge in cluster.form.edges[e : e + len(columns) - 1])
    margins = tuple(cluster.form.margins[j] for j in columns)
    return Cluster(ClusterForm(margins, edges), cluster.parameters[slots])


def with_pair(
    cluster: Cluster, columns: tuple[int, ...], pair: Cluster, parts: Collection[int] = (0, 1)
) -> Cluster:
    """The cluster with the pair's edge, and those of its margins that are in `parts`."""
    (slots, e), parameters = _pair_slots(cluster, columns), cluster.parameters.copy()
    margins, edges, new = (
        list(cluster.form.margins),
        list(cluster.form.edges),
        pair.parameters.copy(),
    )
    for part, j in enumerate(columns):
        if part in parts:
            margins[j] = pair.form.margins[part]
        else:
            new[part * MARGIN_WIDTH : (part + 1) * MARGIN_WIDTH] = cluster.margins[j]
    edges[e : e + len(pair.form.edges)] = [
        Edge(columns[0], columns[1], *edge[2:]) for edge in pair.form.edges
    ]
    parameters[slots] = new
    return Cluster(cluster.form._replace(margins=tuple(margins), edges=tuple(edges)), parameters)


def varied(cluster: Cluster, columns: tuple[int, ...], part: int, option: Option) -> Cluster:
    return with_pair(cluster, columns, grafted(pair_of(cluster, columns), part, option))


def with_trees(cluster: Cluster, kept: int, trees: Trees, member: int) -> Cluster:
    """The cluster with its first `kept` edges, and then these."""
    new = np.zeros((len(trees.edges), EDGE_WIDTH))
    new[:, 0] = trees.dependences[member]
    parameters = cluster.parameters[: cluster.columns * MARGIN_WIDTH + kept * EDGE_WIDTH]
    form = ClusterForm(
        cluster.form.margins, cluster.form.edges[:kept] + trees.edges, trees.log_prior, trees.faint
    )
    return Cluster(form, np.concatenate([parameters, new.ravel()]))


class _Own:
    """One cluster's rows, with the log-odds against it at each."""

    def __init__(self, rows: Rows, shares: np.ndarray, k: int) -> None:
        near = (shares[k] > SLIGHT_SHARE).nonzero()[0]
        if len(near) < FEWEST_ROWS:
            near = np.argsort(shares[k])[-FEWEST_ROWS:]
        shares, weights = shares[:, near], rows.weights[near]
        own, others = shares[k] + 1e-30, shares[:k].sum(axis=0) + shares[k + 1 :].sum(axis=0)
        self.rows = Rows(rows.cells.take(near), np.array([weights, np.log(others / own + 1e-30)]))
        self.weights = weights * own
        self.size = float(self.weights.sum())
        self.missing = self.rows.cells.missing if rows.cells.has_intervals else None

    def scores(self, cluster: Cluster) -> np.ndarray:
        return cluster.points(self.rows.cells, 1, self.rows.shifts)[1].clip(-6, 6)

    def covariance(self, scores: np.ndarray) -> np.ndarray:
        centred = scores - (scores @ self.weights / self.size)[:, None]
        return (centred * self.weights) @ centred.T / self.size + 1e-6 * np.eye(len(scores))

    def correlation(self, cluster: Cluster) -> np.ndarray:
        covariance = self.covariance(self.scores(cluster))
        scales = np.sqrt(covariance.diagonal())
        return covariance / scales / scales[:, None]

    def outputs(self, cluster: Cluster) -> np.ndarray:
        """The covariance of what the first tree's edges give."""
        z, first = self.scores(cluster), cluster.form.edges[: cluster.columns - 1]
        outputs = [
            copula.conditional(side, z[edge[side]], z[edge[1 - side]])[0]
            for edge, copula in zip(first, cluster.vine.copulas, strict=False)
            for side in range(2)
        ]
        return self.covariance(np.clip(outputs, -6, 6))

    def pair_rows(self, columns: tuple[int, ...]) -> Rows:
        """Those that have both cells: the others say next to nothing about the pair's families."""
        cells = self.rows.cells
        rows = Rows(
            cells if len(columns) == len(cells.ends) else cells.select(columns), self.rows.extras
        )
        if self.missing is not None and (gaps := self.missing[list(columns)].any(axis=0)).any():
            rows = rows.take(np.flatnonzero(~gaps))
            return Rows(rows.cells.select(range(len(columns))), rows.extras)
        return rows


class Selection:
    """Passes over a fit's clusters, in which each part takes its best family in turn.

    The `new` clusters' families are provisional, so they do not sway the others'.
    """

    def __init__(
        self, problem: Problem, fit: Fit, shares: np.ndarray, new: Collection[int] = ()
    ) -> None:
        self._choices, self._fit, self._new = problem.choices, fit, new
        self._clusters, self._shared = list(fit.form.split(fit.theta)), fit.form.shared
        self._owns = [_Own(problem.rows, shares, k) for k in range(fit.form.cluster_count)]
        self._sizes, self._columns = (
            np.array([own.size for own in self._owns]),
            self._clusters[0].columns,
        )
        settled = [form for k, form in enumerate(fit.form.clusters) if k not in new]
        self._drawn = Counter[Hashable](margins_of(settled)), Counter[Hashable](copulas_of(settled))
        self._options, self._logged = Options(), problem.logged

    def _result(self) -> Selected:
        return Selected(
            *self._fit.form.join(self._fit.theta, self._clusters, self._shared), self._options
        )

    def rough(self) -> Selected:
        """Only the new clusters' copulas, for one step each."""
        for k in self._new:
            self._choose(k, set(), 1, {})
        return self._result()

    def whole(self, earlier: Options, replant: bool) -> Selected:
        """First trees, families, upper trees. What an `earlier` pass ruled out stays out."""
        flexible, count = len(self._choices.margins) > 1, len(self._clusters)
        if self._choices.dense and not flexible:
            return self._result()
        if replant:
            self._replant()
        for k in range(count):
            if k not in self._new:
                self._forget(k)
            self._choose(k, set(range(self._columns * flexible)), 6, earlier)
        return self.upper(filled=False)

    def upper(self, filled: bool) -> Selected:
        """Only the trees above the first. If `filled`, with faint edges for independent ones."""
        if self._columns > 2 and self._choices.copulas[0][0] != INDEPENDENT:
            for group in _groups(len(self._clusters), self._shared):
                self._regrow(group, filled)
        return self._result()

    def _forget(self, k: int) -> None:
        self._drawn[0].subtract(self._fit.form.clusters[k].margins)
        self._drawn[1].subtract(copulas_of(self._fit.form.clusters[k : k + 1]))

    def _choose(self, k: int, waiting: set[int], steps: int, earlier: Options) -> None:
        """The first tree's copulas, and the margins of the `waiting` columns."""
        cluster, choices = self._clusters[k], self._choices
        pairs: list[tuple[int, ...]] = [
            edge[:2] for edge in cluster.form.edges[: self._columns - 1]
        ]
        for pair in pairs or [(0,)]:
            parts, current = (
                [part for part, j in enumerate(pair) if j in waiting],
                pair_of(cluster, pair),
            )
            waiting -= set(pair)
            if len(pair) == 2 and len(choices.copulas) > 1:
                parts += [COPULA] * (current.form.edges[0].dependent or not self._shared)
            known = {part: earlier.get((k, pair, part), []) for part in parts}
            self._options.update({(k, pair, part): old for part, old in known.items()})
            tried = [part for part, old in known.items() if len(old) != 1]
            if tried and len(rows := self._owns[k].pair_rows(pair)) >= FEWEST_ROWS:
                trial = Trial(current, rows, choices, self._columns, steps)
                for part in tried:
                    drawn, barred = self._drawn[part == COPULA], self._barred(pair, part)
                    self._options[k, pair, part] = trial.choose(part, drawn, known[part], barred)
                current = trial.pair
                cluster = with_pair(cluster, pair, current, parts if self._columns > 2 else (0, 1))
            for part in parts:
                self._drawn[part == COPULA][family_of(current.form, part)] += 1
        self._clusters[k] = cluster

    def _barred(self, pair: tuple[int, ...], part: int) -> set[Hashable]:
        if part == COPULA:  # a shared vine's edges are chosen from all its clusters' rows
            return {(INDEPENDENT, False)} if self._shared else set()
        return {
            name
            for name in self._choices.margins
            if MARGINS[name].heavy and pair[part] in self._logged
        }

    def _replant(self) -> None:
        """A first tree for each cluster, or one for all: whichever suits Gaussian vines better."""
        correlations = np.array(
            list(map(_Own.correlation, self._owns, self._clusters, strict=True))
        )
        sparse, dense = (INDEPENDENT, False) in self._choices.copulas, self._choices.dense
        scored = []
        for shared in (False, True)[: 1 if len(correlations) == 1 or dense else 2]:
            groups = _groups(len(correlations), shared)
            vines = [
                structure.gaussian_vine(correlations[g], self._sizes[g], sparse, dense)
                for g in groups
            ]
            gain = sum(vine.gain for vine in vines) + math.log(SHARED if shared else 1 - SHARED)
            scored.append((gain, shared, groups, vines))
        _, self._shared, groups, vines = max(scored, key=lambda entry: entry[0])
        for group, vine in zip(groups, vines, strict=True):
            for member, k in enumerate(group):
                self._clusters[k] = self._replanted(self._clusters[k], vine, member)

    def _replanted(self, cluster: Cluster, vine: Trees, member: int) -> Cluster:
        """The cluster with this vine's first tree alone. Edges that it had keep their copulas."""
        had = zip(cluster.form.edges[: self._columns - 1], cluster.vine.parameters, strict=False)
        old = {edge[:2]: (edge[2:], own) for edge, own in had if edge.dependent}
        edges, parameters = [], [cluster.margins.ravel()]
        for edge, dependence in zip(
            vine.edges[: self._columns - 1], vine.dependences[member], strict=False
        ):
            family, own = (
                self._choices.copulas[0] if edge.dependent else edge[2:],
                np.array([dependence, 0.0]),
            )
            if edge.dependent or not self._shared:
                family, own = old.get(edge[:2], (family, own))
            edges.append(Edge(edge.first, edge.second, *family))
            parameters.append(own)
        return Cluster(ClusterForm(cluster.form.margins, tuple(edges)), np.concatenate(parameters))

    def _regrow(self, group: list[int], filled: bool) -> None:
        """The trees above the first, for clusters that are to have the same ones."""
        first = self._columns - 1
        outputs = structure.as_vectors(
            np.array([self._owns[k].outputs(self._clusters[k]) for k in group])
        )
        upper = structure.upper_trees(
            self._clusters[group[0]].form.edges[:first],
            outputs.reshape(len(group), first, 2, -1),
            self._sizes[group],
            self._choices.dense,
            filled,
        )
        for member, k in enumerate(group):
            self._clusters[k] = with_trees(self._clusters[k], first, upper, member)


def _groups(count: int, shared: bool) -> list[list[int]]:
    return [list(range(count))] if shared else [[k] for k in range(count)]
