"""Between Student's t and its normal score z, through h = log(1 + t^2 / df).

An exact t quantile costs more than all the rest of a fit. But df h / z^2 is close to 1 and very
smooth in z and 1/df, so one polynomial gives h and both of its derivatives. Another goes back.
"""

import math
from typing import Any

import numpy as np
from numba import carray
from numpy.polynomial import chebyshev
from numpy.polynomial.polynomial import polyvander
from scipy.special import betainc, betaincinv, ndtr, ndtri

from copulavb.numerics.compiling import Pointer, inlined, subroutine, to_fixed_tuple
from copulavb.numerics.elementary import clip, log, log_sum, polynomial
from copulavb.numerics.layout import LARGEST_SCORE

TO_STUDENT, TO_NORMAL = 0, 1
_INVERSE_DF_MIDDLE, _INVERSE_DF_REACH = 0.26, 0.2399  # df from 2 to 50
_Z_TERMS, _DF_TERMS = 16, 10
_KNEE = 8.0
_STRETCH = 2 / math.log1p(LARGEST_SCORE**2 / _KNEE)


def _fit_ratios() -> np.ndarray:
    """df h over z^2 given z^2, and z^2 over df h given df h.

    Each is in powers of 1/df (rows) and log(1 + given / knee), both scaled to [-1, 1].
    """
    across, down = chebyshev.chebpts1(_Z_TERMS), chebyshev.chebpts1(_DF_TERMS)
    given = _KNEE * np.expm1((across + 1) / _STRETCH)
    df = 1 / (_INVERSE_DF_MIDDLE + _INVERSE_DF_REACH * down[:, None])
    forth = -df * np.log(betaincinv(df / 2, 0.5, 2 * ndtr(-np.sqrt(given))))
    back = ndtri(betainc(df / 2, 0.5, np.exp(-given / df)) / 2) ** 2
    by_z = np.stack([forth, back]) / given @ np.linalg.inv(polyvander(across, _Z_TERMS - 1)).T
    return np.linalg.solve(polyvander(down, _DF_TERMS - 1), by_z)


_RATIOS = _fit_ratios()


@inlined
def degrees(shape: float) -> tuple[float, float]:
    position = math.tanh(shape)
    df = 1.0 / (_INVERSE_DF_MIDDLE + _INVERSE_DF_REACH * position)
    return df, -df * df * _INVERSE_DF_REACH * (1.0 - position * position)


@subroutine
def ratio_series(scratch: Pointer, direction: int, df: float) -> tuple[Any, Any, Any]:
    """One of the ratios as a series for this df, and the series of its two derivatives."""
    position = (1.0 / df - _INVERSE_DF_MIDDLE) / _INVERSE_DF_REACH
    series = carray(scratch, (3, _Z_TERMS))
    for j in range(_Z_TERMS):
        value = slope = 0.0
        for row in range(_DF_TERMS - 1, -1, -1):
            slope = slope * position + value
            value = value * position + _RATIOS[direction, row, j]
        series[0, j], series[1, j - 1] = value, j * value
        series[2, j] = -slope / (df * df * _INVERSE_DF_REACH)
    return (
        to_fixed_tuple(series[0], _Z_TERMS),
        to_fixed_tuple(series[1], _Z_TERMS),
        to_fixed_tuple(series[2], _Z_TERMS),
    )


@inlined
def convert(given: float, series: tuple[Any, Any, Any]) -> tuple[float, float, float]:
    """`given` times the ratio, and the derivatives of that in `given` and in df."""
    where = _STRETCH * log(1.0 + given * (1.0 / _KNEE)) - 1.0
    ratio = polynomial(series[0], where)
    bend = polynomial(series[1], where) * _STRETCH / (_KNEE + given)
    return given * ratio, ratio + given * bend, given * polynomial(series[2], where)


@inlined
def to_normal(
    a: float, df: float, series: tuple[Any, Any, Any]
) -> tuple[float, float, float, float]:
    """For a = t / sqrt(df): the normal score, its derivatives in a and in df, and h."""
    a = a if abs(a) > 1e-12 else 1e-12
    total = 1.0 + a * a
    h = log_sum(total, a * a - (total - 1.0) if total < 1.4 else 0.0)
    square, by_given, by_df = convert(clip(df * h, 0.0, LARGEST_SCORE**2), series)
    score = math.copysign(math.sqrt(square), a)
    by_square = 0.5 / score
    return score, by_square * by_given * df * 2.0 * a / total, by_square * (by_df + by_given * h), h
