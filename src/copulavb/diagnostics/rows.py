"""The rows that diagnostics work on: the user's, samples of them, and simulated ones."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from copulavb.validation import check_rows

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

LEVEL = 0.9  # of every interval
_BLOCKS = 60


def column_names(model: "CopulaVB") -> list[str]:
    return list(getattr(model, "feature_names_in_", ("column 1", "column 2")))


def model_rows(model: "CopulaVB", X: Any) -> np.ndarray:
    """X as checked numbers. A DataFrame's columns are matched to the model's by name."""
    check_is_fitted(model)
    if hasattr(X, "columns") and hasattr(model, "feature_names_in_"):
        if absent := [name for name in column_names(model) if name not in X.columns]:
            raise ValueError(f"X has no column {absent[0]!r}, which the model was fitted to.")
        X = X[column_names(model)]
    return check_rows(X)


def as_input(model: "CopulaVB", rows: np.ndarray) -> Any:
    """Rows with the names that the model expects, if it has any."""
    if hasattr(model, "feature_names_in_"):
        return pd.DataFrame(rows, columns=column_names(model), copy=False)
    return rows


def subsample(rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Up to `most` random rows, in their order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]


def blocks(count: int) -> np.ndarray:
    """For each of `count` rows, the number of its run of neighbours."""
    return np.arange(count) * min(_BLOCKS, count) // count


def simulate(model: "CopulaVB", count: int, seed: int) -> np.ndarray:
    """Rows from the posterior predictive, without strays."""
    return model.predictive_.sample(count, np.random.default_rng([seed, 2]))[0]
