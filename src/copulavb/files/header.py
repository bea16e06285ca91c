"""Where a table's header is, and what its columns are called."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import count, zip_longest

from copulavb.files.numbers import MISSING, is_number

Row = list[str]
HEAD_ROWS = 500  # The layout of a table is judged on this many rows.
_TITLE = re.compile(r"^#|:|\b(19|20)\d\d\b")
_DATA = re.compile(r"\W*\d+(?:\W+\d+)+\W*")  # A date, or a number spelt like (1.5).


def numeric_positions(head: list[Row], missing: Collection[str] = MISSING) -> list[int]:
    """The columns that mostly hold numbers, below where any titles could be."""
    rows = [row for row in head if any(row)]
    columns = zip_longest(*rows[len(rows) // 2 :], fillvalue="")
    filled = ([cell for cell in cells if cell.lower() not in missing] for cells in columns)
    return [j for j, cells in enumerate(filled) if 2 * sum(map(is_number, cells)) > len(cells)]


def find_header(
    rows: list[Row], wanted: Sequence[str], missing: Collection[str]
) -> tuple[Row, int]:
    """The header (empty if there is none), and the position of the row below it."""
    numeric = numeric_positions(rows, missing)
    measured = [[row[j] for j in numeric if row[j]] for row in rows]
    numbers = [sum(map(is_number, cells)) for cells in measured]
    widths = [sum(map(bool, row)) for row in rows]
    needed = min(len(numeric), 2) or 1
    first = next((i for i, found in enumerate(numbers) if found >= needed), len(rows))

    # Names that are numbers must not match a row of data further down.
    for i, row in enumerate(rows[: first + 1] if all(map(is_number, wanted)) else rows):
        if wanted and set(map(_key, wanted)) <= set(map(_key, row)):
            return row, i + 1

    # Rows of words above the first numbers: titles, the header, perhaps units.
    worded = [
        i
        for i, row in enumerate(rows[:first])
        if not numbers[i] and not any(map(_DATA.fullmatch, row))
        if any(cell.lower() not in missing for cell in measured[i] or row)
    ]
    widest = max((widths[i] for i in worded), default=0)
    if first < len(rows) and widest < widths[first] and all(map(str.isdecimal, measured[first])):
        # Years, or whole numbers above fractions, are names, as in "0,1" or "day,101,102".
        names = list(map(int, measured[first]))
        years = (
            1900 < names[0] < 2100 and names[1:] == list(range(names[0] + 1, names[-1] + 1)) != []
        )
        fractions = [bool(re.search("[.,]", "".join(row))) for row in measured[first + 1 :] if row]
        if years or (len(set(names)) == len(numeric) and sum(fractions) > 0.95 * len(fractions)):
            return rows[first], first + 1
    if widest < needed:
        return [], max(worded, default=-1) + 1

    candidates = [i for i in worded if widths[i] == widest]
    last = candidates[-1] if numeric else candidates[0]
    if last - 1 not in candidates or any(map(_TITLE.search, rows[last - 1])):
        return rows[last], last + 1
    if len(set(measured[last])) < len(measured[last]):  # Units repeat, and names do not.
        return rows[last - 1], last
    raise ValueError(
        f"rows {last} and {last + 1} could both be the header; name the columns with --columns"
    )


def distinct_names(header: Row, width: int) -> list[str]:
    names: dict[str, None] = {}  # in order, and quick to search
    for position, name in enumerate((header + [""] * width)[:width], 1):
        name = name or f"column {position}"
        others = (other for n in count(2) if (other := f"{name} ({n})") not in [*names, *header])
        names[next(others) if name in names else name] = None
    return list(names)


def find_column(names: Sequence[str], wanted: str) -> str:
    """The column of that name, or failing that the one that differs only in case or spacing."""
    alike = [wanted] if wanted in names else [name for name in names if _key(name) == _key(wanted)]
    if len(alike) != 1:
        listed = ", ".join(map(repr, names))
        raise ValueError(f"there is no column {wanted!r}; the columns are {listed}")
    return alike[0]


def _key(name: str) -> str:
    """A name without the differences that people do not see or mean."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().lstrip("'#").split())
