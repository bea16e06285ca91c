"""One fitted model on its sample: what a metric is computed from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from copulavb.benchmark.data.datasets import Sample
from copulavb.diagnostics.ties import spread_ties

Value = float | np.ndarray | None


@dataclass(eq=False)
class Trial:
    """`total`, `mean` and `crosstab` give one result for each row of `weights`.

    The first is the plain result. On real data the others are its bootstrap replicates, so a
    metric that is built from these three gets an interval over held-out blocks for free.
    """

    model: Any
    sample: Sample
    settings: Mapping[str, Any]
    weights: np.ndarray  # (1 + replicates, units)
    peers: list[Trial] = field(default_factory=list)  # this method and K, at every seed

    @property
    def series(self) -> bool:
        return bool(self.settings.get("series"))

    @cached_property
    def clusters(self) -> np.ndarray:
        """The cluster of each training or judged row, numbered from 0; others hold -1."""
        rows = np.union1d(self.sample.train, self.sample.judged)
        return self._at(rows, self.sample.rows, self._predict, -1)

    @cached_property
    def log_density(self) -> np.ndarray:
        """The log-density of each held-out or planted row, its ties spread; others hold NaN."""
        spread = _spread(self.sample)
        return self._at(self.sample.screened, spread, self.model.score_samples, np.nan)

    @cached_property
    def dependence(self) -> pd.DataFrame | None:
        return dependence_of(self.model)

    @cached_property
    def against_truth(self) -> np.ndarray | None:
        """Counts of the judged rows by true and fitted cluster."""
        labels, judged = self.sample.labels, self.sample.judged
        if labels is None:
            return None
        return self.crosstab(labels[judged], self.clusters[judged], judged)

    @cached_property
    def training_shift(self) -> np.ndarray:
        """How far resampling moves a sum of the training rows' log-densities."""
        if len(self.weights) == 1 or not hasattr(self.model, "score_samples"):
            return np.zeros(1)
        train = self.sample.train
        totals = self.total(self.model.score_samples(self.sample.rows[train]), train)
        return totals - totals[0]

    @cached_property
    def log_likelihood(self) -> np.ndarray:
        return self.model.log_likelihood(self.sample.rows[self.sample.train]) + self.training_shift

    def total(self, values: Any, rows: np.ndarray) -> np.ndarray:
        """The sum of `values`, which belong to `rows`."""
        values = np.broadcast_to(values, rows.shape)
        return self.weights @ np.bincount(self._units(rows), values, self.weights.shape[1])

    def mean(self, values: Any, rows: np.ndarray) -> np.ndarray:
        return self.total(values, rows) / self.total(1.0, rows)

    def crosstab(self, first: np.ndarray, second: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Counts of `rows` by two labellings of them."""
        counts = np.zeros((self.weights.shape[1], first.max() + 1, second.max() + 1))
        np.add.at(counts, (self._units(rows), first, second), 1)
        return np.tensordot(self.weights, counts, 1)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        labels = np.asarray(self.model.predict(X))
        if labels.dtype.kind not in "iub" or labels.min() < 0:
            raise ValueError("predict must number the clusters 0, 1, 2 and so on")
        return labels

    def _units(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros_like(rows) if self.sample.units is None else self.sample.units[rows]

    def _at(self, rows: np.ndarray, X: np.ndarray, function: Any, filler: float) -> np.ndarray:
        values = np.full(len(self.sample.rows), filler)
        values[rows] = answers(function, X, rows, self.series)
        return values


def answers(function: Callable, X: np.ndarray, rows: np.ndarray, series: bool) -> np.ndarray:
    """`function` at some rows of X. On a series it is shown the earlier rows too, and no later."""
    return function(X[: rows.max() + 1])[rows] if series else function(X[rows])


def knows_density(sample: Sample) -> bool:
    """Whether the true density of the sample's rows is known."""
    return getattr(sample.scenario, "log_density", None) is not None and sample.complete is None


def dependence_of(model: Any) -> pd.DataFrame | None:
    """A model's taus: a row for each cluster and, within it, each pair of columns in order."""
    if hasattr(model, "dependence"):
        return model.dependence()
    table = model.summary() if hasattr(model, "summary") else {}
    return pd.DataFrame(table).assign(cluster=range(len(table))) if "tau" in table else None


def by_cluster(dependence: pd.DataFrame, column: str) -> np.ndarray:
    """One column of `dependence_of`, by cluster and pair."""
    return dependence[column].to_numpy(dtype=float).reshape(dependence["cluster"].nunique(), -1)


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, otherwise, float), where=bottom != 0)


@lru_cache(1000)
def _spread(sample: Sample) -> np.ndarray:
    return spread_ties(sample.rows)


def bootstrap_weights(units: np.ndarray | None, folds: int, replicates: int) -> np.ndarray:
    """A row of ones, then each unit's weight in each replicate; the same for every method.

    Units are redrawn within their fold. Drawing m - 1 of m (Rao and Wu's rule) keeps the
    variance right where a fold has few.
    """
    if units is None:
        return np.ones((1, 1))
    rng = np.random.default_rng(0)
    weights = np.ones((1 + replicates, units.max() + 1))
    for fold in range(folds):
        m = weights[:, fold::folds].shape[1]
        weights[1:, fold::folds] = rng.multinomial(m - 1, [1 / m] * m, replicates) * m / (m - 1)
    return weights
