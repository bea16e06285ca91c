"""Copula Variational Bayes for independent rows, with scikit-learn's conventions."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from copulavb import validation
from copulavb.base import Estimator


class CopulaVB(Estimator):
    """A mixture in which each cluster has its own margins and its own vine of pair copulas.

    Parameters
    ----------
    n_components : "auto" or int
        The number of clusters. "auto" picks it by evidence; a number gives exactly that many.
    max_components : int
        The most clusters that "auto" may pick.
    marginals : "auto", "normal" or "pooled"
        "auto" picks a family for each cluster and column. "pooled" is one kernel estimate for each
        column, shared by all clusters.
    copulas : "auto", a name or a list of names
        From "gaussian", "student", "frank", "clayton", "gumbel" and "independence". Every rotation
        of a family is considered. These are the first tree's; the trees above it are Gaussian.
    bounds : "auto" or a mapping
        From a column's name or position to its (low, high), either of which may be None. The
        other columns' bounds are read from their values.
    kernel : "gaussian" or "epanechnikov"
        The kernel of pooled margins.
    bandwidth_factor : float
        Multiplies the bandwidth of pooled margins, `std * (4 / (3 n)) ** (1 / 5)`.
    n_init : int
        Starts that are raced for each number of clusters.
    max_iter : int
        The most steps on the ELBO.
    tol : float
        The fit has converged when a step gains fewer nats of ELBO than this.
    random_state : int, numpy generator or None
        Seeds the starts, the posterior draws and `sample`.
    n_jobs : int or None
        Threads for large inputs; -1 is all processors. The result does not depend on it.
    verbose : int
        Above 0, a progress bar on standard error.
    """

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to an array or DataFrame of 1 to 100 columns, where NaN is a missing cell."""
        rows = validation.check_rows(X)
        weights = validation.check_weights(sample_weight, len(rows))
        counted = (weights > 0) & ~np.isnan(rows).all(axis=1)
        if counted.any() and not counted.all():
            rows, weights = np.asfortranarray(rows[counted]), weights[counted]
        return self._fit(X, rows, weights, None)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's most probable cluster."""
        return self.predict_proba(X).argmax(axis=1)

    def fit_predict(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def predict_proba(self, X: ArrayLike, *, consensus: bool = True) -> np.ndarray:
        """Each row's probability of each cluster: among plausible fits, or in the best alone."""
        rows = self._rows(X)
        shares = self.fitted_.voters(consensus).memberships(rows)
        return np.pad(shares, ((0, 0), (0, self.fitted_.spare))) if self.fitted_.spare else shares

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The posterior predictive log-density of each row's cells, in the data's units."""
        rows = self._rows(X)
        return (self.fitted_.scoring or self.predictive_).log_density(rows)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def log_likelihood(self, X: ArrayLike) -> float:
        """The summed log-density under the likeliest fit's posterior mean."""
        rows = self._rows(X)
        return float((self.fitted_.likeliest or self.fitted_.best).log_density(rows).sum())
