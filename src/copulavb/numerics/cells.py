"""One margin on one block of cells. A cell is a point or an interval, which may be endless.

A point gives its density. An interval gives its mass, and the vine sees it at a position inside:
a share of that mass, counted from its low end. On the whole line, the position is a normal score.
"""

import math

from copulavb.numerics.compiling import Pointer, at, call_kernel, inlined, subroutine
from copulavb.numerics.elementary import (
    LOG_2PI,
    clip,
    exp,
    expm1,
    log,
    minus_log_normal_cdf,
    normal_score,
)
from copulavb.numerics.layout import (
    BEND,
    BLOCK,
    LARGEST_VALUE,
    LOCATION,
    LOG_SCALE,
    LOG_SLOPE_BY_SHAPE,
    MARGIN_BLOCK,
    SHAPE,
    SLOPE,
    Z_BY_SHAPE,
    Y,
    Z,
)

# A column's workspace is a margin's block for each end of its cells, then these rows. POINT is 1
# for a point, 0 for an interval and -1 for the whole line. The ends' derivatives take two rows
# each: those of the log-mass, and of the score at a position.
POINT, DEPTH, SHARE, _MASS_BY_END, _SCORE_BY_END = (
    2 * MARGIN_BLOCK + BLOCK * row for row in (0, 1, 3, 4, 6)
)
COLUMN_SPACE = 2 * MARGIN_BLOCK + 8 * BLOCK
_ENDLESS = 25.0  # how far, in normal scores, an infinite end lies beyond the other one
_LEAST_SHARE = 1e-12


@inlined
def oriented(low: float, high: float) -> tuple[float, float]:
    """An interval of scores, mirrored if it lies more in the upper tail: its near and far ends."""
    return (-low, -high) if low + high > 0 else (high, low)


@inlined
def interval_share(near_depth: float, far_depth: float) -> float:
    """An oriented interval's share of the mass below its near end."""
    return clip(-expm1(near_depth - far_depth), _LEAST_SHARE, 1.0)


@inlined
def score_inside(low: float, high: float, depth: float, share: float, position: float) -> float:
    """The normal score at a position in an interval."""
    mirrored = low + high > 0
    from_far = 1.0 - position if mirrored else position
    score = normal_score(depth - log(1.0 - share + from_far * share))
    return -score if mirrored else score


@subroutine
def fill_ends(
    low: Pointer, high: Pointer, count: int, address: int, margin: Pointer, work: Pointer
) -> int:
    """The normal scores of the cells' ends. Returns 1 if the low ones are all that is needed."""
    location, per_scale, intervals = margin[LOCATION], math.exp(-margin[LOG_SCALE]), 0
    for i in range(count):
        whole = (low[i] == -math.inf) & (high[i] == math.inf)
        work[POINT + i] = 1.0 if low[i] == high[i] else -1.0 if whole else 0.0
        intervals += (low[i] != high[i]) & (not whole)
    for i in range(count, BLOCK):
        work[POINT + i] = 1.0
    for end in range(2 if intervals else 1):
        block, values = at(work, end * MARGIN_BLOCK), high if end else low
        for i in range(count):
            y = clip((values[i] - location) * per_scale, -LARGEST_VALUE, LARGEST_VALUE)
            block[Y + i] = y if abs(values[i]) < math.inf else 0.0
        for i in range(count, BLOCK):
            block[Y + i] = 0.0
        call_kernel(address, block, at(margin, SHAPE))
    for i in range(count if intervals else 0):
        z_low, z_high = work[Z + i], work[MARGIN_BLOCK + Z + i]
        work[Z + i] = z_low if low[i] > -math.inf else -_ENDLESS - abs(z_high)
        work[MARGIN_BLOCK + Z + i] = z_high if high[i] < math.inf else _ENDLESS + abs(z_low)
    return 2 if intervals else 1


