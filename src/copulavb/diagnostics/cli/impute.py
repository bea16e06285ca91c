"""`copulavb impute`"""

from argparse import Namespace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from copulavb import load
from copulavb.diagnostics import wording
from copulavb.diagnostics.cli import inputs, progress
from copulavb.files.spreadsheet import write_csv
from copulavb.files.writing import check_outputs, whole


def run(arguments: Namespace) -> None:
    check_outputs([arguments.out], [arguments.model, arguments.data])
    model = load(arguments.model)
    rows = inputs.read_for(model, arguments)
    values = rows.table.values.copy()
    with progress.step("Filling the missing cells", rows.frame.size):
        values[rows.positions] = model.impute(rows.frame, lengths=rows.lengths)
    filled = np.isnan(rows.table.values) & ~np.isnan(values)
    cells = rows.table.cells
    for j, name in enumerate(rows.table.columns):
        text = pc.if_else(filled[:, j], pa.array(values[:, j]).cast(pa.string()), cells[name])
        cells = cells.set_column(cells.column_names.index(name), name, text)
    with whole(arguments.out) as (draft,):
        write_csv(cells, draft)
    count, gappy = int(filled.sum()), int(filled.any(axis=1).sum())
    done = f"Filled {wording.counted(count, 'cell')} in {wording.counted(gappy, 'row')}."
    print(*rows.notes, done, f"Wrote {arguments.out}.", sep="\n")
