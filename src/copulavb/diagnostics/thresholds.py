"""How low a row's log-density must be to be unusual, which depends on the cells that it has.

Thresholds come from the model's own rows alone, so a row gets the same flag in any file.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from copulavb.diagnostics.defaults import ANOMALY_RATE
from copulavb.diagnostics.rows import Lengths, Model, log_densities, percentiles, simulate

_DRAWS = (20_000, 1_000_000)  # enough for 20 to be anomalies, within these limits
_ANOMALIES = 20
_NARROW = 4  # columns: so few have few enough patterns of gaps to simulate each
_CELLS_AT_ONCE = 2**22


def anomaly_threshold(model: Model, rate: ArrayLike = ANOMALY_RATE) -> Any:
    """The log-density under which this share of the model's own complete rows falls."""
    rates = np.asarray(rate, dtype=float)
    return np.quantile(log_densities(model, *_simulate(model, rates.min())), rates)


def row_thresholds(model: Model, seen: np.ndarray, rate: float) -> np.ndarray:
    """The threshold of each row, given which of its cells are `seen`."""
    rows, lengths = _simulate(model, rate)
    packed = np.ascontiguousarray(np.packbits(seen, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    patterns, thresholds = seen[first], np.full(len(first), -np.inf)
    some = patterns.any(axis=1)
    simulated = some & (patterns.all(axis=1) | (seen.shape[1] <= _NARROW))
    for i in np.flatnonzero(simulated):
        gappy = np.where(patterns[i], rows, np.nan)
        thresholds[i] = np.quantile(log_densities(model, gappy, lengths), rate)
    if (rest := some & ~simulated).any():
        thresholds[rest] = _regressed(model, rows, lengths, patterns[rest], rate)
    return thresholds[kind]


def _simulate(model: Model, rate: float) -> tuple[np.ndarray, Lengths]:
    return simulate(model, int(np.clip(_ANOMALIES / rate if rate > 0 else 0, *_DRAWS)))


def _regressed(
    model: Model, rows: np.ndarray, lengths: Lengths, patterns: np.ndarray, rate: float
) -> np.ndarray:
    """Thresholds for any number of patterns, from one simulation with gaps at random.

    The mean log-density is regressed on which cells are seen and on how closely they are linked.
    The distance below it is then read from the simulated rows with about as many cells.
    """
    rng, width = np.random.default_rng(0), rows.shape[1]
    seen = rng.random(rows.shape).argsort(axis=1) < rng.integers(1, width + 1, (len(rows), 1))
    densities = log_densities(model, np.where(seen, rows, np.nan), lengths)
    scores = special.ndtri(percentiles(rows))
    links = scores.T @ scores / len(rows) + 1e-6 * np.eye(width)

    def features(seen: np.ndarray) -> np.ndarray:
        log_det = np.concatenate([np.linalg.slogdet(m)[1] for _, m in seen_blocks(links, seen)])
        return np.column_stack([seen, log_det, np.ones(len(seen))])

    sizes, design = seen.sum(axis=1), features(seen)
    spread = np.sqrt(sizes)
    slopes = np.linalg.lstsq(design / spread[:, None], densities / spread)[0]
    residuals = (densities - design @ slopes) / spread
    own, place = np.unique(patterns.sum(axis=1), return_inverse=True)
    nearest = (np.argsort(np.abs(sizes - size))[: len(rows) // 5] for size in own)
    drops = np.sqrt(own) * [np.quantile(residuals[near], rate) for near in nearest]
    return features(patterns) @ slopes + drops[place]


def seen_blocks(matrix: np.ndarray, seen: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """For some rows at a time, the matrix with the identity in place of their unseen columns."""
    step = _CELLS_AT_ONCE // matrix.size
    for start in range(0, len(seen), step):
        own = seen[part := slice(start, start + step)]
        yield part, np.where(own[:, :, None] & own[:, None, :], matrix, np.eye(len(matrix)))
