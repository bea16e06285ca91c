"""Every family against pyvinecopulib, scipy, quadrature and finite differences."""

import numba
import numpy as np
import pytest
from scipy import integrate, special, stats

from copulavb.component import Component, Kind, margin_slots
from copulavb.copulas import ORIENTED
from copulavb.frame import Frame, ScaledAxis
from copulavb.inference.choices import Choices
from copulavb.inference.objective import Objective, Problem
from copulavb.inference.preparing import prepare
from copulavb.margins import FLEXIBLE, MARGINS
from copulavb.margins.pooled import KernelAxis
from copulavb.mixture import Mixture
from copulavb.numerics import elementary
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE

UNITS = Frame((ScaledAxis(0.0, 1.0), ScaledAxis(0.0, 1.0)))
every_copula = pytest.mark.parametrize("copula", ORIENTED, ids=str)
every_flexible_margin = pytest.mark.parametrize("family", FLEXIBLE, ids=lambda f: f.name)


def standard(copula, dependence, shape=0.0):
    """A component with standard normal margins."""
    parameters = np.zeros(CLUSTER_WIDTH)
    parameters[DEPENDENCE:] = dependence, shape
    return Component(Kind("normal", "normal", *copula), parameters)


def log_copula(component, z):
    mixture = Mixture(UNITS, (component,), np.ones(1), 1e-300)
    return mixture.log_density(z) - stats.norm.logpdf(z).sum(axis=1)


def test_elementary_functions_match_the_c_library():
    @numba.njit
    def ours(x):
        return (
            elementary.exp(20 * x),
            elementary.expm1(x * 1e-3),
            elementary.log(np.exp(20 * x)),
            elementary.log1p(abs(x) / 30),
            elementary.minus_log_normal_cdf(x)[0],
        )

    x = np.linspace(-30, 30, 2000)
    expected = (
        np.exp(20 * x),
        np.expm1(x * 1e-3),
        20 * x,
        np.log1p(abs(x) / 30),
        -special.log_ndtr(x),
    )
    np.testing.assert_allclose(np.array([ours(value) for value in x]).T, expected, rtol=2e-12)


@every_copula
@pytest.mark.parametrize("dependence", [-1.2, -0.3, 0.05, 0.7, 1.5])
@pytest.mark.parametrize("shape", [-2.0, 0.0, 2.0])
def test_copula_density_matches_pyvinecopulib(copula, dependence, shape):
    component = standard(copula, dependence, shape)
    z = component.sample(300, np.random.default_rng(0)).T
    expected = np.log(component.bicop().pdf(special.ndtr(z)))
    np.testing.assert_allclose(log_copula(component, z), expected, atol=1e-4)


@every_copula
@pytest.mark.parametrize("dependence", [-3.0, -0.5, 0.2, 1.0, 20.0])
def test_dependence_is_tau_in_every_family(copula, dependence):
    cap = ORIENTED[copula].family.tau_cap
    tau = standard(copula, dependence).bicop().tau
    assert tau == pytest.approx(cap * np.tanh(dependence), abs=1e-4)


def test_all_four_rotations_exist():
    rotations = {
        standard(("clayton", reflected), dependence).bicop().rotation
        for reflected in (False, True)
        for dependence in (-1, 1)
    }
    assert rotations == {0, 90, 180, 270}


def test_clayton_is_exact_far_past_any_clipping_of_u():
    component = standard(("clayton", False), 0.8)
    theta, z = component.bicop().parameters[0, 0], np.array([[-12.0, -12.0], [-20.0, -20.0]])
    # On the diagonal, as u falls, c tends to (1 + theta) 2^(-2 - 1/theta) / u.
    expected = np.log1p(theta) - (2 + 1 / theta) * np.log(2) - special.log_ndtr(z[:, 0])
    np.testing.assert_allclose(log_copula(component, z), expected, rtol=1e-10)


@every_copula
def test_the_strongest_dependence_is_finite_in_every_corner(copula):
    z = np.array([(a, b) for a in (-40, -8, 0, 8, 40) for b in (-40, -8, 0, 8, 40)], dtype=float)
    for dependence in (-25.0, 2.9, 25.0):
        mixture = Mixture(UNITS, (standard(copula, dependence, 25.0),), np.ones(1), 1e-3)
        assert np.isfinite(mixture.log_density(z)).all()
        assert (mixture.responsibilities(z) == 1).all()


