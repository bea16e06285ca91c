"""Samples with known clusters, and the checks that the estimator's tests share."""

import warnings

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import adjusted_rand_score

from copulavb import CopulaVB
from copulavb.benchmark.data.synthetic import declared_scenario, make_copula

ARTICLE_1 = {"marginals": "pooled", "copulas": "gaussian"}
ARTICLE_2 = {"marginals": "normal", "copulas": "gaussian"}
every_model = pytest.mark.parametrize(
    "settings", [{}, ARTICLE_1, ARTICLE_2], ids=["default", "article 1", "article 2"]
)
RHO = 0.6  # between any two columns of `correlated`
TAU = 2 / np.pi * np.arcsin(RHO)
UPPER = ("upper", "upper")


def cluster(weight, copula, tau, first, second):
    return {"weight": weight, "copula": copula, "tau": tau, "margins": [first, second]}


def normal(loc, scale=1.0):
    return {"law": "norm", "loc": loc, "scale": scale}


CLEAR = declared_scenario(
    [
        cluster(0.45, "clayton", 0.6, {"law": "gamma", "a": 3, "scale": 0.6}, normal(0)),
        cluster(0.35, "gumbel", -0.5, normal(12), {"law": "lognorm", "s": 0.4, "scale": 2}),
        cluster(0.2, "gaussian", 0.3, normal(5), normal(11)),
    ]
)


def clear_sample(n=450, seed=0):
    """Three clusters of unlike shapes that do not touch, and each row's cluster."""
    return CLEAR.sample(n, seed)


def copula_sample(family, tau, n=500, rotation=0, seed=0):
    """Uniform columns joined by one copula."""
    u = np.random.default_rng(seed).uniform(size=(n, 2))
    u[:, 1] = make_copula(family, tau, rotation).hinv1(u)
    return u


def correlated(rows, columns=2, seed=0):
    """One population of standard normal columns."""
    z = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return np.sqrt(RHO) * z[:, :1] + np.sqrt(1 - RHO) * z[:, 1:]


def with_margins(law, rows, columns=2, seed=0):
    """`correlated`, with each column following a law of scipy's."""
    return law.ppf(special.ndtr(correlated(rows, columns, seed)))


def joint_tail(share):
    """In `correlated`, the chance that a row in one column's top share is in another's too."""
    z = special.ndtri(share)
    return stats.multivariate_normal(cov=[[1, RHO], [RHO, 1]], seed=0).cdf([z, z]) / share


def groups(rows, columns, count=3, seed=0):
    """Clusters that are six spreads apart in every column, and each row's cluster."""
    rng, labels = np.random.default_rng([seed, 1]), np.arange(rows) % count
    centres = 6.0 * np.array([rng.permutation(count) for _ in range(columns)]).T
    rng.shuffle(labels)
    return correlated(rows, columns, seed) + centres[labels], labels


def assert_covers(interval, truth):
    low, high = interval
    assert np.all((low <= truth) & (truth <= high)), f"{truth} is outside {low} to {high}"


def assert_same_clusters(first, second, least_ari=0.99):
    assert adjusted_rand_score(first, second) >= least_ari


def fit_soundly(X, *arguments, **settings):
    """Fit, and check that every answer is finite and that memberships sum to one.

    pytest's settings turn numpy's warnings into errors.
    """
    model = CopulaVB(*arguments, **settings).fit(X)
    assert np.isfinite(model.score_samples(X)).all()
    assert np.isfinite([model.elbo_, model.aic(X), model.bic(X)]).all()
    assert np.isfinite(model.sample(200)[0]).all()
    memberships = model.predict_proba(X)
    assert memberships.min() >= 0
    np.testing.assert_allclose(memberships.sum(axis=1), 1)
    np.testing.assert_allclose(model.weights_.sum(), 1)
    assert np.isfinite(model.dependence()[["tau", "tau_low", "tau_high"]].to_numpy(float)).all()
    assert np.isfinite(model.summary().filter(regex="^(median|low|high)_")).all(axis=None)
    assert 0 <= model.probability({0: (None, float(np.nanmedian(np.asarray(X, float)[:, 0])))}) <= 1
    return model


def fit_with_warnings(X, *arguments, **settings):
    """A sound fit, and the text of each warning it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = fit_soundly(X, *arguments, **settings)
    return model, [str(warning.message) for warning in caught]
