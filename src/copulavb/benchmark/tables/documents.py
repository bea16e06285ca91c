"""Fill the generated blocks of Markdown pages from the tables, or check that they are current.

A block opens with `<!-- generated from FOLDER: NAME -->`, where NAME is a table, "findings" or
"headline", and closes with `<!-- end generated -->`.
"""

import argparse
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from copulavb.benchmark.tables.findings import findings
from copulavb.benchmark.tables.formats import as_markdown, markdown_grid
from copulavb.benchmark.tables.table import Cell, Table, load_tables

_BLOCK = re.compile(r"(<!-- generated from (\S+): (\S+) -->\n).*?(<!-- end generated -->)", re.S)
_HEADLINE_COLUMNS = {
    "ARI: CVB": ("ari", "cvb"),
    "GMM": ("ari", "em-gmm"),
    "GMM, CVB's search": ("ari", "cvb-gaussian"),
    "GMM, default start": ("ari", "em-gmm-default"),
    "oracle": ("ari", "oracle"),
    "KL from the truth: CVB": ("density", "cvb"),
    "GMM ": ("density", "em-gmm"),
}


def filled(page: str) -> str:
    def fill(block: re.Match[str]) -> str:
        opening, folder, name, closing = block.groups()
        tables = load_tables(Path(folder, "tables.json"))
        summary = {"findings": _findings, "headline": _headline}.get(name)
        return f"{opening}{summary(tables) if summary else as_markdown(tables[name])}\n{closing}"

    return _BLOCK.sub(fill, page)


def _findings(tables: Mapping[str, Table], *about: str) -> str:
    chosen = [line for line in findings(tables) if not about or any(word in line for word in about)]
    return "".join(f"- {line}\n" for line in chosen)


def _headline(tables: Mapping[str, Table]) -> str:
    def cell(dataset: str, table: str, method: str) -> Cell:
        names = [cell.text for cell in tables[table].column("data")]
        whole = tables[table].column(method)[names.index(dataset)]
        return replace(whole, margin=None, verdict="", digits=2 if table == "ari" else 3)

    synthetic = [row[0].text for row in tables["density"].rows if row[1].text.startswith("KL")]
    rows = [
        [Cell(dataset), *(cell(dataset, *source) for source in _HEADLINE_COLUMNS.values())]
        for dataset in synthetic
    ]
    grid = markdown_grid(Table("headline", "", "", ["scenario", *_HEADLINE_COLUMNS], 1, rows))
    return f"{grid}\n{_findings(tables, 'failed', 'log-density', 'claims')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a stale page")
    arguments = parser.parse_args()
    for path in arguments.pages:
        page = path.read_text(encoding="utf-8")
        if not _BLOCK.search(page):
            sys.exit(f"{path} has lost its generated blocks")
        if (fresh := filled(page)) != page:
            if arguments.check:
                sys.exit(f"{path} does not match the tables. Run `make results`.")
            path.write_text(fresh, encoding="utf-8")


if __name__ == "__main__":
    main()