@pytest.mark.parametrize("copula", [c for c in ORIENTED if c[0] != "student"], ids=str)
@pytest.mark.parametrize("dependence", [-1e-3, -1e-9, 0.0, 1e-5, 1e-3])
def test_copulas_tend_smoothly_to_independence(copula, dependence):
    z = np.random.default_rng(0).uniform(-2, 2, (200, 2))
    assert abs(log_copula(standard(copula, dependence), z)).max() < 40 * max(abs(dependence), 1e-6)


@every_copula
@pytest.mark.parametrize("margin", MARGINS)
def test_gradient_matches_finite_differences(copula, margin):
    rng = np.random.default_rng(1)
    rows = prepare(rng.standard_t(5, (150, 2)), None)[1]
    problem = Problem(rows, Choices(tuple(MARGINS), tuple(ORIENTED)), 0.05)
    theta = rng.normal(0, 0.4, 2 * CLUSTER_WIDTH + 1)
    theta[DEPENDENCE::CLUSTER_WIDTH] = 0.6, -0.4
    for only in (-1, 1):
        objective = Objective(problem, (Kind(margin, margin, *copula),) * 2, only)
        steps = 1e-6 * np.eye(len(theta))[objective.free]
        expected = [(objective(theta + h)[0] - objective(theta - h)[0]) / 2e-6 for h in steps]
        np.testing.assert_allclose(objective(theta)[1], expected, atol=1e-5, rtol=1e-5)


@every_flexible_margin
@pytest.mark.parametrize("shapes", [(0.0, 0.0), (0.9, -1.0), (-1.2, 0.3)])
def test_margin_integrates_to_one_and_inverts(family, shapes):
    parameters = np.zeros(CLUSTER_WIDTH)
    parameters[margin_slots(0)] = 0.3, -0.5, *shapes
    component = Component(Kind(family.name, "normal", "gaussian"), parameters)
    y = np.sinh(np.linspace(-14, 14, 400_001))
    z, slope = component.scores(0, y)
    assert integrate.trapezoid(stats.norm.pdf(z) * slope, y) == pytest.approx(1, abs=1e-5)
    wanted = np.linspace(-9, 9, 101)
    np.testing.assert_allclose(
        component.scores(0, component.values(0, wanted))[0], wanted, atol=1e-8
    )


def test_johnson_su_is_scipys():
    skew, tail = 0.7, 0.5
    y, scale = np.linspace(-4, 20, 50), 1 / (tail * np.cosh(skew))
    z, _ = MARGINS["johnson-su"].scores(y, np.array([skew, np.log(tail)]))
    law = stats.johnsonsu(-skew / tail, 1 / tail, loc=-np.sinh(skew) * scale, scale=scale)
    np.testing.assert_allclose(special.ndtr(z), law.cdf(y), rtol=1e-9)


@pytest.mark.parametrize("factor", [1.0, 0.7])
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_pooled_margin_is_the_kernel_estimate(kernel, factor):
    x = np.random.default_rng(0).gamma(3, size=400)
    bandwidth = factor * x.std(ddof=1) * (4 / (3 * len(x))) ** 0.2
    t = (x[:, None] - x) / bandwidth
    bumps = stats.norm.pdf(t) if kernel == "gaussian" else 0.75 * (1 - t**2 / 5).clip(0) / 5**0.5
    axis = KernelAxis.fit(x, kernel, factor)
    z, log_slope = axis.forward(x)
    np.testing.assert_allclose(
        stats.norm.logpdf(z) + log_slope, np.log(bumps.mean(axis=1) / bandwidth), atol=0.01
    )
    np.testing.assert_allclose(axis.inverse(z), x, atol=1e-8)


@pytest.mark.parametrize("z", [-3.0, -5.0, -7.0])
def test_the_background_does_not_dilute_far_tails(z):
    clayton, independent = standard(("clayton", False), 0.8), standard(("independence", False), 0)
    for component, second, expected in [
        (clayton, z, clayton.bicop().taildep[0, 0]),
        (independent, 0.0, 0.5),
    ]:
        mixture = Mixture(UNITS, (component,), np.ones(1), 1e-3)
        both, first = mixture.corner(np.array([[z, second]]), ("lower", "lower"))
        assert both / first == pytest.approx(expected, abs=2e-3)
