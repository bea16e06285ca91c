"""Choosing a vine's edges, tree by tree, from the correlations of normal scores.

Each function takes a group of clusters that are to have the same edges; a group may be just one.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from copulavb.inference.form import tree_log_prior
from copulavb.inference.priors import FAINT_SCALE, SHARED_APART, UPPER_SCALE
from copulavb.model.vine import INDEPENDENT, Edge
from copulavb.numerics.links import ELLIPTICAL_TAU_CAP

Pair = tuple[int, int]
_VARIANCE = (2 / math.pi) ** 2  # of a weak dependence that is estimated from one row
_FIRST_SCALE = 0.45  # of the prior on a dependence in the first tree
_MOST_FAINT = 150  # edges, after which no further tree is filled


def dependence_of(rho: np.ndarray) -> np.ndarray:
    """A Gaussian edge's parameter."""
    return np.arctanh(
        np.clip(2 / np.pi / ELLIPTICAL_TAU_CAP * np.arcsin(rho.clip(-1, 1)), -0.995, 0.995)
    )


def _heaviest_tree(nodes: int, pairs: Sequence[Pair], strengths: np.ndarray) -> list[int]:
    """The places of the pairs in the maximum spanning tree, by Kruskal's method."""
    groups, chosen = [[node] for node in range(nodes)], list[int]()
    for place in np.argsort(-strengths, kind="stable").tolist():
        first, second = groups[pairs[place][0]], groups[pairs[place][1]]
        if first is not second:
            first += second
            for node in second:
                groups[node] = first
            chosen.append(place)
            if len(chosen) == nodes - 1:
                break
    return chosen


def spanning_tree(strengths: np.ndarray) -> list[Pair]:
    """The strongest tree over the columns, its strongest edge first."""
    pairs = list(combinations(range(len(strengths)), 2))
    flat = np.array([strengths[pair] for pair in pairs])
    return [pairs[place] for place in _heaviest_tree(len(strengths), pairs, flat)]


