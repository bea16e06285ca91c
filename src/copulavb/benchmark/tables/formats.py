"""Write a table as CSV, Markdown or LaTeX. Text stays text in each."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from copulavb.benchmark.tables.latex import as_latex
from copulavb.benchmark.tables.table import Table


def as_csv(table: Table) -> str:
    """A column of numbers is followed by their intervals, marks and reported figures."""
    columns: dict[str, list[object]] = {}
    for index, name in enumerate(table.header):
        cells = [row[index] for row in table.rows]
        name += " (beside)" * (name in columns)
        columns[name] = [c.shown if c.value is None else c.value for c in cells]
        extras: dict[str, list[object]] = {
            "margin": [c.margin for c in cells],
            "low": [c.ends and c.ends[0] for c in cells],
            "high": [c.ends and c.ends[1] for c in cells],
            "mark": [None if c.value is None else c.verdict or None for c in cells],
            "reported": [c.reported or None for c in cells],
        }
        for extra, entries in extras.items():
            if any(entry is not None for entry in entries):
                columns[f"{name}: {extra}"] = entries
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def as_markdown(table: Table) -> str:
    return f"**{_markdown(table.title)}.** {_markdown(table.caption)}\n\n{markdown_grid(table)}"


def markdown_grid(table: Table) -> str:
    rows = [[c.styled(_markdown, "**{}**", "*{}*") for c in row] for row in table.rows]
    lines = [list(map(_markdown, table.header)), ["---"] * len(table.header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


FORMATS: dict[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}


def renderings(table: Table, folder: Path) -> dict[Path, str]:
    return {folder / f"{table.name}.{suffix}": write(table) for suffix, write in FORMATS.items()}


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))
