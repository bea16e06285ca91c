"""Priors, in working units, as normalised densities of the unconstrained parameters.

Each free parameter has a line in a table. Those of one group are pooled across the clusters: their
law is their mean's, and their differences follow a Student t, which draws similar values together
and lets very different ones be.
"""

import math
from functools import lru_cache

import numpy as np

from copulavb.families.copulas import COPULAS
from copulavb.families.margins import MARGINS
from copulavb.model.cluster import ClusterForm
from copulavb.numerics.compiling import compiled, subroutine
from copulavb.numerics.elementary import LOG_2PI
from copulavb.numerics.layout import EDGE_WIDTH, LOCATION, LOG_SCALE, LOGITS, MARGIN_WIDTH, SHAPE
from copulavb.numerics.linear import FIRST, ROW
from copulavb.numerics.links import logistic

# A line: the law, three numbers and a constant; the group, and the scale of its differences; the
# parameter's place in its cluster; and whether it is a location.
_LAW, _A, _B, _C, _CONSTANT, _GROUP, _APART, PLACE, IS_LOCATION = range(9)
_NORMAL, _STUDENT, _LOGIT_BETA, _LOG_GAMMA = range(4)
Law = tuple[float, float, float, float, float]
_DF = 3.0  # of the differences


def _normal(mean: float, sd: float) -> Law:
    return _NORMAL, mean, sd**-2, 0.0, -0.5 * LOG_2PI - math.log(sd)


def _student(centre: float, scale: float, df: float) -> Law:
    width = df * scale * scale
    constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - 0.5 * math.log(math.pi * width)
    return _STUDENT, centre, width, df, constant


def _logit_beta(a: float, b: float, stretch: float = 1.0) -> Law:
    """The law of x when logistic(stretch * x) is Beta(a, b)."""
    constant = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + math.log(stretch)
    return _LOGIT_BETA, a, b, stretch, constant


def _line(law: Law, place: int = 0, group: int = -1, apart: float = 1.0) -> tuple[float, ...]:
    return *law, group, apart, place, law is _LOCATION


CONCENTRATION = 3.0  # of the Dirichlet on the weights: independent Gamma variables, normalised
LOG_PRIOR_PER_CLUSTER = -math.log(2)  # geometric on K
STRAYS_EXPECTED = 0.2  # rows' worth of weight that the background has when none is stray
UPPER_SCALE = 0.2  # of the dependence above the first tree
FAINT_SCALE = 0.04  # of one that the rows cannot tell from zero
SHARED_APART = 0.08  # of the dependences of clusters that share a vine
_SCALES_APART = 0.25
_LOCATION, _LOG_SCALE = _student(0.0, 1.5, 3.0), _student(-0.5, 0.7, 4.0)
_FIRST_TREE, _UPPER = _logit_beta(3.0, 3.0, 2.0), _student(0.0, UPPER_SCALE, 3.0)
_FAINT = _normal(0.0, FAINT_SCALE)
STRAY = np.array([_line(_logit_beta(STRAYS_EXPECTED, 4.0))])  # on the background's share of its cap
WEIGHT = np.array([_line((_LOG_GAMMA, CONCENTRATION, 0, 0, -math.lgamma(CONCENTRATION)))])
# What a chain adds to the logits of moving on, and of staying.
MOVE_OR_STAY = np.array([_line(_normal(0.0, 1.5)), _line(_normal(3.0, 2.0))])


def usual_stray_logit() -> float:
    """The prior's mode."""
    return math.log(STRAY[0, _A] / STRAY[0, _B])


