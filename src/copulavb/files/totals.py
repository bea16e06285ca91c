"""Rows that sum up other rows."""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_COINCIDENCE = 3e-4  # A match counts if it is less likely than this by accident.
_BLOCK = 2048
_FOOT_ROWS = 8
_TOTAL = "(grand |sub-?)?totals?|sum|summe|合计"
_STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    _TOTAL: np.sum,
    r"mean|average|avg|mittel(wert)?|平均值?": np.mean,
    r"median": np.median,
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"sd|std|std\.? ?dev|standard deviation": partial(np.std, ddof=1),
    r"count": len,
}


def find_totals(values: np.ndarray, cells: pa.Table) -> np.ndarray:
    """Which rows are the sum of the run above them, of the run below, or of all the others.

    The match must be too close to be an accident, unless a label vouches for it.
    """
    known = [np.sort(column[np.isfinite(column)]) for column in values.T]
    steps = np.array([np.diff(np.unique(column)).min(initial=np.inf) for column in known])
    runner_up = np.array([np.sort(abs(column))[-2:].min(initial=np.inf) for column in known])

    def sums(rows: np.ndarray, runs: np.ndarray) -> np.ndarray:
        """`runs` holds each run's sums, and then how many numbers other than 0 went into them."""
        expected, terms = np.hsplit(runs, 2)
        miss, size = abs(values[rows] - expected), abs(values[rows])
        agree = (terms > 1) & (size > 0) & (miss <= steps * np.sqrt(terms.clip(1)) + 1e-3 * size)
        found = np.flatnonzero(2 * agree.sum(axis=1) >= (size > 0).sum(axis=1).clip(1))
        rows, miss, agree = rows[found], miss[found], agree[found]
        # Any row might have matched, unless this one towers over all others.
        chance = np.where((agree & (size[found] > 2 * runner_up)).any(axis=1), 1.0, len(values))
        for j in range(len(known) if len(found) else 0):
            close = _chance(known[j], values[rows, j], miss[:, j], steps[j])
            chance *= np.where(agree[:, j], close, 2)  # Passing over a column is another try.
        return rows[(chance < _COINCIDENCE) | labelled[rows]]

    labelled = np.zeros(len(values), dtype=bool)
    for column in cells.columns:
        labelled |= pc.match_substring_regex(column, f"(?i)(^| )({_TOTAL})($|[ :])").to_numpy()
    totals = np.isin(np.arange(len(values)), _labelled_foot(values, cells, steps))
    labelled &= labelled.mean() < 1 / 3  # Any more, and it is a name.
    terms = np.nan_to_num(np.hstack([values, abs(values) > 0]))
    # Subtotals close their groups or open them, and a grand total may stand before the first.
    for order in np.s_[:], np.s_[::-1], np.s_[1:], np.s_[-2::-1]:
        totals[_closing_rows(np.flatnonzero(~totals)[order], terms, sums)] = True
    everything = terms[~totals].sum(axis=0)
    for rows in np.array_split(np.flatnonzero(~totals), len(values) // _BLOCK + 1):
        totals[sums(rows, everything - terms[rows])] = True
    return totals


def _closing_rows(rows: np.ndarray, terms: np.ndarray, sums: Callable[..., Any]) -> list[int]:
    """Rows that sum the run since the last such row, or, straight after one, several runs."""
    above = np.empty_like(terms)
    above[rows] = np.cumsum(terms[rows], axis=0) - terms[rows]
    found, starts, hits = [], np.zeros_like(terms[:1]), np.empty(0)
    while len(block := rows[:_BLOCK]):
        if len(hits):
            hits = sums(block[:1].repeat(len(starts)), above[block[0]] - starts)
        hits = hits if len(hits) else sums(block, above[block] - starts[-1])
        if len(hits):
            found.append(hits[0])
            starts = np.vstack([starts, above[hits[0]]]) + terms[hits[0]]
        rows = rows[np.argmax(block == hits[0]) + 1 if len(hits) else _BLOCK :]
    return found


def _chance(known: np.ndarray, values: np.ndarray, miss: np.ndarray, step: float) -> Any:
    """How often a column's cells come that close to such values, judged by their two nearest."""
    if len(known) < 4 or np.isinf(step):
        return 1
    places = np.searchsorted(known, values).clip(2, len(known) - 2)[:, None] + np.arange(-2, 2)
    reach = np.sort(abs(known[places] - values[:, None]))[:, 2]
    near = np.searchsorted(known, values + reach, "right") - np.searchsorted(known, values - reach)
    return np.minimum(near.clip(3) / len(known) * (2 * miss + step) / (2 * reach + step), 1)


def _labelled_foot(values: np.ndarray, cells: pa.Table, steps: np.ndarray) -> list[int]:
    """The last rows that name a statistic and hold it. A label that recurs is a grade."""
    found: list[int] = []
    for row in range(max(len(values) - _FOOT_ROWS, 4), len(values)):
        for column, (label, statistic) in product(cells.columns, _STATISTICS.items()):
            named = re.fullmatch(rf"\s*({label})[.:]?\s*", column[row].as_py(), re.IGNORECASE)
            if named and pc.sum(pc.equal(column, column[row])).as_py() == 1:
                above = [c[np.isfinite(c)] for c in values[: min(found, default=row)].T]
                truth = np.array([statistic(c) if len(c) > 1 else np.nan for c in above])
                agree = abs(values[row] - truth) <= steps + 1e-3 * abs(truth)
                # A total may cover rows that were filtered out.
                beyond = abs(values[row]) > [abs(c).max(initial=0) for c in above]
                holds = agree.any() and agree[np.isfinite(values[row])].all()
                found += [row] * bool(holds or (statistic is np.sum and (agree | beyond).any()))
    return found
