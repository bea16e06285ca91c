"""Whether the model describes the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from copulavb.diagnostics.counts import blocks, tail_cuts
from copulavb.diagnostics.dependence import complete_pair, linked_pairs
from copulavb.diagnostics.rows import (
    Column,
    Lengths,
    Model,
    as_input,
    column_names,
    excerpt,
    is_chain,
    model_rows,
    position,
    sequenced,
    simulate,
    subsample,
)
from copulavb.diagnostics.tails import check_tails
from copulavb.model.names import FIRST, SECOND

MISFIT = 0.01  # a p-value under this counts as one
_ROWS = 20_000
_DRAWS = (20_000, 100_000)  # ten for each row, within these limits
_ROWS_A_CELL = 10
_MOST_SIDE = 10
_MOST_PAIRS = 20


@dataclass(frozen=True, eq=False)
class GoodnessOfFit:
    """Pearson's test on cells that each hold about as many rows, and a check of the tails."""

    rows: int
    cells: int
    statistic: float
    p_value: float  # allowing for the number of `tests`
    misplaced: float  # the share of rows that the model would put in other cells
    misplaced_by_chance: float  # what that share would be, on average, if the model were true
    columns: tuple[int, ...]  # those that fit worst, which the figures above describe
    tests: int
    tails: pd.DataFrame

    @property
    def misfit(self) -> bool:
        return bool(self.p_value < MISFIT or self.tails["miss"].any())


class _GridTest(NamedTuple):
    rows: int
    cells: int
    statistic: float
    p_value: float
    misplaced: float
    misplaced_by_chance: float
    columns: tuple[int, ...]


