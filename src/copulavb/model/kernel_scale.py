"""Article 1's margin: one kernel estimate of a column, shared by every cluster."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

from copulavb.numerics.inverting import invert

# Each kernel's CDF at unit variance, and how far it reaches.
KERNELS = {
    "gaussian": (ndtr, 8.0),
    "epanechnikov": (lambda t: 0.5 + 0.75 * (s := t / 5**0.5) - 0.25 * s**3, 5**0.5),
}
_KNOTS_PER_BANDWIDTH = 16
_MOST_KNOTS = 2**17
_FLOOR = 1e-6  # mass spread evenly, so that the CDF rises across gaps in the data


@dataclass(frozen=True, eq=False)
class KernelScale:
    """Maps a column to the normal scores of its kernel CDF.

    The map is a monotone spline through evenly spaced knots, continued as straight lines. The
    density is taken from the spline's own slope, so it integrates to one exactly.
    """

    first: float
    step: float
    scores: np.ndarray
    name = "kernel"

    @classmethod
    def fit(cls, x: np.ndarray, weights: np.ndarray, kernel: str, bandwidth_factor: float) -> Self:
        cdf, reach = KERNELS[kernel]
        low, span = float(x.min()), float(np.ptp(x))
        unit = (x - low) / span
        rows = max(weights.sum(), 2.0)
        sd = np.sqrt(np.cov(unit, aweights=weights, ddof=0) * rows / (rows - 1))
        bandwidth = bandwidth_factor * sd * (4 / (3 * rows)) ** 0.2
        bandwidth = max(bandwidth, _KNOTS_PER_BANDWIDTH / _MOST_KNOTS)
        step = bandwidth / _KNOTS_PER_BANDWIDTH
        # Each row is shared between its two nearest knots, so the cost is linear in rows.
        cell, share = np.divmod(unit / step, 1.0)
        cell = cell.astype(np.intp)
        size = int(cell.max()) + 2
        counts = np.bincount(cell, weights * (1 - share), size)
        counts += np.bincount(cell + 1, weights * share, size)
        half = int(np.ceil(reach * _KNOTS_PER_BANDWIDTH))
        edges = (np.arange(-half, half + 2) - 0.5) / _KNOTS_PER_BANDWIDTH
        mass = np.convolve(counts / counts.sum(), np.diff(cdf(np.clip(edges, -reach, reach))))
        below = np.cumsum(mass + _FLOOR / len(mass))
        scores = ndtri(below[:-1] / below[-1])
        return cls(low + (0.5 - half) * step * span, step * span, scores)

    @cached_property
    def _spline(self) -> PchipInterpolator:
        # A knot more at each end makes the spline's end slopes those of the straight lines.
        padded = np.pad(self.scores, 2, "reflect", reflect_type="odd")
        return PchipInterpolator(np.arange(-2, len(self.scores) + 2), padded)

    def forward(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Working values, and the logarithm of their slope in x."""
        position = (x - self.first) / self.step
        inside = np.clip(position, 0, len(self.scores) - 1)
        slope = self._spline(inside, 1)
        return self._spline(inside) + slope * (position - inside), np.log(slope / self.step)

    def inverse(self, y: np.ndarray) -> np.ndarray:
        def score(position: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            value, log_slope = self.forward(self.first + self.step * position)
            return value, np.exp(log_slope) * self.step

        start = np.interp(y, self.scores, np.arange(len(self.scores)))
        low = np.where(y < self.scores[0], -np.inf, np.floor(start))
        high = np.where(y > self.scores[-1], np.inf, np.ceil(start))
        return self.first + self.step * invert(score, y, start, low, high)
