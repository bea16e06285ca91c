"""Which joint extremes a report shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copulavb.diagnostics import wording
from copulavb.diagnostics.counts import beyond
from copulavb.diagnostics.extremes import CORNERS, corner_cuts, corner_table
from copulavb.diagnostics.rows import Model

_LEVELS = (0.2, 0.1, 0.05, 0.01, 0.001)
_ROWS_IN_TAIL, _ROWS_IN_HEADLINE = 10, 30
_COMMON = 0.3  # A tail that holds more of the rows is a heap, such as dry days, and no extreme.


@dataclass(frozen=True, eq=False)
class Corner:
    tails: Sequence[str]
    table: pd.DataFrame  # of `joint_extremes`, with each side in words and whether it is a `miss`

    @property
    def headline(self) -> pd.Series:
        """The rarest extreme with enough rows to check it."""
        return self.table.iloc[max((self.table["rows_given"] >= _ROWS_IN_HEADLINE).sum() - 1, 0)]


def notable_corners(
    model: Model,
    pair: Sequence[int],
    both: np.ndarray,
    block: np.ndarray,
    chosen: Sequence[str] | None,
) -> list[Corner]:
    """The chosen corner; or else both ends of the diagonal along which extremes coincide.

    Which end matters is not in the data: it is losses for stocks, and floods for rivers.
    """
    if (both == both[0]).all(axis=0).any():
        return []
    levels = [level for level in _LEVELS if level * len(both) >= _ROWS_IN_TAIL][-3:] or _LEVELS[:1]
    cuts = {tails: corner_cuts(both, np.array(levels), tails) for tails in CORNERS}

    def merit(tails: tuple[str, ...]) -> tuple[bool, float]:
        first, second = map(beyond, both.T, cuts[tails][0], tails)
        rare = max(first.mean(), second.mean()) < _COMMON
        return rare, np.mean(first & second) - first.mean() * second.mean()

    if chosen is None:
        best = max(CORNERS, key=merit)
        diagonal = [tails for tails in CORNERS if len(set(tails)) == len(set(best))]
        shown = [tails for tails in diagonal if merit(tails)[0] == merit(best)[0]]
    else:
        shown = [tuple(chosen)]
    corners = []
    for tails in shown:
        distinct = pd.DataFrame(cuts[tails]).drop_duplicates().to_numpy()
        table = corner_table(model, pair, both, block, distinct, tails)
        for name, values, own, tail in zip(
            ("first", "second"), both.T, distinct.T, tails, strict=True
        ):
            table[name] = [_in_words(values, threshold, tail) for threshold in own]
        table["miss"] = (table["model_high"] < table["observed_low"]) | (
            table["model_low"] > table["observed_high"]
        )
        corners.append(Corner(tails, table))
    return corners


def _in_words(values: np.ndarray, threshold: float, tail: str) -> str:
    """Such as "below 2.5", or just "0" where that is all that lies there."""
    inside = values[beyond(values, threshold, tail)]
    if len(inside) > 1 and inside.min() == inside.max():
        return f"{inside[0]:z,.12g}"
    spread = np.ptp(np.nanquantile(values, [0.05, 0.95]))
    return f"{wording.BEYOND[tail]} {wording.threshold(threshold, spread)}"
