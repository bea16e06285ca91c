"""One cluster on one block of rows: its margins joined by its vine.

A row with broad cells is averaged over a few weighted points inside them.
"""

import math

import numpy as np

from copulavb.numerics import cells as margins
from copulavb.numerics.cells import COLUMN_SPACE
from copulavb.numerics.compiling import Pointer, at, subroutine
from copulavb.numerics.elementary import exp, log
from copulavb.numerics.layout import BLOCK, EDGE_WIDTH, KERNEL, MARGIN_WIDTH, SHAPES
from copulavb.numerics.vine import PULL, SLOT_SPACE, VINE_SPACE, add_vine, fill, slot

# A row of work holds one value for each row, or, in _ENDS, for each of up to BLOCK columns.
_FACTOR, _POINT, _MEAN, _SHARE, _MIDDLE, _ENDS = (BLOCK * row for row in range(6))
_HEAD = 6 * BLOCK
_FACTORS = 4  # slopes that may be multiplied before their product could underflow


def cluster_space(columns: int, edges: int) -> int:
    """The scratch memory that `evaluate` needs."""
    scores = (columns * MARGIN_WIDTH + edges * EDGE_WIDTH) * BLOCK
    return _HEAD + columns * COLUMN_SPACE + scores + VINE_SPACE + (columns + 2 * edges) * SLOT_SPACE


@subroutine
def _blend(share: Pointer, source: Pointer, out: Pointer) -> None:
    for i in range(BLOCK):
        out[i] += share[i] * (source[i] - out[i])


@subroutine
def _differ(first: Pointer, second: Pointer) -> bool:
    count = 0
    for i in range(BLOCK):
        count += first[i] != second[i]
    return count > 0


@subroutine
def evaluate(
    cells: np.ndarray,
    start: int,
    lines: np.ndarray,
    theta: Pointer,
    points: Pointer,
    count: int,
    work: Pointer,
    out: Pointer,
    scores: Pointer,
    gradient: bool,
) -> None:
    """Fill `out` with the log-density, and with `gradient`, `scores` with its derivatives.

    `points` holds `count` runs of a position for each column and a log-weight. With none, each
    interval is seen at its middle.
    """
    columns, rows, ends = cells.shape[1], cells.shape[2], at(work, _ENDS)
    edges, size = lines[columns:], columns * MARGIN_WIDTH
    later = at(work, _HEAD + columns * COLUMN_SPACE)  # the scores of points after the first
    vine = at(later, (size + len(edges) * EDGE_WIDTH) * BLOCK)
    fill(0.0, out)
    fill(0.5, at(work, _MIDDLE))
    for j in range(columns):
        margin, space = at(theta, j * MARGIN_WIDTH), at(work, _HEAD + j * COLUMN_SPACE)
        if j % _FACTORS == 0:
            fill(1.0, at(work, _FACTOR))
        low = at(cells, j * rows + start)
        high = at(low, (len(cells) - 1) * columns * rows)
        ends[j] = margins.fill_ends(
            low, high, min(BLOCK, rows - start), lines[j, KERNEL], margin, space
        )
        margins.add_margin(int(ends[j]), margin, space, out, at(work, _FACTOR))
        if (j + 1) % _FACTORS == 0 or j + 1 == columns:
            for i in range(BLOCK):
                out[i] += log(work[_FACTOR + i])

    run = (columns + 1) * BLOCK
    for m in range(max(count, 1)):
        point, target = at(points, m * run), later if m else scores
        total = at(work, _POINT if m else _MEAN) if count else out
        for i in range(BLOCK if count else 0):
            total[i] = point[columns * BLOCK + i]
        for j in range(columns):
            positions = at(point, j * BLOCK) if count else at(work, _MIDDLE)
            space = at(work, _HEAD + j * COLUMN_SPACE)
            if m == 0 or _differ(positions, at(points, j * BLOCK + (m - 1) * run)):
                margins.fill_latent(int(ends[j]), positions, space, slot(vine, j))
        add_vine(edges, columns, at(theta, size), vine, total, at(target, size * BLOCK), gradient)
        for j in range(columns if gradient else 0):
            space, pulls = at(work, _HEAD + j * COLUMN_SPACE), at(target, j * MARGIN_WIDTH * BLOCK)
            margins.fill_pulls(int(ends[j]), space, at(slot(vine, j), PULL), pulls)
        if m == 0:
            continue
        for i in range(BLOCK):
            new, old = work[_POINT + i], work[_MEAN + i]
            small = exp(max(-abs(new - old), -200.0))
            work[_MEAN + i] = (new if new > old else old) + log(1.0 + small)
            work[_SHARE + i] = (1.0 if new > old else small) / (1.0 + small)
        for line in range(len(lines) if gradient else 0):
            if line < columns:
                first, used = line * MARGIN_WIDTH, int(ends[line])
            else:
                first, used = size + (line - columns) * EDGE_WIDTH, 1 + lines[line, SHAPES]
            for row in range(first, first + used):
                _blend(at(work, _SHARE), at(later, row * BLOCK), at(scores, row * BLOCK))
    if count:
        log_count = math.log(count)
        for i in range(BLOCK):
            out[i] += work[_MEAN + i] - log_count
    for j in range(columns if gradient else 0):
        margin, space = at(theta, j * MARGIN_WIDTH), at(work, _HEAD + j * COLUMN_SPACE)
        own = at(scores, j * MARGIN_WIDTH * BLOCK)
        margins.fill_margin_scores(int(ends[j]), lines[j, SHAPES], margin, space, own)
