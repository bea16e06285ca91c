"""`copulavb fit`"""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from copulavb.diagnostics import wording
from copulavb.diagnostics.cli import tables
from copulavb.files.writing import check_outputs, whole

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

_OUTPUTS = ("labels.csv", "model.json", "report.html")
_LONG = 50_000  # rows from which progress is shown in a log too, not just on a terminal


def run(arguments: Namespace) -> None:
    outputs = [arguments.out / name for name in _OUTPUTS[: 2 if arguments.no_report else 3]]
    check_outputs(outputs, [arguments.data])
    if arguments.no_report and (stale := arguments.out / _OUTPUTS[2]).exists():
        raise ValueError(f"{stale} would describe an older fit; remove it, or drop --no-report")
    table = tables.read(arguments)
    rows = table.frame()
    verbose = sys.stderr.isatty() or len(rows) >= _LONG

    from copulavb.estimator import CopulaVB  # seconds to load, so the file is checked first

    model = CopulaVB(
        arguments.clusters,
        max_components=arguments.max_clusters,
        marginals=arguments.marginals,
        copulas=arguments.copulas or "auto",
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        verbose=int(verbose),
    )
    if arguments.max_iter:
        model.set_params(max_iter=arguments.max_iter)
    try:
        model.fit(rows).set_params(verbose=0)
    except ValueError as error:
        raise ValueError(f"cannot fit {arguments.data}: {error}") from None

    def announce(step: str) -> None:
        if verbose:
            print(f"{step}...", file=sys.stderr)

    with whole(*outputs) as drafts:
        announce("Labelling the rows")
        flagged = tables.write_labels(model, table, drafts[0], arguments)
        model.save(drafts[1])
        if not arguments.no_report:
            announce("Checking the fit, for the report")
            from copulavb.report import write_report

            write_report(
                model, rows, drafts[2], arguments.data.name, table.notes, arguments.review_below
            )
    print(*table.notes, *_summary(model, table.columns, len(rows)), *flagged, sep="\n")
    print(f"Wrote {', '.join(path.name for path in outputs)} to {arguments.out}.")


def _summary(model: "CopulaVB", names: tuple[str, str], rows: int) -> list[str]:
    summary = model.summary()
    clusters = summary[summary["weight"] > 0].to_dict("index")
    found = wording.counted(len(clusters), "cluster")
    lines = [f"Found {found} in {rows:,} rows of {names[0]!r} and {names[1]!r}."]
    if len(clusters) < len(summary):
        lines[0] += f" The data does not support all {len(summary)}."
    for k, cluster in clusters.items():
        centre = (
            wording.number(cluster[f"median_{j}"], cluster[f"high_{j}"] - cluster[f"low_{j}"])
            for j in (1, 2)
        )
        lines.append(
            f"  {k}: {wording.percent(cluster['weight'])} of rows, around ({'; '.join(centre)}), "
            f"tau {cluster['tau']:z.2f} ({cluster['tau_low']:z.2f} to {cluster['tau_high']:z.2f}), "
            f"{wording.copula_name(cluster)}"
        )
    return lines
