"""Everything but the fit: queries, files, the report, and whole commands."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from copulavb import CopulaHMM, CopulaVB, load, risk
from copulavb.benchmark.data.recorded import with_gaps
from copulavb.benchmark.tables.table import Table, texts
from copulavb.benchmark.timing.bench import Bench, Case, duration, timed, verdict
from copulavb.report import write_report

WIDTHS, SIZES, FITTED_ROWS = (2, 20), (100, 1000, 10_000), 1000
_TOO_SLOW = 0.6  # seconds that the middle size adds, past which the largest is not tried
_FIRST_FIT = """
import time
start = time.perf_counter()
import numpy as np
from copulavb import CopulaVB
imported = time.perf_counter()
CopulaVB(2).fit(np.random.default_rng(0).gamma(2, size=(1000, 2)))
print(imported - start, time.perf_counter() - imported)
"""


def queries(bench: Bench) -> list[Table]:
    lines: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for width in WIDTHS:
            case = Case(max(SIZES), width, "regimes")
            table, k = _table(bench, case), bench.draw(case).scenario.n_clusters
            models = [kind(k).fit(table.head(FITTED_ROWS)) for kind in (CopulaVB, CopulaHMM)]
            rounds = [_calls(models[0], models[1], table.head(n), Path(folder)) for n in SIZES]
            for name, warm_up in rounds[0].items():
                warm_up()
                few, more = (timed(calls[name])[1] for calls in rounds[:2])
                most = duration(timed(rounds[2][name])[1]) if more - few < _TOO_SLOW else ""
                lines.setdefault(name, []).extend([duration(few), duration(more), most])
    header = ["call", *(str(Case(rows, width)) for width in WIDTHS for rows in SIZES)]
    caption = (
        f"Rows x columns that are asked about; each model was fitted to {FITTED_ROWS:,} rows. "
        f"The largest size is left out where the middle one adds over {_TOO_SLOW} s to the first."
    )
    rows = [texts(name, *times) for name, times in lines.items()]
    return [Table("queries", "Queries, files and the report", caption, header, 1, rows)]


def _calls(model: Any, series: Any, X: pd.DataFrame, folder: Path) -> dict[str, Callable[[], Any]]:
    target, others = X.columns[-1], X.iloc[:, :-1]
    gappy = pd.DataFrame(with_gaps(X.to_numpy(), 0.2, 0), columns=X.columns)
    event = {name: (None, X[name].quantile(0.1)) for name in X.columns[:3]}
    weights, saved = np.ones(X.shape[1]), folder / "model.json"
    return {
        "predict": lambda: model.predict(X),
        "score_samples": lambda: model.score_samples(X),
        "sample": lambda: model.sample(len(X)),
        "impute, a fifth of the cells": lambda: model.impute(gappy),
        "conditional_cdf, each row": lambda: model.conditional_cdf(
            X[target], given=others, column=target
        ),
        "conditional_quantile, each row": lambda: model.conditional_quantile(
            0.1, given=others, column=target
        ),
        "probability, one event": lambda: model.probability(event),
        "probability_interval, one event": lambda: model.probability_interval(event),
        "value_at_risk, once": lambda: risk.value_at_risk(model, weights),
        "regimes: filter": lambda: series.filter(X),
        "regimes: value_at_risk, each row": lambda: risk.value_at_risk(series, weights, X=X),
        "save": lambda: model.save(saved),
        "load": lambda: load(saved),
        "write_report": lambda: write_report(model, X, folder / "report.html"),
    }


def commands(bench: Bench) -> list[Table]:
    columns: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as name:
        for case in (Case(1000), Case(1000, 20), Case(100_000)):
            data, out = Path(name, "data.csv"), Path(name, f"fit-{len(columns)}")
            _table(bench, case).to_csv(data, index=False)
            arguments: dict[str, list[Any]] = {
                "fit --no-report": ["fit", data, "--out", f"{out}-bare", "--no-report"],
                "fit": ["fit", data, "--out", out],
                "predict": ["predict", out / "model.json", data, "--out", out / "new.csv"],
                "--help": ["--help"],
            }
            if not columns:
                _python("-m", "copulavb", *arguments["fit"])  # the warm-up
            columns[str(case)] = {
                label: _python("-m", "copulavb", *words)[1] for label, words in arguments.items()
            }
    small = next(iter(columns.values()))
    lines = [
        texts(f"copulavb {label}", *(duration(times[label]) for times in columns.values()))
        + ([*texts("3 s"), verdict(seconds <= 3)] if label == "fit" else texts("", ""))
        for label, seconds in small.items()
    ]
    header = ["command", *columns, "target, on the first", "verdict"]
    caption = "Whole processes, start-up included, on a CSV file and with K chosen by the fit."
    return [Table("commands", "The command line", caption, header, 1, lines)]


def first_call(bench: Bench) -> list[Table]:
    with tempfile.TemporaryDirectory() as cache:
        first, later = (
            list(map(float, _python("-c", _FIRST_FIT, NUMBA_CACHE_DIR=cache)[0].split()))
            for _ in range(2)
        )
    compiling = first[1] - later[1]
    lines = [
        [*texts("the first after installing", *map(duration, first), "compiles for 15 s or less"),
         verdict(compiling <= 15)],
        texts("any later one", *map(duration, later), "", ""),
    ]  # fmt: skip
    header = ["process", "import", "first fit, 1,000 x 2", "target", "verdict"]
    return [Table("first-call", "The first call", "", header, 1, lines)]


def _table(bench: Bench, case: Case) -> pd.DataFrame:
    return pd.DataFrame(bench.draw(case).X).add_prefix("x")


def _python(*arguments: Any, **variables: str) -> tuple[str, float]:
    """A new process's standard output, and its wall time."""
    command = [sys.executable, *map(str, arguments)]
    # An installed package has its bytecode, so a checkout may keep its own.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    done, seconds = timed(
        lambda: subprocess.run(command, capture_output=True, text=True, env=environment)
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout, seconds
