"""One definition of each metric, for every method.

A metric takes a `Trial`. It returns None where it does not apply, NaN where it applies and is
undefined, and otherwise a number, or the array that `Trial.total` and `Trial.mean` lead to.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.metrics import clustering, density, dependence, queries, tails
from copulavb.benchmark.metrics.trial import Trial, Value

SHARE, POSITIVE = (0.0, 1.0), (0.0, inf)


@dataclass(frozen=True)
class Metric:
    compute: Callable[[Trial], Value]
    label: str
    better: str | None = None  # "high" or "low"
    digits: int = 3
    needs: str = "predict"  # the model's attribute without which the metric does not apply
    range: tuple[float, float] = (-inf, inf)  # that its values and intervals stay within
    pairwise: bool = False  # a mean over pairs of seeds, whose standard error is twice a mean's


_DENSITY, _TAIL = "score_samples", "tail_probability"
# fmt: off
METRICS = {
    "ari": Metric(clustering.ari, "ARI", "high", range=(-0.5, 1)),
    "purity": Metric(clustering.purity, "purity", "high", range=SHARE),
    "true_k": Metric(clustering.true_k, "true K found", "high", 2, range=SHARE),
    "clusters_found": Metric(clustering.clusters_found, "clusters with rows", None, 1,
                             range=(1, inf)),
    "silhouette": Metric(clustering.silhouette, "silhouette", "high", range=(-1, 1)),
    "sse": Metric(clustering.sse, "SSE", "low", 1, range=POSITIVE),
    "entropy": Metric(clustering.entropy, "responsibility entropy", None, 3, "predict_proba",
                      POSITIVE),
    "elbo": Metric(density.elbo, "ELBO", "high", 1, "elbo_"),
    "log_likelihood": Metric(density.log_likelihood, "log-likelihood", "high", 1, "log_likelihood"),
    "aic": Metric(density.aic, "AIC", "low", 1, "n_parameters_"),
    "bic": Metric(density.bic, "BIC", "low", 1, "n_parameters_"),
    "heldout_log_density": Metric(density.heldout_log_density, "held-out log-density", "high", 3,
                                  _DENSITY),
    "kl_divergence": Metric(density.kl_divergence, "KL divergence", "low", 3, _DENSITY, POSITIVE),
    "tau_error": Metric(dependence.tau_error, "tau error", "low", range=(0, 2)),
    "tau_coverage": Metric(dependence.tau_coverage, "coverage of tau", None, 2, range=SHARE),
    "rho_within": Metric(dependence.rho_within, "share with rho within 0.05", "high", 2,
                         range=SHARE),
    "rho_gap": Metric(dependence.rho_gap, "least gap in rho", range=(0, 2)),
    "tail_error": Metric(tails.tail_error, "tail error", "low", 3, _TAIL, SHARE),
    "worst_tail_error": Metric(tails.worst_tail_error, "worst tail error", "low", 3, _TAIL, SHARE),
    "tail_coverage": Metric(tails.tail_coverage, "coverage of tails", None, 2, "tail_interval",
                            SHARE),
    "tail_relative_error": Metric(tails.tail_relative_error, "tail error (%)", "low", 1, _TAIL,
                                  POSITIVE),
    "tail_probability": Metric(tails.tail_probability, "fitted tail probability", None, 3, _TAIL,
                               SHARE),
    "tail_frequency": Metric(tails.tail_frequency, "held-out tail frequency", None, 3, _TAIL,
                             SHARE),
    "anomaly_f1": Metric(density.anomaly_f1, "anomaly F1", "high", 3, _DENSITY, SHARE),
    "stability": Metric(clustering.stability, "Jaccard stability", "high", range=SHARE,
                        pairwise=True),
    "agreement": Metric(clustering.agreement, "repeats agree", "high", 2, range=SHARE),
    "event_error": Metric(queries.event_error, "error at the 5% tails", "low", 3, _TAIL, SHARE),
    "event_coverage": Metric(queries.event_coverage, "coverage at the 5% tails", None, 2,
                             "tail_interval", SHARE),
    "imputation_error": Metric(queries.imputation_error, "imputation error", "low", 3, "impute",
                               POSITIVE),
    "risk_loss": Metric(queries.risk_loss, "value-at-risk loss", "low", 4, range=POSITIVE),
}
# fmt: on
# These are slow, or suit only some data, so they are scored only where `metrics` names them.
ON_REQUEST = ("tail_coverage", "agreement", "event_error", "event_coverage", "risk_loss")


def with_extras(extras: Mapping[str, Mapping[str, Any]]) -> dict[str, Metric]:
    """The built-in metrics, then those of a config's `extra_metrics`."""
    metrics = dict(METRICS)
    for name, extra in extras.items():
        if name in metrics or name == "failed":
            raise ValueError(f"the metric name {name!r} is taken; choose another")
        options = {key: value for key, value in extra.items() if key != "function"}
        metrics[name] = Metric(load_function(extra["function"]), name, **options)
    return metrics
