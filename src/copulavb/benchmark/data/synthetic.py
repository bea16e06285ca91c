"""Scenarios that are declared in a config, or drawn at random."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyvinecopulib as pv
from scipy import special, stats

from copulavb.benchmark.data.scenario import Cluster, Edge, Margin, Scenario


def make_copula(family: str, tau: float = 0.0, rotation: int = 0, df: int = 4) -> pv.Bicop:
    """A copula with this signed Kendall's tau.

    Clayton and Gumbel turn by a further 90 degrees where `rotation` gives the wrong sign.
    """
    if family == "independence":
        return pv.Bicop()
    kind = getattr(pv.BicopFamily, family)
    if family == "student":
        return pv.Bicop(kind, parameters=np.array([[np.sin(np.pi * tau / 2)], [df]]))
    if family in ("gaussian", "frank"):
        return pv.Bicop(kind, parameters=pv.Bicop(kind).tau_to_parameters(tau))
    if (tau < 0) != (rotation in (90, 270)):
        rotation = (rotation + 90) % 360
    return pv.Bicop(kind, rotation, pv.Bicop(kind).tau_to_parameters(abs(tau)))


def declared_scenario(
    clusters: Sequence[Mapping[str, Any]], separation: float = 1.0, tau: float | None = None
) -> Scenario:
    """The scenario that a config's `clusters` list describes.

    A cluster lists its vine's `edges`, each with its `columns` and those `given`, counted from 1.
    Or it names one `copula`, which then joins each column to the next.

    `separation` multiplies each cluster's distance from the mean of the clusters' medians, and
    `tau` replaces the strength of each cluster's dependence, keeping its sign.
    """
    laws = [[_declared_law(**margin) for margin in cluster["margins"]] for cluster in clusters]
    if len(widths := sorted({len(row) for row in laws})) > 1:
        raise ValueError(f"every cluster needs the same number of margins; these have {widths}")
    medians = np.array([[law.median() for law in row] for row in laws])
    shifts = (separation - 1) * (medians - medians.mean(axis=0))
    total = sum(cluster["weight"] for cluster in clusters)
    built = []
    for cluster, row, shift in zip(clusters, laws, shifts, strict=True):
        edges = cluster.get("edges") or _path(cluster, len(row))
        vine = tuple(_declared_edge(edge, tau) for edge in edges)
        built.append(
            Cluster(cluster["weight"] / total, vine, tuple(map(Margin, row, shift, strict=True)))
        )
    return Scenario(tuple(built))


def _path(cluster: Mapping[str, Any], columns: int) -> list[dict[str, Any]]:
    return [{**cluster, "columns": (j, j + 1)} for j in range(1, columns)]


def _declared_edge(edge: Mapping[str, Any], tau: float | None) -> Edge:
    options = {key: edge[key] for key in ("tau", "rotation", "df") if key in edge}
    if tau is not None:
        options["tau"] = np.sign(options.get("tau", 0)) * tau
    family, asked = edge["copula"], abs(options.get("tau", 0))
    copula = make_copula(family, **options)
    # pyvinecopulib caps a copula's strength without a word.
    if family != "independence" and abs(asked - abs(copula.tau)) > 1e-3:
        raise ValueError(
            f"a {family} copula cannot have |tau| = {asked:g}; it gave {abs(copula.tau):.2f}"
        )
    first, second = edge["columns"]
    return Edge((first - 1, second - 1), copula, tuple(j - 1 for j in edge.get("given", ())))


def _declared_law(law: str, **parameters: float) -> Any:
    family = getattr(stats, law, None)
    if not isinstance(family, stats.rv_continuous):
        raise ValueError(f"{law!r} is not a continuous distribution of scipy.stats")
    frozen = family(**parameters)
    if np.isnan(frozen.median()):
        raise ValueError(f"{law!r} does not allow the parameters {parameters}")
    return frozen


RANDOM_FAMILIES = ("gaussian", "student", "frank", "clayton", "gumbel")
# Each law with the range of every shape parameter.
RANDOM_SHAPES: dict[str, list[tuple[float, float]]] = {
    "norm": [],
    "t": [(3, 8)],
    "gamma": [(1.5, 6)],
    "lognorm": [(0.25, 0.7)],
    "skewnorm": [(2, 8)],
    "logistic": [],
    "weibull_min": [(1.3, 3)],
    "beta": [(1.5, 3), (2, 6)],
    "laplace": [],
}


# From one tree of a random vine to the next, this scales both the chance that an edge has
# dependence and its strength.
TREE_DECAY = 0.6
RANDOM_TREES = 4


def random_scenario(seed: int, columns: int = 2, n_clusters: int | None = None) -> Scenario:
    """Two to four overlapping clusters with everything about them drawn at random."""
    # A stream of its own, so that a sample drawn with the same seed is independent of the design.
    rng = np.random.default_rng([1, seed])
    n_clusters = n_clusters or int(rng.integers(2, 5))
    weights = rng.dirichlet(np.full(n_clusters, 5.0))
    units = 10 ** rng.uniform(-2, 3, size=columns)
    centres = _random_centres(n_clusters, columns, rng)
    medians = units * (centres + rng.uniform(-10, 10, size=columns))
    clusters = []
    for weight, median in zip(weights, medians, strict=True):
        edges = random_edges(columns, rng)
        spreads = units * rng.uniform(0.6, 1.4, size=columns)
        margins = tuple(_random_margin(median[j], spreads[j], rng) for j in range(columns))
        clusters.append(Cluster(float(weight), edges, margins))
    return Scenario(tuple(clusters))


def gaussian_scenario(seed: int, columns: int = 2) -> Scenario:
    """A random scenario's weights, places, spreads and taus, with every cluster made Gaussian."""
    clusters = [
        Cluster(
            cluster.weight,
            tuple(replace(e, copula=make_copula("gaussian", e.copula.tau)) for e in cluster.edges),
            tuple(map(_normal_like, cluster.margins)),
        )
        for cluster in random_scenario(seed, columns).clusters
    ]
    return Scenario(tuple(clusters))


