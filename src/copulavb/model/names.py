"""Which column a user means. A model keeps its names as text, so the label 7 is the name "7"."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any


class Position(int):
    """A column's place, which no name that is a number can be mistaken for."""


FIRST, SECOND = Position(0), Position(1)


def names_of(X: Any) -> list[str]:
    """A table's labels as text; none for an array, or if they do not tell the columns apart."""
    names = [str(label) for label in getattr(X, "columns", ())]
    return names if len(set(names)) == len(names) else []


def find_position(key: Any, names: Sequence[str], width: int) -> Position | None:
    """The column with this name or at this position, if there is one."""
    if isinstance(key, Position):
        return key if key < width else None
    placed = Position(key) if isinstance(key, Integral) and key in range(width) else None
    named = Position(names.index(str(key))) if str(key) in names else None
    if placed is not None and named is not None and placed != named:
        raise ValueError(
            f"{key} is the name of one column and the position of another. Write names as text: "
            f"'{key}' for the one, or {names[placed]!r} for the other."
        )
    return placed if named is None else named


def labels_for(X: Any, names: Sequence[str]) -> list[Any]:
    """The table's own label for each name."""
    labels = {str(label): label for label in X.columns}
    if absent := [name for name in names if name not in labels]:
        raise ValueError(f"X has no column {absent[0]!r}, which the model was fitted to.")
    return [labels[name] for name in names]


def in_model_order(model: Any, X: Any) -> Any:
    """The model's columns of X, if both have names; otherwise X as it is."""
    names = list(getattr(model, "feature_names_in_", ()))
    return X[labels_for(X, names)] if names and hasattr(X, "columns") else X
