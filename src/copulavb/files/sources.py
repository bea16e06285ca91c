"""A text file or a workbook as rows of text."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from copulavb.files.limits import check_size
from copulavb.files.numbers import is_number

HEAD_ROWS = 500  # The layout of a table is judged on this many rows.
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = "\t;|,"  # A tie goes to the earlier one: "1,5;2,5" holds two numbers either way.

Row = list[str]


@dataclass(frozen=True)
class Source:
    """The rows of one table, blank ones included, so that they count as in a spreadsheet."""

    rows: Iterator[Row]
    separator: str | None = None
    notes: tuple[str, ...] = ()
    grid: list[list[Any]] | None = None  # a workbook's cells, with their types


def open_source(path: Path, encoding: str, sheet: str | None) -> Source:
    check_size(path)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _workbook(path, sheet)
    if sheet is not None:
        raise ValueError("--sheet is for workbooks, and this is a text file")
    lines = _lines(path, encoding)
    head = list(islice(lines, HEAD_ROWS))
    separator = _separator(head)
    return Source(_split(chain(head, lines), separator), separator)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding} text; name its encoding, as in --encoding cp1252 "
            "or --encoding utf-16"
        ) from None
    except LookupError:
        raise ValueError(f"{encoding!r} is not a known text encoding") from None


def _separator(lines: list[str]) -> str:
    """The separator that sets most numbers apart.

    csv.Sniffer gives up on a title line, and splits "1,5;2,5" at the commas.
    """

    def numbers(separator: str) -> int:
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return 0
        return sum(is_number(cell) for row in rows if len(row) > 1 for cell in row)

    counts = {separator: numbers(separator) for separator in _SEPARATORS}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    return " " if numbers(" ") > len(lines) else ","


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    # Without `strict`, a quote left open would swallow the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if _holds_rows(row, separator):
                raise ValueError(
                    f"a quote joins several rows into one, ending on line {reader.line_num}; "
                    'write a quote mark that is text as """"'
                )
            yield row
    except csv.Error as error:
        raise ValueError(
            f"a quote is left open or has text after it, on or above line {reader.line_num} "
            f"({error})"
        ) from None


def _holds_rows(row: Row, separator: str) -> bool:
    """Whether two of the lines that a row spans would each be a whole row of numbers."""
    text = separator.join(row)
    if "\n" not in text and "\r" not in text:
        return False
    lines = (line.split(separator) for line in text.splitlines())
    return sum(len(cells) >= len(row) and any(map(is_number, cells)) for cells in lines) > 1


def _workbook(path: Path, sheet: str | None) -> Source:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            listed = ", ".join(map(repr, names))
            if sheet is not None and sheet not in names:
                raise ValueError(f"there is no sheet {sheet!r}; the sheets are {listed}")
            candidates = names if sheet is None else [sheet]
            # Among several sheets, a single row of numbers is more likely a cover page.
            fewest = min(len(candidates), 2)
            for name in candidates:
                grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False, preserve_errors=True
                )
                numbers = (sum(is_number(_text(cell)) for cell in row) for row in grid[:HEAD_ROWS])
                if sum(count > 1 for count in numbers) >= fewest:
                    break
            else:
                raise ValueError(f"found no table with two columns of numbers in {sheet or listed}")
    except CalamineError as error:
        raise ValueError(f"cannot be read as a workbook ({error})") from None
    note = f"Read sheet {name!r}, one of {listed}; --sheet picks another."
    rows = ([_text(cell) for cell in row] for row in grid)
    return Source(rows, notes=(note,) if sheet is None and len(names) > 1 else (), grid=grid)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, CellError):
        return cell.value
    return str(cell)
