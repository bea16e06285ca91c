"""Value-at-risk and expected shortfall of a weighted sum of the columns, and a backtest.

A loss is minus the weighted sum. `weights` is a sequence with one for each column, or a mapping
from columns to weights, in which a column that is left out has none.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, xlogy

from copulavb.model.chain import sequence_starts
from copulavb.model.column import Cells
from copulavb.model.distribution import slices
from copulavb.model.queries.losses import Losses
from copulavb.model.queries.questions import Reader, check_lengths, check_level, numbers
from copulavb.model.queries.regimes import has_memory, row_weights

__all__ = ["Backtest", "backtest", "expected_shortfall", "value_at_risk"]


def _holdings(model: Any, weights: Any) -> np.ndarray:
    reader = Reader.of(model)
    width = len(reader.columns)
    if hasattr(weights, "items"):
        stated = reader.by_position("weights", weights)
        weights = [stated.get(column, 0.0) for column in range(width)]
    holdings = numbers("weights", weights)
    if holdings.shape != (width,):
        raise ValueError(
            f"weights must have one number for each of the model's {width} columns, "
            f"but its shape is {holdings.shape}."
        )
    if not (np.isfinite(holdings).all() and holdings.any()):
        raise ValueError(f"weights must be finite, and not all zero, but are {holdings.tolist()}.")
    return holdings


def _measure(
    measure: Callable[[Losses, np.ndarray, float], np.ndarray],
    model: Any,
    weights: Any,
    level: float,
    X: Any,
    lengths: ArrayLike | None,
) -> Any:
    holdings, level, distribution = _holdings(model, weights), check_level(level), model._fitted()
    rows = None if X is None else model._rows(X)
    losses = Losses(distribution, holdings)
    if rows is None or not has_memory(distribution):
        answer = float(measure(losses, distribution.components[1][:, None], level)[0])
        return answer if rows is None else np.full(len(rows), answer)
    cells = Cells.read(distribution.columns, rows)[0]
    shares = row_weights(distribution, cells, lengths, lambda passage: passage.predicted)
    return np.concatenate([measure(losses, shares[:, part], level) for part in slices(len(rows))])


def value_at_risk(
    model: Any, weights: Any, level: float = 0.99, X: Any = None, lengths: ArrayLike | None = None
) -> Any:
    """The loss that is exceeded with probability 1 - level.

    With X, there is one for each row. A model with regimes gives it from the earlier rows alone.
    """
    return _measure(Losses.value_at_risk, model, weights, level, X, lengths)


def expected_shortfall(
    model: Any, weights: Any, level: float = 0.99, X: Any = None, lengths: ArrayLike | None = None
) -> Any:
    """The mean loss in the worst 1 - level of cases; with X, for each row as in `value_at_risk`."""
    return _measure(Losses.expected_shortfall, model, weights, level, X, lengths)


@dataclass(frozen=True, eq=False)
class Backtest:
    """A breach is a loss above the value-at-risk. Small p-values speak against the model."""

    level: float
    rows: int  # that have every weighted column
    breaches: int
    kupiec_p: float  # that breaches come at the stated rate
    christoffersen_p: float  # that a breach is no likelier, or less likely, after another
    quantile_loss: float  # the mean pinball loss, in the loss's units: lower is better
    losses: np.ndarray = field(repr=False)  # for each row of X; NaN where a cell is missing
    value_at_risk: np.ndarray = field(repr=False)
    breached: np.ndarray = field(repr=False)

    @property
    def expected(self) -> float:
        return self.rows * (1 - self.level)

    @property
    def rate(self) -> float:
        return self.breaches / self.rows


def _likelihood_ratio_p(counts: np.ndarray, expected: np.ndarray) -> float:
    """The G-test with one degree of freedom."""
    statistic = 2 * (xlogy(counts, counts) - xlogy(counts, expected)).sum()
    return float(chdtrc(1, max(statistic, 0.0)))


def backtest(
    model: Any, weights: Any, X: Any, level: float = 0.99, lengths: ArrayLike | None = None
) -> Backtest:
    """Compare the losses in X, which is in time order, with each row's value-at-risk."""
    holdings, rows = _holdings(model, weights), model._rows(X)
    losses = -rows[:, holdings != 0] @ holdings[holdings != 0]
    known = ~np.isnan(losses)
    if not known.any():
        raise ValueError("No row of X has a value in every column that has a weight.")
    limits = value_at_risk(model, weights, level, X, lengths)
    excess = losses - limits
    # A loss that equals the limit but for rounding in the sum is no breach.
    breached = excess > 1e-12 * np.abs(limits)
    total, breaches = int(known.sum()), int(breached.sum())

    paired = known[:-1] & known[1:] & ~sequence_starts(check_lengths(lengths, len(rows)))[1:]
    moves = np.bincount((2 * breached[:-1] + breached[1:])[paired], minlength=4).reshape(2, 2)
    unrelated = np.outer(moves.sum(axis=1), moves.sum(axis=0)) / max(int(moves.sum()), 1)
    return Backtest(
        level,
        total,
        breaches,
        _likelihood_ratio_p(
            np.array([breaches, total - breaches]), total * np.array([1 - level, level])
        ),
        _likelihood_ratio_p(moves, unrelated),
        float(np.mean(((level - (excess < 0)) * excess)[known])),
        losses,
        limits,
        breached,
    )