def random_edges(columns: int, rng: np.random.Generator) -> tuple[Edge, ...]:
    """A vine of any structure, with a strong first tree, and weaker and sparser ones above."""
    trees: list[Any] = [[(1, 2, [])]][: columns - 1]
    if columns > 2:
        trees = pv.RVineStructure.sample(columns, seeds=[int(rng.integers(2**31))]).get_trees()
    edges = []
    for level, tree in enumerate(trees[:RANDOM_TREES]):
        for first, second, given in tree:
            share = TREE_DECAY**level
            copula = pv.Bicop() if level and rng.uniform() > share else _random_copula(share, rng)
            edges.append(Edge((first - 1, second - 1), copula, tuple(j - 1 for j in given)))
    return tuple(edges)


def _random_copula(strength: float, rng: np.random.Generator) -> pv.Bicop:
    return make_copula(
        str(rng.choice(RANDOM_FAMILIES)),
        tau=rng.choice([-1, 1]) * rng.uniform(0.1, 0.75) * strength,
        rotation=int(rng.choice([0, 180])),
        df=int(rng.integers(3, 9)),
    )


def _random_centres(count: int, columns: int, rng: np.random.Generator) -> np.ndarray:
    """Centres that each lie 2 to 4 spreads from an earlier one, and no nearer to any other."""
    centres = np.zeros((1, columns))
    while len(centres) < count:
        direction = _random_direction(columns, rng)
        step = rng.uniform(2, 4) * direction
        candidate = rng.choice(centres) + step
        if np.linalg.norm(centres - candidate, axis=1).min() >= 2:
            centres = np.vstack([centres, candidate])
    return centres


def _random_direction(columns: int, rng: np.random.Generator) -> np.ndarray:
    if columns == 2:
        angle = rng.uniform(0, 2 * np.pi)
        return np.array([np.cos(angle), np.sin(angle)])
    direction = rng.normal(size=columns)
    return direction / np.linalg.norm(direction)


def _normal_like(margin: Margin) -> Margin:
    low, median, high = margin.ppf(np.array([0.25, 0.5, 0.75]))
    return Margin(stats.norm(), median, (high - low) / (2 * special.ndtri(0.75)))


def _random_margin(median: float, spread: float, rng: np.random.Generator) -> Margin:
    """A random shape, skewed either way, with the quartile range of a normal of sd `spread`."""
    name = str(rng.choice(list(RANDOM_SHAPES)))
    law = getattr(stats, name)(*(rng.uniform(*bounds) for bounds in RANDOM_SHAPES[name]))
    low, middle, high = law.ppf([0.25, 0.5, 0.75])
    stretch = rng.choice([-1, 1]) * spread * 2 * special.ndtri(0.75) / (high - low)
    return Margin(law, median - stretch * middle, stretch)
