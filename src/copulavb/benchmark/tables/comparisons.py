"""Tables that set the methods side by side."""

import numpy as np
import pandas as pd

from copulavb.benchmark.articles import GAINS
from copulavb.benchmark.metrics.results import Results, clear_sign, paired
from copulavb.benchmark.study import ORACLE
from copulavb.benchmark.tables.table import BEST, BETTER, WORSE, Cell, Table, texts

INTERVALS = "Mean ± half the 95% interval, or its ends in square brackets where it is cut."
_WINNERS = f"{INTERVALS} Bold: ahead of every other method by a paired test."
_LEADS = f"{INTERVALS} Bold: a clear gain by a paired test; italic: a clear loss."
BOUNDS = (
    "CVB's ELBO sums the labels out, which makes it tighter than VB-GMM's mean-field bound even "
    "for the same model. Kernel margins (cvb-pooled) give neither a true bound nor a parameter "
    "count. k-means is read as equal spherical Gaussians where a density is needed."
)
OVER_BEST = "lead over it"
_MAIN_METRICS = ("ari", "heldout_log_density", "tail_error")


def dataset_table(results: Results, dataset: str) -> Table:
    methods = _contestants(results, [dataset])
    rows = [
        [Cell(metric.label), *_contest(results, dataset, name, methods)]
        for name, metric in results.metrics.items()
        if name != "rho_gap" and results.applies(dataset, name)
    ]
    fits = results.scored[dataset].fits
    ks = ", ".join(map(str, sorted(fits["k"][fits["reference"]].unique())))
    chosen = results.study.datasets[dataset].get("choose_k")
    title = f"{dataset}, K chosen" if chosen else f"{dataset}, K = {ks}"
    return Table(f"compare-{dataset}", title, _WINNERS, ["metric", *methods], 1, rows)


def ari_table(results: Results) -> Table:
    datasets, first = results.study.labelled, results.study.first
    methods = _contestants(results, datasets)
    rows = []
    for dataset in datasets:
        own, oracle = (results.series(dataset, name, "ari") for name in (first, ORACLE))
        share = paired(lambda own, oracle: own / oracle.mean(), own, oracle)
        rows.append([Cell(dataset), *_contest(results, dataset, "ari", methods), Cell.of(share, 2)])
    caption, header = _WINNERS, ["data", *methods]
    if ORACLE in methods:
        caption += " The oracle classifies with the true density."
        header.append(f"{first} / oracle")
    rows = [row[: len(header)] for row in rows]
    return Table("ari", "Adjusted Rand index", caption, header, 1, rows)


def density_table(results: Results) -> Table:
    title = "Density on held-out rows, in nats a row"
    return _overview(results, "density", title, ("kl_divergence", "heldout_log_density"))


def tails_table(results: Results) -> Table:
    title = "Error of the conditional tail probability"
    return _overview(results, "tails", title, ("tail_error",))


def series_table(results: Results) -> Table:
    methods = _contestants(results, results.study.series)
    rows = [
        texts(results.metrics[metric].label, dataset) + _contest(results, dataset, metric, methods)
        for metric in ("heldout_log_density", "ari")
        for dataset in results.study.series
    ]
    first, metric = methods[0], "heldout_log_density"
    rows += [
        texts(f"log-density over {first}'s", dataset, "")
        + [_lead(results, dataset, method, first, metric) for method in methods[1:]]
        for dataset in results.study.series
    ]
    caption = (
        "Each method is fitted to the earlier rows, and gives each later row a log-density from "
        f"the rows before it. {_WINNERS} In the paired differences, bold is a clear gain and "
        "italic a clear loss."
    )
    header = ["metric", "data", *methods]
    return Table("series", "Series, one step ahead", caption, header, 2, _filled(rows, 2))


def versus_table(results: Results) -> Table:
    first = results.study.first
    rows = [
        [
            *texts(results.metrics[metric].label, dataset),
            _own(results, dataset, metric),
            *_over_best(results, dataset, metric),
        ]
        for metric in _MAIN_METRICS
        for dataset in results.study.compared
    ]
    header = ["metric", "data", first, "best baseline", OVER_BEST]
    title = f"The lead of {first} over the best baseline on each data set"
    return Table(
        "versus", title, f"Positive favours {first}. {_LEADS}", header, 2, _filled(rows, 3)
    )


def gains_table(results: Results) -> Table:
    rows = [
        texts(results.metrics[metric].label, dataset)
        + [_lead(results, dataset, *pair, metric) for pair in GAINS.values()]
        for metric in _MAIN_METRICS[:2]
        for dataset in results.study.compared
    ]
    steps = "; ".join(f"{name}: {new} less {old}" for name, (new, old) in GAINS.items())
    title = "What the starts gain, and what the model gains"
    header = ["metric", "data", *GAINS]
    return Table("gains", title, f"{_LEADS} Columns are {steps}.", header, 2, _filled(rows, 2))


