"""Gaussian mixtures and k-means at their best, behind CopulaVB's interface."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from copulavb.diagnostics.gaussian import EllipticalMixture, GaussianFit, fit_gaussians


@dataclass(frozen=True)
class Baseline:
    """A fitted mixture. Every density is in the data's own units."""

    best_fit: EllipticalMixture
    labeller: EllipticalMixture
    predictive: EllipticalMixture
    correlations: np.ndarray  # a matrix for each cluster
    n_parameters_: int
    elbo_trace_: np.ndarray | None = None
    soft: bool = True  # whether it has memberships

    @property
    def elbo_(self) -> float | None:
        return None if self.elbo_trace_ is None else float(self.elbo_trace_[-1])

    @property
    def predict_proba(self) -> Any:
        return self.labeller.predict_proba if self.soft else None

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.labeller.predict(X)

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        return self.predictive.score_samples(X)

    def log_likelihood(self, X: np.ndarray) -> float:
        return float(self.best_fit.score_samples(X).sum())

    def impute(self, X: np.ndarray) -> np.ndarray:
        return self.predictive.impute(X)

    def tail_probability(self, thresholds: Any, tails: Any = ("lower", "lower")) -> float:
        return self.predictive.tail_probability(thresholds, tails)

    def dependence(self) -> pd.DataFrame:
        """Kendall's tau of each cluster and pair of columns."""
        first, second = np.triu_indices(self.correlations.shape[1], 1)
        taus = 2 / np.pi * np.arcsin(self.correlations[:, first, second].clip(-1, 1))
        cluster, pair = np.indices(taus.shape).reshape(2, -1)
        return pd.DataFrame(
            {"cluster": cluster, "first": first[pair], "second": second[pair], "tau": taus.ravel()}
        )


def em_gmm(X: np.ndarray, k: int | None, seed: int, **search: Any) -> Baseline:
    """EM from raced, varied starts; `search` holds options of `fit_gaussians`."""
    return _raced(fit_gaussians(X, k, seed, bayesian=False, **search), None)


def vb_gmm(X: np.ndarray, k: int | None, seed: int, **search: Any) -> Baseline:
    """Mean-field VB, started and stopped as `em_gmm` is. Its bound chooses its prior's scale."""
    fit = fit_gaussians(X, k, seed, bayesian=True, **search)
    return _raced(fit, fit.trace)


def em_gmm_default(X: np.ndarray, k: int | None, seed: int) -> Baseline:
    """scikit-learn's GaussianMixture untouched: raw columns and one k-means start."""
    return _from_scikit_learn(GaussianMixture(_given(k), random_state=seed), X)


def bgm(X: np.ndarray, k: int | None, seed: int, **options: Any) -> Baseline:
    """scikit-learn's BayesianGaussianMixture with a finite Dirichlet prior, on raw columns."""
    model = BayesianGaussianMixture(
        n_components=_given(k),
        weight_concentration_prior_type="dirichlet_distribution",
        random_state=seed,
        **options,
    )
    return _from_scikit_learn(model, X)


def kmeans(
    X: np.ndarray, k: int | None, seed: int, *, starts: int = 9, max_iter: int = 5000
) -> Baseline:
    """k-means on standardised columns, read as equal spherical Gaussians where a density is due."""
    X, k = _filled(X), _given(k)
    centre, scale = X.mean(axis=0), X.std(axis=0)
    Z = (X - centre) / scale
    fitted = KMeans(k, n_init=starts, tol=0, max_iter=max_iter, random_state=seed).fit(Z)
    groups = [Z[fitted.labels_ == cluster] for cluster in range(k)]
    spheres = np.tile(np.eye(Z.shape[1]) * fitted.inertia_ / Z.size, (k, 1, 1))
    mixture, nearest = (
        EllipticalMixture(weights, fitted.cluster_centers_, spheres).rescaled(centre, scale)
        for weights in (np.array([len(group) for group in groups]) / len(Z), np.full(k, 1 / k))
    )
    correlations = np.array([pd.DataFrame(group).corr().fillna(0) for group in groups])
    return Baseline(mixture, nearest, mixture, correlations, k * (Z.shape[1] + 1), soft=False)


def _raced(fit: GaussianFit, bounds: np.ndarray | None) -> Baseline:
    best = fit.best_fit
    return Baseline(
        best, fit.labeller, fit.predictive, best.correlations, best.n_parameters, bounds
    )


def _from_scikit_learn(model: Any, X: np.ndarray) -> Baseline:
    model.fit(_filled(X))
    mixture = EllipticalMixture(model.weights_, model.means_, model.covariances_)
    return Baseline(mixture, mixture, mixture, mixture.correlations, mixture.n_parameters)


def _filled(X: np.ndarray) -> np.ndarray:
    """scikit-learn takes no gaps, so they get their conditional means under one Gaussian."""
    return fit_gaussians(X, 1, 0).best_fit.impute(X) if np.isnan(X).any() else X


def _given(k: int | None) -> int:
    if k is None:
        raise ValueError("this method cannot choose K")
    return k
