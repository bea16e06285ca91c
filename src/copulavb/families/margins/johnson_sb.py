"""Johnson's SB margin, for light tails and values that live between two bounds.

z = (log(1 + a y) - log(1 - b y)) / (a + b), with softened edges at y = -1/a and y = 1/b.
It tends to the normal as a and b fall to 0.
"""

import math

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.layout import BEND, BLOCK, LOG_SLOPE_BY_SHAPE, SLOPE, Z_BY_SHAPE, Y, Z
from copulavb.numerics.links import shoulder_rise, soft_edge


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    a, b = math.exp(shapes[0]), math.exp(shapes[1])
    a_share, b_share, per_sum = a / (a + b), b / (a + b), 1.0 / (a + b)
    for i in range(BLOCK):
        y = block[Y + i]
        log_low, low_rate, low_turn, low_shoulder = soft_edge(a * y)
        log_high, high_rate, high_turn, high_shoulder = soft_edge(-b * y)
        low_slope, high_slope = (1.0 + low_shoulder) * low_rate, (1.0 + high_shoulder) * high_rate
        low_curve = a * (low_slope * low_turn - low_shoulder * low_rate * low_rate)
        high_curve = -b * (high_slope * high_turn - high_shoulder * high_rate * high_rate)
        z = per_sum * (
            log_low + shoulder_rise(low_shoulder) - log_high - shoulder_rise(high_shoulder)
        )
        slope = a_share * low_slope + b_share * high_slope
        per_slope = 1.0 / slope
        block[Z + i] = z
        block[SLOPE + i] = slope
        block[BEND + i] = (a_share * low_curve + b_share * high_curve) * per_slope
        block[Z_BY_SHAPE + i] = a_share * (y * low_slope - z)
        block[LOG_SLOPE_BY_SHAPE + i] = a_share * ((low_slope + y * low_curve) * per_slope - 1.0)
        block[Z_BY_SHAPE + BLOCK + i] = b_share * (y * high_slope - z)
        block[LOG_SLOPE_BY_SHAPE + BLOCK + i] = b_share * (
            (high_slope + y * high_curve) * per_slope - 1.0
        )


JOHNSON_SB = MarginFamily(
    "johnson-sb",
    _scores,
    shape_priors=((-0.9, 0.6), (-0.9, 0.6)),
    start=lambda skewness: (-1.2 + 0.5 * math.tanh(skewness), -1.2 - 0.5 * math.tanh(skewness)),
)
