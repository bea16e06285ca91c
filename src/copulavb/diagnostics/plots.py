"""Pictures of a fitted model. Each function draws on `ax`, or on new axes, and returns them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import stats

from copulavb.diagnostics.extremes import joint_extremes
from copulavb.diagnostics.fit import copula_sample
from copulavb.diagnostics.labelling import anomaly_threshold
from copulavb.diagnostics.rows import column_names, model_rows, subsample

if TYPE_CHECKING:
    import pandas as pd

    from copulavb.estimator import CopulaVB

# Okabe and Ito's palette, which colour-blind readers can tell apart, and two of Tol's.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#882255", "#999933")
_INK, _GREY = "#222222", "#8c8c8c"
_POINTS = 5_000
_ABOVE: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "ncols": 4,
    "frameon": False,
    "borderpad": 0,
}
_AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def cluster_colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]


def plot_clusters(model: "CopulaVB", X: Any, ax: Axes | None = None) -> Axes:
    """Up to 5,000 rows by cluster, and the outlines of the model's densest 50%, 90% and 99%."""
    ax = _axes(ax)
    rows = subsample(model_rows(model, X), _POINTS, 0)
    labels = model.mixture_.labels(rows)
    _scatter(ax, rows, np.array([cluster_colour(k) for k in labels]))
    limits = _frame(ax, rows, model)

    x, y = np.meshgrid(*(np.linspace(low, high, 160) for low, high in limits))
    density = model.predictive_.log_density(np.column_stack([x.ravel(), y.ravel()]))
    levels = np.unique(anomaly_threshold(model, [0.01, 0.1, 0.5]))
    density = density.reshape(x.shape)
    ax.contour(x, y, density, levels, colors=_INK, linewidths=0.6, linestyles="solid", alpha=0.7)
    handles = [
        Line2D([], [], ls="", marker="o", color=cluster_colour(k), label=f"cluster {k}")
        for k in np.flatnonzero(model.weights_).tolist()
    ]
    ax.legend(handles=handles, **_ABOVE)
    return ax


def plot_copula(model: "CopulaVB", X: Any, cluster: int = 0, ax: Axes | None = None) -> Axes:
    """A cluster's rows as (u, v): its dependence, with its margins taken out."""
    ax = _axes(ax)
    sample = copula_sample(model, X)
    uv = sample.loc[sample["cluster"] == cluster, ["u", "v"]].to_numpy()
    _scatter(ax, subsample(uv, 1_500, 0), cluster_colour(cluster))
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1), aspect="equal")
    _label(ax, *(f"{uv}: {name}" for uv, name in zip("uv", _names(model, 22), strict=True)))
    return ax


