"""`copulavb predict`"""

from argparse import Namespace

from copulavb.diagnostics import wording
from copulavb.diagnostics.cli import tables
from copulavb.estimator import CopulaVB
from copulavb.files.writing import check_outputs, whole


def run(arguments: Namespace) -> None:
    check_outputs([arguments.out], [arguments.model, arguments.data])
    model = CopulaVB.load(arguments.model)
    table = tables.read_for(model, arguments)
    with whole(arguments.out) as (draft,):
        flagged = tables.write_labels(model, table, draft, arguments)
    first, second = table.columns
    labelled = (
        f"Labelled {wording.counted(table.complete.sum(), 'row')} by {first!r} and {second!r}."
    )
    print(*table.notes, labelled, *flagged, f"Wrote {arguments.out}.", sep="\n")
