"""Priors, in working units, as normalised densities of the unconstrained parameters.

Each `_add_` function adds a gradient and a positive curvature for every theta[i] with
place[i] >= 0. What it returns is the log-density.
"""

import math
from functools import cache

import numpy as np

from copulavb.component import Kind, margin_slots
from copulavb.numerics.compiling import compiled, inlined
from copulavb.numerics.elementary import LOG_2PI
from copulavb.numerics.layout import (
    CLUSTER_WIDTH,
    DEPENDENCE,
    LOCATION,
    LOG_SCALE,
    LOGIT,
    MARGIN,
    MARGIN_WIDTH,
    SHAPE,
)
from copulavb.numerics.links import logistic

CONCENTRATION = 3.0  # of the Dirichlet on the weights
LOG_PRIOR_PER_CLUSTER = -math.log(2)  # geometric on K
_STRAY_BETA = 0.3, 4.0  # on the background's weight as a share of its cap
_TAU_BETA = 3.0  # on (tau / cap + 1) / 2
_TAUS_ALIKE = 0.25  # the probability that the clusters share nearly one dependence
# Student t priors, as degrees of freedom and scale.
_LOCATION = 3.0, 1.5
_MEAN_LOG_SCALE, _USUAL_LOG_SCALE = (4.0, 0.7), -0.5
_LOG_SCALE_DIFFERENCES = 3.0, 0.25
_DEPENDENCE_DIFFERENCES = 3.0, 0.12

FREE, _MEAN, _SD = range(3)


@cache
def slot_table(kind: Kind) -> np.ndarray:
    """For each of a cluster's slots: whether it is free, and a shape's prior mean and sd."""
    table = np.zeros((CLUSTER_WIDTH, 3))
    table[LOGIT, FREE] = 1
    for column in range(2):
        family, margin = kind.margin(column), table[margin_slots(column)]
        margin[:SHAPE, FREE] = family.adjustable
        for slot, prior in enumerate(family.shape_priors, SHAPE):
            margin[slot] = 1, *prior
    copula = kind.oriented().family
    table[DEPENDENCE, FREE] = copula.tau_cap > 0
    for slot, prior in enumerate(copula.shape_priors, DEPENDENCE + 1):
        table[slot] = 1, *prior
    return table