def _gains(rhos: np.ndarray, sizes: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's log Bayes factor against independence, and each cluster's dependence on it."""
    total, own = sizes.sum(), dependence_of(rhos)
    pooled = (sizes @ rhos / total).clip(-0.9999, 0.9999)
    mean = dependence_of(pooled)
    gains = -0.5 * total * np.log1p(-pooled * pooled) - 2 * np.log1p((mean / scale) ** 2 / 3)
    gains -= 0.5 * math.log1p(scale * scale * total / _VARIANCE)
    if len(sizes) == 1:
        return gains, own
    ratios = SHARED_APART**2 * sizes / _VARIANCE
    kept = ratios / (1 + ratios)
    gains += 0.5 * (kept * sizes / _VARIANCE) @ (own - mean) ** 2
    gains -= 0.5 * np.log1p(ratios).mean() * (len(sizes) - 1)
    return gains, mean + kept[:, None] * (own - mean)


class Trees(NamedTuple):
    edges: tuple[Edge, ...]
    dependences: np.ndarray  # for each cluster and edge
    log_prior: float
    gain: float  # of evidence, roughly, with that prior
    faint: frozenset[int] = frozenset()  # numbered from the vine's first edge


def first_tree(correlations: np.ndarray, sizes: np.ndarray, sparse: bool) -> Trees:
    """With Gaussian edges, or if `sparse`, independent ones where the rows show no correlation."""
    columns = correlations.shape[1]
    pairs = (
        spanning_tree(np.abs(np.tensordot(sizes, correlations, 1))) if columns != 2 else [(0, 1)]
    )
    rhos = correlations[:, [a for a, _ in pairs], [b for _, b in pairs]]
    gains, dependences = _gains(rhos, sizes, _FIRST_SCALE)
    gains += tree_log_prior(columns)
    families = ["gaussian" if gain > 0 or not sparse else INDEPENDENT for gain in gains]
    edges = tuple(Edge(*pair, family) for pair, family in zip(pairs, families, strict=True))
    return Trees(edges, dependences, 0.0, float(gains.clip(0).sum()))


def _outputs(inputs: np.ndarray, rhos: np.ndarray) -> np.ndarray:
    """What Gaussian edges make of their inputs, which have the axes cluster, edge and side."""
    outputs = inputs - rhos[..., None, None] * inputs[:, :, ::-1]
    return outputs / (np.linalg.norm(outputs, axis=3, keepdims=True) + 1e-150)


def as_vectors(covariances: np.ndarray) -> np.ndarray:
    """Unit vectors whose dot products are the correlations."""
    size = covariances.shape[1]
    scales = np.sqrt(covariances.diagonal(axis1=1, axis2=2)) + 1e-150
    correlations = covariances / scales[:, :, None] / scales[:, None]
    return np.linalg.cholesky((correlations + 1e-8 * np.eye(size)) / (1 + 1e-8))


def gaussian_vine(correlations: np.ndarray, sizes: np.ndarray, sparse: bool, dense: bool) -> Trees:
    """Every tree, when the first is Gaussian too."""
    first = first_tree(correlations, sizes, sparse)
    if len(first.edges) < 2:
        return first
    inputs = as_vectors(correlations)[:, [edge[:2] for edge in first.edges]]
    rhos = (inputs[:, :, 0] * inputs[:, :, 1]).sum(axis=2) * [
        edge.dependent for edge in first.edges
    ]
    upper = upper_trees(first.edges, _outputs(inputs, rhos), sizes, dense)
    dependences = np.hstack([first.dependences, upper.dependences])
    return Trees(first.edges + upper.edges, dependences, upper.log_prior, first.gain + upper.gain)


def upper_trees(
    first: Sequence[Edge], outputs: np.ndarray, sizes: np.ndarray, dense: bool, filled: bool = False
) -> Trees:
    """The Gaussian edges above a first tree, given its edges' outputs as vectors.

    If `filled`, the edges that the evidence leaves out are listed too, as faint ones.
    """
    faint = set[int]()
    columns = len(first) + 1
    ends: list[Pair] = [(edge.first, edge.second) for edge in first]  # nodes of the tree below
    slots = [(columns + 2 * e, columns + 2 * e + 1) for e in range(len(first))]
    edges, dependences = list[Edge](), [np.empty((len(sizes), 0))]
    log_prior, gain, empty = 0.0, 0.0, False
    while len(ends) > 1 and (not empty or (filled and len(edges) < _MOST_FAINT)):
        # Two edges that meet may be joined, through the outputs of their other ends.
        meeting = defaultdict(list)
        for node, pair in enumerate(ends):
            meeting[pair[0]].append((node, 1))
            meeting[pair[1]].append((node, 0))
        joins = np.array([pair for nodes in meeting.values() for pair in combinations(nodes, 2)])
        inputs = outputs[:, joins[..., 0], joins[..., 1]]
        rhos = (inputs[:, :, 0] * inputs[:, :, 1]).sum(axis=2)
        gains, own = _gains(rhos, np.maximum(sizes - (columns - len(ends)) - 1, 1), UPPER_SCALE)
        tree = np.array(_heaviest_tree(len(ends), joins[..., 0].tolist(), gains))
        priors = _subset_log_priors(len(joins), len(tree))
        totals = np.r_[0, gains[tree].cumsum()] + priors
        count = len(tree) if dense else int(totals.argmax())
        log_prior, gain = log_prior + priors[count], gain + totals[count]
        empty = not count  # a tree with no dependent edge ends the vine
        if filled and len(edges) < _MOST_FAINT:
            faint.update(len(first) + len(edges) + place for place in range(count, len(tree)))
            kept = sizes / (sizes + _VARIANCE / FAINT_SCALE**2)
            own[:, tree[count:]] *= kept[:, None]
            rhos[:, tree[count:]] *= kept[:, None]
            count = len(tree)
        dependences.append(own[:, tree[:count]])
        slots = [
            (slots[a][side_a], slots[b][side_b])
            for (a, side_a), (b, side_b) in joins[tree].tolist()
        ]
        for place in range(count):
            number = columns + 2 * (len(first) + len(edges))
            edges.append(Edge(*slots[place]))
            slots[place] = number, number + 1
        outputs = _outputs(inputs[:, tree], rhos[:, tree] * (np.arange(len(tree)) < count))
        ends = [(a, b) for a, b in joins[tree, :, 0].tolist()]
    return Trees(
        tuple(edges), np.hstack(dependences), float(log_prior), float(gain), frozenset(faint)
    )


def _subset_log_priors(candidates: int, most: int) -> np.ndarray:
    """Of one set of dependent edges of each size, where sizes have odds 1 / (1 + size)."""
    sizes = np.arange(most + 1)
    log_sets = np.r_[0, np.log((candidates + 1 - sizes[1:]) / sizes[1:]).cumsum()]
    return -np.log((1 + sizes) * np.sum(1 / (1 + sizes))) - log_sets
