"""Metrics of a fit's density, on the rows that it saw and on others."""

from functools import lru_cache

import numpy as np

from copulavb.benchmark.data.datasets import Sample
from copulavb.benchmark.metrics.trial import Trial, Value, answers, knows_density, ratio


def elbo(trial: Trial) -> Value:
    return trial.model.elbo_ + trial.training_shift


def log_likelihood(trial: Trial) -> Value:
    return trial.log_likelihood


def aic(trial: Trial) -> Value:
    return 2 * trial.model.n_parameters_ - 2 * trial.log_likelihood


def bic(trial: Trial) -> Value:
    return np.log(len(trial.sample.train)) * trial.model.n_parameters_ - 2 * trial.log_likelihood


def heldout_log_density(trial: Trial) -> Value:
    return trial.mean(trial.log_density[trial.sample.test], trial.sample.test)


def kl_divergence(trial: Trial) -> Value:
    if not knows_density(trial.sample):
        return None
    return np.mean(
        _true_log_density(trial.sample, trial.series) - trial.log_density[trial.sample.test]
    )


def anomaly_f1(trial: Trial) -> Value:
    if trial.sample.anomalous is None:
        return None
    # A fold of real data holds too few anomalies, so the folds are screened together.
    pooled = [trial] if trial.sample.units is None else trial.peers
    rows = np.concatenate([peer.sample.screened for peer in pooled])
    scores = np.concatenate([peer.log_density[peer.sample.screened] for peer in pooled])
    flagged = np.zeros(len(rows), dtype=bool)
    count = max(1, round(trial.settings["anomaly_share"] * len(rows)))
    flagged[np.argsort(scores, kind="stable")[:count]] = True
    truth = trial.sample.anomalous[rows]
    sizes = trial.total(flagged, rows) + trial.total(truth, rows)
    return ratio(2 * trial.total(flagged & truth, rows), sizes)


@lru_cache(1000)
def _true_log_density(sample: Sample, series: bool) -> np.ndarray:
    return answers(sample.scenario.log_density, sample.rows, sample.test, series)
