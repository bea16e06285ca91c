"""Checks of the estimator's settings and data. Each error names the cause and the cure."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from copulavb.defaults import MOST_COLUMNS
from copulavb.families.copulas import COPULAS, ORIENTED
from copulavb.families.margins import MARGIN_CHOICES
from copulavb.inference.form import Choices
from copulavb.inference.job import Settings, Table
from copulavb.inference.preparing import Bounds
from copulavb.model.kernel_scale import KERNELS
from copulavb.model.names import find_position, names_of
from copulavb.model.queries.questions import check_count

MOST_CLUSTERS = 50
FEWEST_ROWS = 3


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
    """A table of numbers, as float64, in which NaN is a missing cell."""
    if issparse(X):
        raise ValueError(
            "X is a sparse matrix, and sparse input is not supported: use X.toarray()."
        )
    shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table, but its shape is {shape}. Reshape your data to (rows, columns)."
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if shape[1] > MOST_COLUMNS:
        raise ValueError(
            f"X has {shape[1]:,} columns, and at most {MOST_COLUMNS} columns can be fitted. "
            "Select those that matter."
        )
    if shape[0] == 0:
        raise ValueError("X has 0 rows. Pass some data.")
    table: Any = X if hasattr(X, "columns") else np.asarray(X)
    rows = np.empty(shape, order="F")
    for j in range(shape[1]):
        column: Any = table.iloc[:, j] if hasattr(X, "iloc") else np.asarray(table[:, j])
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
                f"numbers ({error}). Select numeric columns."
            ) from None
    if np.ma.is_masked(X):
        rows[X.mask] = np.nan
    if count := np.count_nonzero(np.isinf(rows)):
        raise ValueError(f"X has infinity in {count} of its cells. Use NaN for a missing cell.")
    return rows


def check_weights(weights: Any, rows: int) -> np.ndarray:
    if weights is None:
        return np.ones(rows)
    weights = np.array(weights, dtype=float)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if count := np.count_nonzero(~(np.isfinite(weights) & (weights >= 0))):
        raise ValueError(f"sample_weight is negative, infinite or missing in {count} of its rows.")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row. Some weights must be above zero.")
    return weights


def check_bounds(bounds: Any, X: Any, rows: np.ndarray) -> list[Bounds]:
    """For each column, its stated bounds, or None."""
    stated: list[Bounds] = [None] * rows.shape[1]
    if isinstance(bounds, str) and bounds == "auto":
        return stated
    if not isinstance(bounds, Mapping):
        raise ValueError(
            f"bounds must be 'auto' or a mapping such as {{'rain': (0, None)}}, not {bounds!r}."
        )
    for key, ends in bounds.items():
        if (j := find_position(key, names_of(X), len(stated))) is None:
            raise ValueError(f"bounds names the column {key!r}, which X does not have.")
        try:
            low, high = (
                side * np.inf if end is None else float(end)
                for side, end in zip((-1, 1), ends, strict=True)
            )
        except TypeError, ValueError:
            low = high = np.nan
        if not low < high:
            raise ValueError(
                f"The bounds of {column_label(X, j)} must be (low, high), not {ends!r}."
            )
        if count := np.count_nonzero((rows[:, j] < low) | (rows[:, j] > high)):
            raise ValueError(
                f"X's {column_label(X, j)} is outside its bounds {ends!r} in {count} of its rows. "
                "Correct those cells, or make them NaN."
            )
        stated[j] = low, high
    return stated


def check_fittable(X: Any, table: Table, settings: Settings) -> None:
    """`table` has the rows that count."""
    rows = table.X
    if settings.given:
        distinct = len(np.unique(np.nan_to_num(rows[:1000], nan=np.inf), axis=0))
        if distinct < settings.clusters:
            distinct = len(np.unique(np.nan_to_num(rows, nan=np.inf), axis=0))
        if distinct < settings.clusters:
            raise ValueError(
                f"Cannot fit {settings.clusters} clusters to {len(rows)} rows, of which {distinct} "
                "differ. Ask for fewer clusters, or pass more rows."
            )
    if len(rows) < FEWEST_ROWS:
        raise ValueError(
            f"A fit needs at least {FEWEST_ROWS} rows, but X has n_samples={len(rows)}."
        )
    for j, column in enumerate(rows.T):
        low, high = np.fmin.reduce(column), np.fmax.reduce(column)
        if np.isnan(low):
            raise ValueError(f"X's {column_label(X, j)} has no value. Leave it out.")
        if low == high:
            raise ValueError(
                f"X's {column_label(X, j)} is constant (always {low:g}). Leave it out."
            )
