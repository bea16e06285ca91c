"""The Clayton copula: dependence in the lower tail.

With A = -log u, B = -log v and L = log(exp(theta A) + exp(theta B) - 1),
log c = log(1 + theta) + (1 + theta)(A + B) - (2 + 1/theta) L.
"""

import math

from copulavb.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, inlined, kernel
from copulavb.numerics.elementary import exp, expm1, log1p, minus_log_normal_cdf
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_Z1,
    BY_Z2,
    LOG_C,
    SPARE,
    Z1,
)
from copulavb.numerics.links import capped_tau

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
        block[LOG_C + i] = constant + (1.0 + theta) * (a + b) - outer * log_sum
        block[BY_Z1 + i] *= 1.0 + theta - theta * outer * a_share
        block[BY_Z2 + i] *= 1.0 + theta - theta * outer * b_share
        block[BY_DEPENDENCE + i] = theta_slope * (
            1.0 / (1.0 + theta)
            + (a + b)
            + log_sum * (1.0 / (theta * theta))
            - outer * (a * a_share + b * b_share)
        )


CLAYTON = CopulaFamily(
    "clayton",
    _log_density,
    "clayton",
    lambda dependence, _: _theta(dependence)[:1],
    _TAU_CAP,
    symmetric=False,
)
