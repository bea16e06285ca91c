"""One cluster on one block of rows: two margins joined by a copula. Rotation lives here."""

import math

import numpy as np

from copulavb.numerics.compiling import Pointer, at, call_kernel, inlined
from copulavb.numerics.elementary import LOG_2PI, clip, exp
from copulavb.numerics.layout import (
    BEND,
    BLOCK,
    BY_DEPENDENCE,
    BY_Z1,
    COPULA_BLOCK,
    COPULA_KERNEL,
    DEPENDENCE,
    LARGEST_SCORE,
    LARGEST_VALUE,
    LOCATION,
    LOG_C,
    LOG_SCALE,
    LOG_SLOPE_BY_SHAPE,
    MARGIN,
    MARGIN_BLOCK,
    MARGIN_WIDTH,
    REFLECTED,
    SHAPE,
    SLOPE,
    Z1,
    Z_BY_SHAPE,
    Y,
    Z,
)

# A cluster's workspace: two margin blocks, a copula block, the results, and a few scalars.
_COPULA = 2 * MARGIN_BLOCK
EXPONENT = _COPULA + COPULA_BLOCK  # the density is exp(EXPONENT) * JACOBIAN
JACOBIAN = EXPONENT + BLOCK
_COPULA_PARAMETERS = JACOBIAN + BLOCK
_SIGNS = _COPULA_PARAMETERS + 2
_PER_SCALE = _SIGNS + 2
WORKSPACE = _PER_SCALE + 4


@inlined
def load_rows(y: np.ndarray, start: int, rows: Pointer) -> int:
    """Copy a block of both columns of `y`, padded with zeros, and say how many rows are real."""
    count = min(BLOCK, y.shape[1] - start)
    for column in range(2):
        source, target = at(y, column * y.shape[1] + start), at(rows, column * BLOCK)
        for i in range(count):
            target[i] = source[i]
        for i in range(count, BLOCK):
            target[i] = 0.0
    return count


@inlined
def evaluate(rows: Pointer, plan: np.ndarray, theta: Pointer, work: Pointer) -> None:
    """Fill `work` with the cluster's density at `rows`, and the pieces of its gradient."""
    work[_SIGNS] = -1.0 if plan[REFLECTED] else 1.0
    work[_SIGNS + 1] = -work[_SIGNS] if theta[DEPENDENCE] < 0 else work[_SIGNS]
    work[_COPULA_PARAMETERS] = max(abs(theta[DEPENDENCE]), 1e-6)
    work[_COPULA_PARAMETERS + 1] = theta[DEPENDENCE + 1]
    constant = -LOG_2PI
    for column in range(2):
        margin = at(theta, MARGIN + column * MARGIN_WIDTH)
        block, values = at(work, column * MARGIN_BLOCK), at(rows, column * BLOCK)
        location, per_scale = margin[LOCATION], math.exp(-margin[LOG_SCALE])
        work[_PER_SCALE + column] = per_scale
        constant -= margin[LOG_SCALE]
        for i in range(BLOCK):
            block[Y + i] = clip((values[i] - location) * per_scale, -LARGEST_VALUE, LARGEST_VALUE)
        call_kernel(plan[column], block, at(margin, SHAPE))
        scores, sign = at(work, _COPULA + Z1 + column * BLOCK), work[_SIGNS + column]
        for i in range(BLOCK):
            scores[i] = clip(sign * block[Z + i], -LARGEST_SCORE, LARGEST_SCORE)
    call_kernel(plan[COPULA_KERNEL], at(work, _COPULA), at(work, _COPULA_PARAMETERS))
    for i in range(BLOCK):
        z1, z2 = work[Z + i], work[MARGIN_BLOCK + Z + i]
        work[EXPONENT + i] = constant + work[_COPULA + LOG_C + i] - 0.5 * (z1 * z1 + z2 * z2)
        work[JACOBIAN + i] = work[SLOPE + i] * work[MARGIN_BLOCK + SLOPE + i]


@inlined
def density(work: Pointer, i: int) -> float:
    # Flushed to zero early: products of tinier numbers turn subnormal, which is slow.
    return exp(work[EXPONENT + i]) * work[JACOBIAN + i] if work[EXPONENT + i] > -250.0 else 0.0


@inlined
def fill_score(slot: int, work: Pointer, weights: Pointer, out: Pointer) -> None:
    """Each row's derivative of the log-density in the parameter at `slot`, times its weight."""
    if slot >= DEPENDENCE:
        sign = work[_SIGNS] * work[_SIGNS + 1] if slot == DEPENDENCE else 1.0
        source = at(work, _COPULA + BY_DEPENDENCE + (slot - DEPENDENCE) * BLOCK)
        for i in range(BLOCK):
            out[i] = sign * weights[i] * source[i]
        return
    column, part = divmod(slot - MARGIN, MARGIN_WIDTH)
    block, sign = at(work, column * MARGIN_BLOCK), work[_SIGNS + column]
    copula = at(work, _COPULA + BY_Z1 + column * BLOCK)
    if part >= SHAPE:
        shape = at(block, (part - SHAPE) * BLOCK)
        for i in range(BLOCK):
            by_z = sign * copula[i] - block[Z + i]
            out[i] = weights[i] * (by_z * shape[Z_BY_SHAPE + i] + shape[LOG_SLOPE_BY_SHAPE + i])
        return
    shift, stretch = (work[_PER_SCALE + column], 0.0) if part == LOCATION else (0.0, 1.0)
    for i in range(BLOCK):
        by_y = (sign * copula[i] - block[Z + i]) * block[SLOPE + i] + block[BEND + i]
        out[i] = -weights[i] * (by_y * (shift + stretch * block[Y + i]) + stretch)
