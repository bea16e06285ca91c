"""Compare committed tables with rebuilt ones: `python -m` this module, with the two folders."""

import sys
from collections.abc import Iterator
from pathlib import Path

from copulavb.benchmark.tables.formats import renderings
from copulavb.benchmark.tables.table import Cell, Table, load_tables


def tolerance(old: Cell, new: Cell) -> float:
    """The wider of the two margins, plus one in the last printed digit.

    A seed that lands in another optimum widens the margin by more than it moves the mean, so
    another CPU's rounding passes, and a change that moves most seeds one way does not.
    """
    return max(old.margin or 0, new.margin or 0) + 10**-old.digits


def differences(committed: Path, rebuilt: Path) -> Iterator[str]:
    old, new = (load_tables(folder / "tables.json") for folder in (committed, rebuilt))
    for name in sorted(old.keys() ^ new.keys()):
        yield f"{name}: only among the {'committed' if name in old else 'rebuilt'} tables"
    for name, table in old.items():
        for path, text in renderings(table, committed).items():
            if not path.is_file() or path.read_text(encoding="utf-8") != text:
                yield f"{path} does not match tables.json"
        if name in new:
            yield from compare(table, new[name])


def compare(old: Table, new: Table) -> Iterator[str]:
    old_cells, new_cells = _cells(old), _cells(new)
    for place in sorted(old_cells.keys() ^ new_cells.keys()):
        yield f"{place}: only in the {'committed' if place in old_cells else 'rebuilt'} table"
    pairs = {p: (c, new_cells[p]) for p, c in old_cells.items() if p in new_cells and c.reproduces}
    # Verdicts follow from the numbers, and the least change can tip one that is on the edge.
    unmoved = all((a.value, a.margin) == (b.value, b.margin) for a, b in pairs.values())
    for place, (a, b) in pairs.items():
        both = f"{place}: committed {a.shown!r}, rebuilt {b.shown!r}"
        if (a.text, a.reported, a.value is None) != (b.text, b.reported, b.value is None):
            yield both
        elif abs((a.value or 0) - (b.value or 0)) > tolerance(a, b):
            yield f"{both}, tolerance {tolerance(a, b):.{a.digits}f}"
        elif unmoved and a.verdict != b.verdict:
            yield f"{place}: committed verdict {a.verdict!r}, rebuilt {b.verdict!r}"


def _cells(table: Table) -> dict[str, Cell]:
    return {
        f"table {table.name}, row '{table.row_name(row)}', column '{column}'": cell
        for row in table.rows
        for column, cell in list(zip(table.header, row, strict=True))[table.keys :]
    }


def main(committed: str, rebuilt: str) -> None:
    if found := list(differences(Path(committed), Path(rebuilt))):
        sys.exit("\n".join([*found, f"{len(found)} differences. If intended, run `make results`."]))
    print(f"{committed} agrees with {rebuilt}")


if __name__ == "__main__":
    main(*sys.argv[1:])
