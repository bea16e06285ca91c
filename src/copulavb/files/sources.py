"""A text file, a workbook or a Parquet file as a grid of cells."""

import csv
import io
import re
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine as calamine
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv
from pyarrow.parquet import ParquetFile

from copulavb.files.header import HEAD_ROWS, Row, numeric_positions
from copulavb.files.numbers import MISSING, is_number

MAX_ROWS = 50_000_000
MAX_BYTES = 4_000_000_000
OVERFLOW = "row {} has more cells than the header; put quotes around cells that hold {!r}"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_BLOCK = 1 << 22  # bytes or characters
_SEPARATORS = "\t;|,"  # A tie goes to the earlier one: "1,5;2,5" holds two numbers either way.


@dataclass(frozen=True)
class Grid:
    """Every row, blank ones included, so that they count as in a spreadsheet."""

    columns: list[pa.ChunkedArray]  # As text; null past the end of a row.
    typed: np.ndarray  # (rows, columns): stored as a number, so no decimal mark applies.
    separator: str | None = None
    names: Row | None = None  # Where the format itself holds them.
    notes: tuple[str, ...] = ()


def read_grid(
    path: Path, encoding: str, sheet: str | None, decimal: str | None, head: bool = False
) -> Grid:
    """With `head`, only the first rows of a text or Parquet file."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        _check_size(path.stat().st_size if path.is_file() else 0)
        if path.suffix.lower() in WORKBOOKS:
            return _workbook(path, sheet)
        if sheet is not None:
            raise ValueError("--sheet is for workbooks, and this is not one")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _parquet(path, head)
        stream = pa.input_stream(path if path.is_file() else file)  # unpacks by the name's ending
        if head:  # the cut may fall inside a character, or a row
            return _text(
                stream.read(_BLOCK).decode(encoding, "ignore").rpartition("\n")[0], decimal
            )
        return _text(_decoded(stream, encoding), decimal)


def _check_size(size: int, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS + 1:
        limit = f"the limit of {MAX_ROWS:,} rows or {MAX_BYTES:,} bytes"
        raise ValueError(f"the file is over {limit}; fit a sample, and `predict` it in parts")


def _decoded(stream: pa.NativeFile, encoding: str) -> str:
    data, rows = bytearray(), 0
    while block := stream.read(_BLOCK):
        data += block
        _check_size(len(data), rows := rows + max(block.count(b"\n"), block.count(b"\r")))
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError, LookupError:
        raise ValueError(
            f"the file is not {encoding} text; name its encoding, as in --encoding cp1252 "
            "(Western), --encoding gb18030 (Chinese) or --encoding utf-16"
        ) from None


def _text(text: str, decimal: str | None) -> Grid:
    # The separator is the one that sets most numbers apart, with each line split on its own.
    lines, counts = [line[:100_000] for line in _first_lines(text)], {}
    for mark in _SEPARATORS + " ":
        rows = (next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in lines)
        counts[mark] = sum(is_number(cell) for row in rows if len(row) > 1 for cell in row)
    lone = decimal == "," and all(map(is_number, re.findall(r"\S*,\S*", "".join(lines))))
    separator = max(_SEPARATORS.strip("," * lone), key=counts.__getitem__)
    if not counts[separator]:
        separator = " " if counts[" "] > len(lines) else ";" if lone else ","

    start = f"(?<![^{separator}\r\n])"  # of a cell
    if separator == " " or re.search(f'[{separator}] +"', text):
        text = re.sub(f'{start} *((?:"[^"]*")*)', r"\1", text)
    try:
        columns = _split(text, separator)
    except ValueError:  # A quote that is alone in its cell may open nothing: a ditto mark.
        text = re.sub(f'{start}"(?= *([{separator}\r\n]|$))', '""""', text)
        columns = _split(text, separator)
    return Grid(columns, np.broadcast_to(False, (len(columns[0]), len(columns))), separator)


def _first_lines(text: str) -> list[str]:
    return list(islice(io.StringIO(text[:_BLOCK], None), HEAD_ROWS))


