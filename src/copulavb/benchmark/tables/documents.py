"""Fill the generated blocks of Markdown pages from the tables, or check that they are current.

A block opens with `<!-- generated from FOLDER: NAME -->`, where NAME is a table or one of
`SUMMARIES`, and closes with `<!-- end generated -->`.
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
    "EM-GMM": ("ari", "em-gmm"),
    "VB-GMM": ("ari", "vb-gmm"),
    "k-means": ("ari", "kmeans"),
    "oracle": ("ari", "oracle"),
    "KL from the truth: CVB": ("density", "cvb"),
    "EM-GMM ": ("density", "em-gmm"),
    "VB-GMM ": ("density", "vb-gmm"),
}


def filled(page: str) -> str:
    def fill(block: re.Match[str]) -> str:
        opening, folder, name, closing = block.groups()
        if not (index := Path(folder, "tables.json")).exists():
            raise ValueError(f"{index} is missing")
        tables = load_tables(index)
        if name not in tables | SUMMARIES:
            raise ValueError(f"{index} has no table {name!r}")
        text = as_markdown(tables[name]) if name in tables else SUMMARIES[name](tables)
        return f"{opening}{text}\n{closing}"

    return _BLOCK.sub(fill, page)


def _findings(tables: Mapping[str, Table], *about: str) -> str:
    chosen = [line for line in findings(tables) if not about or any(word in line for word in about)]
    return "".join(f"- {line}\n" for line in chosen)


def _headline(tables: Mapping[str, Table]) -> str:
    def cell(dataset: str, table: str, method: str) -> Cell:
        names = [cell.text for cell in tables[table].column("data")]
        whole = tables[table].column(method)[names.index(dataset)]
        return replace(whole, margin=None, ends=None, verdict="", digits=2 if table == "ari" else 3)

    synthetic = [row[0].text for row in tables["density"].rows if row[1].text.startswith("KL")]
    rows = [
        [Cell(dataset), *(cell(dataset, *source) for source in _HEADLINE_COLUMNS.values())]
        for dataset in synthetic
    ]
    grid = markdown_grid(Table("headline", "", "", ["scenario", *_HEADLINE_COLUMNS], 1, rows))
    return f"{grid}\n{_findings(tables, 'failed', 'In ARI', 'log-density', 'claims')}"


SUMMARIES = {"findings": _findings, "headline": _headline}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a stale page")
    arguments, problems = parser.parse_args(), []

    def fill_if_measured(block: re.Match[str]) -> str:
        try:
            return filled(block[0])
        except ValueError as error:
            problems.append(f"{error}. Run its study first.")
            return block[0]

    for path in arguments.pages:
        page = path.read_text(encoding="utf-8")
        fresh = _BLOCK.sub(fill_if_measured, page)
        if not _BLOCK.search(page):
            problems.append(f"{path} has lost its generated blocks")
        elif fresh != page and arguments.check:
            problems.append(f"{path} does not match the tables. Run `make pages`.")
        elif fresh != page:
            path.write_text(fresh, encoding="utf-8")
    sys.exit("\n".join(dict.fromkeys(problems)) or None)


if __name__ == "__main__":
    main()
