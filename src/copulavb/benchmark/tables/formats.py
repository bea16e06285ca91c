"""Write a table as CSV, Markdown or LaTeX. Text stays text in each."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from copulavb.benchmark.tables.table import BEST, BETTER, WORSE, Cell, Table

_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "\n": " ",
}


def as_csv(table: Table) -> str:
    """A column of numbers is followed by their margins, marks and reported figures."""
    columns: dict[str, list[object]] = {}
    for index, name in enumerate(table.header):
        cells = [row[index] for row in table.rows]
        columns[name] = [c.shown if c.value is None else c.value for c in cells]
        extras: dict[str, list[object]] = {
            "margin": [c.margin for c in cells],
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
    rows = [[_styled(c, _markdown, "**{}**", "*{}*") for c in row] for row in table.rows]
    lines = [list(map(_markdown, table.header)), ["---"] * len(table.header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def as_latex(table: Table) -> str:
    """Needs the booktabs and adjustbox packages."""
    rows = [[_styled(c, _latex, r"\textbf{{{}}}", r"\emph{{{}}}") for c in r] for r in table.rows]
    header, *body = (" & ".join(row) + r" \\" for row in [map(_latex, table.header), *rows])
    alignment = "l" * table.keys + "r" * (len(table.header) - table.keys)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(table.title)}. {_latex(table.caption)}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


FORMATS: dict[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}


def renderings(table: Table, folder: Path) -> dict[Path, str]:
    return {folder / f"{table.name}.{suffix}": write(table) for suffix, write in FORMATS.items()}


def _styled(cell: Cell, escape: Callable[[str], str], bold: str, italic: str) -> str:
    style = {BEST: bold, BETTER: bold, WORSE: italic}.get(cell.verdict, "{}")
    reported = f" ({escape(cell.reported)})" if cell.reported else ""
    return (style.format(escape(cell.shown)) + reported).strip()


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
