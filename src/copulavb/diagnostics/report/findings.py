"""Every number that the report shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from copulavb import diagnostics
from copulavb.diagnostics.rows import subsample

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

_Result = TypeVar("_Result")
_LEVELS = (0.2, 0.1, 0.05, 0.01, 0.001)
_ROWS_IN_TAIL, _ROWS_IN_HEADLINE = 10, 40
_ROWS = 100_000


@dataclass(frozen=True)
class Findings:
    clusters: list[dict[str, Any]]  # the occupied rows of `summary()`, with their `index`
    corners: list[pd.DataFrame]  # joint extremes, the likeliest corner first
    headline: pd.Series  # the rarest extreme in that corner with enough rows to check it
    evidence: dict[int, float]  # relative to the best K
    flatness: pd.DataFrame
    fit: diagnostics.GoodnessOfFit | str  # or why it could not be had
    held_out: diagnostics.HeldOut | str
    precheck: diagnostics.Precheck
    serial_correlation: float
    misses: int  # joint extremes whose modelled and observed intervals do not overlap
    unsure: float  # the share of rows to review
    spreads: list[float]  # of the columns, which set how many digits are shown
    tied: list[bool]  # whether a column repeats its values enough to make u or v lumpy


def gather_findings(model: "CopulaVB", rows: np.ndarray, review_below: float) -> Findings:
    summary = model.summary()
    levels = [level for level in _LEVELS if level * len(rows) >= _ROWS_IN_TAIL][-3:] or _LEVELS[:1]
    extremes = diagnostics.joint_extremes(model, rows, levels)
    extremes["miss"] = (extremes["model_high"] < extremes["observed_low"]) | (
        extremes["model_low"] > extremes["observed_high"]
    )
    some = subsample(rows, _ROWS, 0)
    corners = [corner for _, corner in extremes.groupby(["tail_1", "tail_2"])]
    checkable = max(sum(level * len(rows) >= _ROWS_IN_HEADLINE for level in levels) - 1, 0)
    corners.sort(key=lambda corner: -corner["model"].iloc[checkable])
    best = max(model.elbo_by_k_.values())
    return Findings(
        clusters=summary[summary["weight"] > 0].reset_index(names="index").to_dict("records"),
        corners=corners,
        headline=corners[0].iloc[checkable],
        evidence={k: elbo - best for k, elbo in sorted(model.elbo_by_k_.items())},
        flatness=diagnostics.flatness(model, rows),
        fit=_attempt(lambda: diagnostics.goodness_of_fit(model, rows)),
        held_out=_attempt(lambda: diagnostics.held_out_comparison(model, rows)),
        precheck=diagnostics.precheck(rows),
        serial_correlation=diagnostics.serial_correlation(rows),
        misses=int(extremes["miss"].sum()),
        unsure=float(np.mean(model.mixture_.responsibilities(some).max(axis=1) < review_below)),
        spreads=np.diff(np.quantile(some, [0.05, 0.95], axis=0), axis=0)[0].tolist(),
        tied=[_is_tied(column) for column in some.T],
    )


def _attempt(check: Callable[[], _Result]) -> _Result | str:
    try:
        return check()
    except ValueError as error:
        return str(error)


def _is_tied(column: np.ndarray) -> bool:
    commonest = np.unique(column, return_counts=True)[1].max()
    return bool(commonest > max(0.03 * len(column), 5))
