"""The rows that a fit sees."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from copulavb.model.cluster import GOLDEN
from copulavb.model.column import Cells
from copulavb.numerics.sweeps import OFFSETS, RULED_OUT, WEIGHT

_CHUNK_ROWS, _KEPT_CELLS = 8192, 4_000_000
_POINTS, _FEW = 4, 0.05
_NEGLIGIBLE, _WORTH_FOCUSING = 1e-4, 0.6  # a share; the most pairs of row and cluster that have one
_RUNS = 8  # that a sample of a series is made of


@dataclass(frozen=True, eq=False)
class Rows:
    cells: Cells
    extras: np.ndarray  # as `numerics.sweeps` lays them out
    starts: np.ndarray | None = None  # for rows in time order, which of them begin a sequence

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def weights(self) -> np.ndarray:
        return self.extras[WEIGHT]

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def shifts(self) -> np.ndarray:
        """Evenly spread numbers that make each row's importance points its own."""
        return np.arange(len(self)) * GOLDEN % 1 * 1000

    @cached_property
    def points(self) -> int:
        """How many importance points a row with broad cells gets. Endless cells need more."""
        return (
            2 * _POINTS if np.isinf(self.cells.values).any(axis=(0, 1)).mean() > _FEW else _POINTS
        )

    def take(self, chosen: np.ndarray | slice) -> Rows:
        return Rows(self.cells.take(chosen), np.ascontiguousarray(self.extras[:, chosen]))

    def weighted(self, weights: np.ndarray) -> Rows:
        return replace(self, extras=np.vstack([weights, self.extras[WEIGHT + 1 :]]))

    def with_offsets(self, offsets: np.ndarray) -> Rows:
        return replace(self, extras=np.vstack([self.extras[:OFFSETS], offsets]))

    def focused(self, shares: np.ndarray) -> Rows:
        """With each cluster ruled out at the rows where it has no share to speak of.

        Like rows come together, so that a sweep can skip the cluster on whole blocks. Near the fit
        that gave the shares, the likelihood is a lower bound that is all but exact.
        """
        near = shares[:-1] >= np.minimum(_NEGLIGIBLE, shares[:-1].max(axis=0))
        if len(self.extras) > OFFSETS or near.mean() > _WORTH_FOCUSING:
            return self
        order = np.lexsort(np.packbits(near, axis=0))
        return self.take(order).with_offsets(RULED_OUT * ~near[:, order])

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        """About `count` rows: runs of a series, and otherwise a draw in proportion to weight."""
        if self.starts is None:
            chosen, times = np.unique(draw(self.weights, count, rng), return_counts=True)
            return self.take(chosen).weighted(times * min(self.total / count, 1))
        stride, length = len(self) // _RUNS, count // _RUNS
        firsts = np.arange(_RUNS) * stride + rng.integers(stride - length + 1, size=_RUNS)
        chosen = (firsts[:, None] + np.arange(length)).ravel()
        return replace(self.take(chosen), starts=self.starts[chosen] | np.isin(chosen, firsts))

    @cached_property
    def parts(self) -> list[slice]:
        """Stretches for threads. They depend on the rows alone, so threads cannot change a sum."""
        count = 2 * -(-len(self) // (2 * _CHUNK_ROWS)) if len(self) > _CHUNK_ROWS / 2 else 1
        return [slice(a, b) for a, b in pairwise(np.arange(count + 1) * len(self) // count)]

    def chunk(self, number: int) -> Rows:
        """One of the parts. Of many rows it is copied at each use, which saves memory."""
        if self.cells.values.size > _KEPT_CELLS:
            return self.take(self.parts[number])
        return self._chunks[number]

    @cached_property
    def _chunks(self) -> list[Rows]:
        return [self.take(part) for part in self.parts] if len(self.parts) > 1 else [self]


def draw(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` places, each about as often as its weight says, and no more often than need be."""
    order = rng.permutation(len(weights))
    return order[stratified(weights[order], count)]


def stratified(weights: np.ndarray, count: int, offset: float = 0.5) -> np.ndarray:
    """`count` indices, in proportion to the weights as nearly as whole numbers allow."""
    totals = weights.cumsum()
    return totals.searchsorted((np.arange(count) + offset) / count * totals[-1])
