"""Conditional CDFs, quantiles and samples, against closed forms and simulation."""

from functools import cache

import numpy as np
import pytest
import pyvinecopulib as pv
from scipy import integrate, stats

from copulavb import CopulaVB, conditional
from copulavb.component import Component, Kind, margin_slots
from copulavb.copulas import ORIENTED
from copulavb.frame import Frame, ScaledAxis
from copulavb.margins import MARGINS
from copulavb.mixture import Mixture
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE

UNITS = Frame((ScaledAxis(0.0, 1.0), ScaledAxis(0.0, 1.0)))


def component(copula, dependence, centre=(0, 0), scale=1.0, margin="normal"):
    parameters = np.zeros(CLUSTER_WIDTH)
    for column in range(2):
        parameters[margin_slots(column)] = centre[column], np.log(scale), 0.3, -0.5
    parameters[DEPENDENCE:] = dependence, 0.2
    return Component(Kind(margin, margin, *copula), parameters)


def mixture(*components, stray=0.0, frame=UNITS):
    return Mixture(frame, components, np.full(len(components), 1 / len(components)), stray)


@pytest.fixture(scope="module")
def varied():
    """Every family, a gap between clusters, a narrow cluster and strays, in odd units."""
    rng, margins = np.random.default_rng(0), list(MARGINS)
    parts = [
        component(copula, rng.normal(), rng.normal(0, 2, 2), 0.7, margins[i % len(margins)])
        for i, copula in enumerate(ORIENTED)
    ]
    narrow = component(("gaussian", False), 0.5, (0.3, 12), 0.002)
    frame = Frame((ScaledAxis(100.0, 7.0), ScaledAxis(-3.0, 0.01)))
    return mixture(*parts, narrow, stray=0.01, frame=frame)


@pytest.mark.parametrize("copula", ORIENTED, ids=str)
@pytest.mark.parametrize("dependence", [-1.4, -0.2, 0.01, 0.7, 2.0])
def test_every_copula_agrees_with_pyvinecopulib(copula, dependence):
    part = component(copula, dependence)
    z = np.random.default_rng(0).normal(0, 1.3, (300, 2))
    # At strong dependence, pyvinecopulib's Frank formula loses digits by cancellation.
    tolerance = 1e-4 if copula[0] == "frank" and dependence == 2 else 1e-6
    for column, h in enumerate((part.bicop().hfunc1, part.bicop().hfunc2)):
        ours = conditional.cdf(mixture(part), z[:, 1 - column], z[:, column], column)
        np.testing.assert_allclose(ours, h(stats.norm.cdf(z)), atol=tolerance)


def test_a_normal_pair_is_exact_twenty_deviations_out():
    part = component(("gaussian", False), 0.6)
    rho, given, p = part.bicop().parameters[0, 0], np.array([-20, 0, 8, 20]), [[1e-9], [0.7]]
    truth = stats.norm.ppf(p, rho * given, np.sqrt(1 - rho**2))
    np.testing.assert_allclose(conditional.quantile(mixture(part), p, given, 0), truth, atol=1e-8)


@pytest.mark.parametrize("column", [0, 1])
def test_the_cdf_integrates_the_joint_density(varied, column):
    given = varied.frame.axes[column].inverse(np.array(0.8))
    y = varied.frame.axes[1 - column].inverse(np.sinh(np.sinh(np.linspace(-3.4, 3.4, 100_001))))
    pairs = np.column_stack([np.full(len(y), given), y])[:, [column, 1 - column]]
    mass = integrate.cumulative_trapezoid(np.exp(varied.log_density(pairs)), y, initial=0)
    ours = conditional.cdf(varied, y[::500], given, column)
    np.testing.assert_allclose(ours, mass[::500] / mass[-1], atol=1e-5)


@pytest.mark.parametrize("column", [0, 1])
def test_quantiles_invert_the_cdf(varied, column):
    given = varied.frame.axes[column].inverse(np.r_[-1e200, -1e6, np.linspace(-14, 14, 57), 0.3])
    p = np.array([1e-9, 1e-4, 0.05, 0.3, 0.5, 0.8, 0.999, 1 - 1e-7])[:, None]
    back = conditional.cdf(varied, conditional.quantile(varied, p, given, column), given, column)
    np.testing.assert_allclose(stats.norm.ppf(back) - stats.norm.ppf(p), 0, atol=1e-5)


