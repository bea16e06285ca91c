"""CopulaVB and CopulaHMM as benchmark methods."""

import tracemalloc
from typing import Any

import numpy as np

from copulavb.estimator import CopulaVB
from copulavb.regimes import CopulaHMM


def cvb(X: np.ndarray, k: int | None, seed: int, **options: Any) -> Any:
    return CopulaVB(k or "auto", random_state=seed, **options).fit(X)


def cvb_regimes(X: np.ndarray, k: int | None, seed: int, **options: Any) -> Any:
    return CopulaHMM(k or "auto", random_state=seed, **options).fit(X)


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
