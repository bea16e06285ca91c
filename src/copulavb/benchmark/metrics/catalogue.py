"""One definition of each metric, for every method.

A metric takes a `Trial`. It returns None where it does not apply, NaN where it applies and is
undefined, and otherwise a number, or the array that `Trial.total` and `Trial.mean` lead to.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from scipy import special
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import silhouette_samples

from copulavb.benchmark.data.datasets import Sample
from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.metrics.trial import Trial

CORNERS = list(product(("lower", "upper"), repeat=2))
TAIL_LEVEL = 0.025
RHO_TOLERANCE = 0.05
SILHOUETTE_ROWS = 1000  # the silhouette is quadratic, so larger samples are thinned
STABILITY_ROWS = 2000

Value = float | np.ndarray | None


def ari(trial: Trial) -> Value:
    if (counts := _against_truth(trial)) is None:
        return None

    def pairs(sizes: np.ndarray) -> np.ndarray:
        return (sizes * (sizes - 1) / 2).reshape(len(counts), -1).sum(axis=1)

    true, found = pairs(counts.sum(axis=2)), pairs(counts.sum(axis=1))
    chance = _ratio(true * found, pairs(counts.sum(axis=(1, 2))), 0)
    return _ratio(pairs(counts) - chance, (true + found) / 2 - chance, 1)


def purity(trial: Trial) -> Value:
    counts = _against_truth(trial)
    return None if counts is None else counts.max(axis=1).sum(axis=1) / counts.sum(axis=(1, 2))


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
    if trial.sample.scenario is None:
        return None
    return np.mean(_true_log_density(trial.sample) - trial.log_density[trial.sample.test])


def tau_error(trial: Trial) -> Value:
    taus = _matched_taus(trial)
    return None if taus is None else np.abs(taus[0] - taus[1]).mean()


def rho_within(trial: Trial) -> Value:
    if (taus := _matched_taus(trial)) is None:
        return None
    true, found = _rho(taus)
    return np.sum(np.abs(true - found) <= RHO_TOLERANCE) / trial.sample.k


def rho_gap(trial: Trial) -> Value:
    """The least difference in rho between two clusters that hold rows."""
    rhos = _rho(trial.taus[np.unique(trial.clusters[trial.sample.train])])
    return np.diff(np.sort(rhos)).min() if len(rhos) > 1 else np.nan


def tail_error(trial: Trial) -> Value:
    if trial.sample.scenario is not None:
        questions = true_tails(trial.sample, TAIL_LEVEL)
        fitted = [trial.model.tail_probability(point, tails=tails) for point, tails, _ in questions]
        return np.abs(np.subtract(fitted, [truth for *_, truth in questions])).mean()
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else np.abs(tail[0] - tail[1])


def tail_relative_error(trial: Trial) -> Value:
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else 100 * _ratio(np.abs(tail[0] - tail[1]), tail[1])


def tail_probability(trial: Trial) -> Value:
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else tail[0]


def tail_frequency(trial: Trial) -> Value:
    tail = _held_out_tail(tuple(trial.peers))
    return None if tail is None else tail[1]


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
    return _ratio(2 * trial.total(flagged & truth, rows), sizes)


def stability(trial: Trial) -> Value:
    """Mean Jaccard agreement of this fit's clusters with those of each other seed's fit."""
    if trial.settings.get("generator") == "random" or len(trial.peers) < 2:
        return None
    labellings = _shared_labellings(tuple(trial.peers))
    own = labellings[trial]
    return fmean(_jaccard(own, other) for peer, other in labellings.items() if peer != trial)


@dataclass(frozen=True)
class Metric:
    compute: Callable[[Trial], Value]
    label: str
    better: str | None = None  # "high" or "low"
    digits: int = 3
    needs: str = "predict"  # the model's attribute without which the metric does not apply
    pairwise: bool = False  # a mean over pairs of seeds, whose standard error is twice a mean's


METRICS = {
    "ari": Metric(ari, "ARI", "high"),
    "purity": Metric(purity, "purity", "high"),
    "silhouette": Metric(silhouette, "silhouette", "high"),
    "sse": Metric(sse, "SSE", "low", 1),
    "entropy": Metric(entropy, "responsibility entropy", needs="predict_proba"),
    "elbo": Metric(elbo, "ELBO", "high", 1, "elbo_"),
    "log_likelihood": Metric(log_likelihood, "log-likelihood", "high", 1, "log_likelihood"),
    "aic": Metric(aic, "AIC", "low", 1, "n_parameters_"),
    "bic": Metric(bic, "BIC", "low", 1, "n_parameters_"),
    "heldout_log_density": Metric(
        heldout_log_density, "held-out log-density", "high", needs="score_samples"
    ),
    "kl_divergence": Metric(kl_divergence, "KL divergence", "low", needs="score_samples"),
    "tau_error": Metric(tau_error, "tau error", "low", needs="summary"),
    "rho_within": Metric(rho_within, "share with rho within 0.05", "high", 2, "summary"),
    "rho_gap": Metric(rho_gap, "least gap in rho", needs="summary"),
    "tail_error": Metric(tail_error, "tail error", "low", needs="tail_probability"),
    "tail_relative_error": Metric(
        tail_relative_error, "tail error (%)", "low", 1, "tail_probability"
    ),
    "tail_probability": Metric(
        tail_probability, "fitted tail probability", None, 3, "tail_probability"
    ),
    "tail_frequency": Metric(tail_frequency, "held-out tail frequency", needs="tail_probability"),
    "anomaly_f1": Metric(anomaly_f1, "anomaly F1", "high", needs="score_samples"),
    "stability": Metric(stability, "Jaccard stability", "high", pairwise=True),
}


def with_extras(extras: Mapping[str, Mapping[str, Any]]) -> dict[str, Metric]:
    """The built-in metrics, then those of a config's `extra_metrics`."""
    metrics = dict(METRICS)
    for name, extra in extras.items():
        if name in metrics or name == "failed":
            raise ValueError(f"the metric name {name!r} is taken; choose another")
        options = {key: value for key, value in extra.items() if key != "function"}
        metrics[name] = Metric(load_function(extra["function"]), name, **options)
    return metrics


