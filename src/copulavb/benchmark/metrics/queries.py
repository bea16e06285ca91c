"""Metrics of a model's answers: events in the 5% tails, imputed cells and value-at-risk."""

from functools import cache
from typing import Any

import numpy as np

from copulavb.benchmark.data.datasets import Sample
from copulavb.benchmark.data.scenario import tail_range
from copulavb.benchmark.metrics.tails import CORNERS, Questions, corner_errors, coverage
from copulavb.benchmark.metrics.trial import Trial, Value
lazy from copulavb import risk  # loads the estimator, which the other metrics can do without

EVENT_LEVEL = 0.05
RISK_LEVEL = 0.99


def event_error(trial: Trial) -> Value:
    if trial.sample.scenario is None:
        return None
    return corner_errors(trial, _true_events(trial.sample)).mean()


def event_coverage(trial: Trial) -> Value:
    return None if trial.sample.scenario is None else coverage(trial, _true_events(trial.sample))


def imputation_error(trial: Trial) -> Value:
    """The mean absolute error of the hidden training cells, in their columns' deviations."""
    sample = trial.sample
    if sample.complete is None:
        return None
    seen, truth = sample.rows[sample.train], sample.complete[sample.train]
    errors = np.abs(trial.model.impute(seen) - truth) / truth.std(axis=0)
    return errors[np.isnan(seen)].mean()


def risk_loss(trial: Trial) -> Value:
    """The quantile loss of an equal-weight portfolio's value-at-risk, in its deviations."""
    sample = trial.sample
    X = sample.rows[: sample.test[-1] + 1]
    if not trial.series or (limits := _value_at_risk(trial.model, X)) is None:
        return None
    losses = -X.mean(axis=1)
    excess = losses[sample.test] - np.atleast_1d(limits)[-len(sample.test) :]
    pinball = excess * (RISK_LEVEL - (excess < 0))
    return trial.mean(pinball / losses[sample.train].std(), sample.test)


def _value_at_risk(model: Any, X: np.ndarray) -> Any:
    """One figure for all rows, or one each for the last rows."""
    if hasattr(model, "value_at_risk"):
        return model.value_at_risk(X, RISK_LEVEL)
    if not hasattr(model, "probability"):
        return None
    weights = np.full(X.shape[1], 1 / X.shape[1])
    history = X if hasattr(model, "filter") else None
    return risk.value_at_risk(model, weights, RISK_LEVEL, X=history)


@cache
def _true_events(sample: Sample) -> Questions:
    """Each corner of the first two columns. A tail takes in the whole of a heap or a step."""
    rows = (sample.rows if sample.complete is None else sample.complete)[sample.test]
    questions: Questions = []
    for tails in CORNERS:
        point = tuple(map(_threshold, rows.T[:2], tails, strict=True))
        given, event = map(tail_range, point, tails, strict=True)
        questions.append((point, tails, sample.scenario.probability({1: event}, {0: given})))
    return questions


def _threshold(values: np.ndarray, tail: str) -> float:
    """Midway between the last recorded value in the tail and the first one outside it."""
    sign = 1 if tail == "lower" else -1
    turned = sign * values
    last = np.quantile(turned, EVENT_LEVEL, method="lower")
    return sign * (last + turned[turned > last].min()) / 2
