"""The search on many rows: from nothing on a sample, on from there on a larger one, then on all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.search import occupying, rare
from copulavb.inference.search.exploring import Search
from copulavb.inference.search.modes import HOPELESS, Mode, Modes
from copulavb.inference.search.moves import Moves, Start
from copulavb.inference.search.selection import Selection

_SEARCH_ROWS, _CHECK_ROWS = 2000, 12000  # samples for starts, and for families and K
_WORTH_SAMPLING = 1.5  # times the rows of a sample
ALL_SEARCHED = _WORTH_SAMPLING * _CHECK_ROWS
_ROWS_A_COLUMN = 60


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
            replace(problem, rows=problem.rows.sample(count, rng))
            if size > _WORTH_SAMPLING * count
            else problem
        )

    last = on(_CHECK_ROWS if known else max(_SEARCH_ROWS, _ROWS_A_COLUMN * columns))
    suggested = 0 if known else last.suggested
    if known:
        last.from_modes(known)
    else:
        last.from_nothing()
        if last.problem is not problem:
            first, last = last, on(_CHECK_ROWS)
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

    def refitted(start: Start, near: np.ndarray | None = None) -> Mode:
        near = problem.shares(start.form, start.theta) if near is None else near
        fit, shares = modes.climb(start, 100, 0.5, near=near)
        return Mode.at(problem, fit, {}, shares)

    def settled(fit: Fit, shares: np.ndarray, new: Sequence[int]) -> Mode:
        form, theta, _ = Selection(problem, fit, shares, new).whole({}, replant=True)
        return refitted(Start(form, theta, ()), shares)

    chosen, densest = sample.winner(), max(sample.modes, key=lambda mode: mode.log_posterior)
    found = [refitted(Start(chosen.fit.form, chosen.fit.theta, ()))]
    if (dependent := modes.all_dependent(found[0].fit)).form != chosen.fit.form:
        found.append(refitted(dependent, found[0].shares))
    winner = first = max(found, key=lambda mode: mode.merit)
    # At the limit a new cluster must replace one, which the sample has to have left in doubt.
    spare = sample.modes.best(sample.most - 1)
    while (winner.count < sample.most or spare) and (start := rare.birth(winner, rng)):
        fit, shares = modes.climb(start, 5, 0.5, near=problem.shares(start.form, start.theta))
        if not rare.distinct(shares[-2], problem.rows.weights):
            break
        born = settled(fit, shares, start.new)
        if born.count > sample.most and born.merit > winner.merit + HOPELESS:
            born = settled(*modes.heat(Moves(problem, 1, rng).merges(born.fit, born.shares))[0])
        if born.merit < winner.merit + HOPELESS or not born.occupied:
            break
        winner, found = born, [born]
    if densest.count > winner.count:
        found.append(refitted(Start(densest.fit.form, densest.fit.theta, ())))
    return winner, found, winner.fit.evidence - first.fit.evidence
