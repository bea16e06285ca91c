"""Johnson's SU margin, for heavy tails with or without skew.

z = (asinh(t y cosh g + sinh g) - g) / t, with tail weight t and skew g.
It tends to the normal as t falls to 0, and to the lognormal as |g| grows.
"""

import math

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.elementary import log
from copulavb.numerics.layout import BEND, BLOCK, LOG_SLOPE_BY_SHAPE, SLOPE, Z_BY_SHAPE, Y, Z


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    skew, tail = shapes[0], math.exp(shapes[1])
    sinh, cosh, per_tail = math.sinh(skew), math.cosh(skew), 1.0 / tail
    for i in range(BLOCK):
        y = block[Y + i]
        inner = tail * cosh * y + sinh
        root = math.sqrt(1.0 + inner * inner)
        per_root = 1.0 / root
        z = (math.copysign(log(abs(inner) + root), inner) - skew) * per_tail
        slope = cosh * per_root
        log_slope_by_inner = -inner * per_root * per_root
        inner_by_skew = tail * sinh * y + cosh
        bend = log_slope_by_inner * tail * cosh
        block[Z + i] = z
        block[SLOPE + i] = slope
        block[BEND + i] = bend
        block[Z_BY_SHAPE + i] = (inner_by_skew * per_root - 1.0) * per_tail
        block[LOG_SLOPE_BY_SHAPE + i] = sinh / cosh + log_slope_by_inner * inner_by_skew
        block[Z_BY_SHAPE + BLOCK + i] = y * slope - z
        block[LOG_SLOPE_BY_SHAPE + BLOCK + i] = y * bend


JOHNSON_SU = MarginFamily(
    "johnson-su",
    _scores,
    shape_priors=((0.0, 0.55), (-0.6, 0.4)),
    start=lambda skewness: (0.8 * math.tanh(0.6 * skewness), -0.9),
    heavy=True,
)
