"""The Gumbel copula: dependence in the upper tail.

With A = -log u, B = -log v, S = A^theta + B^theta and W = S^(1/theta),
log c = A + B - W + (theta - 1) log(A B) + (1/theta - 2) log S + log(W + theta - 1), and
-log h(u | v) = W - B + (theta - 1) log(W / B).
"""

from copulavb.families.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, inlined, kernel
from copulavb.numerics.elementary import exp, expm1, log, minus_log_normal_cdf, softplus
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

_TAU_CAP = 0.979
_LOG_A = SPARE + 2 * BLOCK
_RATIO = SPARE + 4 * BLOCK
_LOG_S = SPARE + 5 * BLOCK


@inlined
def _theta(dependence: float) -> tuple[float, float]:
    tau, slope = capped_tau(dependence, _TAU_CAP)
    return 1.0 / (1.0 - tau), slope / ((1.0 - tau) * (1.0 - tau))


@inlined
def _fill_depths(block: Pointer) -> None:
    """A and B, their logarithms, and the derivatives of those."""
    for i in range(2 * BLOCK):  # both columns
        block[SPARE + i], block[BY_Z1 + i] = minus_log_normal_cdf(block[Z1 + i])
    for i in range(2 * BLOCK):
        block[_LOG_A + i] = log(block[SPARE + i])
        block[BY_Z1 + i] /= block[SPARE + i]


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    theta, theta_slope = _theta(parameters[0])
    inverse = 1.0 / theta
    # Several short loops run faster than one long one: the processor overlaps their rows.
    _fill_depths(block)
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
        block[VALUE + i] = (
            a + b - w + (theta - 1.0) * (log_a + log_b) + (inverse - 2.0) * log_s
        ) + log(w + (theta - 1.0))
        block[BY_Z1 + i] *= a + theta - 1.0 + by_log_w * a_share
        block[BY_Z2 + i] *= b + theta - 1.0 + by_log_w * (1.0 - a_share)
        block[BY_DEPENDENCE + i] = theta_slope * (
            log_a + log_b - 2.0 * inverse * log_s + by_log_w * log_w_by_theta + per_last
        )


@kernel
def _conditional(block: Pointer, parameters: Pointer) -> None:
    theta, theta_slope = _theta(parameters[0])
    inverse = 1.0 / theta
    _fill_depths(block)
    for i in range(BLOCK):
        b, log_ratio = block[SPARE + BLOCK + i], block[_LOG_A + i] - block[_LOG_A + BLOCK + i]
        log_sum, share = softplus(theta * log_ratio)
        growth = inverse * log_sum  # log(W / B)
        excess = b * expm1(growth)
        by_growth = excess + b + theta - 1.0
        block[VALUE + i] = excess + (theta - 1.0) * growth
        block[BY_Z1 + i] *= by_growth * share
        block[BY_Z2 + i] *= excess - by_growth * share
        block[BY_DEPENDENCE + i] = theta_slope * (
            growth + by_growth * inverse * (share * log_ratio - growth)
        )
    as_normal_score(block)


GUMBEL = CopulaFamily(
    "gumbel",
    _log_density,
    _conditional,
    lambda dependence, _: _theta(dependence)[:1],
    _TAU_CAP,
    tails=lambda theta: (0.0, 2 - 2 ** (1 / theta), 0.0),
    symmetric=False,
)
