"""Metrics of P(x2 beyond b | x1 beyond a), where x1 and x2 are the first two columns."""

from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np

from copulavb.benchmark.data.datasets import Sample
from copulavb.benchmark.data.scenario import tail_range
from copulavb.benchmark.metrics.trial import Trial, Value, ratio

CORNERS = list(product(("lower", "upper"), repeat=2))
TAIL_LEVEL = 0.025
OPEN_QUESTION = 0.01  # a probability this far from 0 and 1 is one that an interval can cover

Questions = list[tuple[tuple[float, ...], Any, float]]  # thresholds, their sides, and the truth


def tail_error(trial: Trial) -> Value:
    if knows_tails(trial.sample):
        return _corner_errors(trial).mean()
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else np.abs(tail[0] - tail[1])


def worst_tail_error(trial: Trial) -> Value:
    return _corner_errors(trial).max() if knows_tails(trial.sample) else None


def tail_coverage(trial: Trial) -> Value:
    if not knows_tails(trial.sample):
        return None
    return coverage(trial, true_tails(trial.sample, TAIL_LEVEL))


def coverage(trial: Trial, questions: Questions) -> Value:
    """How often the 90% interval holds the truth, in the corners where that is not all but sure."""
    covered = []
    for point, tails, truth in questions:
        if min(truth, 1 - truth) >= OPEN_QUESTION:
            low, high = ask_tail(trial.model, trial.sample, point, tails, interval=True)
            covered.append(low <= truth <= high)
    return np.mean(covered) if covered else None


def tail_relative_error(trial: Trial) -> Value:
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else 100 * ratio(np.abs(tail[0] - tail[1]), tail[1])


def tail_probability(trial: Trial) -> Value:
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else tail[0]


def tail_frequency(trial: Trial) -> Value:
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else tail[1]


def ask_tail(model: Any, sample: Sample, point: Any, tails: Any, interval: bool = False) -> Any:
    """A model's probability, or its interval. On wide data, CopulaVB takes the general event."""
    if sample.rows.shape[1] > 2 and hasattr(model, "probability"):
        given, event = map(tail_range, point, tails, strict=True)
        ask = model.probability_interval if interval else model.probability
        return ask({1: event}, given={0: given})
    return (model.tail_interval if interval else model.tail_probability)(tuple(point), tails=tails)


def tail_curve(model: Any, sample: Sample, points: np.ndarray, tails: Any) -> Any:
    """The probability at each of many points, in one call where the model takes that."""
    if not hasattr(model, "probability"):
        return [ask_tail(model, sample, point, tails) for point in points]
    given, event = map(tail_range, points.T, tails, strict=True)
    return model.probability({1: event}, given={0: given})


def knows_tails(sample: Sample) -> bool:
    return getattr(sample.scenario, "tail_probability", None) is not None


@cache
def true_tails(sample: Sample, level: float) -> Questions:
    """For each corner: its thresholds at this tail level, its sides, and the true probability."""
    scenario = sample.scenario
    shares = {"lower": level, "upper": 1 - level}
    quantile = {(j, side): scenario.quantile(j, p) for j in (0, 1) for side, p in shares.items()}
    points = [tuple(quantile[key] for key in enumerate(tails)) for tails in CORNERS]
    return [
        (point, tails, scenario.tail_probability(point, tails))
        for point, tails in zip(points, CORNERS, strict=True)
    ]


def beyond(X: np.ndarray, thresholds: Any, tails: Any) -> np.ndarray:
    """Whether each value lies beyond its column's threshold, in the first two columns."""
    return np.where(np.asarray(tails) == "lower", thresholds > X[:, :2], thresholds < X[:, :2])


def corner_errors(trial: Trial, questions: Questions) -> np.ndarray:
    return np.abs([ask_tail(trial.model, trial.sample, at, side) - p for at, side, p in questions])


@lru_cache(1)
def _corner_errors(trial: Trial) -> np.ndarray:
    return corner_errors(trial, true_tails(trial.sample, TAIL_LEVEL))


@lru_cache(1)
def _held_out_tail(trials: tuple[Trial, ...]) -> tuple[np.ndarray, np.ndarray] | None:
    """The fitted probability and the frequency, over the folds' held-out rows in x1's tail."""
    if (question := trials[0].settings.get("tail")) is None:
        return None
    thresholds, tails = tuple(question["thresholds"]), tuple(question["tails"])
    totals = np.zeros((3, len(trials[0].weights)))
    for trial in trials:
        test = trial.sample.test
        test = test[~np.isnan(trial.sample.rows[test, :2]).any(axis=1)]
        first, second = beyond(trial.sample.rows[test], thresholds, tails).T
        given = trial.total(first, test)
        fitted = ask_tail(trial.model, trial.sample, thresholds, tails)
        totals += [given, fitted * given, trial.total(first & second, test)]
    return ratio(totals[1], totals[0]), ratio(totals[2], totals[0])
