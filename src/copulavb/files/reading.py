"""Two columns of numbers from a CSV, TSV or Excel file, as people really save them."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from copulavb.files.layout import (
    are_units,
    column_names,
    find_header,
    name_key,
    numeric_share,
    spaced_header,
)
from copulavb.files.numbers import (
    MISSING,
    could_be_decimal_commas,
    decimal_mark,
    groups_thousands,
    is_missing,
    is_number,
    looks_numeric,
    missing_numbers,
    plain_numbers,
)
from copulavb.files.sources import HEAD_ROWS, Row, Source, open_source
from copulavb.files.totals import find_totals

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 500  # more lists alive at once would keep the garbage collector busy
_BATCHES_A_CHUNK = 100
_SAMPLE_CELLS = 1_000
_UNITS_ROWS = 3


@dataclass(frozen=True)
class Table:
    """A user's table, and the two columns of it that are modelled."""

    cells: pa.Table  # Every column as text; numbers in the two chosen ones are respelt plainly.
    columns: tuple[str, str]
    values: np.ndarray  # (rows, 2), with NaN where a cell is missing.
    row_numbers: np.ndarray  # As a spreadsheet would number them.
    notes: tuple[str, ...]  # What was assumed or left out, for the user to read.

    @property
    def complete(self) -> np.ndarray:
        """Which rows have both numbers."""
        return _complete(self.values)

    def frame(self) -> "pd.DataFrame":
        """The complete rows of the two columns."""
        import pandas as pd

        return pd.DataFrame(self.values[self.complete], columns=list(self.columns))


def read_table(
    path: str | PathLike[str],
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    missing: Collection[str] = (),
    label: str | None = None,
) -> Table:
    """Read a table and parse two of its columns.

    `columns` may be left out if just two hold numbers, not counting `label`. `decimal` is "." or
    ",", and `missing` lists further spellings of a missing value. Whatever cannot be read
    safely raises a ValueError that starts with the file's name.
    """
    absent = MISSING | {text.strip().lower() for text in missing}
    try:
        source = open_source(Path(path), encoding, sheet)
        head = list(islice(source.rows, HEAD_ROWS))
        header, start = find_header(head, columns, absent)
        if source.separator == " ":
            header = spaced_header(header, head[start:])
        if source.separator == "," and not header and decimal != ".":
            _check_commas_separate(head[start:], absent)
        rows = chain(head[start:], source.rows)
        cells, row_numbers = _gather(rows, header, start + 1, source.separator)

        if columns is None:
            columns = _numeric_pair(cells, absent, label and find_column(cells, label))
        first, second = _find_pair(cells, columns)
        typed = {name: _typed(source, header, name, row_numbers) for name in (first, second)}
        samples = [_sample(cells[name].filter(~typed[name]), absent) for name in (first, second)]
        mark = decimal or decimal_mark(samples, source.separator)
        stated = decimal is not None or groups_thousands(chain(*samples))
        units = _units_rows(cells.select([first, second]), absent) if header else 0
        values = np.full((len(cells), 2), np.nan)
        for j, name in enumerate((first, second)):
            plain = pc.if_else(typed[name], cells[name], plain_numbers(cells[name], mark, stated))
            values[units:, j] = _values(
                cells[name][units:], plain[units:], absent, name, row_numbers[units:]
            )
            text = pc.coalesce(plain, cells[name])
            cells = cells.set_column(cells.column_names.index(name), name, text)
        values[np.isin(values, missing_numbers(absent, mark, stated))] = np.nan
        if not _complete(values).any():
            raise ValueError(f"no row has a number in both {first!r} and {second!r}")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None

    notes = list(source.notes)
    if not header:
        notes.append("The table has no header, so its columns are numbered.")
    elif any(map(any, head[: start - 1])) or any(map(is_number, header)):
        notes.append(f"Took row {start} as the header.")
    notes += [
        f"{name!r} rises by one a row, like an id; check that it is a measurement."
        for name in (first, second)
        if _counts_rows(cells[name])
    ]
    if units:
        notes.append(f"Left out {_some_rows(row_numbers[:units])}, taken for units or a remark.")
    incomplete = row_numbers[units:][~_complete(values[units:])]
    if len(incomplete):
        notes.append(
            f"Left out {len(incomplete):,} of {len(values):,} rows with a missing or infinite "
            f"value ({_some_rows(incomplete)})."
        )
    totals, labelled = find_totals(cells, (first, second), values)
    if len(totals):
        values[totals] = np.nan
        notes.append(f"Left out {_some_rows(row_numbers[totals])}, summing up the rows above.")
    if len(labelled):
        notes.append(
            f"Kept {_some_rows(row_numbers[labelled])} as data: the label suggests a total or "
            "an average, but the numbers do not."
        )
    return Table(cells, (first, second), values, row_numbers, tuple(notes))


