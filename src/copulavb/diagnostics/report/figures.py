"""The report's pictures, as data URIs."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from copulavb.diagnostics import plots
from copulavb.diagnostics.plots import drawing
from copulavb.diagnostics.report.findings import Findings
from copulavb.diagnostics.rows import subsample

_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, so column names in any script show
    "svg.hashsalt": "copulavb",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.formatter.limits": (-4, 6),
}
_MARGINS = (0.9, 0.55, 0.15, 0.28)  # inches. Fixed, as a layout engine draws everything twice.
_STRIPS = 3
_POINTS_IN_PAIRS = 2_000
_MARKS = 500


@dataclass(frozen=True)
class Figures:
    found: Findings

    @property
    def shown(self) -> list[int]:
        """The columns of `clusters`."""
        return self.found.telling(plots.MOST_IN_PAIRS)

    @property
    def outlined(self) -> bool:
        """Whether `clusters` has contours. Between the levels of tied values, they mean little."""
        rows = self.found.some_rows
        commonest = max(np.unique(x, return_counts=True, equal_nan=False)[1].max() for x in rows.T)
        untied = int(commonest) < max(0.1 * len(rows), 3)
        return rows.shape[1] == len(self.shown) == 2 and untied

    def clusters(self) -> str:
        found, chosen = self.found, self.shown
        names, wide = found.named(chosen), len(chosen) > 2
        some = subsample(np.arange(len(found.some)), _POINTS_IN_PAIRS if wide else drawing.POINTS)
        rows, clusters = found.some_rows[some][:, chosen], found.some_clusters[some]
        if wide:
            return _image(lambda f: drawing.draw_pairs(f, rows, clusters, names), 7.2, 6.2)

        def draw(figure: Figure) -> None:
            ax = drawing.draw_clusters(figure.subplots(), rows, clusters, names)
            if self.outlined:
                plots.draw_outlines(ax, found.model)

        return _image(draw, 6.4, 4.4)

    def timeline(self) -> str:
        """Some columns along time, with rings around flagged rows."""
        found = self.found
        blamed = found.causes.index.get_level_values(0) if found.new_rows or found.target else []
        ranked = [*map(found.names.index, blamed), *found.telling(_STRIPS)]
        chosen, labels = sorted(list(dict.fromkeys(ranked))[:_STRIPS]), found.labels

        def draw(figure: Figure) -> None:
            strips = figure.subplots(len(chosen), sharex=True, squeeze=False).ravel()
            for ax, j in zip(strips, chosen, strict=True):
                values, name = found.rows[found.labelled, j], found.names[j]
                off = subsample(np.flatnonzero(labels["off_column"] == name), _MARKS)
                drawing.draw_series(
                    ax, found.times, values, labels["cluster"].to_numpy(), name, off
                )
                ax.label_outer()

        return _image(draw, 8, 1 + 1.4 * len(chosen))

    def copula(self, cluster: int) -> str:
        (clusters, u), pair = self.found.coordinates, self.found.pair
        assert pair is not None
        uv = u[clusters == cluster][:, pair["positions"]]
        return _image(
            lambda f: drawing.draw_copula(f.subplots(), uv, cluster, pair["names"]),
            *(2.7, 2.6, (0.62, 0.52, 0.14, 0.1)),
        )

    def conditional(self) -> str:
        found = self.found
        i, j = found.partner, found.target
        assert i is not None
        return _image(
            lambda f: plots.plot_conditional(found.model, found.some_rows, i, f.subplots(), j),
            6.4,
            4,
        )

    def flatness(self, name: str) -> str:
        u = self.found.coordinates[1][:, self.found.names.index(name)]
        return _image(lambda f: drawing.draw_flatness(f.subplots(), u, name), 4.6, 2.6)


def _image(
    draw: Callable[[Figure], object],
    width: float,
    height: float,
    margins: tuple[float, float, float, float] = _MARGINS,
) -> str:
    left, bottom, right, top = np.divide(margins, (width, height) * 2)
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((width, height))
        figure.subplots_adjust(left, bottom, 1 - right, 1 - top)
        draw(figure)
        figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
