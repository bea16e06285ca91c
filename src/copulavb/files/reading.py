"""Columns of numbers from a table, as people really save it."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from copulavb.files import numbers
from copulavb.files.body import find_body, find_remarks
from copulavb.files.header import find_column
from copulavb.files.measured import choose_columns, why_unmeasured
from copulavb.files.sources import WORKBOOKS, read_grid
from copulavb.files.totals import find_totals

_SAMPLE = 1_000  # cells that the decimal mark is judged on, in each column


@dataclass(frozen=True)
class Table:
    """A user's table, and the columns of it that are modelled."""

    cells: pa.Table  # Every column as text; numbers in the chosen ones are respelt plainly.
    columns: tuple[str, ...]
    values: np.ndarray  # (rows, columns), with NaN where a cell is missing or the row is no data.
    data: np.ndarray  # Which rows are data, and not units or totals.
    weights: np.ndarray | None
    row_numbers: np.ndarray  # As a spreadsheet would number them.
    unused: dict[str, str]  # Why each other column was left out, if no columns were named.
    notes: tuple[str, ...]  # What was assumed or left out, for the user to read.
    marks: dict[str, Any]  # The separator and decimal mark, to read a later file `like` this one.

    @property
    def complete(self) -> np.ndarray:
        """Which rows have every number."""
        return ~np.isnan(self.values).any(axis=1)

    def frame(self, rows: np.ndarray | None = None) -> pd.DataFrame:
        """The chosen columns, in the complete rows or in those given."""
        values = self.values[self.complete if rows is None else rows]
        return pd.DataFrame(values, columns=list(self.columns))


def read_table(
    path: str | PathLike[str],
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    missing: Collection[str] = (),
    ignore: Sequence[str] = (),
    weight: str | None = None,
    like: Mapping[str, Any] | None = None,
) -> Table:
    """Read a table and parse `columns`, or else every measured column but those to `ignore`.

    `decimal` is "." or ",", and `missing` lists further spellings of a missing value. Whatever
    cannot be read safely raises a ValueError that starts with the file's name.
    """
    absent = _absent(missing)
    try:
        grid = read_grid(Path(path), encoding, sheet, decimal)
        wanted = [*(columns or ()), *ignore, *filter(None, [weight])]
        cells, typed, row_numbers, notes = find_body(grid, wanted, absent, decimal)
        texts = {name: pc.utf8_trim_whitespace(cells[name]) for name in cells.column_names}
        present = {name: ~_among(text, absent) for name, text in texts.items()}

        named = [find_column(list(texts), name) for name in wanted]
        if len(set(named)) < len(named):
            raise ValueError(f"the column {max(named, key=named.count)!r} is named twice")
        free = {name: texts[name].filter(present[name]) for name in texts if name not in named}
        chosen, unused = (named[: len(columns)], {}) if columns else choose_columns(free)
        parsed = chosen + named[-1:] * bool(weight)

        assumed = like["decimal"] if like and like["separator"] == grid.separator else None
        samples = [_spread(texts[name].filter(present[name] & ~typed[name])) for name in parsed]
        mark = numbers.decimal_mark(samples, grid.separator, decimal, assumed)
        remarks = find_remarks(cells, parsed, absent)
        values, infinite = np.empty((len(cells), len(parsed))), np.zeros(len(cells), dtype=bool)
        for j, name in enumerate(parsed):
            plain = pc.if_else(typed[name], texts[name], numbers.plain_numbers(texts[name], *mark))
            if (bad := plain.is_null().to_numpy() & present[name] & ~remarks).any():
                raise _not_numbers(name, texts[name][bad.argmax()].as_py(), row_numbers[bad])
            values[:, j] = pc.if_else(present[name], plain, None).cast(pa.float64())
            infinite |= np.isinf(values[:, j]) | _among(texts[name], numbers.INFINITE)
            cells = cells.set_column(list(texts).index(name), name, pc.coalesce(plain, cells[name]))
        values[np.isinf(values) | np.isin(values, numbers.missing_numbers(absent, *mark))] = np.nan

        totals = find_totals(values, cells.drop_columns(parsed))
        values[totals], data = np.nan, ~(totals | remarks)
        weights, values = values[:, -1] if weight else None, values[:, : len(chosen)]
        if np.isnan(values).all():
            raise ValueError(f"no row has a number in {', '.join(map(repr, chosen))}")
        if weights is not None and (bad := data & ~(weights >= 0)).any():
            raise ValueError(f"the weight is missing or negative in {some_rows(row_numbers[bad])}")
    except (ValueError, OSError) as error:
        raise error if getattr(error, "filename", 0) else ValueError(f"{path}: {error}") from None

    for rows, note in (
        (remarks, "Left out {}, taken for units or a remark."),
        (totals, "Left out {}, summing up other rows."),
        (infinite, "Took infinity for a missing cell in {}."),
    ):
        notes += [note.format(some_rows(row_numbers[rows]))] * bool(rows.any())
    marks = {"separator": grid.separator, "decimal": mark[0] if any(samples) else None}
    return Table(cells, tuple(chosen), values, data, weights, row_numbers, unused, (*notes,), marks)


