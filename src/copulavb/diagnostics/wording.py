"""Numbers and findings in plain words, for the report and the command line."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from copulavb.defaults import SETTLED

SIDES = {"lower": "low", "upper": "high"}
BEYOND = {"lower": "below", "upper": "above"}
_NOTABLE_TAIL = 0.1
_MOST_NAMED = 3


def number(value: float, spread: float | None = None) -> str:
    """Three significant digits of the value, or of `spread` if that needs more."""
    if value == 0:
        return "0"
    size = min(abs(value), spread or math.inf)
    if spread and abs(value) < spread:
        size = spread
    decimals = 2 - math.floor(math.log10(size))
    if decimals > 7 or abs(value) >= 1e12:
        extra = math.floor(math.log10(max(abs(value) / size, 1)))
        return f"{value:.{3 + extra}g}"
    return f"{value:z,.{max(decimals, 0)}f}"


def threshold(value: float, spread: float) -> str:
    """A cut between values, which never prints as 0 unless it is."""
    return number(value, min(abs(value), spread))


def percent(share: float) -> str:
    if math.isnan(share):
        return "n/a"
    if 0 < share < 0.0001:
        return "under 0.01%"
    if 0.999 < share < 1:
        return "over 99.9%"
    decimals = 2 if 0 < share < 0.001 else 1 if 0 < share < 0.0995 or 0.995 <= share < 1 else 0
    return f"{100 * share:.{decimals}f}%"


def one_in(share: float) -> str:
    """A share of rows as a frequency, to two significant digits."""
    if share < 1e-9:
        return "under 1 row in a billion"
    if share > 0.2:
        return f"{percent(share)} of rows"
    return f"1 row in {float(f'{1 / share:.2g}'):,.0f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[Any], most: int | None = None) -> str:
    words = [str(name) for name in names]
    if most and len(words) > most + 1:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def commonest(counts: Any) -> str:
    """The leading values in a Series of counts, with their shares."""
    shares = (counts / counts.sum()).nlargest(_MOST_NAMED)
    notable = shares[shares >= min(0.1, shares.max())]
    return ", ".join(f"{value} {percent(share)}" for value, share in notable.items())


def moment(time: Any) -> str:
    """A row's time, without the parts that are zero; or else its number."""
    if hasattr(time, "isoformat"):
        return str(time).removesuffix(" 00:00:00").removesuffix(":00")
    return str(time) if isinstance(time, str) else f"row {time}"


def copula_name(link: Mapping[str, Any]) -> str:
    """The copula in a row of `dependence()`."""
    if link["copula"] == "implied":
        return "through other columns"
    if link["copula"] == "student":
        return f"Student t, {link['df']:.1f} df"
    turned = f", turned {link['rotation']:.0f}°" if link["rotation"] > 0 else ""
    return f"{link['copula'].capitalize()}{turned}"


def trend(tau: float, clear: bool) -> str:
    """How two columns move, as the rest of a sentence about them."""
    if not clear or abs(tau) < 0.03:
        return "show no clear common trend"
    strength = "weakly" if abs(tau) < 0.25 else "moderately" if abs(tau) < 0.5 else "strongly"
    return f"move {strength} {'together' if tau > 0 else 'against each other'}"


def dependence(link: Mapping[str, Any], names: Sequence[str]) -> str:
    """The `trend` in a row of `dependence()`, and what its tails add."""
    corners = {(a, b): link[f"tail_{a}_{b}"] for a in SIDES for b in SIDES}
    most = max(corners.values())
    notable = [corner for corner, share in corners.items() if share > max(_NOTABLE_TAIL, most / 2)]
    words = trend(link["tau"], not link["tau_low"] <= 0 <= link["tau_high"])
    if words.startswith("show"):
        return words + (", yet their extremes tend to come at once" if notable else "")
    if not notable:
        return f"{words}, but the link fades in the far extremes"
    if len(notable) > 1:
        return f"{words}, and stay linked in the extremes at both ends"
    return f"{words}, most tightly when {corner_name(notable[0], names)}"


def corner_name(tails: Sequence[str], names: Sequence[str]) -> str:
    first, second = (SIDES[tail] for tail in tails)
    if first == second:
        return f"both are {first}"
    return f"{names[0]} is {first} and {names[1]} is {second}"


def group(model: Any) -> str:
    return "regime" if hasattr(model, "transmat_") else "cluster"


def unsettled(model: Any) -> str:
    """Nothing if plausible fits agree on the labels; else that they do not, and where they do."""
    if model.settled_:
        return ""
    noun = group(model)
    firm = [k for k, stability in enumerate(model.cluster_stability_) if stability >= SETTLED]
    if len(model.cluster_stability_) == 1:
        rest = f"Some of them have more than one {noun}."
    elif len(firm) == len(model.cluster_stability_):
        rest = f"Each {noun} recurs, but the rows between them change sides."
    elif firm:
        subject = f"{noun}s {listed(firm)} are" if len(firm) > 1 else f"{noun} {firm[0]} is"
        rest = f"Only {subject} much the same in all of them."
    else:
        rest = f"No single {noun} is much the same in all of them."
    return (
        f"The data does not settle the {noun}s: fits that are about as good label the rows "
        f"differently (agreement {math.floor(100 * model.stability_) / 100:.2f} of 1). {rest} "
        "Probabilities, samples and anomaly flags do not depend on the labels."
    )


def episode(found: Mapping[str, Any]) -> str:
    """A row of `episodes`."""
    start, cause = moment(found["start"]), f"{found['off_column']} too {found['off_direction']}"
    if found["rows"] == 1:
        return f"{start}: {cause}"
    flags = f"{found['flagged']:,} of {found['rows']:,} rows"
    return f"{start} to {moment(found['end'])}: {flags}, chiefly {cause}"


def drift(found: Any) -> str:
    """What `diagnostics.drift` found."""
    if not found.rows:
        return (
            "Cannot tell whether these rows have drifted from the model: "
            f"none has {f'a value of {found.target}' if found.target else 'any value'}."
        )
    flags = (
        f"{percent(found.flagged / found.rows)} are flagged as anomalies, where the model expects "
        f"{percent(found.rate)}"
    )
    if not found.drifted:
        return f"These rows show no clear drift from the model: {flags}."
    sentences = [f"These rows have drifted from the model{f': {flags}' if found.too_many else ''}."]
    sentences += [
        f"{shift.column} is {BEYOND[shift.tail]} {number(shift.threshold)} in "
        f"{percent(shift.observed)} of them, against {percent(shift.expected)} in the model."
        for shift in found.shifts.head(_MOST_NAMED).itertuples()
    ]
    return " ".join([*sentences, "If the change is here to stay, fit the model again."])
