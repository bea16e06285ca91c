"""The compiled walk through a vine: one column at a time, on a block of particles.

Given the columns before it, a column's normal score maps to a standard normal innovation. So a
point has an exact conditional density, an interval an exact conditional mass, and a particle can
be drawn inside the interval. The product of those densities and masses is the particle's weight.
"""

import math

import numpy as np

from copulavb.numerics.cells import interval_share, oriented
from copulavb.numerics.compiling import Pointer, at, compiled, subroutine
from copulavb.numerics.elementary import (
    clip,
    log,
    log_sum,
    minus_log_normal_cdf,
    normal_score,
    normal_tail,
)
from copulavb.numerics.layout import BLOCK, BY_Z1, EDGE_WIDTH, LARGEST_SCORE, VALUE
from copulavb.numerics.links import rotation_signs
from copulavb.numerics.vine import VINE_SPACE, call_copula, fill

# A step: its column's slot, its run of links, and its row of positions (-1 if it is not drawn).
COLUMN, FIRST, LAST, DRAWN = range(4)
# A link is an edge, seen from the column that comes later. It reads the slot GIVEN, and writes
# the column's conditional score to OWN and, unless that is -1, the other side's to OTHER.
ADDRESS, EDGE, REFLECTED, SIDE, GIVEN, OWN, OTHER = range(7)

(
    _LOW,
    _HIGH,
    _FROM,
    _TO,
    _SLOPE,
    _MEAN,
    _SD,
    _PRECISION,
    _PULL,
    _SCORE,
    _TARGET,
    _UNDER,
    _OVER,
    _MISS,
    _DEPTH,
    _SHARE,
    _WEIGHT,
    _SLOTS,
) = (VINE_SPACE + BLOCK * row for row in range(18))
_ENDLESS = 25.0  # how far an infinite end lies beyond the other one
_LAST_MISS = 1e-4  # one more Newton step squares it
_MOST_STEPS = 30


def walk_space(slots: int) -> int:
    return _SLOTS + slots * BLOCK


@subroutine
def _condition(
    link: np.ndarray, side: int, edges: Pointer, own: Pointer, given: Pointer, work: Pointer
) -> None:
    """Leave one side's conditional score in VALUE, and its slope in BY_Z1."""
    edge = at(edges, link[EDGE] * EDGE_WIDTH)
    signs = rotation_signs(link[REFLECTED] > 0, edge[0])
    signs = (signs[1], signs[0]) if side else signs
    call_copula(link[ADDRESS], edge, own, given, signs, work)
    for i in range(BLOCK):
        work[VALUE + i] *= signs[0]


@subroutine
def _copy(source: Pointer, out: Pointer) -> None:
    for i in range(BLOCK):
        out[i] = clip(source[i], -1e3, 1e3)


@subroutine
def _innovate(links: np.ndarray, edges: Pointer, z: Pointer, work: Pointer, out: Pointer) -> None:
    """The innovations of scores `z`, with their slopes, filling the links' own slots on the way."""
    fill(1.0, at(work, _SLOPE))
    for i in range(BLOCK):
        out[i] = clip(z[i], -LARGEST_SCORE, LARGEST_SCORE) if abs(z[i]) < math.inf else 0.0
    for link in links:
        _condition(link, link[SIDE], edges, out, at(work, _SLOTS + link[GIVEN] * BLOCK), work)
        _copy(at(work, VALUE), out)
        _copy(out, at(work, _SLOTS + link[OWN] * BLOCK))
        for i in range(BLOCK):
            work[_SLOPE + i] = clip(work[_SLOPE + i] * work[BY_Z1 + i], 1e-100, 1e100)


@subroutine
def _undo(link: np.ndarray, edges: Pointer, rho: float, work: Pointer) -> None:
    """Take _SCORE back through one link, by Newton's method inside a bracket."""
    z, given = at(work, _SCORE), at(work, _SLOTS + link[GIVEN] * BLOCK)
    spread = math.sqrt(1.0 - rho * rho)
    for i in range(BLOCK):
        work[_TARGET + i] = clip(z[i], -_ENDLESS, _ENDLESS)
    for i in range(BLOCK):
        z[i] = clip(rho * given[i] + spread * work[_TARGET + i], -LARGEST_SCORE, LARGEST_SCORE)
    fill(-LARGEST_SCORE, at(work, _UNDER))
    fill(LARGEST_SCORE, at(work, _OVER))
    fill(math.inf, at(work, _MISS))
    for _ in range(_MOST_STEPS):
        _condition(link, link[SIDE], edges, z, given, work)
        pending = 0
        for i in range(BLOCK):
            miss, here = work[VALUE + i] - work[_TARGET + i], z[i]
            under = here if miss < 0 else work[_UNDER + i]
            over = here if miss > 0 else work[_OVER + i]
            there = here - miss / work[BY_Z1 + i]
            done = (abs(miss) < _LAST_MISS) | (over - under < _LAST_MISS**2)
            trusted = (under <= there) & (there <= over) & (abs(miss) < 0.7 * work[_MISS + i])
            z[i] = there if trusted else here if done else 0.5 * (under + over)
            work[_UNDER + i], work[_OVER + i], work[_MISS + i] = under, over, abs(miss)
            pending += not done
        if pending == 0:
            return


