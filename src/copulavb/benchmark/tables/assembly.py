"""Build and write every table of a study."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from copulavb.benchmark.metrics.results import Results
from copulavb.benchmark.tables import comparisons
from copulavb.benchmark.tables.articles import article_table
from copulavb.benchmark.tables.claims import claims_table
from copulavb.benchmark.tables.formats import renderings
from copulavb.benchmark.tables.table import Table, save_tables
from copulavb.benchmark.tables.targets import losses_table, target_table


def build_tables(results: Results, memory: Mapping[str, float]) -> list[Table]:
    """The tables that `Study.tables` names, in that order."""
    builders: dict[str, Callable[[Results], Table]] = {
        "claims": partial(claims_table, memory=memory),
        "versus": comparisons.versus_table,
        "gains": comparisons.gains_table,
        "ari": comparisons.ari_table,
        "density": comparisons.density_table,
        "tails": comparisons.tails_table,
        "series": comparisons.series_table,
        "losses": losses_table,
        "fit-times": comparisons.time_table,
        "failures": comparisons.failures_table,
    }
    families: dict[str, Callable[[Results, str], Table]] = {
        "article": lambda results, number: article_table(results, int(number)),
        "target": target_table,
        "compare": comparisons.dataset_table,
        "sweep": comparisons.sweep_table,
    }

    def build(name: str) -> Table:
        family, _, member = name.partition("-")
        return builders[name](results) if name in builders else families[family](results, member)

    return [build(name) for name in results.study.tables]


def write_tables(tables: list[Table], index: Path) -> None:
    """Write each table in every format, beside `index`, which holds them all as JSON."""
    index.parent.mkdir(parents=True, exist_ok=True)
    save_tables(tables, index)
    for table in tables:
        for path, text in renderings(table, index.parent).items():
            path.write_text(text, encoding="utf-8")
