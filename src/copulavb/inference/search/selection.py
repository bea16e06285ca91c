"""Choosing each cluster's vine, margins and copulas by their evidence."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from copulavb.inference.form import SHARED, Form, copulas_of, margins_of
from copulavb.inference.objective import Problem
from copulavb.inference.rows import Rows
from copulavb.inference.search import structure
from copulavb.inference.search.pairs import COPULA, Option, Trial, family_of, grafted
from copulavb.inference.search.structure import Trees
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.vine import INDEPENDENT, Edge
from copulavb.numerics.layout import EDGE_WIDTH, MARGIN_WIDTH

_NEAR = 1e-3  # the least share of a row that counts for a cluster
_FEWEST_ROWS = 3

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
    e = [edge[:2] for edge in cluster.form.edges].index(columns)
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
    edges[e : e + len(pair.form.edges)] = [Edge(*columns, *edge[2:]) for edge in pair.form.edges]  # type: ignore[arg-type]
    parameters[slots] = new
    return Cluster(
        ClusterForm(tuple(margins), tuple(edges), cluster.form.upper_log_prior), parameters
    )


def varied(cluster: Cluster, columns: tuple[int, ...], part: int, option: Option) -> Cluster:
    return with_pair(cluster, columns, grafted(pair_of(cluster, columns), part, option))


def with_trees(cluster: Cluster, kept: int, trees: Trees, member: int) -> Cluster:
    """The cluster with its first `kept` edges, and then these."""
    new = np.zeros((len(trees.edges), EDGE_WIDTH))
    new[:, 0] = trees.dependences[member]
    parameters = cluster.parameters[: cluster.columns * MARGIN_WIDTH + kept * EDGE_WIDTH]
    form = ClusterForm(
        cluster.form.margins, cluster.form.edges[:kept] + trees.edges, trees.log_prior
    )
    return Cluster(form, np.concatenate([parameters, new.ravel()]))


class _Own:
    """One cluster's rows, with the log-odds against it at each, and its normal scores there."""

    def __init__(self, rows: Rows, cluster: Cluster, shares: np.ndarray, k: int) -> None:
        near = (shares[k] > _NEAR).nonzero()[0]
        if len(near) < _FEWEST_ROWS:
            near = np.argsort(shares[k])[-_FEWEST_ROWS:]
        shares, weights = shares[:, near], rows.weights[near]
        own, others = shares[k] + 1e-30, shares[:k].sum(axis=0) + shares[k + 1 :].sum(axis=0)
        self.rows = Rows(rows.cells.take(near), np.array([weights, np.log(others / own + 1e-30)]))
        self.weights = weights * own
        self.size = float(self.weights.sum())
        self.missing = self.rows.cells.missing if rows.cells.has_intervals else None
        self.rescore(cluster)

    def rescore(self, cluster: Cluster) -> None:
        self.scores = cluster.points(self.rows.cells, 1, self.rows.shifts)[1].clip(-6, 6)

    def covariance(self, scores: np.ndarray) -> np.ndarray:
        centred = scores - (scores @ self.weights / self.size)[:, None]
        return (centred * self.weights) @ centred.T / self.size + 1e-6 * np.eye(len(scores))

    def correlation(self) -> np.ndarray:
        covariance = self.covariance(self.scores)
        scales = np.sqrt(covariance.diagonal())
        return covariance / scales / scales[:, None]

    def outputs(self, cluster: Cluster) -> np.ndarray:
        """The covariance of what the first tree's edges give."""
        scores = []
        for edge, copula in zip(cluster.form.edges, cluster.vine.copulas, strict=True):
            pair = self.scores[edge.first], self.scores[edge.second]
            scores += (
                [copula.conditional(s, pair[s], pair[1 - s])[0] for s in range(2)]
                if edge.dependent
                else pair
            )
        return self.covariance(np.clip(scores, -6, 6))

    def pair_rows(self, columns: tuple[int, ...]) -> Rows:
        """Those that have both cells: the others say next to nothing about the pair's families."""
        rows = Rows(self.rows.cells, self.rows.extras.copy())
        if self.missing is not None:
            rows = rows.take(~self.missing[list(columns)].any(axis=0))
        return (
            rows
            if len(columns) == len(self.scores) and self.missing is None
            else Rows(rows.cells.select(columns), rows.extras)
        )


