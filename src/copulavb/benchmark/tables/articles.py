"""Each article's table, with our figures beside its own."""

from copulavb.benchmark.articles import OWN_MODEL, REPORTED, RIVALS
from copulavb.benchmark.metrics.results import Results
from copulavb.benchmark.tables.comparisons import BOUNDS, INTERVALS
from copulavb.benchmark.tables.table import Cell, Table, texts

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
