"""Rows at the foot of a table that sum up the rows above them."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_FOOT_ROWS = 8
_FEWEST_ABOVE = 4
_STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    r"(grand |sub-?)?totals?|sum": np.sum,
    r"mean|average|avg": np.mean,
    r"median": np.median,
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"sd|std|std\.? ?dev|standard deviation": partial(np.std, ddof=1),
    r"count": len,
}


def find_totals(
    cells: pa.Table, columns: tuple[str, str], values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the summary rows, and of rows that only have a summary's label.

    A label is no proof, since "average" may be a grade: the numbers must bear it out.
    """
    x, y = np.isfinite(values).T
    foot = np.flatnonzero((x | y) & (np.cumsum(x & y) - (x & y) >= _FEWEST_ABOVE))[-_FOOT_ROWS:]
    named = {row: _named_statistic(cells, row) for row in foot}

    def of_rows_above(statistic: Callable[[np.ndarray], Any], start: int) -> np.ndarray:
        finite = (column[np.isfinite(column)] for column in values[:start].T)
        return np.array([statistic(column) if len(column) > 1 else np.nan for column in finite])

    def shows(row: int, statistic: Callable[[np.ndarray], Any], start: int) -> bool:
        expected = of_rows_above(statistic, start)
        return all(
            abs(value - truth) <= _rounding(cells[name][row].as_py()) + 1e-3 * abs(truth)
            for name, value, truth in zip(columns, values[row], expected, strict=True)
            if np.isfinite(value)
        )

    def is_sum(row: int, start: int) -> bool:
        sums = of_rows_above(np.sum, start)
        return bool(values[row].all() and np.allclose(values[row], sums, rtol=1e-9, atol=0))

    def borne_out(row: int) -> bool:
        statistic = named[row]
        if statistic is None:
            return False
        # A total may cover rows that were filtered out, or sum one column and average the other.
        largest = statistic is np.sum and (abs(values[row]) > of_rows_above(_reach, row)).any()
        return bool(largest) or shows(row, statistic, row)

    first = len(foot)
    with np.errstate(all="ignore"):
        for k, start in enumerate(foot):
            block = foot[k:]
            if all(
                named[row] or is_sum(row, start) or shows(row, np.mean, start)
                for row in block[::-1]
            ) and (borne_out(start) or any(is_sum(row, start) for row in block)):
                first = k
                break
    return foot[first:], np.array([row for row in foot[:first] if named[row]], dtype=int)


def _named_statistic(cells: pa.Table, row: int) -> Callable[[np.ndarray], Any] | None:
    """The statistic that a cell of the row names. A word that recurs in its column is a grade."""
    for column in cells.columns:
        cell = column[row]
        for label, statistic in _STATISTICS.items():
            if re.fullmatch(f"({label})[.:]?", cell.as_py().strip(), re.IGNORECASE) and (
                statistic is np.sum or pc.sum(pc.equal(column, cell)).as_py() == 1
            ):
                return statistic
    return None


def _reach(column: np.ndarray) -> float:
    return float(np.abs(column).max())


def _rounding(number: str) -> float:
    """Half a unit of the last digit written."""
    return float(f"0.5e{Decimal(number).as_tuple().exponent}")
