"""The public name of `diagnostics.plots`."""

from copulavb.diagnostics.plots import (
    plot_clusters,
    plot_conditional,
    plot_copula,
    plot_evidence,
    plot_flatness,
    plot_joint_extremes,
    plot_pairs,
    plot_regimes,
)

__all__ = [
    "plot_clusters",
    "plot_conditional",
    "plot_copula",
    "plot_evidence",
    "plot_flatness",
    "plot_joint_extremes",
    "plot_pairs",
    "plot_regimes",
]
