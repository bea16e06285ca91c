"""The commands' input table, and the labelled table that they write."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from copulavb.diagnostics import wording
from copulavb.diagnostics.cli.arguments import DECIMAL_MARKS
from copulavb.files.reading import Table, read_table
from copulavb.files.spreadsheet import write_csv

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB


def read(arguments: Namespace, columns: Sequence[str] | None = None) -> Table:
    """The command's data file; `columns` are wanted unless the user names others."""
    return read_table(
        arguments.data,
        arguments.columns or columns,
        arguments.encoding,
        sheet=arguments.sheet,
        decimal=DECIMAL_MARKS.get(arguments.decimal),
        missing=arguments.missing,
    )


def read_for(model: "CopulaVB", arguments: Namespace) -> Table:
    """The data file, with its two columns in the model's order."""
    names = list(getattr(model, "feature_names_in_", ()))
    if arguments.columns and arguments.columns == names[::-1]:
        raise ValueError(
            f"--columns swaps the model's columns, which are {names[0]!r} and then {names[1]!r}; "
            "leave it out to match them by name"
        )
    return read(arguments, names or None)


def write_labels(model: "CopulaVB", table: Table, path: Path, arguments: Namespace) -> list[str]:
    """Write every row and column of the table with its labels, and return lines that sum up."""
    from copulavb.diagnostics.labelling import label_rows  # a bad file is refused before this loads

    complete = table.complete
    labels = label_rows(
        model, table.values[complete], arguments.review_below, arguments.anomaly_rate
    )
    lines = [
        f"Flagged {wording.counted(labels['anomaly'].sum(), 'row')} as anomalous, and "
        f"{labels['review'].sum():,} for review (confidence under {arguments.review_below:g})."
    ]
    names = table.cells.column_names
    for name in set(names) & set(labels):
        other = name
        while other in names:
            other = f"input_{other}"
        names[names.index(name)] = other
        lines.append(f"The file's own column {name!r} is kept as {other!r}.")
    output = table.cells.rename_columns(names)
    places = pa.array(np.cumsum(complete) - 1, mask=~complete)
    for name, column in labels.items():
        output = output.append_column(name, pa.array(column).take(places))
    write_csv(output, path)
    return [lines[0], *sorted(lines[1:])]
