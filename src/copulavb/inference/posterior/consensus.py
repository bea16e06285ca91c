"""Labels that the plausible modes agree on, and how far they do agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copulavb.inference.posterior.ensemble import matching, plausibility
from copulavb.inference.search.modes import Mode

_LEAST_VOTE = 0.05
_NATS_A_ROW = 0.01  # a lead in evidence that misfit alone can give, and that so settles nothing


class Consensus(NamedTuple):
    modes: list[Mode]  # the winner first
    votes: np.ndarray
    stability: np.ndarray  # for each of the winner's clusters


def _overlaps(first: Mode, second: Mode, weights: np.ndarray) -> np.ndarray:
    """For each cluster of the first, the Jaccard index of the most similar one in the second."""
    places = first.labels * second.count + second.labels
    both = np.bincount(places, weights, first.count * second.count).reshape(first.count, -1)
    return (both / (both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both + 1e-300)).max(axis=1)


def consensus(winner: Mode, modes: Sequence[Mode], given: bool, weights: np.ndarray) -> Consensus:
    """Modes with as many clusters vote. Unless K is `given`, the others count against stability."""
    rivals = [mode for mode in modes if mode is not winner and mode.occupied]
    rivals = [winner, *(mode for mode in rivals if mode.count == winner.count or not given)]
    merits = np.minimum([mode.merit for mode in rivals], winner.merit)
    chances = plausibility(rivals, merits, _NATS_A_ROW * weights.sum())
    stability = chances @ np.array([_overlaps(winner, mode, weights) for mode in rivals])
    votes = plausibility(rivals, merits) * [mode.count == winner.count for mode in rivals]
    kept = np.flatnonzero(votes >= _LEAST_VOTE * votes[0])
    chosen, votes = [rivals[place] for place in kept], votes[kept] / votes[kept].sum()
    shares = sum(
        vote * mode.shares[matching(winner, mode, weights)]
        for vote, mode in zip(votes, chosen, strict=True)
    )
    voted, own = (
        np.bincount(labels, minlength=winner.count)
        for labels in (np.argmax(shares, axis=0), winner.labels)
    )
    if (voted < own / 2).any():  # no cluster may be voted away
        return Consensus([winner], np.ones(1), stability)
    return Consensus(chosen, votes, stability)