@subroutine
def _look_ahead(links: np.ndarray, edges: Pointer, work: Pointer) -> None:
    """A normal law for the innovation, from the later cells' pull on the score near _SCORE."""
    _innovate(links, edges, at(work, _SCORE), work, at(work, _TARGET))
    for i in range(BLOCK):
        per_slope = 1.0 / clip(work[_SLOPE + i], 1e-3, 1e6)
        precision = work[_PRECISION + i] * per_slope * per_slope
        pull = (work[_PULL + i] - work[_PRECISION + i] * work[_SCORE + i]) * per_slope
        mean = (pull + precision * work[_TARGET + i]) / (1.0 + precision)
        work[_MEAN + i] = clip(mean, -_ENDLESS, _ENDLESS)
        work[_SD + i] = 1.0 / math.sqrt(1.0 + precision)


@subroutine
def _weigh_intervals(work: Pointer) -> None:
    """Standardise the innovation's interval, and multiply the weights by its mass."""
    for i in range(BLOCK):
        low = (work[_FROM + i] - work[_MEAN + i]) / work[_SD + i]
        high = (work[_TO + i] - work[_MEAN + i]) / work[_SD + i]
        low = low if work[_LOW + i] > -math.inf else 0.0
        high = high if work[_HIGH + i] < math.inf else 0.0
        work[_FROM + i] = low if work[_LOW + i] > -math.inf else -_ENDLESS - abs(high)
        work[_TO + i] = high if work[_HIGH + i] < math.inf else _ENDLESS + abs(low)
    for i in range(BLOCK):
        work[_DEPTH + i], work[_SHARE + i] = oriented(work[_FROM + i], work[_TO + i])
    for i in range(2 * BLOCK):
        work[_DEPTH + i] = minus_log_normal_cdf(work[_DEPTH + i])[0]
    for i in range(BLOCK):
        work[_SHARE + i] = share = interval_share(work[_DEPTH + i], work[_SHARE + i])
        log_mass = log(share) - work[_DEPTH + i]
        work[_WEIGHT + i] += 0.0 if work[_LOW + i] == work[_HIGH + i] else log_mass


@subroutine
def _draw(work: Pointer) -> None:
    """Replace the positions in _SCORE, which are normal scores, with innovations."""
    for i in range(BLOCK):  # as a score, a position keeps its digits at both ends of the interval
        position = -work[_SCORE + i] if work[_FROM + i] + work[_TO + i] > 0 else work[_SCORE + i]
        beyond = work[_SHARE + i] * normal_tail(clip(position, -_ENDLESS, _ENDLESS))[0]
        kept = 1.0 - work[_SHARE + i] + beyond if position < 0 else 1.0 - beyond
        work[_DEPTH + i] -= log_sum(kept, 0.0 if position < 0 else (1.0 - kept) - beyond)
    for i in range(BLOCK):
        low, high, score = work[_FROM + i], work[_TO + i], normal_score(work[_DEPTH + i])
        work[_SCORE + i] = clip(-score if low + high > 0 else score, low, high)
    for i in range(BLOCK):
        standard, point = work[_SCORE + i], work[_LOW + i] == work[_HIGH + i]
        innovation = work[_MEAN + i] + work[_SD + i] * standard
        ratio = 0.5 * (standard * standard - innovation * innovation) + log(work[_SD + i])
        work[_WEIGHT + i] += 0.0 if point else ratio
        work[_SCORE + i] = 0.0 if point else innovation


