"""A table, whatever its format."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from copulavb.benchmark.metrics.results import Series

BEST, BETTER, WORSE = "best", "better", "worse"


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None
    margin: float | None = None  # half the 95% interval
    digits: int = 0
    verdict: str = ""  # a test's outcome: a mark on a value, or the cell's whole content
    reported: str = ""  # the article's figure
    reproduces: bool = True  # times and memory do not

    @classmethod
    def of(
        cls, series: "Series | None", digits: int, verdict: str = "", reported: str = ""
    ) -> Self:
        if series is None or series.problem:
            return cls(series.problem if series else "", reported=reported)
        margin = round(series.margin, digits + 3) if math.isfinite(series.margin) else None
        return cls("", round(series.mean, digits + 3), margin, digits, verdict, reported)

    @property
    def shown(self) -> str:
        if self.value is None:
            return self.text or self.verdict
        numbers = (number for number in (self.value, self.margin) if number is not None)
        return " ± ".join(f"{number:z.{self.digits}f}" for number in numbers)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    header: list[str]
    keys: int  # how many leading columns name a row
    rows: list[list[Cell]]

    def row_name(self, row: list[Cell]) -> str:
        return " / ".join(cell.text for cell in row[: self.keys])

    def column(self, name: str) -> list[Cell]:
        return [row[self.header.index(name)] for row in self.rows]


def texts(*words: Any) -> list[Cell]:
    return [Cell(str(word)) for word in words]


def save_tables(tables: Iterable[Table], path: str | Path) -> None:
    def brief(cell: Cell) -> dict[str, Any]:
        return {f.name: v for f in fields(cell) if (v := getattr(cell, f.name)) != f.default}

    text = json.dumps([vars(table) for table in tables], default=brief, indent=0)
    Path(path).write_text(text + "\n")


def load_tables(path: str | Path) -> dict[str, Table]:
    return {
        table["name"]: Table(**table | {"rows": [[Cell(**c) for c in r] for r in table["rows"]]})
        for table in json.loads(Path(path).read_bytes())
    }
