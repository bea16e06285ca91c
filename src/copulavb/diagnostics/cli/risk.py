"""`copulavb risk`"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from copulavb import load, risk
from copulavb.diagnostics.cli import inputs, outputs, progress
from copulavb.diagnostics.rows import column_names, is_chain
from copulavb.diagnostics.wording import counted, number, percent
from copulavb.files.header import find_column
from copulavb.files.writing import check_outputs, whole

_SIGNIFICANT = 0.05


def run(arguments: Namespace) -> None:
    if arguments.out and not arguments.data:
        raise ValueError("--out writes a row for each row of a file; name that with --data")
    if arguments.out:
        check_outputs([arguments.out], [arguments.model, arguments.data])
    model, level = load(arguments.model), arguments.level
    names = column_names(model)
    held = {find_column(names, name): weight for name, weight in arguments.hold.items()}
    held = held or dict.fromkeys(names, 1 / len(names))
    weights = [held.get(name, 0.0) for name in names]
    rows = inputs.read_for(model, arguments) if arguments.data else None

    holdings = ", ".join(f"{weight:.4g} of {name}" for name, weight in held.items())
    lines = [
        *(rows.notes if rows else ()),
        f"The loss in one row on {holdings}, at {100 * level:g}%:",
    ]
    lines.append(_measures("in the long run" if is_chain(model) else "", model, weights, level))
    if rows:
        with progress.step("Backtesting", rows.frame.size):
            test = risk.backtest(model, weights, rows.frame, level, rows.lengths)
        if is_chain(model):
            lines.append(_measures("in the next row", model.forecast(rows.latest), weights, level))
        lines += _verdict(test)
        if arguments.out:
            added = {"loss": test.losses, "value_at_risk": test.value_at_risk}
            added["expected_shortfall"] = risk.expected_shortfall(
                model, weights, level, rows.frame, rows.lengths
            )
            added["breach"] = pd.array(test.breached, dtype="boolean")
            added["breach"][np.isnan(test.losses)] = pd.NA
            with whole(arguments.out) as (draft,):
                lines += outputs.write_beside(rows, pd.DataFrame(added), draft)
            lines.append(f"Wrote {arguments.out}.")
    print(*lines, sep="\n")


def _measures(when: str, model: Any, weights: list[float], level: float) -> str:
    at_risk = number(risk.value_at_risk(model, weights, level))
    shortfall = number(risk.expected_shortfall(model, weights, level))
    return f"  value-at-risk {at_risk}, expected shortfall {shortfall} {when}".rstrip()


def _verdict(test: Any) -> Iterator[str]:
    yield (
        f"Backtest: the loss passed its value-at-risk in {test.breaches:,} of "
        f"{counted(test.rows, 'row')} ({percent(test.rate)}); {test.expected:,.1f} were expected."
    )
    count = "too many" if test.breaches > test.expected else "too few"
    count = count if test.kupiec_p < _SIGNIFICANT else "within chance"
    yield f"  That is {count} (Kupiec, p = {test.kupiec_p:.2g})."
    runs = "depend on" if test.christoffersen_p < _SIGNIFICANT else "show no link to"
    yield f"  Breaches {runs} the row before (Christoffersen, p = {test.christoffersen_p:.2g})."
