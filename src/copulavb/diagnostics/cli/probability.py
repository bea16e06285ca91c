"""`copulavb probability`"""

from argparse import Namespace

from copulavb import load
from copulavb.diagnostics.cli import inputs
from copulavb.diagnostics.cli.events import Event, describe, describe_given


def run(arguments: Namespace) -> None:
    if not (arguments.above or arguments.below):
        raise ValueError("state the event, as in --above rain 50 or --below price 10")
    model = load(arguments.model)
    event = Event.of(model, arguments.above, arguments.below, how="any" if arguments.any else "all")
    given = Event.of(model, arguments.given_above, arguments.given_below, arguments.given)
    if given.terms and arguments.per_year:
        raise ValueError("a chance among some rows has no return period; drop --per-year")
    rows = inputs.read_for(model, arguments) if arguments.data else None
    lines = (
        describe_given(model, event, given, rows)
        if given.terms
        else describe(model, event, rows, arguments)
    )
    print(*(rows.notes if rows else ()), *lines, sep="\n")