def sweep_table(results: Results, name: str) -> Table:
    sweep = results.study.sweeps[name]
    first, *rivals = results.study.methods_on(*sweep["points"])
    rows = [
        texts(results.metrics[metric].label, value)
        + [_own(results, point, metric)]
        + [_lead(results, point, first, rival, metric) for rival in rivals]
        + (_over_best(results, point, metric) if rivals else [])
        for metric in ("ari", "kl_divergence")
        for point, value in sweep["points"].items()
    ]
    header = ["metric", sweep["vary"], first, *(f"lead over {rival}" for rival in rivals)]
    header += ["best baseline", OVER_BEST] if rivals else []
    title = f"{sweep['scenario']}, varying {sweep['vary']}"
    return Table(f"sweep-{name}", title, _LEADS, header, 2, _filled(rows, 2))


def time_table(results: Results) -> Table:
    fits = results.fits
    methods = results.study.methods_on(*results.study.datasets)

    def row(name: str, seconds: pd.Series, digits: int) -> list[Cell]:
        def cell(value: float) -> Cell:
            if np.isnan(value):
                return Cell("failed", reproduces=False)
            return Cell(value=round(value, digits), digits=digits, reproduces=False)

        return texts(name) + [cell(seconds[m]) if m in seconds else Cell() for m in methods]

    timed = (
        fits[fits["reference"]]
        .groupby(["dataset", "method"])["seconds"]
        .agg(pd.Series.median, skipna=False)
    )
    rows = [row(dataset, timed[dataset], 3) for dataset in results.study.datasets]
    rows.append(
        row("all fits", fits.groupby("method")["seconds"].agg(pd.Series.sum, skipna=False), 1)
    )
    caption = (
        "CPU seconds: the median fit at the data set's own K, then the sum over every K and seed. "
        "Times depend on the machine, and are not checked."
    )
    return Table("fit-times", "Fit time", caption, ["data", *methods], 1, rows)


def failures_table(results: Results) -> Table:
    failed = results.fits.dropna(subset="error")[["dataset", "method", "k", "seed", "error"]]
    rows = [texts(*row) for row in failed.itertuples(index=False)]
    caption = "Fits that raised an error, at any K. The logs hold the tracebacks."
    return Table("failures", "Failures", caption, ["data", "method", "K", "seed", "error"], 4, rows)


def _overview(results: Results, name: str, title: str, preferred: tuple[str, ...]) -> Table:
    """A row a data set, with the first of the `preferred` metrics that applies to it."""
    methods, rows = results.study.methods_on(*results.study.compared), []
    for dataset in results.study.compared:
        if metric := next((m for m in preferred if results.applies(dataset, m)), None):
            entry = results.metrics[metric]
            keys = texts(dataset, f"{entry.label} ({entry.better} is good)")
            rows.append(keys + _contest(results, dataset, metric, methods))
    return Table(name, title, _WINNERS, ["data", "metric", *methods], 2, rows)


def _contestants(results: Results, datasets: list[str]) -> list[str]:
    known = any(ORACLE in set(results.scored[dataset].scores["method"]) for dataset in datasets)
    return [*results.study.methods_on(*datasets), *[ORACLE] * known]


def _contest(results: Results, dataset: str, name: str, methods: list[str]) -> list[Cell]:
    metric = results.metrics[name]
    series = {method: results.series(dataset, method, name) for method in methods}
    entrants = [method for method in methods if series[method] and method != ORACLE]

    def wins(method: str) -> bool:
        leads = (results.lead(dataset, method, other, name) for other in set(entrants) - {method})
        return all(clear_sign(lead, metric.digits) > 0 for lead in leads)

    winners = list(filter(wins, entrants)) if metric.better and len(entrants) > 1 else []
    return [Cell.of(series[m], metric.digits, BEST if m in winners else "") for m in methods]


def _own(results: Results, dataset: str, metric: str) -> Cell:
    series = results.series(dataset, results.study.first, metric)
    return Cell.of(series, results.metrics[metric].digits)


def _over_best(results: Results, dataset: str, metric: str) -> list[Cell]:
    """The best baseline, and the first method's lead over it."""
    study = results.study
    rival = results.best(dataset, study.baselines(dataset), metric)
    if rival is None or results.series(dataset, study.first, metric) is None:
        return [Cell(), Cell()]
    # Like a verdict, the name can tip on the least change.
    return [Cell(verdict=rival), _lead(results, dataset, study.first, rival, metric)]


def _lead(results: Results, dataset: str, method: str, rival: str, metric: str) -> Cell:
    lead, digits = results.lead(dataset, method, rival, metric), results.metrics[metric].digits
    return Cell.of(lead, digits, {1: BETTER, 0: "", -1: WORSE}[clear_sign(lead, digits)])


def _filled(rows: list[list[Cell]], keys: int) -> list[list[Cell]]:
    return [row for row in rows if any(cell.shown for cell in row[keys:])]
