"""Columns that other columns determine: a copy, a sum, or the last of shares that make a whole."""

from collections.abc import Sequence

import numpy as np

from copulavb.model.column import Column

_MOST_ROWS = 5000
_EXACT, _SMALL = (
    1e-6,
    0.1,
)  # residuals, in standard deviations: none, and small enough to be rounding


def redundant(columns: Sequence[Column], X: np.ndarray) -> dict[int, list[int]]:
    """Each such column, with the earlier ones that it is a linear function of, up to rounding."""
    X = X[:: len(X) // _MOST_ROWS + 1]
    X = np.column_stack(list(map(Column.tame, columns, X.T)))
    X = X[~np.isnan(X).any(axis=1)]
    if len(X) < len(columns) + 10:
        return {}
    sizes = np.abs(X).max(axis=0) + 1e-300
    X = X / sizes - (X / sizes).mean(axis=0)
    spreads = X.std(axis=0) + 1e-300
    X, steps = X / spreads, np.array([column.grid.step for column in columns]) / sizes / spreads
    root, kept, found = np.linalg.qr(X, mode="r"), [0], {}
    for j in range(1, len(columns)):
        slopes = np.linalg.lstsq(root[:, kept], root[:, j])[0]
        residual = np.linalg.norm(root[:, kept] @ slopes - root[:, j]) / np.sqrt(len(X) - len(kept))
        rounding = np.sqrt((steps[j] ** 2 + np.sum((slopes * steps[kept]) ** 2)) / 12)
        sources = [
            i for i, slope in zip(kept, slopes, strict=True) if abs(slope) > max(residual, _EXACT)
        ]
        if sources and residual < min(_EXACT + 1.3 * rounding, _SMALL):
            found[j] = sources
        else:
            kept.append(j)
    return found
