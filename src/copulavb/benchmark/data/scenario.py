"""Mixtures of vines with a known density, to sample from and to score against.

Built on pyvinecopulib and scipy.stats alone, so that the truth shares no code with the fitter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pyvinecopulib as pv
from scipy import optimize, special, stats

# Quasi-random rows a cluster, behind every truth that has no formula. They leave an error of
# about 0.002 on a tau, and 0.005 on a probability given a 5% tail.
SIMULATED_ROWS = 2**15

Seed = int | Sequence[int]
# Each column's strict range, (low, high), with None for an open end.
Ranges = Mapping[int, tuple[float | None, float | None]]


@dataclass(frozen=True)
class Margin:
    """The law of `shift + stretch * Y` for a scipy.stats law Y; a negative stretch mirrors it."""

    law: Any
    shift: float = 0.0
    stretch: float = 1.0

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        return self.law.logpdf((x - self.shift) / self.stretch) - np.log(abs(self.stretch))

    def cdf(self, x: Any) -> Any:
        y = (x - self.shift) / self.stretch
        return self.law.cdf(y) if self.stretch > 0 else self.law.sf(y)

    def ppf(self, p: Any) -> Any:
        return self.shift + self.stretch * (self.law.ppf if self.stretch > 0 else self.law.isf)(p)


@dataclass(frozen=True)
class Edge:
    """A pair copula of two columns, given some others. Columns count from 0."""

    columns: tuple[int, int]
    copula: pv.Bicop
    given: tuple[int, ...] = ()


@dataclass(frozen=True)
class Cluster:
    """Margins joined by a vine. The edges fill its first trees; later trees are independent."""

    weight: float
    edges: tuple[Edge, ...]
    margins: tuple[Margin, ...]

    @property
    def copula(self) -> pv.Bicop:
        """The first edge's copula, which is the whole vine on two columns."""
        return self.edges[0].copula

    @cached_property
    def vine(self) -> pv.Vinecop:
        trees: dict[int, list[Any]] = {}
        copulas: dict[tuple[int, int], pv.Bicop] = {}
        for edge in self.edges:
            first, second = (column + 1 for column in edge.columns)
            # pyvinecopulib draws the column named first from the one named second.
            triple = second, first, [column + 1 for column in edge.given]
            trees.setdefault(len(edge.given), []).append(triple)
            copulas |= {(first, second): edge.copula, (second, first): edge.copula.flip()}
        ordered = [trees[level] for level in sorted(trees)]
        structure = pv.RVineStructure.from_trees(len(self.margins), ordered)
        placed = [[copulas[a, b] for a, b, _ in tree] for tree in structure.get_trees()]
        return pv.Vinecop.from_structure(structure, pair_copulas=placed)

    @cached_property
    def pair_taus(self) -> np.ndarray:
        """Kendall's tau of every pair of columns: exact in the first tree, else simulated."""
        exact = {frozenset(e.columns): e.copula.tau for e in self.edges if not e.given}
        taus = np.eye(len(self.margins))
        for pair in combinations(range(len(taus)), 2):
            tau = exact.get(frozenset(pair))
            if tau is None:
                tau = stats.kendalltau(*self._simulated[:, pair].T).statistic
            taus[pair] = taus[pair[::-1]] = tau
        return taus

    def uniforms(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([margin.cdf(X[:, j]) for j, margin in enumerate(self.margins)])

    def rows_from(self, noise: np.ndarray) -> np.ndarray:
        """The rows that independent uniform columns stand for."""
        U = self.vine.inverse_rosenblatt(noise)
        return np.column_stack([margin.ppf(U[:, j]) for j, margin in enumerate(self.margins)])

    def log_density(self, X: np.ndarray) -> np.ndarray:
        margins = sum(margin.logpdf(X[:, j]) for j, margin in enumerate(self.margins))
        return self.vine.logpdf(self.uniforms(X)) + margins

    def inside(self, ranges: Ranges) -> np.ndarray:
        """For each range, which of the simulated rows lie in it."""
        masks = np.ones((len(ranges), SIMULATED_ROWS), dtype=bool)
        for mask, (j, (low, high)) in zip(masks, ranges.items(), strict=True):
            if low is not None:
                mask &= self._simulated[:, j] > self.margins[j].cdf(low)
            if high is not None:
                mask &= self._simulated[:, j] < self.margins[j].cdf(high)
        return masks

    @cached_property
    def _simulated(self) -> np.ndarray:
        noise = stats.qmc.Sobol(len(self.margins), rng=0).random(SIMULATED_ROWS)
        return self.vine.inverse_rosenblatt(noise)


@dataclass(frozen=True)
class Scenario:
    """A mixture of clusters whose weights sum to one."""

    clusters: tuple[Cluster, ...]

    @property
    def n_clusters(self) -> int:
        return len(self.clusters)

    @property
    def n_columns(self) -> int:
        return len(self.clusters[0].margins)

    @property
    def weights(self) -> np.ndarray:
        return np.array([cluster.weight for cluster in self.clusters])

    @property
    def taus(self) -> np.ndarray:
        """Each cluster's tau on two columns, or on more its taus in `combinations` order."""
        taus = self.pair_taus[:, *np.triu_indices(self.n_columns, 1)]
        return taus[:, 0] if self.n_columns == 2 else taus

    @property
    def pair_taus(self) -> np.ndarray:
        """Kendall's tau, by cluster, column and column."""
        return np.array([cluster.pair_taus for cluster in self.clusters])

    def sample(self, n: int, seed: Seed) -> tuple[np.ndarray, np.ndarray]:
        """Draw n rows and their clusters' numbers."""
        rng = np.random.default_rng(seed)
        labels = self._draw_labels(n, rng)
        X = self._draw_noise(n, rng)
        for k in np.unique(labels):
            X[labels == k] = self.clusters[k].rows_from(X[labels == k])
        return X, labels

    def log_density(self, X: np.ndarray) -> np.ndarray:
        return special.logsumexp(np.log(self.weights) + self._log_densities(X), axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The oracle: each row's most probable cluster under the true density."""
        return (np.log(self.weights) + self._log_densities(X)).argmax(axis=1)

    def probability(self, event: Ranges, given: Ranges | None = None, how: str = "all") -> float:
        """The chance that "all" or "any" of the event's ranges hold, by simulation."""
        shares = []
        for cluster in self.clusters:
            condition = cluster.inside(given or {}).all(axis=0)
            happens = {"all": np.all, "any": np.any}[how](cluster.inside(event), axis=0)
            shares.append([np.mean(happens & condition), np.mean(condition)])
        both, conditions = self.weights @ shares
        return float(both / conditions)

    def tail_probability(
        self, thresholds: Sequence[float], tails: Sequence[str] = ("lower", "lower")
    ) -> float:
        """P(x2 beyond b | x1 beyond a), each on its "lower" or "upper" side.

        Exact where one edge is the whole vine, and simulated elsewhere.
        """
        if any(len(cluster.edges) != 1 for cluster in self.clusters):
            given, event = map(tail_range, thresholds, tails, strict=True)
            return self.probability({1: event}, {0: given})
        point = np.array([thresholds], dtype=float)
        uniforms = [cluster.uniforms(point) for cluster in self.clusters]
        first, second = self.weights @ np.vstack(uniforms)
        both = sum(
            cluster.weight * cluster.copula.cdf(uv)[0]
            for cluster, uv in zip(self.clusters, uniforms, strict=True)
        )
        return conditional_tail(first, second, both, tails)

    def cdf(self, column: int, x: Any) -> Any:
        """The CDF of one column of the whole mixture."""
        return self.weights @ [cluster.margins[column].cdf(x) for cluster in self.clusters]

    def quantile(self, column: int, p: float) -> float:
        """The p-quantile of one column of the whole mixture."""
        ends = [cluster.margins[column].ppf(p) for cluster in self.clusters]
        low, high = min(ends), max(ends)
        if np.isclose(low, high, rtol=1e-12, atol=0):
            return float(low)
        tolerance = 1e-12 * (high - low)
        return optimize.brentq(lambda x: self.cdf(column, x) - p, low, high, xtol=tolerance)

    def _draw_labels(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(self.n_clusters, size=n, p=self.weights)

    def _draw_noise(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(size=(n, self.n_columns))

    def _log_densities(self, X: np.ndarray) -> np.ndarray:
        X = np.asarray(X, dtype=float)
        return np.column_stack([cluster.log_density(X) for cluster in self.clusters])


def tail_range(threshold: float, tail: str) -> tuple[float | None, float | None]:
    return (None, threshold) if tail == "lower" else (threshold, None)


def conditional_tail(first: float, second: float, both: float, tails: Sequence[str]) -> float:
    """P(x2 beyond b | x1 beyond a) from P(x1 < a), P(x2 < b) and P(x1 < a, x2 < b)."""
    given, below = (first, both) if tails[0] == "lower" else (1 - first, second - both)
    share_below = float(np.clip(below / given, 0, 1))
    return share_below if tails[1] == "lower" else 1 - share_below
