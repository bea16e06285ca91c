"""Smooth maps that several families share. Those on single parameters also run as plain Python."""

import math

from copulavb.numerics.compiling import Pointer, inlined
from copulavb.numerics.elementary import log, normal_score, normal_score_slope
from copulavb.numerics.layout import BLOCK, BY_Z1, VALUE

_SOFTNESS = 1e-4
_OUTER_SLOPE = 2.0

# Past this, the elliptical copulas are too close to singular to be useful.
ELLIPTICAL_TAU_CAP = 0.99


@inlined
def logistic(x: float) -> float:
    return 1.0 / (1.0 + math.exp(min(-x, 300.0)))


@inlined
def capped_tau(dependence: float, cap: float) -> tuple[float, float]:
    """Kendall's tau for an unconstrained dependence, and its derivative."""
    share = math.tanh(dependence)
    return cap * share, cap * (1.0 - share * share)


@inlined
def correlation(dependence: float) -> tuple[float, float]:
    """An elliptical copula's rho, and its derivative."""
    tau, slope = capped_tau(dependence, ELLIPTICAL_TAU_CAP)
    angle = 0.5 * math.pi * tau
    return math.sin(angle), 0.5 * math.pi * math.cos(angle) * slope


@inlined
def rotation_signs(reflected: bool, dependence: float) -> tuple[float, float]:
    """What multiplies a copula's two normal scores, so that its kernel sees no rotation.

    Negative dependence negates the second score, and reflection negates both.
    """
    first = -1.0 if reflected else 1.0
    return first, -first if dependence < 0 else first


@inlined
def as_normal_score(block: Pointer) -> None:
    """Turn a copula's -log h, and three derivatives of it, into those of h's normal score."""
    for i in range(BLOCK):
        depth = block[VALUE + i]
        block[VALUE + i] = score = normal_score(depth)
        slope = normal_score_slope(depth, score)
        for derivative in range(3):
            block[BY_Z1 + derivative * BLOCK + i] *= slope


@inlined
def soft_edge(t: float) -> tuple[float, float, float, float]:
    """A positive stand-in s for 1 + t, so that a margin's edge is steep but not a wall.

    s solves s - k/s = 1 + t - k. Returns log s; its derivative in t; the derivative of the
    logarithm of that; and a term in 1/s that takes over past the edge, where it is linear in t.
    `shoulder_rise` turns that term into its share of the normal score.
    """
    middle = 1.0 - _SOFTNESS + t
    root = math.sqrt(middle * middle + 4.0 * _SOFTNESS)
    large = 0.5 * (root + abs(middle))
    small = _SOFTNESS / large
    inverse_root = 1.0 / root
    return (
        log(large if middle > 0 else small),
        inverse_root,
        -middle * inverse_root * inverse_root,
        _OUTER_SLOPE * (small if middle > 0 else large),
    )


@inlined
def shoulder_rise(shoulder: float) -> float:
    """Zero at t = 0; its derivative in log s is `shoulder`."""
    return _OUTER_SLOPE * _SOFTNESS - shoulder
