"""Pictures of a fitted model. Each function draws on `ax`, or on new axes, and returns them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
lazy from matplotlib import pyplot  # picks a backend, which the report has no use for

from copulavb.diagnostics import wording
from copulavb.diagnostics.dependence import complete_pair
from copulavb.diagnostics.extremes import joint_extremes
from copulavb.diagnostics.fit import coordinates
from copulavb.diagnostics.plots import drawing
from copulavb.diagnostics.plots.drawing import ABOVE, BLUE, GREY, INK, POINTS
from copulavb.diagnostics.plots.text import as_typed, label
from copulavb.diagnostics.profiles import separation
from copulavb.diagnostics.rows import (
    Column,
    Lengths,
    Model,
    column_names,
    excerpt,
    log_densities,
    memberships,
    model_rows,
    pair_positions,
    position,
    simulate,
    subsample,
)
from copulavb.diagnostics.spells import row_times
from copulavb.model.names import FIRST, SECOND

__all__ = ["as_typed"]
MOST_IN_PAIRS = 4  # columns
_GRID = 80
_DRAWS = 4_000


def plot_clusters(
    model: Model,
    X: Any,
    ax: Axes | None = None,
    columns: Sequence[Column] | None = None,
    sample_weight: Any = None,
) -> Axes:
    """Up to 5,000 rows by cluster, in one or two `columns`: by default, those that part them best.

    A model of two columns also gets the outlines of its densest 50%, 90% and 99%.
    """
    ax = _axes(ax)
    rows, clusters, chosen = _coloured(model, X, sample_weight, columns, 2)
    if len(chosen) > 2:
        raise ValueError("plot_clusters shows one or two columns; plot_pairs shows more.")
    drawing.draw_clusters(ax, rows[:, chosen], clusters, _names(model, chosen))
    if model.n_features_in_ == len(chosen) == 2:
        draw_outlines(ax, model, chosen)
    ax.legend(handles=drawing.cluster_key(clusters, wording.group(model)), **ABOVE)
    return ax


def draw_outlines(ax: Axes, model: Model, order: Sequence[int] = (0, 1)) -> None:
    x, y = np.meshgrid(*(np.linspace(*ends, _GRID) for ends in (ax.get_xlim(), ax.get_ylim())))
    points = np.column_stack([x.ravel(), y.ravel()])[:, list(order)]
    points = np.vstack([points, simulate(model, _DRAWS).rows])
    density, usual = np.split(log_densities(model, points, np.ones(len(points), int)), [x.size])
    levels, density = np.unique(np.quantile(usual, [0.01, 0.1, 0.5])), density.reshape(x.shape)
    ax.contour(x, y, density, levels, colors=INK, linewidths=0.6, linestyles="solid", alpha=0.7)


def plot_pairs(
    model: Model,
    X: Any,
    columns: Sequence[Column] | None = None,
    figure: Figure | None = None,
    sample_weight: Any = None,
) -> Figure:
    """Every pair of `columns`, by cluster: by default, the four that part the clusters best."""
    rows, clusters, chosen = _coloured(model, X, sample_weight, columns, MOST_IN_PAIRS)
    if figure is None:
        side = 1.5 + 1.5 * len(chosen)
        figure = pyplot.figure(figsize=(1.15 * side, side), layout="constrained")
    drawing.draw_pairs(figure, rows[:, chosen], clusters, _names(model, chosen))
    key = drawing.cluster_key(clusters, wording.group(model))
    figure.legend(handles=key, loc="upper right", frameon=False, ncols=1 + len(key) // 10)
    return figure


def plot_regimes(
    model: Model,
    X: Any,
    times: Any = None,
    lengths: Lengths = None,
    column: Column | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A column along time, coloured by regime: by default, the one that parts them best."""
    rows = model_rows(model, X)
    regimes = memberships(model, rows, lengths).argmax(axis=1)
    j = position(model, separation(model, rows, regimes).index[0] if column is None else column)
    index = row_times(times, X if hasattr(X, "iloc") else pd.Series(regimes))
    ax = drawing.draw_series(_axes(ax), index, rows[:, j], regimes, column_names(model)[j])
    ax.legend(handles=drawing.cluster_key(regimes, wording.group(model)), **ABOVE)
    return ax


