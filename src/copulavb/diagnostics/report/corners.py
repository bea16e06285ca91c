"""Which joint extremes a report shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copulavb.diagnostics import wording
from copulavb.diagnostics.counts import beyond
from copulavb.diagnostics.extremes import CORNERS, answered, asked, corner_cuts
from copulavb.diagnostics.rows import Model

_LEVELS = (0.2, 0.1, 0.05, 0.01, 0.001)
_ROWS_IN_TAIL, _ROWS_IN_HEADLINE = 10, 30
_RIVAL = 0.2  # of the best corner's excess of joint extremes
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
    """The chosen corner; or else the one or two in which extremes coincide most.

    Which of two matters is not in the data: it is losses for stocks, and floods for rivers.
    """
    if (both == both[0]).all(axis=0).any():
        return []
    levels = [level for level in _LEVELS if level * len(both) >= _ROWS_IN_TAIL][-3:] or _LEVELS[:1]
    cuts = {tails: corner_cuts(both, np.array(levels), tails) for tails in CORNERS}

    def merit(tails: tuple[str, ...]) -> tuple[bool, float]:
        first, second = map(beyond, both.T, cuts[tails][0], tails, strict=True)
        rare = max(first.mean(), second.mean()) < _COMMON
        return rare, np.mean(first & second) - first.mean() * second.mean()

    if chosen is None:
        ranked = sorted(CORNERS, key=merit, reverse=True)
        (rare, most), (also_rare, next_most) = map(merit, ranked[:2])
        shown = sorted(ranked[: 2 if also_rare == rare and next_most > _RIVAL * most else 1])
    else:
        shown = [tuple(chosen)]
    questions = pd.concat(asked(cuts[tails], tails) for tails in shown)
    table = answered(model, pair, both, block, questions.drop_duplicates(ignore_index=True))
    for j, name in enumerate(("first", "second"), 1):
        sides = zip(table[f"threshold_{j}"], table[f"tail_{j}"], strict=True)
        table[name] = [_in_words(both[:, j - 1], *side) for side in sides]
    table["miss"] = (table["model_high"] < table["observed_low"]) | (
        table["model_low"] > table["observed_high"]
    )
    return [Corner(*each) for each in table.groupby(["tail_1", "tail_2"])]


def _in_words(values: np.ndarray, threshold: float, tail: str) -> str:
    """Such as "below 2.5", or just "0" where that is all that lies there."""
    inside = values[beyond(values, threshold, tail)]
    if len(inside) > 1 and inside.min() == inside.max():
        return f"{inside[0]:z,.12g}"
    spread = np.ptp(np.nanquantile(values, [0.05, 0.95]))
    return f"{wording.BEYOND[tail]} {wording.threshold(threshold, spread)}"
