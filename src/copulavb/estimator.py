"""The scikit-learn face of Copula Variational Bayes."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from copulavb import conditional, storage, validation
from copulavb.inference import driver
from copulavb.inference.ensemble import WIDENING
from copulavb.mixture import Mixture
from copulavb.numerics.layout import DEPENDENCE
from copulavb.summary import summarise

_AT_CAP = 0.998  # of a family's largest tau
_PRIOR_PULL = 0.06  # over the rows: how far the prior keeps a perfect dependence from the cap


class CopulaVB(DensityMixin, BaseEstimator):
    """A mixture for two columns in which each cluster has its own margins and copula.

    Parameters
    ----------
    n_components : "auto" or int
        The number of clusters. "auto" picks it by evidence.
    max_components : int
        The most clusters that "auto" may pick.
    marginals : "auto", "normal" or "pooled"
        "auto" picks a family for each cluster and column. "pooled" is one kernel estimate for each
        column, shared by all clusters.
    copulas : "auto", a name or a list of names
        From "gaussian", "student", "frank", "clayton", "gumbel" and "independence". Every rotation
        of a family is considered.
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

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        max_components: int = 8,
        marginals: str = "auto",
        copulas: str | Sequence[str] = "auto",
        kernel: str = "gaussian",
        bandwidth_factor: float = 1.0,
        n_init: int = 18,
        max_iter: int = 100,
        tol: float = 0.3,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.max_components = max_components
        self.marginals = marginals
        self.copulas = copulas
        self.kernel = kernel
        self.bandwidth_factor = bandwidth_factor
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Fit to an array or DataFrame with two columns. `y` is ignored."""
        settings = validation.check_settings(self.get_params())
        rows = validation.check_rows(X)
        validation.check_fittable(X, rows, settings)
        threads = effective_n_jobs(self.n_jobs)
        with (
            ThreadPoolExecutor(threads) as pool,
            tqdm(
                total=driver.STAGES,
                desc="Fitting",
                unit="stage",
                leave=False,
                disable=not self.verbose,
            ) as bar,
        ):
            result = driver.fit(
                rows, settings, self._rng(), pool.map if threads > 1 else map, bar.update
            )
        validate_data(self, X, skip_check_array=True)

        self.mixture_, self.predictive_, self.draws_ = (
            result.mixture,
            result.predictive,
            result.draws,
        )
        occupied = len(result.mixture.components)
        self.n_components_ = settings.clusters if settings.given else occupied
        self.weights_ = np.pad(result.mixture.weights, (0, self.n_components_ - occupied))
        self.background_weight_ = result.mixture.background_weight
        self.tau_intervals_ = result.tau_intervals
        self.n_parameters_ = result.parameter_count
        self.elbo_, self.elbo_trace_ = result.trace[-1], np.array(result.trace)
        self.elbo_by_k_ = result.evidence
        self.converged_, self.n_iter_ = result.converged, len(result.trace)
        self._warn(len(rows))
        return self

    def _warn(self, rows: int) -> None:
        if not self.converged_:
            message = f"The ELBO was still rising after max_iter={self.max_iter} steps. Raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        capped = [
            f"cluster {k} ({component.kind.copula}, |tau| = {cap:g})"
            for k, component in enumerate(self.mixture_.components)
            if (cap := component.kind.oriented().family.tau_cap)
            and abs(np.tanh(component.parameters[DEPENDENCE])) > _AT_CAP - _PRIOR_PULL / rows
        ]
        if capped:
            warnings.warn(
                f"Dependence is at its cap in {', '.join(capped)}: there, the columns move "
                "together more closely than the copula can express, and densities are understated.",
                UserWarning,
                stacklevel=3,
            )

    def _rng(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.Generator):
            return self.random_state
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validation.check_rows(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return rows

    def _for_tails(self) -> Mixture:
        check_is_fitted(self)
        return self.predictive_.for_tails

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's most probable cluster."""
        rows = self._rows(X)
        return self.mixture_.labels(rows)

    def fit_predict(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        return self.fit(X).predict(X)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each row's probability of each cluster."""
        rows = self._rows(X)
        shares = self.mixture_.responsibilities(rows)
        return np.pad(shares, ((0, 0), (0, self.n_components_ - shares.shape[1])))

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Each row's posterior predictive log-density, in the data's units."""
        rows = self._rows(X)
        return self.predictive_.log_density(rows)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def log_likelihood(self, X: ArrayLike) -> float:
        """The summed log-density under the best fit's posterior mean."""
        rows = self._rows(X)
        return float(self.mixture_.log_density(rows).sum())

    def aic(self, X: ArrayLike) -> float:
        return -2 * self.log_likelihood(X) + 2 * self.n_parameters_

    def bic(self, X: ArrayLike) -> float:
        return -2 * self.log_likelihood(X) + float(np.log(np.shape(X)[0])) * self.n_parameters_

    def sample(self, n_samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """New rows from the best fit, and their clusters."""
        check_is_fitted(self)
        return self.mixture_.sample(validation.check_count("n_samples", n_samples), self._rng())

    def summary(self) -> pd.DataFrame:
        """A row for each cluster: weight, copula, tau with a 90% interval, tails and margins."""
        check_is_fitted(self)
        return summarise(self.mixture_, self.tau_intervals_, self.n_components_)

    def copula_coordinates(self, X: ArrayLike, cluster: int | None = None) -> np.ndarray:
        """Each row's (u, v) under the margins of `cluster`, or of its most probable one."""
        rows = self._rows(X)
        components = self.mixture_.components
        if cluster is not None and cluster not in range(len(components)):
            raise ValueError(f"cluster must be from 0 to {len(components) - 1}, not {cluster!r}.")
        labels = self.mixture_.labels(rows) if cluster is None else np.full(len(rows), cluster)
        y, coordinates = self.mixture_.frame.forward(rows)[0], np.empty(rows.shape)
        for k, component in enumerate(components):
            own = labels == k
            for column in range(2):
                coordinates[own, column] = ndtr(component.scores(column, y[column, own])[0])
        return coordinates

    def tail_probability(
        self, thresholds: ArrayLike, tails: Sequence[str] = ("lower", "lower")
    ) -> Any:
        """P(x2 < b | x1 < a) for thresholds (a, b); "upper" turns a sign.

        An array of such pairs gives an array.
        """
        check_is_fitted(self)
        both, first = self.predictive_.corner(validation.check_corner(thresholds, tails), tails)
        return both / first if np.ndim(thresholds) == 2 else float(both[0] / first[0])

    def tail_interval(
        self, thresholds: ArrayLike, tails: Sequence[str] = ("lower", "lower"), level: float = 0.9
    ) -> tuple[Any, Any]:
        """The lower and upper end of a credible interval on `tail_probability`."""
        centre = self.tail_probability(thresholds, tails)
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, not {level!r}.")
        points = validation.check_corner(thresholds, tails)
        draws = np.array([np.divide(*draw.corner(points, tails)) for draw in self.draws_])
        odds = logit(draws.clip(1e-12, 1 - 1e-12))
        reach = WIDENING * ndtri((1 + level) / 2) * odds.std(axis=0, ddof=1)
        low = np.minimum(expit(odds.mean(axis=0) - reach), centre)
        high = np.maximum(expit(odds.mean(axis=0) + reach), centre)
        return (low, high) if np.ndim(thresholds) == 2 else (float(low[0]), float(high[0]))

    def conditional_cdf(self, values: ArrayLike, given: ArrayLike, given_column: int = 0) -> Any:
        """P(the other column <= values), given the value of `given_column` (0 or 1)."""
        return conditional.cdf(self._for_tails(), values, given, given_column)

    def conditional_quantile(
        self, probabilities: ArrayLike, given: ArrayLike, given_column: int = 0
    ) -> Any:
        """Quantiles of the other column, given the value of `given_column` (0 or 1)."""
        return conditional.quantile(self._for_tails(), probabilities, given, given_column)

    def conditional_sample(
        self, n_samples: int, given: ArrayLike, given_column: int = 0
    ) -> np.ndarray:
        """Draws of the other column, given the value of `given_column` (0 or 1)."""
        count = validation.check_count("n_samples", n_samples)
        return conditional.sample(self._for_tails(), count, given, given_column, self._rng())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as versioned JSON."""
        check_is_fitted(self)
        storage.save(self, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model that `save` wrote."""
        return storage.load(cls, path)
