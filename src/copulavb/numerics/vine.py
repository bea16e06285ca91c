"""A vine on one block of normal scores: forward for its density, and back for the gradient.

Scores live in numbered slots. The first d are the columns'. Edge e puts its first input, given
the second, in slot d + 2e, and the second given the first in the next one.
"""

import numpy as np

from copulavb.numerics.compiling import Pointer, at, call_kernel, compiled, inlined, subroutine
from copulavb.numerics.elementary import clip
from copulavb.numerics.layout import (
    BLOCK,
    BY_DEPENDENCE,
    BY_SHAPE,
    BY_Z1,
    BY_Z2,
    CONDITIONAL,
    COPULA_BLOCK,
    EDGE_WIDTH,
    INPUTS,
    KERNEL,
    LARGEST_SCORE,
    REFLECTED,
    SHAPES,
    VALUE,
    WANTED,
    Z1,
    Z2,
)
from copulavb.numerics.links import rotation_signs

# A slot holds its scores, the log-density's derivative in them, and their own four derivatives.
SCORE, PULL, _BY_OWN, _BY_GIVEN, _BY_DEPENDENCE, _BY_SHAPE = (BLOCK * row for row in range(6))
SLOT_SPACE = 6 * BLOCK
VINE_SPACE = COPULA_BLOCK + BLOCK  # before the slots: a copula's block, and its parameters


@inlined
def slot(work: Pointer, number: int) -> Pointer:
    return at(work, VINE_SPACE + number * SLOT_SPACE)


@subroutine
def call_copula(
    address: int,
    edge: Pointer,
    first: Pointer,
    second: Pointer,
    signs: tuple[float, float],
    work: Pointer,
) -> None:
    work[COPULA_BLOCK], work[COPULA_BLOCK + 1] = max(abs(edge[0]), 1e-6), edge[1]
    for i in range(BLOCK):
        work[Z1 + i] = clip(signs[0] * first[i], -LARGEST_SCORE, LARGEST_SCORE)
    for i in range(BLOCK):
        work[Z2 + i] = clip(signs[1] * second[i], -LARGEST_SCORE, LARGEST_SCORE)
    call_kernel(address, work, at(work, COPULA_BLOCK))


@subroutine
def _scale(source: Pointer, factor: float, out: Pointer) -> None:
    for i in range(BLOCK):
        out[i] = factor * source[i]


@subroutine
def _add_scaled(source: Pointer, factor: float, out: Pointer) -> None:
    for i in range(BLOCK):
        out[i] += factor * source[i]


@subroutine
def _add_product(first: Pointer, second: Pointer, out: Pointer) -> None:
    for i in range(BLOCK):
        out[i] += first[i] * second[i]


@subroutine
def fill(value: float, out: Pointer) -> None:
    for i in range(BLOCK):
        out[i] = value


@subroutine
def add_vine(
    lines: np.ndarray,
    columns: int,
    theta: Pointer,
    work: Pointer,
    total: Pointer,
    scores: Pointer,
    gradient: bool,
) -> None:
    """Add the log-density of the scores in the first slots to `total`.

    With `gradient`, leave its derivatives in those slots' pulls, and in `scores` for the edges.
    """
    for column in range(columns):
        fill(0.0, at(slot(work, column), PULL))
    for e in range(len(lines)):
        if lines[e, KERNEL] == 0:
            continue
        edge, own = at(theta, e * EDGE_WIDTH), at(scores, e * EDGE_WIDTH * BLOCK)
        signs = rotation_signs(lines[e, REFLECTED] > 0, edge[0])
        first, second = slot(work, lines[e, INPUTS]), slot(work, lines[e, INPUTS + 1])
        direction = signs[0] * signs[1]
        call_copula(lines[e, KERNEL], edge, first, second, signs, work)
        _add_scaled(at(work, VALUE), 1.0, total)
        if gradient:
            _add_scaled(at(work, BY_Z1), signs[0], at(first, PULL))
            _add_scaled(at(work, BY_Z2), signs[1], at(second, PULL))
            _scale(at(work, BY_DEPENDENCE), direction, own)
            if lines[e, SHAPES]:
                _scale(at(work, BY_SHAPE), 1.0, at(own, BLOCK))
        for side in range(2):
            if lines[e, WANTED] >> side & 1:
                out = slot(work, columns + 2 * e + side)
                call_copula(lines[e, CONDITIONAL], edge, first, second, signs, work)
                _scale(at(work, VALUE), signs[0], out)
                fill(0.0, at(out, PULL))
                _scale(at(work, BY_Z1), 1.0, at(out, _BY_OWN))
                _scale(at(work, BY_Z2), direction, at(out, _BY_GIVEN))
                _scale(at(work, BY_DEPENDENCE), signs[1], at(out, _BY_DEPENDENCE))
                if lines[e, SHAPES]:
                    _scale(at(work, BY_SHAPE), signs[0], at(out, _BY_SHAPE))
            first, second, signs = second, first, (signs[1], signs[0])
    for e in range(len(lines) - 1 if gradient else -1, -1, -1):
        for side in range(2):
            if lines[e, WANTED] >> side & 1:
                out, own = slot(work, columns + 2 * e + side), at(scores, e * EDGE_WIDTH * BLOCK)
                first, second = (
                    slot(work, lines[e, INPUTS + side]),
                    slot(work, lines[e, INPUTS + 1 - side]),
                )
                _add_product(at(out, PULL), at(out, _BY_OWN), at(first, PULL))
                _add_product(at(out, PULL), at(out, _BY_GIVEN), at(second, PULL))
                _add_product(at(out, PULL), at(out, _BY_DEPENDENCE), own)
                if lines[e, SHAPES]:
                    _add_product(at(out, PULL), at(out, _BY_SHAPE), at(own, BLOCK))


@compiled
def fill_pair(
    address: int, edge: np.ndarray, signs: tuple[float, float], rows: np.ndarray, work: np.ndarray
) -> None:
    """Replace two rows of scores with a copula kernel's value and its slope in the first."""
    first, second = at(work, VINE_SPACE), at(work, VINE_SPACE + BLOCK)
    for start in range(0, rows.shape[1], BLOCK):
        count = min(BLOCK, rows.shape[1] - start)
        for i in range(BLOCK):
            first[i], second[i] = rows[0, start + i % count], rows[1, start + i % count]
        call_copula(address, at(edge, 0), first, second, signs, at(work, 0))
        for i in range(count):
            rows[0, start + i], rows[1, start + i] = work[VALUE + i], work[BY_Z1 + i]
