"""An order of the columns that their values settle, so that the fit does not hang on the user's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from copulavb.families.copulas import ORIENTED
from copulavb.inference.job import Job, Table
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.column import Column
from copulavb.model.distribution import Distribution
from copulavb.model.fitted import Fitted
from copulavb.model.vine import Edge
from copulavb.numerics.layout import EDGE_WIDTH, MARGIN_WIDTH


def by_values(
    used: Sequence[int], columns: Sequence[Column], table: Table, job: Job
) -> tuple[int, ...]:
    """The `used` columns, in the order of a number that no unit or order of rows changes."""

    def size(j: int) -> float:
        y = columns[j].forward(columns[j].tame(table.X[:, j]))[0]
        total = table.weights @ np.fmin(np.abs(y), 3)
        return round(float(total / table.weights.sum()), 9)

    return tuple(j for _, j in sorted(zip(job.map(size, used), used, strict=True)))


def restored(fitted: Fitted, order: Sequence[int]) -> Fitted:
    """With the columns, which were fitted in this `order`, back in the user's."""
    places, width = np.argsort(order), len(order)

    @cache
    def form(old: ClusterForm, negative: tuple[bool, ...]) -> ClusterForm:
        slots, edges = list(order), []
        for e, (first, second, family, reflected) in enumerate(old.edges):
            first, second, outputs = slots[first], slots[second], [len(slots), len(slots) + 1]
            if e < width - 1 and first > second:  # tables name a pair's earlier column first
                first, second, outputs = second, first, outputs[::-1]
                reflected ^= negative[e] and (family, True) in ORIENTED
            edges.append(Edge(first, second, family, reflected))
            slots += outputs
        return old._replace(margins=tuple(old.margins[j] for j in places), edges=tuple(edges))

    def cluster(old: Cluster) -> Cluster:
        edges = old.parameters[width * MARGIN_WIDTH :]
        negative = tuple((edges[: (width - 1) * EDGE_WIDTH : EDGE_WIDTH] < 0).tolist())
        return Cluster(form(old.form, negative), np.append(old.margins[places], edges))

    def distribution(old: Distribution) -> Distribution:
        mixtures = (replace(m, clusters=tuple(map(cluster, m.clusters))) for m in old.mixtures)
        columns = tuple(old.columns[j] for j in places)
        return Distribution(columns, cluster(old.background), tuple(mixtures))

    if list(order) == sorted(order):
        return fitted
    return replace(
        fitted,
        best=distribution(fitted.best),
        predictive=distribution(fitted.predictive),
        draws=distribution(fitted.draws),
        likeliest=fitted.likeliest and distribution(fitted.likeliest),
        tau_intervals=fitted.tau_intervals[:, places][:, :, places],
    )
