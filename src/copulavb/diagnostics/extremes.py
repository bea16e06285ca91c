"""Joint extremes: the model's probability beside the observed frequency."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from copulavb.diagnostics.counts import LEVEL, beyond, blocks, observed_share, tail_cuts
from copulavb.diagnostics.dependence import complete_pair
from copulavb.diagnostics.rows import Column, Model, is_chain, model_rows, pair_positions
from copulavb.model.names import FIRST, SECOND, Position

CORNERS = tuple(product(("lower", "upper"), repeat=2))
_TAILS, _CUTS = ["tail_1", "tail_2"], ["threshold_1", "threshold_2"]


def checked_corner(tails: Sequence[str]) -> tuple[str, ...]:
    if tuple(tails) not in CORNERS:
        raise ValueError(f'tails must be two of "lower" and "upper", not {tails!r}.')
    return tuple(tails)


def tail_event(column: int, threshold: Any, tail: Any) -> dict[int, Any]:
    """Thresholds and tails may be arrays."""
    lower = np.asarray(tail) == "lower"
    ends = np.where(lower, -np.inf, threshold), np.where(lower, threshold, np.inf)
    return {Position(column): ends}


def joint_extreme(
    model: Model,
    thresholds: Sequence[float],
    tails: Sequence[str] = ("lower", "lower"),
    X: Any = None,
    columns: Sequence[Column] = (FIRST, SECOND),
    sample_weight: Any = None,
) -> dict[str, Any]:
    """How often two columns are both beyond their thresholds; with `X`, also as counted there.

    `joint` is a share of all rows. `model` and `observed` are shares of the rows whose first
    column is beyond its threshold, and `unrelated` is what they would be with no link.
    """
    pair = pair_positions(model, columns)
    found = _modelled(model, pair, asked([thresholds], checked_corner(tails))).to_dict("records")[0]
    first, second = map(tail_event, pair, thresholds, tails, strict=True)
    low, high = model.probability_interval(first | second, level=LEVEL)
    found |= {"joint_low": low, "joint_high": high}
    if X is None:
        return found | {"unrelated": model.probability(second)}
    both = complete_pair(model_rows(model, X, sample_weight), pair)
    return found | _observed(both, blocks(both, is_chain(model)), thresholds, tails)


def joint_extremes(
    model: Model,
    X: Any,
    levels: Sequence[float] = (0.1, 0.05, 0.01),
    corners: Sequence[Sequence[str]] = CORNERS,
    columns: Sequence[Column] = (FIRST, SECOND),
    sample_weight: Any = None,
) -> pd.DataFrame:
    """`joint_extreme` in each corner, with the thresholds that cut each level off each column."""
    pair = pair_positions(model, columns)
    both = complete_pair(model_rows(model, X, sample_weight), pair)
    block, shares = blocks(both, is_chain(model)), np.asarray(levels, dtype=float)
    questions = [asked(corner_cuts(both, shares, c), c) for c in map(checked_corner, corners)]
    table = answered(model, pair, both, block, pd.concat(questions, ignore_index=True))
    table.insert(0, "level", np.tile(shares, len(questions)))
    return table


def corner_cuts(both: np.ndarray, shares: np.ndarray, tails: Sequence[str]) -> np.ndarray:
    """A pair of thresholds for each share."""
    return np.column_stack([tail_cuts(x, shares, t) for x, t in zip(both.T, tails, strict=True)])


def asked(cuts: Any, tails: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame([(*tails, float(a), float(b)) for a, b in cuts], columns=_TAILS + _CUTS)


def answered(
    model: Model, pair: Sequence[int], both: np.ndarray, block: np.ndarray, questions: pd.DataFrame
) -> pd.DataFrame:
    each = zip(questions[_CUTS].to_numpy(), questions[_TAILS].to_numpy(), strict=True)
    observed = pd.DataFrame(_observed(both, block, *question) for question in each)
    return _modelled(model, pair, questions).join(observed)


def _modelled(model: Model, pair: Sequence[int], questions: pd.DataFrame) -> pd.DataFrame:
    cuts, tails = questions[_CUTS].to_numpy().T, questions[_TAILS].to_numpy().T
    first, second = map(tail_event, pair, cuts, tails, strict=True)
    low, high = model.probability_interval(second, given=first, level=LEVEL)
    chance = model.probability(second, given=first)
    joint = chance * model.probability(first)
    return questions.assign(joint=joint, model=chance, model_low=low, model_high=high)


def _observed(
    both: np.ndarray, block: np.ndarray, thresholds: Sequence[float], tails: Sequence[str]
) -> dict[str, Any]:
    first, second = map(beyond, both.T, thresholds, tails, strict=True)
    share, low, high = observed_share(second, first, block)
    return {
        "unrelated": float(second.mean()),
        "rows": len(both),
        "rows_given": int(first.sum()),
        "rows_both": int((first & second).sum()),
        "observed": share,
        "observed_low": low,
        "observed_high": high,
    }
