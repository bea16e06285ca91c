"""Student's t margin, whose tails on both sides fall as a power: 2 to 50 degrees of freedom.

With a = k y and h = log(1 + a^2), the density is exp(-(df + 1) h / 2) / sqrt(2 pi).
"""

import math

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, at, inlined, kernel
from copulavb.numerics.elementary import exp
from copulavb.numerics.layout import BEND, BLOCK, LOG_SLOPE_BY_SHAPE, SLOPE, Z_BY_SHAPE, Y, Z
from copulavb.numerics.student import TO_NORMAL, degrees, ratio_series, to_normal


@inlined
def _log_rate(df: float) -> float:
    return math.lgamma(df / 2) - math.lgamma((df + 1) / 2) - 0.5 * math.log(2.0)


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    df, df_slope = degrees(shapes[0])
    rate, log_rate_by_df = (
        math.exp(_log_rate(df)),
        (_log_rate(df + 1e-4) - _log_rate(df - 1e-4)) / 2e-4,
    )
    series = ratio_series(at(block, LOG_SLOPE_BY_SHAPE + BLOCK), TO_NORMAL, df)
    for i in range(BLOCK):
        a = rate * block[Y + i]
        block[Z + i], by_a, by_df, block[BEND + i] = to_normal(a, df, series)
        block[Z_BY_SHAPE + i] = df_slope * (by_df + by_a * a * log_rate_by_df)
    for i in range(BLOCK):
        a, z, h = rate * block[Y + i], block[Z + i], block[BEND + i]
        log_density_by_a = -(df + 1.0) * a / (1.0 + a * a)
        block[SLOPE + i] = slope = exp(0.5 * (z * z - (df + 1.0) * h))
        block[BEND + i] = log_density_by_a * rate + z * slope
        by_df = log_density_by_a * a * log_rate_by_df - 0.5 * h
        block[LOG_SLOPE_BY_SHAPE + i] = df_slope * by_df + z * block[Z_BY_SHAPE + i]


STUDENT = MarginFamily(
    "student", _scores, shape_priors=((-0.1, 0.55),), start=lambda _: (-0.4, 0.0), heavy=True
)
