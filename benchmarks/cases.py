"""Synthetic samples with their truth."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import stats

from copulavb.benchmark.data.synthetic import (
    Cluster,
    Margin,
    Scenario,
    make_copula,
    random_scenario,
)

TEST_ROWS = 5000


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    seed: int
    rows: int = 1000

    @property
    def k(self) -> int:
        return self.scenario.n_clusters

    @cached_property
    def _training(self) -> tuple[np.ndarray, np.ndarray]:
        return self.scenario.sample(self.rows, self.seed)

    @property
    def X(self) -> np.ndarray:
        return self._training[0]

    @property
    def y(self) -> np.ndarray:
        return self._training[1]

    @cached_property
    def X_test(self) -> np.ndarray:
        return self.scenario.sample(TEST_ROWS, [2, self.seed])[0]


@cache
def random_case(seed: int, rows: int = 1000) -> Case:
    return Case(random_scenario(seed), seed, rows)


def gaussian_case(seed: int) -> Case:
    """A random scenario's weights, places, spreads and taus, with every cluster made Gaussian."""
    clusters = [
        Cluster(
            cluster.weight,
            make_copula("gaussian", cluster.copula.tau),
            tuple(map(_normal_like, cluster.margins)),
        )
        for cluster in random_scenario(seed).clusters
    ]
    return Case(Scenario(tuple(clusters)), seed)


def _normal_like(margin: Margin) -> Margin:
    low, median, high = margin.ppf(np.array([0.25, 0.5, 0.75]))
    return Margin(stats.norm(), median, (high - low) / (2 * stats.norm.ppf(0.75)))
