"""Value-at-risk, expected shortfall and the backtest, against closed forms and simulation."""

import numpy as np
import pandas as pd
import pytest
from known import INDEPENDENT, Known, chain, known, mixture, random_chain, simulate
from scipy import optimize, stats

from copulavb.diagnostics import risk
from copulavb.model.column import Column
from copulavb.model.grid import Grid
from copulavb.model.scale import Scale

NORMAL = stats.norm
PLAIN = chain([[INDEPENDENT]])
MOVES = np.array([[0.97, 0.03], [0.1, 0.9]])
REGIMES = known(PLAIN, chain([[INDEPENDENT]], scale=3.0), weights=[0.6, 0.4], transitions=MOVES)


@pytest.mark.parametrize("level", [0.9, 0.99, 0.9999])
def test_a_normal_portfolio_has_its_closed_forms(level):
    cluster = chain([[("gaussian", False, 0.5)]], centre=(1, -2), scale=(1, 3))
    rho, z = cluster.vine.copulas[0].natural[0], NORMAL.ppf(level)
    mean, sd = -(2 * 1 + -1 * -2), np.sqrt(4 + 9 - 2 * 2 * 3 * rho)
    model = known(cluster, names=["a", "b"])
    assert risk.value_at_risk(model, [2, -1], level) == pytest.approx(mean + sd * z, abs=0.004 * sd)
    shortfall = risk.expected_shortfall(model, pd.Series({"b": -1, "a": 2}), level)
    assert shortfall == pytest.approx(mean + sd * NORMAL.pdf(z) / (1 - level), abs=0.004 * sd)


@pytest.mark.parametrize("width", [5, 20])
def test_a_vine_agrees_with_simulation(width):
    cluster, weights = random_chain(width, 1), np.linspace(-0.5, 2, width)
    losses = np.sort(-simulate(cluster, 40_000) @ weights)
    model = Known([mixture(cluster)] * 8)
    assert risk.value_at_risk(model, weights, 0.975) == pytest.approx(losses[-1000], rel=0.02)
    assert risk.expected_shortfall(model, weights, 0.975) == pytest.approx(
        losses[-1000:].mean(), rel=0.02
    )


def test_strays_on_a_log_scale_leave_the_shortfall_sane():
    columns = [Column(Scale("log", (0.0,), 1e-9, np.log(2e9)))] * 2
    truth = np.exp(0.5) * NORMAL.sf(NORMAL.ppf(0.99) - 1) / 0.01
    clean, strayed = (known(PLAIN, columns=columns, stray=stray) for stray in (1e-300, 1e-3))
    assert risk.expected_shortfall(clean, {0: -1}) == pytest.approx(truth, rel=0.005)
    assert truth < risk.expected_shortfall(strayed, {0: -1}) < 1.1 * truth
    limit = risk.value_at_risk(strayed, {0: -1})
    assert strayed.probability({0: (limit, None)}) == pytest.approx(0.01, rel=0.01)


def test_whole_numbers_have_a_whole_value_at_risk():
    model = known(PLAIN, columns=[Column(Scale(), Grid(1.0), coarse=True)] * 2)
    assert risk.value_at_risk(model, {0: -1}) == 2
    beyond = NORMAL.sf([2.5, 3.5]).sum()
    assert risk.expected_shortfall(model, {0: -1}) == pytest.approx(2 + beyond / 0.01, rel=0.005)


@pytest.fixture(scope="module")
def series():
    return REGIMES.predictive_.sample(4000, np.random.default_rng(0))[0]


def test_each_row_is_judged_from_earlier_rows_alone(series):
    ours, ahead = risk.value_at_risk(REGIMES, [1, 0], X=series[:60]), np.array([0.6, 0.4])
    for row, answer in zip(series, ours, strict=False):
        truth = optimize.brentq(lambda v, w: w @ NORMAL.sf(v, scale=[1, 3]) - 0.01, 0, 9, (ahead,))
        assert answer == pytest.approx(truth, rel=0.004)
        seen = ahead * NORMAL.pdf(row[:, None], scale=[1, 3]).prod(axis=0)
        ahead = seen / seen.sum() @ MOVES
    changed = np.vstack([series[:29], np.full((31, 2), 50.0)])
    for measure in (risk.value_at_risk, risk.expected_shortfall):
        before, after = (measure(REGIMES, [1, 1], X=X) for X in (series[:60], changed))
        np.testing.assert_array_equal(before[:30], after[:30])
    assert risk.value_at_risk(REGIMES, [1, 0], X=series[:60], lengths=[40, 20])[40] == ours[0]


def test_a_backtest_passes_the_truth_and_fails_a_model_without_memory(series):
    right = risk.backtest(REGIMES, [1, 1], series, 0.95)
    assert min(right.kupiec_p, right.christoffersen_p) > 0.05
    forgetful = known(*REGIMES.predictive_.mixtures[0].clusters, weights=[10 / 13, 3 / 13])
    wrong = risk.backtest(forgetful, [1, 1], series, 0.95)
    assert wrong.christoffersen_p < 0.001
    assert wrong.quantile_loss > 1.1 * right.quantile_loss


def test_a_backtest_counts_by_the_textbook():
    X = np.zeros((101, 2))
    X[[10, 11, 12, 50, 80], 0], X[100, 0], X[:, 1] = -4, np.nan, np.nan
    found = risk.backtest(known(PLAIN), [1, 0], X)
    assert (found.rows, found.breaches, found.rate) == (100, 5, 0.05)
    tests = {"lambda_": "log-likelihood"}
    assert found.kupiec_p == pytest.approx(stats.power_divergence([5, 95], [1, 99], **tests).pvalue)
    runs = stats.chi2_contingency([[91, 3], [3, 2]], correction=False, **tests)
    assert found.christoffersen_p == pytest.approx(runs.pvalue)
    limit = NORMAL.ppf(0.99)
    assert found.quantile_loss == pytest.approx(
        0.95 * 0.01 * limit + 0.05 * 0.99 * (4 - limit), rel=0.003
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3],), "each of the model's 2 columns"),
        (({"x": 1},), "no column 'x'"),
        (([0, 0],), "not all zero"),
        (([1, np.nan],), "NaN"),
        (([1, 1], 99), "level must be"),
        (([1, 1], 0.99, np.zeros((5, 2)), [2, 2]), "add up to 4, but X has 5"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        risk.value_at_risk(REGIMES, *arguments)
