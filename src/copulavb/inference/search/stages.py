"""The search on many rows: from nothing on a sample, on from there on a larger one, then on all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copulavb.inference.limits import CLEAR_LEAD, MANY_ROWS
from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.search import occupying, rare
from copulavb.inference.search.exploring import Search
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.moves import Start
from copulavb.inference.search.selection import Selection
from copulavb.inference.search.starts import rows_needed

_SEARCH_ROWS = 2000  # or twice what a start sees, if that is more


class Found(NamedTuple):
    problem: Problem
    modes: list[Mode]  # on all its rows
    winner: Mode
    evidence: dict[int, float]  # by K, less the winner's
    sample: Problem  # the rows on which families and K were chosen
    suggested: int = 0  # clusters, at a quick look

    @property
    def sampled(self) -> bool:
        return self.sample is not self.problem


def search(
    problem: Problem,
    begin: Callable[[Problem], Search],
    rng: np.random.Generator,
    known: Sequence[Mode] = (),
) -> Found:
    """`begin` sets up a search. With `known` modes, it goes on from those."""
    size, columns = len(problem.rows), len(problem.rows.cells.ends)

    def on(count: int) -> Search:
        return begin(
            replace(problem, rows=problem.rows.sample(count, rng)) if size > count else problem
        )

    last = on(MANY_ROWS if known else max(_SEARCH_ROWS, 2 * rows_needed(columns, 1)))
    suggested = 0 if known else last.suggested
    if known:
        last.from_modes(known)
    else:
        last.from_nothing()
        if last.problem is not problem:
            first, last = last, on(MANY_ROWS)
            last.from_modes(first.contenders())
    winner, modes = last.winner(), list(last.modes)
    scale = problem.rows.total / last.problem.rows.total
    bests = {k: best for k in sorted(last.modes.by_count) if (best := last.modes.best(k))}
    evidence = {
        k: scale * (best.fit.evidence - winner.fit.evidence)
        for k, best in bests.items()
        if k == winner.count or not last.given  # else it was a step on the way, and left rough
    }
    if last.problem is not problem:
        winner, modes, gain = _on_all_rows(problem, last, rng)
        evidence = {k: lead - gain for k, lead in evidence.items()} | {winner.count: 0.0}
    if last.given:
        if winner.count < last.most or len(occupying.thin(winner)):
            winner = occupying.occupied(problem, last.most, rng)
            modes.append(winner)
        evidence[winner.count] = 0.0
    return Found(problem, modes, winner, evidence, last.problem, suggested)


def _on_all_rows(
    problem: Problem, sample: Search, rng: np.random.Generator
) -> tuple[Mode, list[Mode], float]:
    """The winner, the best density, and what a sample can miss: weak ties and rare clusters.

    Last comes the evidence that rare clusters gained.
    """
    modes = Modes(problem)

    def refitted(start: Start | Fit, near: np.ndarray | None = None) -> Mode:
        near = problem.shares(start.form, start.theta) if near is None else near
        fit, shares = modes.climb(start, 100, 0.5, near=near)
        return Mode.at(problem, fit, {}, shares)

    chosen, densest = sample.winner(), max(sample.modes, key=lambda mode: mode.log_posterior)
    found = [refitted(chosen.fit)]
    if (dependent := modes.all_dependent(found[0].fit)).form != chosen.fit.form:
        found.append(refitted(dependent, found[0].shares))
    winner = first = max(found, key=lambda mode: mode.merit)
    # At the limit a new cluster must replace one, which the sample has to have left in doubt.
    spare = sample.modes.best(sample.most - 1)
    base = refitted(spare.fit) if spare and winner.count == sample.most else winner
    while base.count < sample.most and (start := rare.birth(base, rng)):
        fit, shares = modes.climb(start, 5, 0.5, near=problem.shares(start.form, start.theta))
        if not rare.distinct(shares[-2], problem.rows.weights):
            break
        form, theta, _ = Selection(problem, fit, shares, start.new).whole({}, replant=True)
        base = refitted(Start(form, theta, ()), shares)
        if base.merit < winner.merit + CLEAR_LEAD or not base.occupied:
            break
        winner, found = base, [base]
    if densest.count > winner.count:
        found.append(refitted(densest.fit))
    return winner, found, winner.fit.evidence - first.fit.evidence
