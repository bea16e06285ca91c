"""What the rows say about their dependence, before any model is fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from copulavb.diagnostics.rows import subsample

TAIL = 0.05
_ROWS = 100_000


@dataclass(frozen=True)
class Precheck:
    """Article 2's rule of thumb for whether a Gaussian mixture will do."""

    pearson: float
    tail_share: float  # of one column's 5% tail that is in the other's too, in the fuller corner
    gaussian_share: float  # the same for a Gaussian copula of equal tau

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


def precheck(X: Any, random_state: int = 0) -> Precheck:
    rows = subsample(np.asarray(X, dtype=float), _ROWS, random_state)
    tau = float(np.nan_to_num(stats.kendalltau(*rows.T).statistic))
    # Ties are broken at random: a run of zeros in both columns is not a joint extreme by order.
    rng = np.random.default_rng(random_state)
    first, second = (np.lexsort((rng.random(len(rows)), column)) for column in rows.T)
    second = second if tau >= 0 else second[::-1]
    count = max(round(TAIL * len(rows)), 1)
    both = max(np.isin(first[end], second[end]).sum() for end in (np.s_[:count], np.s_[-count:]))

    level, rho = count / len(rows), min(np.sin(np.pi / 2 * abs(tau)), 0.9999)
    gaussian = 1 - 2 * special.owens_t(special.ndtri(level), np.sqrt((1 - rho) / (1 + rho))) / level
    return Precheck(_correlation(*rows.T), float(both / count), float(gaussian))


def serial_correlation(X: Any) -> float:
    """The larger of the columns' rank correlations between each row and the next."""
    ranks = stats.rankdata(np.asarray(X, dtype=float)[:_ROWS], axis=0)
    return max(_correlation(column[:-1], column[1:]) for column in ranks.T)


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0.0
    return float(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1])
