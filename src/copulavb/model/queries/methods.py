"""The query methods that the estimators and forecasts inherit."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from copulavb.model.column import Cells, tamed
from copulavb.model.distribution import Distribution, slices
from copulavb.model.names import FIRST, labels_for
from copulavb.model.queries import conditional, events, particles
from copulavb.model.queries.questions import Reader, check_count, check_level, common_shape, numbers
from copulavb.model.queries.regimes import row_weights


def _shaped(answers: np.ndarray, shape: tuple[int, ...]) -> Any:
    return answers.reshape(shape) if shape else float(answers[0])


class Queries:
    """Questions about one new row. A column is given by its name or its position."""

    _fitted: Callable[..., Distribution]
    _rows: Callable[..., np.ndarray]
    _rng: Callable[..., np.random.Generator]

    if TYPE_CHECKING:

        @property
        def predictive_(self) -> Distribution: ...

        @property
        def draws_(self) -> Distribution: ...

    def probability(
        self, event: Mapping[Any, Any], given: Mapping[Any, Any] | None = None, how: str = "all"
    ) -> Any:
        """The probability that "all", or "any", of the event's columns lie in their ranges.

        A range is `(low, high)`, strict at both ends, with None for an open one. `given` holds
        ranges or values. Arrays in place of numbers broadcast, and give an array.
        """
        asked, shape = Reader.of(self).event(event, given, how)
        return _shaped(events.probability(self.predictive_, asked), shape)

    def probability_interval(
        self,
        event: Mapping[Any, Any],
        given: Mapping[Any, Any] | None = None,
        how: str = "all",
        level: float = 0.9,
    ) -> tuple[Any, Any]:
        """The lower and upper end of a credible interval on `probability`."""
        asked, shape = Reader.of(self).event(event, given, how)
        low, high = events.interval(self.draws_, asked, check_level(level))
        return _shaped(low, shape), _shaped(high, shape)

    def tail_probability(
        self, thresholds: ArrayLike, tails: Sequence[str] = ("lower", "lower")
    ) -> Any:
        """P(second column < b | first column < a) for thresholds (a, b).

        A tail of "upper" asks for > in that column. An array of pairs gives an array.
        """
        return self.probability(*Reader.of(self).corner(thresholds, tails))

    def tail_interval(
        self, thresholds: ArrayLike, tails: Sequence[str] = ("lower", "lower"), level: float = 0.9
    ) -> tuple[Any, Any]:
        """The lower and upper end of a credible interval on `tail_probability`."""
        return self.probability_interval(*Reader.of(self).corner(thresholds, tails), level=level)

    def _conditions(
        self, given: Any, given_column: Any, column: Any
    ) -> tuple[int, Cells, np.ndarray]:
        """The column asked about, the distinct given rows, and each row's place among them."""
        target, rows, shape = Reader.of(self).given_rows(given, given_column, column)
        keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
        _, firsts, owners = np.unique(keys, return_index=True, return_inverse=True)
        return target, Cells.read(self.predictive_.columns, rows[firsts])[0], owners.reshape(shape)

    def conditional_cdf(
        self, values: ArrayLike, given: Any = None, given_column: Any = FIRST, *, column: Any = None
    ) -> Any:
        """P(`column` <= values), given other columns' values. The arrays broadcast.

        `given` is a DataFrame, a mapping or whole rows, with NaN for what is not given. On two
        columns it may instead hold values of `given_column`, and the answer is about the other.
        """
        target, cells, owners = self._conditions(given, given_column, column)
        owners, values, shape = _paired(owners, numbers("values", values))
        y = self.predictive_.columns[target].cut(values, inclusive=True)
        return _shaped(conditional.cdf(self.predictive_, cells, target, owners, y), shape)

    def conditional_quantile(
        self,
        probabilities: ArrayLike,
        given: Any = None,
        given_column: Any = FIRST,
        *,
        column: Any = None,
    ) -> Any:
        """The least recorded values at which `conditional_cdf` reaches these probabilities."""
        target, cells, owners = self._conditions(given, given_column, column)
        owners, p, shape = _paired(owners, numbers("probabilities", probabilities))
        if not ((p > 0) & (p < 1)).all():
            raise ValueError("probabilities must be above 0 and below 1.")
        y = conditional.quantile(self.predictive_, cells, target, owners, p)
        return _shaped(self.predictive_.columns[target].record(y), shape)

    def conditional_sample(
        self,
        n_samples: int,
        given: Any = None,
        given_column: Any = FIRST,
        *,
        column: Any = None,
        random_state: Any = None,
    ) -> np.ndarray:
        """Draws of `column` for each given row: an array of shape (n_samples, *their shape)."""
        count = check_count("n_samples", n_samples)
        target, cells, owners = self._conditions(given, given_column, column)
        rng = self._rng(random_state)
        y = particles.draws(self.predictive_, cells.take(owners.ravel()), target, count, rng)
        return self.predictive_.columns[target].record(y.ravel()).reshape(count, *owners.shape)

    def impute(self, X: Any, lengths: ArrayLike | None = None) -> Any:
        """A copy of X, of the same type, with each missing cell's conditional median.

        With regimes, the rows are a series, or sequences of these `lengths`, and a row's
        neighbours tell its regime.
        """
        distribution, rows = self._fitted(), self._rows(X)
        missing, filled = np.isnan(rows), np.array(rows)
        if len(gapped := np.flatnonzero(missing.any(axis=1))):
            columns = distribution.columns
            cells = Cells.read(columns, tamed(columns, rows.T))[0]
            weights = row_weights(distribution, cells, lengths, lambda passage: passage.left_out)
            for part in slices(len(gapped)):
                own = gapped[part]
                priors = np.log(np.maximum(weights[:, own], 1e-300))
                medians = particles.medians(distribution, cells.take(own), priors)
                filled[own] = np.where(missing[own], distribution.record(medians), rows[own])
        return _like(X, filled, missing, Reader.of(self).names)


def _paired(
    owners: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    shape = common_shape(owners.shape, asked.shape)
    return np.broadcast_to(owners, shape).ravel(), np.broadcast_to(asked, shape).ravel(), shape


def _like(X: Any, filled: np.ndarray, missing: np.ndarray, names: list[Any]) -> Any:
    """The filled rows in X's type. A table keeps its index, its order and its other columns."""
    if not hasattr(X, "columns"):
        return filled
    keys = labels_for(X, names) if names else list(X.columns)
    result = X.copy() if hasattr(X, "iloc") else X
    for j in np.flatnonzero(missing.any(axis=0)):
        old, new = X[keys[j]], filled[:, j]
        whole = bool((new == np.rint(new)).all())
        if hasattr(X, "iloc"):
            keep = old.dtype.kind == "f" or (old.dtype.kind in "iub" and whole)
            result[keys[j]] = type(old)(new, index=X.index).astype(old.dtype if keep else float)
        else:
            keep = old.dtype.is_float() or (old.dtype.is_integer() and whole)
            series = type(old)(keys[j], new)
            result = result.with_columns(series.cast(old.dtype) if keep else series)
    return result
