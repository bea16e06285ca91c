"""CopulaVB as a benchmark method."""

import tracemalloc
from typing import Any

import numpy as np

from copulavb import validation
from copulavb.estimator import CopulaVB


def cvb(X: np.ndarray, k: int, seed: int, **options: Any) -> CopulaVB:
    return CopulaVB(k, random_state=seed, **options).fit(X)


def check_options(**options: Any) -> None:
    validation.check_settings(CopulaVB(1, random_state=0, **options).get_params())


def compile_kernels() -> None:
    """Use every kind of margin and query once, which fills numba's cache on disk."""
    X = np.random.default_rng(0).gamma(2, size=(500, 2)).cumsum(axis=1)
    for marginals in ("auto", "normal", "pooled"):
        model = cvb(X, 2, 0, marginals=marginals)
        model.predict_proba(X)
        model.score_samples(X)
        model.tail_probability(X[0])


def peak_megabytes(X: np.ndarray, k: int, **options: Any) -> float:
    """The most memory that a fit holds at once, beyond the interpreter and its libraries."""
    cvb(X[:500], k, 0, **options)  # loads the compiled kernels
    tracemalloc.start()
    try:
        cvb(X, k, 0, **options)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
