"""Run one method on one data set's samples, keeping each failure as a result."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from copulavb.benchmark.jobs.handover import load_function, working


@dataclass(frozen=True)
class Fit:
    """A fitted model and its CPU time, or the error that the fit raised."""

    model: Any = None
    seconds: float = np.nan
    error: str | None = None


def fit_all(
    method: Mapping[str, Any], tasks: Iterable[tuple[np.ndarray, int, int]]
) -> dict[tuple[int, int], Fit]:
    """Fit each (X, k, seed), on one thread, and key the results by (k, seed)."""
    function = load_function(method["function"])
    fits = {}
    with threadpool_limits(1), working():
        for X, k, seed in tasks:
            start = time.process_time()
            try:
                model = function(X.copy(), k, seed, **method["options"])
                fits[k, seed] = Fit(model, time.process_time() - start)
            except Exception as error:
                logging.exception("The fit with k=%d and seed=%d failed", k, seed)
                fits[k, seed] = Fit(error=f"{type(error).__name__}: {error}")
    return fits
