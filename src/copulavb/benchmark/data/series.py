"""Scenarios whose rows depend on earlier rows. Each row alone still follows the mixture."""

from dataclasses import dataclass

import numpy as np
from scipy import signal, special

from copulavb.benchmark.data.scenario import Scenario
from copulavb.benchmark.data.synthetic import random_scenario


@dataclass(frozen=True)
class Regimes(Scenario):
    """A sticky chain: with chance `renewal`, a row's cluster is drawn afresh from the weights."""

    renewal: float

    @property
    def transitions(self) -> np.ndarray:
        return (1 - self.renewal) * np.eye(self.n_clusters) + self.renewal * self.weights

    def log_density(self, X: np.ndarray) -> np.ndarray:
        """Each row's log-density, given the earlier rows."""
        return self._filtered(X)[1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The oracle: each row's most probable regime, given the whole series."""
        beliefs, transitions = self._filtered(X)[0], self.transitions
        for t in reversed(range(len(X) - 1)):
            beliefs[t] *= transitions @ (beliefs[t + 1] / (beliefs[t] @ transitions))
        return beliefs.argmax(axis=1)

    def _filtered(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return filter_chain(self._log_densities(X), self.weights, self.transitions)

    def _draw_labels(self, n: int, rng: np.random.Generator) -> np.ndarray:
        fresh = super()._draw_labels(n, rng)
        renewed = rng.uniform(size=n) < self.renewal
        return fresh[np.maximum.accumulate(np.arange(n) * renewed)]


@dataclass(frozen=True)
class Autocorrelated(Scenario):
    """Rows driven by AR(1) noise with coefficient `memory`. The density is that of a lone row."""

    memory: float

    def _draw_noise(self, n: int, rng: np.random.Generator) -> np.ndarray:
        shocks = rng.normal(size=(n, self.n_columns))
        shocks[1:] *= np.sqrt(1 - self.memory**2)
        return special.ndtr(signal.lfilter([1], [1, -self.memory], shocks, axis=0))


def filter_chain(
    log_densities: np.ndarray, start: np.ndarray, transitions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's regime probabilities given it and earlier rows, and its one-step log-density."""
    beliefs, totals = np.empty_like(log_densities), np.empty(len(log_densities))
    expected = start
    with np.errstate(divide="ignore"):
        for t, row in enumerate(log_densities):
            joint = row + np.log(expected)
            totals[t] = np.logaddexp.reduce(joint)
            beliefs[t] = np.exp(joint - totals[t])
            expected = beliefs[t] @ transitions
    return beliefs, totals


def regime_scenario(seed: int, columns: int = 2) -> Regimes:
    """A random scenario whose cluster is drawn afresh every 10 to 50 rows on average."""
    spell = np.random.default_rng([4, seed]).uniform(10, 50)
    return Regimes(random_scenario(seed, columns).clusters, 1 / spell)


def autocorrelated_scenario(
    seed: int, columns: int = 2, memory: float | None = None
) -> Autocorrelated:
    """One random population, with a `memory` from 0.7 to 0.95 unless it is given."""
    if memory is None:
        memory = np.random.default_rng([4, seed]).uniform(0.7, 0.95)
    return Autocorrelated(random_scenario(seed, columns, n_clusters=1).clusters, memory)
