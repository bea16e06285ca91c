"""Every metric for every fit of one data set."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from copulavb.benchmark.data.datasets import Dataset, Sample
from copulavb.benchmark.data.scenario import Scenario
from copulavb.benchmark.jobs.fitting import Fit, Fits
from copulavb.benchmark.metrics.catalogue import ON_REQUEST, Metric
from copulavb.benchmark.metrics.trial import Trial, bootstrap_weights, knows_density
from copulavb.benchmark.study import ORACLE


@dataclass(frozen=True)
class Oracle:
    """The true density, as a model."""

    scenario: Scenario

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.scenario.predict(X)

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        return self.scenario.log_density(X)


@dataclass(frozen=True)
class Scored:
    """One data set's results. In both frames, `reference` marks the K that the tables use."""

    scores: pd.DataFrame  # method, k, seed, case, part, reference, metric, value
    fits: pd.DataFrame  # method, k, seed, case, part, reference, seconds, error
    replicates: dict[tuple[str, str], np.ndarray]  # of the mean over seeds, by (method, metric)


def chosen_metrics(metrics: Mapping[str, Metric], settings: Mapping[str, Any]) -> dict[str, Metric]:
    """Those that a data set is scored by."""
    names = settings.get("metrics", metrics.keys() - ON_REQUEST)
    return {name: metric for name, metric in metrics.items() if name in names}


def score_dataset(
    dataset: Dataset, fits: Mapping[str, Fits], metrics: Mapping[str, Metric], n_replicates: int
) -> Scored:
    samples = dataset.samples
    oracle = {(s.k, s.seed): Fit(Oracle(s.scenario)) for s in samples if knows_density(s)}
    weights = bootstrap_weights(samples[0].units, dataset.settings["folds"], n_replicates)
    quick = {name: each for name, each in metrics.items() if each.needs not in _SLOW_QUERIES}
    scores, outcomes = [], []
    draws = defaultdict(list)
    for method, results in {**fits, ORACLE: oracle}.items():
        for k in sorted({k for k, _ in results}):
            ran = [(s, results[k, s.seed]) for s in samples if (k, s.seed) in results]
            trials = _trials(ran, dataset.settings, weights if k == samples[0].k else weights[:1])
            for sample, fit in ran:
                key = {"method": method, "k": k, "seed": sample.seed, "reference": k == sample.k}
                key |= {"case": sample.case, "part": sample.part}
                due = metrics if k == sample.k else quick
                values, error = (
                    (_FAILED, fit.error) if fit.error else _evaluate(trials[sample], due)
                )
                outcomes.append(key | {"seconds": fit.seconds, "error": error})
                for name, value in values.items():
                    scores.append(key | {"metric": name, "value": value[0]})
                    if len(value) > 1:
                        draws[method, name].append(value[1:])
    replicates = {key: np.mean(values, axis=0) for key, values in draws.items()}
    return Scored(
        pd.DataFrame(scores, columns=[*key, "metric", "value"]), pd.DataFrame(outcomes), replicates
    )


_FAILED = {"failed": np.ones(1)}
_SLOW_QUERIES = ("tail_probability", "tail_interval")  # asked only at the K that the tables use


def _trials(
    ran: list[tuple[Sample, Fit]], settings: Mapping[str, Any], weights: np.ndarray
) -> dict[Sample, Trial]:
    peers: list[Trial] = []
    peers += (Trial(fit.model, s, settings, weights, peers) for s, fit in ran if not fit.error)
    return {trial.sample: trial for trial in peers}


def _evaluate(
    trial: Trial, metrics: Mapping[str, Metric]
) -> tuple[dict[str, np.ndarray], str | None]:
    """Each metric that applies; or the error, since a model that cannot be scored has failed."""
    values = {}
    for name, metric in metrics.items():
        if getattr(trial.model, metric.needs, None) is None:
            continue
        try:
            if (value := metric.compute(trial)) is not None:
                values[name] = np.atleast_1d(value).astype(float)
        except Exception as error:
            logging.exception("Scoring %s failed for seed %d", name, trial.sample.seed)
            return _FAILED, f"{type(error).__name__} while scoring {name}: {error}"
    return values, None
