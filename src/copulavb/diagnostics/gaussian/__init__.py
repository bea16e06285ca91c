"""The Gaussian mixture that CVB is compared with, in a fit's report and in the benchmark."""

from copulavb.diagnostics.gaussian.elliptical import EllipticalMixture
from copulavb.diagnostics.gaussian.fitting import GaussianFit, fit_gaussians

__all__ = ["EllipticalMixture", "GaussianFit", "fit_gaussians"]
