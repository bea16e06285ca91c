"""The ELBO is a complete bound: normalised priors, and just under the evidence."""

from itertools import product

import numpy as np
import pytest
from joints import joined, problem_of
from known import chain
from samples import ARTICLE_2, cluster, fit_soundly, groups
from scipy import special, stats
from sklearn.exceptions import ConvergenceWarning

from copulavb import CopulaVB
from copulavb.benchmark.data.synthetic import declared_scenario
from copulavb.inference.form import Choices, Form
from copulavb.inference.optimiser import ascend
from copulavb.inference.posterior.variational import refine
from copulavb.model.cluster import ClusterForm
from copulavb.model.vine import Edge

GAUSSIAN = ("gaussian", False)


def log_joints(objective, gaussian, standard):
    return np.array([objective(theta.clip(-300, 300), 0)[0] for theta in gaussian.points(standard)])


def log_volume(gaussian):
    return sum(np.linalg.slogdet(root)[1] for root in gaussian.roots)


def log_integral(objective, gaussian, draws=20_000, df=6):
    """By importance sampling from a Student t that is wider than the Gaussian."""
    proposal = stats.multivariate_t(
        np.zeros(gaussian.size), 1.3 * np.eye(gaussian.size), df, seed=0
    )
    standard = proposal.rvs(draws)
    weights = log_joints(objective, gaussian, standard) - proposal.logpdf(standard)
    return special.logsumexp(weights[np.isfinite(weights)]) + log_volume(gaussian) - np.log(draws)


def refined(y, clusters, **options):
    """The log joint and the variational posterior, with the clusters' families as the only ones."""
    (form, start), first = joined(clusters, **options), clusters[0].form
    problem = problem_of(y, choices=Choices(first.margins[:1], (first.edges[0][2:],)))
    objective = problem.objective(form, start)
    return objective, refine(problem, ascend(objective, start, 200, 1e-6), 200, 1e-3)


def test_the_prior_over_families_sums_to_one():
    choices = Choices(("normal", "box-cox", "peaked"), (GAUSSIAN, ("gumbel", True)))
    options = product(choices.margins, choices.margins, choices.copulas)
    forms = [ClusterForm((a, b), (Edge(0, 1, *copula),)) for a, b, copula in options]
    pairs = product(product(forms, repeat=2), (False, True))
    total = special.logsumexp([choices.log_prior(Form(*each)) for each in pairs])
    assert total == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("trees", "margin", "count", "options"),
    [
        ([[("student", False, 0)]], "johnson-su", 1, {}),
        ([[(*GAUSSIAN, 0)] * 2, [(*GAUSSIAN, 0)]], "normal", 1, {}),
        ([[(*GAUSSIAN, 0)]], "normal", 2, {}),
        ([[("frank", False, 0)]], "pooled", 3, {"shared": True}),
    ],
    ids=["shapes", "two trees", "pooled scales", "a shared vine"],
)
def test_the_prior_over_parameters_integrates_to_one(trees, margin, count, options):
    clusters = [chain(trees, [margin] * (len(trees[0]) + 1))] * count
    # Rows of next to no weight leave the prior alone.
    form, start = joined(clusters, **options)
    problem = problem_of(np.zeros((1, clusters[0].columns)), weights=[1e-12])
    objective = problem.objective(form, start)
    result = refine(problem, ascend(objective, start, 200, 1e-6), 200, 1e-3)
    total = log_integral(objective, result.gaussian, df=2) - objective.constant
    assert total == pytest.approx(0, abs=0.12)
    # Identical clusters earn no log K! for their relabellings.
    assert -2.5 < result.trace[-1] - problem.choices.log_prior(form) < 0


CASES = {
    "two Gaussian clusters": ([[(*GAUSSIAN, 0.5)]], "normal"),
    "two skewed clusters": ([[("gumbel", False, 0.5)]], "box-cox"),
    "three columns": (
        [[("clayton", False, 0.6), ("clayton", False, -0.4)], [(*GAUSSIAN, 0.2)]],
        "normal",
    ),
}


def posterior(name):
    (trees, margin), rng = CASES[name], np.random.default_rng(0)
    clusters = [chain(trees, [margin] * (len(trees[0]) + 1), centre, 0.4) for centre in (-1, 1)]
    return refined(np.hstack([each.sample(100, rng) for each in clusters]).T, clusters)


@pytest.mark.parametrize("name", CASES)
def test_the_elbo_sits_just_under_the_evidence(name):
    objective, result = posterior(name)
    assert 0 < log_integral(objective, result.gaussian) - result.trace[-1] < 2


@pytest.mark.parametrize("name", CASES)
def test_the_elbo_is_the_expectation_that_defines_it(name):
    objective, (q, trace, _) = posterior(name)
    standard = np.random.default_rng(0).normal(size=(5000, q.size))
    log_q = stats.norm.logpdf(standard).sum(axis=1) - log_volume(q)
    # The cubature is exact for cubics alone, so it is near but not equal.
    assert trace[-1] == pytest.approx(np.mean(log_joints(objective, q, standard) - log_q), abs=1)


@pytest.mark.parametrize("columns", [2, 3])
def test_the_estimator_s_elbo_is_in_the_data_s_units(columns):
    X = 1000 * groups(400, columns, 2)[0]
    model = CopulaVB(2, **ARTICLE_2).fit(X)
    # A bound lies under the best likelihood by about BIC's penalty.
    penalty = model.n_parameters_ * np.log(len(X)) / 2
    assert 0.6 * penalty < model.log_likelihood(X) - model.elbo_ < 1.4 * penalty


def heavy_overlap(seed):
    left, right = ({"law": "t", "df": 2.5, "loc": loc} for loc in (0, 1.5))
    clusters = [cluster(1, "student", 0.5, left, left), cluster(1, "clayton", -0.4, right, left)]
    return declared_scenario(clusters).sample(500, seed)[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_tight_tolerance_raises_the_bound_that_the_default_leaves_within_a_few_nats(seed):
    usual, tight = (fit_soundly(heavy_overlap(seed), 2, tol=tol) for tol in (0.3, 1e-10))
    assert tight.n_iter_ > usual.n_iter_
    assert 0 < tight.elbo_ - usual.elbo_ < 3
    assert tight.elbo_ == tight.elbo_trace_[-1]


def test_hitting_max_iter_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = CopulaVB(2, tol=1e-10, max_iter=1).fit(heavy_overlap(0))
    assert not model.converged_
    assert model.n_iter_ == 1
