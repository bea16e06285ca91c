"""A table as LaTeX, cut so that it stays legible on a page. Needs booktabs and adjustbox."""

import textwrap
from collections.abc import Iterator

from copulavb.benchmark.tables.table import Table

_ESCAPES = {c: "\\" + c for c in "&%$#_{}"} | {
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
# What the article class holds in \footnotesize, shrunk by a tenth at most: characters and lines.
_PAGE_WIDTH, _PAGE_LINES = 102, 44
_LONGEST_WORD = 30  # in a column of text, which is wrapped

Grid = list[list[list[str]]]  # rows, cells, and each cell's lines; the first row is the header


def as_latex(table: Table) -> str:
    """Wide tables are cut into panels that repeat the keys, and long ones into several floats."""
    floats: list[list[str]] = []
    room = 0
    for columns in _panels(table):
        header, *rows = _grid(table, columns)
        alignment = "".join("l" if column < table.keys else "r" for column in columns)
        while rows or not floats:
            if not floats or room < _height([header, *rows[:4]]) + 2:
                floats.append([])
                room = _PAGE_LINES
            count = max(1, sum(_height([header, *rows[: n + 1]]) <= room for n in range(len(rows))))
            floats[-1] += _tabular(alignment, header, rows[:count])
            room, rows = room - _height([header, *rows[:count]]) - 2, rows[count:]
    lines = []
    for number, body in enumerate(floats, 1):
        first = number == 1
        caption = f"{table.title}. {table.caption}" if first else f"{table.title}, continued."
        lines += [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{_escape(caption)}}}",
            rf"\label{{tab:{table.name}{'' if first else f':{number}'}}}",
            *body,
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _panels(table: Table) -> Iterator[list[int]]:
    """The columns of the fewest panels, of equal length, that each fit the page."""
    everything = list(range(len(table.header)))
    keys, values = everything[: table.keys], everything[table.keys :]
    widths = [_width(table, column) + 1.5 for column in everything]
    for count in range(1, len(values) + 1):
        size = -(-len(values) // count)
        panels = [keys + values[first : first + size] for first in range(0, len(values), size)]
        if size <= 2 or all(sum(widths[c] for c in panel) <= _PAGE_WIDTH for panel in panels):
            yield from panels
            return


def _width(table: Table, column: int) -> int:
    """Numbers stay on one line. Text wraps, more tightly where many columns hold it."""
    cells = [row[column] for row in table.rows]
    wrapped = _PAGE_WIDTH // (table.keys + 1) + 3
    lengths = [
        len(c.styled()) if c.value is not None else min(len(c.shown), wrapped) for c in cells
    ]
    words = " ".join([table.header[column], *(cell.shown for cell in cells)]).split()
    return max(1, *lengths, *(min(len(word), _LONGEST_WORD) for word in words))


def _grid(table: Table, columns: list[int]) -> Grid:
    widths = {column: _width(table, column) for column in columns}

    def wrapped(text: str, column: int) -> list[str]:
        return list(map(_escape, textwrap.wrap(text, widths[column]))) or [""]

    return [[wrapped(table.header[c], c) for c in columns]] + [
        [
            wrapped(row[c].styled(), c)
            if row[c].value is None
            else [row[c].styled(_escape, r"\textbf{{{}}}", r"\emph{{{}}}")]
            for c in columns
        ]
        for row in table.rows
    ]


def _height(grid: Grid) -> int:
    return sum(max(map(len, row)) for row in grid)


def _tabular(alignment: str, header: list[list[str]], rows: Grid) -> list[str]:
    def lines(row: list[list[str]]) -> list[str]:
        return [
            " & ".join(cell[line] if line < len(cell) else "" for cell in row) + r" \\"
            for line in range(_height([row]))
        ]

    gap = [r"\addlinespace[2pt]"] * (_height(rows) > len(rows))
    return [
        r"\smallskip",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *lines(header),
        r"\midrule",
        *(line for row in rows for line in lines(row) + gap),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}\par",
    ]


def _escape(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))
