"""The baselines and the synthetic truth, against sampling and quadrature."""

import numpy as np
import pytest
from scipy import special, stats

from copulavb.benchmark.data.synthetic import make_copula, random_scenario
from copulavb.benchmark.methods import baselines
from copulavb.benchmark.metrics.catalogue import CORNERS, beyond


def two_blobs(rows, gap):
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], rows)
    X[: rows // 3] += [gap, -gap]
    return X * [3, 0.01] + [100, 5]


def normal_logpdf(points, means, precisions):
    """Of shape (draws, points), for a mean and a precision a draw."""
    away = points - means[:, None]
    squares = np.einsum("dpi,dij,dpj->dp", away, precisions, away)
    return (np.linalg.slogdet(precisions)[1][:, None] - squares) / 2 - np.log(2 * np.pi)


def sampled_log_evidence(model, X, draws=4000, temper=0.75):
    """Importance sampling of the model's evidence, from a widened copy of its posterior."""
    rng, fit = np.random.default_rng(1), model.estimator
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    k = fit.n_components
    proposal = stats.dirichlet(temper * fit.weight_concentration_)
    weights = proposal.rvs(draws, random_state=rng)
    prior = stats.dirichlet([fit.weight_concentration_prior_] * k)
    log_ratio = prior.logpdf(weights.T) - proposal.logpdf(weights.T)
    prior = stats.wishart(fit.degrees_of_freedom_prior_, np.linalg.inv(fit.covariance_prior_))
    terms = []
    for j in range(k):
        df, beta = temper * fit.degrees_of_freedom_[j], temper * fit.mean_precision_[j]
        proposal = stats.wishart(df, fit.precisions_[j] / df)
        precisions = proposal.rvs(draws, random_state=rng)
        roots = np.linalg.cholesky(np.linalg.inv(beta * precisions))
        means = fit.means_[j] + np.einsum("dij,dj->di", roots, rng.normal(size=(draws, 2)))
        log_ratio += prior.logpdf(precisions.T) - proposal.logpdf(precisions.T)
        log_ratio += normal_logpdf(fit.mean_prior_, means, fit.mean_precision_prior_ * precisions)[
            :, 0
        ]
        log_ratio -= normal_logpdf(fit.means_[j], means, beta * precisions)[:, 0]
        terms.append(np.log(weights[:, [j]]) + normal_logpdf(Z, means, precisions))
    log_ratio += special.logsumexp(terms, axis=0).sum(axis=1)
    shares = special.softmax(log_ratio)
    assert 1 / (shares**2).sum() > 300, "too few effective draws to trust"
    one_labelling = special.logsumexp(log_ratio) - np.log(draws)
    return one_labelling + special.gammaln(k + 1) - len(X) * np.log(X.std(axis=0)).sum()


def test_vb_gmm_bound_sits_just_under_the_evidence():
    X = two_blobs(90, 2.5)
    model = baselines.vb_gmm(X, 2, 0)
    assert 0 < sampled_log_evidence(model, X) - model.elbo_ < 1
    assert np.diff(model.elbo_trace_).min() > -1e-6


@pytest.mark.parametrize(
    "fit", [baselines.vb_gmm, baselines.em_gmm, baselines.em_gmm_default, baselines.kmeans]
)
def test_density_and_tails_agree_with_quadrature(fit):
    X = two_blobs(150, 3)
    model = fit(X, 2, 0)
    centre, spread = X.mean(axis=0), X.std(axis=0)
    steps = (np.arange(600) - 299.5) * 0.02
    grid = centre + spread * np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    mass = np.exp(model.score_samples(grid)) * spread.prod() * 0.02**2
    assert mass.sum() == pytest.approx(1, abs=1e-3)
    point = centre + spread * [0.5, -0.4]
    for tails in CORNERS:
        first, second = beyond(grid, point, tails).T
        expected = mass[first & second].sum() / mass[first].sum()
        assert model.tail_probability(point, tails) == pytest.approx(expected, abs=2e-3)


def test_em_gmm_does_not_depend_on_units():
    X = two_blobs(150, 3)
    plain, tiny = baselines.em_gmm(X, 2, 0), baselines.em_gmm(X * 1e-6, 2, 0)
    shift = tiny.score_samples(X * 1e-6) - plain.score_samples(X)
    np.testing.assert_allclose(shift, 2 * np.log(1e6), atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_a_scenarios_sample_follows_its_stated_truth(seed):
    scenario = random_scenario(seed)
    X, labels = scenario.sample(40_000, 0)
    for k, tau in enumerate(scenario.taus):
        assert stats.kendalltau(*X[labels == k].T).statistic == pytest.approx(tau, abs=0.03)
    point = scenario.quantile(0, 0.3), scenario.quantile(1, 0.6)
    np.testing.assert_allclose((point > X).mean(axis=0), [0.3, 0.6], atol=0.01)
    for tails in CORNERS:
        first, second = beyond(X, point, tails).T
        assert scenario.tail_probability(point, tails) == pytest.approx(
            second[first].mean(), abs=0.015
        )
    low, high = np.quantile(X, [0.2, 0.8], axis=0)
    box = stats.qmc.scale(stats.qmc.Sobol(2, seed=0).random(2**14), low, high)
    mass = np.exp(scenario.log_density(box)).mean() * (high - low).prod()
    assert mass == pytest.approx(((low < X) & (high > X)).all(axis=1).mean(), abs=0.01)


@pytest.mark.parametrize("family", ["gaussian", "student", "frank", "clayton", "gumbel"])
@pytest.mark.parametrize("tau", [-0.6, 0.4])
def test_a_declared_copula_has_its_tau(family, tau):
    assert make_copula(family, tau, rotation=180).tau == pytest.approx(tau, abs=1e-4)
