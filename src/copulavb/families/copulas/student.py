"""The Student t copula: dependence in all four corners.

With a = (t quantile of u) / sqrt(df), h = log(1 + a^2) for each column, and
Q = (a1^2 + a2^2 - 2 rho a1 a2) / (1 - rho^2),
log c = C(df) - log(1 - rho^2) / 2 - (df + 2) log(1 + Q) / 2 + (df + 1)(h1 + h2) / 2.
Given the second, (a1 - rho a2) / sqrt((1 + a2^2)(1 - rho^2)) is an a with df + 1 degrees.

An exact t quantile costs more than all the rest of a fit. But df h / z^2 is close to 1 and very
smooth in z and 1/df, so one polynomial gives h and both of its derivatives. Another goes back.
"""

import math
from typing import Any

import numpy as np
from numba import carray
from numpy.polynomial import chebyshev
from numpy.polynomial.polynomial import polyvander
from scipy.special import betainc, betaincinv, ndtr, ndtri, stdtr

from copulavb.families.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, at, inlined, kernel, subroutine, to_fixed_tuple
from copulavb.numerics.elementary import clip, expm1, log, log_sum, polynomial
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_SHAPE,
    BY_Z1,
    BY_Z2,
    LARGEST_SCORE,
    VALUE,
    SPARE,
    Z1,
)
from copulavb.numerics.links import ELLIPTICAL_TAU_CAP, correlation

_INVERSE_DF_MIDDLE, _INVERSE_DF_REACH = 0.26, 0.2399  # df from 2 to 50
_Z_TERMS, _DF_TERMS = 16, 10
_KNEE = 8.0
_STRETCH = 2 / math.log1p(LARGEST_SCORE**2 / _KNEE)
_H, _H_BY_DF, _A, _SERIES = (SPARE + row * BLOCK for row in (0, 2, 4, 6))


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
def _df(shape: float) -> tuple[float, float]:
    position = math.tanh(shape)
    df = 1.0 / (_INVERSE_DF_MIDDLE + _INVERSE_DF_REACH * position)
    return df, -df * df * _INVERSE_DF_REACH * (1.0 - position * position)


@inlined
def _constant(df: float) -> float:
    return math.log(df / 2) + 2 * (math.lgamma(df / 2) - math.lgamma((df + 1) / 2))


@subroutine
def _series(block: Pointer, direction: int, df: float) -> tuple[Any, Any, Any]:
    """One of the ratios as a series for this df, and the series of its two derivatives."""
    position = (1.0 / df - _INVERSE_DF_MIDDLE) / _INVERSE_DF_REACH
    series = carray(at(block, _SERIES), (3, _Z_TERMS))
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
def _convert(given: float, series: tuple[Any, Any, Any]) -> tuple[float, float, float]:
    """`given` times the ratio, and the derivatives of that in `given` and in df."""
    where = _STRETCH * log(1.0 + given * (1.0 / _KNEE)) - 1.0
    ratio = polynomial(series[0], where)
    bend = polynomial(series[1], where) * _STRETCH / (_KNEE + given)
    return given * ratio, ratio + given * bend, given * polynomial(series[2], where)


