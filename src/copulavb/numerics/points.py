"""Importance points for rows with broad cells, drawn from a Gaussian likeness of the vine.

Each broad cell in turn is drawn from its normal law, given the row's other cells and cut to its
interval (the GHK simulator). The weights make the points' average an unbiased one.
"""

import math

import numpy as np

from copulavb.numerics.cells import interval_share, oriented, score_inside
from copulavb.numerics.compiling import at, compiled, subroutine
from copulavb.numerics.elementary import clip, expm1, log, minus_log_normal_cdf, normal_score
from copulavb.numerics.layout import BLOCK, LARGEST_SCORE
from copulavb.numerics.linear import factorise, solve

# An interval narrower than this many conditional standard deviations is seen at its middle, which
# misstates that variance by under 3%.
_BROAD = 0.6
_EDGE = 1e-15  # positions stay this far inside their cell
_IRRELEVANT = 6.0  # a normal score
_FAR = 2 * LARGEST_SCORE


@subroutine
def _mass(low: float, high: float) -> tuple[float, float]:
    """Minus the log-mass below an interval's near end, and the interval's share of that mass."""
    near, far = oriented(low, high)
    depth = minus_log_normal_cdf(near)[0]
    return depth, 1.0 if far < -LARGEST_SCORE else interval_share(
        depth, minus_log_normal_cdf(far)[0]
    )


@subroutine
def _position(z: float, mirrored: bool, depth: float, share: float) -> float:
    """The share of an interval's mass that lies below z."""
    from_near = -expm1(depth - minus_log_normal_cdf(-z if mirrored else z)[0]) / share
    return clip(from_near if mirrored else 1.0 - from_near, _EDGE, 1.0 - _EDGE)


@compiled
def fill_points(
    ends: np.ndarray,
    precision: np.ndarray,
    nodes: np.ndarray,
    shifts: np.ndarray,
    shape: np.ndarray,
    work: np.ndarray,
    order: np.ndarray,
    out: np.ndarray,
    first_point: np.ndarray,
) -> None:
    """From the normal scores of the cells' `ends`, fill `out` with points as `sweep` reads them.

    `nodes` are uniforms, for each point and cell. Each row turns them by multiples of its shift.
    `first_point` gets the first point's normal scores. `shape` is that of one whole block.
    """
    columns, rows, count = ends.shape[1], ends.shape[2], len(nodes)
    mean, drawn, depths, shares = work[0], work[1], work[2], work[3]
    factor = at(work, 4 * columns)
    for row in range(rows):
        block, i, broad, far = row // BLOCK, row % BLOCK, 0, False
        if i == 0:
            out[block, 0, 0, 0] = math.nan
        for j in range(columns):
            low, high = clip(ends[0, j, row], -_FAR, _FAR), clip(ends[1, j, row], -_FAR, _FAR)
            first_point[j, row] = 0.5 * (low + high)
            far |= min(high, -low) < -_IRRELEVANT
        for j in range(columns):
            low, high = ends[0, j, row], ends[1, j, row]
            # Far from the cluster a row counts for next to nothing, so middles will do.
            if (high - low) * math.sqrt(precision[j, j]) > _BROAD and (
                not far or math.isinf(high - low)
            ):
                first_point[j, row] = 0.0
                depths[j], shares[j] = _mass(clip(low, -_FAR, _FAR), clip(high, -_FAR, _FAR))
                drawn[j] = log(shares[j]) - depths[j]
                place = broad  # the least likely cell goes last, to be drawn first
                while place and drawn[order[place - 1]] < drawn[j]:
                    order[place], place = order[place - 1], place - 1
                order[place], broad = j, broad + 1
        if broad == 0:
            continue
        if math.isnan(out[block, 0, 0, 0]):
            for m in range(count):
                for j in range(columns + 1):
                    for other in range(BLOCK):
                        out[block, m, j, other] = 0.5 if j < columns else 0.0
        log_masses = 0.0
        for b in range(broad):
            mean[b] = 0.0
            log_masses += drawn[order[b]]
            for j in range(columns):
                mean[b] -= precision[order[b], j] * first_point[j, row]
            for c in range(b + 1):
                factor[b * columns + c] = precision[order[b], order[c]]
        log_masses += 0.5 * factorise(factor, shape, broad)
        solve(factor, shape, broad, at(mean, 0))
        for m in range(count):
            log_weight = -log_masses
            for b in range(broad - 1, -1, -1):
                j, root, centre = order[b], factor[b * columns + b], 0.0
                for c in range(b + 1, broad):
                    centre -= factor[c * columns + b] * drawn[c]
                centre = mean[b] + centre / root
                low, high = clip(ends[0, j, row], -_FAR, _FAR), clip(ends[1, j, row], -_FAR, _FAR)
                turned = nodes[m, broad - 1 - b] + shifts[row] * nodes[0, columns + j]
                uniform = clip(turned - math.floor(turned), _EDGE, 1.0 - _EDGE)
                if ends[0, j, row] == -math.inf and ends[1, j, row] == math.inf:
                    standard = normal_score(-log(uniform))
                    z = position = centre + standard / root
                else:
                    first, last = (low - centre) * root, (high - centre) * root
                    depth, share = _mass(first, last)
                    standard = score_inside(first, last, depth, share, uniform)
                    z = clip(centre + standard / root, low, high)
                    log_weight += log(share) - depth
                    position = _position(z, low + high > 0, depths[j], shares[j])
                drawn[b], out[block, m, j, i] = z - mean[b], position
                log_weight += 0.5 * (standard * standard - z * z)
                if m == 0:
                    first_point[j, row] = z
            out[block, m, columns, i] = log_weight
