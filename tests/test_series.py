"""`CopulaVB` on rows that remember earlier ones: no false clusters, and intervals that cover."""

import numpy as np
import pytest
from samples import TAU, UPPER, assert_same_clusters, correlated, joint_tail
from scipy.signal import lfilter

from copulavb import CopulaVB


def autoregressive(steps, memory):
    """With the steps' own variance."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], steps, axis=0)


def returns(rows, seed):
    """Uncorrelated from day to day, but with a volatility that lingers."""
    volatility = autoregressive(np.random.default_rng([seed, 1]).normal(size=(rows, 1)), 0.97)
    return correlated(rows, 2, seed) * np.exp(0.4 * volatility)


def covering(intervals, truth):
    return sum(low <= truth <= high for low, high in intervals)


def tau_interval(model):
    return model.summary().loc[0, ["tau_low", "tau_high"]]


@pytest.mark.parametrize("memory", [0.7, 0.93])
def test_autocorrelated_rows_are_one_cluster_whose_intervals_cover(memory):
    series = (autoregressive(correlated(1500, 2, seed), memory) for seed in range(8))
    models = [CopulaVB().fit(rows) for rows in series]
    assert sum(model.n_components_ == 1 for model in models) >= 7
    assert covering(map(tau_interval, models), TAU) >= 5
    tails = [model.tail_interval((1.645, 1.645), UPPER) for model in models]
    assert covering(tails, joint_tail(0.05)) >= 5


def test_returns_are_one_cluster_whose_intervals_cover():
    models = [CopulaVB().fit(returns(1500, seed)) for seed in range(5)]
    assert sum(model.n_components_ == 1 for model in models) >= 4
    assert covering(map(tau_interval, models), TAU) >= 3
    assert min(model.serial_dependence_ for model in models) > 1


def test_a_series_has_wider_intervals_than_its_shuffled_rows():
    rows = autoregressive(correlated(1500), 0.9)
    series, shuffled = (
        CopulaVB(1).fit(data) for data in (rows, np.random.default_rng(0).permutation(rows))
    )
    assert shuffled.serial_dependence_ == 1
    # The variance of a correlation grows by (1 + 0.9^2) / (1 - 0.9^2), which is 3.1 squared.
    assert 2 < np.ptp(tau_interval(series)) / np.ptp(tau_interval(shuffled)) < 5


def test_true_clusters_in_a_series_are_kept():
    labels = np.repeat(np.random.default_rng(0).integers(3, size=30), 30)
    rows = autoregressive(correlated(900), 0.7) + 7 * np.c_[labels, labels == 1]
    assert_same_clusters(CopulaVB().fit_predict(rows), labels)
