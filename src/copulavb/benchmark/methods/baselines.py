"""scikit-learn's mixtures and k-means at their best, behind CopulaVB's interface."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.preprocessing import FunctionTransformer, StandardScaler

INITIALISATIONS = ("kmeans", "k-means++", "random_from_data")
_NODES, _NODE_WEIGHTS = special.roots_sh_legendre(200)


@dataclass(frozen=True)
class EllipticalMixture:
    """A mixture of bivariate Student t laws; infinite degrees of freedom make them normal."""

    weights: np.ndarray
    means: np.ndarray
    shapes: np.ndarray
    dfs: np.ndarray | float = np.inf

    @property
    def spreads(self) -> np.ndarray:
        return np.sqrt(np.einsum("kjj->kj", self.shapes))

    @property
    def correlations(self) -> np.ndarray:
        return self.shapes[:, 0, 1] / self.spreads.prod(axis=1)

    def log_density(self, X: np.ndarray) -> np.ndarray:
        dfs = np.broadcast_to(self.dfs, self.weights.shape)
        terms = [
            # Each column in its own spread: scipy calls a matrix of unlike units singular.
            stats.multivariate_t.logpdf((X - mean) / spread, shape=[[1, rho], [rho, 1]], df=df)
            for mean, spread, rho, df in zip(
                self.means, self.spreads, self.correlations, dfs, strict=True
            )
        ]
        shares = np.log(self.weights) - np.log(self.spreads).sum(axis=1)
        return special.logsumexp(np.column_stack(terms) + shares, axis=1)

    def tail_probability(self, thresholds: Any, tails: Any = ("lower", "lower")) -> float:
        """P(x2 beyond b | x1 beyond a), by quadrature over each cluster's tail of x1."""
        signs = np.where(np.asarray(tails) == "lower", 1, -1)
        a, b = (signs * (np.asarray(thresholds) - self.means) / self.spreads).T
        rho = signs.prod() * self.correlations
        given = np.maximum(special.stdtr(self.dfs, a), 1e-100)
        # Squaring the nodes crowds them into the far tail, where the integrand turns fastest.
        first = special.stdtrit(self.dfs, np.outer(_NODES**2, given))
        spread = np.sqrt((1 - rho**2) * (1 + (first**2 - 1) / (self.dfs + 1)))
        beyond = special.stdtr(self.dfs + 1, (b - rho * first) / spread)
        return float(np.average(2 * _NODES * _NODE_WEIGHTS @ beyond, weights=self.weights * given))


@dataclass(frozen=True)
class Baseline:
    """A fitted scikit-learn model. Every density is in the data's own units."""

    estimator: Any
    scaler: Any
    best_fit: EllipticalMixture
    predictive: EllipticalMixture
    correlations: np.ndarray
    n_parameters_: int
    elbo_trace_: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def elbo_(self) -> float | None:
        return float(self.elbo_trace_[-1]) if len(self.elbo_trace_) else None

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.estimator.predict(self.scaler.transform(X))

    @property
    def predict_proba(self) -> Any:
        """Absent, as in scikit-learn, where the model has no soft memberships."""
        memberships = self.estimator.predict_proba
        return lambda X: memberships(self.scaler.transform(X))

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        return self.predictive.log_density(X)

    def log_likelihood(self, X: np.ndarray) -> float:
        return float(self.best_fit.log_density(X).sum())

    def tail_probability(self, thresholds: Any, tails: Any = ("lower", "lower")) -> float:
        return self.predictive.tail_probability(thresholds, tails)

    def summary(self) -> pd.DataFrame:
        tau = 2 / np.pi * np.arcsin(self.correlations)
        return pd.DataFrame({"weight": self.best_fit.weights, "tau": tau})


def em_gmm(X: np.ndarray, k: int, seed: int, *, reg_covar: float = 1e-6, **search: Any) -> Baseline:
    """EM on standardised columns from varied starts; `search` holds options of `_best_start`.

    `reg_covar` is in units of each column's variance.
    """
    scaler = StandardScaler().fit(X)
    model = GaussianMixture(k, reg_covar=reg_covar)
    fitted, _ = _best_start(model, scaler.transform(X), seed, 1, **search)
    return _gaussian_baseline(fitted, scaler)


def em_gmm_default(X: np.ndarray, k: int, seed: int) -> Baseline:
    """scikit-learn's GaussianMixture untouched: raw columns and one k-means start."""
    fitted = GaussianMixture(k, random_state=seed).fit(X)
    return _gaussian_baseline(fitted, FunctionTransformer())