@inlined
def _fill_quantiles(block: Pointer, df: float) -> None:
    """Both columns' a and h, and the derivatives of h."""
    series, inverse_df = _series(block, 0, df), 1.0 / df
    for i in range(2 * BLOCK):
        z = block[Z1 + i] if abs(block[Z1 + i]) > 1e-12 else 1e-12
        scaled, by_square, by_df = _convert(z * z, series)
        block[_H + i] = scaled * inverse_df
        block[BY_Z1 + i] = 2.0 * z * inverse_df * by_square
        block[_H_BY_DF + i] = inverse_df * (by_df - scaled * inverse_df)
    for i in range(2 * BLOCK):
        block[_A + i] = math.copysign(math.sqrt(expm1(block[_H + i])), block[BY_Z1 + i])


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    rho, rho_slope = correlation(parameters[0])
    df, df_slope = _df(parameters[1])
    precision = 1.0 / (1.0 - rho * rho)
    constant = _constant(df) + 0.5 * math.log(precision)
    constant_by_df = (_constant(df + 1e-4) - _constant(df - 1e-4)) / 2e-4
    _fill_quantiles(block, df)
    for i in range(BLOCK):
        a1, a2 = block[_A + i], block[_A + BLOCK + i]
        pull1, pull2 = precision * (a1 - rho * a2), precision * (a2 - rho * a1)
        total = 1.0 + a1 * pull1 + a2 * pull2
        log_total, weight = log(total), (df + 2.0) / total
        h_sum = block[_H + i] + block[_H + BLOCK + i]
        by_h1 = 0.5 * (df + 1.0 - weight * pull1 * (a1 + 1.0 / a1))
        by_h2 = 0.5 * (df + 1.0 - weight * pull2 * (a2 + 1.0 / a2))
        block[VALUE + i] = constant - 0.5 * (df + 2.0) * log_total + 0.5 * (df + 1.0) * h_sum
        block[BY_Z1 + i] *= by_h1
        block[BY_Z2 + i] *= by_h2
        block[BY_DEPENDENCE + i] = rho_slope * (rho * precision + weight * pull1 * pull2)
        block[BY_SHAPE + i] = df_slope * (
            constant_by_df
            + 0.5 * (h_sum - log_total)
            + by_h1 * block[_H_BY_DF + i]
            + by_h2 * block[_H_BY_DF + BLOCK + i]
        )


@kernel
def _conditional(block: Pointer, parameters: Pointer) -> None:
    rho, rho_slope = correlation(parameters[0])
    df, df_slope = _df(parameters[1])
    precision = 1.0 / (1.0 - rho * rho)
    _fill_quantiles(block, df)
    for i in range(BLOCK):  # the conditional a, and its derivatives
        a1, a2 = block[_A + i], block[_A + BLOCK + i]
        stretch = math.sqrt(precision / (1.0 + a2 * a2))
        block[VALUE + i] = a = stretch * (a1 - rho * a2)
        by_h1 = 0.5 * stretch * (a1 + 1.0 / a1)
        by_h2 = -0.5 * (stretch * rho * (a2 + 1.0 / a2) + a)
        block[BY_Z1 + i] *= by_h1
        block[BY_Z2 + i] *= by_h2
        block[BY_DEPENDENCE + i] = rho_slope * (rho * precision * a - stretch * a2)
        block[BY_SHAPE + i] = by_h1 * block[_H_BY_DF + i] + by_h2 * block[_H_BY_DF + BLOCK + i]
    series = _series(block, 1, df + 1.0)
    for i in range(BLOCK):
        a = block[VALUE + i] if abs(block[VALUE + i]) > 1e-12 else 1e-12
        total = 1.0 + a * a
        h = log_sum(total, a * a - (total - 1.0) if total < 1.4 else 0.0)
        square, by_given, by_df = _convert(clip((df + 1.0) * h, 0.0, LARGEST_SCORE**2), series)
        block[VALUE + i] = score = math.copysign(math.sqrt(square), a)
        by_square = 0.5 / score
        slope = by_square * by_given * (df + 1.0) * 2.0 * a / total
        for derivative in range(3):
            block[BY_Z1 + derivative * BLOCK + i] *= slope
        by_df = by_square * (by_df + by_given * h) + slope * block[BY_SHAPE + i]
        block[BY_SHAPE + i] = df_slope * by_df


def _tails(rho: float, df: float) -> tuple[float, float, float]:
    along, across = (
        2 * float(stdtr(df + 1, -math.sqrt((df + 1) * (1 - r) / (1 + r)))) for r in (rho, -rho)
    )
    return along, along, across


STUDENT = CopulaFamily(
    "student",
    _log_density,
    _conditional,
    lambda dependence, shape: (correlation(dependence)[0], _df(shape)[0]),
    ELLIPTICAL_TAU_CAP,
    tails=_tails,
    shape_priors=((-0.1, 0.55),),
)
