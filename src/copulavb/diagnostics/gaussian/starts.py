"""Starts of five kinds, in equal numbers.

Nearest-centre partitions alone never find clusters that cross or lie side by side.
"""

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from copulavb.diagnostics.gaussian.steps import Likelihood

_LLOYD_STEPS = 8


def varied_starts(model: Likelihood, k: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each start's sums, as `model.step` takes them."""
    rows, kinds = model.rows, (_k_means, _broad, _random_rows, _neighbourhoods, _nearest_seed)
    sums = np.array([kinds[i % len(kinds)](rows, k, rng) @ model.terms for i in range(count)])
    return sums * len(rows) / sums[..., 0].sum(axis=1)[:, None, None]


def with_one_replaced(sums: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A fit's sums, with one cluster given up for a light one from an `other` start."""
    cluster, mixed = rng.integers(len(sums)), sums.copy()
    share = rng.uniform(0.01, 0.5) * sums[:, 0].mean() / other[:, 0].max()
    mixed[cluster] = share * other[other[:, 0].argmax()]
    return mixed * sums[:, 0].sum() / mixed[:, 0].sum()


def _nearest_seed(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """The partition by k-means++'s seeds."""
    squares = _squares(rows[rng.integers(len(rows), size=1)], rows)
    for _ in range(k - 1):
        reach = squares.min(axis=0).cumsum()
        seed = np.searchsorted(reach, rng.random(1) * reach[-1])
        squares = np.vstack([squares, _squares(rows[seed], rows)])
    return squares == squares.min(axis=0)


def _k_means(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    members = _nearest_seed(rows, k, rng)
    for _ in range(_LLOYD_STEPS):
        squares = _squares(members @ rows / np.maximum(members.sum(axis=1), 1)[:, None], rows)
        members = squares == squares.min(axis=0)
    return members


def _broad(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Memberships of clusters at random rows, each with the whole data's covariance."""
    away = rows - rows[rng.integers(len(rows), size=(k, 1))]
    precision = np.linalg.pinv(rows.T @ rows / len(rows), hermitian=True)
    return special.softmax(np.einsum("knj,knj->kn", away @ precision, away) / -2, axis=0)


def _random_rows(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Just enough rows for a covariance, which then points any way."""
    return _least(rng.random((k, len(rows))), rows.shape[1] + 2)


def _neighbourhoods(rows: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """The rows around random rows, which take the local shape."""
    size = max(2 * rows.shape[1] + 2, int(len(rows) / k * rng.uniform(0.05, 0.5)))
    return _least(_squares(rows[rng.integers(len(rows), size=k)], rows), size)


def _least(keys: np.ndarray, count: int) -> np.ndarray:
    rank = min(count, keys.shape[1]) - 1
    return keys <= np.partition(keys, rank, axis=1)[:, [rank]]


def _squares(centres: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return cdist(centres, rows, "sqeuclidean")
