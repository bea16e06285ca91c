"""`copulavb fit`"""

from argparse import Namespace
from typing import Any

import copulavb
from copulavb.diagnostics import wording
from copulavb.diagnostics.cli import inputs, outputs, progress
from copulavb.diagnostics.recurrence import run_lengths
from copulavb.files.header import find_column
from copulavb.files.writing import check_outputs, whole
lazy from copulavb.diagnostics import cluster_traits
lazy from copulavb.inference.serial import is_series

_OUTPUTS = ("labels.csv", "model.json", "report.html")


def run(arguments: Namespace) -> None:
    paths = [arguments.out / name for name in _OUTPUTS[: 2 if arguments.no_report else 3]]
    check_outputs(paths, [arguments.data])
    if arguments.no_report and (stale := arguments.out / _OUTPUTS[2]).exists():
        raise ValueError(f"{stale} would describe an older fit; remove it, or drop --no-report")
    if arguments.time and arguments.weight:
        raise ValueError("the rows of a series cannot be weighted; drop --time or --weight")
    rows = inputs.read(arguments, arguments.columns)
    names = rows.table.columns
    target = find_column(names, arguments.target) if arguments.target else None
    pair = arguments.pair and tuple(find_column(names, name) for name in arguments.pair)
    print(
        *rows.notes,
        f"Fitting {wording.listed([repr(name) for name in names])}.",
        sep="\n",
        flush=True,
    )

    model = _fitted(rows, arguments)
    model.metadata_ = {"reading": rows.options, "target": target, **_recurrence(rows)}
    with whole(*paths) as drafts:
        labels, flagged = outputs.label(model, rows, target, drafts[0], arguments)
        model.save(drafts[1])
        if not arguments.no_report:
            corner = arguments.corner and tuple(arguments.corner)
            outputs.report(
                model, rows, labels, drafts[2], arguments, target=target, pair=pair, corner=corner
            )
    print(*_summary(model, rows, labels), *flagged, sep="\n")
    print(f"Wrote {', '.join(path.name for path in paths)} to {arguments.out}.")


def _fitted(rows: inputs.Rows, arguments: Namespace) -> Any:
    bounds = {
        find_column(rows.table.columns, name): ends for name, ends in arguments.bounds.items()
    }
    # The estimators take seconds to load, so the file is checked first.
    model = (copulavb.CopulaHMM if rows.timeline else copulavb.CopulaVB)(
        arguments.clusters,
        max_components=arguments.max_clusters,
        marginals=arguments.marginals,
        copulas=arguments.copulas or "auto",
        bounds=bounds or "auto",
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        verbose=int(progress.is_shown(rows.frame.size)),
    )
    if arguments.max_iter:
        model.set_params(max_iter=arguments.max_iter)
    extra = {"lengths": rows.lengths} if rows.timeline else {"sample_weight": rows.weights}
    try:
        return model.fit(rows.frame, **extra).set_params(verbose=0)
    except ValueError as error:
        raise ValueError(f"cannot fit {arguments.data}: {error}") from None


def _recurrence(rows: inputs.Rows) -> dict[str, Any]:
    """What return periods need to know of the rows, so that they need no file."""
    runs = [
        {"above": run_lengths(column, rows.lengths), "below": run_lengths(-column, rows.lengths)}
        for column in (rows.frame.to_numpy().T if rows.weights is None else ())
    ]
    return {"rows_per_year": rows.timeline and rows.timeline.rows_per_year, "runs": runs}


def _summary(model: Any, rows: inputs.Rows, labels: Any) -> list[str]:
    found = wording.counted(model.n_components_, "regime" if rows.timeline else "cluster")
    lines = [f"Found {found} in {wording.counted(len(rows.frame), 'row')}."]
    width = len(rows.table.columns)
    traits = cluster_traits(model, rows.frame, labels) if width > 2 else {}
    for k, cluster in model.summary().to_dict("index").items():
        parts = [f"{wording.percent(cluster['weight'])} of rows"]
        if rows.timeline and model.n_components_ > 1:
            parts.append(
                f"lasting {wording.number(1 / (1 - model.transmat_[k, k]))} rows on average"
            )
        parts += [traits[k]] if traits.get(k) else _shape(cluster, width)
        lines.append(f"  {k}: {', '.join(parts)}")
    lines += filter(None, [wording.unsettled(model)])
    if not rows.timeline and rows.weights is None and is_series(rows.frame):
        lines.append(
            "Rows resemble the rows before them, as in a series. To fit regimes that persist, "
            "name the column of dates with --time."
        )
    return lines


def _shape(cluster: dict[str, Any], width: int) -> list[str]:
    centre = (
        wording.number(cluster[f"median_{j}"], cluster[f"high_{j}"] - cluster[f"low_{j}"])
        for j in range(1, width + 1)
    )
    parts = [f"around ({'; '.join(centre)})"]
    if width == 2:
        tau = "tau {tau:z.2f} ({tau_low:z.2f} to {tau_high:z.2f})".format(**cluster)
        parts += [tau, wording.copula_name(cluster)]
    return parts
