"""A Gaussian over a fit's free parameters, with its covariance kept in the layout's blocks."""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import solve_triangular

from copulavb.inference.form import Form, Layout
from copulavb.inference.optimiser import Fit
from copulavb.numerics.layout import LOGITS


def _spans(sizes: list[int]) -> list[slice]:
    return [slice(a, b) for a, b in pairwise(accumulate(sizes, initial=0))]


def _factors(fit: Fit) -> list[np.ndarray]:
    sizes = fit.layout.blocks
    spans = _spans([size * size for size in sizes])
    return [
        np.tril(fit.factor[span].reshape(size, size))
        for span, size in zip(spans, sizes, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Gaussian:
    form: Form
    layout: Layout
    mean: np.ndarray  # a whole parameter vector
    roots: list[np.ndarray]  # a block's covariance is root @ root.T

    @classmethod
    def at_mode(cls, fit: Fit) -> Gaussian:
        roots = [
            solve_triangular(f, np.eye(len(f)), lower=True, check_finite=False).T
            for f in _factors(fit)
        ]
        return cls(fit.form, fit.layout, fit.theta, roots)

    @property
    def size(self) -> int:
        return len(self.layout.table)

    @property
    def spans(self) -> list[slice]:
        return _spans(self.layout.blocks)

    def points(self, standard: np.ndarray) -> np.ndarray:
        """Parameter vectors at rows of standard normal coordinates."""
        thetas = np.tile(self.mean, (len(standard), 1))
        for span, root in zip(self.spans, self.roots, strict=True):
            thetas[:, self.layout.free[0, span]] += standard[:, span] @ root.T
        return thetas

    def whitened(self, gradients: np.ndarray) -> np.ndarray:
        """Rows of derivatives in the free parameters, as ones in the standard coordinates."""
        return np.hstack(
            [gradients[:, span] @ root for span, root in zip(self.spans, self.roots, strict=True)]
        )

    def widened(self, variances: np.ndarray) -> Gaussian:
        """With the variance of each cluster's own parameters multiplied."""
        places, owners = self.layout.free
        own = (self.form.bounds[0] <= places) & (places < self.form.bounds[-1])
        factors = np.where(own, np.sqrt(variances[owners]), 1.0)[:, None]
        return replace(
            self,
            roots=[factors[span] * root for span, root in zip(self.spans, self.roots, strict=True)],
        )

    @staticmethod
    def double_counting(fit: Fit) -> float:
        """How much of log K! to take back, because swapping two clusters changes next to nothing.

        It is all of it for identical clusters. Overlap is the Bhattacharyya coefficient.
        """
        forms, spans = fit.form.clusters, [slice(a, b) for a, b in pairwise(fit.form.bounds)]
        pairs = [(i, j) for j, form in enumerate(forms) for i in range(j) if forms[i] == form]
        if not pairs:
            return 0.0
        swaps = np.zeros((len(pairs), len(fit.theta)))
        for swap, (i, j) in zip(swaps, pairs, strict=True):
            for first, second in ((spans[i], spans[j]), (LOGITS + i, LOGITS + j)):
                swap[first] = fit.theta[second] - fit.theta[first]
                swap[second] = -swap[first]
        swaps, blocks = (
            swaps[:, fit.layout.free[0]],
            zip(_spans(fit.layout.blocks), _factors(fit), strict=True),
        )
        squares = sum(((swaps[:, span] @ factor) ** 2).sum(axis=1) for span, factor in blocks)
        return float(np.log1p(np.bincount([j for _, j in pairs], np.exp(-squares / 8))).sum())
