"""The pictures themselves, drawn from numbers that have been worked out already."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import stats

from copulavb.diagnostics.plots.text import label, shortened
from copulavb.diagnostics.rows import subsample

# Okabe and Ito's palette, which colour-blind readers can tell apart, then Tol's.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#882255", "#999933"),
    *("#332288", "#44aa99", "#ee6677", "#663333", "#aa4499", "#225522", "#ddcc77", "#555555"),
    *("#99ddff", "#ffaabb", "#bbcc33", "#222255"),
)
BLUE, INK, GREY = _COLOURS[0], "#222222", "#8c8c8c"
POINTS = 5_000
ABOVE: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "ncols": 4,
    "frameon": False,
    "borderpad": 0,
}


def cluster_colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]


def _tints(clusters: np.ndarray) -> np.ndarray:
    return to_rgba_array(_COLOURS)[clusters % len(_COLOURS)]


def cluster_key(clusters: np.ndarray, noun: str) -> list[Line2D]:
    return [
        Line2D([], [], ls="", marker="o", color=cluster_colour(k), label=f"{noun} {k}")
        for k in np.unique(clusters).tolist()
    ]


def scatter(ax: Axes, x: Any, y: Any, colour: Any, scale: float = 1.0) -> None:
    size = scale * float(np.clip(12_000 / max(len(x), 1), 5, 16))
    ax.scatter(x, y, s=size, c=colour, alpha=0.6, linewidths=0, rasterized=True)


def limits(values: np.ndarray) -> tuple[float, float]:
    """A range for an axis, which a few stray values must not stretch."""
    values = values[np.abs(values) < 1e300]
    if not len(values):
        return 0.0, 1.0
    low, high = np.quantile(values, [0.02, 0.98])
    if high > low:
        values = values[
            (values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))
        ]
    pad = 0.04 * np.ptp(values) or 0.04 * abs(values[0]) or 1.0
    return float(values.min() - pad), float(values.max() + pad)


def draw_points(ax: Axes, pair: np.ndarray, colour: Any, names: Sequence[str]) -> Axes:
    """Two columns against each other, with a count of any points that do not show."""
    ends = np.array([limits(column) for column in pair.T])
    ax.set(xlim=ends[0], ylim=ends[1])
    outside = (pair < ends[:, 0]) | (pair > ends[:, 1])
    x, y = np.where(outside, np.nan, pair).T
    scatter(ax, x, y, colour)
    if hidden := np.count_nonzero(outside.any(axis=1)):
        note = f"{hidden:,} of {len(pair):,} points beyond the frame"
        ax.text(0.99, 0.02, note, transform=ax.transAxes, ha="right", size="small", color=GREY)
    label(ax, names[0], names[1])
    return ax


def draw_clusters(ax: Axes, rows: np.ndarray, clusters: np.ndarray, names: Sequence[str]) -> Axes:
    """One column as a histogram, or two against each other."""
    if len(names) == 2:
        return draw_points(ax, rows, _tints(clusters), names)
    _histograms(ax, rows[:, 0], clusters, limits(rows[:, 0]))
    label(ax, names[0], "rows")
    return ax


def _histograms(
    ax: Axes, values: np.ndarray, clusters: np.ndarray, ends: tuple[float, float]
) -> None:
    levels = np.unique(values[(values >= ends[0]) & (values <= ends[1])])
    edges = np.linspace(*ends, int(np.clip(np.sqrt(len(values)), 8, 40)) + 1)
    if 1 < len(levels) < len(edges):  # a bar for each, or some bars would hold two and some none
        edges = np.r_[ends[0], levels[1:] / 2 + levels[:-1] / 2, ends[1]]
    for k in np.unique(clusters).tolist():
        counts = np.histogram(values[(clusters == k) & ~np.isnan(values)], edges)[0]
        ax.fill_between(
            edges, np.r_[counts, 0], step="post", color=cluster_colour(k), alpha=0.55, lw=0
        )
    ax.set(xlim=ends, ylim=(0, None))


def draw_pairs(
    figure: Figure, rows: np.ndarray, clusters: np.ndarray, names: Sequence[str]
) -> Figure:
    """Each pair of columns under the diagonal, and each column's histograms on it."""
    width, ends = len(names), [limits(column) for column in rows.T]
    grid = figure.add_gridspec(width, width, wspace=0.08, hspace=0.08)
    for j, i in combinations_with_replacement(range(width), 2):
        ax = figure.add_subplot(grid[i, j])
        if i == j:
            _histograms(ax, rows[:, j], clusters, ends[j])
        else:
            ax.set(xlim=ends[j], ylim=ends[i])
            scatter(ax, rows[:, j].clip(-1e300, 1e300), rows[:, i], _tints(clusters), 0.65)
        bottom, left = i == width - 1, j == 0 and i > 0
        for axis, shown in ((ax.xaxis, bottom), (ax.yaxis, left)):
            axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
            axis.set_visible(shown)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines["left"].set_visible(i > j)
        label(ax, names[j], names[i], 80 // width)
    return figure


def draw_series(
    ax: Axes,
    times: pd.Index,
    values: np.ndarray,
    regimes: np.ndarray,
    name: str,
    ringed: np.ndarray | None = None,
) -> Axes:
    """A column along time, coloured by regime. Values beyond the frame are drawn at its edge."""
    if not isinstance(times, pd.DatetimeIndex) and not pd.api.types.is_numeric_dtype(times):
        times = pd.RangeIndex(len(times))
    some = subsample(np.arange(len(values)), POINTS)
    values = values.clip(*ax.set_ylim(limits(values[some])))
    scatter(ax, times[some], values[some], _tints(regimes[some]))
    if ringed is not None and len(ringed):
        ax.plot(
            times[ringed], values[ringed], "o", mfc="none", mec=INK, mew=0.7, ms=5, clip_on=False
        )
    if isinstance(times, pd.DatetimeIndex):
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=4, maxticks=9))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    ax.margins(x=0.01)
    label(ax, "" if isinstance(times, pd.DatetimeIndex) else str(times.name or "row"), name, 22)
    return ax


