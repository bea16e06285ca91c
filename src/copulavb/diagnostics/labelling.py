"""What the model says of each row: its cluster, and whether it is doubtful or unusual."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from copulavb.diagnostics.defaults import ANOMALY_RATE, REVIEW_BELOW
from copulavb.diagnostics.rows import model_rows, simulate

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

_DRAWS = 50_000
_BLOCK = 100_000


def anomaly_threshold(model: "CopulaVB", rate: ArrayLike = ANOMALY_RATE) -> Any:
    """The log-density under which this share of the model's own rows falls.

    It depends on the model alone, so a row gets the same flag in any file.
    """
    densities = model.predictive_.log_density(simulate(model, _DRAWS, 0))
    return np.quantile(densities, np.asarray(rate, dtype=float))


def label_rows(
    model: "CopulaVB",
    X: Any,
    review_below: float = REVIEW_BELOW,
    anomaly_rate: float = ANOMALY_RATE,
) -> pd.DataFrame:
    """For each row: cluster, confidence, log_density, and the flags anomaly and review."""
    rows = model_rows(model, X)
    cluster = np.empty(len(rows), dtype=np.int64)
    confidence, log_density = np.empty((2, len(rows)))
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        shares = model.mixture_.responsibilities(rows[block])
        cluster[block], confidence[block] = shares.argmax(axis=1), shares.max(axis=1)
        log_density[block] = model.predictive_.log_density(rows[block])
    columns = {
        "cluster": cluster,
        "confidence": confidence,
        "log_density": log_density,
        "anomaly": log_density < anomaly_threshold(model, anomaly_rate),
        "review": confidence < review_below,
    }
    return pd.DataFrame(columns, index=X.index if hasattr(X, "iloc") else None, copy=False)
