"""The pass over the rows: emissions, memberships, and the scores' sum and outer products.

Cells arrive as a contiguous array of shape (ends, columns, rows).
"""

import math
import threading

import numpy as np

from copulavb.numerics.cluster import cluster_space, evaluate
from copulavb.numerics.compiling import Pointer, at, compiled, subroutine
from copulavb.numerics.elementary import exp, log
from copulavb.numerics.layout import BLOCK, EDGE_WIDTH, EDGES, LOGITS, MARGIN_WIDTH, STRAY_LOGIT
from copulavb.numerics.linear import add_outer_products, dot
from copulavb.numerics.vine import fill

# The rows of `extras`: each row's weight, its log-density under whatever is not being fitted, and
# optionally, for each cluster, a term that is added to its log-weight there.
WEIGHT, REST, OFFSETS = 0, 1, 2
RULED_OUT = -1000.0  # an offset. A cluster is skipped on a block in which every row has it.
_ROOT, _WEIGHT, _PEAK, _TOTAL, _SHARES = (BLOCK * row for row in range(5))
_scratch = threading.local()


def sweep_space(columns: int, edges: list[int]) -> int:
    """The scratch memory for a sweep over clusters with these numbers of edges."""
    slots = LOGITS + len(edges) * (1 + columns * MARGIN_WIDTH) + sum(edges) * EDGE_WIDTH
    flags = (slots + len(edges)) // BLOCK + 2
    blocks = len(edges) + 2 * slots + 5 + flags
    return _SHARES + blocks * BLOCK + cluster_space(columns, max(edges))