def test_a_large_query_agrees_with_small_ones(varied):
    rng = np.random.default_rng(1)
    x, y = varied.sample(60_000, rng)[0].T
    p, some = rng.uniform(size=len(x)), slice(None, None, 50)
    np.testing.assert_allclose(
        conditional.cdf(varied, y, x, 0)[some],
        conditional.cdf(varied, y[some], x[some], 0),
        atol=2e-6,
    )
    for given in (x, np.full(len(x), 103.0)):
        np.testing.assert_allclose(
            conditional.quantile(varied, p, given, 0)[some],
            conditional.quantile(varied, p[some], given[some], 0),
            atol=1e-6,
        )


def test_a_narrow_cluster_is_not_smoothed_away():
    wide, narrow = (("independence", False), 0), (("independence", False), 0, (0.4321, 5), 1e-5)
    given = np.r_[np.linspace(-1, 1, 20_000), 0.4321]
    below = conditional.cdf(mixture(component(*wide), component(*narrow)), 0.0, given, 0)
    assert below[-1] < 1e-4
    assert below[0] == pytest.approx(0.5)


def test_samples_follow_the_cdf_without_strays(varied):
    given = np.array([90.0, 102.1, 115.0])
    draws = conditional.sample(varied, 4000, given, 0, np.random.default_rng(2))
    clusters = Mixture(varied.frame, varied.components, varied.weights, 0.0)
    for u in conditional.cdf(clusters, draws, given, 0).T:
        assert stats.kstest(u, "uniform").pvalue > 0.001


@cache
def truth(n, seed):
    """Two clusters that this package had no part in generating."""
    clayton = pv.Bicop(pv.BicopFamily.clayton, 0, np.array([[3.0]]))
    frank = pv.Bicop(pv.BicopFamily.frank, 0, np.array([[-6.0]]))
    u, v = np.random.default_rng(seed).uniform(size=(2, n // 2, 2))
    first = np.column_stack([stats.gamma.ppf(u[:, 0], 4), stats.norm.ppf(clayton.hinv1(u))])
    second = np.column_stack([stats.norm.ppf(v[:, 0], 6), stats.norm.ppf(frank.hinv1(v), 5)])
    return np.vstack([first, second])


@pytest.fixture(scope="module")
def fitted():
    return CopulaVB(2).fit(truth(6000, 0))


@pytest.mark.parametrize(("column", "given"), [(0, 2.0), (0, 6.0), (1, -1.0), (1, 5.5)])
def test_a_fit_answers_as_simulation_from_the_truth_does(fitted, column, given):
    rows = truth(400_000, 1)
    near = np.sort(rows[np.abs(rows[:, column] - given) < 0.05, 1 - column])
    p = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    below = fitted.conditional_cdf(np.quantile(near, p), given, column)
    np.testing.assert_allclose(below, p, atol=0.04)
    quantiles = fitted.conditional_quantile(p, given, column)
    np.testing.assert_allclose(near.searchsorted(quantiles) / len(near), p, atol=0.04)
    assert stats.ks_2samp(fitted.conditional_sample(5000, given, column), near).statistic < 0.06


def test_pooled_margins_answer_in_the_datas_units():
    rows = truth(2000, 2)
    model = CopulaVB(2, marginals="pooled", copulas="gaussian").fit(rows)
    u = model.conditional_cdf(rows[:300, 1], rows[:300, 0])
    np.testing.assert_allclose(
        model.conditional_quantile(u, rows[:300, 0]), rows[:300, 1], atol=1e-5
    )


def test_shapes(fitted):
    assert isinstance(fitted.conditional_cdf(0, 3), float)
    assert fitted.conditional_cdf([-np.inf, np.inf], 3).tolist() == [0, 1]
    assert fitted.conditional_cdf([], 3).shape == (0,)
    assert fitted.conditional_quantile([[0.1], [0.9]], [2, 3, 4]).shape == (2, 3)
    assert fitted.conditional_sample(1, 3).shape == (1,)
    assert fitted.conditional_sample(7, [2, 3]).shape == (7, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1.0, 0), "above 0 and below 1"),
        ((0.5, [1, np.nan]), "given has NaN in 1 of its 2"),
        ((0.5, np.inf), "finite"),
        ((0.5, "low"), "given must be numbers"),
        ((0.5, 0, 2), "given_column must be 0 or 1"),
        (([0.1, 0.2], [1, 2, 3]), "does not broadcast"),
    ],
)
def test_a_bad_question_is_refused(fitted, arguments, message):
    with pytest.raises(ValueError, match=message):
        fitted.conditional_quantile(*arguments)