def draw_copula(ax: Axes, uv: np.ndarray, cluster: int, names: Sequence[str]) -> Axes:
    u, v = subsample(uv, 1_500).T
    scatter(ax, u, v, cluster_colour(cluster))
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1), aspect="equal")
    label(ax, f"u: {names[0]}", f"v: {names[1]}", 25)
    return ax


def draw_flatness(ax: Axes, u: np.ndarray, name: str) -> Axes:
    u = u[~np.isnan(u)]
    bins, count = int(np.clip(len(u) // 25, 5, 20)), max(len(u), 1)
    heights, edges = np.histogram(u, bins, (0, 1))
    ax.stairs(heights * bins / count, edges, fill=True, color="#7fb2d6")
    low, high = np.array(stats.binom.interval(0.95, count, 1 / bins)) * bins / count
    ax.axhspan(low, high, color=INK, alpha=0.13, linewidth=0)
    ax.axhline(1, color=INK, linewidth=0.8)
    ax.set(xlim=(0, 1), xticks=(0, 0.5, 1))
    ax.locator_params("y", nbins=3)
    label(ax, f"percentile of {shortened(name, 28)} in its cluster", "rows, relative to flat", 60)
    return ax


def draw_joint_extremes(ax: Axes, table: pd.DataFrame) -> Axes:
    """One corner's rows of `diagnostics.joint_extremes`."""
    places = np.arange(len(table))
    for name, shift, colour in (("model", -0.1, BLUE), ("observed", 0.1, INK)):
        ax.vlines(places + shift, table[f"{name}_low"], table[f"{name}_high"], color=colour)
        ax.plot(places + shift, table[name], "o", color=colour, label=name, clip_on=False)
    ax.hlines(table["unrelated"], places - 0.3, places + 0.3, GREY, "dashed", label="if unrelated")
    ax.set_xticks(places, [f"{100 * share:.2g}%" for share in table["rows_given"] / table["rows"]])
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    label(ax, "size of the first column's tail", "second extreme, given the first")
    return ax
