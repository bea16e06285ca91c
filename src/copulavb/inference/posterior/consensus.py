"""Labels that the plausible accounts of the rows agree on, and how far they do agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copulavb.inference.job import Settings
from copulavb.inference.limits import CLEAR_LEAD, HANDFUL, NATS_A_ROW
from copulavb.inference.posterior.ensemble import matching, plausibility
from copulavb.inference.search import occupying
from copulavb.inference.search.ellipses import MOST_ROWS, Ellipses
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.moves import Moves
from copulavb.inference.search.stages import Found

_REJECTING = 3.0  # standard errors of misfit
_LEAST_VOTE = 0.1  # of the largest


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
        cells = first.labels * count + labels
        both = np.bincount(cells, weights, first.count * count).reshape(-1, count)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        found.append((both / (either + 1e-300)).max(axis=1))
    return np.array(found)


def _distrust(winner: Mode) -> float:
    """The share of the vote that goes to ellipses.

    Evidence ranks modes rightly if the model is right. Where the families may leave much of the
    rows' shape unexplained, beside what they explain, it favours whatever patches most misfit.
    """
    # The tests cannot rule out a misfit that is less than clear.
    unexplained = max(winner.misfit.nats - winner.misfit.by_chance / 2, 0) + CLEAR_LEAD
    bar = NATS_A_ROW * winner.problem.rows.total
    if (bar / unexplained) ** 4 < 1 / _LEAST_VOTE:  # else no need to ask what they explain
        bar += Modes(winner.problem).lead_on_plain(winner) / 3
    return 1 / (1 + (bar / unexplained) ** 4)


def _simple(found: Found, settings: Settings, rng: np.random.Generator) -> _Simple | None:
    """None if the ellipses would have next to no vote, or cannot hold as many clusters.

    If the rows reject the winner, its clusters may be patches, so the ellipses decide alone, and
    count the clusters too.
    """
    sample, winner = found.sample, found.winner
    seen = winner.mixture.weights.min() * MOST_ROWS
    too_rare = seen < HANDFUL and sample.rows.total > MOST_ROWS
    if sample.memory or len(sample.choices.margins) == 1 or too_rare:
        return None
    winner = occupying.on(sample, winner)
    rejected = winner.misfit.nats > _REJECTING * winner.misfit.by_chance
    counting = rejected and not settings.given
    if (winner.count == 1 and not counting) or (vote := _distrust(winner)) < _LEAST_VOTE:
        return None
    ellipses = Ellipses(Moves(sample, 1, rng).middles, sample.rows.weights)
    for most in (settings.clusters, winner.count):
        count = ellipses.count(min(winner.count, 2), most) if counting else winner.count
        if count == 1 or ellipses.misses(count, winner.shares[:-1]):
            break
        agreed = ellipses.agreed(count)
        held = occupying.held(sample, agreed.shares, rng)
        # Ellipses need several for one skewed or rounded group, so the evidence may refuse more.
        lead = winner.merit - occupying.on(sample, held).merit if count > winner.count else -np.inf
        if lead < winner.misfit.nats / 2:
            mode = occupying.on(found.problem, held)
            simple = _Simple(1.0 if rejected else vote, mode, held, agreed.labels)
            return None if len(occupying.thin(mode)) else simple
    return None


def _keeps_every_cluster(voters: Sequence[Mode], votes: np.ndarray) -> bool:
    first = voters[0]
    shares = sum(
        v * mode.shares[matching(first, mode)] for v, mode in zip(votes, voters, strict=True)
    )
    voted = np.bincount(np.argmax(shares, axis=0), minlength=first.count)
    return bool((voted >= np.bincount(first.labels, minlength=first.count) / 2).all())


def consensus(found: Found, settings: Settings, rng: np.random.Generator) -> Consensus:
    """Modes with as many clusters vote. Unless K is given, the others count against stability."""
    winner, given = found.winner, settings.given
    rivals = [mode for mode in found.modes if mode is not winner and mode.occupied]
    rivals = [winner, *(mode for mode in rivals if mode.count == winner.count or not given)]
    merits = np.minimum([mode.merit for mode in rivals], winner.merit)
    votes = plausibility(rivals, merits) * [mode.count == winner.count for mode in rivals]
    voters, votes = rivals, votes / votes.sum()
    if simple := _simple(found, settings, rng):
        voters, votes = [*rivals, simple.mode], np.r_[(1 - simple.vote) * votes, simple.vote]
    order = np.argsort(-votes, kind="stable")
    order = order[votes[order] >= _LEAST_VOTE * votes.max()]
    if len(order) > 1 and not _keeps_every_cluster([voters[i] for i in order], votes[order]):
        order = order[:1]

    first = voters[order[0]]
    chances = plausibility(rivals, merits, NATS_A_ROW * found.problem.rows.total)
    stability = chances @ _overlaps(first, [mode.labels for mode in rivals])
    if simple:
        among_ellipses = _overlaps(occupying.on(found.sample, first), simple.labels).mean(axis=0)
        stability += simple.vote * (among_ellipses - stability)
    held = simple.held if simple and first is simple.mode else None
    return Consensus([voters[i] for i in order], votes[order] / votes[order].sum(), stability, held)
