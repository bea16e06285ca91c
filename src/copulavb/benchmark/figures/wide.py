"""Figures for more than two columns."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from copulavb.benchmark.figures.example import Example
from copulavb.benchmark.figures.style import INK, panels
from copulavb.benchmark.metrics.trial import by_cluster, dependence_of

_MOST_COLUMNS, _MOST_TAU_COLUMNS = 5, 12
_FEWEST_ROWS = 10


def pairs(example: Example) -> Figure:
    """The first method below the diagonal, and its rival above."""
    columns, methods = example.telling_columns(_MOST_COLUMNS), example.contenders
    count = len(columns)
    figure, axes = panels(count**2, count, 8 / max(count, 4), sharex="col", sharey="row")
    for (row, column), ax in np.ndenumerate(axes.reshape(count, count)):
        pair = columns[column], columns[row]
        if row == column:
            example.scatter(ax, "none", pair)
            name = example.dataset.columns[pair[0]]
            ax.text(0.5, 0.5, name, ha="center", va="center", transform=ax.transAxes)
        else:
            example.scatter_fit(ax, methods[-1 if row < column else 0], pair, 5)
        ax.set(xlabel="", ylabel="")
    below, above = (example.heading(methods[place]) for place in (0, -1))
    figure.supxlabel(f"below the diagonal: {below}; above it: {above}", fontsize="medium")
    return figure


def dependence(example: Example) -> Figure:
    figure, axes = panels(len(example.contenders), size=3.4, sharex=True, sharey=True)
    shown = set(example.telling_columns(_MOST_TAU_COLUMNS))
    every_pair = list(combinations(range(example.X.shape[1]), 2))
    places = [place for place, pair in enumerate(every_pair) if set(pair) <= shown]
    for ax, name in zip(axes, example.contenders, strict=True):
        ax.axline((0, 0), slope=1, color=INK, linewidth=0.6)
        ax.set(title=example.heading(name), xlim=(-1, 1), ylim=(-1, 1))
        ax.set(xlabel="tau of the cluster's rows", ylabel="fitted tau")
        ax.label_outer()
        if (taus := dependence_of(model := example.models[name])) is None:
            continue
        labels, tints = example.labels(model), example.tints(model)
        groups = labels if example.truth is None else example.truth
        for k, fitted in enumerate(by_cluster(taus, "tau")):
            if (labels == k).sum() >= _FEWEST_ROWS:
                rows = example.X[groups == np.bincount(groups[labels == k]).argmax()]
                seen = pd.DataFrame(rows[:, sorted(shown)]).corr("kendall").to_numpy()
                ax.plot(seen[np.triu_indices(len(shown), 1)], fitted[places], "o", color=tints[k])
    return figure
