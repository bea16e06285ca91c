"""Checks of a fitted model against its data. Each takes rows as `CopulaVB.fit` does."""

from importlib import import_module
from typing import Any

_MODULES = {
    "comparison": ("HeldOut", "held_out_comparison"),
    "dependence": ("Precheck", "precheck", "serial_correlation", "strongest_pairs"),
    "extremes": ("joint_extreme", "joint_extremes"),
    "fit": ("GoodnessOfFit", "copula_sample", "flatness", "goodness_of_fit"),
    "labelling": ("label_rows",),
    "monitoring": ("Drift", "drift"),
    "profiles": ("cluster_traits", "profile_clusters", "separation"),
    "spells": ("episodes", "regime_spells"),
    "thresholds": ("anomaly_threshold",),
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `copulavb --help` does not load the numeric stack.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
