"""The ELBO is a complete bound: normalised priors, and just under the evidence."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from copulavb import CopulaVB
from copulavb.component import Kind
from copulavb.inference.choices import Choices
from copulavb.inference.objective import Objective, Problem
from copulavb.inference.optimiser import ascend
from copulavb.inference.posterior import refine
from copulavb.inference.preparing import prepare
from copulavb.inference.rows import Rows
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE

NO_ROWS = Rows(np.empty((2, 0)), np.empty(0))


def log_integral(objective, gaussian, draws=20_000):
    """By importance sampling from a Student t that is wider than the Gaussian."""
    size = len(gaussian.free)
    proposal = stats.multivariate_t(np.zeros(size), 1.3 * np.eye(size), df=6, seed=0)
    standard = proposal.rvs(draws)
    joint = np.array(
        [objective(theta.clip(-300, 300), 0)[0] for theta in gaussian.points(standard)]
    )
    weights = joint - proposal.logpdf(standard) + np.linalg.slogdet(gaussian.root)[1]
    return special.logsumexp(weights[np.isfinite(weights)]) - np.log(draws)


def refined(rows, kinds, start):
    problem = Problem(rows, Choices(kinds[0][:1], (kinds[0][2:],)), 0.05)
    objective = Objective(problem, kinds)
    return objective, refine(problem, None, ascend(objective, start, 200, 1e-6), 200, 1e-3)


def two_blobs(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2)) @ [[1, 0.6], [0, 0.8]]
    X[::2] += 6, -3
    return X


def test_the_prior_over_families_sums_to_one():
    choices = Choices(("normal", "box-cox", "peaked"), (("gaussian", False), ("gumbel", True)))
    kinds = [Kind(a, b, *c) for a, b, c in product(*[choices.margins] * 2, choices.copulas)]
    total = special.logsumexp([choices.log_prior(pair) for pair in product(kinds, repeat=2)])
    assert total == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    "kinds",
    [
        (Kind("johnson-su", "johnson-su", "student"),),
        (Kind("normal", "normal", "gaussian"),) * 2,
        (Kind("pooled", "pooled", "frank"),) * 3,
    ],
)
def test_the_prior_over_parameters_integrates_to_one(kinds):
    objective, result = refined(NO_ROWS, kinds, np.zeros(len(kinds) * CLUSTER_WIDTH + 1))
    relabellings = special.gammaln(len(kinds) + 1)
    assert log_integral(objective, result.gaussian) == pytest.approx(relabellings, abs=0.08)
    assert -1.5 < result.trace[-1] < 0  # identical clusters earn no log K!


@pytest.mark.parametrize(
    "kind", [Kind("normal", "normal", "gaussian"), Kind("box-cox", "box-cox", "gumbel")]
)
def test_the_elbo_sits_just_under_the_evidence(kind):
    start = np.zeros(2 * CLUSTER_WIDTH + 1)
    start[[1, 5, 12, 16]] = -1, 1, 1, -1
    start[DEPENDENCE::CLUSTER_WIDTH] = 0.3
    objective, result = refined(prepare(two_blobs(200), None)[1], (kind, kind), start)
    assert 0 < log_integral(objective, result.gaussian) - result.trace[-1] < 1


def test_the_estimator_s_elbo_is_in_the_data_s_units():
    X = two_blobs(400)
    model = CopulaVB(2, marginals="normal", copulas="gaussian").fit(X)
    # A bound lies under the best likelihood by about BIC's penalty.
    penalty = model.n_parameters_ * np.log(len(X)) / 2
    assert 0.7 * penalty < model.log_likelihood(X) - model.elbo_ < 1.4 * penalty


@pytest.mark.parametrize("rows", [60, 1000, 30_000])
def test_the_elbo_never_falls(rows):
    X = two_blobs(rows) + np.random.default_rng(1).standard_t(3, (rows, 2))
    trace = CopulaVB(2, tol=1e-3).fit(X).elbo_trace_
    assert len(trace) > 1
    assert (np.diff(trace) >= 0).all()
