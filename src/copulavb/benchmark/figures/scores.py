"""Figures that are drawn from the scores."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from copulavb.benchmark.figures.style import INK, Colours, add_legend, panels
from copulavb.benchmark.metrics.results import Results, Series
from copulavb.benchmark.study import ORACLE

# Article 2 calls two clusters alike, or distinct, by the gap between their rho.
_RHO_GAPS = {"alike: under 0.05": 0.05, "distinct: over 0.2": 0.2}


def ari_across_seeds(results: Results, colours: Colours) -> Figure:
    datasets, methods = (
        results.study.labelled,
        [*results.study.methods_on(*results.study.labelled), ORACLE],
    )
    figure, axes = panels(len(datasets), across=5, size=2.1, sharey=True)
    for ax, dataset in zip(axes, datasets, strict=True):
        for place, method in enumerate(methods):
            series = results.series(dataset, method, "ari")
            if series and series.problem:
                ax.text(place, 0.5, series.problem, rotation=90, ha="center", va="center")
            elif series:
                spread = np.linspace(-0.25, 0.25, len(series.values) + 2)[1:-1]
                ax.plot(place + spread, series.values, "o", color=colours[method], label=method)
                ax.hlines(series.mean, place - 0.42, place + 0.42, INK, linewidth=0.8, zorder=3)
        ax.set(title=dataset, xticks=[], xlim=(-0.7, len(methods) - 0.3), ylabel="ARI")
        ax.label_outer()
    add_legend(figure)
    return figure


def choice_of_k(results: Results, colours: Colours, dataset: str) -> Figure:
    figure, axes = panels(4)
    scores, settings = results.scored[dataset].scores, results.study.datasets[dataset]
    ks = sorted(settings["k"])
    groups = scores.groupby(["metric", "method", "k"])["value"]
    means = groups.mean().where(groups.count() == scores["seed"].nunique())  # never over survivors
    for ax, name in zip(axes, ("elbo", "aic", "bic", "rho_gap"), strict=True):
        metric = results.metrics[name]
        for method in results.study.methods:
            curve = pd.Series([means.get((name, method, k), np.nan) for k in ks], ks)
            if metric.better:
                curve = (curve - (curve.max() if metric.better == "high" else curve.min())).abs()
            if curve.notna().any():
                ax.plot(curve, "o-", color=colours[method], label=method, clip_on=False)
        ax.set(xlabel="K", xticks=ks, title=metric.label)
        if metric.better:
            ax.set_yscale("symlog", linthresh=10)
            ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.set_ylim(bottom=0)
    axes[0].set_ylabel("shortfall from the best K")
    for (label, gap), style in zip(_RHO_GAPS.items(), (":", "--"), strict=True):
        axes[-1].axhline(gap, color=INK, linewidth=0.7, linestyle=style, label=label)
    add_legend(figure)
    return figure


def sweep(results: Results, colours: Colours, name: str) -> Figure:
    settings = results.study.sweeps[name]
    values, points = zip(*sorted((v, p) for p, v in settings["points"].items()), strict=True)
    first, *rivals = results.study.methods_on(*points)
    figure, axes = panels(3, size=3.3)

    def draw(panel: int, method: str, series: list[Series | None]) -> None:
        mean, low, high = np.array([(s.mean, *s.interval) if s else [np.nan] * 3 for s in series]).T
        axes[panel].plot(values, mean, "o-", color=colours[method], label=method)
        axes[panel].fill_between(values, low, high, color=colours[method], alpha=0.15, linewidth=0)

    for method in [first, *rivals, ORACLE]:
        draw(0, method, [results.series(point, method, "ari") for point in points])
    axes[0].set_title("ARI")
    for panel, metric in enumerate(("ari", "kl_divergence"), 1):
        for rival in rivals:
            draw(panel, rival, [results.lead(point, first, rival, metric) for point in points])
        axes[panel].axhline(0, color=INK, linewidth=0.6)
        axes[panel].set_title(f"{first}'s lead in {results.metrics[metric].label}")
    for ax in axes:
        ax.set_xscale("log" if values[0] and values[-1] > 10 * values[0] else "linear")
        ax.set_xticks(values, [f"{value:g}" for value in values])
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set_xlabel(settings["vary"])
    add_legend(figure)
    return figure
