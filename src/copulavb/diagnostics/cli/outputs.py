"""What the commands write: tables with columns added, lines on them, and reports."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from copulavb.diagnostics import wording
from copulavb.diagnostics.cli.inputs import Rows
from copulavb.diagnostics.cli.progress import announce, step
from copulavb.files.spreadsheet import write_csv
lazy from copulavb.diagnostics import episodes, label_rows
lazy from copulavb.diagnostics.rows import is_chain
lazy from copulavb.report import write_report

_EPISODES = 5


def write_beside(rows: Rows, added: pd.DataFrame, path: Path) -> list[str]:
    """Write the file's rows in its own order with columns added, and say which were renamed."""
    output, lines = rows.table.cells, []
    for name in added.columns.intersection(output.column_names):
        other = name
        while other in output.column_names:
            other = f"input_{other}"
        output = output.rename_columns({name: other})
        lines.append(f"The file's own column {name!r} is kept as {other!r}.")
    places = np.full(len(output), -1)
    places[rows.positions] = np.arange(len(added))
    for name, column in added.items():
        cells = pa.array(column).take(pa.array(places, mask=places < 0))
        output = output.append_column(
            name, cells if column.dtype.kind in "bif" else cells.cast(pa.string())
        )
    announce("Writing the rows", rows.frame.size)
    write_csv(output, path)
    return lines


def label(
    model: Any, rows: Rows, target: Any, path: Path, arguments: Namespace
) -> tuple[pd.DataFrame, list[str]]:
    """Write every row with its labels. Returns those, and lines that sum them up."""
    settings = arguments.review_below, arguments.anomaly_rate, target, rows.lengths
    with step("Labelling the rows", rows.frame.size):
        labels = label_rows(model, rows.frame, *settings)
    judged = "" if target is None else f" in {target!r}, given the other columns"
    lines = [
        f"Flagged {wording.counted(labels['anomaly'].sum(), 'row')} as anomalous{judged}, and "
        f"{labels['review'].sum():,} for review (confidence under {arguments.review_below:g})."
    ]
    if (rows.timeline or is_chain(model)) and len(
        found := episodes(labels, rows.times, rows.lengths)
    ):
        shown = found.nlargest(_EPISODES, "flagged").sort_index()
        most = "; those with most flags" * (len(found) > len(shown))
        lines.append(f"The anomalies make {wording.counted(len(found), 'episode')}{most}:")
        lines += [f"  {wording.episode(episode)}" for _, episode in shown.iterrows()]
    if is_chain(model):
        last = labels.iloc[-1]
        lines.append(
            f"The last row is in regime {last['cluster']} ({wording.percent(last['confidence'])})."
        )
    return labels, lines + write_beside(rows, labels, path)


def report(
    model: Any, rows: Rows, labels: pd.DataFrame, path: Path, arguments: Namespace, **options: Any
) -> None:
    table = rows.table
    roles = (*table.columns, rows.timeline and rows.timeline.column)
    others = table.cells.select([name for name in table.cells.column_names if name not in roles])
    with step("Checking the fit, for the report", rows.frame.size):
        write_report(
            model,
            rows.frame,
            path,
            arguments.data.name,
            rows.notes,
            arguments.review_below,
            labels=labels,
            anomaly_rate=arguments.anomaly_rate,
            times=rows.times,
            lengths=rows.lengths,
            sample_weight=rows.weights,
            others=others.take(rows.positions).to_pandas().set_index(rows.frame.index)
            if others.num_columns
            else None,
            **options,
        )
