"""A table's rows in working units, and the searches for their modes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from copulavb.inference import preparing, serial
from copulavb.inference.job import Job, Table
from copulavb.inference.limits import BREADTH, HANDFUL
from copulavb.inference.objective import Problem
from copulavb.inference.posterior.gaussian import Gaussian
from copulavb.inference.search import stages
from copulavb.inference.search.exploring import Search
from copulavb.inference.search.modes import Mode
from copulavb.inference.search.stages import Found
from copulavb.model.chain import sequence_starts
from copulavb.model.column import Column

_STRAY_CAP = 0.05
# With normal margins the model is to be a Gaussian mixture, so the background takes only rows
# some fifteen standard deviations from every cluster.
NORMAL_STRAY_CAP = 1e-50
_MEMORY_CELLS = 30_000  # from which a series' memory is measured


def _memory(problem: Problem, mode: Mode) -> float:
    """How many rows of a series carry one row's information about the clusters' own parameters."""
    rows = problem.rows.take(slice(_MEMORY_CELLS // len(problem.rows.cells.ends)))
    scores = (
        replace(problem, rows=rows).objective(mode.fit.form, mode.fit.theta).scores(mode.fit.theta)
    )
    own = mode.fit.layout.free[0] >= mode.fit.form.bounds[0]
    return serial.memory_length(Gaussian.at_mode(mode.fit).whitened(scores.T).T[own])


class Study:
    """Of the `used` columns, in that order. If `ordered`, the rows stay in their order."""

    def __init__(
        self, job: Job, table: Table, columns: Sequence[Column], used: Sequence[int], ordered: bool
    ) -> None:
        self.job, self.columns, choices = job, tuple(columns[j] for j in used), job.settings.choices
        lengths = np.array([len(table.X)]) if table.lengths is None else table.lengths
        starts = sequence_starts(lengths) if ordered else None
        prepared = preparing.prepare(
            self.columns, [table.X[:, j] for j in used], table.weights, starts, job.map
        )
        rows, self.background, self.log_factor = prepared
        cap = NORMAL_STRAY_CAP if choices.margins == ("normal",) else _STRAY_CAP
        logged = frozenset(j for j, column in enumerate(self.columns) if column.logged)
        self.problem = Problem(rows, choices, cap, table.lengths is not None, job.map, logged)

    def search(self, problem: Problem, known: Sequence[Mode] = ()) -> Found:
        settings, rng = self.job.settings, self.job.rng

        def begin(part: Problem) -> Search:
            return Search(part, settings.clusters, settings.given, settings.tries, rng)

        return stages.search(problem, begin, rng, known)

    def discounted(self, found: Found) -> tuple[Found, float]:
        """A series' search again, with its rows counted for the information that they carry.

        Also how many rows it takes to carry one row's.
        """
        problem, rows = found.problem, found.problem.rows
        if rows.starts is None or problem.memory:
            return found, 1.0
        most = rows.total / (HANDFUL * len(self.columns))  # so that each column keeps a handful
        while True:  # false clusters absorb the memory, so more of it shows as they go
            memory, count = _memory(problem, found.winner), found.winner.count
            fewer = rows.weighted(rows.weights / max(min(memory, most), 1))
            rivals = [mode for mode in found.modes if mode.count == count]
            known = list(dict.fromkeys([found.winner, *rivals]))[:BREADTH]
            found = self.search(replace(problem, rows=fewer), known)
            if found.winner.count >= count:
                return found, memory
