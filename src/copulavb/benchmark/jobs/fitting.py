"""Run one method on one data set's samples, keeping each failure as a result."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from copulavb.benchmark.data.datasets import Dataset
from copulavb.benchmark.jobs.handover import load, load_function, working


@dataclass(frozen=True)
class Fit:
    """A fitted model and its CPU time, or the error that the fit raised."""

    model: Any = None
    seconds: float = np.nan
    error: str | None = None


Fits = Mapping[tuple[int, int], Fit]  # by K and seed


def fit_all(method: Mapping[str, Any], dataset: Dataset) -> Fits:
    """Fit each sample at each K, on one thread. A fit that chooses K stands under the sample's."""
    function, chooses = load_function(method["function"]), dataset.settings.get("choose_k")
    fits = {}
    with threadpool_limits(1), working():
        for sample in dataset.samples:
            for k in sorted({*dataset.settings["k"], sample.k}):
                X, seed, start = sample.rows[sample.train], sample.seed, time.process_time()
                try:
                    model = function(X, None if chooses else k, seed, **method["options"])
                    seconds = getattr(model, "seconds_", time.process_time() - start)
                    fits[k, seed] = Fit(model, seconds)
                except Exception as error:
                    logging.exception("The fit with k=%d and seed=%d failed", k, seed)
                    fits[k, seed] = Fit(error=f"{type(error).__name__}: {error}")
    return fits


def load_fits(methods: Iterable[str], files: Iterable[str]) -> dict[str, dict[str, Fits]]:
    """A batch's fits by data set and method, from each method's file."""
    fits: dict[str, dict[str, Fits]] = {}
    for method, file in zip(methods, files, strict=True):
        for dataset, own in load(file).items():
            fits.setdefault(dataset, {})[method] = own
    return fits
