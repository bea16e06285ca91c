"""What all figures share: colours, type, layout and files."""

from collections.abc import Callable, Iterable, Mapping
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from copulavb.benchmark.study import ORACLE

Colours = Mapping[str, str]

INK = "#222222"
# Paul Tol's muted palette, which stays apart from the methods' colours.
_MUTED = ("#332288", "#DDCC77", "#44AA99", "#882255", "#88CCEE", "#117733", "#CC6677", "#999933")
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a column's name is text, whatever it holds
}


def method_colours(methods: Iterable[str], chosen: Colours) -> dict[str, str]:
    spare = cycle(reversed(_MUTED))
    return {method: chosen.get(method) or next(spare) for method in methods} | {ORACLE: INK}


def cluster_colours(clusters: Any) -> Any:
    return np.array(_MUTED)[np.asarray(clusters) % len(_MUTED)]


def panels(count: int, across: int = 4, size: float = 2.6, **shared: Any) -> tuple[Figure, Any]:
    """A figure and its `count` axes."""
    across = min(across, count)
    down = -(-count // across)
    figure = Figure((max(size * across, 5), size * down + 0.55), layout="constrained")
    axes = figure.subplots(down, across, squeeze=False, **shared).ravel()
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def add_legend(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        across = min(int(figure.get_figwidth() / 1.25), len(entries))
        across = -(-len(entries) // -(-len(entries) // across))  # rows of equal length
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=across)


def publish(draw: Callable[[], Figure], title: str, stem: str, settings: Mapping[str, Any]) -> None:
    with matplotlib.style.context(["default", _STYLE]):
        figure = draw()
        figure.suptitle(title, x=0.005, ha="left", fontweight="bold", fontsize=10.5)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # laid out once, for all formats
        for suffix in settings["formats"]:
            figure.savefig(f"{stem}.{suffix}", dpi=settings["dpi"])
