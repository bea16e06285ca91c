"""One column's distribution, given each row's other cells. All is in working units."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri, ndtri_exp

from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution, slices
from copulavb.model.queries.masses import Accuracy, masses
from copulavb.numerics.inverting import invert

_FARTHEST = 4.93  # the place of 1e30, where margins end
_LAST_STEP = 0.02  # of the tolerance: a miss that one secant step removes
_FINE, _ROUGH = Accuracy(0.005, 512), Accuracy(0.1, 32)  # of an answer, and of a first guess


def _tail(cells: Cells, column: int, y: np.ndarray, upper: np.ndarray | bool) -> Cells:
    values = cells.values[[0, -1]]
    values[:, column] = np.where(upper, y, -np.inf), np.where(upper, np.inf, y)
    return Cells.between(*values)


def _answers(
    ask: Callable[[Cells, np.ndarray], np.ndarray],
    cells: Cells,
    owners: np.ndarray,
    questions: np.ndarray,
) -> np.ndarray:
    """Ask each distinct question once. `owners` holds the row of cells that is given for each."""
    pairs, places = np.unique(owners + 1j * questions, return_inverse=True)
    owners, answers = pairs.real.astype(np.intp), np.empty(len(pairs))
    for part in slices(len(pairs)):
        answers[part] = ask(cells.take(owners[part]), pairs.imag[part])
    # A row's questions rise, so its answers do, whatever their numerical errors.
    return answers[np.lexsort((answers, owners))][places]


def cdf(
    distribution: Distribution, cells: Cells, column: int, owners: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """P(column < y), given each y's owner among the rows of cells."""

    def ask(given: Cells, y: np.ndarray) -> np.ndarray:
        below, above = (
            masses(distribution, _tail(given, column, y, up), _FINE).total for up in (False, True)
        )
        return expit(below - above)

    result, finite = (y > 0).astype(float), np.isfinite(y)
    result[finite] = _answers(ask, cells, owners[finite], y[finite])
    return result


def _solve(
    distribution: Distribution,
    given: Cells,
    column: int,
    targets: np.ndarray,
    start: tuple[np.ndarray, np.ndarray],
    accuracy: Accuracy,
) -> tuple[np.ndarray, np.ndarray]:
    """By secants, where the CDF has these normal scores, and its slopes there; `start` is a guess.

    A place t stands for the value sinh(sinh(t)), so that a few halvings cross any tail.
    """
    whole, upper = masses(distribution, given, accuracy).total, targets > 0
    places, slopes, misses = np.full(len(targets), np.nan), start[1].copy(), np.zeros(len(targets))

    def score(t: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tail = _tail(given.take(rows), column, np.sinh(np.sinh(t)), upper[rows])
        _, log_mass, error = masses(distribution, tail, accuracy)
        scores = ndtri_exp(np.minimum(log_mass - whole[rows], -1e-12))
        miss = np.where(upper[rows], -scores, scores) - targets[rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            secant = (miss - misses[rows]) / (t - places[rows])
        slopes[rows] = np.where((secant > 0) & (secant < np.inf), secant, slopes[rows])
        places[rows], misses[rows] = t, miss
        # Within the numerical error, or one last step from it, there is no more to find.
        near = np.abs(miss) < _LAST_STEP * accuracy.tolerance + error / (1 + np.abs(targets[rows]))
        return targets[rows] + np.where(near, 0.0, miss), slopes[rows]

    limit = np.full(len(targets), _FARTHEST)
    invert(score, targets, start[0], -limit, limit)
    return places - (misses / slopes).clip(-accuracy.tolerance, accuracy.tolerance), slopes


def quantile(
    distribution: Distribution, cells: Cells, column: int, owners: np.ndarray, p: np.ndarray
) -> np.ndarray:
    """The inverse of `cdf`."""
    first = replace(distribution, mixtures=distribution.mixtures[:1])

    def ask(given: Cells, targets: np.ndarray) -> np.ndarray:
        start = np.zeros(len(targets)), np.ones(len(targets))
        guess = _solve(first, given, column, targets, start, _ROUGH)
        return np.sinh(np.sinh(_solve(distribution, given, column, targets, guess, _FINE)[0]))

    return _answers(ask, cells, owners, ndtri(p))
