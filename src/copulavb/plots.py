"""The public name of `diagnostics.plots`."""

from copulavb.diagnostics.plots import (
    plot_clusters,
    plot_conditional,
    plot_copula,
    plot_evidence,
    plot_flatness,
    plot_joint_extremes,
)

__all__ = [
    "plot_clusters",
    "plot_conditional",
    "plot_copula",
    "plot_evidence",
    "plot_flatness",
    "plot_joint_extremes",
]
