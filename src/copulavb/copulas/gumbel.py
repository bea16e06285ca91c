"""The Gumbel copula: dependence in the upper tail.

With A = -log u, B = -log v, S = A^theta + B^theta and W = S^(1/theta),
log c = A + B - W + (theta - 1) log(A B) + (1/theta - 2) log S + log(W + theta - 1).
"""

from copulavb.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, inlined, kernel
from copulavb.numerics.elementary import exp, log, minus_log_normal_cdf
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

_TAU_CAP = 0.979
_LOG_A = SPARE + 2 * BLOCK
_RATIO = SPARE + 4 * BLOCK
_LOG_S = SPARE + 5 * BLOCK


@inlined
def _theta(dependence: float) -> tuple[float, float]:
    tau, slope = capped_tau(dependence, _TAU_CAP)
    return 1.0 / (1.0 - tau), slope / ((1.0 - tau) * (1.0 - tau))


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    theta, theta_slope = _theta(parameters[0])
    inverse = 1.0 / theta
    # Several short loops run faster than one long one: the processor overlaps their rows.
    for i in range(2 * BLOCK):  # both columns
        block[SPARE + i], block[BY_Z1 + i] = minus_log_normal_cdf(block[Z1 + i])
    for i in range(2 * BLOCK):
        block[_LOG_A + i] = log(block[SPARE + i])
        block[BY_Z1 + i] /= block[SPARE + i]
    for i in range(BLOCK):
        block[_RATIO + i] = exp(-theta * abs(block[_LOG_A + i] - block[_LOG_A + BLOCK + i]))
    for i in range(BLOCK):
        log_a, log_b = block[_LOG_A + i], block[_LOG_A + BLOCK + i]
        block[_LOG_S + i] = theta * (log_a if log_a > log_b else log_b) + log(1 + block[_RATIO + i])
    for i in range(BLOCK):
        a, b = block[SPARE + i], block[SPARE + BLOCK + i]
        log_a, log_b, log_s = block[_LOG_A + i], block[_LOG_A + BLOCK + i], block[_LOG_S + i]
        w = exp(inverse * log_s)
        share = 1.0 / (1.0 + block[_RATIO + i])
        a_share = share if a > b else 1.0 - share
        per_last = 1.0 / (w + (theta - 1.0))
        by_log_w = w * (per_last - 1.0) + 1.0 - 2.0 * theta
        log_w_by_theta = inverse * (log_b + a_share * (log_a - log_b) - inverse * log_s)
        block[LOG_C + i] = (
            a + b - w + (theta - 1.0) * (log_a + log_b) + (inverse - 2.0) * log_s
        ) + log(w + (theta - 1.0))
        block[BY_Z1 + i] *= a + theta - 1.0 + by_log_w * a_share
        block[BY_Z2 + i] *= b + theta - 1.0 + by_log_w * (1.0 - a_share)
        block[BY_DEPENDENCE + i] = theta_slope * (
            log_a + log_b - 2.0 * inverse * log_s + by_log_w * log_w_by_theta + per_last
        )


GUMBEL = CopulaFamily(
    "gumbel",
    _log_density,
    "gumbel",
    lambda dependence, _: _theta(dependence)[:1],
    _TAU_CAP,
    symmetric=False,
)
