"""A cluster that is too rare for a sample, sought among the rows that a fit expects least."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from copulavb.inference.limits import CLEAR_LEAD, HANDFUL, SURE_SHARE
from copulavb.inference.search.modes import Mode
from copulavb.inference.search.moves import Moves, Start
from copulavb.model.mixture import log_add
from copulavb.numerics.sweeps import REST

_ODDEST = 0.004  # of the rows
_CLUMPS = 5


def distinct(shares: np.ndarray, weights: np.ndarray) -> bool:
    """Whether a cluster with these shares stands apart, and does not just mend another's tail."""
    return bool(weights @ shares**2 >= SURE_SHARE * (weights @ shares))


def birth(mode: Mode, rng: np.random.Generator) -> Start | None:
    """The fit with a new cluster at a clump of those rows, if that promises a clear gain.

    They may be the background's, or a heavy tail may have stretched to take them.
    """
    strays, odd = int((mode.shares[-1] > 0.5).sum()), int(_ODDEST * len(mode.labels))
    start = _at_clump(mode, strays, 1, rng) if strays > HANDFUL else None
    return start or _at_clump(mode, odd, _CLUMPS, rng)


def _at_clump(mode: Mode, count: int, most: int, rng: np.random.Generator) -> Start | None:
    """The best of `most` clumps among the `count` oddest rows."""
    problem, strayness = mode.problem, mode.shares[-1]
    oddest = np.sort(np.argpartition(-strayness, count - 1)[:count])
    rows = problem.rows.take(oddest)
    expected = rows.extras[REST] + np.log(problem.stray(mode.fit.theta) / strayness[oddest])
    clumps = Moves(replace(problem, rows=rows, memory=False), 6, rng).fresh(most)[0]
    mixture = problem.mixture(clumps.form, clumps.theta)
    weights = mixture.weights * rows.total / problem.rows.total
    odds = mixture.log_densities(rows.cells) + np.log(weights)[:, None] - expected
    gains = log_add(odds, np.zeros(1)) @ rows.weights - mixture.weights * rows.total
    # The clump's own rows are known surely, which those of a misfitted tail are not.
    sure = (expit(odds) > SURE_SHARE) @ rows.weights > mixture.weights * rows.total / 2
    best = (gains := gains * sure).argmax()
    if gains[best] < 2 * CLEAR_LEAD * mixture.clusters[best].columns:
        return None
    kept = range(mode.count)
    return Moves(problem, 1, rng).joined(mode.fit, kept, [mixture.clusters[best]], weights[[best]])
