"""A table, whatever its format."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

lazy from copulavb.benchmark.metrics.results import Series

BEST, BETTER, WORSE = "best", "better", "worse"
MET, MISSED = "met", "missed"


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None
    margin: float | None = None  # half the 95% interval
    digits: int = 0
    verdict: str = ""  # a test's outcome: a mark on a value, or the cell's whole content
    reported: str = ""  # a note in brackets, such as the article's figure
    reproduces: bool = True  # times and memory do not
    ends: list[float] | None = None  # of an interval that is not symmetric

    @classmethod
    def of(cls, series: Series | None, digits: int, verdict: str = "", reported: str = "") -> Self:
        if series is None or series.problem:
            return cls(series.problem if series else "", reported=reported)
        margin = round(series.margin, digits + 3) if math.isfinite(series.margin) else None
        low, high = (round(end, digits + 3) for end in series.interval)
        cut = margin is not None and high - low < 2 * margin - 10**-digits / 2
        mean, ends = round(series.mean, digits + 3), [low, high] if cut else None
        return cls("", mean, margin, digits, verdict, reported, ends=ends)

    @property
    def shown(self) -> str:
        if self.value is None:
            return self.text or self.verdict
        numbers = [self.value, *self.ends] if self.ends else [self.value, self.margin]
        words = [f"{number:z.{self.digits}f}" for number in numbers if number is not None]
        return "{} [{}, {}]".format(*words) if self.ends else " ± ".join(words)

    def styled(
        self, escape: Callable[[str], str] = str, bold: str = "{}", italic: str = "{}"
    ) -> str:
        """The whole cell, with its mark in a format's own bold or italic."""
        style = {BEST: bold, BETTER: bold, MISSED: bold, WORSE: italic}.get(self.verdict, "{}")
        reported = f" ({escape(self.reported)})" if self.reported else ""
        return (style.format(escape(self.shown)) + reported).strip()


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
