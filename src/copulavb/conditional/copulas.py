"""Each copula's conditional CDF, h(v | u) = dC(u, v)/du, on normal scores.

pyvinecopulib has these too, but it holds u within 1e-10 of its ends, so that a given value past
6.4 standard deviations would stop mattering. As in the fitting kernels, each formula is for
positive dependence and no reflection.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import betaincinv, log_ndtr, ndtr

from copulavb.component import Component
from copulavb.numerics.layout import DEPENDENCE, LARGEST_SCORE

_KNOTS = 3 * np.sinh(np.linspace(0, np.arcsinh(LARGEST_SCORE / 3), 201))


def _gaussian(given: np.ndarray, z: np.ndarray, rho: float) -> np.ndarray:
    return ndtr((z - rho * given) / np.sqrt(1 - rho**2))


@lru_cache(maxsize=1024)
def _student_maps(df: float) -> tuple[CubicSpline, CubicSpline]:
    """From a normal score to the asinh of its t quantile, and back: ten times scipy's speed."""
    half = np.arcsinh(np.sqrt(df * (1 / betaincinv(df / 2, 0.5, 2 * ndtr(-_KNOTS)) - 1)))
    z, t = (np.concatenate([-side[:0:-1], side]) for side in (_KNOTS, half))
    return CubicSpline(z, t), CubicSpline(t, z)


def _student(given: np.ndarray, z: np.ndarray, rho: float, df: float) -> np.ndarray:
    quantile, score = _student_maps(df)[0], _student_maps(df + 1)[1]
    first, second = np.sinh(quantile(given)), np.sinh(quantile(z))
    standard = (second - rho * first) / np.sqrt((df + first**2) * (1 - rho**2) / (df + 1))
    return ndtr(score(np.arcsinh(standard).clip(score.x[0], score.x[-1])))


def _frank(given: np.ndarray, z: np.ndarray, theta: float) -> np.ndarray:
    v = ndtr(z)
    below = -np.expm1(-theta * v)
    above = -np.expm1(-theta * (1 - v)) * np.exp(theta * (ndtr(given) - v))
    return below / (below + above)


def _clayton(given: np.ndarray, z: np.ndarray, theta: float) -> np.ndarray:
    log_u, log_v = log_ndtr(given), log_ndtr(z)
    excess = -np.expm1(theta * log_v) * np.exp(np.minimum(theta * (log_u - log_v), 700))
    return np.exp(-(1 + 1 / theta) * np.log1p(excess))


def _gumbel(given: np.ndarray, z: np.ndarray, theta: float) -> np.ndarray:
    a, b = -log_ndtr(given), -log_ndtr(z)
    power = theta * (np.log(b) - np.log(a))
    growth = (np.maximum(power, 0) + np.log1p(np.exp(-np.abs(power)))) / theta
    return np.exp(-a * np.expm1(growth) - (theta - 1) * growth)


_BY_FAMILY: dict[str, Callable[..., np.ndarray]] = {
    "gaussian": _gaussian,
    "student": _student,
    "frank": _frank,
    "clayton": _clayton,
    "gumbel": _gumbel,
    "independence": lambda _, z: ndtr(z),
}


def conditional_cdf(
    component: Component, given_column: int, given: np.ndarray, z: np.ndarray
) -> np.ndarray:
    """P(the other column's normal score <= z | the score of `given_column`)."""
    dependence, shape = component.parameters[DEPENDENCE:]
    family = component.kind.oriented().family
    first = -1 if component.kind.reflected else 1
    signs = first, -first if dependence < 0 else first
    sign = signs[1 - given_column]
    below = _BY_FAMILY[family.name](
        signs[given_column] * given.clip(-LARGEST_SCORE, LARGEST_SCORE),
        sign * z.clip(-LARGEST_SCORE, LARGEST_SCORE),
        *family.natural(max(abs(dependence), 1e-6), shape),
    )
    return below if sign > 0 else 1 - below
