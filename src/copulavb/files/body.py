"""The rows of a grid that lie under its header, and those among them that are only words."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from copulavb.files.header import HEAD_ROWS, distinct_names, find_header, numeric_positions
from copulavb.files.numbers import is_number
from copulavb.files.sources import OVERFLOW, Grid

_FIGURE = re.compile(r"(?<![a-zA-Z^])(?<![a-zA-Z^]-)\d(?!/)")  # Not the digit in m2, s-1 or 1/s.
_FOOTNOTE = r"(?!\W*\d)(\W|\D*:|\S+ \S+ \S)"  # Neither a number nor a short name.
_REMARK_ROWS = 3


def find_body(
    grid: Grid, wanted: Sequence[str], missing: Collection[str], decimal: str | None
) -> tuple[pa.Table, dict[str, np.ndarray], np.ndarray, list[str]]:
    """The named columns below the header, their typed cells, their rows' numbers, and notes."""
    texts = [column.fill_null("") for column in grid.columns]
    head = [
        [c.strip() for c in row]
        for row in zip(*(t[:HEAD_ROWS].to_pylist() for t in texts), strict=True)
    ]
    header, start = (grid.names, 0) if grid.names else find_header(head, wanted, missing)
    filled = np.array(
        [pc.not_equal(pc.utf8_trim_whitespace(t[start:]), "") for t in texts], dtype=bool
    )
    rows = np.asarray(filled.any(axis=0))
    if not rows.any():
        raise ValueError("there are no rows of data")
    if grid.separator:
        width = sum(column[start - 1].is_valid for column in grid.columns) if header else len(texts)
        if grid.separator == " ":
            header = _spaced(header, filled, start)
            width = len(header) or width
        if grid.separator == "," and (not header or width == 1) and decimal != ".":
            _check_commas_separate(head[start:], missing)
        if (beyond := filled[width:].any(axis=0)).any():
            raise ValueError(OVERFLOW.format(start + 1 + beyond.argmax(), grid.separator))

    notes = list(grid.notes)
    if not header:
        notes.append("The table has no header, so its columns are numbered.")
    elif start and (any(map(any, head[: start - 1])) or any(map(is_number, header))):
        notes.append(f"Took row {start} as the header.")
    names = distinct_names(header, len(texts))
    kept = [j for j in range(len(texts)) if filled[j].any() or any(header[j : j + 1])]
    cells = pa.table({names[j]: texts[j][start:] for j in kept})
    if grid.names:
        rows[:] = True
    elif grid.separator and len(kept) == len(numeric_positions(head, missing)):
        # With no other column, bare separators amid the data are a row whose cells are all missing.
        bare = pc.and_(grid.columns[kept[-1]].is_valid(), grid.columns[-1].is_null())
        rows |= bare.to_numpy()[start:] & (np.cumsum(rows) % rows.sum() > 0)
    typed = {names[j]: grid.typed[start:, j][rows] for j in kept}
    return cells.filter(rows), typed, np.flatnonzero(rows) + start + 1, notes


def _spaced(header: list[str], filled: np.ndarray, start: int) -> list[str]:
    """The names that spaces separate. Spaces cannot show a gap, so every row must fill them all."""
    names, widths = [name for name in header if name], filled.sum(axis=0)
    if names and (names[0] != "#" or len(names) > widths.max()):
        names = list(filter(None, [names[0].removeprefix("#"), *names[1:]]))
    if (short := (widths > 0) & (widths < (len(names) or widths.max()))).any():
        raise ValueError(
            f"row {start + 1 + short.argmax()} has too few cells, and spaces do not show which is "
            "absent; write NA in its place, or put quotes around names that hold a space"
        )
    return names


def _check_commas_separate(rows: list[list[str]], missing: Collection[str]) -> None:
    lines = (",".join(row).rstrip(",") for row in rows)
    words = [word for line in lines if line.lower() not in missing for word in line.split()]
    split = [word for word in words if word.count(",") == 1 and "." not in word]
    if split and all(map(is_number, words)):
        raise ValueError(
            f"the comma in {split[0][:40]!r} could be a decimal mark; give --decimal comma if it "
            "is, and --decimal point if it separates two columns"
        )


def find_remarks(cells: pa.Table, measured: Sequence[str], missing: Collection[str]) -> np.ndarray:
    """Which rows are units under the header, such as kW and m/s2, or footnotes in one cell."""
    remarks = np.zeros(len(cells), dtype=bool)
    for i, row in enumerate(cells.select(measured)[:_REMARK_ROWS].to_pylist()):
        words = [cell for cell in row.values() if cell.strip().lower() not in missing]
        remarks[i] = remarks[:i].all() and bool(words) and not any(map(_FIGURE.search, words))
    for i, row in enumerate(cells[-_REMARK_ROWS:].to_pylist()[::-1], 1):
        first, *rest = (cell.strip() for cell in row.values())
        if any(rest) or not rest or not re.match(_FOOTNOTE, first) or first.lower() in missing:
            break
        remarks[-i] = True
    return remarks
