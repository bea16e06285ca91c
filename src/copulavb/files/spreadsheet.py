"""Comma-separated UTF-8 that is safe to open in a spreadsheet."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

_FORMULA = r"^(?:[\t\r]|\s*[=+@-])"
_SIGNED_NUMBER = r"(?i)^\s*[+-](?:[0-9.,]*(?:e[+-]?[0-9]+)?%?|inf|infinity|nan)\s*$"


def write_csv(table: pa.Table, path: Path) -> None:
    """Write a table, with an apostrophe before any text that a spreadsheet would evaluate."""
    columns = [
        _defused(column) if pa.types.is_string(column.type) else column for column in table.columns
    ]
    names = _defused(pa.chunked_array([table.column_names])).to_pylist()
    safe = pa.table(columns, names=names)
    texts = [column for column in columns if pa.types.is_string(column.type)]
    options = pyarrow.csv.WriteOptions(
        quoting_style=_quoting(texts), quoting_header=_quoting([pa.array(names)])
    )
    pyarrow.csv.write_csv(safe, path, options)


def _quoting(columns: list[pa.ChunkedArray]) -> str:
    """Arrow quotes all text or none. Quotes also keep a semicolon from starting a new cell."""
    awkward = (pc.match_substring_regex(cells, '[,;"\t\r\n]') for cells in columns)
    return "needed" if any(pc.any(found).as_py() for found in awkward) else "none"


def _defused(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _SIGNED_NUMBER)
    )
    if not pc.any(formula).as_py():
        return cells
    return pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)
