"""The commands' data file, as the rows that a model takes."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from copulavb.defaults import MOST_COLUMNS
from copulavb.diagnostics import wording
from copulavb.diagnostics.cli import progress
from copulavb.diagnostics.cli.arguments import DECIMAL_MARKS
from copulavb.files.header import find_column
from copulavb.files.reading import Table, read_table, starts_wider
from copulavb.files.times import Timeline, read_timeline
lazy from copulavb.diagnostics.rows import column_names  # `fit` checks its file before this loads

_LARGE = 1_000_000  # bytes from which a file takes a while to read


@dataclass(frozen=True)
class Rows:
    table: Table
    positions: np.ndarray  # Of the rows of data in the table; in time order, if they are dated.
    frame: pd.DataFrame  # Their values, indexed by their numbers in the file.
    timeline: Timeline | None
    options: dict[str, Any]  # How the file was read, to read later files alike.

    @property
    def times(self) -> pd.Index | None:
        return self.timeline.times if self.timeline else None

    @property
    def lengths(self) -> list[int] | None:
        return self.timeline.lengths if self.timeline else None

    @property
    def latest(self) -> pd.DataFrame:
        """The last sequence, from which the next row is forecast."""
        return self.frame.iloc[-self.lengths[-1] :] if self.lengths else self.frame

    @property
    def weights(self) -> np.ndarray | None:
        return None if self.table.weights is None else self.table.weights[self.positions]

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the file was read."""
        notes = list(self.table.notes)
        if unused := [f"{name!r} ({why})" for name, why in self.table.unused.items()]:
            notes.append(f"Left out the column{'s' * (len(unused) > 1)} {', '.join(unused)}.")
        if gaps := int(self.frame.isna().any(axis=1).sum()):
            notes.append(
                f"Cells are missing in {gaps:,} of {len(self.frame):,} rows, which are kept."
            )
        if self.timeline:
            notes.append(_span(self.timeline))
        return notes


def read(
    arguments: Namespace, columns: Sequence[str] | None, fitted: Mapping[str, Any] = {}
) -> Rows:
    """Read the data file with the options given, and otherwise with those of the `fitted` one."""
    if fitted.get("suffix") != arguments.data.suffix.lower():
        fitted = {**fitted, "sheet": None}
    options: dict[str, Any] = {
        name: fitted.get(name) if getattr(arguments, name) is None else getattr(arguments, name)
        for name in ("encoding", "sheet", "time", "weight")
        if name in arguments
    }
    options["missing"] = [*fitted.get("missing", ()), *arguments.missing]
    path, time, weight = arguments.data, options["time"], options.get("weight")
    encoding, ignore = (
        options["encoding"] or "utf-8",
        [*getattr(arguments, "ignore", ()), *filter(None, [time])],
    )
    spelling: dict[str, Any] = {
        "decimal": DECIMAL_MARKS.get(arguments.decimal),
        "missing": options["missing"],
    }
    too_wide = ValueError(
        f"{path}: there are over {MOST_COLUMNS} columns of numbers, and that is the most that a "
        "model takes; choose among them with --columns or --ignore"
    )
    if path.is_file() and (size := path.stat().st_size) > _LARGE:
        others = [*ignore, *filter(None, [weight])]
        if not columns and starts_wider(MOST_COLUMNS, path, encoding, ignore=others, **spelling):
            raise too_wide
        progress.announce("Reading the file", size // 10)  # bytes to a cell, roughly
    table = read_table(
        path,
        columns,
        encoding,
        sheet=options["sheet"] or None,
        ignore=ignore,
        weight=weight,
        like=fitted.get("marks"),
        **spelling,
    )
    if len(table.columns) > MOST_COLUMNS:
        raise too_wide
    try:
        timeline = (
            read_timeline(table, time, arguments.dates, fitted.get("dates")) if time else None
        )
    except ValueError as error:
        raise ValueError(f"{arguments.data}: {error}") from None
    positions = timeline.rows if timeline else np.flatnonzero(table.data)
    frame = table.frame(positions).set_index(table.row_numbers[positions])
    options |= {"suffix": arguments.data.suffix.lower(), "marks": table.marks}
    return Rows(table, positions, frame, timeline, options | {"dates": timeline and timeline.dates})


def read_for(model: Any, arguments: Namespace) -> Rows:
    """The data file, read as the model's own was, with its columns in the model's order."""
    names = list(getattr(model, "feature_names_in_", ()))
    given = arguments.columns or []
    if any(name in names and name != own for name, own in zip(given, names, strict=False)):
        raise ValueError(
            f"--columns swaps the model's columns, whose order is {_quoted(names)}; "
            "leave it out to match them by name"
        )
    rows = read(arguments, given or names or None, model.metadata_.get("reading", {}))
    if len(rows.table.columns) != model.n_features_in_:
        raise ValueError(
            f"the model has {wording.counted(model.n_features_in_, 'column')}, and so cannot take "
            f"{_quoted(rows.table.columns)}; name as many with --columns"
        )
    rows.frame.columns = pd.Index(names or range(model.n_features_in_))
    return rows


def model_column(model: Any, name: str) -> str | int:
    """The column that a user means, as the model takes it. "column 1" is an unnamed first."""
    names = column_names(model)
    found = find_column(names, name)
    return found if hasattr(model, "feature_names_in_") else names.index(found)


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _span(timeline: Timeline) -> str:
    first, last = timeline.times[[0, -1]].astype(str)
    span = f"Put the rows in order of {timeline.column!r}, from {first} to {last}"
    if timeline.rows_per_year:
        span += f", {wording.number(timeline.rows_per_year)} a year"
    count = len(timeline.lengths)
    return span + (f"; long gaps part them into {count:,} sequences." if count > 1 else ".")
