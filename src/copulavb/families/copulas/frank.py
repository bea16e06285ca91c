"""The Frank copula: dependence in the middle, and none in the tails.

With U = exp(-theta u), V = exp(-theta v) and E = exp(-theta),
c = theta (1 - E) U V / (U (1 - V) + V - E)^2, and the odds against h(u | v) are
(U - E) / (V (1 - U)).
"""

import math

import numpy as np
from scipy.special import spence

from copulavb.families.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, inlined, kernel
from copulavb.numerics.elementary import exp, expm1, log, normal_tail, softplus
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_Z1,
    BY_Z2,
    SPARE,
    VALUE,
    Z1,
    Z2,
)
from copulavb.numerics.links import as_normal_score, capped_tau

_TAU_CAP = 0.89
_DECAY = SPARE + 2 * BLOCK


def _fit_inverse_tau() -> tuple[float, ...]:
    """theta (1 - tau) / tau in falling powers of tau: tau(theta) has no closed inverse."""
    theta = np.geomspace(0.05, 36, 200)
    debye = (np.pi**2 / 6 - spence(-np.expm1(-theta))) / theta + np.log(-np.expm1(-theta))
    tau = 1 - 4 * (1 - debye) / theta
    return tuple(np.polyfit(tau, theta * (1 - tau) / tau, 10).tolist())


_RATIO = _fit_inverse_tau()


@inlined
def _theta(dependence: float) -> tuple[float, float]:
    tau, slope = capped_tau(dependence, _TAU_CAP)
    ratio = ratio_slope = 0.0
    for coefficient in _RATIO:
        ratio_slope = ratio_slope * tau + ratio
        ratio = ratio * tau + coefficient
    odds = tau / (1.0 - tau)
    return odds * ratio, slope * (odds * ratio_slope + ratio / ((1.0 - tau) * (1.0 - tau)))


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    theta, theta_slope = _theta(parameters[0])
    floor, span = math.exp(-theta), -math.expm1(-theta)
    constant, constant_slope = math.log(theta * span), 1.0 / theta + floor / span
    for i in range(2 * BLOCK):  # both columns
        tail, block[BY_Z1 + i] = normal_tail(block[Z1 + i])
        block[SPARE + i] = tail if block[Z1 + i] < 0 else 1.0 - tail
    for i in range(2 * BLOCK):
        block[_DECAY + i] = exp(-theta * block[SPARE + i])
    for i in range(BLOCK):
        u, v = block[SPARE + i], block[SPARE + BLOCK + i]
        u_decay, v_decay = block[_DECAY + i], block[_DECAY + BLOCK + i]
        u_part, v_part = u_decay * (1.0 - v_decay), v_decay * (1.0 - u_decay)
        denominator = u_part + (v_decay - floor)
        weight = 2.0 / denominator
        block[VALUE + i] = constant - theta * (u + v) - 2.0 * log(denominator)
        block[BY_Z1 + i] *= theta * (weight * u_part - 1.0)
        block[BY_Z2 + i] *= theta * (weight * v_part - 1.0)
        block[BY_DEPENDENCE + i] = theta_slope * (
            constant_slope - u - v + weight * (u * u_part + v * v_part - floor)
        )


@kernel
def _conditional(block: Pointer, parameters: Pointer) -> None:
    theta, theta_slope = _theta(parameters[0])
    for i in range(2 * BLOCK):  # both columns
        block[SPARE + i], block[BY_Z1 + i] = normal_tail(block[Z1 + i])
    for i in range(BLOCK):
        tail, other = block[SPARE + i], block[SPARE + BLOCK + i]
        u, rest = (tail, 1.0 - tail) if block[Z1 + i] < 0 else (1.0 - tail, tail)
        v = other if block[Z2 + i] < 0 else 1.0 - other
        below, above = -expm1(-theta * u), -expm1(-theta * rest)
        block[VALUE + i], share = softplus(log(above / below) + theta * (v - u))
        below_rate, above_rate = 1.0 / below, 1.0 / above - 1.0
        block[BY_Z1 + i] *= -share * theta * (below_rate + above_rate)
        block[BY_Z2 + i] *= share * theta
        block[BY_DEPENDENCE + i] = theta_slope * share * (rest * above_rate + v - u * below_rate)
    as_normal_score(block)


FRANK = CopulaFamily(
    "frank", _log_density, _conditional, lambda dependence, _: _theta(dependence)[:1], _TAU_CAP
)
