"""Priors, in working units, as normalised densities of the unconstrained parameters."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from copulavb.component import Kind, margin_slots
from copulavb.inference.tuning import T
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

HYPER = np.array(
    [
        T.alpha,
        T.beta,
        T.loc,
        T.pool_df,
        T.pool_sd,
        T.stray_a,
        T.stray_b,
        T.dep_df,
        T.dep_sd,
        T.dep_mix,
    ]
)


@dataclass(frozen=True)
class Choices:
    """The families that a cluster may take."""

    margins: tuple[str, ...]
    copulas: tuple[tuple[str, bool], ...]  # name and reflection

    def log_prior(self, kinds: Sequence[Kind]) -> float:
        """A Polya urn: a family that one cluster uses is likelier in the others."""
        total = 0.0
        if len(self.margins) > 1:
            plain, flexible = self.margins[0], (1 - T.normal) / (len(self.margins) - 1)
            used = Counter(name for kind in kinds for name in kind[:2])
            total += _urn([(T.normal if m == plain else flexible, n) for m, n in used.items()])
        if len(self.copulas) > 1:
            mass = {c: T.gauss if c[0] == "gaussian" else 1.0 for c in self.copulas}
            whole = sum(mass.values())
            taken = Counter((kind.copula, kind.reflected) for kind in kinds)
            total += _urn([(mass[c] / whole, n) for c, n in taken.items()])
        return total


def _urn(draws: list[tuple[float, int]]) -> float:
    """The probability of a sequence, from each drawn option's base share and count."""
    strength = T.urn
    total = math.lgamma(strength) - math.lgamma(strength + sum(count for _, count in draws))
    return total + sum(math.lgamma(strength * p + n) - math.lgamma(strength * p) for p, n in draws)


@cache
def slot_table(kind: Kind) -> np.ndarray:
    """For each of a cluster's slots: whether it is free, and a shape's prior mean and sd."""
    table = np.zeros((CLUSTER_WIDTH, 3))
    table[LOGIT, 0] = 1
    for column in range(2):
        family, margin = kind.margin(column), table[margin_slots(column)]
        margin[:SHAPE, 0] = family.adjustable
        for slot, prior in enumerate(family.shape_priors, SHAPE):
            margin[slot] = 1, *prior
    copula = kind.oriented().family
    table[DEPENDENCE, 0] = copula.tau_cap > 0
    for slot, prior in enumerate(copula.shape_priors, DEPENDENCE + 1):
        table[slot] = 1, *prior
    return table


@inlined
def _student(square: float, size: int, df: float, scale: float) -> tuple[float, float]:
    """A spherical Student t's log-density at a squared distance, and its precision there."""
    width = df * scale * scale
    constant = math.lgamma((df + size) / 2) - math.lgamma(df / 2)
    constant -= size / 2 * math.log(math.pi * width)
    return constant - (df + size) / 2 * math.log1p(square / width), (df + size) / (width + square)


@inlined
def _logit_beta(x: float, a: float, b: float) -> tuple[float, float, float]:
    """The log-density of the logit of a Beta variable, its slope, and minus its curvature."""
    share = 1.0 / (1.0 + math.exp(-x))
    value = a * x - (a + b) * math.log1p(math.exp(x))
    value += math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return value, a - (a + b) * share, (a + b) * share * (1.0 - share)


@compiled
def add_log_prior(
    theta: np.ndarray,
    table: np.ndarray,
    place: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
    H: np.ndarray,
) -> float:
    """The log prior. Adds its gradient and a positive curvature, for theta[i] at place[i] >= 0."""
    clusters = len(theta) // CLUSTER_WIDTH
    total = 0.0
    for i in range(len(theta)):
        x, slot = theta[i], i % CLUSTER_WIDTH
        if i == len(theta) - 1:
            value, slope, curvature = _logit_beta(x, H[5], H[6])
        elif table[i, 0] == 0:
            continue
        elif table[i, 2] > 0:
            standard = (x - table[i, 1]) / table[i, 2]
            value = -0.5 * (standard * standard + LOG_2PI) - math.log(table[i, 2])
            slope, curvature = -standard / table[i, 2], 1.0 / (table[i, 2] * table[i, 2])
        elif slot == LOGIT:  # independent Gamma variables, normalised, are Dirichlet
            curvature = math.exp(x)
            value, slope = H[0] * x - curvature - math.lgamma(H[0]), H[0] - curvature
        elif slot == DEPENDENCE:  # Beta on (tau / cap + 1) / 2
            value, slope, curvature = _logit_beta(2.0 * x, H[1], H[1])
            value, slope, curvature = value + math.log(2.0), 2.0 * slope, 4.0 * curvature
        elif (slot - MARGIN) % MARGIN_WIDTH == LOCATION:
            value, curvature = _student(x * x, 1, 3.0, H[2])
            slope = -curvature * x
        else:
            continue
        total += value
        if place[i] >= 0:
            gradient[place[i]] += slope
            information[place[i], place[i]] += curvature

    # A column's log scales are pooled: their mean has a broad prior, and their differences a
    # heavy-tailed one, which draws similar scales together and lets very different ones be.
    for first in range(MARGIN + LOG_SCALE, DEPENDENCE, MARGIN_WIDTH):
        if table[first, 0] == 0:
            continue
        mean = square = 0.0
        for i in range(first, len(theta), CLUSTER_WIDTH):
            mean += theta[i] / clusters
        for i in range(first, len(theta), CLUSTER_WIDTH):
            square += (theta[i] - mean) * (theta[i] - mean)
        offset = mean + 0.5
        common, common_precision = _student(offset * offset, 1, 4.0, 0.7)
        apart, precision = _student(square, clusters - 1, H[3], H[4])
        total += common + apart - 0.5 * math.log(clusters)
        for i in range(first, len(theta), CLUSTER_WIDTH):
            if place[i] < 0:
                continue
            gradient[place[i]] -= (
                precision * (theta[i] - mean) + common_precision * offset / clusters
            )
            information[place[i], place[i]] += precision
            for j in range(first, i + 1, CLUSTER_WIDTH):
                if place[j] >= 0:
                    information[place[i], place[j]] += (
                        common_precision / clusters - precision
                    ) / clusters
    return total
