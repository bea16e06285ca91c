"""Tied values, as the cells that they were rounded from.

Any density can win without limit by putting a spike on a value that recurs. It wins nothing once
each recurrence is spread over its cell, so models are compared on spread rows.
"""

import numpy as np


def cell_widths(X: np.ndarray) -> np.ndarray:
    """For each tied value, the distance to its column's nearest other value; else 0."""
    widths = np.zeros(X.shape)
    for column, own in zip(X.T, widths.T, strict=True):
        seen = ~np.isnan(column)
        values, place, counts = np.unique(column[seen], return_inverse=True, return_counts=True)
        if len(values) > 1:
            gaps = np.diff(values, prepend=-np.inf, append=np.inf)
            own[seen] = np.where(counts > 1, np.minimum(gaps[:-1], gaps[1:]), 0)[place]
    return widths


def spread_ties(X: np.ndarray, seed: int = 0) -> np.ndarray:
    """The rows, with each tied value moved to a random place in its cell."""
    return X + cell_widths(X) * np.random.default_rng(seed).uniform(-0.5, 0.5, X.shape)
