"""The compiled walk through a vine: one column at a time, on a block of particles.

Given the columns before it, a column's normal score maps to a standard normal innovation. So a
point has an exact conditional density, an interval an exact conditional mass, and a particle can
be drawn inside the interval. The product of those densities and masses is the particle's weight.
"""

import math

import numpy as np

from copulavb.numerics.cells import interval_share, oriented
from copulavb.numerics.compiling import Pointer, at, compiled, inlined, subroutine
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
# The address of a Gaussian link. Most are, and being linear they need no kernel and no search.
LINEAR = 0
# An edge has its parameters, and then the correlation of the Gaussian copula with its tau.
_RHO, _EDGE_SPACE = EDGE_WIDTH, EDGE_WIDTH + 1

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
    _REACHED,
    _UNDER,
    _OVER,
    _MISS,
    _DEPTH,
    _SHARE,
    _WEIGHT,
    _SLOTS,
) = (VINE_SPACE + BLOCK * row for row in range(19))
_ENDLESS = 25.0  # how far an infinite end lies beyond the other one
_LAST_MISS = 1e-4  # one more Newton step squares it
_MOST_STEPS = 30


def walk_space(slots: int) -> int:
    return _SLOTS + slots * BLOCK


@inlined
def _slot(work: Pointer, number: int) -> Pointer:
    return at(work, _SLOTS + number * BLOCK)


@inlined
def _held(score: float) -> float:
    return clip(score, -LARGEST_SCORE, LARGEST_SCORE)


@subroutine
def _condition(
    link: np.ndarray,
    edges: Pointer,
    side: int,
    own: Pointer,
    given: Pointer,
    work: Pointer,
    out: Pointer,
) -> None:
    """Write one side's conditional score to `out`, and leave its slope in BY_Z1."""
    edge = at(edges, link[EDGE] * _EDGE_SPACE)
    if link[ADDRESS] == LINEAR:
        rho = edge[_RHO]
        stretch = 1.0 / math.sqrt(1.0 - rho * rho)
        for i in range(BLOCK):
            out[i] = clip(stretch * (_held(own[i]) - rho * _held(given[i])), -1e3, 1e3)
        fill(stretch, at(work, BY_Z1))
        return
    signs = rotation_signs(link[REFLECTED] > 0, edge[0])
    signs = (signs[1], signs[0]) if side else signs
    call_copula(link[ADDRESS], edge, own, given, signs, work)
    for i in range(BLOCK):
        out[i] = clip(signs[0] * work[VALUE + i], -1e3, 1e3)


@subroutine
def _condition_other(link: np.ndarray, edges: Pointer, z: Pointer, work: Pointer) -> None:
    """Fill the link's slot OTHER, if it has one, from the score `z` that enters it."""
    if link[OTHER] >= 0:
        given, out = _slot(work, link[GIVEN]), _slot(work, link[OTHER])
        _condition(link, edges, 1 - link[SIDE], given, z, work, out)


@subroutine
def _copy(source: Pointer, out: Pointer) -> None:
    for i in range(BLOCK):
        out[i] = source[i]


@subroutine
def _innovate(links: np.ndarray, edges: Pointer, z: Pointer, work: Pointer, out: Pointer) -> None:
    """The innovations of scores `z`, with their slopes, filling the links' own slots on the way."""
    fill(1.0, at(work, _SLOPE))
    for i in range(BLOCK):
        out[i] = _held(z[i]) if abs(z[i]) < math.inf else 0.0
    z = out
    for link in links:
        own = _slot(work, link[OWN])
        _condition(link, edges, link[SIDE], z, _slot(work, link[GIVEN]), work, own)
        z = own
        for i in range(BLOCK):
            work[_SLOPE + i] = clip(work[_SLOPE + i] * work[BY_Z1 + i], 1e-100, 1e100)
    _copy(z, out)


@subroutine
def _undo(link: np.ndarray, edges: Pointer, work: Pointer) -> None:
    """Take _SCORE back through one link, by Newton's method inside a bracket."""
    z, given = at(work, _SCORE), _slot(work, link[GIVEN])
    rho = edges[link[EDGE] * _EDGE_SPACE + _RHO]
    spread = math.sqrt(1.0 - rho * rho)
    for i in range(BLOCK):
        work[_TARGET + i] = target = clip(z[i], -_ENDLESS, _ENDLESS)
        z[i] = _held(rho * _held(given[i]) + spread * target)
    if link[ADDRESS] == LINEAR:
        return
    fill(-LARGEST_SCORE, at(work, _UNDER))
    fill(LARGEST_SCORE, at(work, _OVER))
    fill(math.inf, at(work, _MISS))
    for _ in range(_MOST_STEPS):
        _condition(link, edges, link[SIDE], z, given, work, at(work, _REACHED))
        pending = 0
        for i in range(BLOCK):
            miss, here = work[_REACHED + i] - work[_TARGET + i], z[i]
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
def draw(
    steps: np.ndarray, links: np.ndarray, edges: np.ndarray, scores: np.ndarray, space: np.ndarray
) -> None:
    """Replace innovations, a row for each column, with the scores that they become."""
    work, parameters = at(space, 0), at(edges, 0)
    z = at(work, _SCORE)
    for start in range(0, scores.shape[1], BLOCK):
        count = min(BLOCK, scores.shape[1] - start)
        for step in steps:
            for i in range(BLOCK):
                z[i] = scores[step[COLUMN], start + min(i, count - 1)]
            for k in range(step[LAST] - 1, step[FIRST] - 1, -1):
                _copy(z, _slot(work, links[k, OWN]))
                _undo(links[k], parameters, work)
                _condition_other(links[k], parameters, z, work)
            _copy(z, _slot(work, step[COLUMN]))
            for i in range(count):
                scores[step[COLUMN], start + i] = z[i]


