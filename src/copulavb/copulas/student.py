"""The Student t copula: dependence in all four corners.

With a = (t quantile of u) / sqrt(df), h = log(1 + a^2) for each column, and
Q = (a1^2 + a2^2 - 2 rho a1 a2) / (1 - rho^2),
log c = C(df) - log(1 - rho^2) / 2 - (df + 2) log(1 + Q) / 2 + (df + 1)(h1 + h2) / 2.

An exact t quantile costs more than all the rest of a fit. But df h / z^2 is close to 1 and very
smooth in z and 1/df, so one polynomial gives h and both of its derivatives.
"""

import math

import numpy as np
from numba import carray
from numpy.polynomial import chebyshev
from numpy.polynomial.polynomial import polyvander
from scipy.special import betaincinv, ndtr

from copulavb.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, at, inlined, kernel, to_fixed_tuple
from copulavb.numerics.elementary import expm1, log, polynomial
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_SHAPE,
    BY_Z1,
    BY_Z2,
    LARGEST_SCORE,
    LOG_C,
    SPARE,
    Z1,
)
from copulavb.numerics.links import ELLIPTICAL_TAU_CAP, correlation

_INVERSE_DF_MIDDLE, _INVERSE_DF_REACH = 0.26, 0.2399  # df from 2 to 50
_Z_TERMS, _DF_TERMS = 16, 10
_KNEE = 8.0
_STRETCH = 2 / math.log1p(LARGEST_SCORE**2 / _KNEE)
_H, _H_BY_DF, _A = (SPARE + row * BLOCK for row in (0, 2, 4))


def _fit_ratio() -> np.ndarray:
    """df h / z^2 in powers of 1/df (rows) and log(1 + z^2 / knee), both scaled to [-1, 1]."""
    across, down = chebyshev.chebpts1(_Z_TERMS), chebyshev.chebpts1(_DF_TERMS)
    squares = _KNEE * np.expm1((across + 1) / _STRETCH)
    df = 1 / (_INVERSE_DF_MIDDLE + _INVERSE_DF_REACH * down[:, None])
    ratio = -df * np.log(betaincinv(df / 2, 0.5, 2 * ndtr(-np.sqrt(squares)))) / squares
    by_z = np.linalg.solve(polyvander(across, _Z_TERMS - 1), ratio.T).T
    return np.linalg.solve(polyvander(down, _DF_TERMS - 1), by_z)


_RATIO = _fit_ratio()


@inlined
def _df(shape: float) -> float:
    return 1.0 / (_INVERSE_DF_MIDDLE + _INVERSE_DF_REACH * math.tanh(shape))


@inlined
def _constant(df: float) -> float:
    return math.log(df / 2) + 2 * (math.lgamma(df / 2) - math.lgamma((df + 1) / 2))


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    rho, rho_slope = correlation(parameters[0])
    position, df = math.tanh(parameters[1]), _df(parameters[1])
    inverse_df, precision = 1.0 / df, 1.0 / (1.0 - rho * rho)
    df_slope = -df * df * _INVERSE_DF_REACH * (1.0 - position * position)
    constant = _constant(df) + 0.5 * math.log(precision)
    constant_by_df = (_constant(df + 1e-4) - _constant(df - 1e-4)) / 2e-4

    series = carray(at(block, _A), (3, _Z_TERMS))  # in z, for this df; then its two derivatives
    for j in range(_Z_TERMS):
        value = slope = 0.0
        for row in range(_DF_TERMS - 1, -1, -1):
            slope = slope * position + value
            value = value * position + _RATIO[row, j]
        series[0, j], series[1, j - 1] = value, j * value
        series[2, j] = -slope * inverse_df * inverse_df / _INVERSE_DF_REACH
    ratio_series = to_fixed_tuple(series[0], _Z_TERMS)
    by_z_series = to_fixed_tuple(series[1], _Z_TERMS)
    by_df_series = to_fixed_tuple(series[2], _Z_TERMS)

    for i in range(2 * BLOCK):  # both columns
        z = block[Z1 + i] if abs(block[Z1 + i]) > 1e-12 else 1e-12
        square = z * z
        where = _STRETCH * log(1.0 + square * (1.0 / _KNEE)) - 1.0
        ratio = polynomial(ratio_series, where)
        ratio_by_square = polynomial(by_z_series, where) * _STRETCH / (_KNEE + square)
        block[_H + i] = square * ratio * inverse_df
        block[BY_Z1 + i] = 2.0 * z * inverse_df * (ratio + square * ratio_by_square)
        block[_H_BY_DF + i] = (
            square * inverse_df * (polynomial(by_df_series, where) - ratio * inverse_df)
        )
    for i in range(2 * BLOCK):
        block[_A + i] = math.copysign(math.sqrt(expm1(block[_H + i])), block[BY_Z1 + i])
    for i in range(BLOCK):
        a1, a2 = block[_A + i], block[_A + BLOCK + i]
        pull1, pull2 = precision * (a1 - rho * a2), precision * (a2 - rho * a1)
        total = 1.0 + a1 * pull1 + a2 * pull2
        log_total, weight = log(total), (df + 2.0) / total
        h_sum = block[_H + i] + block[_H + BLOCK + i]
        by_h1 = 0.5 * (df + 1.0 - weight * pull1 * (a1 + 1.0 / a1))
        by_h2 = 0.5 * (df + 1.0 - weight * pull2 * (a2 + 1.0 / a2))
        block[LOG_C + i] = constant - 0.5 * (df + 2.0) * log_total + 0.5 * (df + 1.0) * h_sum
        block[BY_Z1 + i] *= by_h1
        block[BY_Z2 + i] *= by_h2
        block[BY_DEPENDENCE + i] = rho_slope * (rho * precision + weight * pull1 * pull2)
        block[BY_SHAPE + i] = df_slope * (
            constant_by_df
            + 0.5 * (h_sum - log_total)
            + by_h1 * block[_H_BY_DF + i]
            + by_h2 * block[_H_BY_DF + BLOCK + i]
        )


STUDENT = CopulaFamily(
    "student",
    _log_density,
    "student",
    lambda dependence, shape: (correlation(dependence)[0], _df(shape)),
    ELLIPTICAL_TAU_CAP,
    shape_priors=((-0.1, 0.55),),
)
