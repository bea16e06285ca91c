"""Where a table's header is, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from copulavb.files.numbers import is_missing, is_number
from copulavb.files.sources import Row

_TITLE = re.compile(r"^#|:|\b(19|20)\d\d\b")
_DATA = re.compile(r"\W*\d+(?:\W+\d+)+\W*")  # A date, or a number spelt like (1.5).
_FIGURE = re.compile(r"(?<![a-zA-Z^])(?<![a-zA-Z^]-)\d(?!/)")  # Not the digit in m2, s-1 or 1/s.


def name_key(name: str) -> str:
    """A name without the differences that people do not see or mean."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().lstrip("'#").split())


def numeric_share(cells: Sequence[str], missing: Collection[str]) -> float:
    """The share of numbers among the cells that hold something."""
    filled = [cell for cell in cells if not is_missing(cell, missing)]
    return sum(map(is_number, filled)) / max(len(filled), 1)


def find_header(
    head: list[Row], wanted: Sequence[str] | None, missing: Collection[str]
) -> tuple[Row, int]:
    """The header (empty if there is none), and the position of the row below it."""
    width = max(map(len, head), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in head]
    filled = [row for row in rows if any(row)]
    body = filled[len(filled) // 2 :]
    numeric = [j for j in range(width) if numeric_share([r[j] for r in body], missing) > 0.5]

    def numbers(row: Row) -> int:
        return sum(is_number(row[j]) for j in numeric)

    def unmeasured(row: Row) -> bool:
        cells = [row[j] for j in numeric]
        return any(cells) and all(is_missing(cell, missing) for cell in cells)

    def header_at(i: int) -> tuple[Row, int]:
        return rows[i][: len(head[i])], i + 1

    needed = min(len(numeric), 2) or 1
    first = next((i for i, row in enumerate(rows) if numbers(row) >= needed), len(rows))

    if wanted is not None:
        keys = {name_key(name) for name in wanted}
        # Names that are numbers must not match a row of data further down.
        searched = rows[: first + 1] if all(map(is_number, wanted)) else rows
        matches = [i for i, row in enumerate(searched) if keys <= set(map(name_key, row))]
        if matches:
            return header_at(matches[0])

    # Rows of words above the first numbers: titles, the header, perhaps units.
    named = {
        i: sum(map(bool, row))
        for i, row in enumerate(rows[:first])
        if not numbers(row)
        and not unmeasured(row)
        and not any(map(_DATA.fullmatch, row))
        and not all(is_missing(cell, missing) for cell in row)
    }
    widest = max(named.values(), default=0)
    numbered = first < len(rows) and _names_by_number(rows[first], rows[first + 1 :], numeric)
    if numbered and widest < sum(map(bool, rows[first])):
        return header_at(first)
    if widest < needed:
        return [], max(named, default=-1) + 1

    candidates = [i for i, count in named.items() if count == widest]
    last = candidates[-1] if numeric else candidates[0]
    if last - 1 in candidates and not any(map(_TITLE.search, rows[last - 1])):
        raise ValueError(
            f"rows {last} and {last + 1} could both be the header; "
            "name the two columns with --columns"
        )
    return header_at(last)


def spaced_header(header: Row, below: list[Row]) -> Row:
    """The names in a header that spaces separate, without the # that makes it a comment."""
    names = header[:-1] if header[-1:] == [""] else header  # left by a space at the line's end
    width = max((sum(map(bool, row)) for row in below), default=0)
    if names[:1] == ["#"]:
        return names[1:] if len(names) > width else names
    return [name.removeprefix("#") for name in names[:1]] + names[1:]


def are_units(cells: Sequence[str], missing: Collection[str]) -> bool:
    """Whether cells under the header are words, such as kW and m/s2, and not spoilt numbers."""
    worded = not all(is_missing(cell, missing) for cell in cells)
    return worded and not any(map(_FIGURE.search, cells))


def _names_by_number(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether a row of whole numbers above fractions is a header, as in "0,1" or "day,101,102"."""
    names = [row[j] for j in numeric if row[j]]
    if len(set(names)) < len(names) or not all(map(str.isdigit, names)):
        return False
    fractions = [r for r in below if any("." in r[j] or "," in r[j] for j in numeric)]
    return len(fractions) > 0.95 * sum(map(any, below))


def column_names(header: Row, width: int) -> list[str]:
    """A distinct name for each column."""
    names = []
    taken = set(header)
    seen: Counter[str] = Counter()
    for position in range(width):
        stem = (header[position] if position < len(header) else "") or f"column {position + 1}"
        name = stem
        seen[stem] += 1
        while seen[stem] > 1 and (name == stem or name in taken):
            name = f"{stem} ({seen[stem]})"
            seen[stem] += name in taken
        taken.add(name)
        names.append(name)
    return names
