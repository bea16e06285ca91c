"""The Gaussian mixtures that CVB is measured against."""

import functools
from pathlib import Path

import joblib
import numpy as np

from copulavb.benchmark.methods.baselines import Baseline, em_gmm

CACHE = joblib.Memory(Path(__file__).parent / ".peer_cache", verbose=0)
SETTINGS = {"seed": 0, "reg_covar": 1e-3, "start_tol": 1e-5}
MAX_COMPONENTS = 8


def gmm(X: np.ndarray, k: int) -> Baseline:
    """The well-started EM-GMM, floored so that it does not collapse on ties."""
    return _cached_gmm(np.ascontiguousarray(X), k, _fingerprint())


def bic_gmm(X: np.ndarray) -> Baseline:
    fits = [gmm(X, k) for k in range(1, MAX_COMPONENTS + 1)]
    return min(fits, key=lambda fit: fit.n_parameters_ * np.log(len(X)) - 2 * fit.log_likelihood(X))


@CACHE.cache
def _cached_gmm(X: np.ndarray, k: int, fingerprint: str) -> Baseline:
    return em_gmm(X, k, **SETTINGS)


@functools.cache
def _fingerprint() -> str:
    """The settings and one small fit's result, so that a changed baseline is not read from disk."""
    probe = np.random.default_rng(0).gamma(2, size=(60, 2))
    return f"{SETTINGS} {em_gmm(probe, 3, **SETTINGS).log_likelihood(probe):.8f}"
