"""Every copula family against pyvinecopulib, quadrature and finite differences."""

import numpy as np
import pytest
from joints import assert_gradient_is_right, joined, points, problem_of
from known import bicop, chain
from scipy import integrate, special, stats

from copulavb.families.copulas import COPULAS, ORIENTED

DEPENDENT = [copula for copula in ORIENTED if copula[0] != "independence"]
every_copula = pytest.mark.parametrize("copula", DEPENDENT, ids=str)


def standard(copula, dependence, shape=0.0):
    """A cluster of two standard normal columns, and its copula."""
    cluster = chain([[(*copula, dependence)]])
    cluster.parameters[-1] = shape
    return cluster, cluster.vine.copulas[0]


def log_copula(cluster, z):
    return cluster.log_density(points(z)) - stats.norm.logpdf(z).sum(axis=1)


@every_copula
@pytest.mark.parametrize("dependence", [-1.2, -0.3, 0.05, 0.7, 1.5])
def test_density_and_conditionals_match_pyvinecopulib(copula, dependence):
    for shape in (-2.0, 0.0, 2.0):
        cluster, pair = standard(copula, dependence, shape)
        z, truth = cluster.sample(300, np.random.default_rng(0)), bicop(pair)
        u = special.ndtr(z.T)
        np.testing.assert_allclose(log_copula(cluster, z.T), np.log(truth.pdf(u)), atol=1e-4)
        for side, h in enumerate((truth.hfunc2, truth.hfunc1)):
            score = pair.conditional(side, z[side], z[1 - side])[0]
            np.testing.assert_allclose(special.ndtr(score), h(u), atol=1e-5)


@every_copula
@pytest.mark.parametrize("dependence", [-1.0, 0.4])
@pytest.mark.parametrize("side", [0, 1])
def test_a_conditional_is_the_integral_of_the_density_and_inverts(copula, dependence, side):
    (cluster, pair), z = standard(copula, dependence), np.linspace(-10, 10, 8001)
    for given in (-4.0, 0.3, 3.0):
        other = np.full(len(z), given)
        rows = np.column_stack([z, other][:: 1 - 2 * side])
        density = np.exp(log_copula(cluster, rows)) * stats.norm.pdf(z)
        score, slope = pair.conditional(side, z, other)
        cdf = integrate.cumulative_simpson(density, x=z, initial=0)
        np.testing.assert_allclose(special.ndtr(score), cdf, atol=2e-5)
        np.testing.assert_allclose(stats.norm.pdf(score) * slope, density, atol=1e-4)
        inner = np.abs(score) < 6
        if side == 1:  # the column that is drawn second
            drawn = cluster.vine.draw(np.array([other, score])[:, inner])
            np.testing.assert_allclose(drawn[1], z[inner], 0, 1e-5)


@every_copula
@pytest.mark.parametrize("dependence", [-3.0, -0.5, 0.2, 1.0, 20.0])
def test_tau_and_tail_dependence_match_pyvinecopulib(copula, dependence):
    pair = standard(copula, dependence)[1]
    assert pair.tau == pytest.approx(bicop(pair).tau, abs=1e-4)
    assert pair.tau == pytest.approx(COPULAS[copula[0]].tau_cap * np.tanh(dependence))
    np.testing.assert_allclose(pair.tails, bicop(pair).taildep, atol=1e-6)


def test_all_four_rotations_exist():
    pairs = (standard(("clayton", turn), sign)[1] for turn in (False, True) for sign in (-1, 1))
    assert {pair.rotation for pair in pairs} == {0, 90, 180, 270}


def test_clayton_is_exact_far_past_any_clipping_of_u():
    cluster, pair = standard(("clayton", False), 0.8)
    (theta,), z = pair.natural, np.array([[-12.0, -12.0], [-20.0, -20.0]])
    # On the diagonal, as u falls, c tends to (1 + theta) 2^(-2 - 1/theta) / u.
    expected = np.log1p(theta) - (2 + 1 / theta) * np.log(2) - special.log_ndtr(z[:, 0])
    np.testing.assert_allclose(log_copula(cluster, z), expected, rtol=1e-10)


@every_copula
@pytest.mark.parametrize("dependence", [-25.0, 2.9, 25.0])
def test_the_strongest_dependence_is_finite_in_every_corner(copula, dependence):
    z = np.array([(a, b) for a in (-40, -8, 0, 8, 40) for b in (-40, -8, 0, 8, 40)], dtype=float)
    cluster, pair = standard(copula, dependence, 25.0)
    assert np.isfinite(cluster.log_density(points(z))).all()
    assert np.isfinite(pair.conditional(0, *z.T)).all()


@pytest.mark.parametrize("copula", [c for c in DEPENDENT if c[0] != "student"], ids=str)
@pytest.mark.parametrize("dependence", [-1e-3, -1e-9, 0.0, 1e-5, 1e-3])
def test_copulas_tend_smoothly_to_independence(copula, dependence):
    z, (cluster, pair) = (
        np.random.default_rng(0).uniform(-2, 2, (200, 2)),
        standard(copula, dependence),
    )
    limit = 40 * max(abs(dependence), 1e-6)
    assert abs(log_copula(cluster, z)).max() < limit
    assert abs(pair.conditional(0, *z.T)[0] - z[:, 0]).max() < limit


@every_copula
def test_gradient_matches_finite_differences_in_both_trees(copula):
    clusters = [
        chain([[(*copula, 0.6 * sign), (*copula, -0.4)], [(*copula, 0.3 * sign)]], centre=sign)
        for sign in (1, -1)
    ]
    y = np.hstack([c.sample(75, np.random.default_rng(1)) for c in clusters]).T
    assert_gradient_is_right(problem_of(y), *joined(clusters))
