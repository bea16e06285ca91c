"""The broad density that takes stray rows: independent columns with 1/y^2 tails.

All functions work on single values in working units, element by element.
"""

import numpy as np

_SCALE = 2.0


def log_density(y: np.ndarray) -> np.ndarray:
    return -np.log(2 * _SCALE) - 2 * np.log1p(np.abs(y) / _SCALE)


def cdf(y: np.ndarray) -> np.ndarray:
    tail = 0.5 / (1 + np.abs(y) / _SCALE)
    return np.where(y < 0, tail, 1 - tail)