def coordinates(
    model: Model, rows: np.ndarray, lengths: Lengths = None, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """A cluster for each of up to 20,000 rows, and its cells' percentiles under that cluster.

    The cluster is drawn from the row's memberships, and a tied value's place from its cell. Only
    then are they uniform under the model: the most probable cluster cuts off tails that overlap.
    """
    kept, lengths = excerpt(model, len(rows), _ROWS, lengths, seed)
    rows, rng = rows[kept], np.random.default_rng([seed, 1])
    # The margins are the best fit's, so the memberships must be too.
    shares = model.predict_proba(
        as_input(model, rows), **sequenced(model, lengths), consensus=False
    )
    ceilings = np.cumsum(shares, axis=1)
    clusters = (ceilings < rng.random((len(rows), 1)) * ceilings[:, -1:]).sum(axis=1)
    u = np.empty_like(rows)
    for k in np.unique(clusters).tolist():
        own = as_input(model, rows[clusters == k])
        u[clusters == k] = model.copula_coordinates(own, k, random_state=int(rng.integers(2**31)))
    return clusters, u


def copula_sample(
    model: Model,
    X: Any,
    random_state: int = 0,
    columns: Sequence[Column] = (FIRST, SECOND),
    sample_weight: Any = None,
) -> pd.DataFrame:
    """A drawn cluster for up to 20,000 rows, and two columns' u and v under its margins."""
    chosen = [position(model, column) for column in columns[: model.n_features_in_]]
    clusters, u = coordinates(model, model_rows(model, X, sample_weight), seed=random_state)
    return pd.DataFrame({"cluster": clusters} | dict(zip("uv", u[:, chosen].T, strict=False)))


def flatness(
    model: Model, X: Any, random_state: int = 0, sample_weight: Any = None
) -> pd.DataFrame:
    """For each column, Kolmogorov and Smirnov's distance from uniform, and its p-value.

    The index is u and v on two columns, and otherwise the columns' names.
    """
    table = distances_from_flat(
        model, coordinates(model, model_rows(model, X, sample_weight), seed=random_state)[1]
    )
    return table.set_axis(["u", "v"]) if len(table) == 2 else table


def distances_from_flat(model: Model, u: np.ndarray) -> pd.DataFrame:
    found = []
    for column in u.T:
        seen = column[~np.isnan(column)]
        distance = stats.kstest(seen, "uniform", method="asymp").statistic if len(seen) else 0.0
        found.append((distance, special.kolmogorov(distance * np.sqrt(len(seen) / _memory(model)))))
    return pd.DataFrame(found, column_names(model), ["distance", "p_value"])


def _memory(model: Model) -> float:
    return max(model.serial_dependence_, 1.0)


def goodness_of_fit(
    model: Model, X: Any, random_state: int = 0, sample_weight: Any = None
) -> GoodnessOfFit:
    """Compare the counts of up to 20,000 rows with those of rows simulated from the model.

    Each column is tested with its closest partner. No degrees of freedom are taken off for the
    fit, so on the training rows the test errs towards accepting the model.
    """
    rows = subsample(model_rows(model, X, sample_weight), _ROWS, random_state)
    pairs, covered = list[tuple[int, int]](), set[int]()
    for pair in linked_pairs(rows):
        if not covered.issuperset(pair) and len(pairs) < _MOST_PAIRS:
            pairs.append(pair)
            covered.update(pair)
    groups = [*pairs, *((j,) for j in range(rows.shape[1]) if j not in covered)]
    parts = {group: complete_pair(rows, group) for group in groups}
    if (most := max(map(len, parts.values()))) < 4 * _ROWS_A_CELL:
        raise ValueError(f"the test needs {4 * _ROWS_A_CELL} rows, and there are {most}")

    simulated = simulate(model, int(np.clip(10 * len(rows), *_DRAWS)), random_state).rows
    block = blocks(rows, is_chain(model))
    tests = [
        _grid_test(part, simulated[:, group], block[~np.isnan(rows[:, group]).any(axis=1)], group)
        for group, part in parts.items()
        if len(part) >= 4 * _ROWS_A_CELL
    ]
    worst = min(tests, key=lambda test: (test.p_value, -test.misplaced))
    worst = worst._replace(p_value=min(worst.p_value * len(tests), 1.0))
    return GoodnessOfFit(*worst, len(tests), check_tails(rows, simulated, pairs, block))


def _grid_test(
    real: np.ndarray, fake: np.ndarray, block: np.ndarray, columns: tuple[int, ...]
) -> _GridTest:
    """Strips of the first column are each cut along the second."""
    side = min(int(np.sqrt(len(real) / _ROWS_A_CELL)), _MOST_SIDE)
    here, there = np.zeros(len(real), dtype=int), np.zeros(len(fake), dtype=int)
    for x, y in zip(real.T, fake.T, strict=True):
        here, there = here * side, there * side
        for strip in np.unique(here):
            own, twin = here == strip, there == strip
            cuts = np.unique(tail_cuts(x[own], np.arange(1, side) / side))
            cuts = cuts[(x[own].min() < cuts) & (cuts < x[own].max())]
            here[own] += np.searchsorted(cuts, x[own])
            there[twin] += np.searchsorted(cuts, y[twin])
    cells, here = np.unique(here, return_inverse=True)
    counts = np.column_stack([np.bincount(here), np.bincount(there, minlength=side**2)[cells]])
    test = stats.chi2_contingency(counts, correction=False)
    observed, expected = (counts / counts.sum(axis=0)).T

    # Rao and Scott's correction: in a series, blocks of rows differ by more than chance.
    by_block = np.zeros((block.max() + 1, len(cells)))
    np.add.at(by_block, (block, here), 1)
    residuals = by_block - by_block.sum(axis=1, keepdims=True) * observed
    products = (residuals / counts[:, 0]) @ residuals.T
    total, cells_df = np.trace(products), max(test.dof, 1)
    clumped = max(total / cells_df, 1.0)
    # They also differ in few directions, which leaves fewer degrees of freedom.
    df = min(total**2 / (2 * np.sum(np.triu(products, 1) ** 2) + 1e-300), cells_df)
    statistic = test.statistic / clumped
    noise = np.sqrt(2 / np.pi * expected * (1 - expected) * (clumped / len(real) + 1 / len(fake)))
    return _GridTest(
        rows=len(real),
        cells=len(cells),
        statistic=float(statistic),
        p_value=float(special.chdtrc(df, statistic * df / cells_df)) if test.dof else 1.0,
        misplaced=float(np.abs(observed - expected).sum() / 2),
        misplaced_by_chance=float(noise.sum() / 2),
        columns=columns,
    )
