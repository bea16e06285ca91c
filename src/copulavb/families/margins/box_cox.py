"""The shifted Box-Cox margin, for skew with an edge on one side.

z = ((1 + l y)^p - 1) / (l p), with skew l and power p, and a softened edge at y = -1/l.
It is the normal at l = 0, the lognormal as p falls to 0, and close to a gamma at p = 1/3.
"""

import math

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.elementary import expm1
from copulavb.numerics.layout import BEND, BLOCK, LOG_SLOPE_BY_SHAPE, SLOPE, Z_BY_SHAPE, Y, Z
from copulavb.numerics.links import logistic, shoulder_rise, soft_edge

_LARGEST_POWER = 0.6


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    skew = math.copysign(max(abs(shapes[0]), 1e-5), shapes[0])
    share = logistic(shapes[1])
    power = _LARGEST_POWER * share
    per_skew, per_power, power_by_shape = 1.0 / skew, 1.0 / power, power * (1.0 - share)
    for i in range(BLOCK):
        y = block[Y + i]
        log_s, rate, log_rate_slope, shoulder = soft_edge(skew * y)
        grown = expm1(power * log_s)
        raised = grown + 1.0
        per_total = 1.0 / (raised + shoulder)
        z = (grown * per_power + shoulder_rise(shoulder)) * per_skew
        slope = (raised + shoulder) * rate
        bend = (power * raised - shoulder) * per_total * rate + log_rate_slope
        block[Z + i] = z
        block[SLOPE + i] = slope
        block[BEND + i] = bend * skew
        block[Z_BY_SHAPE + i] = (y * slope - z) * per_skew
        block[LOG_SLOPE_BY_SHAPE + i] = y * bend
        block[Z_BY_SHAPE + BLOCK + i] = (log_s * raised - grown * per_power) * (
            per_power * per_skew * power_by_shape
        )
        block[LOG_SLOPE_BY_SHAPE + BLOCK + i] = log_s * raised * per_total * power_by_shape


BOX_COX = MarginFamily(
    "box-cox",
    _scores,
    shape_priors=((0.0, 0.6), (-0.1, 1.1)),
    start=lambda skewness: (0.55 * math.tanh(0.7 * skewness), -0.2),
)
