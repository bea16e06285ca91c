"""A data set as one sample a seed: rows to fit, rows held out, and what is known of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Sample:
    """One seed's data. `train`, `test`, `judged` and `screened` are indices into `rows`."""

    seed: int
    k: int  # the true number of clusters, or the one the tables use where there is none
    rows: np.ndarray
    train: np.ndarray  # all that a method sees
    test: np.ndarray  # for the held-out density
    judged: np.ndarray  # for the clustering: the training rows if synthetic, else the held-out
    screened: np.ndarray  # for anomalies: the held-out rows and any planted ones
    labels: np.ndarray | None
    anomalous: np.ndarray | None
    scenario: Any = None  # generated data: a `Scenario`, or a `Recorded` one
    units: np.ndarray | None = None  # real data: each row's unit of holding out and resampling
    case: str = ""  # in a suite of real cases: which one this is a fold or a repeat of
    part: str = ""  # and whether it is for "tuning" or "held-back"
    complete: np.ndarray | None = None  # where cells were hidden on purpose: the rows before that


@dataclass(frozen=True)
class Dataset:
    settings: Mapping[str, Any]
    columns: tuple[str, ...]
    samples: list[Sample]
