"""A mixture of normal or Student t laws, of any width. NaN is a missing cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

_NODES, _NODE_WEIGHTS = special.roots_sh_legendre(200)
_CELLS_AT_ONCE = 2**22  # of the matrices that incomplete rows each need


@dataclass(frozen=True)
class EllipticalMixture:
    """Infinite degrees of freedom make the laws normal, and `shapes` their covariances."""

    weights: np.ndarray
    means: np.ndarray
    shapes: np.ndarray
    dfs: np.ndarray | float = np.inf

    @property
    def n_parameters(self) -> int:
        """With free covariances, and normal laws."""
        k, width = self.means.shape
        return k * (width + 1) * (width + 2) // 2 - 1

    @property
    def spreads(self) -> np.ndarray:
        return np.sqrt(np.einsum("kjj->kj", self.shapes))

    @property
    def correlations(self) -> np.ndarray:
        """A matrix for each cluster."""
        return self.shapes / self.spreads[:, :, None] / self.spreads[:, None, :]

    def rescaled(self, centre: np.ndarray, scale: np.ndarray) -> EllipticalMixture:
        """The law of `centre + scale * x`."""
        shapes = self.shapes * np.outer(scale, scale)
        return EllipticalMixture(self.weights, centre + scale * self.means, shapes, self.dfs)

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        """The log-density of the cells that each row has."""
        return special.logsumexp(self._log_joint(X), axis=1)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return special.softmax(self._log_joint(X), axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._log_joint(X).argmax(axis=1)

    def impute(self, X: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """Each missing cell's conditional mean; or, with `rng`, a draw under normal laws."""
        filled, gappy = X.copy(), np.isnan(X).any(axis=1)
        rows = X[gappy]
        shares = self.predict_proba(rows)
        if rng:
            shares = rng.multinomial(1, shares / shares.sum(axis=1, keepdims=True))
        total = np.zeros(rows.shape)
        for share, mean, spread, correlation in zip(
            shares.T, self.means, self.spreads, self.correlations, strict=True
        ):
            z, guess = (rows - mean) / spread, np.zeros(rows.shape)
            if rng:
                guess = rng.standard_normal(rows.shape) @ np.linalg.cholesky(correlation).T
            for part, solved, _ in _solve_seen(correlation, z - guess):
                guess[part] += solved @ correlation
            total += share[:, None] * (mean + spread * guess)
        filled[gappy] = np.where(np.isnan(rows), total, rows)
        return filled

    def tail_probability(self, thresholds: Any, tails: Any = ("lower", "lower")) -> float:
        """P(x2 beyond b | x1 beyond a), by quadrature over each cluster's tail of x1."""
        signs = np.where(np.asarray(tails) == "lower", 1, -1)
        a, b = (signs * (np.asarray(thresholds) - self.means[:, :2]) / self.spreads[:, :2]).T
        rho = signs.prod() * self.correlations[:, 0, 1]
        given = np.maximum(special.stdtr(self.dfs, a), 1e-100)
        # Squaring the nodes crowds them into the far tail, where the integrand turns fastest.
        first = special.stdtrit(self.dfs, np.outer(_NODES**2, given))
        spread = np.sqrt((1 - rho**2) * (1 + (first**2 - 1) / (self.dfs + 1)))
        beyond = special.stdtr(self.dfs + 1, (b - rho * first) / spread)
        return float(np.average(2 * _NODES * _NODE_WEIGHTS @ beyond, weights=self.weights * given))

    def _log_joint(self, X: np.ndarray) -> np.ndarray:
        seen = ~np.isnan(X)
        width, terms = seen.sum(axis=1), []
        dfs = np.broadcast_to(self.dfs, self.weights.shape)
        for mean, spread, correlation, df in zip(
            self.means, self.spreads, self.correlations, dfs, strict=True
        ):
            z = (X - mean) / spread
            squares, log_det = np.empty((2, len(X)))
            for part, solved, own_log_det in _solve_seen(correlation, z):
                squares[part], log_det[part] = np.nansum(solved * z[part], axis=1), own_log_det
            if np.isinf(df):
                kernel = -(squares + width * np.log(2 * np.pi)) / 2
            else:
                kernel = special.gammaln((df + width) / 2) - special.gammaln(df / 2)
                kernel -= (width * np.log(df * np.pi) + (df + width) * np.log1p(squares / df)) / 2
            terms.append(kernel - log_det / 2 - seen @ np.log(spread))
        with np.errstate(divide="ignore"):
            return np.column_stack(terms) + np.log(self.weights)


def _solve_seen(matrix: np.ndarray, z: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Any]]:
    """Solve `matrix x = z` within the cells that each row has, leaving 0 in the others.

    Yields some rows' indices, their solutions, and the log-determinants of their blocks.
    """
    gappy = np.isnan(z).any(axis=1)
    whole, rest = np.flatnonzero(~gappy), np.flatnonzero(gappy)
    yield whole, z[whole] @ np.linalg.inv(matrix), np.linalg.slogdet(matrix)[1]
    step = _CELLS_AT_ONCE // matrix.size
    for part in (rest[first : first + step] for first in range(0, len(rest), step)):
        seen = ~np.isnan(z[part])
        blocks = np.where(seen[:, :, None] & seen[:, None, :], matrix, np.eye(len(matrix)))
        solved = np.linalg.solve(blocks, np.nan_to_num(z[part])[..., None])[..., 0]
        yield part, solved, np.linalg.slogdet(blocks)[1]
