"""New places to start from: some of a fit's clusters replaced by fresh ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copulavb.component import Kind, margin_slots
from copulavb.inference.objective import Kinds, Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.priors import CONCENTRATION
from copulavb.inference.starts import (
    COVARIANCE,
    MEANS,
    VARIANCES,
    WEIGHT,
    gaussian_starts,
    merged_starts,
)
from copulavb.margins.johnson_su import JOHNSON_SU
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE, LOCATION, LOG_SCALE, LOGIT, SHAPE


class Start(NamedTuple):
    kinds: Kinds
    theta: np.ndarray
    new: tuple[int, ...]  # the clusters whose families are not chosen yet


def fresh(problem: Problem, count: int, tries: int, rng: np.random.Generator) -> list[Start]:
    """Starts that owe nothing to an earlier fit."""
    y, nothing = problem.rows.y[:, problem.rows.reachable], np.empty((0, CLUSTER_WIDTH))
    mixtures = gaussian_starts(y, count, tries, 4, rng)
    if count > 1:
        mixtures += merged_starts(y, count, tries // 4 + 1, rng)
    return [_assemble(problem, (), nothing, gaussians, 1.0, -3.0) for gaussians in mixtures]


def regrouped(
    problem: Problem,
    fit: Fit,
    shares: np.ndarray,
    old: Sequence[int],
    count: int,
    rng: np.random.Generator,
) -> list[Start]:
    """Starts in which `count` new clusters take the rows of the `old` ones.

    That is a split, a merge or a removal; with no old clusters, a birth from the background.
    """
    kept = [k for k in range(len(fit.kinds)) if k not in old]
    kinds = tuple(fit.kinds[k] for k in kept)
    parameters = fit.theta[:-1].reshape(-1, CLUSTER_WIDTH)[kept]
    parameters[:, LOGIT] = np.log(problem.weights(fit.theta)[0][kept])
    if count == 0:
        return [_assemble(problem, kinds, parameters, np.empty((0, 6)), 0.0, fit.theta[-1])]
    share = shares[list(old) or [-1]].sum(axis=0)
    y = problem.rows.y[:, (rng.random(len(share)) < share) & problem.rows.reachable]
    if y.shape[1] < 4 * count:
        return []
    weight = y.shape[1] / len(share)
    return [
        _assemble(problem, kinds, parameters, gaussians, weight, fit.theta[-1])
        for gaussians in gaussian_starts(y, count, 6, count, rng)
    ]


def _assemble(
    problem: Problem,
    kinds: Kinds,
    kept: np.ndarray,
    gaussians: np.ndarray,
    weight: float,
    stray_logit: float,
) -> Start:
    """Add clusters shaped like the Gaussians, in families loose enough to bend to the rows."""
    margins = problem.choices.margins
    margin = JOHNSON_SU.name if len(margins) > 1 else margins[0]
    kind = Kind(margin, margin, *problem.choices.copulas[0])
    new = np.zeros((len(gaussians), CLUSTER_WIDTH))
    new[:, LOGIT] = np.log(weight * gaussians[:, WEIGHT])
    scales = np.sqrt(gaussians[:, VARIANCES])
    for column in range(2):
        if kind.margin(column).adjustable:
            own = new[:, margin_slots(column)]
            own[:, LOCATION] = gaussians[:, MEANS][:, column]
            own[:, LOG_SCALE] = np.log(scales[:, column])
            own[:, SHAPE:] = kind.margin(column).start(0.0)
    tau = 2 / np.pi * np.arcsin(gaussians[:, COVARIANCE] / scales.prod(axis=1))
    new[:, DEPENDENCE] = np.arctanh(tau)
    parameters = np.concatenate([kept, new])
    # Only the prior sees the logits' common level, so start at the level that it favours.
    parameters[:, LOGIT] += np.log(CONCENTRATION / np.exp(parameters[:, LOGIT]).mean())
    return Start(
        kinds + (kind,) * len(new),
        np.append(parameters, stray_logit),
        tuple(range(len(kept), len(parameters))),
    )