def read_columns(
    path: str | PathLike[str],
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    *,
    label: str | None = None,
) -> "pd.DataFrame":
    """The complete rows of a file's two numeric columns, then its `label` column as text.

    What was assumed or left out comes as a UserWarning.
    """
    table = read_table(path, columns, encoding, label=label)
    for note in table.notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    frame = table.frame()
    if label is not None:
        labels = table.cells[find_column(table.cells, label)].filter(table.complete)
        frame[label] = pc.utf8_trim_whitespace(labels).to_pandas()
    return frame


def find_column(cells: pa.Table, wanted: str) -> str:
    """The column of that name, or failing that the one that differs only in case or spacing."""
    names = cells.column_names
    if wanted in names:
        return wanted
    alike = [name for name in names if name_key(name) == name_key(wanted)]
    if len(alike) != 1:
        raise ValueError(f"there is no column {wanted!r}; the columns are {_listed(names)}")
    return alike[0]


def _typed(source: Source, header: Row, name: str, row_numbers: np.ndarray) -> np.ndarray:
    """Which cells a workbook stores as numbers. No decimal mark applies to them."""
    if source.grid is None:
        return np.zeros(len(row_numbers), dtype=bool)
    position = column_names(header, len(source.grid[0])).index(name)
    return np.array([type(source.grid[row - 1][position]) in (int, float) for row in row_numbers])


def _find_pair(cells: pa.Table, columns: Sequence[str]) -> tuple[str, str]:
    found = [find_column(cells, name) for name in columns]
    if len(found) != 2 or found[0] == found[1]:
        raise ValueError(f"name two different columns, not {_listed(found)}")
    return found[0], found[1]


def _gather(
    rows: Iterator[Row], header: Row, first_number: int, separator: str | None
) -> tuple[pa.Table, np.ndarray]:
    """Rows as named columns of text, without blank rows and unnamed empty columns."""
    kind = pa.list_(pa.string())
    batches = (pa.array(batch, kind) for batch in _groups(rows, _BATCH_ROWS))
    lists = pa.chunked_array(map(pa.concat_arrays, _groups(batches, _BATCHES_A_CHUNK)), kind)
    lengths = pc.list_value_length(lists).to_numpy()
    width = max(len(header), int(lengths.max(initial=1)))
    if separator and 0 < len(header) < width:
        _check_no_overflow(lists, len(header), first_number, separator)
        width = len(header)
    padded = pc.list_slice(lists, 0, width, return_fixed_size_list=True)
    texts = [pc.list_element(padded, j).fill_null("") for j in range(width)]
    filled = [_filled(text) for text in texts]

    kept = [j for j in range(width) if filled[j].any() or any(header[j : j + 1])]
    occupied = np.logical_or.reduce(filled)
    if not occupied.any():
        raise ValueError("there are no rows of data")
    if separator == " ":
        _check_no_shortfall(occupied & ~filled[kept[-1]], occupied, first_number, bool(header))
    if separator and len(kept) == 2:
        # With no other column, a bare separator amid the data is a row with both values missing.
        last = np.flatnonzero(occupied)[-1]
        occupied[:last] |= lengths[:last] > 1
    names = column_names(header, width)
    cells = pa.table({names[j]: texts[j] for j in kept})
    if not occupied.all():
        cells = cells.filter(occupied)
    return cells, np.flatnonzero(occupied) + first_number


def _groups(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(items, size)), [])


def _check_no_overflow(
    lists: pa.ChunkedArray, width: int, first_number: int, separator: str
) -> None:
    """A stray separator shifts the cells after it, so such a row cannot be trusted."""
    beyond = pc.list_slice(lists, width)
    filled = _filled(pc.list_flatten(beyond))
    if filled.any():
        row = pc.list_parent_indices(beyond)[filled.argmax()].as_py()
        raise ValueError(
            f"row {first_number + row} has more cells than the header; "
            f"put quotes around cells that hold {separator!r}"
        )


def _check_no_shortfall(
    short: np.ndarray, occupied: np.ndarray, first_number: int, headed: bool
) -> None:
    """Spaces cannot show which cell is absent, so every row needs as many as there are names."""
    if headed and np.array_equal(short, occupied):
        raise ValueError(
            f"the header, row {first_number - 1}, has more words than the rows have cells; "
            "put quotes around names that hold a space, or delete the row if it is a title"
        )
    if short.any():
        raise ValueError(
            f"row {first_number + short.argmax()} has too few cells, and spaces do not show "
            "which is absent; write NA in its place"
        )


