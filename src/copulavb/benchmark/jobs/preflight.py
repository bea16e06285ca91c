"""Find what the schema cannot, before any job starts: unreadable data and unknown options."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
import numpy as np

from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.metrics.catalogue import with_extras
from copulavb.benchmark.study import MODELS, Settings, Study, maker


def check_study(study: Study) -> None:
    for name, settings in study.datasets.items():
        with _naming(f"data set {name!r}"):
            _check_dataset(settings)
    for name, method in study.methods.items():
        with _naming(f"method {name!r}"):
            _check_method(method)
    with _naming("extra_metrics"):
        with_extras(study.metrics)


def content_digest(settings: Settings) -> str:
    """A digest of what a data set's file yields. `check_study` reports one that yields nothing."""
    try:
        return joblib.hash(load_function(maker(settings))(settings)) if "csv" in settings else ""
    except ValueError:
        return "unreadable"


def _check_dataset(settings: Settings) -> None:
    # A few generated rows prove the declaration as well as a million would.
    small = {} if "csv" in settings else {"rows": 20, "held_out_rows": 20, "seeds": 1}
    scenario = load_function(maker(settings))(settings | small).samples[0].scenario
    for index, cluster in enumerate(settings.get("clusters", [])):
        # pyvinecopulib caps a copula's strength without a word.
        asked, made = abs(settings.get("tau", cluster.get("tau", 0))), abs(scenario.taus[index])
        if cluster["copula"] != "independence" and abs(asked - made) > 1e-3:
            raise ValueError(
                f"a {cluster['copula']} copula cannot have |tau| = {asked:g}; it gave {made:.2f}"
            )


def _check_method(method: Settings) -> None:
    X = np.random.default_rng(0).normal(size=(30, 2))
    function = load_function(method["function"])
    inspect.signature(function).bind(X, 1, 0, **method["options"])
    if method["function"] == MODELS["cvb"]:
        load_function("copulavb.benchmark.methods.cvb:check_options")(**method["options"])
    elif method["function"] in MODELS.values():
        with warnings.catch_warnings(action="ignore"):
            function(X, 1, 0, **method["options"])


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, RuntimeError, OSError, ImportError) as error:
        raise ValueError(f"{what}: {error}") from error
