"""Tail and conditional answers where the rows are awkward: strays, ties and far thresholds."""

import numpy as np
import pytest
from scipy import stats

from copulavb import CopulaVB

UPPER = ("upper", "upper")


@pytest.mark.parametrize("seed", range(4))
def test_a_few_joint_crashes_count(seed, tmp_path):
    X = np.random.default_rng(seed).normal(size=(1000, 2))
    X[:5] = [[-6, -8], [-9, -5], [-12, -20], [-25, -14], [-7, -7]]
    model = CopulaVB().fit(X)
    assert model.tail_probability((-4, -4)) > 0.3
    assert 0.001 < model.predictive_.joint_tail((-4, -4), ("lower", "lower")) < 0.008
    assert model.conditional_quantile(0.25, given=-9) < -3
    model.save(tmp_path / "model.json")
    loaded = CopulaVB.load(tmp_path / "model.json")
    assert loaded.tail_interval((-4, -4)) == model.tail_interval((-4, -4))


def test_above_zero_leaves_out_the_zeros(tmp_path):
    rng = np.random.default_rng(0)
    wet = rng.random(2000) > 0.85
    X = np.c_[wet * rng.lognormal(1.5, 1, 2000), rng.normal(size=2000) + 2 * wet]
    CopulaVB().fit(X).save(tmp_path / "model.json")
    answer = CopulaVB.load(tmp_path / "model.json").tail_probability((0, 1), UPPER)
    assert answer == pytest.approx(np.mean(X[wet, 1] > 1), abs=0.06)


@pytest.mark.parametrize("thresholds", [(0, 0), (2, 1), (1.2, 2.9)])
def test_thresholds_on_counts_are_strict(thresholds):
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.gamma(2, 1, (2000, 1)), (2000, 2))
    observed = np.mean(X[X[:, 0] > thresholds[0], 1] > thresholds[1])
    assert CopulaVB().fit(X).tail_probability(thresholds, UPPER) == pytest.approx(
        observed, abs=0.05
    )


def test_conditions_far_past_the_rows_follow_the_copula():
    X = stats.multivariate_normal(cov=[[1, 0.9], [0.9, 1]], seed=0).rvs(2000)
    model = CopulaVB(1, copulas="gaussian").fit(X)
    np.testing.assert_allclose(model.conditional_quantile([0.05, 0.95], 9), [7.4, 8.8], atol=0.4)
    assert model.tail_probability((-9, -2)) > 0.99
