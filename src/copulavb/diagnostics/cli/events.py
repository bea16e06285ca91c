"""An event on named columns: its chance, its count in a file, and its return period, in words."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from copulavb.diagnostics import recurrence
from copulavb.diagnostics.cli.inputs import Rows, model_column
from copulavb.diagnostics.counts import LEVEL, observed_share
from copulavb.diagnostics.rows import is_chain
from copulavb.diagnostics.wording import counted, number, one_in, percent


@dataclass(frozen=True)
class Event:
    """Ranges or values by column, as the model's `probability` takes them."""

    terms: dict[Any, Any]
    how: str = "all"

    @classmethod
    def of(
        cls,
        model: Any,
        above: Mapping[str, float],
        below: Mapping[str, float],
        at: Mapping[str, float] = {},
        how: str = "all",
    ) -> Event:
        lows, highs, values = (
            {model_column(model, name): value for name, value in side.items()}
            for side in (above, below, at)
        )
        ranges = {column: (lows.get(column), highs.get(column)) for column in lows | highs}
        for column in ranges:
            if column in values or lows.get(column, -np.inf) >= highs.get(column, np.inf):
                raise ValueError(f"what is asked of {column!r} does not make one range or value")
        return cls(ranges | values, how)

    def __str__(self) -> str:
        def phrase(column: Any, term: Any) -> str:
            name = column if isinstance(column, str) else f"column {column + 1}"
            if not isinstance(term, tuple):
                return f"{name} is {term:.15g}"
            ends = zip(("above", "below"), term, strict=True)
            return f"{name} is " + " but ".join(f"{s} {x:.15g}" for s, x in ends if x is not None)

        return (" and " if self.how == "all" else " or ").join(
            phrase(*t) for t in self.terms.items()
        )

    def hits(self, rows: Rows) -> np.ndarray:
        found = []
        for column, term in self.terms.items():
            values = rows.frame[column].to_numpy()
            if isinstance(term, tuple):
                low, high = np.array(term, dtype=float)  # An open end is NaN, and excludes nothing.
                found.append(~(np.isnan(values) | (values <= low) | (values >= high)))
            else:
                found.append(values == term)
        return np.all(found, axis=0) if self.how == "all" else np.any(found, axis=0)

    def known(self, rows: Rows) -> np.ndarray:
        return rows.frame[list(self.terms)].notna().all(axis=1).to_numpy()


def describe(model: Any, event: Event, rows: Rows | None, arguments: Namespace) -> Iterator[str]:
    """How often the event happens: by the model, in the rows, and in years."""
    chance, low, high = _chance(model, event)
    yield f"{event}:"
    spread = f"{one_in(chance)} (90% interval {one_in(low)} to {one_in(high)})"
    yield f"  model     {spread if chance else 'never: that is past the bounds of the data'}"
    if rows:
        both, among = _counts(event, None, rows)
        frequency = f"{one_in(both / among)} ({both:,.10g} of {among:,.10g})" if both else None
        yield f"  observed  {frequency or f'never in {among:,.10g} rows'}"
        if is_chain(model):
            ahead = model.forecast(rows.latest).probability(event.terms, how=event.how)
            yield f"  next row  {percent(ahead)}"
    dated = rows and rows.timeline and rows.timeline.rows_per_year
    if chance and (rate := arguments.per_year or model.metadata_.get("rows_per_year") or dated):
        length, basis = _run_length(model, event, chance, rows)
        periods = [recurrence.return_period(p, rate, length) for p in (chance, high, low)]
        days = f", or {_rounded(365.25 * periods[0])} days" if periods[0] < 0.5 else ""
        years = "{} years (90% interval {} to {})".format(*map(_rounded, periods))
        yield f"  return period  {years}{days}"
        yield f"    at {number(rate)} rows a year, {basis}"


def describe_given(model: Any, event: Event, given: Event, rows: Rows | None) -> Iterator[str]:
    """The event's chance among the rows that are as `given`: by the model, and in the rows."""
    chances = _chance(model, event, given.terms)
    yield f"When {given}, the chance that {event}:"
    yield f"  model     {_percents(*chances)}"
    if rows:
        both, among = _counts(event, given, rows)
        if not among:
            yield "  observed  no such row"
        elif rows.weights is not None:
            yield f"  observed  {percent(both / among)}, {both:,.10g} of {among:,.10g}"
        else:
            trials = given.hits(rows) & event.known(rows)
            shares = observed_share(event.hits(rows) & trials, trials)
            yield f"  observed  {_percents(*shares)}, {both:,.10g} of {among:,.10g}"


def _chance(model: Any, event: Event, given: Any = None) -> tuple[float, float, float]:
    ends = model.probability_interval(event.terms, given, event.how, LEVEL)
    return model.probability(event.terms, given, event.how), *ends


def _counts(event: Event, given: Event | None, rows: Rows) -> tuple[float, float]:
    """The rows in the event, and those that could have been: a missing cell settles nothing."""
    trials = event.known(rows) & (given.hits(rows) if given else True)
    weights = trials * (1 if rows.weights is None else rows.weights)
    return float(weights[event.hits(rows)].sum()), float(weights.sum())


def _run_length(model: Any, event: Event, chance: float, rows: Rows | None) -> tuple[float, str]:
    """How many successive rows one occurrence takes up, and how that is known."""
    if rows and rows.weights is None:
        hits = event.hits(rows)
        if (runs := recurrence.count_runs(hits, rows.lengths)) >= recurrence.FEWEST_RUNS:
            length = hits.sum() / runs
            return length, f"in runs of {length:.2f} rows, as in the file's {counted(runs, 'run')}"
    names = getattr(model, "feature_names_in_", range(model.n_features_in_))
    known = [
        sides[side]
        for column, sides in zip(names, model.metadata_.get("runs", ()), strict=False)
        for side, end in zip(("above", "below"), event.terms.get(column, ()), strict=False)
        if end is not None
    ]
    if length := recurrence.run_length_at(chance, known):
        return length, f"in runs of about {length:.1f} rows, as these columns' extremes came"
    return 1, "each counted apart, as nothing is known of runs"


def _percents(centre: float, low: float, high: float) -> str:
    return f"{percent(centre)} (90% interval {percent(low)} to {percent(high)})"


def _rounded(period: float) -> str:
    return f"{float(f'{period:.2g}'):,.10g}" if period < 1e9 else "over a billion"
