"""What the model says of each row: its cluster, and whether it is doubtful or unusual."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from copulavb.diagnostics.defaults import ANOMALY_RATE, REVIEW_BELOW
from copulavb.diagnostics.rows import (
    Column,
    Lengths,
    Model,
    as_input,
    column_names,
    log_densities,
    memberships,
    model_rows,
    position,
    simulate,
)
from copulavb.diagnostics.thresholds import row_thresholds, seen_blocks

_DRAWS = 5_000
_EDGE = 1e-15  # percentiles nearer to 0 or 1 are all as wild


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
    if target is None:
        anomaly = log_density < row_thresholds(model, ~np.isnan(rows), anomaly_rate)
        off[anomaly], high[anomaly] = _most_off(model, rows[anomaly], cluster[anomaly])
    else:
        column = position(model, target)
        extra["expected"] = expected = _expected_if_off(model, rows, column, anomaly_rate)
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
    return pd.DataFrame(columns | extra, index=X.index if hasattr(X, "iloc") else None, copy=False)


def _expected_if_off(model: Model, rows: np.ndarray, column: int, rate: float) -> np.ndarray:
    """The column's median given the others, where its value is in either tail; otherwise NaN."""
    if rows.shape[1] < 2:
        raise ValueError("A target needs other columns to be judged by, and the model has none.")
    values, expected = rows[:, column], np.full(len(rows), np.nan)
    suspects = np.flatnonzero(~np.isnan(values))
    if len(suspects):
        share = model.conditional_cdf(values[suspects], rows[suspects], column=column)
        outer = np.abs(share - 0.5) > 0.5 - rate / 2
        suspects, low = suspects[outer], share[outer] < 0.5
    if len(suspects):
        # The CDF counts a value's own heap, so a common reading at a ceiling is a suspect too.
        median, ceiling = model.conditional_quantile(
            [[0.5], [1 - rate / 2]], rows[suspects], column=column
        )
        expected[suspects] = np.where(low | (values[suspects] > ceiling), median, np.nan)
    return expected


def _most_off(
    model: Model, rows: np.ndarray, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The column of each row that its others predict worst, and whether its value is too high.

    The prediction is linear in the normal scores of the row's cluster.
    """
    surprise, width = np.zeros(rows.shape), rows.shape[1]
    if len(rows):
        simulated, lengths = simulate(model, _DRAWS)
        sources = memberships(model, simulated, lengths).argmax(axis=1)
    for k in np.unique(clusters).tolist():
        links = np.eye(width)  # one row's worth, which keeps a rare cluster's invertible
        if (sources == k).any():
            usual = _scores(model, simulated[sources == k], k)
            links = (links + usual.T @ usual) / (len(usual) + 1)
        own = np.flatnonzero(clusters == k)
        scores = _scores(model, rows[own], k)
        for part, block in seen_blocks(links, ~np.isnan(scores)):
            precision = np.linalg.inv(block)
            residuals = np.einsum("nij,nj->ni", precision, np.nan_to_num(scores[part]))
            surprise[own[part]] = residuals / np.sqrt(np.einsum("njj->nj", precision))
    worst = np.where(np.isnan(rows), -1, np.abs(surprise)).argmax(axis=1)
    return worst, surprise[np.arange(len(rows)), worst] > 0


def _scores(model: Model, rows: np.ndarray, cluster: int) -> np.ndarray:
    u = model.copula_coordinates(as_input(model, rows), cluster)
    return special.ndtri(np.clip(u, _EDGE, 1 - _EDGE))
