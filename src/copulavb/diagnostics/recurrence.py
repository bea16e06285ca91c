"""How often an event recurs, when successive rows in it count as one occurrence."""

from collections.abc import Sequence

import numpy as np

FEWEST_RUNS = 10  # Fewer say too little about their length.
_SHARES = (0.5, 0.2, 0.1, 0.03, 0.01, 0.003, 0.001)

RunLengths = list[tuple[float, float]]  # shares of rows, rarest first, each with its runs' length


def count_runs(hits: np.ndarray, lengths: Sequence[int] | None = None) -> int:
    """The number of unbroken runs of true rows. A new sequence starts a new run."""
    before = np.r_[False, hits[:-1]]
    before[np.cumsum(lengths or [], dtype=int)[:-1]] = False
    return int((hits & ~before).sum())


def run_lengths(column: np.ndarray, lengths: Sequence[int] | None = None) -> RunLengths:
    """How long a column stays above ever higher levels, as far as it has enough runs to tell."""
    found: dict[float, float] = {}
    for level in np.nanquantile(column, 1 - np.array(_SHARES)):
        # Ties at the highest value, such as dry days among the lowest, are an extreme too.
        hits = column > level if level < np.nanmax(column) else column == level
        if (runs := count_runs(hits, lengths)) >= FEWEST_RUNS:
            found[float(hits.mean())] = float(hits.sum() / runs)
    return sorted(found.items())


def run_length_at(probability: float, known: Sequence[RunLengths]) -> float | None:
    """The usual length of runs that are this rare, over the columns whose runs are known."""
    rarity = np.log(max(probability, 1e-300))
    each = [
        np.interp(rarity, np.log([s for s, _ in runs]), [n for _, n in runs])
        for runs in known
        if runs
    ]
    return float(np.mean(each)) if each else None


def return_period(probability: float, rows_per_year: float, run_length: float = 1) -> float:
    """The mean number of years from the start of one run to the start of the next."""
    return run_length / (probability * rows_per_year) if probability > 0 else np.inf
