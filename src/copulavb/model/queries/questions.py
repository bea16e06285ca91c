"""Reads the arguments of queries. Each error names the cause."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from copulavb.model.column import Column
from copulavb.model.names import FIRST, SECOND, find_position
from copulavb.model.queries.events import Event

_MOST_TWO_SIDED = 8  # under "any", each such range doubles the work


def numbers(name: str, values: Any, gaps: bool = False) -> np.ndarray:
    try:
        if hasattr(values, "iloc"):
            values = values.to_numpy(float, na_value=np.nan)
        result = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers ({error}).") from None
    if not gaps and (count := np.count_nonzero(np.isnan(result))):
        raise ValueError(f"{name} has NaN in {count} of its {result.size} places.")
    return result


def check_count(name: str, value: Any, most: int | None = None, other: str = "") -> int:
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not 1 <= int(value) <= (most or np.inf)
    ):
        span = f"from 1 to {most}" if most else "of at least 1"
        raise ValueError(f"{name} must be {other}a whole number {span}, not {value!r}.")
    return int(value)


def check_lengths(lengths: Any, rows: int) -> np.ndarray:
    if lengths is None:
        return np.array([rows])
    lengths = np.array([check_count("Each of lengths", length) for length in np.ravel(lengths)])
    if lengths.sum() != rows:
        raise ValueError(f"lengths add up to {lengths.sum()}, but X has {rows} rows.")
    return lengths


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level must be above 0 and below 1, such as 0.9, not {level!r}.")
    return float(level)


def common_shape(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(map(str, dict.fromkeys(filter(None, shapes))))
        raise ValueError(
            f"The shape of one argument does not broadcast: they are {listed}."
        ) from None


def _given_values(name: str, values: Any) -> np.ndarray:
    result = numbers(name, values, gaps=True)
    if np.isinf(result).any():
        raise ValueError(f"{name} must be finite, or NaN where it is not given.")
    return result


@dataclass(frozen=True, eq=False)
class Reader:
    """Turns what users write about a model's columns into working units."""

    columns: Sequence[Column]
    names: list[Any]  # empty if the model has none

    @classmethod
    def of(cls, model: Any) -> Reader:
        return cls(model._fitted().columns, list(getattr(model, "feature_names_in_", [])))

    def position(self, key: Any) -> int:
        if (found := find_position(key, self.names, len(self.columns))) is not None:
            return found
        choices = f"one of {', '.join(map(repr, self.names))}, or " if self.names else ""
        raise ValueError(
            f"The model has no column {key!r}. "
            f"Give {choices}a position from 0 to {len(self.columns) - 1}."
        )

    def label(self, column: int) -> str:
        return f"column {self.names[column] if self.names else column!r}"

    def _labelled(self, table: Any) -> dict[Any, Any]:
        """A table's columns, or a Series' values. A label that spells a name is that name."""
        labels = table.columns if hasattr(table, "columns") else table.index
        return {str(key) if str(key) in self.names else key: table[key] for key in labels}

    def by_position(self, name: str, mapping: Any) -> dict[int, Any]:
        if not hasattr(mapping, "items"):
            raise ValueError(f"{name} must be a mapping whose keys are columns, not {mapping!r}.")
        result: dict[int, Any] = {}
        mapping = self._labelled(mapping) if hasattr(mapping, "iloc") else mapping
        for key, value in mapping.items():
            if (column := self.position(key)) in result:
                raise ValueError(f"{name} has {self.label(column)} twice.")
            result[column] = value
        return result

    def _range(self, column: int, span: Any) -> list[np.ndarray]:
        name = f"The range of {self.label(column)}"
        if not isinstance(span, tuple | list) or len(span) != 2:
            raise ValueError(
                f"{name} must be (low, high), with None for an open end, not {span!r}."
            )
        low, high = (
            numbers(name, side * np.inf if end is None else end)
            for side, end in zip((-1, 1), span, strict=True)
        )
        common_shape(low.shape, high.shape)
        if ((low >= high) & np.isfinite(low) & np.isfinite(high)).any():
            raise ValueError(f"{name} is strict, so low must be below high, not {span!r}.")
        own = self.columns[column]
        low, high = own.cut(low, inclusive=True), own.cut(high, inclusive=False)
        if not own.coarse:  # so that a given value at the low end is outside
            low = np.where(np.isinf(low), low, np.nextafter(low, np.inf))
        return [np.where(low < high, low, np.inf), np.where(low < high, high, -np.inf)]

    def _condition(self, column: int, stated: Any) -> list[np.ndarray]:
        if isinstance(stated, tuple | list):
            low, high = self._range(column, stated)
            if (low > high).any():
                raise ValueError(
                    f"What is given cannot happen: {self.label(column)} takes no value strictly "
                    f"inside {stated!r}. To give a value itself, write it without a range. "
                    "If the column can pass the values seen, fit with `bounds` that say so."
                )
            return [low, high]
        values = _given_values(f"The given value of {self.label(column)}", stated)
        return [end.reshape(values.shape) for end in self.columns[column].cells(values.ravel())[:2]]

    def event(self, event: Any, given: Any, how: Any) -> tuple[Event, tuple[int, ...]]:
        """The event, with a query for each element of its arrays, and their common shape."""
        if how not in ("all", "any"):
            raise ValueError(f"how must be 'all' or 'any', not {how!r}.")
        ranges = {j: self._range(j, span) for j, span in self.by_position("event", event).items()}
        if not ranges:
            raise ValueError("event is empty. Give a range such as {0: (None, -3)}.")
        two_sided = sum(
            (np.isfinite(low) & np.isfinite(high)).any() for low, high in ranges.values()
        )
        if how == "any" and two_sided > _MOST_TWO_SIDED:
            raise ValueError(
                f"how='any' takes at most {_MOST_TWO_SIDED} ranges with two ends, not {two_sided}."
            )
        stated = self.by_position("given", {} if given is None else given)
        conditions = {j: self._condition(j, value) for j, value in stated.items()}
        shape = common_shape(*(low.shape for low, _ in (*ranges.values(), *conditions.values())))

        def flat(ends: list[np.ndarray]) -> np.ndarray:
            return np.array([np.broadcast_to(end, shape).ravel() for end in ends])

        box = np.tile([[[-np.inf]], [[np.inf]]], (1, len(self.columns), int(np.prod(shape))))
        for j, ends in conditions.items():
            box[:, j] = flat(ends)
        return Event({j: flat(ends) for j, ends in ranges.items()}, box, how == "all"), shape

    def corner(self, thresholds: Any, tails: Any) -> tuple[dict[int, Any], dict[int, Any]]:
        """The event on the second column and the condition on the first."""
        if isinstance(tails, str) or len(tails) != 2 or not {"lower", "upper"} >= set(tails):
            raise ValueError(f"tails must be a pair such as ('lower', 'upper'), not {tails!r}.")
        points = numbers("thresholds", thresholds)
        if points.ndim not in (1, 2) or points.shape[-1] != 2:
            raise ValueError(f"thresholds must be a pair of numbers (a, b), not {thresholds!r}.")
        first, second = (
            (None, end) if tail == "lower" else (end, None)
            for end, tail in zip(points.T.tolist(), tails, strict=True)
        )
        return {SECOND: second}, {FIRST: first}

    def _named(self, table: Any, column: Any) -> dict[Any, Any]:
        """A table's columns. Those that the model lacks are dropped, unless one may be a typo."""
        found = self._labelled(table)
        if not self.names and len(found) == len(self.columns):
            return dict(enumerate(found.values()))
        absent = {j for j, name in enumerate(self.names) if name not in found}
        if self.names and column is not None and absent <= {self.position(column)}:
            return {key: values for key, values in found.items() if key in self.names}
        return found

    def given_rows(
        self, given: Any, given_column: Any, column: Any
    ) -> tuple[int, np.ndarray, tuple[int, ...]]:
        """The column that is asked about, whole rows of what is given, and the shape they had."""
        width = len(self.columns)
        if hasattr(given, "columns"):
            given = self._named(given, column)
        elif column is not None and hasattr(given, "iloc"):  # one row, or else one named column
            name, is_row = str(given.name), all(str(key) in self.names for key in given.index)
            given = {name: given} if name in self.names and not is_row else self._labelled(given)
        stated: dict[int, Any] = {}
        if isinstance(given, Mapping):
            stated = self.by_position("given", given)
        elif given is not None and column is None:
            stated = {self.position(given_column): given}
        elif given is not None:
            table = numbers("given", given, gaps=True)
            if table.shape[-1:] != (width,):
                raise ValueError(
                    f"With column=, given must be a DataFrame, a mapping, or rows of all {width} "
                    f"columns, but its shape is {table.shape}."
                )
            stated = dict(enumerate(np.moveaxis(table, -1, 0)))
        others = [j for j in range(width) if j not in stated]
        if column is None and len(others) != 1:
            raise ValueError(
                f"Say which of the model's {width} columns to answer for, with column=."
            )
        target = others[0] if column is None else self.position(column)
        values = {j: _given_values(f"given {self.label(j)}", value) for j, value in stated.items()}
        shape = common_shape(*(value.shape for value in values.values()))
        rows = np.full((*shape, width), np.nan)
        for j, value in values.items():
            rows[..., j] = np.nan if j == target else value
        return target, rows.reshape(-1, width), shape
