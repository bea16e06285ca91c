"""Copula mixtures with a known density, to sample from and to score against.

Built on pyvinecopulib and scipy.stats alone, so that the truth shares no code with the fitter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyvinecopulib as pv
from scipy import optimize, special, stats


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
class Cluster:
    weight: float
    copula: pv.Bicop
    margins: tuple[Margin, ...]

    def uniforms(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([margin.cdf(X[:, j]) for j, margin in enumerate(self.margins)])

    def log_density(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            log_copula = np.log(self.copula.pdf(self.uniforms(X)))
        return log_copula + sum(margin.logpdf(X[:, j]) for j, margin in enumerate(self.margins))


@dataclass(frozen=True)
class Scenario:
    """A mixture of clusters whose weights sum to one."""

    clusters: tuple[Cluster, ...]

    @property
    def n_clusters(self) -> int:
        return len(self.clusters)

    @property
    def weights(self) -> np.ndarray:
        return np.array([cluster.weight for cluster in self.clusters])

    @property
    def taus(self) -> np.ndarray:
        """Each cluster's signed Kendall's tau."""
        return np.array([cluster.copula.tau for cluster in self.clusters])

    def sample(self, n: int, seed: int | Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Draw n rows and their clusters' numbers."""
        rng = np.random.default_rng(seed)
        labels = rng.choice(self.n_clusters, size=n, p=self.weights)
        X = rng.uniform(size=(n, 2))
        for k in np.unique(labels):
            cluster, rows = self.clusters[k], labels == k
            X[rows, 1] = cluster.copula.hinv1(X[rows])
            for j, margin in enumerate(cluster.margins):
                X[rows, j] = margin.ppf(X[rows, j])
        return X, labels

    def log_density(self, X: np.ndarray) -> np.ndarray:
        return special.logsumexp(self._log_joint(X), axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The oracle: each row's most probable cluster under the true density."""
        return self._log_joint(X).argmax(axis=1)

    def tail_probability(
        self, thresholds: Sequence[float], tails: Sequence[str] = ("lower", "lower")
    ) -> float:
        """P(x2 beyond b | x1 beyond a), each beyond on its "lower" or "upper" side."""
        point = np.array([thresholds], dtype=float)
        uniforms = [cluster.uniforms(point) for cluster in self.clusters]
        first, second = self.weights @ np.vstack(uniforms)
        both = sum(
            cluster.weight * cluster.copula.cdf(uv)[0]
            for cluster, uv in zip(self.clusters, uniforms, strict=True)
        )
        return conditional_tail(first, second, both, tails)

    def quantile(self, column: int, p: float) -> float:
        """The p-quantile of one column of the whole mixture."""
        margins = [cluster.margins[column] for cluster in self.clusters]
        ends = [margin.ppf(p) for margin in margins]
        low, high = min(ends), max(ends)
        if np.isclose(low, high, rtol=1e-12, atol=0):
            return float(low)
        return optimize.brentq(
            lambda x: self.weights @ [margin.cdf(x) for margin in margins] - p,
            low,
            high,
            xtol=1e-12 * (high - low),
        )

    def _log_joint(self, X: np.ndarray) -> np.ndarray:
        X = np.asarray(X, dtype=float)
        return np.log(self.weights) + np.column_stack([c.log_density(X) for c in self.clusters])


def conditional_tail(first: float, second: float, both: float, tails: Sequence[str]) -> float:
    """P(x2 beyond b | x1 beyond a) from P(x1 < a), P(x2 < b) and P(x1 < a, x2 < b)."""
    given, below = (first, both) if tails[0] == "lower" else (1 - first, second - both)
    share_below = float(np.clip(below / given, 0, 1))
    return share_below if tails[1] == "lower" else 1 - share_below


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

    `separation` multiplies each cluster's distance from the mean of the clusters' medians, and
    `tau` replaces the strength of each cluster's dependence, keeping its sign.
    """
    laws = [[_declared_law(**margin) for margin in cluster["margins"]] for cluster in clusters]
    medians = np.array([[law.median() for law in pair] for pair in laws])
    shifts = (separation - 1) * (medians - medians.mean(axis=0))
    total = sum(cluster["weight"] for cluster in clusters)
    built = []
    for cluster, pair, shift in zip(clusters, laws, shifts, strict=True):
        options = {key: cluster[key] for key in ("tau", "rotation", "df") if key in cluster}
        if tau is not None:
            options["tau"] = np.sign(options.get("tau", 0)) * tau
        copula = make_copula(cluster["copula"], **options)
        built.append(Cluster(cluster["weight"] / total, copula, tuple(map(Margin, pair, shift))))
    return Scenario(tuple(built))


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


def random_scenario(seed: int) -> Scenario:
    """Two to four overlapping clusters with everything about them drawn at random."""
    # A stream of its own, so that a sample drawn with the same seed is independent of the design.
    rng = np.random.default_rng([1, seed])
    n_clusters = int(rng.integers(2, 5))
    weights = rng.dirichlet(np.full(n_clusters, 5.0))
    units = 10 ** rng.uniform(-2, 3, size=2)
    medians = units * (_random_centres(n_clusters, rng) + rng.uniform(-10, 10, size=2))
    clusters = []
    for weight, median in zip(weights, medians, strict=True):
        copula = make_copula(
            str(rng.choice(RANDOM_FAMILIES)),
            tau=rng.choice([-1, 1]) * rng.uniform(0.1, 0.75),
            rotation=int(rng.choice([0, 180])),
            df=int(rng.integers(3, 9)),
        )
        spreads = units * rng.uniform(0.6, 1.4, size=2)
        margins = tuple(_random_margin(median[j], spreads[j], rng) for j in range(2))
        clusters.append(Cluster(float(weight), copula, margins))
    return Scenario(tuple(clusters))


def _random_centres(count: int, rng: np.random.Generator) -> np.ndarray:
    """Centres that each lie 2 to 4 spreads from an earlier one, and no nearer to any other."""
    centres = np.zeros((1, 2))
    while len(centres) < count:
        angle = rng.uniform(0, 2 * np.pi)
        step = rng.uniform(2, 4) * np.array([np.cos(angle), np.sin(angle)])
        candidate = rng.choice(centres) + step
        if np.linalg.norm(centres - candidate, axis=1).min() >= 2:
            centres = np.vstack([centres, candidate])
    return centres


def _random_margin(median: float, spread: float, rng: np.random.Generator) -> Margin:
    """A random shape, skewed either way, with the quartile range of a normal of sd `spread`."""
    name = str(rng.choice(list(RANDOM_SHAPES)))
    law = getattr(stats, name)(*(rng.uniform(*bounds) for bounds in RANDOM_SHAPES[name]))
    low, middle, high = law.ppf([0.25, 0.5, 0.75])
    stretch = rng.choice([-1, 1]) * spread * 2 * special.ndtri(0.75) / (high - low)
    return Margin(law, median - stretch * middle, stretch)
