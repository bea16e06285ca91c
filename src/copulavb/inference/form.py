"""A mixture's discrete choices, the prior over them, and how they lay out its parameters."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from copulavb.inference import priors
from copulavb.model.cluster import Cluster, ClusterForm, program
from copulavb.numerics.layout import LOGITS
from copulavb.numerics.linear import block_shape
from copulavb.numerics.sweeps import sweep_space

SHARED = 0.25  # the prior probability that all clusters have one vine, with similar parameters
_ALL_PLAIN = 0.25  # the prior probability of an ordinary Gaussian mixture
_URN = 8.0  # balls: the fewer, the likelier it is that a family is used again
_WIDEST_BLOCK = 256  # of the curvature


class Form(NamedTuple):
    clusters: tuple[ClusterForm, ...]
    shared: bool = False  # whether they have the same edges, with pooled parameters
    memory: bool = False  # whether memberships follow a chain

    @property
    def cluster_count(self) -> int:
        return len(self.clusters)

    @property
    def bounds(self) -> list[int]:
        """Where each cluster's parameters begin. After the last come the chain's."""
        return list(
            accumulate((c.size for c in self.clusters), initial=LOGITS + self.cluster_count)
        )

    def split(self, theta: np.ndarray) -> tuple[Cluster, ...]:
        places = zip(self.clusters, pairwise(self.bounds), strict=True)
        return tuple(Cluster(form, theta[first:last]) for form, (first, last) in places)

    def join(
        self, theta: np.ndarray, clusters: Sequence[Cluster], shared: bool
    ) -> tuple[Form, np.ndarray]:
        """The form and parameters with these clusters in place of its own."""
        parts = [
            theta[: LOGITS + self.cluster_count],
            *(c.parameters for c in clusters),
            theta[self.bounds[-1] :],
        ]
        return Form(tuple(c.form for c in clusters), shared, self.memory), np.concatenate(parts)


@dataclass(frozen=True)
class Urn:
    """A Polya urn of families, in which the first has twice the others' odds."""

    options: tuple[Hashable, ...]

    def log_chance(self, option: Hashable, drawn: Counter) -> float:
        balls = _URN * (1 + (option == self.options[0])) / (len(self.options) + 1)
        return math.log((balls + drawn[option]) / (_URN + drawn.total()))

    @lru_cache(maxsize=4096)  # noqa: B019
    def log_sequence(self, sequence: tuple[Hashable, ...]) -> float:
        drawn: Counter = Counter()
        total = 0.0
        for option in sequence:
            total += self.log_chance(option, drawn)
            drawn[option] += 1
        return total


def tree_log_prior(columns: int) -> float:
    """A dependent edge's share of the uniform prior on the first tree."""
    return -math.log(columns) * (columns - 2) / max(columns - 1, 1)


def margins_of(clusters: Iterable[ClusterForm]) -> list[str]:
    return [name for cluster in clusters for name in cluster.margins]


def copulas_of(clusters: Iterable[ClusterForm]) -> list[tuple[str, bool]]:
    """Those of the first trees."""
    return [edge[2:] for cluster in clusters for edge in cluster.edges[: len(cluster.margins) - 1]]


@dataclass(frozen=True)
class Choices:
    """The families that the user allows. The first of each is the plain one."""

    margins: tuple[str, ...]
    copulas: tuple[tuple[str, bool], ...]  # name and reflection

    @cached_property
    def urns(self) -> tuple[Urn, Urn]:
        return Urn(self.margins), Urn(self.copulas)

    @property
    def dense(self) -> bool:
        """With Gaussian copulas alone, every pair of columns has its own correlation."""
        return self.copulas == (("gaussian", False),)

    def all_plain(self, form: Form) -> bool:
        plain = {self.margins[0], self.copulas[0]}
        return plain.issuperset(margins_of(form.clusters) + copulas_of(form.clusters))

    @lru_cache(maxsize=1024)  # noqa: B019
    def log_prior(self, form: Form) -> float:
        total = math.log(1 - _ALL_PLAIN)
        total += self.urns[0].log_sequence(tuple(sorted(margins_of(form.clusters))))
        total += self.urns[1].log_sequence(tuple(sorted(copulas_of(form.clusters))))
        if self.all_plain(form):
            total = math.log(_ALL_PLAIN + math.exp(total))
        if form.cluster_count > 1 and not self.dense:
            total += math.log(SHARED if form.shared else 1 - SHARED)
        for cluster in () if self.dense else form.clusters[: 1 if form.shared else None]:
            columns = len(cluster.margins)
            dependent = sum(edge.dependent for edge in cluster.edges[: columns - 1])
            total += dependent * tree_log_prior(columns) + cluster.upper_log_prior
        return total


class Layout(NamedTuple):
    """The free parameters. A chain's come last, in a block of the curvature of their own."""

    program: np.ndarray
    table: np.ndarray  # of priors
    free: np.ndarray  # each one's place in theta, and the cluster that owns it
    blocks: list[int]
    shape: np.ndarray
    length: int  # of the gradient and the curvature together
    space: int


@lru_cache(maxsize=4096)
def layout_of(form: Form, weights_free: bool = True) -> Layout:
    count, bounds = form.cluster_count, form.bounds
    own = [priors.cluster_table(cluster, form.shared) for cluster in form.clusters]
    places = [table[:, priors.PLACE] + first for table, first in zip(own, bounds, strict=False)]
    owners = [np.full(len(table), k) for k, table in enumerate(own)]
    tables, logits = list(own), (priors.WEIGHT.repeat(count, 0), LOGITS + np.arange(count))
    if weights_free:
        head = 1 if form.memory else 1 + count
        tables.insert(0, np.vstack([priors.STRAY, logits[0]])[:head])
        places.insert(0, np.arange(head))
        owners.insert(0, (np.arange(head) - 1).clip(0))
    sizes = [len(table) for table in tables]
    blocks = [sum(sizes)]
    if blocks[0] > _WIDEST_BLOCK:
        blocks = [min(n - at, _WIDEST_BLOCK) for n in sizes for at in range(0, n, _WIDEST_BLOCK)]
    if form.memory:
        tables += [logits[0], priors.MOVE_OR_STAY[np.eye(count, dtype=int).ravel()]]
        places += [logits[1], bounds[-1] + np.arange(count * count)]
        owners.append(np.arange(count + count * count) % count)
        blocks.append(count + count * count)
    return Layout(
        np.concatenate([program(cluster) for cluster in form.clusters]),
        np.concatenate(tables),
        np.array([np.concatenate(places), np.concatenate(owners)], dtype=np.int64),
        blocks,
        block_shape(blocks),
        sum(size + size * size for size in blocks),
        sweep_space(len(form.clusters[0].margins), [len(c.edges) for c in form.clusters]),
    )
