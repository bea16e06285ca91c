"""`copulavb tail`"""

from argparse import Namespace

from copulavb import load
from copulavb.diagnostics.cli import inputs
from copulavb.diagnostics.cli.events import Event, describe, describe_given


def run(arguments: Namespace) -> None:
    model = load(arguments.model)
    if model.n_features_in_ != 2:
        raise ValueError(
            "`tail` is for a model of two columns; name them to `copulavb probability`"
        )
    thresholds = (arguments.first, arguments.second)
    first, second = (
        {column: (None, threshold) if tail == "lower" else (threshold, None)}
        for column, threshold, tail in zip(
            getattr(model, "feature_names_in_", (0, 1)), thresholds, arguments.tails, strict=True
        )
    )
    rows = inputs.read_for(model, arguments) if arguments.data else None
    joint = describe(model, Event(first | second), rows, arguments)
    given = describe_given(model, Event(second), Event(first), rows)
    print(*(rows.notes if rows else ()), *joint, *given, sep="\n")
