"""The distribution of recorded rows: equally likely mixtures, seen through the columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from copulavb.model.chain import Passage
from copulavb.model.cluster import GOLDEN, POINTS, Cluster
from copulavb.model.column import Cells, Column
from copulavb.model.mixture import Mixture, log_sum
from copulavb.progress import tracked

_FEWEST_POINTS = 16
_STEP = 32_768  # rows that are worked on at once


def slices(rows: int) -> Iterator[slice]:
    return tracked([slice(start, start + _STEP) for start in range(0, rows, _STEP)])


class Kinds:
    """Rows of points, set apart from rows with intervals, which cost a hundred times as much."""

    def __init__(self, cells: Cells) -> None:
        self._parts, self._places = [cells], None
        if cells.has_intervals and (exact := np.equal(*cells.values).all(axis=0)).any():
            groups = [rows for kind in (exact, ~exact) if len(rows := np.flatnonzero(kind))]
            self._parts = [Cells.between(*cells.take(rows).values) for rows in groups]
            self._places = np.concatenate(groups).argsort(kind="stable")

    def ask(self, question: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """`question(cells, *arguments)`, whose last axis is the rows."""
        answers = [question(part, *arguments) for part in self._parts]
        return answers[0] if self._places is None else np.hstack(answers).take(self._places, -1)


@dataclass(frozen=True, eq=False)
class Distribution:
    columns: tuple[Column, ...]
    background: Cluster
    mixtures: tuple[Mixture, ...]

    @cached_property
    def components(self) -> tuple[tuple[Cluster, ...], np.ndarray]:
        """One row's distribution as a flat list of clusters, the background last, and weights."""
        clusters = [cluster for mixture in self.mixtures for cluster in mixture.clusters]
        weights = [(1 - mixture.stray) * mixture.weights for mixture in self.mixtures]
        stray = sum(mixture.stray for mixture in self.mixtures)
        return (*clusters, self.background), np.concatenate([*weights, [stray]]) / len(weights)

    def log_density(self, X: np.ndarray, starts: np.ndarray | None = None) -> np.ndarray:
        """In the data's units. With the `starts` of sequences, each row's is given earlier rows."""
        if starts is None and len(X) > _STEP:
            return np.concatenate([self.log_density(X[part]) for part in slices(len(X))])
        cells, log_factor = Cells.read(self.columns, X)
        cells, places = (
            cells.distinct() if cells.has_intervals and starts is None else (cells, slice(None))
        )
        kinds = Kinds(cells)
        background, terms = kinds.ask(self.background.log_density), []
        # The mixtures' errors average out, so each needs few importance points of its own.
        points = max(POINTS * 2 >> len(self.mixtures).bit_length(), _FEWEST_POINTS)
        for number, mixture in enumerate(tracked(self.mixtures)):
            log_densities = kinds.ask(mixture.log_densities, points, number * GOLDEN)
            terms.append(mixture.log_density(log_densities, background, starts))
        return log_sum(np.array(terms))[places] - np.log(len(terms)) + log_factor

    def lowest_log_densities(self, X: np.ndarray, count: int) -> np.ndarray:
        """The `count` lowest of independent rows' `log_density`, in order.

        One mixture's share is a floor under a row's density, so most rows need no other mixture.
        """
        first = replace(self, mixtures=self.mixtures[:1])
        found, rough = first.log_density(X) - np.log(len(self.mixtures)), np.ones(len(X), bool)
        while rough[(order := found.argsort())[:count]].any():
            rows = order[rough[order]][: 2 * count + np.count_nonzero(~rough)]
            found[rows], rough[rows] = self.log_density(X[rows]), False
        return found[order[:count]]

    def passages(self, cells: Cells, starts: np.ndarray) -> Iterator[Passage]:
        """Each mixture's pass over a series."""
        kinds = Kinds(cells)
        background = kinds.ask(self.background.log_density)
        for mixture in tracked(self.mixtures):
            yield mixture._passage(kinds.ask(mixture.log_densities), background, starts)

    def record(self, y: np.ndarray) -> np.ndarray:
        """Rows as they are recorded, from working values with a row for each column."""
        return np.column_stack(list(map(Column.record, self.columns, y, strict=True)))

    def sample(
        self, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, the mixture that gave each, and its cluster there. A chain gives one series."""
        if all(mixture.transitions is None for mixture in self.mixtures):
            sources = rng.integers(len(self.mixtures), size=count)
        else:
            sources = np.full(count, rng.integers(len(self.mixtures)))
        y, labels = np.empty((len(self.columns), count)), np.empty(count, dtype=np.intp)
        stray = rng.random(count) < np.array([each.stray for each in self.mixtures])[sources]
        for source in tracked(np.unique(sources).tolist()):
            mixture, own = self.mixtures[source], np.flatnonzero(sources == source)
            labels[own] = states = mixture.states(len(own), rng)
            for k in np.unique(states):
                rows = own[states == k]
                y[:, rows] = mixture.clusters[k].sample(len(rows), rng)
        if stray.any():
            y[:, stray] = self.background.sample(int(stray.sum()), rng)
        return self.record(y), sources, labels
