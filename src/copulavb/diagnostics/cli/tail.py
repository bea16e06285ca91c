"""`copulavb tail`"""

from argparse import Namespace
from typing import Any

from copulavb.diagnostics.cli import tables
from copulavb.diagnostics.extremes import joint_extreme
from copulavb.diagnostics.rows import column_names
from copulavb.diagnostics.wording import BEYOND, counted, one_in, percent
from copulavb.estimator import CopulaVB


def run(arguments: Namespace) -> None:
    model = CopulaVB.load(arguments.model)
    thresholds, rows = (arguments.first, arguments.second), None
    if arguments.data:
        table = tables.read_for(model, arguments)
        rows = table.values[table.complete]
        for note in table.notes:
            print(note)
    found = joint_extreme(model, thresholds, arguments.tails, rows)
    first, second = (
        f"{name} is {BEYOND[tail]} {threshold:.15g}"
        for name, tail, threshold in zip(
            column_names(model), arguments.tails, thresholds, strict=True
        )
    )
    print(f"{first} and {second}:")
    print(f"  model     {one_in(found['joint'])}")
    if rows is not None:
        both = found["rows_both"]
        frequency = f"{one_in(both / len(rows))} ({both:,} of {len(rows):,})"
        print(f"  observed  {frequency if both else 'never in ' + counted(len(rows), 'row')}")
    print(f"When {first}, the chance that {second}:")
    print(f"  model     {_chance(found, 'model')}")
    if rows is not None and found["rows_given"]:
        print(f"  observed  {_chance(found, 'observed')}, {both:,} of {found['rows_given']:,}")


def _chance(found: dict[str, Any], name: str) -> str:
    centre, low, high = (percent(found[name + end]) for end in ("", "_low", "_high"))
    return f"{centre} (90% interval {low} to {high})"
