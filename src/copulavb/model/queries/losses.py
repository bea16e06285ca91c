"""The distribution of minus a weighted sum of the columns, for any weights of the components."""

import numpy as np
from scipy.special import ndtri

from copulavb.model.cluster import Cluster
from copulavb.model.distribution import Distribution
from copulavb.model.queries.walk import log_normal, nodes, widened
from copulavb.progress import tracked

_PARTICLES = 2**16  # for a cluster, shared among the mixtures
_FEWEST_PARTICLES = 2**10
_LEVELS = 2**13  # losses at which each component's tail is kept
_PROBE = 2.0  # the innovations, in each direction, that show where losses lie
_LARGEST = 1e150
# A tail may have no mean, so the shortfall caps losses where the clusters alone have these shares
# of its probability left. The background's own tail is only a safeguard, so its cap is nearer.
_CLUSTER_CAP, _STRAY_CAP = 1e-3, 0.1


def _simulate(
    distribution: Distribution, cluster: Cluster, holdings: np.ndarray, count: int, turn: int
) -> tuple[np.ndarray, np.ndarray]:
    """Losses and their weights, spread most finely and widely along the way that losses grow."""
    width = len(holdings)

    def losses(innovations: np.ndarray) -> np.ndarray:
        total = np.zeros(innovations.shape[1])
        for j, z in enumerate(cluster.vine.draw(innovations)):
            if holdings[j]:
                recorded = distribution.columns[j].record(cluster.values(j, z))
                total -= holdings[j] * recorded.clip(-_LARGEST, _LARGEST)
        return total

    up, down = losses(_PROBE * np.hstack([np.eye(width), -np.eye(width)])).reshape(2, width)
    axes, sign = np.linalg.qr((up - down)[:, None], mode="complete")
    uniforms = nodes(count, width, turn)
    innovations = ndtri(uniforms.clip(1e-12, 1 - 1e-12))
    along, log_proposal = widened(uniforms[:1])
    innovations[0] = along[0] + np.sign(sign[0, 0])
    weights = np.exp(log_normal(innovations[0]) - log_proposal[0])
    return losses(axes @ innovations), weights / weights.sum()


class Losses:
    """Each component's tail at a common ladder of losses. Weights have a column for each row."""

    def __init__(self, distribution: Distribution, holdings: np.ndarray) -> None:
        count = max(_PARTICLES >> (len(distribution.mixtures) - 1).bit_length(), _FEWEST_PARTICLES)
        simulated = [
            _simulate(distribution, cluster, holdings, count, turn)
            for turn, cluster in enumerate(tracked(distribution.components[0]))
        ]
        # Rungs are simulated losses, so that a loss which is often repeated is met exactly.
        pooled = np.sort(np.concatenate([losses for losses, _ in simulated]))
        rungs = pooled[np.linspace(0, len(pooled) - 1, _LEVELS).astype(np.intp)]
        self.ladder = ladder = np.unique(np.r_[rungs, simulated[-1][0]])
        # The chance of a loss above each rung, and its integral from the rung nearest to zero.
        self._tails, self._areas = np.zeros((2, len(ladder), len(simulated)))
        zero = int(np.abs(ladder).argmin())
        for k, (losses, weights) in enumerate(simulated):
            passed = np.searchsorted(ladder, losses)
            counts = np.bincount(passed, weights, len(ladder))
            self._tails[:-1, k] = counts[:0:-1].cumsum()[::-1]
            partial = np.bincount(passed, weights * (losses - ladder[passed - 1]), len(ladder))
            strips = partial[1:] + self._tails[1:, k] * np.diff(ladder)
            self._areas[zero + 1 :, k] = strips[zero:].cumsum()
            self._areas[:zero, k] = -strips[:zero][::-1].cumsum()[::-1]

    def _rung(self, weights: np.ndarray, tail: float) -> np.ndarray:
        """The first that is passed with at most this chance."""
        low, high = (
            np.zeros(weights.shape[1], np.intp),
            np.full(weights.shape[1], len(self.ladder) - 1),
        )
        while (low < high).any():
            middle = (low + high) // 2
            enough = np.einsum("rk,kr->r", self._tails[middle], weights) <= tail
            low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
        return high

    def value_at_risk(self, weights: np.ndarray, level: float) -> np.ndarray:
        return self.ladder[self._rung(weights, 1 - level)]

    def expected_shortfall(self, weights: np.ndarray, level: float) -> np.ndarray:
        first, clusters = self._rung(weights, 1 - level), weights.copy()
        clusters[-1] = 0.0
        excess = np.zeros(len(first))
        for own, cap in ((clusters, _CLUSTER_CAP), (weights - clusters, _STRAY_CAP)):
            last = np.maximum(first, self._rung(clusters, cap * (1 - level)))
            excess += np.einsum("rk,kr->r", self._areas[last] - self._areas[first], own)
        return self.ladder[first] + excess / (1 - level)
