"""Whether the model's tails hold as many rows as the data's."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from copulavb.diagnostics.counts import beyond, clumping, tail_cuts
from copulavb.diagnostics.extremes import CORNERS

_LEVELS = np.array([0.05, 0.01, 0.001])
_FEWEST_ROWS = 3  # in a tail
_FALSE_ALARMS = 0.05  # the chance that a true model misses any of the checks
_NOTABLE = 1.5  # a ratio of counts

Event = list[tuple[int, float, str]]  # columns that are each beyond a threshold, in a tail


def check_tails(
    rows: np.ndarray, simulated: np.ndarray, pairs: Sequence[Sequence[int]], block: np.ndarray
) -> pd.DataFrame:
    """A row for each tail of each column and each corner of the pairs, the worst first."""
    rows, simulated, found = np.asfortranarray(rows), np.asfortranarray(simulated), []
    seen = ~np.isnan(rows)
    for event in _events(rows, pairs):
        columns, thresholds, tails = zip(*event, strict=True)
        given = seen[:, columns].all(axis=1)
        real, fake = (
            np.logical_and.reduce([beyond(table[:, j], cut, tail) for j, cut, tail in event])
            for table in (rows, simulated)
        )
        # Of the hits in either table, each is real by this chance if the model is right.
        chance = given.sum() / (given.sum() + len(simulated))
        hits, others = np.array([real.sum(), fake.sum()]) / clumping(real, given, block)
        many = special.betainc(hits, others + 1, chance) if hits else 1.0
        few = special.betainc(others, hits + 1, 1 - chance) if others else 1.0
        expected = fake.mean() * given.sum()
        found.append((columns, tails, thresholds, real.sum(), expected, min(2 * many, 2 * few, 1)))
    names = ["columns", "tails", "thresholds", "observed", "expected", "p_value"]
    table = pd.DataFrame(found, columns=names).sort_values("p_value", ignore_index=True)
    counts = table[["observed", "expected"]]
    notable = counts.max(axis=1) > _NOTABLE * counts.min(axis=1)
    return table.assign(miss=notable & (table["p_value"] * len(table) < _FALSE_ALARMS))


def _events(rows: np.ndarray, pairs: Sequence[Sequence[int]]) -> Iterator[Event]:
    levels = np.unique(np.maximum(_LEVELS, _FEWEST_ROWS / len(rows)))[::-1]
    present = np.flatnonzero(~np.isnan(rows).all(axis=0)).tolist()
    cuts = {
        (j, tail): tail_cuts(rows[:, j], levels, tail).tolist()
        for j, tail in product(present, ("lower", "upper"))
    }
    for (j, tail), own in cuts.items():
        yield from ([(j, cut, tail)] for cut in dict.fromkeys(own))
    for (i, j), (first, second) in product(pairs, CORNERS):
        for a, b in dict.fromkeys(zip(cuts[i, first][:2], cuts[j, second][:2], strict=True)):
            yield [(i, a, first), (j, b, second)]
