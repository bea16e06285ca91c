"""A margin with a sharp peak and exponential tails, as returns and residuals often have.

y = z + c z |z|, with one c for each side and the corner at 0 rounded off. It tends to the normal
as both fall to 0, and is close to the Laplace distribution at 1/2.
"""

import math

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.layout import BEND, BLOCK, LOG_SLOPE_BY_SHAPE, SLOPE, Z_BY_SHAPE, Y, Z

_ROUNDING = 0.08


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    left, right = 4.0 * math.exp(shapes[0]), 4.0 * math.exp(shapes[1])
    for i in range(BLOCK):
        y = block[Y + i]
        c = left if y < 0 else right
        length = math.sqrt(y * y + _ROUNDING * _ROUNDING)
        per_length = 1.0 / length
        sign = y * per_length
        reach, reach_slope = c * (length - _ROUNDING), c * sign
        root = math.sqrt(1.0 + reach)
        per_both = 1.0 / (root * (1.0 + root))
        per_root, shrink = per_both * (1.0 + root), 2.0 * per_both * root
        # z = y * shrink, and these are shrink's first two derivatives in reach.
        first = -0.25 * shrink * shrink * per_root
        second = -0.5 * first * per_root * (shrink + per_root)
        slope = shrink + y * first * reach_slope
        per_slope = 1.0 / slope
        turn = first * (3.0 - sign * sign) + y * second * reach_slope
        by_shape = first * reach + y * reach_slope * (first + second * reach)
        block[Z + i] = y * shrink
        block[SLOPE + i] = slope
        block[BEND + i] = reach_slope * turn * per_slope
        for side in range(2):
            own = 1.0 if (y < 0) == (side == 0) else 0.0
            block[Z_BY_SHAPE + side * BLOCK + i] = own * y * first * reach
            block[LOG_SLOPE_BY_SHAPE + side * BLOCK + i] = own * by_shape * per_slope


PEAKED = MarginFamily(
    "peaked",
    _scores,
    shape_priors=((-0.8, 0.5), (-0.8, 0.5)),
    start=lambda skewness: (-0.9 - 0.3 * math.tanh(skewness), -0.9 + 0.3 * math.tanh(skewness)),
)
