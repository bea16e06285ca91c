"""One cluster's distribution, in working units: two margins joined by a copula."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from copulavb.copulas import ORIENTED, Copula
from copulavb.margins import MARGINS, MarginFamily
from copulavb.numerics.layout import DEPENDENCE, LOCATION, LOG_SCALE, MARGIN, MARGIN_WIDTH, SHAPE

_SMALLEST_U = 1e-9


class Kind(NamedTuple):
    """A cluster's families, by their names in the registries."""

    margin_1: str
    margin_2: str
    copula: str
    reflected: bool = False

    def margin(self, column: int) -> MarginFamily:
        return MARGINS[self.margin_2 if column else self.margin_1]

    def oriented(self) -> Copula:
        return ORIENTED[self.copula, self.reflected]


@cache
def plan(kind: Kind) -> tuple[int, int, int, int]:
    """The kind as the compiled sweeps read it."""
    copula = kind.oriented().family
    return kind.margin(0).kernel(), kind.margin(1).kernel(), copula.kernel(), int(kind.reflected)


def margin_slots(column: int) -> slice:
    start = MARGIN + column * MARGIN_WIDTH
    return slice(start, start + MARGIN_WIDTH)


@dataclass(frozen=True, eq=False)
class Component:
    kind: Kind
    parameters: np.ndarray  # unconstrained, laid out as in `numerics.layout`

    def scores(self, column: int, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normal scores of a flat array of one column's values, and their slopes in y."""
        margin = self.parameters[margin_slots(column)]
        scale = np.exp(margin[LOG_SCALE])
        with np.errstate(over="ignore"):
            standard = (y - margin[LOCATION]) / scale
        z, slope = self.kind.margin(column).scores(standard, margin[SHAPE:])
        return z, slope / scale

    def values(self, column: int, z: np.ndarray) -> np.ndarray:
        """The values of one column that have these normal scores."""
        margin = self.parameters[margin_slots(column)]
        standard = self.kind.margin(column).values(z, margin[SHAPE:])
        return margin[LOCATION] + np.exp(margin[LOG_SCALE]) * standard

    def bicop(self, signs: tuple[int, int] = (1, 1)) -> Any:
        """The copula in pyvinecopulib, after multiplying the columns by these signs."""
        dependence, shape = self.parameters[DEPENDENCE:]
        copula = self.kind.oriented()
        if signs[0] < 0 and not copula.family.symmetric:
            copula = Copula(copula.family, not copula.reflected)
        return copula.bicop(signs[0] * signs[1] * (dependence or 1e-9), shape)

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        u = rng.uniform(1e-15, 1, (n, 2))
        u[:, 1] = self.bicop().hinv1(u)
        return np.stack([self.values(column, ndtri(u[:, column])) for column in range(2)])

    def corner(self, y: np.ndarray, signs: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """P(both columns beyond y) and P(the first beyond), where a sign of 1 means below."""
        u = np.column_stack([ndtr(signs[j] * self.scores(j, y[j])[0]) for j in range(2)])
        # pyvinecopulib holds u above 1e-10, so rarer corners keep the shape that they have there.
        held = np.maximum(u, _SMALLEST_U)
        both = np.clip(self.bicop(signs).cdf(held), 0, held.min(axis=1))
        return both * (u / held).min(axis=1), u[:, 0]
