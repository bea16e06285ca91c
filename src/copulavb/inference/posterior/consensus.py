"""Labels that the plausible accounts of the rows agree on, and how far they do agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copulavb.inference.posterior.ensemble import matching, plausibility
from copulavb.inference.search import ellipses, occupying
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.moves import Moves
from copulavb.inference.search.stages import Found

_LEAST_VOTE = 0.1  # of the largest
_NATS_A_ROW = 0.02  # a difference in evidence that slight misfit can make, so it settles nothing
_UNSEEN = 7.0  # nats of misfit that the tests cannot rule out
_FEWEST_SEEN = 10  # rows of a cluster that the ellipses need


class Consensus(NamedTuple):
    modes: list[Mode]  # that vote. The tables describe the first.
    votes: np.ndarray
    stability: np.ndarray  # of its clusters
    held: Mode | None = None  # if it is the ellipses' account, that on the rows as they were held


class _Simple(NamedTuple):
    """The groups that ellipses agree on, as our families describe them."""

    vote: float
    mode: Mode  # on all rows
    held: Mode
    labels: np.ndarray  # of the sample, by each mixture of ellipses


def _overlaps(first: Mode, others: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """For each labelling and each cluster, the Jaccard index of the most similar one there."""
    found, weights = [], first.problem.rows.weights
    for labels in others:
        count = labels.max() + 1
        both = np.bincount(first.labels * count + labels, weights, first.count * count)
        both = both.reshape(-1, count)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        found.append((both / (either + 1e-300)).max(axis=1))
    return np.array(found)


def _distrust(winner: Mode) -> float:
    """The share of the vote that goes to ellipses.

    Evidence ranks modes rightly if the model is right. Where the families may leave much of the
    rows' shape unexplained, beside what they explain, it favours whatever patches most misfit.
    """
    unexplained = max(winner.misfit.nats - winner.misfit.by_chance / 2, 0) + _UNSEEN
    bar = _NATS_A_ROW * winner.problem.rows.total
    if (bar / unexplained) ** 4 < 1 / _LEAST_VOTE:  # else no need to ask what they explain
        bar += Modes(winner.problem).lead_on_plain(winner) / 3
    return 1 / (1 + (bar / unexplained) ** 4)


def _simple(found: Found, rng: np.random.Generator) -> _Simple | None:
    """None if the ellipses would have next to no vote, or cannot hold as many clusters."""
    sample, winner = found.sample, found.winner
    seen = winner.mixture.weights.min() * ellipses.MOST_ROWS
    too_rare = seen < _FEWEST_SEEN and sample.rows.total > ellipses.MOST_ROWS
    if winner.count == 1 or sample.memory or len(sample.choices.margins) == 1 or too_rare:
        return None
    winner = occupying.on(sample, winner)
    if (vote := _distrust(winner)) < _LEAST_VOTE:
        return None
    agreed = ellipses.agreed(Moves(sample, 1, rng).middles, sample.rows.weights, winner.shares[:-1])
    if agreed is None:
        return None
    held = occupying.held(sample, agreed.shares, occupying.FIRMLY, rng)
    mode = occupying.on(found.problem, held)
    return None if len(occupying.thin(mode)) else _Simple(vote, mode, held, agreed.labels)


def _keeps_every_cluster(voters: Sequence[Mode], votes: np.ndarray) -> bool:
    first = voters[0]
    shares = sum(
        v * mode.shares[matching(first, mode)] for v, mode in zip(votes, voters, strict=True)
    )
    voted = np.bincount(np.argmax(shares, axis=0), minlength=first.count)
    return bool((voted >= np.bincount(first.labels, minlength=first.count) / 2).all())


def consensus(found: Found, given: bool, rng: np.random.Generator) -> Consensus:
    """Modes with as many clusters vote. Unless K is `given`, the others count against stability."""
    winner = found.winner
    rivals = [mode for mode in found.modes if mode is not winner and mode.occupied]
    rivals = [winner, *(mode for mode in rivals if mode.count == winner.count or not given)]
    merits = np.minimum([mode.merit for mode in rivals], winner.merit)
    votes = plausibility(rivals, merits) * [mode.count == winner.count for mode in rivals]
    voters, votes = rivals, votes / votes.sum()
    if simple := _simple(found, rng):
        voters, votes = [*rivals, simple.mode], np.r_[(1 - simple.vote) * votes, simple.vote]
    order = np.argsort(-votes, kind="stable")
    order = order[votes[order] >= _LEAST_VOTE * votes.max()]
    if len(order) > 1 and not _keeps_every_cluster([voters[i] for i in order], votes[order]):
        order = order[:1]

    first = voters[order[0]]
    chances = plausibility(rivals, merits, _NATS_A_ROW * found.problem.rows.total)
    stability = chances @ _overlaps(first, [mode.labels for mode in rivals])
    if simple:
        among_ellipses = _overlaps(occupying.on(found.sample, first), simple.labels).mean(axis=0)
        stability += simple.vote * (among_ellipses - stability)
    held = simple.held if simple and first is simple.mode else None
    return Consensus([voters[i] for i in order], votes[order] / votes[order].sum(), stability, held)
