"""Checks of a fitted model against its data. Each takes rows as `CopulaVB.fit` does."""

from copulavb.diagnostics.comparison import HeldOut, held_out_comparison
from copulavb.diagnostics.dependence import Precheck, precheck, serial_correlation
from copulavb.diagnostics.extremes import joint_extreme, joint_extremes
from copulavb.diagnostics.fit import GoodnessOfFit, copula_sample, flatness, goodness_of_fit
from copulavb.diagnostics.labelling import anomaly_threshold, label_rows

__all__ = [
    "GoodnessOfFit",
    "HeldOut",
    "Precheck",
    "anomaly_threshold",
    "copula_sample",
    "flatness",
    "goodness_of_fit",
    "held_out_comparison",
    "joint_extreme",
    "joint_extremes",
    "label_rows",
    "precheck",
    "serial_correlation",
]
