"""The inverse of an increasing function, for many targets at once."""

from collections.abc import Callable

import numpy as np

# From points, and their places among the targets, to the function's values and slopes there.
Rising = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
_MOST_STEPS = 100


def invert(
    function: Rising,
    targets: np.ndarray,
    start: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    tolerance: float = 1e-10,
) -> np.ndarray:
    """Newton's method inside a shrinking bracket, which is halved whenever Newton stalls."""
    result, pending = np.array(start, dtype=float), np.arange(len(targets))
    x, last = result.copy(), np.full(len(targets), np.inf)
    for _ in range(_MOST_STEPS):
        value, slope = function(x, pending)
        result[pending] = x
        miss = value - targets
        off = np.flatnonzero((np.abs(miss) > tolerance * (1 + np.abs(targets))) & (low < high))
        if not len(off):
            break
        if len(off) < len(x):
            pending, x, targets, miss, slope, low, high, last = (
                part[off] for part in (pending, x, targets, miss, slope, low, high, last)
            )
        low, high = np.where(miss < 0, x, low), np.where(miss > 0, x, high)
        with np.errstate(all="ignore"):  # a flat stretch leaves the bracket, and is halved
            x = x - miss / slope
            trusted = (low < x) & (x < high) & (np.abs(miss) < 0.7 * last)
            x, last = np.where(trusted, x, (low + high) / 2), np.abs(miss)
    return result