def plot_copula(
    model: Model,
    X: Any,
    cluster: int = 0,
    ax: Axes | None = None,
    columns: Sequence[Column] = (FIRST, SECOND),
    sample_weight: Any = None,
) -> Axes:
    """A cluster's rows as (u, v): two columns' dependence, with their margins taken out."""
    pair = pair_positions(model, columns)
    clusters, u = coordinates(model, model_rows(model, X, sample_weight))
    return drawing.draw_copula(
        _axes(ax), u[clusters == cluster][:, pair], cluster, _names(model, pair)
    )


def plot_flatness(
    model: Model, X: Any, column: Column = FIRST, ax: Axes | None = None, sample_weight: Any = None
) -> Axes:
    """The histogram of a column's percentiles by cluster, and the band that chance allows."""
    j = position(model, column)
    u = coordinates(model, model_rows(model, X, sample_weight))[1]
    return drawing.draw_flatness(_axes(ax), u[:, j], column_names(model)[j])


def plot_evidence(model: Model, ax: Axes | None = None) -> Axes:
    """The log evidence of each number of clusters tried, relative to the best."""
    ax = _axes(ax)
    counts = sorted(model.elbo_by_k_)
    evidence = np.array([model.elbo_by_k_[k] for k in counts])
    evidence -= evidence.max()
    ax.plot(counts, evidence, "o-", color=GREY)
    ax.plot(counts[evidence.argmax()], 0, "o", color=BLUE, markersize=10)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    label(ax, f"{wording.group(model)}s", "log evidence, relative to the best")
    return ax


def plot_joint_extremes(
    model: Model,
    X: Any,
    tails: Sequence[str] = ("lower", "lower"),
    levels: Sequence[float] = (0.1, 0.05, 0.01),
    ax: Axes | None = None,
    columns: Sequence[Column] = (FIRST, SECOND),
    sample_weight: Any = None,
) -> Axes:
    """The chance that the second column is extreme when the first is, modelled and observed."""
    table = joint_extremes(model, X, levels, [tails], columns, sample_weight)
    ax = drawing.draw_joint_extremes(_axes(ax), table)
    ax.legend(frameon=False)
    return ax


def plot_conditional(
    model: Model,
    X: Any,
    given_column: Column = FIRST,
    ax: Axes | None = None,
    column: Column | None = None,
    sample_weight: Any = None,
) -> Axes:
    """The median of `column` and its central 50% and 90%, at each value of the given one.

    By default, `column` is the first of the others.
    """
    ax, i = _axes(ax), position(model, given_column)
    other = SECOND if i == FIRST else FIRST
    i, j = pair_positions(model, (i, other if column is None else column))
    pair = subsample(complete_pair(model_rows(model, X, sample_weight), (i, j)), POINTS)
    if not len(pair):
        raise ValueError("no row has both of the columns")
    drawing.draw_points(ax, pair, GREY, _names(model, (i, j)))
    # Recorded values, so that a heap or a scale of few levels is asked about where it lies.
    shown = np.unique(pair[:, 0].clip(*ax.get_xlim()))
    marks = np.linspace(shown[0], shown[-1], 30), np.quantile(shown, np.linspace(0, 1, 12))
    given = np.unique(shown[np.searchsorted(shown, np.concatenate(marks).clip(max=shown[-1]))])
    probabilities = np.array([[0.05], [0.25], [0.5], [0.75], [0.95]])
    curves = model.conditional_quantile(probabilities, given={i: given}, column=j)
    for edge, alpha, name in ((0, 0.18, "9 rows in 10"), (1, 0.35, "half of the rows")):
        ax.fill_between(
            given, curves[edge], curves[4 - edge], color=BLUE, alpha=alpha, lw=0, label=name
        )
    ax.plot(given, curves[2], color=BLUE, label="median")
    ax.legend(**ABOVE)
    return ax


def _coloured(
    model: Model, X: Any, sample_weight: Any, columns: Sequence[Column] | None, most: int
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Some rows, their clusters, and the positions of the columns to show."""
    rows = model_rows(model, X, sample_weight)
    kept, lengths = excerpt(model, len(rows), POINTS)
    rows, clusters = rows[kept], memberships(model, rows[kept], lengths).argmax(axis=1)
    if columns is not None:
        return rows, clusters, [position(model, column) for column in columns]
    best = separation(model, rows, clusters).index[:most]
    return rows, clusters, sorted(position(model, name) for name in best)


def _names(model: Model, positions: Sequence[int]) -> list[str]:
    return [column_names(model)[j] for j in positions]


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    return pyplot.subplots(layout="constrained")[1]
