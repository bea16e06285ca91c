"""Columns that other columns determine: a copy, a sum, or the last of shares that make a whole."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from copulavb.inference.limits import HANDFUL
from copulavb.model.column import Cells, Column
from copulavb.numerics.links import ELLIPTICAL_TAU_CAP

_NOISE = 1.5 * np.cos(np.pi / 2 * ELLIPTICAL_TAU_CAP)  # the prior keeps a fit a little off the cap
_EXACT, _SMALL = 1e-6, 0.1  # residuals in standard deviations: none, and as small as rounding


def redundant(columns: Sequence[Column], X: np.ndarray) -> dict[int, list[int]]:
    """Each such column, with the earlier ones that it follows from.

    It is a linear function of them, up to rounding, or it ranks the rows as one of them does.
    `X` has no gaps.
    """
    if len(X) < len(columns) + HANDFUL:
        return {}
    scores = ndtri(rankdata(X, axis=0) / (len(X) + 1))
    scores -= scores.mean(axis=0)
    scores /= np.linalg.norm(scores, axis=0) + 1e-300
    sizes = np.abs(X).max(axis=0) + 1e-300
    X = X / sizes - (X / sizes).mean(axis=0)
    spreads = X.std(axis=0) + 1e-300
    X, steps = X / spreads, np.array([column.grid.step for column in columns]) / sizes / spreads
    root, kept, found = np.asarray(np.linalg.qr(X, mode="r")), [0], {}
    for j in range(1, len(columns)):
        slopes = np.linalg.lstsq(root[:, kept], root[:, j])[0]
        residual = np.linalg.norm(root[:, kept] @ slopes - root[:, j]) / np.sqrt(len(X) - len(kept))
        rounding = np.sqrt((steps[j] ** 2 + np.sum((slopes * steps[kept]) ** 2)) / 12)
        sources = [
            i for i, slope in zip(kept, slopes, strict=True) if abs(slope) > max(residual, _EXACT)
        ]
        if sources and residual < min(_EXACT + 1.3 * rounding, _SMALL):
            found[j] = sources
        elif twins := [i for i in kept if 1 - (scores[:, i] @ scores[:, j]) ** 2 < _NOISE**2]:
            found[j] = twins[:1]
        else:
            kept.append(j)
    return found


def loosen(
    cells: Cells, derived: Iterable[int], labels: np.ndarray, rng: np.random.Generator
) -> None:
    """Add to these columns the noise that a copula at its cap expects.

    Without it, a fit would narrow every margin to make up for the noise that it does not find.
    """
    for j in derived:
        low, high = cells.values[0, j], cells.values[-1, j]
        heaped, known = (np.isinf(low) != np.isinf(high)).any(), np.isfinite(low)
        for k in np.unique(labels[known]):
            own = labels == k
            spread = 1.0 if heaped else low[own & known].std()  # a heap hides a cluster's own
            cells.values[:, j, own] += _NOISE * spread * rng.standard_normal(own.sum())
