"""The baselines, against scikit-learn, sampling and quadrature."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.preprocessing import scale

from copulavb.benchmark.methods import baselines
from copulavb.benchmark.metrics.tails import CORNERS, beyond
from copulavb.diagnostics.gaussian import EllipticalMixture, fit_gaussians
from copulavb.diagnostics.ties import cell_widths, spread_ties

EVERY_BASELINE = [baselines.vb_gmm, baselines.em_gmm, baselines.em_gmm_default, baselines.kmeans]


def two_blobs(rows, gap, width=2):
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal(np.zeros(width), 0.5 + 0.5 * np.eye(width), rows)
    X[: rows // 3, :2] += [gap, -gap]
    return X * np.geomspace(3, 0.01, width) + np.linspace(100, 5, width)


def normal_logpdf(points, means, precisions):
    """Of shape (draws, points), for a mean and a precision a draw."""
    away = points - means[:, None]
    squares = np.einsum("dpi,dij,dpj->dp", away, precisions, away)
    return (np.linalg.slogdet(precisions)[1][:, None] - squares) / 2 - np.log(2 * np.pi)


def scikit_learns_vb(Z, k, prior_scale):
    return BayesianGaussianMixture(
        n_components=k,
        weight_concentration_prior_type="dirichlet_distribution",
        covariance_prior=prior_scale * np.cov(Z.T),
        tol=1e-9,
        max_iter=1000,
        random_state=0,
    ).fit(Z)


def sampled_log_evidence(fit, Z, draws=4000, temper=0.75):
    """Importance sampling of the model's evidence, from a widened copy of its posterior."""
    rng, k = np.random.default_rng(1), fit.n_components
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
    return one_labelling + special.gammaln(k + 1)


def test_vb_gmm_bound_sits_just_under_the_evidence():
    X = two_blobs(90, 2.5)
    fit = fit_gaussians(X, 2, 0, bayesian=True)
    evidence = sampled_log_evidence(scikit_learns_vb(scale(X), 2, fit.prior_scale), scale(X))
    assert 0 < evidence - len(X) * np.log(X.std(axis=0)).sum() - fit.trace[-1] < 1


@pytest.mark.parametrize("width", [2, 5])
def test_em_reaches_scikit_learns_optimum(width):
    Z = scale(two_blobs(300, 2, width))
    theirs = GaussianMixture(2, tol=1e-10, max_iter=1000, random_state=0).fit(Z)
    ours = baselines.em_gmm(Z, 2, 0, tol=1e-10)
    np.testing.assert_allclose(ours.score_samples(Z), theirs.score_samples(Z), atol=1e-3)
    bic = ours.n_parameters_ * np.log(len(Z)) - 2 * ours.log_likelihood(Z)
    assert bic == pytest.approx(theirs.bic(Z))


@pytest.mark.parametrize("width", [2, 5])
def test_vb_reaches_scikit_learns_optimum_at_the_best_scale_of_its_prior(width):
    Z = scale(two_blobs(300, 2, width))
    ours = fit_gaussians(Z, 2, 0, bayesian=True, tol=1e-10)
    fits = [scikit_learns_vb(Z, 2, ours.prior_scale * factor) for factor in (1, 0.8, 1.25)]
    np.testing.assert_allclose(
        np.sort(ours.labeller.predict_proba(Z)), np.sort(fits[0].predict_proba(Z)), atol=1e-3
    )
    # Of the constants that scikit-learn drops, only the Wishart's depends on the scale.
    bounds = [f.lower_bound_ + width * np.linalg.slogdet(f.covariance_prior_)[1] for f in fits]
    assert np.argmax(bounds) == 0


def test_varied_starts_find_parallel_bands_that_k_means_starts_miss():
    rng = np.random.default_rng(0)
    labels, along = rng.integers(3, size=600), rng.normal(size=600)
    X = np.column_stack([along, along + 0.25 * labels + 0.04 * rng.normal(size=600)])
    stuck = GaussianMixture(3, n_init=9, random_state=0).fit(X)
    assert adjusted_rand_score(labels, stuck.predict(X)) < 0.5
    for fit in (baselines.em_gmm, baselines.vb_gmm):
        assert adjusted_rand_score(labels, fit(X, 3, 0).predict(X)) > 0.95


@pytest.mark.parametrize("fit", [baselines.em_gmm, baselines.vb_gmm])
def test_k_is_chosen(fit):
    centres = np.repeat([[0, 0, 0], [9, 0, 0], [0, 9, 0], [9, 9, 9]], 100, axis=0)
    X = centres + np.random.default_rng(0).normal(size=centres.shape)
    assert len(set(fit(X, None, 0, starts=20).predict(X))) == 4


def test_a_stray_row_gets_no_cluster_of_its_own():
    X = np.vstack([two_blobs(300, 4), [[130, 5.1]]])
    assert np.bincount(baselines.em_gmm(X, 3, 0).predict(X)).min() > 2


@pytest.mark.parametrize("fit", EVERY_BASELINE)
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


def test_each_tie_has_a_cell_of_its_own_that_reaches_no_other():
    X = np.array([[1, 1, 2, 2, 4, 4, 8, np.nan], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]]).T
    np.testing.assert_array_equal(cell_widths(X).T, [[1, 1, 1, 1, 2, 2, 0, 0], [0] * 8])


def test_a_spike_on_the_ties_wins_nothing():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.binomial(4, 0.5, 4000), rng.normal(size=4000)]).astype(float)
    model = baselines.em_gmm(X[:2000], 5, 0)
    assert model.best_fit.spreads[:, 0].min() > 0.28  # of a uniform cell
    truth = stats.binom.logpmf(X[2000:, 0], 4, 0.5) + stats.norm.logpdf(X[2000:, 1])
    assert -0.1 < (model.score_samples(spread_ties(X)[2000:]) - truth).mean() < 0


@pytest.mark.parametrize("df", [np.inf, 5.0])
def test_a_row_with_gaps_is_scored_by_its_marginal(df):
    shape = np.array([[4, 1, 0.5], [1, 2, -0.7], [0.5, -0.7, 1]])
    law = EllipticalMixture(np.ones(1), np.array([[1.0, 2, 3]]), shape[None], df)
    rows = np.array([[0.5, np.nan, 4], [np.nan] * 3, [0.5, 1, 4]])
    expected = [
        stats.multivariate_t.logpdf([0.5, 4], [1, 3], shape[::2, ::2], df).item(),
        0,
        stats.multivariate_t.logpdf(rows[2], [1, 2, 3], shape, df).item(),
    ]
    np.testing.assert_allclose(law.score_samples(rows), expected, atol=1e-12)
    regression = 2 + shape[1, ::2] @ np.linalg.solve(shape[::2, ::2], [-0.5, 1])
    np.testing.assert_allclose(law.impute(rows), [[0.5, regression, 4], [1, 2, 3], rows[2]])


@pytest.mark.parametrize("fit", EVERY_BASELINE[:2])
def test_gaps_leave_the_clusters_and_their_dependence(fit):
    X = two_blobs(1500, 4, 3)
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    model = fit(gappy, 2, 0)
    assert adjusted_rand_score(np.arange(1500) < 500, model.predict(X)) > 0.98
    np.testing.assert_allclose(model.dependence()["tau"], 1 / 3, atol=0.08)
