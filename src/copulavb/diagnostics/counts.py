"""Shares of rows, with intervals that allow for events that come in runs."""

import numpy as np
from scipy import special

from copulavb.inference.serial import is_series

LEVEL = 0.9  # of every interval that is shown
_BLOCKS = 60


def blocks(rows: np.ndarray, in_time: bool = False) -> np.ndarray:
    """For each row, the number of its block: a run of neighbours in a series, else at random."""
    runs = _runs(len(rows))
    return runs if in_time or is_series(rows) else np.random.default_rng([0, 3]).permutation(runs)


def _runs(count: int) -> np.ndarray:
    return np.arange(count) * min(_BLOCKS, count) // count


def clumping(
    hits: np.ndarray, given: np.ndarray | None = None, block: np.ndarray | None = None
) -> float:
    """How many times more the share of hits varies between blocks than chance allows, or 1."""
    block = _runs(len(hits)) if block is None else block
    if given is not None:
        hits, block = hits[given], block[given]
    if hits.all() or not hits.any():
        return 1.0
    share = hits.mean()
    residuals = np.bincount(block, hits - share)
    return max(float(residuals @ residuals / (len(hits) * share * (1 - share))), 1.0)


def observed_share(
    hits: np.ndarray,
    given: np.ndarray | None = None,
    block: np.ndarray | None = None,
    level: float = LEVEL,
    memory: float = 1.0,
) -> tuple[float, float, float]:
    """The share of hits among the `given` rows, and Wilson's interval, widened for runs.

    At least `memory` rows are taken to carry one row's information.
    """
    trials = hits if given is None else hits[given]
    if not len(trials):
        return np.nan, np.nan, np.nan
    share, effective = trials.mean(), len(trials) / max(clumping(hits, given, block), memory)
    pull = special.ndtri(0.5 + level / 2) ** 2 / effective
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
    return float(share), float(low), float(high)


def beyond(values: np.ndarray, threshold: float, tail: str) -> np.ndarray:
    return values < threshold if tail == "lower" else values > threshold


def tail_cuts(values: np.ndarray, shares: np.ndarray, tail: str = "lower") -> np.ndarray:
    """The thresholds that cut these shares off a column, each halfway between two of its values.

    A tie is never split, so a tail that ends in a heap holds all of it.
    """
    sign = 1 if tail == "lower" else -1
    ordered = np.sort(sign * values[~np.isnan(values)])
    if not len(ordered):
        raise ValueError("a column has no value")
    below = ordered[np.maximum(np.round(shares * len(ordered)).astype(int) - 1, 0)]
    above = np.searchsorted(ordered, below, side="right")
    above = np.where(above < len(ordered), above, np.searchsorted(ordered, below))
    return sign * (ordered[above - 1] / 2 + ordered[above] / 2)
