"""Cells that are intervals, half-lines or missing, against exact probabilities."""

import numpy as np
import pytest
from joints import assert_gradient_is_right, joined, problem_of
from known import bicop, chain
from scipy import special, stats

from copulavb.families.copulas import ORIENTED
from copulavb.model.column import Cells

every_copula = pytest.mark.parametrize("copula", ORIENTED, ids=str)
both_signs = pytest.mark.parametrize("dependence", [-0.4, 0.7])
EDGES = np.array([-np.inf, -1.5, -0.5, -0.25, 0.5, 1.5, np.inf])


def grid(columns):
    """The low and the high ends of every cell of the grid, with a row for each column."""
    places = np.indices([len(EDGES) - 1] * columns).reshape(columns, -1)
    return EDGES[places], EDGES[places + 1]


def uniform(*z):
    return special.ndtr(np.column_stack(z))


def assert_close_masses(cluster, low, high, exact):
    """A broad cell is averaged over points, so it is near with few and nearer with many."""
    for count, error in ((64, 0.03), (4096, 0.005)):
        ours = np.exp(cluster.log_density(Cells.between(low, high), count))
        assert np.abs(ours - exact).sum() < error * exact.sum()


@every_copula
@both_signs
def test_two_intervals_have_their_rectangle_s_probability(copula, dependence):
    cluster, (low, high) = chain([[(*copula, dependence)]]), grid(2)
    cdf = bicop(cluster.vine.copulas[0]).cdf
    exact = cdf(uniform(*high)) + cdf(uniform(*low))
    exact -= cdf(uniform(low[0], high[1])) + cdf(uniform(high[0], low[1]))
    assert_close_masses(cluster, low, high, exact)


@every_copula
@both_signs
def test_a_point_and_an_interval_have_a_difference_of_conditionals(copula, dependence):
    cluster, (low, high) = chain([[(*copula, dependence)]]), grid(2)
    low[0] = high[0] = low[0].clip(-2.2)
    h = bicop(cluster.vine.copulas[0]).hfunc1
    exact = stats.norm.pdf(low[0]) * (h(uniform(*high)) - h(uniform(*low)))
    assert_close_masses(cluster, low, high, exact)


def gaussian_chain():
    trees = [[("gaussian", False, 0.7), ("gaussian", False, -0.4)], [("gaussian", False, 0.3)]]
    cluster = chain(trees)
    a, b, partial = (np.sin(np.pi / 2 * pair.tau) for pair in cluster.vine.copulas)
    c = a * b + partial * np.sqrt((1 - a * a) * (1 - b * b))
    return cluster, np.array([[1, a, c], [a, 1, b], [c, b, 1]])


def test_three_intervals_have_their_box_s_probability():
    (cluster, correlation), (low, high) = gaussian_chain(), (ends[:, ::5] for ends in grid(3))
    law = stats.multivariate_normal(cov=correlation, seed=0, abseps=1e-6)
    assert_close_masses(cluster, low, high, law.cdf(high.T, lower_limit=low.T))


@pytest.mark.parametrize("seen", [[0], [1], [0, 1], [0, 2], [1, 2]], ids=str)
def test_missing_cells_leave_the_normal_law_of_the_others(seen):
    cluster, correlation = gaussian_chain()
    y, known = cluster.sample(50, np.random.default_rng(0)), np.isin(range(3), seen)[:, None]
    cells = Cells.between(np.where(known, y, -np.inf), np.where(known, y, np.inf))
    expected = stats.multivariate_normal(cov=correlation[np.ix_(seen, seen)]).logpdf(y[seen].T)
    np.testing.assert_allclose(cluster.log_density(cells), expected, atol=1e-6)


@every_copula
def test_a_missing_middle_column_is_integrated_out(copula):
    cluster = chain([[(*copula, 0.7), (*copula, -0.5)]])
    (first, second), y = (
        map(bicop, cluster.vine.copulas),
        cluster.sample(40, np.random.default_rng(0)),
    )
    z, low, high = np.linspace(-6, 6, 601), y.copy(), y.copy()
    exact = [
        first.pdf(uniform(a + 0 * z, z)) * second.pdf(uniform(z, c + 0 * z)) @ stats.norm.pdf(z)
        for a, _, c in y.T
    ]
    low[1], high[1] = -np.inf, np.inf
    assert_close_masses(cluster, low, high, 0.02 * stats.norm.pdf(y[::2]).prod(axis=0) * exact)


@every_copula
def test_gradient_matches_finite_differences_on_every_kind_of_cell(copula):
    trees = [[(*copula, 0.6), (*copula, -0.5)], [("gaussian", False, 0.3)]]
    clusters = [chain(trees, ["burr", "johnson-su", "box-cox"], centre) for centre in (0, 1)]
    y = np.hstack([c.sample(70, np.random.default_rng(0)) for c in clusters])
    low, high = y.copy(), y.copy()
    low[0], high[0] = np.floor(y[0]), np.floor(y[0]) + 1
    low[1, y[1] < 0], high[1, y[1] < 0] = -np.inf, 0
    low[2, ::3], high[2, ::3] = -np.inf, np.inf
    assert_gradient_is_right(problem_of(y.T, Cells.between(low, high)), *joined(clusters))
