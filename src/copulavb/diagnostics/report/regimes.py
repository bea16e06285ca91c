"""What a report says of a series' regimes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from copulavb.diagnostics.rows import Lengths, Model, as_input, sequence_numbers
from copulavb.diagnostics.spells import spells_of

_RECENT = 5_000  # rows: the chain has long forgotten earlier ones


@dataclass(frozen=True, eq=False)
class Regimes:
    spells: pd.DataFrame
    stays: np.ndarray  # the mean number of rows in a spell, by the model
    now: np.ndarray  # the regimes' probabilities at the last row
    next: np.ndarray

    @property
    def present(self) -> int:
        return int(self.now.argmax())

    def of(self, regime: int) -> pd.DataFrame:
        """Its spells, the longest first."""
        own = self.spells[self.spells["regime"] == regime]
        return own.sort_values("rows", ascending=False, kind="stable")


def describe_regimes(
    model: Model, rows: np.ndarray, labels: pd.Series, times: pd.Index, lengths: Lengths
) -> Regimes:
    sequences = sequence_numbers(lengths, len(rows))
    now = model.filter(as_input(model, rows[sequences == sequences[-1]][-_RECENT:]))[-1]
    stays = 1 / np.maximum(1 - np.diag(model.transmat_), 1e-12)
    return Regimes(spells_of(labels, times, lengths), stays, now, now @ model.transmat_)