@compiled
def walk(
    steps: np.ndarray,
    links: np.ndarray,
    edges: np.ndarray,
    rhos: np.ndarray,
    ends: np.ndarray,
    guides: np.ndarray,
    rows: np.ndarray,
    positions: np.ndarray,
    space: np.ndarray,
    log_weights: np.ndarray,
) -> None:
    """Fill each particle's log-weight, and replace its `positions` with the scores drawn.

    `ends` has the axes end, step and row, and `rows` holds each particle's row. A point's weight
    leaves out its margin's density. `guides` is empty, or comes from `fill_guides`.
    """
    work, parameters, size = at(space, 0), at(edges, 0), len(steps)
    for start in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - start)
        fill(0.0, at(work, _WEIGHT))
        for s in range(size):
            own, drawn = links[steps[s, FIRST] : steps[s, LAST]], steps[s, DRAWN]
            z = at(work, _SLOTS + steps[s, COLUMN] * BLOCK)
            points = lows = highs = 0
            for i in range(BLOCK):
                row = rows[start + min(i, count - 1)]
                work[_LOW + i], work[_HIGH + i] = low, high = ends[0, s, row], ends[1, s, row]
                points += low == high
                lows += low > -math.inf
                highs += low != high and high < math.inf
                z[i] = clip(low, -LARGEST_SCORE, LARGEST_SCORE) if low == high else 0.0
            if highs:
                _innovate(own, parameters, at(work, _HIGH), work, at(work, _TO))
            if lows:
                _innovate(own, parameters, at(work, _LOW), work, at(work, _FROM))
            for i in range(BLOCK if points else 0):
                ratio = 0.5 * (z[i] * z[i] - work[_FROM + i] ** 2) + log(work[_SLOPE + i])
                work[_WEIGHT + i] += ratio if work[_LOW + i] == work[_HIGH + i] else 0.0

            if points < BLOCK:
                fill(0.0, at(work, _MEAN))
                fill(1.0, at(work, _SD))
                if drawn >= 0 and len(guides) and s < size - 1:
                    for i in range(BLOCK):
                        row = rows[start + min(i, count - 1)]
                        pull, centre = guides[row, s, 0, size], guides[row, s, 1, size]
                        for k in range(s if work[_LOW + i] != work[_HIGH + i] else 0):
                            earlier = work[_SLOTS + steps[k, COLUMN] * BLOCK + i]
                            pull -= guides[row, s, 0, k] * earlier
                            centre -= guides[row, s, 1, k] * earlier
                        work[_PRECISION + i], work[_PULL + i] = guides[row, s, 0, s], pull
                        work[_SCORE + i] = clip(centre, work[_LOW + i], work[_HIGH + i])
                    _look_ahead(own, parameters, work)
                _weigh_intervals(work)
            if points < BLOCK and drawn >= 0:
                for i in range(BLOCK):
                    work[_SCORE + i] = positions[drawn, start + min(i, count - 1)]
                _draw(work)
                for k in range(len(own) - 1, -1, -1):
                    _undo(own[k], parameters, rhos[own[k, EDGE]], work)
                for i in range(BLOCK):
                    inside = clip(work[_SCORE + i], work[_LOW + i], work[_HIGH + i])
                    z[i] = clip(inside, -LARGEST_SCORE, LARGEST_SCORE)
                _innovate(own, parameters, z, work, at(work, _FROM))
            for i in range(count if drawn >= 0 else 0):
                positions[drawn, start + i] = z[i]

            for link in own:
                if link[OTHER] >= 0:
                    given = at(work, _SLOTS + link[GIVEN] * BLOCK)
                    _condition(link, 1 - link[SIDE], parameters, given, z, work)
                    _copy(at(work, VALUE), at(work, _SLOTS + link[OTHER] * BLOCK))
                z = at(work, _SLOTS + link[OWN] * BLOCK)
        for i in range(count):
            log_weights[start + i] = work[_WEIGHT + i]


@compiled
def fill_guides(root: np.ndarray, ends: np.ndarray, form: np.ndarray, out: np.ndarray) -> None:
    """What each row's later cells say of each step's score, in the vine's Gaussian likeness.

    There the innovations are `root` times the scores, and a bounded cell is a noisy reading of its
    middle. `out[row, step]` gets two rows of a quadratic form, each ending in its linear term:
    that of the later cells alone, and, scaled to give the mean, with the step's own law as well.
    """
    size = len(root)
    for row in range(len(out)):
        form[:] = 0.0
        for s in range(size - 1, -1, -1):
            for k in range(size + 1):
                out[row, s, 0, k] = form[s, k]
            for j in range(s + 1):
                for k in range(j + 1):
                    form[j, k] += root[s, j] * root[s, k]
            for k in range(size + 1):
                out[row, s, 1, k] = form[s, k] / form[s, s]
            low, high = ends[0, s, row], ends[1, s, row]
            variance, middle = 1e30, 0.0
            if high - low < LARGEST_SCORE:
                variance = (high - low) ** 2 / 12
                middle = clip(0.5 * (low + high), -LARGEST_SCORE, LARGEST_SCORE)
            scale = 1.0 / (1.0 + variance * form[s, s])
            mean = (middle + variance * form[s, size]) * scale
            for j in range(s):
                form[j, size] -= form[s, j] * mean
                for k in range(j + 1):
                    form[j, k] -= form[s, j] * form[s, k] * variance * scale