def _split(text: str, separator: str) -> list[pa.ChunkedArray]:
    """The columns, with one to spare and a blank last row, which an open quote would take in."""
    head = [line.replace('"', "").strip("\n").split(separator) for line in _first_lines(text)]
    rows = csv.reader(io.StringIO(text[:100_000], None), delimiter=separator)
    names = [str(j) for j in range(max(map(len, [*head, *rows]), default=0) + 1)]
    layout = {"newlines_in_values": True, "ignore_empty_lines": False, "pad_short_rows": True}
    try:
        columns = read_csv(
            pa.BufferReader(f"{text}\r\n\r\n".encode()),
            ReadOptions(column_names=names, use_threads=False),  # so that errors name their row
            ParseOptions(delimiter=separator, **layout),
            ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid as error:
        at = re.search(r"Row #(\d+)", str(error))
        raise ValueError(
            OVERFLOW.format(at[1], separator) if at else "a quote is left open"
        ) from None
    numeric = numeric_positions(head)

    def is_row(line: str) -> bool:
        cells = line.replace('"', "").split(separator)
        found = [cells[j].strip().lower() if j < len(cells) else "?" for j in numeric]
        return any(found) and all(is_number(cell) or cell in MISSING for cell in found)

    broken = [pc.match_substring_regex(cells, "[\r\n]").fill_null(False) for cells in columns]
    for row in np.flatnonzero(np.logical_or.reduce(broken)):
        lines = separator.join(c[row].as_py() for c in columns if c[row].is_valid)
        if row == len(columns[0]) - 1 or sum(map(is_row, lines.splitlines())) > 1:
            raise ValueError(f"a quote is left open in row {row + 1}, and takes in the rows below")
    return columns


def _parquet(path: Path, head: bool) -> Grid:
    with ParquetFile(path) as file:
        _check_size(0, file.metadata.num_rows)
        table = pa.table(next(file.iter_batches(2 * HEAD_ROWS))) if head else file.read()
    columns = [
        pa.chunked_array([list(map(str, cells.to_pylist()))], pa.string())
        if pa.types.is_nested(cells.type) or "binary" in str(cells.type)
        else cells.cast(pa.string())
        for cells in table.columns
    ]
    typed = [pa.types.is_floating(kind) or pa.types.is_decimal(kind) for kind in table.schema.types]
    return Grid(columns, np.broadcast_to(typed, table.shape), names=table.column_names)


def _workbook(path: Path, sheet: str | None) -> Grid:
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
            shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
            listed = ", ".join(repr(s.name) for s in sheets)
            if sheet not in (None, *(s.name for s in sheets)):
                raise ValueError(f"there is no sheet {sheet!r}; the sheets are {listed}")
            for name in (candidates := [sheet] if sheet else shown):
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
                # Among several sheets, one with a few numbers is more likely a cover page.
                numbers = sum(is_number(str(cell)) for row in rows[:HEAD_ROWS] for cell in row)
                if numbers > 3 * (len(candidates) > 1):
                    break
            else:
                raise ValueError(f"found no table of numbers in {sheet or listed}")
    except calamine.CalamineError as error:
        raise ValueError(f"cannot be read as a workbook ({error})") from None
    columns = [pa.chunked_array([_spelt(cells)]) for cells in zip(*rows, strict=True)]
    typed = np.array([[type(cell) is float for cell in row] for row in rows])
    note = f"Read sheet {name!r}, one of {listed}; --sheet picks another."
    return Grid(columns, typed, notes=(note,) if sheet is None and len(sheets) > 1 else ())


def _spelt(cells: tuple[object, ...]) -> list[str]:
    """A sheet's column as text, with every digit of an ID, and midnight among other times."""
    midnight = " 00:00:00" * any(isinstance(cell, datetime) for cell in cells)

    def spell(cell: object) -> str:
        if isinstance(cell, float) and cell.is_integer():
            return f"{Decimal(repr(cell)):f}".removesuffix(".0")
        if isinstance(cell, calamine.CellError):
            return cell.value
        return str(cell) + midnight * (type(cell) is date)

    return [spell(cell) for cell in cells]
