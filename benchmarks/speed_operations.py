"""Everything but the fit, on a small and a large input: queries, metrics, files and commands."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from cases import Case, random_case
from pages import ROOT, table
from timing import Plan, duration, timed

from copulavb import CopulaVB
from copulavb.benchmark.data.generated import make_dataset
from copulavb.benchmark.metrics.catalogue import METRICS
from copulavb.benchmark.metrics.trial import Trial, bootstrap_weights
from copulavb.files.reading import read_columns
from copulavb.report import write_report

Calls = dict[str, Callable[[], Any]]

NUMERIC_STACK = {"numpy", "scipy", "pandas", "numba", "sklearn", "matplotlib", "pyarrow"}


def _time_calls(plan: Plan, make_calls: Callable[[Case, Path], Calls], heading: str) -> str:
    """Time each call at both sizes, after a round on fewer rows that loads the code."""
    small, large = 1000, plan.rows(1_000_000)
    seconds = {}
    for rows in (small // 2, small, large):
        with tempfile.TemporaryDirectory() as folder:
            calls = make_calls(random_case(plan.seed, rows), Path(folder))
            seconds[rows] = {name: timed(call)[1] for name, call in calls.items()}
    return table(
        [
            {heading: name}
            | {f"{rows:,} rows": duration(seconds[rows][name]) for rows in (small, large)}
            | {"growth": f"{seconds[large][name] / seconds[small][name]:,.1f}"}
            for name in seconds[small]
        ]
    )


def _write_data(case: Case, folder: Path) -> Path:
    path = folder / "data.csv"
    pd.DataFrame(case.X, columns=["a", "b"]).to_csv(path, index=False)
    return path


def _python_calls(case: Case, folder: Path) -> Calls:
    X, k, rows, path = case.X, case.k, case.rows, _write_data(case, folder)
    model, small = CopulaVB(k).fit(X), CopulaVB(k).fit(X[:1000])
    pooled = CopulaVB(k, marginals="pooled", copulas="gaussian")
    corner, (first, second) = np.quantile(X, 0.025, axis=0), X.T
    return {
        "`predict`": lambda: model.predict(X),
        "`predict_proba`": lambda: model.predict_proba(X),
        "`score_samples`": lambda: model.score_samples(X),
        "`score_samples`, model of 1,000 rows": lambda: small.score_samples(X),
        "`sample`": lambda: model.sample(rows),
        "`tail_probability`, one query": lambda: model.tail_probability(corner),
        "`tail_probability`, one a row": lambda: model.tail_probability(X),
        "`tail_interval`, one query": lambda: model.tail_interval(corner),
        "`conditional_cdf`, one a row": lambda: model.conditional_cdf(second, first),
        "`conditional_quantile`, one a row": lambda: model.conditional_quantile(0.1, first),
        "`conditional_sample`": lambda: model.conditional_sample(rows, first[0]),
        "kernel margins: `fit`": lambda: pooled.fit(X),
        "kernel margins: `score_samples`": lambda: pooled.score_samples(X),
        "kernel margins: `sample`": lambda: pooled.sample(rows),
        "`read_columns`, CSV": lambda: read_columns(path),
        "`write_report`": lambda: write_report(model, X, folder / "report.html"),
    }


def _metric_calls(case: Case, _: Path) -> Calls:
    config = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    settings = config["sampling"] | config["dataset_definitions"]["taildep"]
    # Wind's question and a second seed make every metric apply.
    tail = config["dataset_definitions"]["wind"]["tail"]
    settings |= {"rows": case.rows, "held_out_rows": case.rows, "seeds": 2, "tail": tail}
    samples = make_dataset(settings).samples
    model = CopulaVB(samples[0].k).fit(samples[0].rows[samples[0].train])

    def compute(name: str) -> Any:
        """On new trials, so that each metric pays for the predictions it needs."""
        trials: list[Trial] = []
        weights = bootstrap_weights(None, 1, 0)
        trials += [Trial(model, sample, settings, weights, trials) for sample in samples]
        return METRICS[name].compute(trials[0])

    return {f"`{name}`": partial(compute, name) for name in METRICS}


def _copulavb(*arguments: object, flags: tuple[str, ...] = ()) -> str:
    """Run the command, and return its standard error."""
    command = [sys.executable, *flags, "-m", "copulavb", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def _command_calls(case: Case, folder: Path) -> Calls:
    X, data = case.X, _write_data(case, folder)
    model, corner = folder / "model.json", np.quantile(X, 0.025, axis=0)
    return {
        "`fit --no-report`": lambda: _copulavb("fit", data, "--out", folder, "--no-report"),
        "`fit`": lambda: _copulavb("fit", data, "--out", folder),
        "`predict`": lambda: _copulavb("predict", model, data, "--out", folder / "new.csv"),
        "`tail --data`": lambda: _copulavb("tail", model, *corner, "--data", data),
    }


def python(plan: Plan) -> str:
    return _time_calls(plan, _python_calls, "call")


def metrics(plan: Plan) -> str:
    return _time_calls(plan, _metric_calls, "metric")


def commands(plan: Plan) -> str:
    times = _time_calls(plan, _command_calls, "`copulavb`")
    seconds = timed(lambda: _copulavb("--help"))[1]
    imported = set(_copulavb("--help", flags=("-X", "importtime")).split())
    loaded = ", ".join(sorted(NUMERIC_STACK & imported)) or "no numeric library"
    return f"{times}\n\n`copulavb --help` answers in {duration(seconds)} and imports {loaded}."
