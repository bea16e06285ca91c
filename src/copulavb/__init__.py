"""Copula Variational Bayes for two-column data."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

__all__ = ["CopulaVB"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `copulavb --help` does not load the numeric stack.
    if name == "CopulaVB":
        from copulavb.estimator import CopulaVB

        return CopulaVB
    raise AttributeError(f"module 'copulavb' has no attribute {name!r}")
