"""The groups that many simple fits agree on.

The fits are mixtures of Student ellipses, from a fixed design of starts that follows the rows'
own axes. It needs no seed, and does not hang on the order of rows or columns.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from scipy.stats import qmc

from copulavb.inference.rows import stratified
from copulavb.inference.search.gaussians import TIED, Gaussians, improve
from copulavb.inference.search.starts import DF, FARTHEST, FEW

MOST_ROWS = 1000  # that the ellipses are fitted to
_STARTS, _VOTERS, _STEPS = 32, 48, 20
_AXES = 3
_NATS_A_ROW = 0.03  # behind the likeliest, for a fit's vote to fall by a factor of e


class Agreed(NamedTuple):
    shares: np.ndarray  # for each cluster and row
    labels: np.ndarray  # for each of some equally weighted fits, and each row


def agreed(y: np.ndarray, weights: np.ndarray, known: np.ndarray) -> Agreed | None:
    """`y` has a row for each column, and the `known` shares one for each cluster.

    None if those give much likelier ellipses: the design has then missed some of many clusters.
    """
    (columns, rows), count = y.shape, len(known)
    size = min(max(round(weights.sum()), rows), MOST_ROWS)
    y = y.clip(-FARTHEST, FARTHEST)
    outwards = np.argsort((y * y).sum(axis=0), kind="stable")
    chosen = outwards[stratified(weights[outwards], size)]
    own, slack = np.ascontiguousarray(y[:, chosen]), 1 + _NATS_A_ROW * size
    tied = TIED * (np.arange(_STARTS) % 3 == 0)
    starts = improve(own, _design(own, count), columns + tied, _STEPS // 2, DF).gaussians
    poolings = columns + np.array([0, size / count / 2, TIED])  # covariances free, alike, equal
    thrice = starts.take(np.tile(range(_STARTS), 3))
    fits, scores, _ = improve(own, thrice, poolings.repeat(_STARTS), _STEPS, DF)
    bests = scores.reshape(3, -1).max(axis=1)
    rivals = improve(own, np.tile(known[:, chosen], (3, 1, 1)), poolings, _STEPS, DF).scores
    if count > FEW and (rivals > bests + slack).all():
        return None
    odds = softmax(scores.reshape(3, -1) / slack, axis=1)
    odds *= softmax(bests / (slack * 2 * columns))[:, None]  # freedom fits better by chance too
    order = np.argsort(-scores, kind="stable")
    voters = fits.take(order[stratified(odds.ravel()[order], _VOTERS)])
    shares = improve(y, voters, np.zeros(_VOTERS), 0, DF).shares
    return Agreed(_mean_partition(shares, weights), shares.argmax(axis=1))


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
