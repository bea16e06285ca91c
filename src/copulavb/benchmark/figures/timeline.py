"""The figure for a series."""

import numpy as np
from matplotlib.figure import Figure

from copulavb.benchmark.figures.example import GREY, Example
from copulavb.benchmark.figures.style import add_legend, cluster_colours
from copulavb.benchmark.metrics.trial import Trial
from copulavb.benchmark.study import SERIES_MODELS

_ROWS = 1000


def timeline(example: Example) -> Figure:
    sample, study = example.sample, example.study
    trials = {
        name: Trial(model, sample, example.dataset.settings, np.ones((1, 1)))
        for name, model in example.models.items()
        if model is not None
    }
    chains = study.methods_of(*SERIES_MODELS)[:1]
    shown = [name for name in dict.fromkeys([study.first, *chains]) if name in trials]
    figure = Figure((9, 2.9 + 1.6 * len(shown)), layout="constrained")
    heights = [1] * len(shown) + [1.5]
    *strips, scores = figure.subplots(len(heights), squeeze=False, height_ratios=heights).ravel()
    rows = sample.train[-_ROWS:]
    for ax, name in zip(strips, shown, strict=True):
        values, colours = sample.rows[rows, 0], cluster_colours(trials[name].clusters[rows])
        ax.plot(rows, values, color=GREY, linewidth=0.2, zorder=0)
        ax.scatter(rows, values, s=7, c=colours, linewidths=0, rasterized=True)
        ax.set(title=name, ylabel=example.dataset.columns[0])
    totals = {
        name: trial.log_density[sample.test].cumsum()
        for name, trial in trials.items()
        if hasattr(trial.model, "score_samples")
    }
    for name, total in totals.items():
        lead = total - next(iter(totals.values()))
        scores.plot(sample.test, lead, color=example.colours[name], label=name)
    scores.set(xlabel="row", ylabel=f"nats over {next(iter(totals), 'no method')}")
    add_legend(figure)
    return figure
