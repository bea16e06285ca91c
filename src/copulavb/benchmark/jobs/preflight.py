"""Find what the schema cannot, before any job starts: unreadable data and unusable methods."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
import numpy as np

from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.metrics.catalogue import with_extras
from copulavb.benchmark.planning import require
from copulavb.benchmark.study import MODELS, Settings, Study, maker, recipe

_TRIAL_ROWS = 100


def check_study(study: Study) -> None:
    with _naming("extra_metrics"):
        metrics = with_extras(study.metrics)
    trial_rows = {}
    for name, settings in study.datasets.items():
        with _naming(f"data set {name!r}"):
            require(settings.get("metrics", []), metrics, "metric")
            trial_rows[name] = _some_rows(settings)
    for name, table in study.targets.items():
        for row in table["rows"]:
            with _naming(f"target {name!r}, row {row['label']!r}"):
                for dataset in row["dataset"]:
                    scored = study.datasets[dataset].get("metrics", metrics)
                    require([row["metric"]], scored, "metric")
    for name in study.methods_on(*study.datasets):
        own = next(dataset for dataset in study.datasets if name in study.methods_on(dataset))
        with _naming(f"method {name!r}"):
            _check_method(study.methods[name], trial_rows[own])


def content_digest(settings: Settings) -> str:
    """A digest of what a data set's file yields. `check_study` reports one that yields nothing."""
    try:
        return joblib.hash(load_function(maker(settings))(recipe(settings)))
    except ValueError:
        return "unreadable"


def _some_rows(settings: Settings) -> np.ndarray:
    # A few generated rows prove the declaration as well as a million would.
    small = {"rows": _TRIAL_ROWS, "held_out_rows": 20, "seeds": 1, "cases": 1}
    sample = load_function(maker(settings))(settings | small).samples[0]
    return sample.rows[sample.train[:: -(-len(sample.train) // _TRIAL_ROWS)]]


def _check_method(method: Settings, rows: np.ndarray) -> None:
    """Fit a few rows. Only a built-in model is sure to manage that if its options are right."""
    function = load_function(method["function"])
    inspect.signature(function).bind(rows, 1, 0, **method["options"])
    built_in = method["function"] in MODELS.values()
    if built_in:
        rows = np.random.default_rng(0).normal(size=(_TRIAL_ROWS, 2))
    try:
        with warnings.catch_warnings(action="ignore"):
            model = function(rows, 1 if built_in else 2, 0, **method["options"])
    except Exception as error:
        if isinstance(error, (ImportError, ValueError, TypeError) if built_in else ImportError):
            raise
        return  # the study will show such fits as failed
    if not callable(getattr(model, "predict", None)):
        raise ValueError(f"it returns a {type(model).__name__}, which has no `predict`")


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, RuntimeError, OSError, ImportError) as error:
        raise ValueError(f"{what}: {error}") from error
