"""exp, log, the normal CDF and its inverse as branch-free arithmetic.

A loop that calls the C library runs one row at a time. These inline, so the loop vectorises.
They work in compiled code only, on finite arguments, to a relative error of about 1e-12.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from scipy.special import erfcx, ndtri_exp

from copulavb.numerics.compiling import inlined

LOG_2PI = math.log(2 * math.pi)
_LOG_2 = math.log(2)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_EXPM1_SERIES = tuple(1 / math.factorial(power) for power in range(1, 12))
_ATANH_SERIES = tuple(2 / (2 * power + 1) for power in range(9))
_ROOT_2PI = math.sqrt(2 * math.pi)
_DEEPEST = 700.0  # the largest -log p that has a normal score
_DEPTHS = math.log(_LOG_2), math.log(_DEEPEST)
_DEPTH_MIDDLE, _PER_DEPTH = sum(_DEPTHS) / 2, 2 / (_DEPTHS[1] - _DEPTHS[0])


def _series(function: Any, degree: int) -> tuple[float, ...]:
    """The power series that interpolates a function on [-1, 1], constant first."""
    series = np.polynomial.Chebyshev.interpolate(function, degree)
    return tuple(np.polynomial.chebyshev.cheb2poly(series.coef).tolist())


def _mills_ratio(position: np.ndarray) -> np.ndarray:
    """(4 + z) Phi(-z) exp(z^2 / 2), at the position (4 - z) / (4 + z)."""
    z = 4 * (1 - position) / (1 + position)
    return (4 + z) * erfcx(z / math.sqrt(2)) / 2


def _score_ratio(position: np.ndarray) -> np.ndarray:
    """-z / sqrt(-log Phi(z)), at a position along log(-log Phi(z))."""
    depth = np.exp(_DEPTH_MIDDLE + position / _PER_DEPTH)
    return -ndtri_exp(-depth) / np.sqrt(depth)


_MILLS_SERIES, _SCORE_SERIES = _series(_mills_ratio, 19), _series(_score_ratio, 19)


@intrinsic
def _reinterpret(context: Any, value: Any) -> Any:
    """A float's bits as an integer, or the reverse."""
    other = types.int64 if value == types.float64 else types.float64

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(other))

    return other(value), emit


@intrinsic
def _polynomial(context: Any, coefficients: Any, x: Any) -> Any:
    """A tuple of coefficients, constant first, by Estrin's scheme: short dependency chains."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fused = ("contract",)
        terms = [builder.extract_value(arguments[0], i) for i in range(len(coefficients))]
        power = arguments[1]
        while len(terms) > 1:
            pairs = [
                builder.fadd(low, builder.fmul(high, power, flags=fused), flags=fused)
                for low, high in zip(terms[::2], terms[1::2], strict=False)
            ]
            terms = pairs + terms[2 * len(pairs) :]
            power = builder.fmul(power, power)
        return terms[0]

    return types.float64(coefficients, types.float64), emit


reinterpret: Any = _reinterpret
polynomial: Any = _polynomial


@inlined
def clip(x: float, low: float, high: float) -> float:
    x = x if x > low else low
    return x if x < high else high


@inlined
def _split_exp(x: float) -> tuple[float, float]:
    """(s, r) with exp(x) = s * (1 + r), where s is a power of two."""
    x = clip(x, -700.0, 700.0)
    rounded = x * (1 / _LOG_2) + _ROUNDER
    rest = x - (rounded - _ROUNDER) * _LOG_2
    return reinterpret((reinterpret(rounded) + 1023) << 52), rest * polynomial(_EXPM1_SERIES, rest)


@inlined
def exp(x: float) -> float:
    scale, rest = _split_exp(x)
    return scale * rest + scale


@inlined
def expm1(x: float) -> float:
    scale, rest = _split_exp(x)
    return scale * rest + (scale - 1.0)


@inlined
def log_sum(x: float, lost: float) -> float:
    """log(x + lost), where `lost` is too small to have been added to x."""
    shifted = reinterpret(x) - _ROOT_HALF_BITS
    mantissa = reinterpret((shifted & (2**52 - 1)) + _ROOT_HALF_BITS)
    biased = np.int64(np.uint64(shifted + (1023 << 52)) >> np.uint64(52))
    exponent = reinterpret(biased + _ROUNDER_BITS) - (_ROUNDER + 1023)
    ratio = (mantissa - 1.0 + lost) / (mantissa + 1.0)
    return exponent * _LOG_2 + ratio * polynomial(_ATANH_SERIES, ratio * ratio)


@inlined
def log(x: float) -> float:
    return log_sum(x, -0.0)


@inlined
def log1p(x: float) -> float:
    """For x from -1/2 to 1."""
    total = 1.0 + x
    return log_sum(total, x - (total - 1.0))


@inlined
def softplus(x: float) -> tuple[float, float]:
    """log(1 + exp(x)), and its derivative."""
    small = exp(-abs(x))
    return (x if x > 0 else 0.0) + log1p(small), (1.0 if x > 0 else small) / (1.0 + small)


@inlined
def _tail_factors(z: float) -> tuple[float, float]:
    """Phi(-|z|) as exp(-z^2 / 2) and what multiplies it."""
    inverse = 1.0 / (4.0 + abs(z))
    return exp(-0.5 * z * z), inverse * polynomial(_MILLS_SERIES, 8.0 * inverse - 1.0)


@inlined
def normal_tail(z: float) -> tuple[float, float]:
    """Phi(-|z|) and the density at z."""
    bell, ratio = _tail_factors(z)
    return bell * ratio, bell * (1 / _ROOT_2PI)


@inlined
def minus_log_normal_cdf(z: float) -> tuple[float, float]:
    """-log Phi(z), exact in both tails, and its derivative."""
    bell, ratio = _tail_factors(z)
    upper = 1.0 - bell * ratio
    factor = ratio if z < 0 else upper
    logarithm = log_sum(factor, 0.0 if z < 0 else (1.0 - upper) - bell * ratio)
    slope = (1.0 if z < 0 else bell) * (-1 / _ROOT_2PI) / factor
    return (0.5 * z * z if z < 0 else 0.0) - logarithm, slope


@inlined
def normal_score(depth: float) -> float:
    """The inverse of `minus_log_normal_cdf`."""
    lower = depth > _LOG_2
    tail = clip(depth if lower else -log(-expm1(-depth)), 0.0, _DEEPEST)
    size = math.sqrt(tail) * polynomial(_SCORE_SERIES, (log(tail) - _DEPTH_MIDDLE) * _PER_DEPTH)
    return -size if lower else size


@inlined
def normal_score_slope(depth: float, z: float) -> float:
    """The derivative of z = normal_score(depth)."""
    return -_ROOT_2PI * exp(0.5 * z * z - depth)
