"""Checks of a fitted model against its data. Each takes rows as `CopulaVB.fit` does."""

# Lazy, so that `copulavb --help` does not load the numeric stack.
lazy from copulavb.diagnostics.comparison import HeldOut, held_out_comparison
lazy from copulavb.diagnostics.dependence import (
    Precheck,
    precheck,
    serial_correlation,
    strongest_pairs,
)
lazy from copulavb.diagnostics.extremes import joint_extreme, joint_extremes
lazy from copulavb.diagnostics.fit import GoodnessOfFit, copula_sample, flatness, goodness_of_fit
lazy from copulavb.diagnostics.labelling import label_rows
lazy from copulavb.diagnostics.monitoring import Drift, drift
lazy from copulavb.diagnostics.profiles import cluster_traits, profile_clusters, separation
lazy from copulavb.diagnostics.spells import episodes, regime_spells
lazy from copulavb.diagnostics.thresholds import anomaly_threshold

__all__ = [
    "Drift",
    "GoodnessOfFit",
    "HeldOut",
    "Precheck",
    "anomaly_threshold",
    "cluster_traits",
    "copula_sample",
    "drift",
    "episodes",
    "flatness",
    "goodness_of_fit",
    "held_out_comparison",
    "joint_extreme",
    "joint_extremes",
    "label_rows",
    "precheck",
    "profile_clusters",
    "regime_spells",
    "separation",
    "serial_correlation",
    "strongest_pairs",
]
