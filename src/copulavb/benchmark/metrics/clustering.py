"""Metrics of a fit's labels."""

from functools import lru_cache
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy import special
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from copulavb.benchmark.data.datasets import Sample
from copulavb.benchmark.metrics.trial import Trial, Value, ratio

SILHOUETTE_ROWS = 1000  # the silhouette is quadratic, so larger samples are thinned
STABILITY_ROWS = 2000
AGREEING_ARI = 0.85


def ari(trial: Trial) -> Value:
    if (counts := trial.against_truth) is None:
        return None

    def pairs(sizes: np.ndarray) -> np.ndarray:
        return (sizes * (sizes - 1) / 2).reshape(len(counts), -1).sum(axis=1)

    true, found = pairs(counts.sum(axis=2)), pairs(counts.sum(axis=1))
    chance = ratio(true * found, pairs(counts.sum(axis=(1, 2))), 0)
    return ratio(pairs(counts) - chance, (true + found) / 2 - chance, 1)


def purity(trial: Trial) -> Value:
    counts = trial.against_truth
    return None if counts is None else counts.max(axis=1).sum(axis=1) / counts.sum(axis=(1, 2))


def clusters_found(trial: Trial) -> Value:
    return len(np.unique(trial.clusters[trial.sample.train]))


def true_k(trial: Trial) -> Value:
    if trial.sample.labels is None or not trial.settings.get("choose_k"):
        return None
    return float(clusters_found(trial) == trial.sample.k)


def silhouette(trial: Trial) -> Value:
    sample = trial.sample
    scored = _thinned(sample.judged, SILHOUETTE_ROWS)
    others = _thinned(np.setdiff1d(sample.train, sample.judged), SILHOUETTE_ROWS)
    rows = np.concatenate([scored, others])
    if not 1 < len(np.unique(trial.clusters[rows])) < len(rows):
        return trial.mean(0.0, scored)  # one cluster separates nothing
    values = silhouette_samples(_standardised(sample, rows), trial.clusters[rows])
    return trial.mean(values[: len(scored)], scored)


def sse(trial: Trial) -> Value:
    sample = trial.sample
    rows = np.flatnonzero(trial.clusters >= 0)
    Z, clusters = _standardised(sample, rows), trial.clusters[rows]
    squares = np.zeros(len(sample.rows))
    for cluster in np.unique(clusters):
        members = Z[clusters == cluster]
        squares[rows[clusters == cluster]] = ((members - members.mean(axis=0)) ** 2).sum(axis=1)
    return len(rows) * trial.mean(squares[sample.judged], sample.judged)


def entropy(trial: Trial) -> Value:
    judged = trial.sample.judged
    memberships = trial.model.predict_proba(trial.sample.rows[judged])
    return trial.mean(special.entr(memberships).sum(axis=1), judged)


def stability(trial: Trial) -> Value:
    """Mean Jaccard agreement of this fit's clusters with those of each other seed's fit."""
    settings = trial.settings
    one_law = settings.get("generator", "moons") == "moons" and "collection" not in settings
    if not one_law or settings.get("series") or len(trial.peers) < 2:
        return None
    labellings = _shared_labellings(tuple(trial.peers))
    own = labellings[trial]
    return fmean(_jaccard(own, other) for peer, other in labellings.items() if peer != trial)


def agreement(trial: Trial) -> Value:
    """Whether every two repeats of this case, with other seeds and row orders, label it alike."""
    case = trial.sample.case
    repeats = [peer.clusters for peer in trial.peers if peer.sample.case == case]
    if not case or len(repeats) < 2:
        return None
    return float(all(adjusted_rand_score(*two) > AGREEING_ARI for two in combinations(repeats, 2)))


@lru_cache(1)
def _shared_labellings(trials: tuple[Trial, ...]) -> dict[Trial, np.ndarray]:
    """How every seed's fit labels the first seed's training rows."""
    first = trials[0].sample
    X = first.rows[_thinned(first.train, STABILITY_ROWS)]
    return {trial: np.unique(trial.model.predict(X), return_inverse=True)[1] for trial in trials}


def _jaccard(first: np.ndarray, second: np.ndarray) -> float:
    """Mean Jaccard index of the best one-to-one match; a cluster with no partner scores 0."""
    shared = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(shared, (first, second), 1)
    index = shared / (shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared)
    return index[linear_sum_assignment(index, maximize=True)].sum() / max(index.shape)


def _standardised(sample: Sample, rows: np.ndarray) -> np.ndarray:
    """A missing cell stands at its column's mean."""
    training = sample.rows[sample.train]
    centred = sample.rows[rows] - np.nanmean(training, axis=0)
    return np.nan_to_num(centred / np.nanstd(training, axis=0))


def _thinned(rows: np.ndarray, limit: int) -> np.ndarray:
    return rows if len(rows) <= limit else np.random.default_rng(0).choice(rows, limit, False)
