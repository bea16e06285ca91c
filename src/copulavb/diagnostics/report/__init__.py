"""One self-contained page that explains a fit, or what a model makes of new rows."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from copulavb import __version__
from copulavb.defaults import ANOMALY_RATE, REVIEW_BELOW, SETTLED
from copulavb.diagnostics import wording
from copulavb.diagnostics.fit import MISFIT
from copulavb.diagnostics.plots.drawing import cluster_colour
from copulavb.diagnostics.report.figures import Figures
from copulavb.diagnostics.report.findings import Findings
from copulavb.diagnostics.rows import Column, Lengths, Model
from copulavb.files.writing import whole


def write_report(
    model: Model,
    X: Any,
    path: str | PathLike[str],
    source: str = "",
    notes: Sequence[str] = (),
    review_below: float = REVIEW_BELOW,
    *,
    labels: pd.DataFrame | None = None,
    anomaly_rate: float = ANOMALY_RATE,
    target: Column | None = None,
    times: Any = None,
    lengths: Lengths = None,
    sample_weight: Any = None,
    others: Any = None,
    pair: Sequence[Column] | None = None,
    corner: Sequence[str] | None = None,
    new_rows: bool = False,
) -> None:
    """Write the report on `model` and the rows it was fitted to, or with `new_rows`, on others.

    `source` names the data under the title, and `notes` are listed below it. `labels` are those
    of `label_rows`, if they are at hand. The clusters are also profiled on the `others` columns.
    `pair` and `corner` choose the joint extreme that the page leads with.
    """
    found = Findings(
        model,
        X,
        given_labels=labels,
        review_below=review_below,
        anomaly_rate=anomaly_rate,
        target=target,
        given_times=times,
        lengths=lengths,
        sample_weight=sample_weight,
        others=others,
        given_pair=pair,
        corner=corner,
        new_rows=new_rows,
    )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # it takes longer than it saves on one page
    )
    environment.filters |= {name: f for name, f in vars(wording).items() if callable(f)}
    environment.filters["colour"] = cluster_colour
    environment.globals |= {
        "found": found,
        "figures": Figures(found),
        "model": model,
        "names": found.names,
        "noun": wording.group(model),
        "BEYOND": wording.BEYOND,
        "MISFIT": MISFIT,
        "SETTLED": SETTLED,
    }
    template = environment.get_template("new_rows.html" if new_rows else "fit.html")
    page = template.render(source=source, notes=notes, version=__version__)
    with whole(Path(path)) as (draft,):
        draft.write_text(page, encoding="utf-8", errors="replace")
