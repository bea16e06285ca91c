"""Copula Variational Bayes: mixtures whose clusters have their own margins and vine copula."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from copulavb.diagnostics import risk
    from copulavb.estimator import CopulaVB
    from copulavb.files.models import load
    from copulavb.progress import show_progress
    from copulavb.regimes import CopulaHMM

__all__ = ["CopulaHMM", "CopulaVB", "load", "risk", "show_progress"]
__version__ = "0.4.0"
_HOMES = {
    "CopulaVB": "estimator",
    "CopulaHMM": "regimes",
    "load": "files.models",
    "show_progress": "progress",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `copulavb --help` does not load the numeric stack.
    if name == "risk":
        return import_module("copulavb.diagnostics.risk")
    if name in _HOMES:
        return getattr(import_module(f"copulavb.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'copulavb' has no attribute {name!r}")
