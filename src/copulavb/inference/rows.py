"""The rows that a fit sees."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from copulavb.numerics.layout import LARGEST_VALUE

_CHUNK_ROWS, _MOST_CHUNKS = 6000, 16


@dataclass(frozen=True, eq=False)
class Rows:
    y: np.ndarray  # working values, of shape (2, n)
    rest: np.ndarray  # each row's density under whatever is not being fitted
    weight: float = 1.0  # how many rows each one stands for

    def __len__(self) -> int:
        return len(self.rest)

    def take(self, chosen: np.ndarray, weight: float = 1.0) -> "Rows":
        return Rows(self.y.take(chosen, axis=1), self.rest[chosen], weight)

    @property
    def reachable(self) -> np.ndarray:
        """Which rows are not gross strays."""
        return self.y[0] < LARGEST_VALUE

    def split(self) -> list["Rows"]:
        """Chunks for threads. They depend on the rows alone, so threads cannot change a sum."""
        return self._chunks if len(self) > _CHUNK_ROWS else [self]

    @cached_property
    def _chunks(self) -> list["Rows"]:
        count = min(2 * -(-len(self) // (2 * _CHUNK_ROWS)), _MOST_CHUNKS)
        edges = np.arange(count + 1) * len(self) // count
        return [Rows(self.y[:, a:b].copy(), self.rest[a:b]) for a, b in pairwise(edges)]
