"""Copula Variational Bayes for rows in time order: clusters that persist, as regimes."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from copulavb import validation
from copulavb.base import Estimator, Model
from copulavb.model.chain import sequence_starts
from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution
from copulavb.model.fitted import Fitted
from copulavb.model.queries.questions import check_count, check_lengths


class Forecast(Model):
    """The distribution of one later row. It answers every query that a model does."""

    def __init__(self, model: CopulaHMM, fitted: Fitted) -> None:
        self.fitted_, self.random_state = fitted, model.random_state
        self.n_features_in_, self.weights_ = model.n_features_in_, fitted.best.mixtures[0].weights
        if hasattr(model, "feature_names_in_"):
            self.feature_names_in_ = model.feature_names_in_

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Each row's log-density, were it that later row."""
        return self.predictive_.log_density(self._rows(X))


class CopulaHMM(Estimator):
    """`CopulaVB` with a Markov chain in place of fixed weights. It has the same parameters.

    Rows are in time order. `lengths` says how many belong to each of several sequences.
    """

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        rows = validation.check_rows(X)
        return self._fit(X, rows, np.ones(len(rows)), check_lengths(lengths, len(rows)))

    def _adopt(self, fitted: Fitted) -> None:
        super()._adopt(fitted)
        self.transmat_ = fitted.best.mixtures[0].moves

    def _series(self, X: ArrayLike, lengths: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows(X)
        return rows, sequence_starts(check_lengths(lengths, len(rows)))

    def _labels(self, rows: np.ndarray) -> np.ndarray:
        return self.predict(rows)

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """Each row's most probable regime, with hindsight."""
        return self.predict_proba(X, lengths).argmax(axis=1)

    def fit_predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        return self.fit(X, lengths).predict(X, lengths)

    def predict_proba(
        self, X: ArrayLike, lengths: ArrayLike | None = None, *, consensus: bool = True
    ) -> np.ndarray:
        """Each row's probability of each regime, given earlier and later rows."""
        series = self._series(X, lengths)
        return self.fitted_.voters(consensus).regimes(*series, hindsight=True)

    def filter(self, X: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """Each row's probability of each regime, from it and earlier rows."""
        series = self._series(X, lengths)
        return self.fitted_.labeller.regimes(*series, hindsight=False)

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """Each row's log-density, given earlier rows only."""
        return self._fitted().log_density(*self._series(X, lengths))

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X, lengths).mean())

    def log_likelihood(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The series' log-density under the best fit's posterior mean."""
        series = self._series(X, lengths)
        return float(self.fitted_.best.log_density(*series).sum())

    def forecast(self, X: ArrayLike, steps: int = 1, lengths: ArrayLike | None = None) -> Forecast:
        """The distribution of the row that comes `steps` after the last of X."""
        steps, (rows, starts) = check_count("steps", steps), self._series(X, lengths)
        last = slice(np.flatnonzero(starts)[-1], None)
        cells = Cells.read(self.predictive_.columns, rows[last])[0]
        background = self.predictive_.background.log_density(cells)

        def ahead(distribution: Distribution) -> Distribution:
            mixtures = []
            for mixture in distribution.mixtures:
                now = mixture.passage(cells, background, starts[last]).filtered[:, -1]
                weights = now @ np.linalg.matrix_power(mixture.moves, steps)
                mixtures.append(replace(mixture, weights=weights / weights.sum(), transitions=None))
            return replace(distribution, mixtures=tuple(mixtures))

        later: dict[str, Any] = {
            name: ahead(getattr(self.fitted_, name)) for name in ("best", "predictive", "draws")
        }
        return Forecast(self, replace(self.fitted_, **later))