def vb_gmm(X: np.ndarray, k: int, seed: int, **search: Any) -> Baseline:
    """Mean-field VB with a finite Dirichlet prior, started and stopped as `em_gmm` is."""
    scaler = StandardScaler().fit(X)
    model = BayesianGaussianMixture(
        n_components=k, weight_concentration_prior_type="dirichlet_distribution"
    )
    fitted, bounds = _best_start(model, scaler.transform(X), seed, len(X), **search)
    plug_in = _gaussian_baseline(fitted, scaler).best_fit
    dfs = fitted.degrees_of_freedom_ - 1
    widening = (1 + 1 / fitted.mean_precision_) * fitted.degrees_of_freedom_ / dfs
    shapes = plug_in.shapes * widening[:, None, None]
    predictive = EllipticalMixture(plug_in.weights, plug_in.means, shapes, dfs)
    constant = _dropped_constants(fitted, len(X)) - len(X) * np.log(scaler.scale_).sum()
    trace = bounds + constant
    return Baseline(fitted, scaler, plug_in, predictive, plug_in.correlations, 6 * k - 1, trace)


def kmeans(X: np.ndarray, k: int, seed: int, *, starts: int = 9, max_iter: int = 5000) -> Baseline:
    """k-means on standardised columns, read as equal spherical Gaussians where a density is due."""
    scaler = StandardScaler().fit(X)
    Z = scaler.transform(X)
    fitted = KMeans(k, n_init=starts, tol=0, max_iter=max_iter, random_state=seed).fit(Z)
    groups = [Z[fitted.labels_ == cluster] for cluster in range(k)]
    weights = np.array([len(group) for group in groups]) / len(Z)
    spheres = np.tile(np.eye(2) * fitted.inertia_ / Z.size, (k, 1, 1))
    mixture = _in_data_units(weights, fitted.cluster_centers_, spheres, scaler)
    correlations = np.array(
        [np.corrcoef(group.T)[0, 1] if np.ptp(group, axis=0).all() else 0.0 for group in groups]
    )
    return Baseline(fitted, scaler, mixture, mixture, correlations, 3 * k)


def _best_start(
    model: Any,
    Z: np.ndarray,
    seed: int,
    rows_in_objective: int,
    starts: int = 9,
    tol: float = 1e-6,
    start_tol: float | None = None,
    max_iter: int = 5000,
) -> tuple[Any, np.ndarray]:
    """The best of varied starts, and the trace of its objective.

    Every start runs until a step gains under `start_tol` (by default `tol`) nats a row, and the
    best goes on to `tol`. EM's objective is a mean over rows and VB's a sum.
    """
    Z = np.asfortranarray(Z)  # a tenth faster on two columns
    model.set_params(tol=(start_tol or tol) * rows_in_objective, max_iter=max_iter)
    state = np.random.RandomState(seed)
    fits = (
        clone(model).set_params(init_params=INITIALISATIONS[i % 3], random_state=state).fit(Z)
        for i in range(starts)
    )
    best = max(fits, key=lambda fit: fit.lower_bound_)
    trace = best.lower_bounds_
    best.set_params(tol=tol * rows_in_objective, warm_start=True).fit(Z)
    return best, np.concatenate([trace, best.lower_bounds_])


def _gaussian_baseline(fitted: Any, scaler: Any) -> Baseline:
    mixture = _in_data_units(fitted.weights_, fitted.means_, fitted.covariances_, scaler)
    n_parameters = 6 * fitted.n_components - 1
    return Baseline(fitted, scaler, mixture, mixture, mixture.correlations, n_parameters)


def _in_data_units(
    weights: np.ndarray, means: np.ndarray, covariances: np.ndarray, scaler: Any
) -> EllipticalMixture:
    scale = getattr(scaler, "scale_", np.ones(2))
    shapes = covariances * np.outer(scale, scale)
    return EllipticalMixture(weights, scaler.inverse_transform(means), shapes)


def _dropped_constants(fitted: BayesianGaussianMixture, n_rows: int) -> float:
    """What `lower_bound_` leaves out: the priors' and the likelihood's normalisers, and log K!.

    As for CopulaVB, K in log K! counts the occupied clusters.
    """
    k, alpha = fitted.n_components, fitted.weight_concentration_prior_
    df = fitted.degrees_of_freedom_prior_
    dirichlet = special.gammaln(k * alpha) - k * special.gammaln(alpha)
    # The Wishart normaliser's power of pi is missing from the posterior's too, and cancels.
    wishart = (
        df / 2 * np.linalg.slogdet(fitted.covariance_prior_)[1]
        - df * np.log(2)
        - special.gammaln([df / 2, (df - 1) / 2]).sum()
    )
    occupied = np.sum(fitted.weight_concentration_ - alpha > 0.5)
    return float(
        dirichlet
        + k * (wishart + np.log(fitted.mean_precision_prior_))
        - n_rows * np.log(2 * np.pi)
        + special.gammaln(occupied + 1)
    )
