"""Checks of the estimator's settings and data. Each error names the cause and the cure."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from copulavb.copulas import COPULAS, ORIENTED
from copulavb.inference.choices import Choices
from copulavb.inference.driver import Settings
from copulavb.margins import MARGIN_CHOICES
from copulavb.margins.pooled import KERNELS

MOST_CLUSTERS = 50
FEWEST_ROWS = 3


def check_count(name: str, value: Any, most: int | None = None, other: str = "") -> int:
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not 1 <= int(value) <= (most or np.inf)
    ):
        span = f"from 1 to {most}" if most else "of at least 1"
        raise ValueError(f"{name} must be {other}a whole number {span}, not {value!r}.")
    return int(value)


def _positive(name: str, value: Any, zero: bool = False) -> float:
    if not isinstance(value, Real) or not (0 < float(value) < np.inf or (zero and value == 0)):
        raise ValueError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def _one_of(name: str, value: Any, allowed: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")
    return value


def check_settings(given: dict[str, Any]) -> Settings:
    """The estimator's parameters, as the settings of a fit."""
    automatic = isinstance(given["n_components"], str) and given["n_components"] == "auto"
    clusters = check_count("max_components", given["max_components"], MOST_CLUSTERS)
    if not automatic:
        clusters = check_count("n_components", given["n_components"], MOST_CLUSTERS, "'auto' or ")
    marginals = _one_of("marginals", given["marginals"], list(MARGIN_CHOICES))
    names = given["copulas"]
    if not isinstance(names, list | tuple | set | np.ndarray) or len(names) == 0:
        names = [names]
    names = [_one_of("copulas", name, ["auto", *COPULAS]) for name in names]
    kernel = _one_of("kernel", given["kernel"], list(KERNELS))
    bandwidth_factor = _positive("bandwidth_factor", given["bandwidth_factor"])
    if given["n_jobs"] is not None and (
        not isinstance(given["n_jobs"], Integral) or given["n_jobs"] == 0
    ):
        raise ValueError(
            f"n_jobs must be None or a whole number other than 0, not {given['n_jobs']!r}."
        )
    return Settings(
        clusters,
        not automatic,
        Choices(
            tuple(family.name for family in MARGIN_CHOICES[marginals]),
            tuple(copula for copula in ORIENTED if copula[0] in names or "auto" in names),
        ),
        (kernel, bandwidth_factor) if marginals == "pooled" else None,
        check_count("n_init", given["n_init"]),
        check_count("max_iter", given["max_iter"]),
        _positive("tol", given["tol"], zero=True),
    )


def column_label(X: Any, column: int) -> str:
    return f"column {X.columns[column]!r}" if hasattr(X, "columns") else f"column {column}"


def check_rows(X: Any) -> np.ndarray:
    """Two columns of finite numbers, as float64."""
    if issparse(X):
        raise ValueError(
            "X is a sparse matrix, and sparse input is not supported: use X.toarray()."
        )
    shape = np.shape(X) if hasattr(X, "shape") else np.asarray(X).shape
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table with 2 columns, but its shape is {shape}. "
            "Reshape your data to (rows, 2)."
        )
    if shape[1] != 2:
        raise ValueError(f"X must have exactly 2 columns, but it has {shape[1]}. Select two.")
    if shape[0] == 0:
        raise ValueError("X has 0 rows. Pass some data.")
    table: Any = X if hasattr(X, "iloc") else np.asarray(X)
    rows = np.empty(shape, order="F")
    for j in range(2):
        column = table.iloc[:, j] if hasattr(X, "iloc") else table[:, j]
        if column.dtype.kind in "cmM":
            what = (
                "Complex data not supported"
                if column.dtype.kind == "c"
                else "Dates are not numbers"
            )
            raise ValueError(f"{what}: convert {column_label(X, j)} to real numbers.")
        try:
            rows[:, j] = column.to_numpy(float, na_value=np.nan) if hasattr(X, "iloc") else column
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"X's {column_label(X, j)} holds text or other values that are not "
                f"numbers ({error}). Select two numeric columns."
            ) from None
    if np.ma.is_masked(X):
        rows[X.mask] = np.nan
    if not np.isfinite(rows).all():
        count = int((~np.isfinite(rows)).any(axis=1).sum())
        raise ValueError(
            f"X has NaN or infinity in {count} of its {len(rows)} rows. Drop or fill those rows."
        )
    return rows


def check_fittable(X: Any, rows: np.ndarray, settings: Settings) -> None:
    if settings.given and len(rows) < settings.clusters:
        raise ValueError(
            f"Cannot fit {settings.clusters} clusters to {len(rows)} rows. "
            "Ask for fewer clusters, or pass more rows."
        )
    if len(rows) < FEWEST_ROWS:
        raise ValueError(
            f"A fit needs at least {FEWEST_ROWS} rows, but X has n_samples={len(rows)}."
        )
    for j in range(2):
        low, high = rows[:, j].min(), rows[:, j].max()
        if low == high:
            raise ValueError(
                f"X's {column_label(X, j)} is constant (always {low:g}). Choose one that varies."
            )


def check_corner(thresholds: Any, tails: Any) -> np.ndarray:
    """The thresholds of a tail query, as an array of shape (queries, 2)."""
    if isinstance(tails, str) or len(tails) != 2:
        raise ValueError(f"tails must be a pair such as ('lower', 'upper'), not {tails!r}.")
    for tail in tails:
        _one_of("Each of tails", tail, ["lower", "upper"])
    points = np.asarray(thresholds, dtype=float)
    if points.ndim not in (1, 2) or points.shape[-1] != 2 or np.isnan(points).any():
        raise ValueError(f"thresholds must be a pair of numbers (a, b), not {thresholds!r}.")
    return points.reshape(-1, 2)
