"""What the model says of each row: its cluster, and whether it is doubtful or unusual."""

from typing import Any

import numpy as np
import pandas as pd

from copulavb.defaults import ANOMALY_RATE, REVIEW_BELOW
from copulavb.diagnostics.rows import (
    Column,
    Lengths,
    Model,
    column_names,
    log_densities,
    memberships,
    model_rows,
    position,
)
from copulavb.diagnostics.scores import NormalScores
from copulavb.diagnostics.thresholds import calibrate, enough_rows


def label_rows(
    model: Model,
    X: Any,
    review_below: float = REVIEW_BELOW,
    anomaly_rate: float = ANOMALY_RATE,
    target: Column | None = None,
    lengths: Lengths = None,
) -> pd.DataFrame:
    """For each row: its cluster, confidence and log-density, two flags, and what is off.

    With a `target`, an anomaly is a value of that column that is unusual given the row's others.
    """
    if not 0 <= anomaly_rate <= 1:
        raise ValueError(f"anomaly_rate must be from 0 to 1, not {anomaly_rate!r}.")
    rows = model_rows(model, X)
    shares, log_density = memberships(model, rows, lengths), log_densities(model, rows, lengths)
    cluster, confidence = shares.argmax(axis=1), shares.max(axis=1)
    off, high, extra = np.full(len(rows), -1), np.full(len(rows), -1), {}
    gaps = np.isnan(rows)
    if target is None:
        simulation = enough_rows(model, anomaly_rate)
        scores = NormalScores(model, simulation)
        threshold, own_rate = calibrate(model, simulation, anomaly_rate)
        anomaly = log_density < threshold
        anomaly[gaps.any(axis=1)] = False
        if (partial := gaps.any(axis=1) & ~gaps.all(axis=1)).any():
            anomaly[partial] = scores.outlying(rows[partial], own_rate)
        surprises = scores.surprises(rows[anomaly], cluster[anomaly])
        off[anomaly] = worst = np.nan_to_num(np.abs(surprises), nan=-1).argmax(axis=1)
        high[anomaly] = surprises[np.arange(len(worst)), worst] > 0
    else:
        column = position(model, target)
        seen = judged_rows(model, rows, column)
        extra["expected"] = expected = np.full(len(rows), np.nan)
        expected[seen] = _expected_if_off(model, rows[seen], column, anomaly_rate)
        anomaly = ~np.isnan(expected)
        off[anomaly], high[anomaly] = column, (rows[:, column] > expected)[anomaly]
    columns = {
        "cluster": cluster,
        "confidence": confidence,
        "log_density": log_density,
        "anomaly": anomaly,
        "review": confidence < review_below,
        "off_column": pd.Categorical.from_codes(off, column_names(model)),
        "off_direction": pd.Categorical.from_codes(high, ["low", "high"]),
    }
    table = pd.DataFrame(columns | extra, index=X.index if hasattr(X, "iloc") else None, copy=False)
    table.attrs["target"] = None if target is None else position(model, target)
    return table


def judged_rows(model: Model, rows: np.ndarray, target: Column | None) -> np.ndarray:
    """Which rows can be anomalies: those that have the target, or without one, any cell."""
    seen = ~np.isnan(rows)
    return seen.any(axis=1) if target is None else seen[:, position(model, target)]


def _expected_if_off(model: Model, rows: np.ndarray, column: int, rate: float) -> np.ndarray:
    """The column's median given the others, where its value is in either tail; otherwise NaN."""
    if rows.shape[1] < 2:
        raise ValueError("A target needs other columns to be judged by, and the model has none.")
    values, expected = rows[:, column], np.full(len(rows), np.nan)
    if not len(rows):
        return expected
    share = model.conditional_cdf(values, rows, column=column)
    if (outer := np.abs(share - 0.5) > 0.5 - rate / 2).any():
        # The CDF counts a value's own heap, so a common reading at a ceiling seems outer too.
        points = [[0.5], [1 - rate / 2]]
        median, ceiling = model.conditional_quantile(points, rows[outer], column=column)
        expected[outer] = np.where((share[outer] < 0.5) | (values[outer] > ceiling), median, np.nan)
    return expected
