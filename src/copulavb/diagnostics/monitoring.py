"""Whether new rows still come from the model."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from copulavb.defaults import ANOMALY_RATE
from copulavb.diagnostics.counts import beyond, blocks, observed_share, tail_cuts
from copulavb.diagnostics.extremes import tail_event
from copulavb.diagnostics.labelling import judged_rows, label_rows
from copulavb.diagnostics.rows import (
    Column,
    Model,
    column_names,
    is_chain,
    model_rows,
    position,
    simulate,
    subsample,
)

_ROWS = 20_000
_FALSE_ALARMS = 0.01
_TOO_MANY = 2  # times the stated rate of anomalies
_SHARES = np.array([0.5, 0.1])  # of the model's rows, beyond the cuts that are checked
_NOTABLE = 0.1  # of all rows, on the wrong side of a cut


@dataclass(frozen=True, eq=False)
class Drift:
    rows: int  # that could be judged: they have the target, or without one, any cell
    flagged: int
    rate: float  # the share that the model would have flagged of its own rows
    too_many: bool  # whether the flags are surely more than twice that
    shifts: pd.DataFrame  # for each column that moved: tail, threshold, expected, observed
    target: str | None = None

    @property
    def drifted(self) -> bool:
        return self.too_many or len(self.shifts) > 0


def drift(
    model: Model,
    X: Any,
    labels: pd.DataFrame | None = None,
    anomaly_rate: float = ANOMALY_RATE,
    target: Column | None = None,
) -> Drift:
    """Look for too many anomalies, and for columns that have moved.

    `labels` are those of `label_rows`. If they judge a `target`, the columns are free to move, and
    only the rows that have it count.
    """
    rows = model_rows(model, X)
    if labels is None:
        labels = label_rows(model, rows, anomaly_rate=anomaly_rate, target=target)
    target = labels.attrs.get("target") if target is None else target
    judged = judged_rows(model, rows, target)
    flags = labels["anomaly"].to_numpy()
    block = blocks(rows, is_chain(model))
    fewest = observed_share(flags, judged, block, 1 - _FALSE_ALARMS)[1]
    # Wilson's interval is too bold where the count is tiny.
    too_many = flags.sum() > 2 and fewest > _TOO_MANY * anomaly_rate
    some = subsample(np.arange(len(rows)), _ROWS)
    shifts = [] if "expected" in labels else _shifts(model, rows[some], block[some])
    table = pd.DataFrame(shifts, columns=["column", "tail", "threshold", "expected", "observed"])
    name = None if target is None else column_names(model)[position(model, target)]
    return Drift(int(judged.sum()), int(flags.sum()), anomaly_rate, bool(too_many), table, name)


def _shifts(model: Model, rows: np.ndarray, block: np.ndarray) -> list[tuple[Any, ...]]:
    """For each column, the tail that has gained the most rows, if neither chance nor doubt about
    the model can explain them."""
    simulated, memory, shifts = simulate(model, _ROWS).rows, _memory(model), []
    level = 1 - _FALSE_ALARMS / (rows.shape[1] * len(_SHARES))
    for j, name in enumerate(column_names(model)):
        seen, gains = ~np.isnan(rows[:, j]), []
        for tail, share in product(("lower", "upper"), _SHARES):
            cut = float(tail_cuts(simulated[:, j], np.array([share]), tail)[0])
            expected = beyond(simulated[:, j], cut, tail).mean()
            hits = beyond(rows[:, j], cut, tail)
            observed, low, _ = observed_share(hits, seen, block, level, memory)
            if observed > expected + _NOTABLE and low > expected:
                gains.append((observed - expected, low, tail, cut, expected, observed))
        if gains:
            gain, low, tail, cut, expected, observed = max(gains)
            high = model.probability_interval(tail_event(j, cut, tail), level=level)[1]
            if gain > np.hypot(observed - low, high - expected):
                shifts.append((name, tail, cut, expected, observed))
    return sorted(shifts, key=lambda shift: shift[3] - shift[4])


def _memory(model: Model) -> float:
    """How many rows carry one row's information. A short stretch cannot show it."""
    memory = max(model.serial_dependence_, 1.0)
    if is_chain(model) and len(model.transmat_) > 1:
        persistence = np.sort(np.abs(np.linalg.eigvals(model.transmat_)))[-2]
        memory = max(memory, (1 + persistence) / max(1 - persistence, 1e-9))
    return float(memory)