def workspace(size: int) -> np.ndarray:
    """This thread's scratch memory, aligned for vector loads."""
    work = getattr(_scratch, "work", None)
    if work is None or len(work) < size:
        whole = np.zeros(size + 8)
        work = _scratch.work = whole[-whole.ctypes.data // 8 % 8 :]
    return work


@subroutine
def _fill_memberships(clusters: int, work: Pointer) -> float:
    """Turn the weighted log-densities into shares, and return the rows' log-likelihood."""
    fill(-math.inf, at(work, _PEAK))
    fill(0.0, at(work, _TOTAL))
    for k in range(clusters + 1):
        share = at(work, _SHARES + k * BLOCK)
        for i in range(BLOCK):
            work[_PEAK + i] = share[i] if share[i] > work[_PEAK + i] else work[_PEAK + i]
    for k in range(clusters + 1):
        share = at(work, _SHARES + k * BLOCK)
        for i in range(BLOCK):
            behind = share[i] - work[_PEAK + i]
            share[i] = exp(behind) if behind > -80.0 else 0.0  # tinier products turn subnormal
        for i in range(BLOCK):
            work[_TOTAL + i] += share[i]
    for i in range(BLOCK):
        work[_PEAK + i] += log(work[_TOTAL + i])
        work[_TOTAL + i] = work[_ROOT + i] / work[_TOTAL + i]
    for k in range(clusters + 1):
        share = at(work, _SHARES + k * BLOCK)
        for i in range(BLOCK):
            share[i] *= work[_TOTAL + i]
    return dot(at(work, _PEAK), at(work, _WEIGHT), BLOCK)


@compiled
def sweep(
    cells: np.ndarray,
    extras: np.ndarray,
    points: np.ndarray,
    program: np.ndarray,
    theta: np.ndarray,
    stray_cap: float,
    free: np.ndarray,
    shape: np.ndarray,
    order: int,
    work: np.ndarray,
    sums: np.ndarray,
    by_row: np.ndarray,
) -> float:
    """The log-likelihood. From `order` 1 its gradient is added to `sums`; at 2, also a curvature.

    `free` holds the fitted parameters' places in theta, and the clusters that own them. Unless
    `by_row` is empty, it gets each cluster's log-density at order 0, and otherwise the scores.
    `points` has the axes cluster, block, point, column and row; a block's first value is NaN if
    it needs none.
    """
    columns, rows, size = cells.shape[1], cells.shape[2], free.shape[1]
    clusters = line = 0
    while line < len(program):
        clusters, line = clusters + 1, line + 1 + columns + program[line, EDGES]
    normaliser = 0.0
    for k in range(clusters):
        normaliser += math.exp(theta[LOGITS + k])
    filled = 1.0 / (1.0 + math.exp(-theta[STRAY_LOGIT]))
    stray = stray_cap * filled
    head, rest = at(work, 0), at(work, _SHARES + clusters * BLOCK)
    scores = at(rest, BLOCK)
    live = at(scores, (size + 4) * BLOCK)  # whether each score, and then each cluster, is not nil
    raw = at(live, ((size + clusters) // BLOCK + 2) * BLOCK)
    likelihood, slots = 0.0, LOGITS + clusters * (1 + columns * MARGIN_WIDTH)
    slots += (len(program) - clusters * (1 + columns)) * EDGE_WIDTH
    for row in range(size, size + 4):  # the tiles read past the last score
        fill(0.0, at(scores, row * BLOCK))
        live[row] = 0.0
    present = at(live, size + 4)

    for start in range(0, rows, BLOCK):
        count, line, first = min(BLOCK, rows - start), 0, LOGITS + clusters
        for k in range(clusters):
            edges, share = program[line, EDGES], at(head, _SHARES + k * BLOCK)
            run = points.shape[2] * (columns + 1) * BLOCK
            own = at(points, (k * points.shape[1] + start // BLOCK) * run)
            lines = program[line + 1 : line + 1 + columns + edges]
            used = points.shape[2] if run and not math.isnan(own[0]) else 0
            space, out = at(raw, slots * BLOCK), at(raw, first * BLOCK)
            present[k] = len(extras) <= OFFSETS
            for i in range(count if len(extras) > OFFSETS else 0):
                present[k] += extras[OFFSETS + k, start + i] > RULED_OUT
            if present[k]:
                evaluate(
                    cells, start, lines, at(theta, first), own, used, space, share, out, order > 0
                )
            else:
                fill(-1e300, share)
            line, first = line + 1 + len(lines), first + columns * MARGIN_WIDTH + edges * EDGE_WIDTH
            for i in range(count if len(by_row) and order == 0 else 0):
                by_row[k, start + i] = share[i]
            log_weight = theta[LOGITS + k] + math.log((1.0 - stray) / normaliser)
            for i in range(BLOCK):
                share[i] += log_weight
            for i in range(count if len(extras) > OFFSETS else 0):
                share[i] += extras[OFFSETS + k, start + i]
        if len(extras) == 0:
            continue
        log_stray, weights, others = math.log(stray), at(extras, start), at(extras, rows + start)
        for i in range(count):
            head[_WEIGHT + i], rest[i] = weights[i], log_stray + others[i]
        for i in range(count, BLOCK):
            head[_WEIGHT + i] = rest[i] = 0.0
        for i in range(BLOCK):
            head[_ROOT + i] = math.sqrt(head[_WEIGHT + i])
        likelihood += _fill_memberships(clusters, head)

        # Shares and scores carry the root of the row's weight, so that products carry all of it.
        for j in range(size if order else 0):
            place, out = free[0, j], at(scores, j * BLOCK)
            share = at(head, _SHARES + free[1, j] * BLOCK)
            live[j] = place < LOGITS + clusters or present[free[1, j]] > 0
            if not live[j]:
                fill(0.0, out)
            elif place == STRAY_LOGIT:
                rate = (1.0 - filled) / (1.0 - stray)
                for i in range(BLOCK):
                    out[i] = rate * (rest[i] - stray * head[_ROOT + i])
            elif place < LOGITS + clusters:
                weight = math.exp(theta[place]) / normaliser
                for i in range(BLOCK):
                    out[i] = share[i] - weight * (head[_ROOT + i] - rest[i])
            else:
                source = at(raw, place * BLOCK)
                for i in range(BLOCK):
                    out[i] = share[i] * source[i] if share[i] > 0 else 0.0
            sums[j] += dot(out, at(head, _ROOT), BLOCK)
            for i in range(count if len(by_row) else 0):
                by_row[j, start + i] = out[i]
        if order > 1:
            add_outer_products(scores, live, shape, at(sums, size))
    return likelihood
