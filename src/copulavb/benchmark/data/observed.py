"""Data sets that are read from a file. Each seed holds out another fold of the rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from copulavb.benchmark.data.datasets import Dataset, Sample
from copulavb.files.reading import read_columns

# Blocks are pooled into at most this many units, which bounds the bootstrap's cost.
MAX_UNITS = 1000


def make_dataset(settings: Mapping[str, Any]) -> Dataset:
    def read(extra: str | None) -> pd.DataFrame:
        encoding = settings.get("encoding", "utf-8")
        return read_columns(settings["csv"], settings.get("columns"), encoding, label=extra)

    table = read(settings.get("label"))
    rows = table.iloc[:, :2].to_numpy(dtype=float)
    for name, spread in zip(table, np.ptp(rows, axis=0), strict=False):
        if not spread:
            raise ValueError(f"column {name!r} is constant; choose a column that varies")
    labels = anomalous = None
    k = settings["unlabelled_k"]
    if "label" in settings:
        labels, names = pd.factorize(_filled(table.iloc[:, -1]))
        k = len(names)
        if k > 20:
            raise ValueError(f"label {settings['label']!r} has {k} values; the limit is 20")
    if "anomaly_signal" in settings:
        size = pd.to_numeric(_filled(read(settings["anomaly_signal"]).iloc[:, -1])).abs()
        anomalous = (size > size.quantile(1 - settings["anomaly_share"])).to_numpy()

    folds = settings["folds"]
    units = _deal_blocks(len(rows), settings.get("block", 1), folds)
    if settings["seeds"] > folds:
        raise ValueError(
            f"each of {settings['seeds']} seeds needs a fold of its own; "
            f"raise sampling.folds from {folds}"
        )
    samples = []
    for seed in range(settings["seeds"]):
        train, test = np.flatnonzero(units % folds != seed), np.flatnonzero(units % folds == seed)
        samples.append(
            Sample(seed, k, rows, train, test, test, test, labels, anomalous, None, units)
        )
    return Dataset(settings, tuple(table.columns[:2]), samples)


def _filled(column: pd.Series) -> pd.Series:
    if blanks := (column == "").sum():
        raise ValueError(f"column {column.name!r} is blank in {blanks} rows; fill or remove them")
    return column


def _deal_blocks(n_rows: int, block: int, folds: int) -> np.ndarray:
    """Cut the rows into consecutive blocks, and number the blocks in a fixed random order."""
    blocks = np.arange(n_rows) // block
    count = blocks[-1] + 1
    if count < 2 * folds:
        raise ValueError(
            f"{n_rows} rows make {count} blocks of {block}, and {folds} folds need {2 * folds}; "
            "lower `block` or sampling.folds"
        )
    return np.random.default_rng(0).permutation(count)[blocks] % MAX_UNITS
