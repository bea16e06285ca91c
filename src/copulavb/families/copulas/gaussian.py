"""The Gaussian copula: no tail dependence.

log c = -log(1 - rho^2) / 2 - (rho^2 (z1^2 + z2^2) - 2 rho z1 z2) / (2 (1 - rho^2)),
and the normal score of h(u | v) is (z1 - rho z2) / sqrt(1 - rho^2).
"""

import math

from copulavb.families.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_Z1,
    BY_Z2,
    VALUE,
    Z1,
    Z2,
)
from copulavb.numerics.links import ELLIPTICAL_TAU_CAP, correlation


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    rho, rho_slope = correlation(parameters[0])
    precision = 1.0 / (1.0 - rho * rho)
    constant = 0.5 * math.log(precision)
    for i in range(BLOCK):
        z1, z2 = block[Z1 + i], block[Z2 + i]
        pull1, pull2 = precision * (z1 - rho * z2), precision * (z2 - rho * z1)
        block[VALUE + i] = constant + 0.5 * rho * (z1 * pull2 + z2 * pull1)
        block[BY_Z1 + i] = rho * pull2
        block[BY_Z2 + i] = rho * pull1
        block[BY_DEPENDENCE + i] = rho_slope * (rho * precision + pull1 * pull2)


@kernel
def _conditional(block: Pointer, parameters: Pointer) -> None:
    rho, rho_slope = correlation(parameters[0])
    stretch = 1.0 / math.sqrt(1.0 - rho * rho)
    for i in range(BLOCK):
        block[VALUE + i] = score = stretch * (block[Z1 + i] - rho * block[Z2 + i])
        block[BY_Z1 + i] = stretch
        block[BY_Z2 + i] = -rho * stretch
        block[BY_DEPENDENCE + i] = rho_slope * stretch * (rho * stretch * score - block[Z2 + i])


GAUSSIAN = CopulaFamily(
    "gaussian",
    _log_density,
    _conditional,
    lambda dependence, _: correlation(dependence)[:1],
    ELLIPTICAL_TAU_CAP,
)