@compiled
def add_log_prior(
    theta: np.ndarray,
    table: np.ndarray,
    place: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    total = _add_unpooled(theta, table, place, gradient, information)
    # A column's scales are pooled. The prior on their differences is heavy-tailed, so it draws
    # similar scales together and lets very different ones be.
    for first in range(MARGIN + LOG_SCALE, DEPENDENCE, MARGIN_WIDTH):
        count, mean, apart, pull = _differences(theta, table, first, _LOG_SCALE_DIFFERENCES)
        if count:
            offset = mean - _USUAL_LOG_SCALE
            value, precision = _student(offset * offset, 1, _MEAN_LOG_SCALE)
            total += value + apart
            pooled = count, mean, -precision * offset, precision, pull
            _add_pooled(theta, first, pooled, place, gradient, information)
    return total + _add_dependence(theta, table, place, gradient, information)


@inlined
def _add_unpooled(
    theta: np.ndarray,
    table: np.ndarray,
    place: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    total = 0.0
    for i in range(len(theta)):
        x, slot = theta[i], i % CLUSTER_WIDTH
        if i == len(theta) - 1:
            value, slope, curvature = _logit_beta(x, _STRAY_BETA[0], _STRAY_BETA[1])
        elif table[i, FREE] == 0:
            continue
        elif table[i, _SD] > 0:
            sd = table[i, _SD]
            standard = (x - table[i, _MEAN]) / sd
            value = -0.5 * (standard * standard + LOG_2PI) - math.log(sd)
            slope, curvature = -standard / sd, 1.0 / (sd * sd)
        elif slot == LOGIT:  # independent Gamma variables, normalised, are Dirichlet
            curvature = math.exp(x)
            value = CONCENTRATION * x - curvature - math.lgamma(CONCENTRATION)
            slope = CONCENTRATION - curvature
        elif slot < DEPENDENCE and (slot - MARGIN) % MARGIN_WIDTH == LOCATION:
            value, curvature = _student(x * x, 1, _LOCATION)
            slope = -curvature * x
        else:
            continue
        total += value
        if place[i] >= 0:
            gradient[place[i]] += slope
            information[place[i], place[i]] += curvature
    return total


@inlined
def _add_dependence(
    theta: np.ndarray,
    table: np.ndarray,
    place: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    """A mixture of two cases: each tau has its own Beta prior, or their mean has."""
    count, mean, apart, pull = _differences(theta, table, DEPENDENCE, _DEPENDENCE_DIFFERENCES)
    if not count:
        return 0.0
    value, slope, curvature = _tau_beta(mean)
    alike, separate = math.log(_TAUS_ALIKE) + value + apart, math.log(1 - _TAUS_ALIKE)
    for i in range(DEPENDENCE, len(theta), CLUSTER_WIDTH):
        separate += table[i, FREE] * _tau_beta(theta[i])[0]
    total = max(alike, separate) + math.log1p(math.exp(-abs(alike - separate)))
    share = math.exp(alike - total)
    pooled = count, mean, share * slope, share * curvature, share * pull
    _add_pooled(theta, DEPENDENCE, pooled, place, gradient, information)
    for i in range(DEPENDENCE, len(theta), CLUSTER_WIDTH):
        if place[i] >= 0:
            _, slope, curvature = _tau_beta(theta[i])
            gradient[place[i]] += (1 - share) * slope
            information[place[i], place[i]] += (1 - share) * curvature
    return total


@inlined
def _differences(
    theta: np.ndarray, table: np.ndarray, first: int, prior: tuple[float, float]
) -> tuple[int, float, float, float]:
    """Of one slot across clusters: count, mean, and the differences' log-density and precision."""
    count, total, square = 0, 0.0, 0.0
    for i in range(first, len(theta), CLUSTER_WIDTH):
        if table[i, FREE]:
            count, total, square = count + 1, total + theta[i], square + theta[i] * theta[i]
    if not count:
        return 0, 0.0, 0.0, 0.0
    value, precision = _student(square - total * total / count, count - 1, prior)
    return count, total / count, value - 0.5 * math.log(count), precision


@inlined
def _add_pooled(
    theta: np.ndarray,
    first: int,
    pooled: tuple[int, float, float, float, float],
    place: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> None:
    """Share out the slope and curvature in a slot's mean, and the pull toward that mean."""
    count, mean, slope, curvature, pull = pooled
    for i in range(first, len(theta), CLUSTER_WIDTH):
        if place[i] < 0:
            continue
        gradient[place[i]] += slope / count - pull * (theta[i] - mean)
        information[place[i], place[i]] += pull
        for j in range(first, i + 1, CLUSTER_WIDTH):
            if place[j] >= 0:
                information[place[i], place[j]] += (curvature / count - pull) / count


@inlined
def _student(square: float, size: int, prior: tuple[float, float]) -> tuple[float, float]:
    """A spherical Student t's log-density at a squared distance, and its precision there."""
    df, scale = prior
    width = df * scale * scale
    constant = math.lgamma((df + size) / 2) - math.lgamma(df / 2)
    constant -= size / 2 * math.log(math.pi * width)
    return constant - (df + size) / 2 * math.log1p(square / width), (df + size) / (width + square)


@inlined
def _logit_beta(x: float, a: float, b: float) -> tuple[float, float, float]:
    """The log-density of the logit of a Beta variable, its slope, and minus its curvature."""
    share = logistic(x)
    value = a * x - (a + b) * math.log1p(math.exp(x))
    value += math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return value, a - (a + b) * share, (a + b) * share * (1.0 - share)


@inlined
def _tau_beta(dependence: float) -> tuple[float, float, float]:
    value, slope, curvature = _logit_beta(2.0 * dependence, _TAU_BETA, _TAU_BETA)
    return value + math.log(2.0), 2.0 * slope, 4.0 * curvature