@subroutine
def add_margin(
    ends: int, margin: Pointer, work: Pointer, exponent: Pointer, factor: Pointer
) -> None:
    """Multiply exp(exponent) * factor by each cell's density or mass."""
    constant = -0.5 * LOG_2PI - margin[LOG_SCALE]
    if ends == 1:
        for i in range(BLOCK):
            term = constant - 0.5 * work[Z + i] * work[Z + i]
            exponent[i] += term if work[POINT + i] > 0 else 0.0
        for i in range(BLOCK):
            slope = work[SLOPE + i]
            factor[i] *= slope if work[POINT + i] > 0 else 1.0
        return
    for i in range(BLOCK):
        work[DEPTH + i], work[DEPTH + BLOCK + i] = oriented(work[Z + i], work[MARGIN_BLOCK + Z + i])
    for i in range(2 * BLOCK):
        work[DEPTH + i], work[_MASS_BY_END + i] = minus_log_normal_cdf(work[DEPTH + i])
    for i in range(BLOCK):
        work[SHARE + i] = share = interval_share(work[DEPTH + i], work[DEPTH + BLOCK + i])
        by_near = -work[_MASS_BY_END + i] / share
        by_far = work[_MASS_BY_END + BLOCK + i] * (1.0 - share) / share
        z, point = work[Z + i], work[POINT + i] > 0
        mirrored = z + work[MARGIN_BLOCK + Z + i] > 0
        work[_MASS_BY_END + i] = -z if point else -by_near if mirrored else by_far
        work[_MASS_BY_END + BLOCK + i] = 0.0 if point else -by_far if mirrored else by_near
    for i in range(BLOCK):
        z = work[Z + i]
        exponent[i] += constant - 0.5 * z * z if work[POINT + i] > 0 else -work[DEPTH + i]
    for i in range(BLOCK):
        factor[i] *= work[SLOPE + i] if work[POINT + i] > 0 else work[SHARE + i]


@subroutine
def fill_latent(ends: int, positions: Pointer, work: Pointer, out: Pointer) -> None:
    """The normal scores that the vine sees, and for intervals their derivatives in the ends."""
    if ends == 1:
        for i in range(BLOCK):
            z, position = work[Z + i], positions[i]
            out[i] = z if work[POINT + i] > 0 else position
        return
    for i in range(BLOCK):
        low, high = work[Z + i], work[MARGIN_BLOCK + Z + i]
        inside = score_inside(low, high, work[DEPTH + i], work[SHARE + i], positions[i])
        out[i] = low if work[POINT + i] > 0 else inside if work[POINT + i] == 0 else positions[i]
    for i in range(BLOCK):
        low, high, z = work[Z + i], work[MARGIN_BLOCK + Z + i], out[i]
        by_low = (1.0 - positions[i]) * exp(clip(0.5 * (z * z - low * low), -200.0, 40.0))
        by_high = positions[i] * exp(clip(0.5 * (z * z - high * high), -200.0, 40.0))
        work[_SCORE_BY_END + i] = by_low if work[POINT + i] == 0 else 1.0
        work[_SCORE_BY_END + BLOCK + i] = by_high if work[POINT + i] == 0 else 0.0


@subroutine
def fill_pulls(ends: int, work: Pointer, by_score: Pointer, out: Pointer) -> None:
    """From the derivative of the row's log-density in the vine's score, to that in each end."""
    if ends == 1:
        for i in range(BLOCK):
            out[i] = by_score[i] - work[Z + i]
        return
    for end in range(2):
        block, target = at(work, end * BLOCK), at(out, end * BLOCK)
        for i in range(BLOCK):
            target[i] = block[_MASS_BY_END + i] + by_score[i] * block[_SCORE_BY_END + i]


@subroutine
def fill_margin_scores(
    ends: int, shapes: int, margin: Pointer, work: Pointer, out: Pointer
) -> None:
    """Replace the pulls in `out` with the derivatives in the margin's parameters."""
    per_scale, high = math.exp(-margin[LOG_SCALE]), at(work, MARGIN_BLOCK)
    for shape in range(shapes):
        target, by = at(out, (SHAPE + shape) * BLOCK), shape * BLOCK
        low_z, high_z = at(work, Z_BY_SHAPE + by), at(high, Z_BY_SHAPE + by)
        slope = at(work, LOG_SLOPE_BY_SHAPE + by)
        if ends == 1:
            for i in range(BLOCK):
                score = out[i] * low_z[i] + slope[i]
                target[i] = score if work[POINT + i] > 0 else 0.0
        else:
            for i in range(BLOCK):
                pulled = out[i] * low_z[i] + out[BLOCK + i] * high_z[i]
                score = pulled + work[POINT + i] * slope[i]
                target[i] = score if work[POINT + i] >= 0 else 0.0
    if ends == 1:
        for i in range(BLOCK):
            by_y = out[i] * work[SLOPE + i] + work[BEND + i]
            known = 1.0 if work[POINT + i] > 0 else 0.0
            out[i], out[BLOCK + i] = -known * per_scale * by_y, -known * (by_y * work[Y + i] + 1.0)
        return
    for i in range(BLOCK):
        by_low = out[i] * work[SLOPE + i] + work[POINT + i] * work[BEND + i]
        by_high = out[BLOCK + i] * high[SLOPE + i]
        known = 1.0 if work[POINT + i] >= 0 else 0.0
        out[i] = -known * per_scale * (by_low + by_high)
        out[BLOCK + i] = -known * (by_low * work[Y + i] + by_high * high[Y + i] + work[POINT + i])
