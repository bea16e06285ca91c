"""The groups that many simple fits agree on.

The fits are mixtures of Student ellipses, from a fixed design of starts that follows the rows'
own axes. It needs no seed, and does not hang on the order of rows or columns.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import entr, softmax
from scipy.stats import qmc

from copulavb.inference.limits import NATS_A_ROW
from copulavb.inference.rows import stratified
from copulavb.inference.search.gaussians import TIED, Gaussians, improve
from copulavb.inference.search.starts import DF, FARTHEST, FEW

MOST_ROWS = 1000  # that the ellipses are fitted to
_STARTS, _STEPS = 32, 20
_AXES = 3


class Agreed(NamedTuple):
    shares: np.ndarray  # for each cluster and row
    labels: np.ndarray  # for each of some equally weighted fits, and each row


class _Fits(NamedTuple):
    """Mixtures with one number of clusters."""

    gaussians: Gaussians
    scores: np.ndarray  # for each kind of covariance, and each start
    merit: float  # the best integrated complete likelihood


class Ellipses:
    """`y` has a row for each column."""

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        self._y, self._weights = y.clip(-FARTHEST, FARTHEST), weights
        self._size = min(max(round(weights.sum()), len(weights)), MOST_ROWS)
        outwards = np.argsort((self._y**2).sum(axis=0), kind="stable")
        self._chosen = outwards[stratified(weights[outwards], self._size)]
        self._own = np.ascontiguousarray(self._y[:, self._chosen])
        self._slack = 1 + NATS_A_ROW * self._size
        self._fits: dict[int, _Fits] = {}

    def count(self, fewest: int, most: int) -> int:
        """The number of clusters with the most merit. The walk up ends when two more add none."""
        best = fewest
        for count in range(fewest, most + 1):
            if count > best + 2:
                break
            best = max(best, count, key=lambda k: self._designed(k).merit)
        return best

    def misses(self, count: int, known: np.ndarray) -> bool:
        """Whether the `known` shares give much better ellipses than the design's `count` do.

        A few starts seldom hit each of many clusters.
        """
        rivals = self._fitted(np.tile(known[:, self._chosen], (3, 1, 1)), len(known))
        return len(known) > FEW and rivals.merit > self._designed(count).merit + self._slack

    def agreed(self, count: int) -> Agreed:
        """With `count` clusters. The labels are also of nearby numbers that were tried."""
        shares = {count: self._voters(count)}
        counts = sorted(k for k in self._fits if k <= count + 2)
        odds = softmax([self._fits[k].merit / self._slack for k in counts])
        picks = np.take(counts, stratified(odds, _STARTS)).tolist()
        shares |= {k: self._voters(k) for k in set(picks) - {count}}
        labels = np.array([shares[k][i].argmax(axis=0) for i, k in enumerate(picks)])
        return Agreed(_mean_partition(shares[count], self._weights), labels)

    def _voters(self, count: int) -> np.ndarray:
        """The shares of some fits, which are picked with a preference for the likelier."""
        fits, scores, _ = self._designed(count)
        odds = softmax(scores / self._slack, axis=1)
        # Freedom fits better by chance too.
        odds *= softmax(scores.max(axis=1) / (self._slack * 2 * len(self._y)))[:, None]
        order = np.argsort(-scores.ravel(), kind="stable")
        voters = fits.take(order[stratified(odds.ravel()[order], _STARTS)])
        return improve(self._y, voters, np.zeros(_STARTS), 0, DF).shares

    def _designed(self, count: int) -> _Fits:
        if count not in self._fits:
            poolings = len(self._y) + TIED * (np.arange(_STARTS) % 3 == 0)
            starts = improve(self._own, _design(self._own, count), poolings, _STEPS // 2, DF)
            thrice = starts.gaussians.take(np.tile(range(_STARTS), 3))
            self._fits[count] = self._fitted(thrice, count)
        return self._fits[count]

    def _fitted(self, starts: Gaussians | np.ndarray, count: int) -> _Fits:
        """A third of the starts each get free, alike and equal covariances."""
        columns = len(self._y)
        each = len(starts.weights if isinstance(starts, Gaussians) else starts) // 3
        poolings = columns + np.array([0, self._size / count / 2, TIED])
        fits, scores, shares = improve(self._own, starts, poolings.repeat(each), _STEPS, DF)
        bests = scores.reshape(3, -1).argmax(axis=1) + each * np.arange(3)
        complete = scores[bests] - entr(shares[bests]).sum(axis=(1, 2))
        covariances = np.array([count, (count + 1) / 2, 1])
        parameters = (columns + 1) * (count + covariances * columns / 2)
        rows = min(self._weights.sum(), self._size)  # a series counts as fewer than it has
        merits = complete * rows / self._size - parameters / 2 * np.log(rows)
        return _Fits(fits, scores.reshape(3, -1), merits.max())


def _design(y: np.ndarray, count: int) -> Gaussians:
    """Centres at rows that are spread along each principal axis in turn."""
    (columns, rows), every = y.shape, np.arange(_STARTS)
    covariance = np.atleast_2d(np.cov(y.clip(-3, 3), ddof=0))
    views = np.linalg.eigh(covariance)[1].T[::-1][:_AXES] @ y.clip(-5, 5)
    views *= np.where((views**3).sum(axis=1, keepdims=True) < 0, -1, 1)
    levels = qmc.Halton(count, scramble=False).random(_STARTS + 20)[20:]
    levels[::2] = (levels[::2] + np.arange(count)) / count  # one in each slice
    ranks = views.argsort(axis=1, kind="stable")[every // 2 % len(views)]
    means = y.T[np.take_along_axis(ranks, (levels * rows).astype(int), axis=1)]
    shapes = np.tile(0.05 / count * np.eye(columns), (_STARTS, count, 1, 1))
    shapes[every % 4 >= 2] = covariance / 2 + 0.01 * np.eye(columns)
    return Gaussians(np.full((_STARTS, count), 1 / count), means, shapes)


def _mean_partition(shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of these fits' shares, with their clusters matched to the most central fit's."""
    fits, count, rows = shares.shape
    flat = shares.reshape(-1, rows)[:, :: rows // MOST_ROWS + 1]
    products = (flat * weights[:: rows // MOST_ROWS + 1]) @ flat.T
    likeness = (products.reshape(fits, count, fits, count) ** 2).sum(axis=(1, 3))
    mean = shares[(2 * likeness.mean(axis=1) - likeness.diagonal()).argmax()]
    for _ in range(2):
        weighted = mean * weights
        mean = sum(own[linear_sum_assignment(weighted @ own.T, True)[1]] for own in shares) / fits
    return mean
