"""Joint extremes: the model's probability beside the observed frequency."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from copulavb.diagnostics.rows import LEVEL, blocks, model_rows

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

CORNERS = tuple(product(("lower", "upper"), repeat=2))


def joint_extreme(
    model: "CopulaVB",
    thresholds: Sequence[float],
    tails: Sequence[str] = ("lower", "lower"),
    X: Any = None,
) -> dict[str, Any]:
    """How often both columns are beyond their thresholds; with `X`, also as counted there.

    `joint` is a share of all rows. `model` and `observed` are shares of the rows whose first
    column is beyond its threshold, each with a 90% interval.
    """
    a, b = map(float, thresholds)
    tails = tuple(tails)
    low, high = model.tail_interval((a, b), tails=tails, level=LEVEL)
    result = {
        "tail_1": tails[0],
        "tail_2": tails[1],
        "threshold_1": a,
        "threshold_2": b,
        "joint": float(model.predictive_.joint_tail((a, b), tails)),
        "model": model.tail_probability((a, b), tails=tails),
        "model_low": low,
        "model_high": high,
    }
    if X is not None:
        rows = model_rows(model, X)
        first, second = (
            column < threshold if tail == "lower" else column > threshold
            for column, threshold, tail in zip(rows.T, (a, b), tails, strict=True)
        )
        result |= _observed(first, first & second)
    return result


def joint_extremes(
    model: "CopulaVB",
    X: Any,
    levels: Sequence[float] = (0.1, 0.05, 0.01),
    corners: Sequence[Sequence[str]] = CORNERS,
) -> pd.DataFrame:
    """`joint_extreme` in each corner, with the thresholds that cut each level off each column."""
    rows = model_rows(model, X)
    shares = np.asarray(levels, dtype=float)
    cuts = {"lower": _cuts(rows, shares), "upper": -_cuts(-rows, shares)}
    return pd.DataFrame(
        {"level": level}
        | joint_extreme(model, (cuts[tails[0]][i, 0], cuts[tails[1]][i, 1]), tails, rows)
        for tails in corners
        for i, level in enumerate(levels)
    )


def _cuts(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.column_stack([cuts_between(np.sort(column), shares) for column in rows.T])


def cuts_between(ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Quantiles of sorted values, moved to halfway between two distinct ones.

    A continuous model and rounded data then agree on which side of a cut a value lies.
    """
    below = ordered[np.maximum(np.round(shares * len(ordered)).astype(int) - 1, 0)]
    above = np.searchsorted(ordered, below, side="right")
    above = np.where(above < len(ordered), above, np.searchsorted(ordered, below))
    return ordered[above - 1] / 2 + ordered[above] / 2


def _observed(given: np.ndarray, both: np.ndarray) -> dict[str, Any]:
    """Counts, and Wilson's interval, widened where events come in runs of neighbouring rows."""
    trials, hits = int(given.sum()), int(both.sum())
    share = low = high = np.nan
    if trials:
        share, effective = hits / trials, float(trials)
        if 0 < hits < trials:
            residuals = np.bincount(blocks(len(given))[given], both[given] - share)
            effective /= max(float(residuals @ residuals) / (trials * share * (1 - share)), 1.0)
        pull = special.ndtri(0.5 + LEVEL / 2) ** 2 / effective
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
    return {
        "rows": len(given),
        "rows_given": trials,
        "rows_both": hits,
        "observed": share,
        "observed_low": float(low),
        "observed_high": float(high),
    }
