"""One step of EM or of mean-field variational Bayes, for many fits at once.

The models are those of scikit-learn's `GaussianMixture` and `BayesianGaussianMixture`. A fit is
held as its clusters' sums of 1, z and z z', so each half of a step is one matrix product.
Arrays run over fits, then clusters.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from copulavb.diagnostics.gaussian.elliptical import EllipticalMixture

_SHARES_AT_ONCE = 2**16  # so that they stay in the cache
_LEAST_LOG_SHARE = -100.0  # arithmetic on numbers near underflow is slow


class Clusters(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    log_weights: np.ndarray  # as the memberships see them
    penalty: np.ndarray  # of each fit: what its objective loses to the prior
    prior_scale: np.ndarray  # of each fit: the best one, given these clusters


class Likelihood:
    """EM on standardised `rows`. `blur` holds each cell's variance about its value."""

    def __init__(self, rows: np.ndarray, blur: np.ndarray, floor: float) -> None:
        self.rows, self.width = rows, rows.shape[1]
        self._pairs = first, second = np.triu_indices(self.width)
        self._slots = np.empty((self.width, self.width), dtype=int)
        self._slots[first, second] = self._slots[second, first] = np.arange(len(first))
        self._floor = floor * np.eye(self.width)
        products = rows[:, first] * rows[:, second]
        products[:, first == second] += blur
        self.terms = np.column_stack([np.ones(len(rows)), rows, products])

    def step(self, sums: np.ndarray, prior_scale: np.ndarray) -> tuple[np.ndarray, ...]:
        """The objective at the clusters that `sums` give, and the next sums and prior scale."""
        clusters = self.clusters(sums, prior_scale)
        precisions = np.linalg.inv(clusters.covariances)
        linear = np.einsum("...ij,...j->...i", precisions, clusters.means)
        log_det = np.linalg.slogdet(2 * np.pi * clusters.covariances)[1]
        constant = clusters.log_weights - (log_det + (linear * clusters.means).sum(axis=-1)) / 2
        first, second = self._pairs
        quadratic = precisions[..., first, second] * np.where(first == second, -0.5, -1)
        factors = np.concatenate([constant[..., None], linear, quadratic], axis=-1)

        fits, k, size = sums.shape
        objective, following = -clusters.penalty, np.zeros((fits * k, size))
        stride = max(256, _SHARES_AT_ONCE // (fits * k))
        for start in range(0, len(self.terms), stride):
            terms = self.terms[start : start + stride]
            shares = (factors.reshape(-1, size) @ terms.T).reshape(fits, k, -1)
            top = shares.max(axis=1, keepdims=True)
            shares -= top
            np.exp(np.maximum(shares, _LEAST_LOG_SHARE, out=shares), out=shares)
            total = shares.sum(axis=1, keepdims=True)
            objective += (top + np.log(total)).sum(axis=(1, 2))
            shares *= 1 / total
            following += shares.reshape(fits * k, -1) @ terms
        return objective, following.reshape(sums.shape), clusters.prior_scale

    def clusters(self, sums: np.ndarray, prior_scale: np.ndarray) -> Clusters:
        counts = sums[..., 0] + 1e-15
        means, scatter = self._scatter(sums, counts)
        weights = counts / counts.sum(axis=-1, keepdims=True)
        covariances = scatter / counts[..., None, None] + self._floor
        return Clusters(
            weights, means, covariances, np.log(weights), np.zeros(len(sums)), prior_scale
        )

    def bonus(self, sums: np.ndarray) -> np.ndarray:
        """What the objective gains from the number of clusters that hold rows."""
        return np.zeros(len(sums))

    def sound(self, sums: np.ndarray) -> np.ndarray:
        """False for a fit with a cluster so small that only the floor bounds its likelihood."""
        return sums[..., 0].min(axis=-1) > self.width + 0.5

    def predictive(self, sums: np.ndarray, best_fit: EllipticalMixture) -> EllipticalMixture:
        return best_fit

    def _scatter(self, sums: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        totals, products = sums[..., 1 : 1 + self.width], sums[..., 1 + self.width + self._slots]
        means = totals / counts[..., None]
        return means, products - totals[..., :, None] * means[..., None, :]


class Bound(Likelihood):
    """Variational Bayes, whose objective is the bound with every constant.

    The priors are scikit-learn's: Dirichlet(1 / K); a mean worth one row, at the data's; and a
    Wishart worth `width` rows, whose scatter is the data's covariance times `prior_scale`.
    """

    def __init__(self, rows: np.ndarray, blur: np.ndarray, floor: float) -> None:
        super().__init__(rows, blur, floor)
        everything = self._scatter(self.terms.sum(axis=0), np.array(len(rows)))[1]
        self._covariance = everything / max(len(rows) - 1, 1) + self._floor
        self._log_det = np.linalg.slogdet(self._covariance)[1]
        self._halves = np.arange(self.width) / 2

    def clusters(self, sums: np.ndarray, prior_scale: np.ndarray) -> Clusters:
        counts, d, k = sums[..., 0], self.width, sums.shape[1]
        alpha, beta, df = counts + 1 / k, counts + 1, counts + d
        means, scatter = self._scatter(sums, beta)
        scatter += prior_scale[:, None, None, None] * self._covariance
        scatter += counts[..., None, None] * self._floor
        covariances = scatter / df[..., None, None]
        precisions = np.linalg.inv(covariances)
        spread = np.einsum("fkij,ij->fk", precisions, self._covariance)
        prior_scale = k * d * d / spread.sum(axis=1)

        log_weights = special.digamma(alpha) - special.digamma(alpha.sum(axis=1, keepdims=True))
        half_df = df[..., None] / 2 - self._halves
        digammas = special.digamma(half_df).sum(axis=-1)
        log_ratio = np.linalg.slogdet(scatter / prior_scale[:, None, None, None])[1] - self._log_det
        divergence = (
            counts * log_weights
            - special.gammaln(alpha)
            + special.gammaln(1 / k)
            + d / 2 * (np.log(beta) + 1 / beta - 1)
            + np.einsum("fki,fkij,fkj->fk", means, precisions, means) / 2
            + (d * log_ratio + prior_scale[:, None] * spread - d * df + counts * digammas) / 2
            + special.gammaln(d / 2 - self._halves).sum()
            - special.gammaln(half_df).sum(axis=-1)
        )
        penalty = divergence.sum(axis=1) + special.gammaln(alpha.sum(axis=1))
        log_weights += (digammas - d * np.log(df / 2) - d / beta) / 2
        weights = alpha / alpha.sum(axis=1, keepdims=True)
        return Clusters(weights, means, covariances, log_weights, penalty, prior_scale)

    def bonus(self, sums: np.ndarray) -> np.ndarray:
        """log K! for the relabellings, as in CopulaVB's bound."""
        return special.gammaln((sums[..., 0] > 0.5).sum(axis=-1) + 1)

    def sound(self, sums: np.ndarray) -> np.ndarray:
        return np.ones(len(sums), dtype=bool)

    def predictive(self, sums: np.ndarray, best_fit: EllipticalMixture) -> EllipticalMixture:
        counts = sums[..., 0]
        widening = (1 + 1 / (counts + 1)) * (counts + self.width) / (counts + 1)
        shapes = best_fit.shapes * widening[:, None, None]
        return EllipticalMixture(best_fit.weights, best_fit.means, shapes, counts + 1)
