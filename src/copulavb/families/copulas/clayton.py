"""The Clayton copula: dependence in the lower tail.

With A = -log u, B = -log v and L = log(exp(theta A) + exp(theta B) - 1),
log c = log(1 + theta) + (1 + theta)(A + B) - (2 + 1/theta) L, and
-log h(u | v) = (1 + 1/theta) log(1 + (exp(theta A) - 1) exp(-theta B)).
"""

import math

from copulavb.families.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, inlined, kernel
from copulavb.numerics.elementary import exp, expm1, log, log1p, minus_log_normal_cdf, softplus
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_Z1,
    BY_Z2,
    SPARE,
    VALUE,
    Z1,
)
from copulavb.numerics.links import as_normal_score, capped_tau

_TAU_CAP = 0.93


@inlined
def _theta(dependence: float) -> tuple[float, float]:
    tau, slope = capped_tau(dependence, _TAU_CAP)
    return 2.0 * tau / (1.0 - tau), 2.0 * slope / ((1.0 - tau) * (1.0 - tau))


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    theta, theta_slope = _theta(parameters[0])
    constant, outer = math.log1p(theta), 2.0 + 1.0 / theta
    for i in range(2 * BLOCK):  # both columns
        block[SPARE + i], block[BY_Z1 + i] = minus_log_normal_cdf(block[Z1 + i])
    for i in range(BLOCK):
        a, b = block[SPARE + i], block[SPARE + BLOCK + i]
        large, small = (a, b) if a > b else (b, a)
        ratio = exp(theta * (small - large))
        excess = -ratio * expm1(-theta * small)
        log_sum = theta * large + log1p(excess)
        share = 1.0 / (1.0 + excess)
        a_share, b_share = (share, share * ratio) if a > b else (share * ratio, share)
        block[VALUE + i] = constant + (1.0 + theta) * (a + b) - outer * log_sum
        block[BY_Z1 + i] *= 1.0 + theta - theta * outer * a_share
        block[BY_Z2 + i] *= 1.0 + theta - theta * outer * b_share
        block[BY_DEPENDENCE + i] = theta_slope * (
            1.0 / (1.0 + theta)
            + (a + b)
            + log_sum * (1.0 / (theta * theta))
            - outer * (a * a_share + b * b_share)
        )


@kernel
def _conditional(block: Pointer, parameters: Pointer) -> None:
    theta, theta_slope = _theta(parameters[0])
    inverse = 1.0 / theta
    for i in range(2 * BLOCK):  # both columns
        block[SPARE + i], block[BY_Z1 + i] = minus_log_normal_cdf(block[Z1 + i])
    for i in range(BLOCK):
        a, b = block[SPARE + i], block[SPARE + BLOCK + i]
        rise = -expm1(-theta * a)
        log_sum, share = softplus(theta * (a - b) + log(rise))
        by_b = -(1.0 + theta) * share
        by_a = -by_b / rise
        block[VALUE + i] = (1.0 + inverse) * log_sum
        block[BY_Z1 + i] *= by_a
        block[BY_Z2 + i] *= by_b
        block[BY_DEPENDENCE + i] = theta_slope * inverse * (a * by_a + b * by_b - inverse * log_sum)
    as_normal_score(block)


CLAYTON = CopulaFamily(
    "clayton",
    _log_density,
    _conditional,
    lambda dependence, _: _theta(dependence)[:1],
    _TAU_CAP,
    tails=lambda theta: (2 ** (-1 / theta), 0.0, 0.0),
    symmetric=False,
)
