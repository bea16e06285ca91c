"""Random scenarios as instruments record them: rounded, censored, or on a bent scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from copulavb.benchmark.data.scenario import Ranges, Scenario, Seed
from copulavb.benchmark.data.synthetic import random_scenario

# Each kind of recording, with the range of its one setting. A spread is the whole column's.
RECORDINGS = {
    "rounded": (0.2, 0.7),  # the step, in spreads
    "floor": (0.1, 0.3),  # the share of values in the heap
    "ceiling": (0.1, 0.3),  # likewise
    "zeros": (0.3, 0.6),  # likewise
    "skewed": (0.7, 1.5),  # the spread of the logarithm
    "bounded": (1.0, 2.5),  # the spread of the logit
    "power-law": (1.5, 3.0),  # Pareto's index
}
_FAR = 1e-9  # the chance beyond the values that are searched for a threshold


@dataclass(frozen=True)
class Recorder:
    """A map from one column's true values to its recorded ones. It never decreases."""

    kind: str
    setting: float
    scenario: Scenario
    column: int

    def __call__(self, x: Any) -> Any:
        if self.kind == "power-law":
            return np.maximum(1 - self.scenario.cdf(self.column, x), _FAR) ** (-1 / self.setting)
        origin, spread = self._origin_and_spread
        z = (x - origin) / spread
        match self.kind:
            case "rounded":
                return np.round(z / self.setting) + 20
            case "floor":
                return np.maximum(x, origin)
            case "ceiling":
                return np.minimum(x, origin)
            case "zeros":  # like rain: most wet days are light, and a few are heavy
                return np.maximum(z, 0) ** 1.5
            case "skewed":
                return np.exp(self.setting * z)
        return special.expit(self.setting * z)

    def true_range(self, low: float | None, high: float | None) -> tuple[Any, Any]:
        """The true values that are recorded strictly between `low` and `high`."""
        return (
            None if low is None else self._first(lambda recorded: recorded > low),
            None if high is None else self._first(lambda recorded: recorded >= high),
        )

    @cached_property
    def _origin_and_spread(self) -> tuple[float, float]:
        heaps = {"floor": self.setting, "zeros": self.setting, "ceiling": 1 - self.setting}
        low, origin, high = (
            self.scenario.quantile(self.column, p) for p in (0.25, heaps.get(self.kind, 0.5), 0.75)
        )
        return origin, (high - low) / (2 * special.ndtri(0.75))

    def _first(self, holds: Any) -> float:
        """The least true value whose record passes the test, by bisection."""
        low, high = (self.scenario.quantile(self.column, p) for p in (_FAR, 1 - _FAR))
        for _ in range(60):
            middle = (low + high) / 2
            with np.errstate(over="ignore"):
                low, high = (low, middle) if holds(self(middle)) else (middle, high)
        return high


@dataclass(frozen=True)
class Recorded:
    """A scenario seen through a recorder on each column. Heaps and steps leave it no density."""

    scenario: Scenario
    recorders: tuple[Recorder, ...]

    # What a `Scenario` knows, and this does not.
    log_density = predict = taus = tail_probability = None

    @property
    def n_clusters(self) -> int:
        return self.scenario.n_clusters

    def sample(self, n: int, seed: Seed) -> tuple[np.ndarray, np.ndarray]:
        X, labels = self.scenario.sample(n, seed)
        return np.column_stack([record(X[:, record.column]) for record in self.recorders]), labels

    def quantile(self, column: int, p: float) -> float:
        return float(self.recorders[column](self.scenario.quantile(column, p)))

    def probability(self, event: Ranges, given: Ranges | None = None, how: str = "all") -> float:
        return self.scenario.probability(self._true(event), self._true(given or {}), how)

    def _true(self, ranges: Ranges) -> Ranges:
        return {j: self.recorders[j].true_range(*ends) for j, ends in ranges.items()}


def recorded_scenario(seed: int, columns: int = 2, recording: str | None = None) -> Recorded:
    """A random scenario with every column recorded one way. Seeds take the ways in turn."""
    kind = recording or list(RECORDINGS)[seed % len(RECORDINGS)]
    scenario = random_scenario(seed, columns)
    settings = np.random.default_rng([7, seed]).uniform(*RECORDINGS[kind], size=columns)
    return Recorded(scenario, tuple(Recorder(kind, s, scenario, j) for j, s in enumerate(settings)))


def with_gaps(X: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A copy in which each cell is missing with this chance, whatever its value."""
    return np.where(np.random.default_rng([8, seed]).uniform(size=X.shape) < share, np.nan, X)
