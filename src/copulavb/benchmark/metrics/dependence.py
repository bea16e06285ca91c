"""Metrics of each cluster's Kendall's tau, over every pair of columns."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from copulavb.benchmark.metrics.trial import Trial, Value, by_cluster

RHO_TOLERANCE = 0.05


def tau_error(trial: Trial) -> Value:
    taus = _matched(trial, "tau")
    return None if taus is None else np.abs(taus[0] - taus[1]).mean()


def rho_within(trial: Trial) -> Value:
    if (taus := _matched(trial, "tau")) is None:
        return None
    true, found = _rho(taus)
    return _share(np.abs(true - found) <= RHO_TOLERANCE, trial)


def tau_coverage(trial: Trial) -> Value:
    if (taus := _matched(trial, "tau_low", "tau_high")) is None:
        return None
    true, low, high = taus
    return _share((low <= true) & (true <= high), trial)


def rho_gap(trial: Trial) -> Value:
    """The least difference between two clusters that hold rows, in their most unlike rho."""
    if trial.dependence is None:
        return None
    rhos = _rho(by_cluster(trial.dependence, "tau")[np.unique(trial.clusters[trial.sample.train])])
    gaps = np.abs(rhos[:, None] - rhos).max(axis=-1)[np.triu_indices(len(rhos), 1)]
    return gaps.min() if len(gaps) else np.nan


def _matched(trial: Trial, *columns: str) -> np.ndarray | None:
    """The true taus, then these columns of the fit's, with clusters matched by shared rows."""
    scenario, counts = trial.sample.scenario, trial.against_truth
    if scenario is None or counts is None or trial.dependence is None:
        return None
    if not set(columns) <= set(trial.dependence) or (taus := scenario.taus) is None:
        return None
    occupied = np.flatnonzero(counts[0].any(axis=0))
    true, found = linear_sum_assignment(counts[0][:, occupied], maximize=True)
    fitted = [by_cluster(trial.dependence, column)[occupied[found]] for column in columns]
    return np.array([taus.reshape(len(taus), -1)[true], *fitted])


def _share(hits: np.ndarray, trial: Trial) -> float:
    """A true cluster with no partner is a miss."""
    return hits.mean(axis=1).sum() / trial.sample.k


def _rho(tau: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * tau)