def plot_flatness(model: "CopulaVB", X: Any, column: int = 0, ax: Axes | None = None) -> Axes:
    """The histogram of u (column 0) or v (column 1), and the band that chance allows a bar."""
    ax = _axes(ax)
    name = "uv"[column]
    values = copula_sample(model, X)[name]
    bins = int(np.clip(len(values) // 25, 5, 20))
    ax.hist(values, bins, range=(0, 1), density=True, color="#7fb2d6", edgecolor="white")
    low, high = np.array(stats.binom.interval(0.95, len(values), 1 / bins)) * bins / len(values)
    ax.axhspan(low, high, color=_INK, alpha=0.13, linewidth=0)
    ax.axhline(1, color=_INK, linewidth=0.8)
    ax.set_xlim(0, 1)
    _label(ax, f"{name}: {_names(model, 36)[column]}", "rows, relative to flat")
    return ax


def plot_evidence(model: "CopulaVB", ax: Axes | None = None) -> Axes:
    """The log evidence of each number of clusters tried, relative to the best."""
    ax = _axes(ax)
    counts = sorted(model.elbo_by_k_)
    evidence = np.array([model.elbo_by_k_[k] for k in counts])
    evidence -= evidence.max()
    ax.plot(counts, evidence, "o-", color=_GREY)
    ax.plot(counts[evidence.argmax()], 0, "o", color=_COLOURS[0], markersize=10)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _label(ax, "clusters", "log evidence, relative to the best")
    return ax


def plot_joint_extremes(
    model: "CopulaVB",
    X: Any,
    tails: Sequence[str] = ("lower", "lower"),
    levels: Sequence[float] = (0.1, 0.05, 0.01),
    ax: Axes | None = None,
) -> Axes:
    """The chance that the second column is extreme when the first is, modelled and observed."""
    return draw_joint_extremes(joint_extremes(model, X, levels, [tails]), _axes(ax))


def draw_joint_extremes(table: "pd.DataFrame", ax: Axes) -> Axes:
    """Draw one corner's rows of `diagnostics.joint_extremes`."""
    places = np.arange(len(table))
    for name, shift, colour in (("model", -0.1, _COLOURS[0]), ("observed", 0.1, _INK)):
        ax.vlines(places + shift, table[f"{name}_low"], table[f"{name}_high"], color=colour)
        ax.plot(places + shift, table[name], "o", color=colour, label=name, clip_on=False)
    ax.hlines(table["level"], places - 0.3, places + 0.3, _GREY, "dashed", label="if unrelated")
    ax.set_xticks(places, [f"{100 * level:g}%" for level in table["level"]])
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False)
    _label(ax, "size of each column's tail", "second extreme, given the first")
    return ax


def plot_conditional(
    model: "CopulaVB", X: Any, given_column: int = 0, ax: Axes | None = None
) -> Axes:
    """The other column's median and its central 50% and 90%, at each value of the given one."""
    ax = _axes(ax)
    order = [given_column, 1 - given_column]
    rows = subsample(model_rows(model, X), _POINTS, 0)[:, order]
    _scatter(ax, rows, _GREY)
    _frame(ax, rows, model, order)
    first, last = np.quantile(rows[:, 0], [0.002, 0.998])
    given = np.linspace(first, last, 120)
    probabilities = np.array([[0.05], [0.25], [0.5], [0.75], [0.95]])
    curves = model.conditional_quantile(probabilities, given, given_column)
    for edge, alpha, label in ((0, 0.18, "9 rows in 10"), (1, 0.35, "half of the rows")):
        ax.fill_between(
            given, curves[edge], curves[4 - edge], color=_COLOURS[0], alpha=alpha, lw=0, label=label
        )
    ax.plot(given, curves[2], color=_COLOURS[0], label="median")
    ax.legend(**_ABOVE)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # picks a backend, which the report has no use for

    return pyplot.subplots(layout="constrained")[1]


def _scatter(ax: Axes, rows: np.ndarray, colour: Any) -> None:
    size = float(np.clip(12_000 / max(len(rows), 1), 5, 16))
    ax.scatter(rows[:, 0], rows[:, 1], s=size, c=colour, alpha=0.6, linewidths=0, rasterized=True)


def _frame(
    ax: Axes, rows: np.ndarray, model: "CopulaVB", order: Sequence[int] = (0, 1)
) -> np.ndarray:
    """Label the axes and set their limits, which a few stray rows must not stretch."""
    low, high = np.quantile(rows, [0.03, 0.97], axis=0)
    reach = np.where(high > low, 1.5 * (high - low), np.inf)
    inside = (rows >= low - reach) & (rows <= high + reach)
    low, high = (
        rows.min(0, initial=np.inf, where=inside),
        rows.max(0, initial=-np.inf, where=inside),
    )
    pad = np.where(high > low, 0.04 * (high - low), 1.0)
    limits = np.column_stack([low - pad, high + pad])
    ax.set(xlim=limits[0], ylim=limits[1])
    if hidden := np.count_nonzero(~inside.all(axis=1)):
        note = f"{hidden:,} of {len(rows):,} points beyond the frame"
        ax.text(0.99, 0.02, note, transform=ax.transAxes, ha="right", size="small", color=_GREY)
    names = _names(model, 50)
    _label(ax, names[order[0]], names[order[1]])
    return limits


def _names(model: "CopulaVB", longest: int) -> list[str]:
    names = ("".join(c if c.isprintable() else " " for c in name) for name in column_names(model))
    return [name if len(name) <= longest else name[: longest - 1] + "…" for name in names]


def _label(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(x, **_AS_TYPED)
    ax.set_ylabel(y, **_AS_TYPED)