@compiled
def walk(
    steps: np.ndarray,
    links: np.ndarray,
    edges: np.ndarray,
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
            z = _slot(work, steps[s, COLUMN])
            points = lows = highs = 0
            for i in range(BLOCK):
                row = rows[start + min(i, count - 1)]
                work[_LOW + i], work[_HIGH + i] = low, high = ends[0, s, row], ends[1, s, row]
                points += low == high
                lows += low > -math.inf
                highs += low != high and high < math.inf
                z[i] = _held(low) if low == high else 0.0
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
                        guide = guides[rows[start + min(i, count - 1)], drawn]
                        pull, centre = guide[0, size], guide[1, size]
                        for k in range(s if work[_LOW + i] != work[_HIGH + i] else 0):
                            earlier = _slot(work, steps[k, COLUMN])[i]
                            pull -= guide[0, k] * earlier
                            centre -= guide[1, k] * earlier
                        work[_PRECISION + i], work[_PULL + i] = guide[0, s], pull
                        work[_SCORE + i] = clip(centre, work[_LOW + i], work[_HIGH + i])
                    _look_ahead(own, parameters, work)
                _weigh_intervals(work)
            if points < BLOCK and drawn >= 0:
                for i in range(BLOCK):
                    work[_SCORE + i] = positions[drawn, start + min(i, count - 1)]
                _draw(work)
                for k in range(len(own) - 1, -1, -1):
                    _undo(own[k], parameters, work)
                for i in range(BLOCK):
                    z[i] = _held(clip(work[_SCORE + i], work[_LOW + i], work[_HIGH + i]))
                _innovate(own, parameters, z, work, at(work, _FROM))
            for i in range(count if drawn >= 0 else 0):
                positions[drawn, start + i] = z[i]

            for link in own:
                _condition_other(link, parameters, z, work)
                z = _slot(work, link[OWN])
        for i in range(count):
            log_weights[start + i] = work[_WEIGHT + i]


@compiled
def fill_guides(
    steps: np.ndarray,
    root: np.ndarray,
    later: np.ndarray,
    ends: np.ndarray,
    form: np.ndarray,
    out: np.ndarray,
) -> None:
    """What each row's later cells say of each drawn score, in the vine's Gaussian likeness.

    There the innovations are `root` times the scores, and a bounded cell is a noisy reading of its
    middle. `out[row, drawn]` gets two rows of a quadratic form, each ending in its linear term:
    that of the later cells alone, and, scaled to give the mean, with the step's own law as well.
    The first is the step's row of `later` if those cells are all points, so only others cost more.
    """
    size, first = len(root), 0
    while steps[first, DRAWN] < 0:
        first += 1
    means, losses = at(form, size * size), at(form, size * size + size)
    for row in range(len(out)):
        for s in range(size - 1, first - 1, -1):
            own, linear, drawn = at(form, s * size), 0.0, steps[s, DRAWN]
            for k in range(s + 1):
                own[k] = later[s, k]
            for t in range(s + 1, size):
                linear -= form[t, s] * means[t]
                loss = losses[t] * form[t, s]
                for k in range(s + 1 if loss else 0):
                    own[k] -= loss * form[t, k]
            for k in range(s + 1 if drawn >= 0 else 0):
                out[row, drawn, 0, k] = own[k]
            for k in range(s + 1):
                own[k] += root[s, s] * root[s, k]
            if drawn >= 0:
                for k in range(s):
                    out[row, drawn, 1, k] = own[k] / own[s]
                out[row, drawn, 0, size], out[row, drawn, 1, size] = linear, linear / own[s]
            low, high = ends[0, s, row], ends[1, s, row]
            variance, middle = 1e30, 0.0
            if high - low < LARGEST_SCORE:
                variance, middle = (high - low) ** 2 / 12, _held(0.5 * (low + high))
            scale = 1.0 / (1.0 + variance * own[s])
            means[s], losses[s] = (middle + variance * linear) * scale, variance * scale