def _check_commas_separate(rows: list[Row], missing: Collection[str]) -> None:
    lines = [line for line in map(",".join, rows) if not is_missing(line, missing)]
    if could_be_decimal_commas(lines):
        example = next(line for line in lines if "," in line)
        raise ValueError(
            f"the comma in {example.strip()[:40]!r} could be a decimal mark; if it separates two "
            "columns, add a header with two names or give --decimal point; if not, two columns "
            "are needed, with semicolons between them"
        )


def _units_rows(pair: pa.Table, missing: Collection[str]) -> int:
    """How many rows under the header hold words in place of both numbers."""
    top = (list(row.values()) for row in pair.slice(0, _UNITS_ROWS).to_pylist())
    return len(list(takewhile(lambda row: are_units(row, missing), top)))


def _filled(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.not_equal(pc.utf8_trim_whitespace(cells), "").to_numpy()


def _complete(values: np.ndarray) -> np.ndarray:
    return np.isfinite(values[:, 0]) & np.isfinite(values[:, 1])


def _sample(cells: pa.ChunkedArray, missing: Collection[str]) -> list[str]:
    """Cells that are not missing, from the whole length of a column."""
    present = np.flatnonzero(~_absent(cells, missing))
    return [cells[i].as_py() for i in present[:: len(present) // _SAMPLE_CELLS + 1]]


def _absent(cells: pa.ChunkedArray, missing: Collection[str]) -> np.ndarray:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    return pc.is_in(text, pa.array(list(missing))).to_numpy()


def _numeric_pair(cells: pa.Table, missing: Collection[str], label: str | None) -> list[str]:
    samples = {name: _sample(cells[name], missing) for name in cells.column_names if name != label}
    numeric = [name for name, sample in samples.items() if numeric_share(sample, missing) > 0.5]
    measured = [name for name in numeric if not _counts_rows(cells[name])]
    partly = [n for n in samples if n not in numeric and any(map(looks_numeric, samples[n]))]
    if len(measured) == 2 and not partly:
        return measured
    if len(numeric) == len(samples) == 2:
        return numeric

    def holds(name: str) -> str:
        text = next((cell for cell in samples[name] if not is_number(cell)), "")
        return f"{name!r} holds {text[:40]!r}"

    if len(numeric) > 2 or len(measured) == 2:
        raise ValueError(
            f"choose two columns with --columns, from {_listed(numeric + partly)}"
            + "".join(f"; {holds(name)}, which is not a number" for name in partly[:6])
        )
    others = [holds(name) for name in samples if name not in numeric]
    found = _listed(numeric) or "none"
    cure = "; if those are the two, name them with --columns" if len(numeric) == 2 else ""
    raise ValueError(
        f"two columns of measurements are needed; columns of numbers: {found}"
        + "".join(f"; {other}" for other in others[:6])
        + cure
    )


def _counts_rows(cells: pa.ChunkedArray) -> bool:
    """Whether a column starts like a row counter: whole numbers that rise by one."""
    start = [cell.strip().removesuffix(".0") for cell in cells[:HEAD_ROWS].to_pylist()]
    numbers = [int(cell) for cell in start if cell.isdecimal() and len(cell) < 19]
    return len(numbers) > max(len(start) // 2, 4) and np.mean(np.diff(numbers) == 1) > 0.95


def _values(
    cells: pa.ChunkedArray,
    plain: pa.ChunkedArray,
    missing: Collection[str],
    name: str,
    row_numbers: np.ndarray,
) -> np.ndarray:
    """A column's numbers, with NaN for missing cells; raises on any other cell."""
    absent = _absent(cells, missing)
    unreadable = np.flatnonzero(plain.is_null().to_numpy() & ~absent)
    if len(unreadable):
        cell = cells[unreadable[0]].as_py().strip()
        more = f" (nor in {_some_rows(row_numbers[unreadable[1:]])})" * (len(unreadable) > 1)
        cure = (
            "state the decimal mark with --decimal"
            if is_number(cell)
            else "leave such rows out by giving that text to --missing"
        )
        raise ValueError(
            f"row {row_numbers[unreadable[0]]}, column {name!r}: {cell[:60]!r} is not a number"
            f"{more}; correct the cell, or {cure}"
        )
    return np.where(absent, np.nan, plain.cast(pa.float64()).to_numpy())


def _some_rows(numbers: np.ndarray) -> str:
    listed = ", ".join(map(str, numbers[:5]))
    rest = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"row{'s' * (len(numbers) > 1)} {listed}{rest}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))
