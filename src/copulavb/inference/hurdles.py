"""Joining a column's values to the heaps at its bounds, so that one population is one bell.

A sensor's limit cuts a bell off, and the heap is its tail. But claims or rain begin gently, well
away from their zeros. Either way, a cut normal law describes the values between the heaps, and the
warp takes that law and the heaps' shares to a whole normal one. It is smooth, so groups stay apart.
"""

import numpy as np
from scipy.special import log_ndtr, ndtri

from copulavb.model.kernel_scale import KernelScale

_KNOTS = 257
_REACH = 6.0  # spreads past the data that the warp goes on, where there is no heap
_LEAST_RISE = 1e-7
_CENTRES, _LOG_SDS = np.sinh(np.linspace(-2.5, 2.5, 41))[:, None], np.linspace(-0.7, 1.5, 23)


def _log_between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """log(Phi(high) - Phi(low))."""
    near, far = np.where(low > 0, -low, high), np.where(low > 0, -high, low)
    return log_ndtr(near) + np.log(1e-300 - np.expm1(log_ndtr(far) - log_ndtr(near)))


def cut_normal(y: np.ndarray, low: float, high: float) -> tuple[float, float, float]:
    """The likeliest centre and sd of a normal law cut to this range, and its log-likelihood."""
    mean, sd = y.mean(), y.std()
    centres, sds = mean + sd * _CENTRES, sd * np.exp(_LOG_SDS)
    squares = (sd * sd + (mean - centres) ** 2) / sds**2
    fits = (
        -0.5 * squares - np.log(sds) - _log_between((low - centres) / sds, (high - centres) / sds)
    )
    i, j = np.unravel_index(fits.argmax(), fits.shape)
    return float(centres[i, 0]), float(sds[j]), len(y) * float(fits[i, j])


def warp(y: np.ndarray, low: float, high: float, below: float, above: float) -> KernelScale:
    """For values `y` between two edges, with the shares of rows `below` and `above` those."""
    centre, sd, _ = cut_normal(y, low, high)
    first, last = (
        low if below else y.min() - _REACH * y.std(),
        high if above else y.max() + _REACH * y.std(),
    )
    knots, step = np.linspace(first, last, _KNOTS, retstep=True)
    z, ends = (knots - centre) / sd, (np.array([[low], [high]]) - centre) / sd
    inner = np.log1p(-below - above) - _log_between(*ends)
    under = below + np.exp(inner + _log_between(ends[0], z))
    over = above + np.exp(inner + _log_between(z, ends[1]))
    scores = np.where(under < over, ndtri(under.clip(1e-300, 0.5)), -ndtri(over.clip(1e-300, 0.5)))
    return KernelScale(
        float(first), float(step), np.maximum.accumulate(scores) + _LEAST_RISE * np.arange(_KNOTS)
    )
