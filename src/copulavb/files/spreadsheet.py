"""Comma-separated UTF-8 that is safe to open in a spreadsheet."""

import codecs
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

_FORMULA = "^(?:[\t\r]|[\\s\u3000]*[=+@\uff1d\uff0b\uff0d\uff20-])"  # Full-width signs count too.
_SIGNED_NUMBER = r"(?i)^\s*[+-](?:[0-9.,]*(?:e[+-]?[0-9]+)?%?|inf|infinity|nan)\s*$"


def write_csv(table: pa.Table, path: Path) -> None:
    """Write a table, with an apostrophe before any text that a spreadsheet would evaluate."""
    columns = [_defused(c) if c.type == pa.string() else c for c in table.columns]
    names = _defused(pa.array(table.column_names))
    texts = [names, *(column for column in columns if column.type == pa.string())]

    def holds(pattern: str) -> bool:
        return any(pc.any(pc.match_substring_regex(cells, pattern)).as_py() for cells in texts)

    # Arrow quotes all text or none. Quotes also keep a semicolon from starting a new cell.
    quoting = "needed" if holds('[,;"\t\r\n]') else "none"
    options = pyarrow.csv.WriteOptions(quoting_style=quoting, quoting_header=quoting)
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8 * holds(r"[^\x00-\x7f]"))  # Excel's only sign of UTF-8
        pyarrow.csv.write_csv(pa.table(columns, names=names.to_pylist()), file, options)


def _defused(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    formula, number = (pc.match_substring_regex(cells, p) for p in (_FORMULA, _SIGNED_NUMBER))
    return pc.if_else(
        pc.and_not(formula, number), pc.binary_join_element_wise("'", cells, ""), cells
    )
