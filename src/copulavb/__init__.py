"""Copula Variational Bayes: mixtures whose clusters have their own margins and vine copula."""

# Lazy, so that `copulavb --help` does not load the numeric stack.
lazy from copulavb.diagnostics import risk
lazy from copulavb.estimator import CopulaVB
lazy from copulavb.files.models import load
lazy from copulavb.progress import show_progress
lazy from copulavb.regimes import CopulaHMM

__all__ = ["CopulaHMM", "CopulaVB", "load", "risk", "show_progress"]
__version__ = "0.4.0"