@cache
def true_tails(sample: Sample, level: float) -> list[tuple[tuple[float, ...], Any, float]]:
    """For each corner: its thresholds at this tail level, its sides, and the true probability."""
    scenario = sample.scenario
    assert scenario is not None
    shares = {"lower": level, "upper": 1 - level}
    quantile = {(j, side): scenario.quantile(j, p) for j in (0, 1) for side, p in shares.items()}
    points = [tuple(quantile[key] for key in enumerate(tails)) for tails in CORNERS]
    return [
        (point, tails, scenario.tail_probability(point, tails))
        for point, tails in zip(points, CORNERS, strict=True)
    ]


def beyond(X: np.ndarray, thresholds: Any, tails: Any) -> np.ndarray:
    """Whether each value lies beyond its column's threshold."""
    return np.where(np.asarray(tails) == "lower", thresholds > X, thresholds < X)


@cache
def _true_log_density(sample: Sample) -> np.ndarray:
    assert sample.scenario is not None
    return sample.scenario.log_density(sample.rows[sample.test])


@lru_cache(1)
def _held_out_tail(trials: tuple[Trial, ...]) -> tuple[np.ndarray, np.ndarray] | None:
    """The fitted probability and the frequency, over the folds' held-out rows in x1's tail."""
    if (question := trials[0].settings.get("tail")) is None:
        return None
    thresholds, tails = tuple(question["thresholds"]), tuple(question["tails"])
    totals = np.zeros((3, len(trials[0].weights)))
    for trial in trials:
        test = trial.sample.test
        first, second = beyond(trial.sample.rows[test], thresholds, tails).T
        given = trial.total(first, test)
        fitted = trial.model.tail_probability(thresholds, tails=tails)
        totals += [given, fitted * given, trial.total(first & second, test)]
    return _ratio(totals[1], totals[0]), _ratio(totals[2], totals[0])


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


def _against_truth(trial: Trial) -> np.ndarray | None:
    labels, judged = trial.sample.labels, trial.sample.judged
    if labels is None:
        return None
    return trial.crosstab(labels[judged], trial.clusters[judged], judged)


def _matched_taus(trial: Trial) -> np.ndarray | None:
    """True and fitted tau of the clusters, matched one to one by the rows they share."""
    counts = _against_truth(trial)
    if trial.sample.scenario is None or counts is None:
        return None
    occupied = np.flatnonzero(counts[0].any(axis=0))
    true, found = linear_sum_assignment(counts[0][:, occupied], maximize=True)
    return np.array([trial.sample.scenario.taus[true], trial.taus[occupied[found]]])


def _rho(tau: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * tau)


def _standardised(sample: Sample, rows: np.ndarray) -> np.ndarray:
    training = sample.rows[sample.train]
    return (sample.rows[rows] - training.mean(axis=0)) / training.std(axis=0)


def _thinned(rows: np.ndarray, limit: int) -> np.ndarray:
    return rows if len(rows) <= limit else np.random.default_rng(0).choice(rows, limit, False)


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, otherwise, float), where=bottom != 0)
