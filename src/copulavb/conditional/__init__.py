"""One column's distribution, given the other's value: its CDF, quantiles and samples."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from copulavb.conditional.patches import interpolate
from copulavb.conditional.slices import Slices, given_medians
from copulavb.mixture import Mixture

_CDF_TOLERANCE = 1e-7
_QUANTILE_TOLERANCE = 1e-6  # in the asinh of working units, so relative in the tails
_BLOCK = 4096  # rows whose shares of every component are in memory at once


def cdf(mixture: Mixture, values: ArrayLike, given: ArrayLike, given_column: int) -> Any:
    """P(the other column <= values | given). The two arrays broadcast."""
    shape, x, flat = _broadcast(mixture, given, given_column, _numbers("values", values))
    y = mixture.frame.forward_column(1 - given_column, flat)[0]
    result = _answer(
        lambda slices, where: slices.cdf(np.sinh(where)),
        mixture,
        given_column,
        x,
        np.arcsinh(y),
        _CDF_TOLERANCE,
    )
    result[np.isinf(flat)] = flat[np.isinf(flat)] > 0
    return result.clip(0, 1).reshape(shape)[()]


def quantile(
    mixture: Mixture, probabilities: ArrayLike, given: ArrayLike, given_column: int
) -> Any:
    """The inverse of `cdf`. The two arrays broadcast."""
    probabilities = _numbers("probabilities", probabilities)
    if not ((probabilities > 0) & (probabilities < 1)).all():
        raise ValueError("probabilities must be above 0 and below 1.")
    shape, x, flat = _broadcast(mixture, given, given_column, probabilities)
    return _quantiles(mixture, given_column, x, ndtri(flat)).reshape(shape)[()]


def sample(
    mixture: Mixture, count: int, given: ArrayLike, given_column: int, rng: np.random.Generator
) -> np.ndarray:
    """Draws of shape (count, *given's shape). None comes from the background."""
    shape, x, _ = _broadcast(mixture, given, given_column, np.zeros(()))
    clusters = replace(mixture, background_weight=0.0)
    picks = np.empty((count, len(x)), dtype=np.int16)
    for start in range(0, len(x), _BLOCK):
        block = slice(start, start + _BLOCK)
        picks[:, block] = Slices(clusters, given_column, x[block]).pick(count, rng)
    draws = rng.standard_normal(picks.shape)
    for k in np.unique(picks):
        own = picks == k
        alone = replace(clusters, components=(mixture.components[k],), weights=np.ones(1))
        own_given = np.broadcast_to(x, own.shape)[own]
        draws[own] = _quantiles(alone, given_column, own_given, draws[own])
    return draws.reshape(count, *shape)


def _quantiles(mixture: Mixture, column: int, x: np.ndarray, scores: np.ndarray) -> np.ndarray:
    where = _answer(Slices.solve, mixture, column, x, scores, _QUANTILE_TOLERANCE)
    return mixture.frame.axes[1 - column].inverse(np.sinh(where))


def _answer(
    ask: Any, mixture: Mixture, column: int, x: np.ndarray, questions: np.ndarray, tolerance: float
) -> np.ndarray:
    """`ask(slices, questions)` for any number of rows. asinh draws the far tails in."""
    exact = partial(_in_blocks, ask, mixture, column)
    landmarks = np.arcsinh(given_medians(mixture, column))
    return interpolate(exact, np.arcsinh(x), questions, tolerance, landmarks)


def _in_blocks(
    ask: Any, mixture: Mixture, column: int, where: np.ndarray, questions: np.ndarray
) -> np.ndarray:
    answers = np.empty(len(where))
    for start in range(0, len(where), _BLOCK):
        block = slice(start, start + _BLOCK)
        answers[block] = ask(Slices(mixture, column, np.sinh(where[block])), questions[block])
    return answers


def _broadcast(
    mixture: Mixture, given: ArrayLike, column: int, other: np.ndarray
) -> tuple[tuple[int, ...], np.ndarray, np.ndarray]:
    """The common shape; `given` in working units, and `other`, both flat."""
    if not isinstance(column, int | np.integer) or column not in (0, 1):
        raise ValueError(f"given_column must be 0 or 1, not {column!r}.")
    given = _numbers("given", given)
    if np.isinf(given).any():
        raise ValueError("given must be finite.")
    try:
        given, other = np.broadcast_arrays(given, other)
    except ValueError:
        raise ValueError(
            f"given has shape {given.shape}, which does not broadcast with {other.shape}."
        ) from None
    return given.shape, mixture.frame.forward_column(column, given.ravel())[0], other.ravel()


def _numbers(name: str, values: Any) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers ({error}).") from None
    if count := np.count_nonzero(np.isnan(numbers)):
        raise ValueError(f"{name} has NaN in {count} of its {numbers.size} places.")
    return numbers
