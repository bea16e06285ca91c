"""scikit-learn's imputers as methods: fill the gaps, then fit a Gaussian mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from copulavb.diagnostics.gaussian import EllipticalMixture, fit_gaussians


@dataclass(frozen=True)
class ImputedMixture:
    imputer: Pipeline  # from rows with gaps to whole, standardised rows
    mixture: EllipticalMixture

    def impute(self, X: np.ndarray) -> np.ndarray:
        filled = self.imputer[0].inverse_transform(self.imputer.transform(X))
        return np.where(np.isnan(X), filled, X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.mixture.predict(self.imputer.transform(X))


def iterative_imputer(X: np.ndarray, k: int | None, seed: int, **options: Any) -> ImputedMixture:
    return _impute_then_fit(IterativeImputer(random_state=seed, **options), X, k, seed)


def knn_imputer(X: np.ndarray, k: int | None, seed: int, **options: Any) -> ImputedMixture:
    return _impute_then_fit(KNNImputer(**options), X, k, seed)


def _impute_then_fit(imputer: Any, X: np.ndarray, k: int | None, seed: int) -> ImputedMixture:
    pipeline = make_pipeline(StandardScaler(), imputer)
    return ImputedMixture(pipeline, fit_gaussians(pipeline.fit_transform(X), k, seed).labeller)
