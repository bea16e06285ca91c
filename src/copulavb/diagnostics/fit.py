"""Whether the model describes the rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from copulavb.diagnostics.extremes import cuts_between
from copulavb.diagnostics.rows import as_input, model_rows, simulate, subsample

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

_ROWS = 20_000
_DRAWS = 200_000
_ROWS_A_CELL = 10
_MOST_SIDE = 10


@dataclass(frozen=True)
class GoodnessOfFit:
    """Pearson's test on cells that each hold about as many rows."""

    rows: int
    cells: int
    statistic: float
    p_value: float
    misplaced: float  # the share of rows that the model would put in other cells
    misplaced_by_chance: float  # what that share would be, on average, if the model were true


def copula_sample(model: "CopulaVB", X: Any, random_state: int = 0) -> pd.DataFrame:
    """A cluster for each of up to 20,000 rows, and the row's u and v under its margins.

    The cluster is drawn from the row's memberships. Only then are u and v uniform under the
    model: taking the most probable cluster would cut off the tails that overlap.
    """
    rows = subsample(model_rows(model, X), _ROWS, random_state)
    ceilings = np.cumsum(model.mixture_.responsibilities(rows), axis=1)
    draws = np.random.default_rng([random_state, 1]).random((len(rows), 1))
    clusters = (ceilings < draws * ceilings[:, -1:]).sum(axis=1)
    uv = np.empty_like(rows)
    for k in np.unique(clusters):
        own = clusters == k
        uv[own] = model.copula_coordinates(as_input(model, rows[own]), cluster=int(k))
    return pd.DataFrame({"cluster": clusters, "u": uv[:, 0], "v": uv[:, 1]})


def flatness(model: "CopulaVB", X: Any, random_state: int = 0) -> pd.DataFrame:
    """Kolmogorov and Smirnov's distance of u and of v from uniform, and its p-value."""
    sample = copula_sample(model, X, random_state)
    tests = {name: stats.kstest(sample[name], "uniform") for name in "uv"}
    rows = {name: (test.statistic, test.pvalue) for name, test in tests.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["distance", "p_value"])


def goodness_of_fit(model: "CopulaVB", X: Any, random_state: int = 0) -> GoodnessOfFit:
    """Compare the counts of up to 20,000 rows with those of rows simulated from the model.

    Strips of the first column are each cut along the second. No degrees of freedom are taken
    off for the fit, so on the training rows the test errs towards accepting the model.
    """
    rows = subsample(model_rows(model, X), _ROWS, random_state)
    side = min(int(np.sqrt(len(rows) / _ROWS_A_CELL)), _MOST_SIDE)
    if side < 2:
        raise ValueError(f"the test needs {4 * _ROWS_A_CELL} rows, and there are {len(rows)}")
    simulated = simulate(model, _DRAWS, random_state)

    def split(real: np.ndarray, fake: np.ndarray, column: int) -> list[tuple[np.ndarray, ...]]:
        values = np.sort(real[:, column])
        cuts = np.unique(cuts_between(values, np.arange(1, side) / side))
        cuts = cuts[(values[0] < cuts) & (cuts < values[-1])]
        here, there = (np.searchsorted(cuts, part[:, column]) for part in (real, fake))
        return [(real[here == i], fake[there == i]) for i in np.unique(here)]

    cells = [cell for real, fake in split(rows, simulated, 0) for cell in split(real, fake, 1)]
    counts = np.array([[len(real), len(fake)] for real, fake in cells])
    test = stats.chi2_contingency(counts, correction=False)
    observed, expected = (counts / counts.sum(axis=0)).T
    noise = np.sqrt(2 / np.pi * expected * (1 - expected) * (1 / len(rows) + 1 / _DRAWS))
    return GoodnessOfFit(
        rows=len(rows),
        cells=len(cells),
        statistic=float(test.statistic),
        p_value=float(test.pvalue),
        misplaced=float(np.abs(observed - expected).sum() / 2),
        misplaced_by_chance=float(noise.sum() / 2),
    )
