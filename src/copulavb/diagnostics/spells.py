"""Stretches of a series: episodes of flagged rows, and spells in one regime."""

from typing import Any

import numpy as np
import pandas as pd

from copulavb.diagnostics.rows import Lengths, Model, memberships, model_rows, sequence_numbers


def episodes(
    labels: pd.DataFrame, times: Any = None, lengths: Lengths = None, gap: int = 5
) -> pd.DataFrame:
    """The anomalies of `label_rows`, joined where at most `gap` ordinary rows lie between them.

    Each episode is named after the column and direction that most of its flags give.
    """
    flagged = np.flatnonzero(labels["anomaly"].to_numpy())
    sequences = sequence_numbers(lengths, len(labels))[flagged]
    opens = (np.diff(flagged, prepend=-np.inf) > gap + 1) | (np.diff(sequences, prepend=-1) > 0)
    closes = np.roll(opens, -1)
    causes = labels.iloc[flagged][["off_column", "off_direction"]].assign(episode=opens.cumsum())
    votes = causes.groupby(list(causes), observed=True).size().reset_index(name="votes")
    cause = votes.sort_values(["episode", "votes"]).drop_duplicates("episode", keep="last")
    return _stretches(flagged[opens], flagged[closes], times, labels).assign(
        flagged=np.bincount(opens.cumsum())[1:],
        off_column=cause["off_column"].to_numpy(),
        off_direction=cause["off_direction"].to_numpy(),
    )


def regime_spells(model: Model, X: Any, times: Any = None, lengths: Lengths = None) -> pd.DataFrame:
    """Each unbroken stay in one regime, judged with hindsight: start, end, rows and regime."""
    regimes = memberships(model, model_rows(model, X), lengths).argmax(axis=1)
    return spells_of(pd.Series(regimes, X.index if hasattr(X, "iloc") else None), times, lengths)


def spells_of(regimes: pd.Series, times: Any = None, lengths: Lengths = None) -> pd.DataFrame:
    states = np.column_stack([regimes, sequence_numbers(lengths, len(regimes))])
    opens = np.diff(states, axis=0, prepend=-1).any(axis=1)
    first, last = np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))
    return _stretches(first, last, times, regimes).assign(regime=states[first, 0])


def row_times(times: Any, table: pd.DataFrame | pd.Series) -> pd.Index:
    """The times that were given, or else the table's index."""
    index = table.index if times is None else pd.Index(times)
    if len(index) != len(table):
        raise ValueError(f"There are {len(index)} times for {len(table)} rows.")
    return index


def _stretches(
    first: np.ndarray, last: np.ndarray, times: Any, table: pd.DataFrame | pd.Series
) -> pd.DataFrame:
    index = row_times(times, table)
    return pd.DataFrame({"start": index[first], "end": index[last], "rows": last - first + 1})
