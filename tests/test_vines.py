"""Vines of any structure against pyvinecopulib's."""

import numpy as np
import pytest
import pyvinecopulib as pv
from joints import STRAY_CAP, assert_gradient_is_right, differences, joined, points, problem_of
from known import bicop, random_chain, vinecop
from scipy import special, stats

from copulavb.families.copulas import ORIENTED
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.vine import Edge
from copulavb.numerics.layout import MARGIN_WIDTH, STRAY_LOGIT

some_vines = pytest.mark.parametrize(("columns", "seed"), [(3, 0), (4, 1), (5, 2), (6, 3), (8, 4)])


def random_vine(columns, seed, copulas=ORIENTED):
    """A cluster with standard normal margins, and its vine's structure in pyvinecopulib."""
    rng, structure = np.random.default_rng(seed), pv.RVineStructure.sample(columns, seeds=[seed])
    slots = {(j + 1, frozenset()): j for j in range(columns)}  # by column and those given
    edges, parameters = [], [0.0] * columns * MARGIN_WIDTH
    for tree in range(columns - 1):
        for e in range(columns - 1 - tree):
            *given, second = (structure.struct_array(t, e) for t in range(tree + 1))
            first, given = structure.order[e], frozenset(given)
            copula = copulas[rng.integers(len(copulas))]
            edges.append(Edge(slots[first, given], slots[second, given], *copula))
            parameters += [rng.choice([-1, 1]) * rng.uniform(0.3, 0.9) * 0.5**tree, 0.2]
            slots[first, given | {second}] = len(slots)
            slots[second, given | {first}] = len(slots)
    form = ClusterForm(("normal",) * columns, tuple(edges))
    return Cluster(form, np.array(parameters)), structure


def their_log_density(cluster, structure, y):
    pairs, sizes = map(bicop, cluster.vine.copulas), range(cluster.columns - 1, 0, -1)
    trees = [[next(pairs) for _ in range(size)] for size in sizes]
    vine = pv.Vinecop.from_structure(structure=structure, pair_copulas=trees)
    law = stats.norm(cluster.margins[:, 0], np.exp(cluster.margins[:, 1]))
    return np.log(vine.pdf(law.cdf(y))) + law.logpdf(y).sum(axis=1)


@some_vines
def test_the_density_matches(columns, seed):
    cluster, structure = random_vine(columns, seed)
    y = cluster.sample(300, np.random.default_rng(0)).T
    expected = their_log_density(cluster, structure, y)
    np.testing.assert_allclose(cluster.log_density(points(y)), expected, atol=1e-4)


@some_vines
def test_each_row_s_gradient_matches(columns, seed):
    cluster, structure = random_vine(columns, seed)
    y, (form, theta) = cluster.sample(40, np.random.default_rng(0)).T, joined([cluster])
    theta[STRAY_LOGIT] = -60
    objective = problem_of(y).objective(form, theta)
    expected = differences(
        lambda at: their_log_density(form.split(at)[0], structure, y),
        theta,
        objective.layout.free[0],
    )
    np.testing.assert_allclose(objective.scores(theta), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("shared", [False, True])
def test_a_mixture_s_gradient_matches_finite_differences(shared):
    clusters = [random_vine(5, seed)[0] for seed in ((2, 2, 2) if shared else (2, 5, 6))]
    rng, (form, theta) = np.random.default_rng(0), joined(clusters, shared)
    y = np.hstack([cluster.sample(50, rng) for cluster in clusters]).T
    assert_gradient_is_right(problem_of(y), form, theta + rng.normal(0, 0.05, len(theta)))


def test_a_mixture_s_likelihood_is_the_weighted_sum_with_its_background():
    vines, rng = [random_vine(4, seed) for seed in (0, 1)], np.random.default_rng(0)
    y, weights = rng.normal(0, 0.6, (200, 4)), rng.uniform(0, 2, 200)
    problem, (form, theta) = problem_of(y, weights=weights), joined([v[0] for v in vines])
    theta[:3] = 0, *np.log([0.7, 0.3])
    terms = [*(their_log_density(*vine, y) for vine in vines), problem.rows.extras[1]]
    chances = np.r_[(1 - STRAY_CAP / 2) * np.array([0.7, 0.3]), STRAY_CAP / 2]
    expected = weights @ special.logsumexp(terms, axis=0, b=chances[:, None])
    value = problem.objective(form, theta).likelihood(theta, 0, np.zeros(len(theta)))
    assert value == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("columns", "seed"), [(2, 0), (3, 1), (4, 2), (6, 3)])
def test_drawing_inverts_the_rosenblatt_map(columns, seed):
    cluster = random_chain(columns, seed, depth=columns)
    # pyvinecopulib conditions on the later columns, so give it the same chain from its other end.
    trees = [[pair.flip() or pair for pair in tree[::-1]] for tree in vinecop(cluster).pair_copulas]
    structure = pv.DVineStructure(list(range(columns, 0, -1)))
    theirs = pv.Vinecop.from_structure(structure=structure, pair_copulas=trees)
    innovations = np.random.default_rng(0).normal(size=(columns, 200))
    u = special.ndtr(cluster.vine.draw(innovations)).T
    np.testing.assert_allclose(theirs.rosenblatt(u), special.ndtr(innovations).T, atol=1e-5)


@some_vines
def test_draws_have_the_vine_s_density_by_change_of_variables(columns, seed):
    cluster, structure = random_vine(columns, seed)
    draw, innovations = cluster.vine.draw, np.random.default_rng(0).normal(size=(columns, 50))
    steps = 1e-3 * np.eye(columns)[:, :, None]
    jacobians = np.array([(draw(innovations + h) - draw(innovations - h)) / 2e-3 for h in steps]).T
    ours = stats.norm.logpdf(innovations).sum(axis=0) - np.linalg.slogdet(jacobians)[1]
    expected = their_log_density(cluster, structure, draw(innovations).T)
    np.testing.assert_allclose(ours, expected, atol=2e-3)


@some_vines
def test_a_gaussian_vine_is_the_normal_law_of_its_correlation(columns, seed):
    cluster, _ = random_vine(columns, seed, [("gaussian", False)] * 3 + [("independence", False)])
    y = cluster.sample(50, np.random.default_rng(0)).T
    expected = stats.multivariate_normal(cov=cluster.vine.correlation).logpdf(y)
    np.testing.assert_allclose(cluster.log_density(points(y)), expected, atol=1e-6)
    np.testing.assert_allclose(cluster.vine.correlation.diagonal(), 1)
