"""The figures that the two articles report, and their tables with ours beside them."""

from typing import NamedTuple

from copulavb.benchmark.metrics.results import Results
from copulavb.benchmark.tables.comparisons import BOUNDS, INTERVALS
from copulavb.benchmark.tables.table import Cell, Table, texts

# The method that is each article's own model.
OWN_MODEL = {1: "cvb-pooled", 2: "cvb-gaussian"}
RIVALS = {"vb-gmm": "VB-GMM", "em-gmm": "EM-GMM", "kmeans": "k-means"}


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
_NOTES = {
    1: f"EM has no ELBO, and the article's is in copula space. {BOUNDS}",
    2: "Its TailDep stands beside both clayton and taildep. Our copy of its row on rho lacks "
    "the first two figures.",
}


def article_table(results: Results, article: int) -> Table:
    own, rows = OWN_MODEL[article], []
    for row in REPORTED:
        if row.article == article and row.dataset in results.study.compared:
            metric = results.metrics[row.metric]
            cells = [
                Cell.of(results.series(row.dataset, method, row.metric), metric.digits, "", figure)
                for method, figure in zip([own, *RIVALS, "cvb"], [*row.figures, ""], strict=True)
            ]
            rows.append(texts(row.dataset, metric.label) + cells)
    header = ["data", "metric", f"CVB ({own})", *RIVALS.values(), "default model (cvb)"]
    caption = (
        f"{INTERVALS} The article's figure is in brackets; it comes from other data, which are "
        f"unpublished, so compare the gaps and not the levels. {_NOTES[article]}"
    )
    return Table(f"article-{article}", f"Article {article}'s table", caption, header, 2, rows)
