"""Data sets that are read from a file. Each seed holds out another fold of the rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from copulavb.benchmark.data.datasets import Dataset, Sample
from copulavb.files.reading import read_columns

# Blocks are pooled into at most this many units, which bounds the bootstrap's cost.
MAX_UNITS = 1000

Splits = list[tuple[np.ndarray, np.ndarray]]  # each fold's training and held-out rows


def make_dataset(settings: Mapping[str, Any]) -> Dataset:
    def read(columns: list[str] | None, extra: str | None) -> pd.DataFrame:
        encoding, gaps = settings.get("encoding", "utf-8"), settings.get("keep_gaps", False)
        return read_columns(settings["csv"], columns, encoding, label=extra, keep_gaps=gaps)

    table = read(settings.get("columns"), settings.get("label"))
    if "columns" not in settings:
        table = table.drop(columns=settings.get("anomaly_signal", []), errors="ignore")
    measured = table.iloc[:, :-1] if "label" in settings else table
    rows = measured.to_numpy(dtype=float)
    for name, spread in (measured.max() - measured.min()).items():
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
        signal = read(list(measured), settings["anomaly_signal"]).iloc[:, -1]
        size = pd.to_numeric(_filled(signal)).abs()
        anomalous = (size > size.quantile(1 - settings["anomaly_share"])).to_numpy()

    cut = _rolling_folds if settings.get("series") else _dealt_folds
    units, splits = cut(len(rows), settings.get("block", 1), settings["folds"])
    samples = [
        Sample(seed, k, rows, train, test, test, test, labels, anomalous, None, units)
        for seed, (train, test) in enumerate(splits)
    ]
    return Dataset(settings, tuple(measured.columns), samples)


def _filled(column: pd.Series) -> pd.Series:
    if blanks := (column == "").sum():
        raise ValueError(f"column {column.name!r} is blank in {blanks} rows; fill or remove them")
    return column


def _dealt_folds(n_rows: int, block: int, folds: int) -> tuple[np.ndarray, Splits]:
    """Cut the rows into consecutive blocks, and deal them to the folds in a fixed random order."""
    blocks = np.arange(n_rows) // block
    _check_blocks(n_rows, blocks[-1] + 1, block, folds)
    units = np.random.default_rng(0).permutation(blocks[-1] + 1)[blocks] % MAX_UNITS
    held = [units % folds == fold for fold in range(folds)]
    return units, [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held]


def _rolling_folds(n_rows: int, block: int, folds: int) -> tuple[np.ndarray, Splits]:
    """Cut a series' later half into equal runs of blocks. Each run's fit sees all earlier rows."""
    _check_blocks(n_rows // 2, n_rows // 2 // block, block, folds)
    blocks_a_fold = n_rows // 2 // block // folds
    size = blocks_a_fold * block
    start = n_rows - folds * size
    fold, place = np.divmod(np.arange(n_rows) - start, size)
    units = fold % folds + folds * (place // block % (MAX_UNITS // folds))
    origins = range(start, n_rows, size)
    return units, [(np.arange(origin), np.arange(origin, origin + size)) for origin in origins]


def _check_blocks(n_rows: int, count: int, block: int, folds: int) -> None:
    if count < 2 * folds:
        raise ValueError(
            f"{n_rows} rows to hold out make {count} blocks of {block}, and {folds} folds need "
            f"{2 * folds}; lower `block` or sampling.folds"
        )
