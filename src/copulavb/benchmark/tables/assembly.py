"""Build and write every table of a study."""

from collections.abc import Mapping
from pathlib import Path

from copulavb.benchmark.metrics.results import Results
from copulavb.benchmark.tables import comparisons
from copulavb.benchmark.tables.articles import OWN_MODEL, article_table
from copulavb.benchmark.tables.claims import claims_table
from copulavb.benchmark.tables.formats import renderings
from copulavb.benchmark.tables.table import Table, save_tables


def build_tables(results: Results, memory: Mapping[str, float]) -> list[Table]:
    """The tables that `Study.tables` names, in that order."""
    study = results.study
    built = [
        claims_table(results, memory),
        *(article_table(results, article) for article in OWN_MODEL),
        comparisons.versus_table(results),
        comparisons.gains_table(results),
        comparisons.ari_table(results),
        comparisons.density_table(results),
        comparisons.tails_table(results),
        comparisons.time_table(results),
        comparisons.failures_table(results),
        *(comparisons.dataset_table(results, dataset) for dataset in study.compared),
        *(comparisons.sweep_table(results, sweep) for sweep in study.sweeps),
    ]
    by_name = {table.name: table for table in built}
    return [by_name[name] for name in study.tables]


def write_tables(tables: list[Table], index: Path) -> None:
    """Write each table in every format, beside `index`, which holds them all as JSON."""
    save_tables(tables, index)
    for table in tables:
        for path, text in renderings(table, index.parent).items():
            path.write_text(text, encoding="utf-8")
