"""The report's pictures, as data URIs."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from copulavb.diagnostics import plots
from copulavb.diagnostics.report.findings import Findings

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, so column names in any script show
    "svg.hashsalt": "copulavb",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
}


def draw_figures(model: "CopulaVB", rows: np.ndarray, findings: Findings) -> dict[str, Any]:
    top = max(corner[["model_high", "observed_high"]].max(axis=None) for corner in findings.corners)

    def corner_plot(corner: Any, ax: Any) -> None:
        plots.draw_joint_extremes(corner, ax).set(ylim=(0, 1.05 * top), ylabel="")
        ax.get_legend().remove()

    return {
        "clusters": _image(partial(plots.plot_clusters, model, rows), 6.4, 4.6),
        "copulas": [
            _image(partial(plots.plot_copula, model, rows, cluster["index"]), 2.7, 2.6)
            for cluster in findings.clusters
        ],
        "corners": [_image(partial(corner_plot, corner), 2.3, 2.3) for corner in findings.corners],
        "conditional": _image(partial(plots.plot_conditional, model, rows), 6.4, 4),
        "evidence": _image(partial(plots.plot_evidence, model), 5, 3),
        "flatness": [
            _image(partial(plots.plot_flatness, model, rows, j), 4.3, 2.6) for j in (0, 1)
        ],
    }


def _image(draw: Callable[..., Any], width: float, height: float) -> str:
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((width, height), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(buffer, format="svg", dpi=170, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
