"""The background's margin: a Lomax law on each side of zero. It is never fitted.

P(beyond y) = (1 + |y| / a)^-a / 2, for a power a.
"""

import math

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.elementary import log, normal_score, normal_score_slope
from copulavb.numerics.layout import BLOCK, SLOPE, Y, Z


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    power = math.exp(shapes[0])
    for i in range(BLOCK):
        base = 1.0 + abs(block[Y + i]) / power
        depth = math.log(2.0) + power * log(base)
        z = normal_score(depth)
        block[Z + i] = math.copysign(z, block[Y + i])
        block[SLOPE + i] = -normal_score_slope(depth, z) / base


LOMAX = MarginFamily("lomax", _scores, adjustable=False)
