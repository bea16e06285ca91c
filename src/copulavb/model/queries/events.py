"""The probability of ranges on several columns, and its credible interval.

A box is an array with the axes end, column and query, in working units. Equal ends make a point,
and a box is empty where a low end is above its high end.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri_exp, stdtrit

from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution
from copulavb.model.mixture import log_sum
from copulavb.model.queries.masses import Accuracy, log_priors, masses

_TOLERANCE = 0.004  # a relative standard error, so that 2% is five of them
_PARTICLES = 4096
_NEVER = -1e300  # a log-mass
_NOISE = 0.25  # of the draws' spread: numerical error that widens an interval by 3% at most
_FINEST = _TOLERANCE / 16


def _within(box: np.ndarray, column: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The part of a box in which one column is between these ends."""
    result, (first, last) = box.copy(), box[:, column]
    result[:, column] = np.maximum(first, low), np.minimum(last, high)
    # Ends that only now meet leave nothing, and are no point.
    met = (result[0, column] == result[1, column]) & ((first < last) | (first == high))
    result[:, column, met] = [[np.inf], [-np.inf]]
    return result


def _possible(box: np.ndarray) -> np.ndarray:
    return (box[0] <= box[1]).all(axis=0)


@dataclass(frozen=True, eq=False)
class Event:
    """All, or else any, of some columns lie in their ranges, given that a row is in a box."""

    ranges: dict[int, np.ndarray]  # for a column, each query's low end and then its high end
    given: np.ndarray
    every: bool

    def _sides(self, box: np.ndarray, column: int, inside: bool) -> list[np.ndarray]:
        low, high = self.ranges[column]
        endless = np.full(len(low), np.inf)
        spans = [(low, high)] if inside else [(-endless, low), (np.maximum(low, high), endless)]
        return [part for span in spans if _possible(part := _within(box, column, *span)).any()]

    def boxes(self, happens: bool) -> list[np.ndarray]:
        """Boxes that do not overlap, and that fill the event or else the rest of what is given."""
        # One column decides the matter, by lying outside for "all", or inside for "any".
        undecided, decided = [self.given], []
        for column in self.ranges:
            decided += [
                part for box in undecided for part in self._sides(box, column, not self.every)
            ]
            undecided = [part for box in undecided for part in self._sides(box, column, self.every)]
        return undecided if happens == self.every else decided


def _log_masses(
    distribution: Distribution, boxes: list[np.ndarray], wanted: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each mixture's log-mass over the boxes in the wanted queries, and their relative error."""
    sizes = [len(mixture.clusters) for mixture in distribution.mixtures]
    priors = log_priors(distribution) + np.log(len(sizes))
    with np.errstate(divide="ignore"):
        strays = np.log([[mixture.stray] for mixture in distribution.mixtures])
    each, errors = np.full((len(sizes), len(wanted)), _NEVER), np.zeros(len(wanted))
    for box in boxes:
        if (own := wanted & _possible(box)).any():
            found = masses(
                distribution, Cells.between(*box[:, :, own]), Accuracy(tolerance, _PARTICLES)
            )
            terms = np.logaddexp.reduceat((found.terms + priors)[:-1], np.cumsum(sizes) - sizes)
            terms = np.logaddexp(terms, strays + found.terms[-1])
            each[:, own] = np.logaddexp(each[:, own], terms)
            errors[own] = np.maximum(errors[own], found.error)
    return each, errors


def _rarer_side(
    distribution: Distribution, event: Event, tolerance: float = _TOLERANCE
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each mixture's log-masses of the event or, if that is rarer, its opposite; and of the given.

    Also where it is the opposite, and the relative error of the masses' ratio.
    """
    every = np.ones(event.given.shape[2], dtype=bool)
    whole, whole_error = _log_masses(distribution, [event.given], every, tolerance)
    part, error = _log_masses(distribution, event.boxes(True), every, tolerance)
    opposite = log_sum(part) - log_sum(whole) > -np.log(2)
    if opposite.any():
        rest, rest_error = _log_masses(distribution, event.boxes(False), opposite, tolerance)
        part, error = np.where(opposite, rest, part), np.where(opposite, rest_error, error)
    return part, whole, opposite, np.hypot(error, whole_error)


def probability(distribution: Distribution, event: Event) -> np.ndarray:
    part, whole, opposite, _ = _rarer_side(distribution, event)
    share = np.exp(log_sum(part) - log_sum(whole))
    return np.where(opposite, 1 - share, share)


def interval(draws: Distribution, event: Event, level: float) -> np.ndarray:
    """A Student interval on the normal score of the draws' probabilities: its two ends.

    Antithetic pairs fix the mean, and leave the spread one degree of freedom each.
    """
    count, tolerance = len(draws.mixtures), _TOLERANCE
    while True:
        part, whole, opposite, error = _rarer_side(draws, event, tolerance)
        log_shares = (part - whole).clip(-700, -1e-12)
        noisy = error * np.sqrt(count) > _NOISE * log_shares.std(axis=0) + _FINEST
        if tolerance <= _FINEST or count == 1 or not noisy.any():
            break
        tolerance /= 4
    scores = np.where(opposite, -1, 1) * ndtri_exp(log_shares)
    reach = stdtrit(max(count / 2, 1), (1 + level) / 2) * scores.std(axis=0)
    ends = ndtr(scores.mean(axis=0) + np.array([-reach, reach]))
    return np.where(part.max(axis=0) > _NEVER / 2, ends, opposite)
