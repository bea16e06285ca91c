"""Queries of fitted models, against the truth behind their data."""

import numpy as np
import pandas as pd
import pytest
from known import chain, random_chain, simulate

from copulavb import CopulaHMM, CopulaVB, risk

UPPER = ("upper", "upper")


@pytest.mark.parametrize("width", [2, 5, 20])
def test_a_fit_answers_as_simulation_from_its_vine_does(width):
    rows = simulate(random_chain(width, 3, depth=1), 40_000)
    model, last = CopulaVB(1).fit(rows[:3000]), width - 1
    low = rows[:, 0] < -1.2
    assert model.tail_probability((-1.2, -1)) == pytest.approx(np.mean(rows[low, 1] < -1), abs=0.04)
    either = np.mean(low | (rows[:, last] > 1.5))
    event = {0: (None, -1.2), last: (1.5, None)}
    first, second = model.probability_interval(event, how="any", level=0.99)
    assert first < either < second < first + 0.05
    later = rows[-500:]
    below = later[:, 1] < model.conditional_quantile(0.2, later, column=1)
    assert below.mean() == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("seed", range(2))
def test_a_few_joint_crashes_count(seed):
    X = np.random.default_rng(seed).normal(size=(1000, 2))
    X[:5] = [[-6, -8], [-9, -5], [-12, -20], [-25, -14], [-7, -7]]
    model = CopulaVB().fit(X)
    assert model.tail_probability((-4, -4)) > 0.3
    assert 0.0005 < model.probability({0: (None, -4), 1: (None, -4)}) < 0.008


def test_above_zero_leaves_out_the_zeros():
    rng = np.random.default_rng(0)
    wet = rng.random(2000) > 0.85
    X = np.c_[wet * rng.lognormal(1.5, 1, 2000), rng.normal(size=2000) + 2 * wet]
    answer = CopulaVB().fit(X).tail_probability((0, 1), UPPER)
    assert answer == pytest.approx(np.mean(X[wet, 1] > 1), abs=0.06)


def test_thresholds_on_counts_are_strict():
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.gamma(2, 1, (2000, 1)), (2000, 2))
    thresholds = [(0, 0), (2, 1), (1.2, 2.9)]
    observed = [np.mean(X[X[:, 0] > a, 1] > b) for a, b in thresholds]
    answers = CopulaVB().fit(X).tail_probability(thresholds, UPPER)
    np.testing.assert_allclose(answers, observed, atol=0.05)


def test_a_forecast_has_the_next_rows_value_at_risk():
    scales = np.tile(np.repeat([1.0, 3.0], 100), 5)[:, None]
    X = pd.DataFrame(
        scales * simulate(chain([[("gaussian", False, 0.4)]]), 1000), columns=["a", "b"]
    )
    model = CopulaHMM(2).fit(X)
    by_row = risk.value_at_risk(model, {"a": 1}, X=X)
    assert np.median(by_row[scales[:, 0] == 3]) == pytest.approx(3 * 2.326, rel=0.12)
    assert np.median(by_row[scales[:, 0] == 1]) == pytest.approx(2.326, rel=0.15)
    forecast = model.forecast(X[:950])
    assert risk.value_at_risk(forecast, {"a": 1}) == pytest.approx(by_row[950], rel=0.005)
    assert forecast.probability({"a": (None, -by_row[950])}) == pytest.approx(0.01, rel=0.02)
