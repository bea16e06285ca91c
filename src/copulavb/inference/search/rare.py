"""A cluster that is too rare for a sample, sought among the rows that a fit expects least."""

from dataclasses import replace

import numpy as np

from copulavb.inference.search.modes import HOPELESS, Mode
from copulavb.inference.search.moves import Moves, Start
from copulavb.model.mixture import log_add
from copulavb.numerics.sweeps import REST

_ODDEST = 0.004  # of the rows
_CLUMPS = 5
_DISTINCT = 0.8  # a group's mean share of its own rows


def distinct(mode: Mode) -> bool:
    """Whether its last cluster stands apart, and does not just mend another's tail."""
    own = mode.shares[-2] * mode.problem.rows.weights
    return bool(own @ mode.shares[-2] >= _DISTINCT * own.sum())


def birth(mode: Mode, rng: np.random.Generator) -> Start | None:
    """The fit with a new cluster at a clump of those rows, if that promises a clear gain.

    They need not be in the background: a heavy tail may have stretched to take them.
    """
    problem, strayness = mode.problem, mode.shares[-1]
    count = int(_ODDEST * len(strayness))
    oddest = np.sort(np.argpartition(-strayness, count)[:count])
    rows = problem.rows.take(oddest)
    expected = rows.extras[REST] + np.log(problem.stray(mode.fit.theta) / strayness[oddest])
    clumps = Moves(replace(problem, rows=rows, memory=False), 6, rng).fresh(_CLUMPS)[0]
    mixture = problem.mixture(clumps.form, clumps.theta)
    weights = mixture.weights * rows.total / problem.rows.total
    odds = mixture.log_densities(rows.cells) + np.log(weights)[:, None] - expected
    gains = log_add(odds, np.zeros(1)) @ rows.weights - mixture.weights * rows.total
    # The clump's own rows are known surely, which those of a misfitted tail are not.
    sure = (odds > np.log(10)) @ rows.weights > mixture.weights * rows.total / 2
    if (gains * sure)[best := (gains * sure).argmax()] < HOPELESS * mixture.clusters[
        best
    ].columns * 2:
        return None
    kept = range(mode.count)
    return Moves(problem, 1, rng).joined(mode.fit, kept, [mixture.clusters[best]], weights[[best]])
