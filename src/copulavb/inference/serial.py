"""Whether rows are a series, and how many of them it takes to carry one row's information."""

from math import isqrt
from typing import Any

import numpy as np
from scipy.stats import rankdata
lazy from sklearn.tree import DecisionTreeRegressor  # slow to import, and seldom needed

from copulavb.inference.limits import MANY_ROWS

_CLEAR = 4.0  # standard errors of an autocorrelation
_LAGS = 5
_SORTED = 0.9  # of a column's steps that go one way


def is_series(X: Any) -> bool:
    """Whether rows, or their sizes, resemble the rows before them, and are not merely sorted.

    A table that is sorted by class shifts at a few places, and has no memory between them.
    """
    rows = np.asarray(X, dtype=float)[:MANY_ROWS]
    rows = rows[np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)]]  # a copy is no later row
    known = np.maximum(np.isfinite(rows).sum(axis=0), 1)
    ranks = np.nan_to_num(rankdata(rows, axis=0, nan_policy="omit") / (known + 1) - 0.5)
    features = np.hstack([ranks, np.abs(ranks)])
    if len(rows) <= 2 * _LAGS or not _remembers(features):
        return False
    steps = np.diff(rows, axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    if (np.maximum(rises, falls) > _SORTED * (rises + falls)).any():
        return False
    times = np.arange(len(rows))[:, None]
    shifts = DecisionTreeRegressor(
        max_leaf_nodes=isqrt(len(rows)),
        min_impurity_decrease=_CLEAR**2 * ranks.var() / len(rows),
        random_state=0,
    )
    _, classes, sizes = np.unique(
        shifts.fit(times, ranks).apply(times), return_inverse=True, return_counts=True
    )
    means = np.array([np.bincount(classes, feature) / sizes for feature in features.T]).T
    return _remembers(features - means[classes])


def _remembers(features: np.ndarray) -> bool:
    centred = features - features.mean(axis=0)
    lagged = np.array(
        [np.einsum("ij,ij->j", centred[lag:], centred[:-lag]) for lag in range(1, _LAGS + 1)]
    )
    errors = lagged / (np.einsum("ij,ij->j", centred, centred) + 1e-9) * np.sqrt(len(features))
    return bool(max(errors[0].max(), errors.sum(axis=0).max() / np.sqrt(_LAGS)) > _CLEAR)


def memory_length(series: np.ndarray) -> float:
    """The long-run variance of these series over their plain one, on average.

    Autocorrelations are summed for as long as pairs of them stay positive (Geyer's rule).
    """
    length = series.shape[1] // 2 * 2
    spectrum = np.fft.rfft(series - series.mean(axis=1, keepdims=True), 2 * length)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length]
    pairs = (covariances / (covariances[:, :1] + 1e-300)).mean(axis=0).reshape(-1, 2).sum(axis=1)
    return max(2 * float(np.minimum.accumulate(pairs).clip(0).sum()) - 1, 1.0)
