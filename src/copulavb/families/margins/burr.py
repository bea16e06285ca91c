"""The skewed logistic margin, with exponential tails. On a log scale it is Burr's twelfth law.

1 - F = (1 + exp(t))^-a, with t linear in y. It is the logistic at a = 1, tends to the exponential
as a falls, and to Gumbel's law of minima as a grows. So on a log scale it holds the Pareto, Lomax,
log-logistic and Weibull laws.
"""

import math

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.elementary import normal_score, normal_score_slope, softplus
from copulavb.numerics.layout import BEND, BLOCK, LOG_SLOPE_BY_SHAPE, SLOPE, Z_BY_SHAPE, Y, Z


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    a = math.exp(shapes[0])
    median_sum = math.log(2.0) / a
    median_share = -math.expm1(-median_sum)
    median, median_by_shape = median_sum + math.log(median_share), -median_sum / median_share
    rate = math.sqrt(2 / math.pi) / (a * median_share)
    log_rate_by_shape = -1.0 - (1.0 - median_share) * median_by_shape
    for i in range(BLOCK):  # -log(1 - F), and its derivative in t
        log_sum, block[SLOPE + i] = softplus(median + rate * block[Y + i])
        block[BEND + i] = a * log_sum
    for i in range(BLOCK):
        block[Z + i] = -normal_score(block[BEND + i])
    for i in range(BLOCK):
        depth, share, z = block[BEND + i], block[SLOPE + i], block[Z + i]
        by_depth = -normal_score_slope(depth, z)
        t_by_shape = median_by_shape + log_rate_by_shape * rate * block[Y + i]
        z_by_shape = by_depth * (depth + a * share * t_by_shape)
        log_density_by_t = 1.0 - share - a * share
        block[SLOPE + i] = slope = by_depth * a * share * rate
        block[BEND + i] = log_density_by_t * rate + z * slope
        block[Z_BY_SHAPE + i] = z_by_shape
        block[LOG_SLOPE_BY_SHAPE + i] = (
            1.0 + log_rate_by_shape + log_density_by_t * t_by_shape - depth + z * z_by_shape
        )


BURR = MarginFamily(
    "burr",
    _scores,
    shape_priors=((-0.3, 1.5),),
    start=lambda skewness: (-1.5 * math.tanh(0.8 * skewness), 0.0),
)
