"""The search over starts, families and the number of clusters."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from copulavb.inference import moves
from copulavb.inference.moves import Start
from copulavb.inference.objective import Objective, Problem
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.selection import COPULA, Options, select
from copulavb.inference.starts import agreement
from copulavb.inference.tuning import T

_FEWEST_ROWS = 2.5


@dataclass(eq=False)
class Optimum:
    """A mode with its families chosen."""

    fit: Fit
    options: Options
    shares: np.ndarray  # of each row, for each cluster and last the background
    labels: np.ndarray


class Search:
    def __init__(self, problem: Problem, tries: int, rng: np.random.Generator) -> None:
        self.problem, self._tries, self._rng = problem, tries, rng
        self.optima: dict[int, list[Optimum]] = defaultdict(list)  # by K, the best first
        self._seen: dict[int, list[tuple[np.ndarray, float]]] = defaultdict(list)
        self._done: set[tuple[str, Optimum]] = set()

    def evidence(self, count: int) -> float:
        return self.optima[count][0].fit.evidence if self.optima[count] else -np.inf

    def best_count(self, most: int, bonus: float) -> int:
        return max(range(1, most + 1), key=lambda count: self.evidence(count) + bonus * count)

    def given(self, count: int) -> None:
        """Look for `count` clusters, and for fewer as long as fewer do better."""
        self.restart(count)
        for _ in range(T.rounds):
            self.shrink(count)
            self.grow(count - 1)
        while count > 1 and self.evidence(count - 1) > self.evidence(count) - 3:
            count -= 1
            self.restart(count)
            self.shrink(count)
            self.grow(count - 1)

    def any(self, most: int) -> None:
        """Add clusters until more stop helping."""
        for count in range(1, most + 1):
            self.restart(count, self._splits(count - 1))
            if count - self.best_count(count, 0) >= T.patience:
                break
        for _ in range(T.rounds):
            count = self.best_count(most, 0)
            self.shrink(count + 1)
            self.shrink(count)
            self.grow(count - 1)
            if count < most:
                self.grow(count)

    def restart(self, count: int, more: list[Start] | None = None) -> None:
        self._race(
            moves.fresh(self.problem, count, self._tries, 4, self._rng) + (more or []), T.keep
        )

    def grow(self, count: int) -> None:
        self._race(self._splits(count), 2)

    def shrink(self, count: int) -> None:
        if count < 2 or not (best := self._untried("shrink", count)):
            return
        shares = best.shares[:-1]
        overlap = shares @ shares.T / np.sqrt(np.outer(*[(shares**2).sum(axis=1) + 1e-9] * 2))
        pairs = sorted(combinations(range(count), 2), key=lambda pair: -overlap[pair])[:count]
        starts = [start for pair in pairs for start in self._regrouped(best, pair, 1, 1)]
        starts += self._regrouped(best, [int(shares.sum(axis=1).argmin())], 0, 1)
        self._race(starts, 1)

    def _splits(self, count: int) -> list[Start]:
        if count < 1 or not (best := self._untried("grow", count)):
            return []
        starts = [start for k in range(count) for start in self._regrouped(best, [k], 2, 2)]
        return starts + self._regrouped(best, [], 1, 1)

    def _untried(self, move: str, count: int) -> Optimum | None:
        if not self.optima[count] or (move, self.optima[count][0]) in self._done:
            return None
        self._done.add((move, self.optima[count][0]))
        return self.optima[count][0]

    def _regrouped(self, optimum: Optimum, old, count: int, keep: int) -> list[Start]:
        return moves.regrouped(
            self.problem, optimum.fit, optimum.shares, old, count, keep, self._rng
        )

    def _shares(self, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        densities = self.problem.densities(fit.kinds, fit.theta)
        return densities / densities.sum(axis=0), densities[:-1].argmax(axis=0)

    def _race(self, starts: list[Start], keep: int) -> None:
        """Give every start a few steps, and polish the best that lead somewhere new."""
        runners = [
            (ascend(Objective(self.problem, start.kinds), start.theta, T.rough, 0.5), start.new)
            for start in starts
        ]
        runners.sort(key=lambda runner: -runner[0].evidence - 3 * len(runner[1]))
        for fit, new in runners:
            count = len(fit.kinds)
            labels = self._shares(fit)[1]
            if any(
                agreement(labels, other) > T.same and fit.value < value + 5
                for other, value in self._seen[count]
            ):
                continue
            self._seen[count].append((labels, fit.value))
            self.polish(fit, new)
            keep -= 1
            if keep == 0:
                break

    def polish(self, fit: Fit, new=()) -> None:
        """Alternate between choosing families and joint steps, and record the mode reached."""
        count = len(fit.kinds)
        bar = max(self.evidence(count) - T.slack, -np.inf)
        if new:
            kinds, theta, _ = select(self.problem, fit, (COPULA,), 1, new)
            fit = ascend(Objective(self.problem, kinds), theta, 8, 0.3)
            if fit.evidence + 8 * len(new) < bar:
                return
        for _ in range(T.passes + 1):
            before = fit
            kinds, theta, options = select(self.problem, fit)
            fit = ascend(Objective(self.problem, kinds), theta, 30)
            if fit.evidence < bar or fit.evidence < before.evidence + 2:
                break
        shares, labels = self._shares(fit)
        if count > 1 and shares[:-1].sum(axis=1).min() < _FEWEST_ROWS:
            return
        self._seen[count].append((labels, fit.value))
        optima = sorted(
            [*self.optima[count], Optimum(fit, options, shares, labels)],
            key=lambda o: -o.fit.evidence,
        )
        self.optima[count] = [
            o
            for i, o in enumerate(optima)
            if all(agreement(o.labels, p.labels) < 0.97 for p in optima[:i])
        ]
