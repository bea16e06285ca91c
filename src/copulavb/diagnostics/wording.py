"""Numbers and findings in plain words, for the report and the command line."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

SIDES = {"lower": "low", "upper": "high"}
BEYOND = {"lower": "below", "upper": "above"}
_NOTABLE_TAIL = 0.1


def number(value: float, spread: float | None = None) -> str:
    """Three significant digits of the value, or of `spread` if that needs more."""
    size = min(abs(value), spread or math.inf) or 1.0
    if spread and abs(value) < spread:
        size = spread
    decimals = 2 - math.floor(math.log10(size))
    if decimals > 7 or abs(value) >= 1e12:
        extra = math.floor(math.log10(max(abs(value) / size, 1)))
        return f"{value:.{3 + extra}g}"
    return f"{value:z,.{max(decimals, 0)}f}"


def percent(share: float) -> str:
    if math.isnan(share):
        return "n/a"
    if 0 < share < 0.0001:
        return "under 0.01%"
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


def copula_name(cluster: Mapping[str, Any]) -> str:
    """The copula in a row of `CopulaVB.summary()`."""
    if cluster["copula"] == "student":
        return f"Student t, {cluster['df']:.1f} df"
    turned = f", turned {cluster['rotation']:.0f}°" if cluster["rotation"] else ""
    return f"{cluster['copula'].capitalize()}{turned}"


def dependence(cluster: Mapping[str, Any], names: Sequence[str]) -> str:
    """A sentence on how the columns move within a row of `CopulaVB.summary()`."""
    tau = cluster["tau"]
    corners = {
        (first, second): cluster[f"tail_{first}_{second}"] for first in SIDES for second in SIDES
    }
    most = max(corners.values())
    notable = [corner for corner, share in corners.items() if share > max(_NOTABLE_TAIL, most / 2)]
    if cluster["tau_low"] <= 0 <= cluster["tau_high"] or abs(tau) < 0.03:
        ending = ", yet their extremes tend to come at once" if notable else ""
        return f"The columns show no clear common trend{ending}."

    strength = "weakly" if abs(tau) < 0.25 else "moderately" if abs(tau) < 0.5 else "strongly"
    trend = f"The columns move {strength} {'together' if tau > 0 else 'against each other'}"
    if not notable:
        return f"{trend}, but the link fades in the far extremes."
    if len(notable) > 1:
        return f"{trend}, and stay linked in the extremes at both ends."
    return f"{trend}, most tightly when {corner_name(notable[0], names)}."


def corner_name(tails: Sequence[str], names: Sequence[str]) -> str:
    first, second = (SIDES[tail] for tail in tails)
    if first == second:
        return f"both are {first}"
    return f"{names[0]} is {first} and {names[1]} is {second}"