@lru_cache(maxsize=4096)
def cluster_table(form: ClusterForm, shared: bool) -> np.ndarray:
    lines, columns = [], len(form.margins)
    for j, name in enumerate(form.margins):
        family, first = MARGINS[name], j * MARGIN_WIDTH
        if family.adjustable:
            lines.append(_line(_LOCATION, first + LOCATION))
            lines.append(_line(_LOG_SCALE, first + LOG_SCALE, j, _SCALES_APART))
        for place, prior in enumerate(family.shape_priors, first + SHAPE):
            lines.append(_line(_normal(*prior), place))
    for e, edge in enumerate(form.edges):
        first, law = (
            columns * MARGIN_WIDTH + e * EDGE_WIDTH,
            _FIRST_TREE if e < columns - 1 else _UPPER,
        )
        if edge.dependent:
            law = _FAINT if e in form.faint else law
            lines.append(
                _line(law, first, columns + e if shared and law is not _FAINT else -1, SHARED_APART)
            )
        for place, prior in enumerate(COPULAS[edge.family].shape_priors, first + 1):
            lines.append(_line(_normal(*prior), place))
    return np.array(lines, dtype=float).reshape(-1, IS_LOCATION + 1)


@subroutine
def _law(table: np.ndarray, j: int, x: float) -> tuple[float, float, float]:
    """The log-density, its slope, and a positive curvature."""
    law, a, b, c, constant = (
        table[j, _LAW],
        table[j, _A],
        table[j, _B],
        table[j, _C],
        table[j, _CONSTANT],
    )
    if law == _NORMAL:
        return constant - 0.5 * b * (x - a) * (x - a), b * (a - x), b
    if law == _STUDENT:
        square = (x - a) * (x - a)
        precision = (c + 1) / (b + square)
        return constant - (c + 1) / 2 * math.log1p(square / b), precision * (a - x), precision
    if law == _LOG_GAMMA:
        size = math.exp(x)
        return constant + a * x - size, a - size, size
    share = logistic(c * x)
    value = constant + a * c * x - (a + b) * math.log1p(math.exp(c * x))
    return value, c * (a - (a + b) * share), c * c * (a + b) * share * (1.0 - share)


@compiled
def add_log_prior(
    theta: np.ndarray,
    table: np.ndarray,
    free: np.ndarray,
    shape: np.ndarray,
    rows: float,
    order: int,
    sums: np.ndarray,
    work: np.ndarray,
) -> float:
    """The log-density. Adds its gradient and curvature to `sums`, laid out as the sweep's.

    First it stiffens the curvature of clusters that have few rows for their parameters, where the
    scores' outer product is close to singular.
    """
    size, clusters, groups = len(table), 0, 0
    for j in range(size):
        clusters, groups = max(clusters, free[1, j] + 1), max(groups, int(table[j, _GROUP]) + 1)
    for i in range(clusters + 3 * groups):
        work[i] = 0.0
    normaliser = 0.0
    for k in range(clusters):
        normaliser += math.exp(theta[LOGITS + k])
    for j in range(size):
        work[free[1, j]] += 1.0
        if table[j, _GROUP] >= 0:
            at, x = clusters + 3 * int(table[j, _GROUP]), theta[free[0, j]]
            work[at], work[at + 1], work[at + 2] = (
                work[at] + 1,
                work[at + 1] + x,
                work[at + 2] + x * x,
            )
    for k in range(clusters):
        crowding = work[k] * normaliser / (rows * math.exp(theta[LOGITS + k]))
        work[k] = 1.0 + min(crowding * crowding, 1.0)

    total = 0.0
    for j in range(size):
        x, group, row = theta[free[0, j]], int(table[j, _GROUP]), size + shape[ROW, j]
        at = clusters + 3 * group
        count = work[at] if group >= 0 else 1.0
        mean = work[at + 1] / count if group >= 0 else x
        value, slope, curvature = _law(table, j, mean)
        pull = 0.0
        if count > 1:
            width, square = _DF * table[j, _APART] ** 2, work[at + 2] - count * mean * mean
            power = (_DF + count - 1) / 2
            value += math.lgamma(power) - math.lgamma(_DF / 2) - power * math.log1p(square / width)
            value -= 0.5 * ((count - 1) * math.log(math.pi * width) + math.log(count))
            pull = 2 * power / (width + square)
        total += value / count
        if order:
            sums[j] += slope / count - pull * (x - mean)
        if order > 1:
            sums[row + j] = sums[row + j] * work[free[1, j]] + pull
            for i in range(shape[FIRST, j] if count > 1 else j, j + 1):
                if table[i, _GROUP] == group:
                    sums[row + i] += (curvature / count - pull) / count
    return total
