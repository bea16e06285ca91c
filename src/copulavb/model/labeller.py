"""Which cluster each row belongs to, as agreed among the plausible fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from copulavb.model.column import Cells, tamed
from copulavb.model.distribution import Distribution, Kinds, slices

_WILD = 4.5  # a normal score that one cell in 150,000 passes


@dataclass(frozen=True, eq=False)
class Labeller:
    """The voters' clusters are in the same order. They see only the `used` columns."""

    voters: Distribution
    votes: np.ndarray  # each voter's weight
    used: tuple[int, ...]

    @cached_property
    def _range(self) -> np.ndarray:
        """For each column, the working values between which some cluster expects its cells."""
        ends = np.array(
            [
                [cluster.values(j, np.array([-_WILD, _WILD])) for j in range(len(self.used))]
                for cluster in self.voters.mixtures[0].clusters
            ]
        )
        return np.array([ends[..., 0].min(axis=0), ends[..., 1].max(axis=0)])

    def _cells(self, X: np.ndarray) -> Cells:
        """With wild cells made missing, so that the others decide."""
        columns = self.voters.columns
        cells = Cells.read(columns, tamed(columns, (X[:, j] for j in self.used)))[0]
        if len(columns) < 3:  # of two cells, either may be the wrong one
            return cells
        low, high = cells.values[0], cells.values[-1]
        wild = (high < self._range[0, :, None]) | (low > self._range[1, :, None])
        wild &= wild.sum(axis=0) == 1
        if not wild.any():
            return cells
        return Cells.between(np.where(wild, -np.inf, low), np.where(wild, np.inf, high))

    def memberships(self, X: np.ndarray) -> np.ndarray:
        """Each independent row's probabilities over the clusters."""
        shares = np.zeros((len(self.voters.mixtures[0].clusters), len(X)))
        for part in slices(len(X)):
            kinds = Kinds(self._cells(X[part]))
            for vote, voter in zip(self.votes, self.voters.mixtures, strict=True):
                shares[:, part] += vote * kinds.ask(voter.memberships)
        return shares.T

    def regimes(self, X: np.ndarray, starts: np.ndarray, hindsight: bool) -> np.ndarray:
        """Each row's probabilities over the regimes: from earlier rows, or from later ones too."""
        passages = self.voters.passages(self._cells(X), starts)
        shares = np.zeros((len(self.voters.mixtures[0].clusters), len(X)))
        for vote, passage in zip(self.votes, passages, strict=True):
            shares += vote * (passage.smoothed if hindsight else passage.filtered)
        return shares.T
