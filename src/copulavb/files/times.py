"""A table's time column: the order of its rows, their unbroken sequences, and their rate."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from copulavb.files.header import find_column
from copulavb.files.numbers import MISSING
from copulavb.files.reading import Table, some_rows

_LONG_GAP = 14  # usual steps. Markets close for up to 11 days, at the Chinese New Year.
_YEAR = pd.Timedelta(days=365.25)
_THREE_NUMBERS = r"^(\d\d?)([/.-])(\d\d?)[/.-](\d{4}|\d\d)\b,?"
_ORDERS = {
    "day-first": r"\4-\3-\1",
    "month-first": r"\4-\1-\3",
    "year-first": r"\1-\3-\4",
}


@dataclass(frozen=True)
class Timeline:
    column: str
    rows: np.ndarray  # Positions in the table, earliest first.
    times: pd.Index  # Of those rows: dates, or plain numbers where the column has no calendar.
    lengths: list[int]  # Of the sequences between long gaps.
    rows_per_year: float | None
    dates: str | None  # The order of day and month, where the cells left it to be settled.


def read_timeline(
    table: Table, column: str, dates: str | None = None, like: str | None = None
) -> Timeline:
    """Put a table's rows in time order. `dates` says how to read 01/02/03; `like` breaks a tie."""
    column = find_column(table.cells.column_names, column)
    cells = table.cells[column].to_pandas().str.strip()
    blank = cells.str.lower().isin(MISSING).to_numpy() & np.isnan(table.values).all(axis=1)
    cells = cells[table.data & ~blank]
    readings = _readings(cells, dates)
    best = min(readings.values(), key=lambda times: times.isna().sum())
    if (bad := best.isna()).any():
        raise ValueError(
            f"{some_rows(table.row_numbers[cells.index[bad]])}, column {column!r}: "
            f"{cells[bad].iloc[0][:60]!r} is no date like the others, with a year, as in 2024-03-31"
        )
    valid = {order: times for order, times in readings.items() if not times.isna().any()}
    ordered = {
        o: t for o, t in valid.items() if t.is_monotonic_increasing or t.is_monotonic_decreasing
    }
    (dates, times), *others = ({like: valid[like]} if like in valid else ordered or valid).items()
    for _, other in others:
        if (differ := other != times).any():
            options = " or ".join(f"--dates {order}" for order in valid)
            raise ValueError(
                f"{cells[differ].iloc[0]!r} in column {column!r} is ambiguous; give {options}"
            )
    if (repeated := times.duplicated(keep=False)).any():
        same = times == times[repeated].iloc[0]
        raise ValueError(
            f"{cells[same].iloc[0]!r} is repeated in column {column!r}, in "
            f"{some_rows(table.row_numbers[cells.index[same]])}. Keep one series in a file, with "
            "date and time of day in one column, and in UTC if the clocks change"
        )
    times = times.sort_values()
    return Timeline(
        column, times.index.to_numpy(), pd.Index(times, name=column), *_sequences(times), dates
    )


def _sequences(times: pd.Series) -> tuple[list[int], float | None]:
    """The lengths of the sequences, and the rows in a year of record."""
    steps = times.diff().iloc[1:]
    gaps = (steps > _LONG_GAP * steps.median()).to_numpy()
    lengths = np.diff([0, *(np.flatnonzero(gaps) + 1), len(times)])
    if steps.empty or times.dtype.kind != "M":
        return lengths.tolist(), None
    # Gaps on a schedule, such as nights or winters, are part of the year. Outages are not.
    scheduled = len(lengths) > 2 and np.mean(abs(lengths / np.median(lengths) - 1) < 0.05) > 2 / 3
    counted = steps.iloc[: -lengths[-1] + 1 or None] if scheduled else steps[~gaps]
    return lengths.tolist(), float(_YEAR / counted.mean())


def _readings(cells: pd.Series, dates: str | None) -> dict[str | None, pd.Series]:
    """The cells as times, in each way that they might be meant; missing where one is none."""

    def mostly(pattern: str) -> bool:
        return bool(cells.str.match(pattern).mean() > 0.5)

    if mostly(r"-?\d+([.,]\d*)?$"):
        return {None: _from_numbers(cells.str.replace(",", ".").str.removesuffix(".0"))}
    if not mostly(_THREE_NUMBERS):
        cells = cells.str.replace(r"^(\d{4})年(\d\d?)月(?:(\d\d?)日)?", r"\1-\2-\3 ", regex=True)
        cells = cells.str.replace(r"[ -]?Q([1-4])$", lambda q: f"-{3 * int(q[1]) - 2}", regex=True)
        cells = cells.str.rstrip("- ")
        # With no year, the parser would make one up.
        return {
            None: _parsed(cells.where(cells.str.contains(r"\d{4}|^\d\d?\W?[A-Za-z]{3,}\W?\d\d\b")))
        }
    orders = [dates] if dates else ["day-first"] if mostly(r"\d+\.") else list(_ORDERS)
    cells = cells.where(cells.str.match(_THREE_NUMBERS))
    soon = date.today().year + 10
    readings: dict[str | None, pd.Series] = {}
    for order in orders:
        iso = cells.str.replace(_THREE_NUMBERS, _ORDERS[order], regex=True)
        iso = iso.str.replace(
            r"^\d\d\b", lambda year: str(soon - (soon - int(year[0])) % 100), regex=True
        )
        readings[order] = _parsed(iso.where(iso.str.match(r"\d{4}-(0?\d|1[0-2])-\d\d?\b")))
    return readings


def _parsed(cells: pd.Series) -> pd.Series:
    times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    rest = pd.to_datetime(cells[times.isna()], format="mixed", errors="coerce", utc=True)
    return times.dt.as_unit("us").fillna(rest.dt.as_unit("us")).dt.tz_localize(None)


def _from_numbers(cells: pd.Series) -> pd.Series:
    """20240331, 202403, a year, or a count of seconds since 1970. Any other number is a step."""
    numbers = pd.to_numeric(cells, errors="coerce")
    digits = len(str(int(numbers.median())))
    if digits in (6, 8, 10, 12, 14) and re.match("18|19|20|21", str(numbers.median())):
        times = pd.to_datetime(cells, format="%Y%m%d%H%M%S"[: digits - 2], errors="coerce")
        if times.notna().mean() > 0.5:
            return times
    if numbers.dropna().between(1700, 2200).all():
        return pd.to_datetime(cells.str[:4], format="%Y", errors="coerce") + numbers % 1 * _YEAR
    unit = {9: "s", 10: "s", 12: "ms", 13: "ms", 16: "us", 19: "ns"}.get(digits)
    return pd.to_datetime(numbers, unit=unit) if unit else numbers
