"""One self-contained page that explains a fit."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from copulavb import __version__
from copulavb.diagnostics import wording
from copulavb.diagnostics.defaults import REVIEW_BELOW
from copulavb.diagnostics.plots import cluster_colour
from copulavb.diagnostics.report.figures import draw_figures
from copulavb.diagnostics.report.findings import gather_findings
from copulavb.diagnostics.rows import column_names, model_rows
from copulavb.files.writing import whole

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB


def write_report(
    model: "CopulaVB",
    X: Any,
    path: str | PathLike[str],
    source: str = "",
    notes: Sequence[str] = (),
    review_below: float = REVIEW_BELOW,
) -> None:
    """Write the report on `model` and the rows it was fitted to.

    `source` names the data under the title, and `notes` are listed below it.
    """
    rows = model_rows(model, X)
    findings = gather_findings(model, rows, review_below)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("copulavb.diagnostics.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for phrase in ("number", "percent", "one_in", "counted", "copula_name", "dependence"):
        environment.filters[phrase] = getattr(wording, phrase)
    environment.filters |= {"corner_name": wording.corner_name, "colour": cluster_colour}
    page = environment.get_template("report.html").render(
        vars(findings),
        model=model,
        names=column_names(model),
        n_rows=len(rows),
        figures=draw_figures(model, rows, findings),
        beyond=wording.BEYOND,
        sides=wording.SIDES,
        source=source,
        notes=notes,
        review_below=review_below,
        version=__version__,
    )
    with whole(Path(path)) as (draft,):
        draft.write_text(page, encoding="utf-8", errors="replace")
