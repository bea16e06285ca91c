"""The chain's passes and gradient against brute force, finite differences and hmmlearn."""

from itertools import product

import numpy as np
import pytest
from joints import assert_gradient_is_right, differences, joined, log_background, problem_of
from known import chain
from scipy import special, stats

from copulavb.inference.objective import transitions_of, weights_of
from copulavb.model.chain import Passage, sequence_starts, stationary, walk
from copulavb.model.column import Cells
from copulavb.numerics.layout import STRAY_LOGIT

INITIAL = np.array([0.5, 0.2, 0.3])
MOVES = np.array([[0.8, 0.15, 0.05], [0.3, 0.6, 0.1], [0.02, 0.28, 0.7]])
some_lengths = pytest.mark.parametrize("lengths", [[6], [2, 1, 3]], ids=str)


def every_path(log_emissions, starts, initial=INITIAL, moves=MOVES):
    """Each sequence of states, and the log of its joint density with the rows."""
    paths = np.array(list(product(range(len(initial)), repeat=len(starts))))
    steps = np.where(starts, initial[paths], moves[np.roll(paths, 1, axis=1), paths])
    return paths, (np.log(steps) + log_emissions[paths, np.arange(len(starts))]).sum(axis=1)


def state_shares(paths, log_joint):
    return np.einsum("p,ptk->kt", special.softmax(log_joint), np.eye(3)[paths])


@some_lengths
def test_the_passes_match_a_sum_over_every_path(lengths):
    emissions, starts = np.random.default_rng(0).normal(-900, 2, (3, 6)), sequence_starts(lengths)
    passage = Passage(emissions, starts, INITIAL, MOVES)
    for t in range(6):
        paths, log_joint = every_path(emissions[:, : t + 1], starts[: t + 1])
        assert passage.log_density[: t + 1].sum() == pytest.approx(
            special.logsumexp(log_joint), 1e-12
        )
        np.testing.assert_allclose(passage.filtered[:, t], state_shares(paths, log_joint)[:, t])
        unseen = log_joint - emissions[paths[:, t], t]
        np.testing.assert_allclose(passage.predicted[:, t], state_shares(paths, unseen)[:, t])
    np.testing.assert_allclose(passage.smoothed, state_shares(paths, log_joint))
    moves = np.zeros((3, 3))
    for t in np.flatnonzero(~starts):
        np.add.at(moves, (paths[:, t - 1], paths[:, t]), special.softmax(log_joint))
        others = state_shares(paths, log_joint - emissions[paths[:, t], t])[:, t]
        np.testing.assert_allclose(passage.left_out[:, t] / passage.left_out[:, t].sum(), others)
    np.testing.assert_allclose(passage.moves, moves)


def regimes(rows):
    """Three Gaussian regimes with a random chain, and some rows."""
    rng = np.random.default_rng(0)
    clusters = [chain([[("gaussian", False, 0.4 * k)]], centre=k) for k in (-1, 0, 1)]
    form, theta = joined(clusters, memory=True)
    return form, theta + rng.normal(0, 0.3, len(theta)), rng.normal(0, 1.5, (rows, 2))


def normal_laws(form, theta):
    for cluster in form.split(theta):
        rho, scale = np.sin(np.pi / 2 * cluster.vine.copulas[0].tau), np.exp(cluster.margins[:, 1])
        covariance = np.outer(scale, scale) * [[1, rho], [rho, 1]]
        yield stats.multivariate_normal(cluster.margins[:, 0], covariance)


def assert_likelihood_is(expected, problem, form, theta):
    """In value and in gradient."""
    objective = problem.objective(form, theta)
    places = objective.layout.free[0]
    gradient = np.zeros(len(places))
    assert objective.likelihood(theta, 1, gradient) == pytest.approx(expected(theta), abs=1e-8)
    np.testing.assert_allclose(gradient, differences(expected, theta, places), atol=1e-5)


@some_lengths
def test_the_likelihood_and_its_gradient_match_brute_force(lengths):
    (form, theta, y), starts = regimes(6), sequence_starts(lengths)
    problem = problem_of(y, starts=starts)

    def brute_force(at):
        stray, own = problem.stray(at), np.array([law.pdf(y) for law in normal_laws(form, at)])
        emissions = np.log((1 - stray) * own + stray * np.exp(log_background(y)))
        chances = weights_of(form, at), transitions_of(form, at)
        return special.logsumexp(every_path(emissions, starts, *chances)[1])

    assert_likelihood_is(brute_force, problem, form, theta)


def test_the_likelihood_its_gradient_and_the_states_match_hmmlearn():
    hmm = pytest.importorskip("hmmlearn.hmm")
    (form, theta, y), lengths = regimes(500), [300, 1, 199]
    theta[STRAY_LOGIT] = -80

    def theirs(at):
        model, laws = hmm.GaussianHMM(3, "full"), list(normal_laws(form, at))
        model.startprob_, model.transmat_ = weights_of(form, at), transitions_of(form, at)
        model.means_, model.covars_ = np.array([n.mean for n in laws]), [n.cov for n in laws]
        return model

    problem = problem_of(y, starts=sequence_starts(lengths))
    assert_likelihood_is(lambda at: theirs(at).score(y, lengths), problem, form, theta)
    shares = problem.objective(form, theta).shares(theta)[:-1]
    np.testing.assert_allclose(shares.T, theirs(theta).predict_proba(y, lengths), atol=1e-9)


@pytest.mark.parametrize("rows", [200, 5000])
def test_the_log_joint_s_gradient_matches_finite_differences_on_rounded_rows(rows):
    rng = np.random.default_rng(0)
    clusters = [chain([[(name, False, 0.5)]], ["peaked", "burr"]) for name in ("student", "gumbel")]
    (form, theta), y = joined(clusters, memory=True), rng.normal(size=(rows, 2))
    cells = Cells.between([y[:, 0], np.floor(y[:, 1])], [y[:, 0], np.ceil(y[:, 1])])
    problem = problem_of(y, cells, starts=sequence_starts([50, rows - 50]))
    assert_gradient_is_right(problem, form, theta + rng.normal(0, 0.3, len(theta)))


def test_a_walk_moves_as_the_chain_says_and_settles_in_its_stationary_shares():
    states, moves = walk(INITIAL, MOVES, 200_000, np.random.default_rng(0)), np.zeros((3, 3))
    np.add.at(moves, (states[:-1], states[1:]), 1)
    np.testing.assert_allclose(moves / moves.sum(axis=1, keepdims=True), MOVES, atol=0.01)
    np.testing.assert_allclose(stationary(MOVES), np.linalg.matrix_power(MOVES, 500)[0])
