"""What the two estimators share: settings, fitting, tables, sampling and saving."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy.special import ndtr
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from copulavb import validation
from copulavb.defaults import SETTLED
from copulavb.inference import driver
from copulavb.inference.job import Job, Table
from copulavb.model import tables
from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution
from copulavb.model.fitted import Fitted
from copulavb.model.names import in_model_order, names_of
from copulavb.model.queries import Queries
from copulavb.model.queries.questions import check_count
lazy from copulavb.files import models

_AT_CAP = 0.998  # of a family's largest tau
_PRIOR_PULL = 0.06  # over the rows: how far the prior keeps a perfect dependence from the cap
_THREADS = ThreadpoolController()


class Model(Queries):
    """A distribution of rows, with the names of its columns."""

    fitted_: Fitted
    random_state: Any

    def _fitted(self) -> Distribution:
        return self.predictive_

    @property
    def predictive_(self) -> Distribution:
        return self.fitted_.predictive

    @property
    def draws_(self) -> Distribution:
        return self.fitted_.draws

    def _rng(self, random_state: Any = None) -> np.random.Generator:
        seed = self.random_state if random_state is None else random_state
        if isinstance(seed, np.random.Generator):
            return seed
        return np.random.default_rng(check_random_state(seed).randint(2**31 - 1))

    def _rows(self, X: Any) -> np.ndarray:
        """X as checked numbers. A DataFrame's columns are matched to the model's by name."""
        width = len(self._fitted().columns)
        rows = validation.check_rows(in_model_order(self, X))
        if rows.shape[1] != width:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting {width} "
                "features as input."
            )
        return rows

    def _labels(self, rows: np.ndarray) -> np.ndarray:
        return self.fitted_.labeller.memberships(rows).argmax(axis=1)

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """New rows, as they would be recorded, and their clusters."""
        count, predictive = check_count("n_samples", n_samples), self._fitted()
        rows, sources, labels = predictive.sample(count, self._rng(random_state))
        # A fit with other clusters, or another number of them, has no names for ours.
        counts = np.array([len(mixture.clusters) for mixture in predictive.mixtures])
        unnamed = counts[sources] != len(self.fitted_.best.mixtures[0].clusters)
        if (unnamed := unnamed | bool(self.fitted_.likeliest)).any():
            labels[unnamed] = self._labels(rows[unnamed])
        return rows, labels


class Estimator(Model, DensityMixin, BaseEstimator):
    """`CopulaVB` describes the parameters."""

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        max_components: int = 20,
        marginals: str = "auto",
        copulas: str | Sequence[str] = "auto",
        bounds: str | Mapping[Any, tuple[float | None, float | None]] = "auto",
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
        self.bounds = bounds
        self.kernel = kernel
        self.bandwidth_factor = bandwidth_factor
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fitted(self) -> Distribution:
        check_is_fitted(self)
        return self.predictive_

    def _fit(
        self, X: ArrayLike, rows: np.ndarray, weights: np.ndarray, lengths: np.ndarray | None
    ) -> Self:
        """`rows` are those of X that count."""
        settings = validation.check_settings(self.get_params())
        table = Table(rows, weights, lengths, validation.check_bounds(self.bounds, X, rows))
        validation.check_fittable(X, table, settings)
        validate_data(BaseEstimator(), X, skip_check_array=True)  # bad names, before the long work
        threads = effective_n_jobs(self.n_jobs)
        with (
            _THREADS.limit(limits=1),  # the matrices are small, and threads would change their sums
            ThreadPoolExecutor(threads) as pool,
            tqdm(
                total=driver.STAGES,
                desc="Fitting",
                unit="stage",
                leave=False,
                miniters=0,
                disable=not self.verbose,
            ) as bar,
        ):

            def spread(work: Callable, *parts: Iterable) -> Iterator:
                bar.update(0)  # a stage can be long, so its clock runs with each pass over the rows
                return (pool.map if threads > 1 else map)(work, *parts)

            result = driver.fit(table, Job(settings, self._rng(), spread, bar.update))
        validate_data(self, X, skip_check_array=True)
        if names := names_of(X):  # scikit-learn keeps only those that are text already
            self.feature_names_in_ = np.array(names, dtype=object)
        self.n_parameters_, self.elbo_by_k_ = result.parameter_count, result.evidence
        self.elbo_, self.elbo_trace_ = result.trace[-1], np.array(result.trace)
        self.converged_, self.n_iter_ = result.converged, len(result.trace)
        self.cluster_stability_, self.serial_dependence_ = (
            result.stability,
            result.serial_dependence,
        )
        self.n_samples_fit_ = float(weights.sum())
        self.metadata_: dict[str, Any] = {}
        self._adopt(result.fitted)
        for category, message in self._warnings(X, result, weights.sum()):
            warnings.warn(message, category, stacklevel=3)
        return self

    def _adopt(self, fitted: Fitted) -> None:
        best = fitted.best.mixtures[0]
        self.fitted_, self.n_features_in_ = fitted, len(fitted.best.columns)
        self.weights_ = np.pad(best.weights, (0, fitted.spare))
        self.n_components_ = len(self.weights_)
        self.background_weight_ = best.stray
        self.stability_ = float(self.cluster_stability_ @ best.weights)
        self.settled_ = self.stability_ >= SETTLED

    def _warnings(
        self, X: Any, result: driver.Result, rows: float
    ) -> list[tuple[type[Warning], str]]:
        found: list[tuple[type[Warning], str]] = []
        if not self.converged_:
            message = f"The ELBO was still rising after max_iter={self.max_iter} steps. Raise it."
            found.append((ConvergenceWarning, message))
        if result.limited:
            message = (
                f"The search reached its limit of {self.max_components} clusters, and there may be "
                "more. Raise max_components."
            )
            found.append((UserWarning, message))
        label = [validation.column_label(X, j) for j in range(self.n_features_in_)]
        capped = [
            f"cluster {k} ({label[edge.first]} and {label[edge.second]}, |tau| = {cap:g})"
            for k, cluster in enumerate(self.fitted_.best.mixtures[0].clusters)
            for edge, copula in zip(
                cluster.form.edges[: len(label) - 1], cluster.vine.copulas, strict=False
            )
            if abs(copula.tau) > (cap := copula.family.tau_cap) * (_AT_CAP - _PRIOR_PULL / rows) > 0
        ]
        if redundant := result.redundant:
            follows = (
                f"{label[j]} follows from {' and '.join(label[i] for i in own)}"
                for j, own in redundant.items()
            )
            message = (
                f"In X, {'; '.join(follows)}. The clusters come from the other columns. The "
                "dependence is at its cap, so densities are understated."
            )
            found.append((UserWarning, message))
        elif capped:
            message = (
                f"Dependence is at its cap in {', '.join(capped)}: there, the columns move "
                "together more closely than the copula can express, and densities are understated."
            )
            found.append((UserWarning, message))
        return found

    def _names(self) -> list[Any]:
        self._fitted()
        return list(getattr(self, "feature_names_in_", range(self.n_features_in_)))

    def summary(self) -> pd.DataFrame:
        """A row for each cluster: its weight and margins, and on two columns its copula."""
        self._fitted()
        return tables.summary(self.fitted_)

    def margins(self) -> pd.DataFrame:
        """A row for each cluster and column: scale, family, median, and 5% and 95% points."""
        names = self._names()
        return tables.margins(self.fitted_, names)

    def dependence(self) -> pd.DataFrame:
        """A row for each cluster and pair of columns: tau with a 90% interval, and tails."""
        names = self._names()
        return tables.dependence(self.fitted_, names)

    def log_likelihood(self, X: ArrayLike) -> float:
        raise NotImplementedError

    def aic(self, X: ArrayLike) -> float:
        return -2 * self.log_likelihood(X) + 2 * self.n_parameters_

    def bic(self, X: ArrayLike) -> float:
        return -2 * self.log_likelihood(X) + float(np.log(np.shape(X)[0])) * self.n_parameters_

    def copula_coordinates(
        self, X: ArrayLike, cluster: int | None = None, random_state: Any = None
    ) -> np.ndarray:
        """Each cell's CDF under the margins of `cluster`, or of its row's most probable one.

        A cell that is an interval gives its middle, or with `random_state` a random point in it.
        """
        rows = self._rows(X)
        best, count = self.fitted_.best, self.n_components_ - self.fitted_.spare
        if cluster is not None and cluster not in range(count):
            raise ValueError(f"cluster must be from 0 to {count - 1}, not {cluster!r}.")
        labels = self._labels(rows) if cluster is None else np.full(len(rows), cluster)
        cells, coordinates = Cells.read(best.columns, rows)[0], np.empty(rows.shape)
        inside = (
            np.full(rows.shape, 0.5)
            if random_state is None
            else self._rng(random_state).random(rows.shape)
        )
        for k in np.unique(labels):
            own = labels == k
            ends = ndtr(best.mixtures[0].clusters[k].end_scores(cells.take(own)))
            coordinates[own] = ends[0].T + inside[own] * (ends[-1] - ends[0]).T
        return np.where(np.isnan(rows), np.nan, coordinates)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as versioned JSON."""
        self._fitted()
        models.save(self, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model of this class that `save` wrote."""
        if not isinstance(model := models.load(path), cls):
            raise ValueError(f"{path} holds a {type(model).__name__}. Open it with copulavb.load.")
        return model
