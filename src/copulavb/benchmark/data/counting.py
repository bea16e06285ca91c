"""Scenarios that test the choice of K: many plain clusters, and one awkward population."""

import numpy as np
from scipy import stats

from copulavb.benchmark.data.scenario import Cluster, Margin, Scenario
from copulavb.benchmark.data.synthetic import random_edges

LAYOUTS = ("row", "ring", "grid", "scattered")
# None of these is one of the estimator's margin families.
FOREIGN_LAWS = (
    stats.uniform(),
    stats.triang(0.3),
    stats.laplace(),
    stats.laplace_asymmetric(2),
    stats.logistic(),
    stats.gumbel_r(),
    stats.expon(),
    stats.gamma(0.7),
    stats.halfnorm(),
    stats.weibull_min(1.5),
    stats.beta(2, 5),
    stats.loglaplace(4),
    stats.t(3),
    stats.lomax(3),
)


def separated_scenario(
    seed: int, columns: int = 2, n_clusters: int | None = None, layout: str | None = None
) -> Scenario:
    """Six to twenty round normal clusters, whose neighbours are 8 to 12 deviations away.

    Successive seeds take the layouts in turn. A row, ring or grid lies in a random plane.
    """
    rng = np.random.default_rng([5, seed])
    count = n_clusters or int(rng.integers(6, 21))
    centres = _layout(layout or LAYOUTS[seed % len(LAYOUTS)], count, columns, rng)
    centres *= rng.uniform(8, 12)
    weights = rng.dirichlet(np.full(count, 20.0))
    return Scenario(
        tuple(
            Cluster(float(weight), (), tuple(Margin(stats.norm(), place) for place in centre))
            for weight, centre in zip(weights, centres, strict=True)
        )
    )


def population_scenario(seed: int, columns: int = 2) -> Scenario:
    """One cluster with a random vine, and margins that the estimator can only approximate."""
    rng = np.random.default_rng([6, seed])
    laws = rng.integers(len(FOREIGN_LAWS), size=columns)
    units = 10 ** rng.uniform(-2, 3, size=columns)
    margins = tuple(Margin(FOREIGN_LAWS[i], 0.0, unit) for i, unit in zip(laws, units, strict=True))
    return Scenario((Cluster(1.0, random_edges(columns, rng), margins),))


def _layout(name: str, count: int, columns: int, rng: np.random.Generator) -> np.ndarray:
    """Centres whose nearest neighbours are one unit away, or further if scattered."""
    if name == "scattered":
        centres = np.zeros((1, columns))
        while len(centres) < count:
            candidate = rng.uniform(-1, 1, columns) * count ** (1 / columns)
            if np.linalg.norm(centres - candidate, axis=1).min() >= 1:
                centres = np.vstack([centres, candidate])
        return centres
    index, side = np.arange(count), np.ceil(np.sqrt(count))
    plane = {
        "row": index + 0j,
        "ring": np.exp(2j * np.pi * index / count) / (2 * np.sin(np.pi / count)),
        "grid": index % side + 1j * (index // side),
    }[name]
    axes = stats.ortho_group.rvs(columns, random_state=rng)[:2]
    return np.column_stack([plane.real, plane.imag]) @ axes
