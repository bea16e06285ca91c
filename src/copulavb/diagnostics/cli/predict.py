"""`copulavb predict`"""

from argparse import Namespace

from copulavb import load
from copulavb.diagnostics import drift, wording
from copulavb.diagnostics.cli import inputs, outputs
from copulavb.files.writing import check_outputs, whole


def run(arguments: Namespace) -> None:
    paths = [arguments.out, *filter(None, [arguments.report])]
    check_outputs(paths, [arguments.model, arguments.data])
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("--out and --report name the same file")
    model = load(arguments.model)
    target = model.metadata_.get("target") if arguments.target is None else arguments.target
    target = inputs.model_column(model, target) if target else None
    rows = inputs.read_for(model, arguments)
    with whole(*paths) as drafts:
        labels, flagged = outputs.label(model, rows, target, drafts[0], arguments)
        drifted = drift(model, rows.frame, labels, arguments.anomaly_rate)
        if arguments.report:
            outputs.report(model, rows, labels, drafts[1], arguments, target=target, new_rows=True)
    print(*rows.notes, f"Labelled {wording.counted(len(labels), 'row')}.", *flagged, sep="\n")
    if drifted.drifted or not drifted.rows:
        print(wording.drift(drifted))
    print(f"Wrote {' and '.join(map(str, paths))}.")
