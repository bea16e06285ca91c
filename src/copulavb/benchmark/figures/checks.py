"""Whether a fit can be trusted: its margins, its convergence and its tails."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from copulavb.benchmark.figures.example import Example
from copulavb.benchmark.figures.style import INK, add_legend, panels
from copulavb.benchmark.metrics.tails import CORNERS, beyond, knows_tails, tail_curve, true_tails
from copulavb.diagnostics.fit import copula_sample

_LEVELS = np.geomspace(0.005, 0.25, 9)
_FEWEST_EXTREMES = 10


def inference(example: Example) -> Figure:
    figure, (*histograms, trace) = panels(3, size=3.2)
    training = example.sample.rows[example.sample.train]
    training = training[~np.isnan(training).any(axis=1)]
    for name, model in example.fitted("cvb").items():
        sample = copula_sample(model, training)
        for ax, column in zip(histograms, "uv", strict=True):
            heights, edges = np.histogram(sample[column], 10, (0, 1), density=True)
            ax.stairs(heights, edges, baseline=None, color=example.colours[name], linewidth=1.4)
    for ax, column, name in zip(histograms, "uv", example.dataset.columns, strict=True):
        ax.axhline(1, color=INK, linewidth=0.6, linestyle="--")
        ax.set(xlabel=f"{column} ({name})", ylabel="density", title=f"Flatness of {column}")
        ax.set_ylim(0, max(1.6, ax.get_ylim()[1]))
    for name, model in example.fitted("cvb", "vb-gmm").items():
        steps = np.arange(1, len(model.elbo_trace_) + 1)
        colour = example.colours[name]
        trace.plot(steps, model.elbo_trace_, "o-", color=colour, label=name, markevery=[-1])
    trace.set(xscale="log", xlabel="step", ylabel="ELBO", title="The winning fit's ELBO")
    trace.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    add_legend(figure)
    return figure


def tails(example: Example) -> Figure:
    figure, axes = panels(len(CORNERS), sharey=True)
    sample = example.sample
    for corner, (ax, sides) in enumerate(zip(axes, CORNERS, strict=True)):
        if knows_tails(sample):
            questions = [true_tails(sample, level)[corner] for level in _LEVELS]
            points = np.array([point for point, *_ in questions])
            ax.plot(points[:, 0], [truth for *_, truth in questions], "--", color=INK,
                    label="truth", zorder=3)  # fmt: skip
        else:
            rows = sample.rows[np.union1d(sample.train, sample.test), :2]
            rows = rows[~np.isnan(rows).any(axis=1)]
            shares = [_LEVELS if side == "lower" else 1 - _LEVELS for side in sides]
            points = np.column_stack(list(map(np.quantile, rows.T, shares, strict=True)))
            points = _answerable(rows, points, sides)
            seen = [_frequency(rows, point, sides) for point in points]
            ax.plot(points[:, 0], seen, "o", color=INK, label="observed", zorder=3)
        for name, model in example.models.items():
            if hasattr(model, "tail_probability"):
                fitted = tail_curve(model, sample, points, sides)
                width = 2.4 if name == example.study.first else 1.1
                style = "_" if np.ptp(points[:, 0]) == 0 else "-"
                colour = example.colours[name]
                ax.plot(points[:, 0], fitted, style, color=colour, label=name, lw=width, ms=20)
        first, second = ("<" if side == "lower" else ">" for side in sides)
        ax.set(title=f"P(x2 {second} b | x1 {first} a)", xlabel=f"a ({example.dataset.columns[0]})")
        ax.locator_params("x", nbins=4)
    axes[0].set_ylabel("probability")
    add_legend(figure)
    return figure


def _answerable(rows: np.ndarray, points: np.ndarray, sides: tuple[str, ...]) -> np.ndarray:
    """Move each threshold halfway to the next value inwards, so that a heap lies beyond it."""
    moved = []
    for column, thresholds, side in zip(rows.T, points.T, sides, strict=True):
        values = np.unique(column)
        place = np.searchsorted(values, thresholds, "right" if side == "lower" else "left")
        place = place.clip(1, len(values) - 1)
        moved.append((values[place - 1] + values[place]) / 2)
    return np.column_stack(moved)


def _frequency(rows: np.ndarray, point: np.ndarray, sides: tuple[str, ...]) -> float:
    first, second = beyond(rows, point, sides).T
    return second[first].mean() if first.sum() >= _FEWEST_EXTREMES else np.nan
