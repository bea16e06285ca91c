"""The Student t copula: dependence in all four corners.

With a = (t quantile of u) / sqrt(df), h = log(1 + a^2) for each column, and
Q = (a1^2 + a2^2 - 2 rho a1 a2) / (1 - rho^2),
log c = C(df) - log(1 - rho^2) / 2 - (df + 2) log(1 + Q) / 2 + (df + 1)(h1 + h2) / 2.
Given the second, (a1 - rho a2) / sqrt((1 + a2^2)(1 - rho^2)) is an a with df + 1 degrees.
"""

import math

from scipy.special import stdtr

from copulavb.families.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, at, inlined, kernel
from copulavb.numerics.elementary import expm1, log
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_SHAPE,
    BY_Z1,
    BY_Z2,
    SPARE,
    VALUE,
    Z1,
)
from copulavb.numerics.links import ELLIPTICAL_TAU_CAP, correlation
from copulavb.numerics.student import (
    TO_NORMAL,
    TO_STUDENT,
    convert,
    degrees,
    ratio_series,
    to_normal,
)

_H, _H_BY_DF, _A, _SERIES = (SPARE + row * BLOCK for row in (0, 2, 4, 6))


@inlined
def _constant(df: float) -> float:
    return math.log(df / 2) + 2 * (math.lgamma(df / 2) - math.lgamma((df + 1) / 2))


@inlined
def _fill_quantiles(block: Pointer, df: float) -> None:
    """Both columns' a and h, and the derivatives of h."""
    series, inverse_df = ratio_series(at(block, _SERIES), TO_STUDENT, df), 1.0 / df
    for i in range(2 * BLOCK):
        z = block[Z1 + i] if abs(block[Z1 + i]) > 1e-12 else 1e-12
        scaled, by_square, by_df = convert(z * z, series)
        block[_H + i] = scaled * inverse_df
        block[BY_Z1 + i] = 2.0 * z * inverse_df * by_square
        block[_H_BY_DF + i] = inverse_df * (by_df - scaled * inverse_df)
    for i in range(2 * BLOCK):
        block[_A + i] = math.copysign(math.sqrt(expm1(block[_H + i])), block[BY_Z1 + i])


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    rho, rho_slope = correlation(parameters[0])
    df, df_slope = degrees(parameters[1])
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
    df, df_slope = degrees(parameters[1])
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
    series = ratio_series(at(block, _SERIES), TO_NORMAL, df + 1.0)
    for i in range(BLOCK):
        block[VALUE + i], slope, by_df, _ = to_normal(block[VALUE + i], df + 1.0, series)
        for derivative in range(3):
            block[BY_Z1 + derivative * BLOCK + i] *= slope
        block[BY_SHAPE + i] = df_slope * (by_df + slope * block[BY_SHAPE + i])


def _tails(rho: float, df: float) -> tuple[float, float, float]:
    along, across = (
        2 * float(stdtr(df + 1, -math.sqrt((df + 1) * (1 - r) / (1 + r)))) for r in (rho, -rho)
    )
    return along, along, across


STUDENT = CopulaFamily(
    "student",
    _log_density,
    _conditional,
    lambda dependence, shape: (correlation(dependence)[0], degrees(shape)[0]),
    ELLIPTICAL_TAU_CAP,
    tails=_tails,
    shape_priors=((-0.1, 0.55),),
)
