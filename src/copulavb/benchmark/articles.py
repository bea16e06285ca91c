"""The figures that the two articles report, and the methods that stand for theirs."""

from typing import NamedTuple

# The method that is each article's own model.
OWN_MODEL = {1: "cvb-pooled", 2: "cvb-gaussian"}
RIVALS = {"vb-gmm": "VB-GMM", "em-gmm": "EM-GMM", "kmeans": "k-means"}
# Each step changes one thing, so the gains add up to the whole.
GAINS = {
    "better starts": ("em-gmm", "em-gmm-default"),
    "CVB's search and priors": ("cvb-gaussian", "em-gmm"),
    "copulas and margins": ("cvb", "cvb-gaussian"),
    "all three": ("cvb", "em-gmm-default"),
}


class Reported(NamedTuple):
    article: int
    dataset: str
    metric: str
    figures: tuple[str, str, str, str]  # as printed, for CVB and then each rival; "" if absent


# Article 2's TailDep is left-tail dependent, which describes two of our scenarios.
REPORTED = [
    Reported(1, "frank", "ari", ("0.92", "0.68", "0.65", "0.51")),
    Reported(1, "frank", "elbo", ("-1243.2", "-1398.7", "-1402.1", "")),
    Reported(1, "weather", "silhouette", ("0.61", "0.42", "0.39", "0.33")),
    Reported(1, "weather", "sse", ("892.5", "876.3", "881.2", "945.7")),
    Reported(1, "finance", "anomaly_f1", ("0.85", "0.62", "0.58", "0.47")),
    Reported(2, "mixgauss", "aic", ("12420", "12410", "12380", "12450")),
    Reported(2, "mixgauss", "ari", ("0.84", "0.83", "0.85", "0.72")),
    Reported(2, "clayton", "aic", ("11620", "11780", "11750", "11890")),
    Reported(2, "clayton", "rho_within", ("", "", "0.28", "0.12")),
    Reported(2, "taildep", "aic", ("11620", "11780", "11750", "11890")),
    Reported(2, "taildep", "rho_within", ("", "", "0.28", "0.12")),
    Reported(2, "wind", "tail_relative_error", ("18.6", "35.8", "37.1", "42.3")),
    Reported(2, "wind", "stability", ("0.78", "0.78", "0.71", "0.65")),
]
