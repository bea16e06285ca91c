"""What the rows say about their dependence, before any model is fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from copulavb.diagnostics.rows import as_numbers, percentiles, subsample

TAIL = 0.05
_ROWS = 100_000
_ROWS_TO_RANK_PAIRS = 5_000


@dataclass(frozen=True)
class Precheck:
    """Article 2's rule of thumb for whether a Gaussian mixture will do."""

    pearson: float
    tail_share: float  # of one column's 5% tail that is in the other's too, in the fuller corner
    gaussian_share: float  # the same for a Gaussian copula of equal tau
    columns: tuple[int, int] = (0, 1)

    @property
    def tail_dependence(self) -> float:
        """The share beyond the Gaussian copula's, from 0 to 1.

        The raw share would not do: at a correlation of 0.7 it is 0.39 with no tail dependence.
        """
        return max(self.tail_share - self.gaussian_share, 0.0) / (1 - self.gaussian_share)

    @property
    def verdict(self) -> str:
        """One of "gaussian", "copula" and "undecided"."""
        if self.tail_dependence > 0.2:
            return "copula"
        if abs(self.pearson) > 0.7 and self.tail_dependence < 0.05:
            return "gaussian"
        return "undecided"


def linked_pairs(rows: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of columns that some rows have both of, the largest rank correlation first."""
    ranks = percentiles(subsample(rows, _ROWS_TO_RANK_PAIRS))
    first, second = np.triu_indices(rows.shape[1], 1)
    seen = (~np.isnan(ranks)).astype(float)
    together = (seen.T @ seen)[first, second]
    # Shrunk, so that a pair with a handful of rows does not lead by luck.
    strength = pd.DataFrame(ranks).corr().abs().fillna(0).to_numpy()[first, second]
    order = np.argsort(2 / np.sqrt(together + 1) - strength, kind="stable")
    return [(int(first[i]), int(second[i])) for i in order if together[i] > 1]


def complete_pair(rows: np.ndarray, pair: Any) -> np.ndarray:
    both = rows[:, list(pair)]
    return both[~np.isnan(both).any(axis=1)]


def rank_correlation(rows: np.ndarray, pair: Any) -> tuple[float, float]:
    """Kendall's tau-b of two columns, and its p-value."""
    both = complete_pair(subsample(rows, _ROWS // 5), pair)
    if len(both) < 3 or not (both != both[0]).any(axis=0).all():
        return 0.0, 1.0
    test = stats.kendalltau(*both.T)
    return float(test.statistic), float(test.pvalue)


def strongest_pairs(X: Any, most: int = 10) -> pd.DataFrame:
    """The most closely linked pairs of columns over all rows: first, second, tau and p_value."""
    rows = as_numbers(X)
    names = list(getattr(X, "columns", range(rows.shape[1])))
    found = [
        (names[i], names[j], *rank_correlation(rows, (i, j))) for i, j in linked_pairs(rows)[:most]
    ]
    found.sort(key=lambda pair: -abs(pair[2]))
    return pd.DataFrame(found, columns=["first", "second", "tau", "p_value"])


def precheck(X: Any, random_state: int = 0) -> Precheck:
    """The rule of thumb, on the most closely linked pair of columns."""
    rows = subsample(as_numbers(X), _ROWS, random_state)
    if not (pairs := linked_pairs(rows)):
        raise ValueError("the check needs two columns, and rows that have both")
    tau, rows = rank_correlation(rows, pairs[0])[0], complete_pair(rows, pairs[0])
    # Ties are broken at random: a run of zeros in both columns is not a joint extreme by order.
    rng = np.random.default_rng(random_state)
    first, second = (np.lexsort((rng.random(len(rows)), column)) for column in rows.T)
    second = second if tau >= 0 else second[::-1]
    count = max(round(TAIL * len(rows)), 1)
    both = max(np.isin(first[end], second[end]).sum() for end in (np.s_[:count], np.s_[-count:]))

    level, rho = count / len(rows), min(np.sin(np.pi / 2 * abs(tau)), 0.9999)
    gaussian = 1 - 2 * special.owens_t(special.ndtri(level), np.sqrt((1 - rho) / (1 + rho))) / level
    return Precheck(_correlation(*rows.T), float(both / count), float(gaussian), pairs[0])


def serial_correlation(X: Any) -> float:
    """The largest rank correlation of a row with the next: in any column's values, or their sizes.

    A size is the distance from the median, which is what persists in returns.
    """
    ranks = percentiles(as_numbers(X)[: _ROWS // 5])
    series = np.hstack([ranks, percentiles(np.abs(ranks - 0.5))])
    neighbours = (complete_pair(np.column_stack([x[:-1], x[1:]]), (0, 1)) for x in series.T)
    return max(_correlation(*both.T) for both in neighbours)


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    if len(x) < 2 or x.min() == x.max() or y.min() == y.max():
        return 0.0
    return float(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1])
