"""A vine of pair copulas, on normal scores.

Scores live in numbered slots. The first d are the columns'. Edge e puts its first input, given
the second, in slot d + 2e, and the second given the first in the next one. The first d - 1 edges
are a tree over the columns. Of the trees above it, only the dependent edges are listed.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from copulavb.families.copulas import COPULAS, CopulaFamily
from copulavb.model import stepping
from copulavb.numerics.layout import BLOCK, LINE_WIDTH
from copulavb.numerics.links import rotation_signs
from copulavb.numerics.sweeps import workspace
from copulavb.numerics.vine import VINE_SPACE, fill_pair

INDEPENDENT = "independence"


class Edge(NamedTuple):
    first: int  # the slots of its inputs
    second: int
    family: str = "gaussian"
    reflected: bool = False

    @property
    def dependent(self) -> bool:
        return self.family != INDEPENDENT


@dataclass(frozen=True, eq=False)
class PairCopula:
    """An edge's copula. Side 0 is its first input, and side 1 its second."""

    family: CopulaFamily
    reflected: bool
    parameters: np.ndarray  # unconstrained: dependence and shape

    @property
    def tau(self) -> float:
        return self.family.tau_cap * float(np.tanh(self.parameters[0])) + 0.0

    @property
    def natural(self) -> tuple[float, ...]:
        """The textbook's parameters, before any rotation."""
        return self.family.natural(max(abs(self.parameters[0]), 1e-6), self.parameters[1])

    @property
    def signs(self) -> tuple[float, float]:
        return rotation_signs(self.reflected, self.parameters[0])

    @property
    def rotation(self) -> int:
        """In degrees, as pyvinecopulib counts them; 0 for a symmetric family."""
        turns = {(1, 1): 0, (-1, 1): 90, (-1, -1): 180, (1, -1): 270}
        return 0 if self.family.symmetric else turns[int(self.signs[0]), int(self.signs[1])]

    @property
    def tails(self) -> np.ndarray:
        """Tail dependence, by the first input's tail (lower, upper) and then the second's."""
        low, high, across = self.family.tails(*self.natural)
        return np.array([[low, across], [across, high]])[
            :: int(self.signs[0]), :: int(self.signs[1])
        ]

    def conditional(
        self, side: int, z: np.ndarray, given: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The normal score of one side's CDF given the other, and its slope in z."""
        if not self.family.tau_cap:
            return z, np.ones(len(z))
        signs, rows = self.signs[:: 1 - 2 * side], np.array([z, given], dtype=float)
        work = workspace(VINE_SPACE + 2 * BLOCK)
        fill_pair(self.family.conditional(), np.array(self.parameters), signs, rows, work)
        return signs[0] * rows[0], rows[1]


@lru_cache(maxsize=4096)
def inputs(columns: int, edges: tuple[Edge, ...]) -> tuple[tuple[int, int], ...]:
    """Each edge's input slots, followed back through independent edges, which change nothing."""
    source = list(range(columns))
    for edge in edges:
        own = (len(source), len(source) + 1)
        source += own if edge.dependent else (source[edge.first], source[edge.second])
    return tuple((source[edge.first], source[edge.second]) for edge in edges)


def edge_lines(columns: int, edges: tuple[Edge, ...]) -> np.ndarray:
    """The vine as the compiled sweeps read it."""
    slots = inputs(columns, edges)
    used = {
        slot for edge, pair in zip(edges, slots, strict=True) if edge.dependent for slot in pair
    }
    lines = []
    for e, edge in enumerate(edges):
        family = COPULAS[edge.family]
        wanted = (columns + 2 * e in used) + 2 * (columns + 2 * e + 1 in used)
        conditional = family.conditional() if wanted else 0
        lines.append(
            (
                family.log_density(),
                len(family.shape_priors),
                conditional,
                edge.reflected,
                *slots[e],
                wanted,
            )
        )
    return np.array(lines, dtype=np.int64).reshape(-1, LINE_WIDTH)


def _chains(columns: int, edges: tuple[Edge, ...]) -> list[tuple[int, list[tuple[int, int]]]]:
    """An order in which to draw the columns, each with its edges and sides, the lowest first.

    A column can come last if its edges form one chain, and no other edge needs what they give.
    """
    slots = inputs(columns, edges)
    takers: list[set[tuple[int, int]]] = [set() for _ in range(columns + 2 * len(edges))]
    for e, edge in enumerate(edges):
        for side in range(2 * edge.dependent):
            takers[slots[e][side]].add((e, side))

    def chain_of(slot: int) -> list[tuple[int, int]] | None:
        chain = []
        while takers[slot]:
            e, side = next(iter(takers[slot]))
            if len(takers[slot]) > 1 or takers[columns + 2 * e + 1 - side]:
                return None
            chain.append((e, side))
            slot = columns + 2 * e + side
        return chain

    order: list[tuple[int, list[tuple[int, int]]]] = []
    left = list(range(columns))
    while left:
        found = next(((j, c) for j in left[::-1] if (c := chain_of(j)) is not None), None)
        if found is None:
            raise ValueError("the edges are no vine")
        order.append(found)
        left.remove(found[0])
        for e, _ in found[1]:
            for side in range(2):
                takers[slots[e][side]].remove((e, side))
    return order[::-1]


class Route(NamedTuple):
    order: np.ndarray  # of all the columns; those past the last step need no visit
    steps: np.ndarray
    links: np.ndarray
    drawn: np.ndarray  # the columns in which particles have a position


@lru_cache(maxsize=4096)
def route(
    edges: tuple[Edge, ...],
    ranking: tuple[int, ...],
    visited: tuple[bool, ...],
    wide: tuple[bool, ...],
    draw_all: bool,
) -> Route:
    """The order nearest to `ranking` that the vine allows, as the compiled walk reads it."""
    columns = len(ranking)
    rank = dict(zip(ranking, range(columns), strict=True))
    renamed = tuple(
        edge._replace(
            first=rank.get(edge.first, edge.first), second=rank.get(edge.second, edge.second)
        )
        for edge in edges
    )
    chains = [(ranking[j], chain) for j, chain in _chains(columns, renamed)]
    order = [column for column, _ in chains]
    while chains and not visited[chains[-1][0]]:
        chains.pop()

    slots = inputs(columns, edges)
    read = {slots[e][1 - side] for _, chain in chains for e, side in chain}
    steps = []
    links: list[tuple[int, ...]] = []
    drawn: list[int] = []
    for column, chain in chains:
        written = {column} | {columns + 2 * e + side for e, _ in chain for side in range(2)}
        draws = wide[column] and (draw_all or bool(written & read))
        steps.append((column, len(links), len(links) + len(chain), len(drawn) if draws else -1))
        drawn += [column] * draws
        for e, side in chain:
            own, other = columns + 2 * e + side, columns + 2 * e + 1 - side
            family = COPULAS[edges[e].family]
            address = stepping.LINEAR if family.name == "gaussian" else family.conditional()
            head = (address, e, edges[e].reflected, side)
            links.append((*head, slots[e][1 - side], own, other if other in read else -1))
    return Route(
        np.array(order),
        np.array(steps, dtype=np.int64).reshape(-1, stepping.DRAWN + 1),
        np.array(links, dtype=np.int64).reshape(-1, stepping.OTHER + 1),
        np.array(drawn, dtype=np.int64),
    )


@dataclass(frozen=True, eq=False)
class Vine:
    """Arrays of scores have a row for each column."""

    columns: int
    edges: tuple[Edge, ...]
    parameters: np.ndarray  # a row for each edge

    @cached_property
    def copulas(self) -> tuple[PairCopula, ...]:
        pairs = zip(self.edges, self.parameters, strict=True)
        return tuple(PairCopula(COPULAS[edge.family], edge.reflected, own) for edge, own in pairs)

    @cached_property
    def edge_table(self) -> np.ndarray:
        """The edges as `stepping` reads them."""
        return np.column_stack([self.parameters, _rhos(self.edges, self.parameters[:, 0])])

    def workspace(self) -> np.ndarray:
        return workspace(stepping.walk_space(self.columns + 2 * len(self.edges)))

    def draw(self, innovations: np.ndarray) -> np.ndarray:
        """The scores that independent standard normal ones become: the inverse Rosenblatt map."""
        every, scores = (True,) * self.columns, np.array(innovations, dtype=float, order="C")
        own = route(self.edges, tuple(range(self.columns)), every, every, True)
        stepping.draw(own.steps, own.links, self.edge_table, scores, self.workspace())
        return scores

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse correlation matrix of the Gaussian vine that has the same taus."""
        return _precisions(self.columns, self.edges, self.parameters[None, :, 0])[0]

    @cached_property
    def correlation(self) -> np.ndarray:
        """The inverse of `precision`."""
        return correlations(self.columns, self.edges, self.parameters[None, :, 0])[0]


def _rhos(edges: tuple[Edge, ...], dependences: np.ndarray) -> np.ndarray:
    caps = np.array([COPULAS[edge.family].tau_cap for edge in edges])
    return np.sin(np.pi / 2 * caps * np.tanh(dependences))


def _precisions(columns: int, edges: tuple[Edge, ...], dependences: np.ndarray) -> np.ndarray:
    rhos = _rhos(edges, dependences).T[..., None]
    stretches = 1 / np.sqrt(1 - rhos * rhos)
    forms = np.empty((columns + 2 * len(edges), len(dependences), columns))  # linear in the scores
    forms[:columns] = np.eye(columns)[:, None]
    for e, edge in enumerate(edges):
        pair = forms[[edge.first, edge.second]]
        forms[columns + 2 * e : columns + 2 * e + 2] = stretches[e] * (pair - rhos[e] * pair[::-1])
    # Each edge swaps the square of its first input for that of its first output.
    before, after = forms[[edge.first for edge in edges]], forms[columns::2]
    gained, lost = (part.transpose(1, 2, 0) @ part.transpose(1, 0, 2) for part in (after, before))
    return np.eye(columns) + gained - lost


def correlations(columns: int, edges: tuple[Edge, ...], dependences: np.ndarray) -> np.ndarray:
    """For each row of dependences, the correlations of the Gaussian vine with the same taus."""
    precisions = _precisions(columns, edges, dependences)
    ridge = 1e-14 * np.abs(precisions).max() * np.eye(columns)  # against rounding, at a cap
    return np.linalg.inv(precisions + ridge)