def select(
    problem: Problem,
    form: Form,
    theta: np.ndarray,
    shares: np.ndarray,
    new: Collection[int] = (),
    rough: bool = False,
    earlier: Options | None = None,
) -> Selected:
    """One pass: first trees, then each part's family in turn, then the trees above.

    The `new` clusters' families are provisional, so they do not sway the others'. A `rough` pass
    tries only their copulas, for one step. After an `earlier` pass, what it ruled out stays out.
    """
    choices, clusters, options = problem.choices, list(form.split(theta)), Options()
    if choices.dense and len(choices.margins) == 1:
        return Selected(form, theta, options)
    owns = [_Own(problem.rows, cluster, shares, k) for k, cluster in enumerate(clusters)]
    sizes, columns = np.array([own.size for own in owns]), clusters[0].columns
    groups, trees = _first_trees(problem, np.array([own.correlation() for own in owns]), sizes)
    shared = len(groups) < len(clusters)
    settled = [cluster.form for k, cluster in enumerate(clusters) if k not in new]
    drawn = Counter(margins_of(settled)), Counter(copulas_of(settled))

    for group, tree in zip(groups, trees, strict=True):
        for member, k in enumerate(group):
            if k not in new:
                drawn[0].subtract(clusters[k].form.margins)
                drawn[1].subtract(copulas_of([clusters[k].form]))
            cluster = _replanted(problem, clusters[k], tree, member, shared)
            waiting = set() if rough or len(choices.margins) == 1 else set(range(columns))
            for pair in [edge[:2] for edge in tree.edges] or [(0,)]:
                parts = [part for part, j in enumerate(pair) if j in waiting]
                waiting -= set(pair)
                current = pair_of(cluster, pair)
                if len(pair) == 2 and len(choices.copulas) > 1 and (not rough or k in new):
                    parts += [COPULA] * (current.form.edges[0].dependent or not shared)
                known = [earlier.get((k, pair, part)) if earlier else None for part in parts]
                tried = [
                    (part, old)
                    for part, old in zip(parts, known, strict=True)
                    if not old or len(old) > 1
                ]
                options.update(
                    {(k, pair, part): old for part, old in zip(parts, known, strict=True) if old}
                )
                if tried and len(rows := owns[k].pair_rows(pair)) >= _FEWEST_ROWS:
                    trial = Trial(current, rows, choices, columns, 1 if rough else 6)
                    for part, old in tried:
                        options[k, pair, part] = trial.choose(
                            part, drawn[part == COPULA], old, not shared
                        )
                    current = trial.pair
                    cluster = with_pair(cluster, pair, current, parts if columns > 2 else (0, 1))
                for part in parts:
                    drawn[part == COPULA][family_of(current.form, part)] += 1
            clusters[k] = cluster
        if columns > 2 and choices.copulas[0][0] != INDEPENDENT:
            for k in () if rough else group:
                if not owns[k].rows.cells.has_intervals:
                    owns[k].rescore(clusters[k])
            outputs = structure.as_vectors(np.array([owns[k].outputs(clusters[k]) for k in group]))
            outputs = outputs.reshape(len(group), columns - 1, 2, -1)
            upper = structure.upper_trees(tree.edges, outputs, sizes[group], choices.dense)
            for member, k in enumerate(group):
                clusters[k] = with_trees(clusters[k], columns - 1, upper, member)
    return Selected(*form.join(theta, clusters, shared), options)


def _first_trees(
    problem: Problem, correlations: np.ndarray, sizes: np.ndarray
) -> tuple[list[list[int]], list[Trees]]:
    """One for each cluster, or one for all: whichever gives Gaussian vines the more evidence."""
    count, columns = correlations.shape[:2]
    sparse, dense = (INDEPENDENT, False) in problem.choices.copulas, problem.choices.dense
    plans = [([[k] for k in range(count)], 1 - SHARED), ([list(range(count))], SHARED)]
    scored = []
    for groups, chance in plans[: 1 if count == 1 or dense else 2]:
        vines = [structure.gaussian_vine(correlations[g], sizes[g], sparse, dense) for g in groups]
        firsts = [
            Trees(vine.edges[: columns - 1], vine.dependences[:, : columns - 1], 0.0, 0.0)
            for vine in vines
        ]
        scored.append((sum(vine.gain for vine in vines) + math.log(chance), groups, firsts))
    return max(scored, key=lambda entry: entry[0])[1:]


def _replanted(
    problem: Problem, cluster: Cluster, tree: Trees, member: int, shared: bool
) -> Cluster:
    """The cluster with this first tree alone. Edges that it had keep their copulas."""
    had = {
        edge[:2]: (edge, own)
        for edge, own in zip(cluster.form.edges, cluster.vine.parameters, strict=True)
    }
    edges, parameters = [], [cluster.margins.ravel()]
    for edge, dependence in zip(tree.edges, tree.dependences[member], strict=True):
        family = problem.choices.copulas[0] if edge.dependent else edge[2:]
        own: Sequence[float] | np.ndarray = dependence, 0.0
        if (old := had.get(edge[:2])) and old[0].dependent and (edge.dependent or not shared):
            family, own = old[0][2:], old[1]
        edges.append(Edge(edge.first, edge.second, *family))
        parameters.append(np.asarray(own))
    return Cluster(ClusterForm(cluster.form.margins, tuple(edges)), np.concatenate(parameters))
