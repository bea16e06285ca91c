"""Each check passes a right model and catches a wrong one."""

import numpy as np
import pandas as pd
import pytest
import pyvinecopulib as pv
from scipy import stats

from copulavb import CopulaVB, diagnostics


def normal(n, rho=0.8, seed=0):
    return np.random.default_rng(seed).multivariate_normal([0, 0], [[1, rho], [rho, 1]], n)


def skewed(n, seed=0):
    u = np.random.default_rng(seed).uniform(size=(n, 2))
    u[:, 1] = pv.Bicop(pv.BicopFamily.clayton, 0, np.array([[2.0]])).hinv1(u)
    return stats.gamma.ppf(u, 3)


@pytest.fixture(scope="module")
def right():
    return CopulaVB(1).fit(skewed(3000))


@pytest.fixture(scope="module")
def wrong():
    return CopulaVB(1, marginals="normal", copulas="gaussian").fit(skewed(3000))


def test_fit_checks_tell_right_from_wrong(right, wrong):
    rows = skewed(3000)
    assert diagnostics.goodness_of_fit(right, rows).p_value > 0.01
    assert diagnostics.goodness_of_fit(wrong, rows).p_value < 1e-6
    assert diagnostics.flatness(right, rows)["p_value"].min() > 0.01
    assert diagnostics.flatness(wrong, rows)["p_value"].max() < 1e-6


def test_overlapping_clusters_still_give_flat_coordinates():
    rows = np.vstack([normal(1500), normal(1500, -0.8, seed=1) + np.array([1.5, 0])])
    assert diagnostics.flatness(CopulaVB(2).fit(rows), rows)["p_value"].min() > 0.01


def test_held_out_density_favours_the_copula_only_where_it_should(right, wrong):
    assert diagnostics.held_out_comparison(right, skewed(600)).verdict == "copula"
    assert diagnostics.held_out_comparison(wrong, skewed(600)).verdict == "gaussian"
    even = diagnostics.held_out_comparison(right, normal(600))
    assert abs(even.gain) < 0.02
    assert even.gaussian == pytest.approx(-np.log(2 * np.pi * np.e * 0.6), abs=0.1)


def test_the_precheck():
    gaussian = diagnostics.precheck(normal(50_000))
    assert gaussian.verdict == "gaussian"
    assert gaussian.tail_share == pytest.approx(gaussian.gaussian_share, abs=0.03)
    assert diagnostics.precheck(skewed(5000) * [1, -1]).verdict == "copula"
    assert diagnostics.precheck(normal(5000, 0.1)).verdict == "undecided"


def test_joint_extremes_match_claytons_closed_form(right):
    table = diagnostics.joint_extremes(right, skewed(40_000, 1), [0.05], [("lower", "lower")])
    row, truth = table.iloc[0], (2 / 0.05**2 - 1) ** -0.5 / 0.05
    assert row["rows_given"] == 2000
    assert row[["model", "observed"]].tolist() == pytest.approx([truth, truth], abs=0.04)
    assert row["joint"] == pytest.approx(0.05 * truth, rel=0.2)


def test_the_observed_interval_widens_when_rows_repeat(right):
    rows = skewed(1000)
    once, repeated = (
        diagnostics.joint_extreme(right, (1.5, 1.5), X=X) for X in (rows, rows.repeat(20, axis=0))
    )
    wilson = stats.binomtest(once["rows_both"], once["rows_given"]).proportion_ci(0.9, "wilson")
    for found in (once, repeated):
        assert (found["observed_low"], found["observed_high"]) == pytest.approx(wilson, abs=0.02)


def test_the_anomaly_flag_has_its_stated_rate(right):
    labels = diagnostics.label_rows(right, skewed(40_000, 1), anomaly_rate=0.05)
    assert labels["anomaly"].mean() == pytest.approx(0.05, abs=0.012)


def test_a_frames_columns_are_matched_by_name():
    frame = pd.DataFrame(skewed(200) * [1, 9], columns=["a", "b"], index=range(5, 205))
    model = CopulaVB(1).fit(frame)
    labels = diagnostics.label_rows(model, frame[["b", "a"]].assign(note="text"))
    np.testing.assert_array_equal(labels["log_density"], model.score_samples(frame))
    assert labels.index.equals(frame.index)
    with pytest.raises(ValueError, match="no column 'b'"):
        diagnostics.label_rows(model, frame[["a"]])
