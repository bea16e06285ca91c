"""`copulavb sample`"""

from argparse import Namespace

import pyarrow as pa

from copulavb import load
from copulavb.diagnostics import wording
from copulavb.diagnostics.cli import progress
from copulavb.diagnostics.rows import column_names
from copulavb.files.header import distinct_names
from copulavb.files.sources import MAX_ROWS
from copulavb.files.spreadsheet import write_csv
from copulavb.files.writing import check_outputs, whole


def run(arguments: Namespace) -> None:
    if arguments.rows > MAX_ROWS:
        raise ValueError(f"the limit is {MAX_ROWS:,} rows; draw more with another --seed")
    check_outputs([arguments.out], [arguments.model])
    model = load(arguments.model)
    names = [*column_names(model), "cluster"]
    with progress.step("Drawing rows", arguments.rows * model.n_features_in_):
        rows, clusters = model.sample(arguments.rows, random_state=arguments.seed)
    progress.announce("Writing the rows", rows.size)
    with whole(arguments.out) as (draft,):
        write_csv(pa.table([*rows.T, clusters], names=distinct_names(names, len(names))), draft)
    print(f"Wrote {wording.counted(arguments.rows, 'row')} to {arguments.out}.")