def starts_wider(
    most: int,
    path: Path,
    encoding: str,
    *,
    decimal: str | None,
    missing: Collection[str],
    ignore: Sequence[str],
) -> bool:
    """Whether a file's first rows show that `read_table` would choose over `most` columns."""
    if path.suffix.lower() in WORKBOOKS:
        return False
    try:
        grid, absent = read_grid(path, encoding, None, decimal, head=True), _absent(missing)
        if len(grid.columns) <= most:
            return False
        cells = find_body(grid, ignore, absent, decimal)[0]
        cells = cells.drop_columns([find_column(cells.column_names, name) for name in ignore])
    except ValueError, OSError, LookupError, StopIteration:  # the whole file will tell
        return False
    texts = zip(cells.column_names, map(pc.utf8_trim_whitespace, cells.columns), strict=True)
    chosen = (name for name, t in texts if not why_unmeasured(name, t.filter(~_among(t, absent))))
    return len(list(islice(chosen, most + 1))) > most


def read_columns(
    path: str | PathLike[str],
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    *,
    label: str | None = None,
    keep_gaps: bool = False,
) -> pd.DataFrame:
    """A file's measured columns, then its `label` column as text.

    Rows with a missing cell are left out unless `keep_gaps`. What was assumed or left out comes
    as a UserWarning.
    """
    table = read_table(path, columns, encoding, ignore=[label] if label and not columns else [])
    kept = table.data if keep_gaps else table.complete
    notes = list(table.notes)
    if len(gaps := table.row_numbers[table.data & ~kept]):
        share = f"{len(gaps):,} of {table.data.sum():,} rows"
        notes.append(f"Left out {share} with a missing value ({some_rows(gaps)}).")
    for note in notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    frame = table.frame(kept)
    if label is not None:
        labels = table.cells[find_column(table.cells.column_names, label)].filter(kept)
        frame[label] = pc.utf8_trim_whitespace(labels).to_pandas()
    return frame


def _absent(missing: Collection[str]) -> Collection[str]:
    return numbers.MISSING | {text.strip().lower() for text in missing}


def _spread(cells: pa.ChunkedArray) -> list[str]:
    return cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1)).to_pylist()


def _among(cells: pa.ChunkedArray, spellings: Collection[str]) -> np.ndarray:
    return pc.is_in(pc.utf8_lower(cells), pa.array(list(spellings))).to_numpy()


def _not_numbers(name: str, cell: str, rows: np.ndarray) -> ValueError:
    more = f" (nor in {some_rows(rows[1:])})" * (len(rows) > 1)
    cure = "state --decimal" if numbers.is_number(cell) else "give that text to --missing"
    return ValueError(
        f"row {rows[0]}, column {name!r}: {cell[:60]!r} is not a number{more}; "
        f"correct the cell, {cure}, or leave the column out with --ignore or --columns"
    )


def some_rows(row_numbers: np.ndarray) -> str:
    listed = ", ".join(map(str, row_numbers[:5]))
    rest = f" and {len(row_numbers) - 5:,} more" if len(row_numbers) > 5 else ""
    return f"row{'s' * (len(row_numbers) > 1)} {listed}{rest}"
