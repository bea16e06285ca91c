"""The search over starts, families and the number of clusters."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from copulavb.inference import moves
from copulavb.inference.moves import Start
from copulavb.inference.objective import Objective, Problem
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.posterior import Gaussian
from copulavb.inference.priors import LOG_PRIOR_PER_CLUSTER
from copulavb.inference.selection import COPULA, Options, select
from copulavb.inference.starts import agreement

_FEWEST_ROWS = 2.5  # in a cluster
_MOST_MOVES = 8  # splits or merges that are tried from one mode
_ROUNDS, _PASSES = 2, 3  # of splitting and merging; of choosing families
_PATIENCE = 2  # further values of K that must fail
_SAME_BASIN, _SAME_MODE = 0.93, 0.97  # agreement of two labellings
# In nats of evidence:
_HOPELESS = 15.0  # behind the best mode with as many clusters
_CLOSE = 6.0  # behind the best K
_TO_COME = 3.0, 8.0  # what choosing a new cluster's families gains: usually, and at most


@dataclass(eq=False)
class Optimum:
    """A mode with its families chosen."""

    fit: Fit
    options: Options
    shares: np.ndarray  # of each row, for each cluster and last the background
    labels: np.ndarray

    @property
    def log_posterior(self) -> float:
        return self.fit.evidence + LOG_PRIOR_PER_CLUSTER * len(self.fit.kinds)


class Search:
    """Looks for up to `most` clusters; if `given`, the user expects just that many."""

    def __init__(
        self, problem: Problem, most: int, given: bool, tries: int, rng: np.random.Generator
    ) -> None:
        self.problem, self._tries, self._rng = problem, tries, rng
        self._most, self._given = min(most, int(len(problem.rows) / _FEWEST_ROWS)), given
        # New clusters all start in one family, which the urn must not hold them to.
        self._unswayed = replace(problem, choices=replace(problem.choices, urn=1000.0))
        self.optima: dict[int, list[Optimum]] = defaultdict(list)  # by K, the best first
        self._seen: dict[int, list[tuple[np.ndarray, float]]] = defaultdict(list)
        self._done: set[tuple[str, Optimum]] = set()

    def evidence(self, count: int) -> float:
        return self.optima[count][0].fit.evidence if self.optima[count] else -np.inf

    def best_count(self) -> int:
        """The wanted K once it has a mode, and otherwise the most probable K."""
        if self._given and self.optima[self._most]:
            return self._most
        everything = (optimum for found in self.optima.values() for optimum in found)
        return len(max(everything, key=lambda optimum: optimum.log_posterior).fit.kinds)

    def from_nothing(self) -> None:
        # Among very many clusters, fits are too rough to show that one fewer does as well.
        if not (self._given and self._descend()) or self._most > _MOST_MOVES:
            self._climb()
        # Families that lost while the clusters were still moving get one more try.
        self._polish(self.optima[self.best_count()][0].fit)

    def from_sample(self, smaller: "Search") -> None:
        """Go on from a search on fewer rows, which may have missed a small cluster."""
        count = smaller.best_count()
        for near in (count, count + 1, count - 1):
            if smaller.evidence(near) > smaller.evidence(count) - 2 * _HOPELESS:
                fit = smaller.optima[near][0].fit
                self._polish(ascend(Objective(self.problem, fit.kinds), fit.theta, 10))
        if not any(self.optima.values()):
            self._restart(1)
        self._grow(count - 1)
        while (count := self.best_count()) < self._most:
            self._grow(count)
            if self.best_count() == count:
                break

    def _descend(self) -> bool:
        """Fit the wanted number, and up to two fewer. False if fewer still may do as well."""
        for count in range(self._most, max(self._most - 3, 0), -1):
            self._restart(count)
            for _ in range(_ROUNDS if count == self._most else 1):
                self._shrink(count)
                self._grow(count - 1)
            best = max(map(self.evidence, range(count, self._most + 1)))
            if self.evidence(count - 1) < best - _CLOSE:
                return count == 1 or bool(self.optima[count - 1])
        return False

    def _climb(self) -> None:
        """Add clusters until more stop helping."""
        for count in range(1, self._most + 1):
            self._restart(count, self._splits(count - 1))
            if count - max(range(1, count + 1), key=self.evidence) >= _PATIENCE:
                break
        for _ in range(_ROUNDS):
            count = self.best_count()
            self._shrink(count + 1)
            self._shrink(count)
            self._grow(count - 1)
            if count < self._most:
                self._grow(count)

    def _restart(self, count: int, more: Sequence[Start] = ()) -> None:
        self._race([*moves.fresh(self.problem, count, self._tries, self._rng), *more], 3)

    def _grow(self, count: int) -> None:
        self._race(self._splits(count), 2)

    def _shrink(self, count: int) -> None:
        if count < 2 or not (best := self._untried("shrink", count)):
            return
        shares = best.shares[:-1]
        overlap = shares @ shares.T / np.sqrt(np.outer(*[(shares**2).sum(axis=1) + 1e-9] * 2))
        pairs = sorted(combinations(range(count), 2), key=lambda pair: -overlap[pair])
        starts = self._regrouped(best, [int(shares.sum(axis=1).argmin())], 0)
        for pair in pairs[: min(count, _MOST_MOVES)]:
            starts += self._regrouped(best, pair, 1)
        self._race(starts, 1)

    def _splits(self, count: int) -> list[Start]:
        if not (best := self._untried("grow", count)):
            return []
        largest = np.argsort(-best.shares[:-1].sum(axis=1))[:_MOST_MOVES]
        starts = [start for k in largest for start in self._regrouped(best, [k], 2)]
        return starts + self._regrouped(best, [], 1)

    def _untried(self, move: str, count: int) -> Optimum | None:
        """The best mode with `count` clusters, unless this move has been made from it."""
        if not self.optima[count] or (move, self.optima[count][0]) in self._done:
            return None
        self._done.add((move, self.optima[count][0]))
        return self.optima[count][0]

    def _regrouped(self, optimum: Optimum, old: Sequence[int], count: int) -> list[Start]:
        return moves.regrouped(self.problem, optimum.fit, optimum.shares, old, count, self._rng)

    def _race(self, starts: list[Start], keep: int) -> None:
        """Give every start a few steps, and polish the best that lead somewhere new."""
        runners = [
            (ascend(Objective(self._unswayed, start.kinds), start.theta, 5, 0.5), start.new)
            for start in starts
        ]
        runners.sort(key=lambda runner: -runner[0].evidence - _TO_COME[0] * len(runner[1]))
        for fit, new in runners:
            seen = self._seen[len(fit.kinds)]
            labels = self.problem.densities(fit.kinds, fit.theta)[:-1].argmax(axis=0)
            if any(
                fit.value < value + _CLOSE and agreement(labels, other) > _SAME_BASIN
                for other, value in seen
            ):
                continue
            seen.append((labels, fit.value))
            self._polish(fit, new)
            keep -= 1
            if keep == 0:
                break

    def _polish(self, fit: Fit, new: Sequence[int] = ()) -> None:
        """Alternate between choosing families and joint steps, and record the mode reached."""
        count = len(fit.kinds)
        bar = self.evidence(count) - _HOPELESS
        if new:
            kinds, theta, _ = select(self._unswayed, fit, (COPULA,), 1, new)
            fit = ascend(Objective(self.problem, kinds), theta, 8, 0.3)
            if fit.evidence + _TO_COME[1] * len(new) < bar:
                return
        options: Options = {}
        gain = np.inf
        for turn in range(_PASSES):
            before = fit
            problem = self._unswayed if new and not turn else self.problem
            # After a large gain the clusters have moved, and every family is worth another try.
            earlier = options if gain < _HOPELESS else None
            kinds, theta, options = select(problem, fit, earlier=earlier)
            fit = ascend(Objective(self.problem, kinds), theta, 30)
            gain = fit.evidence - before.evidence
            if gain < 2 or fit.evidence < max(bar, self.evidence(count + 1) - 2 * _HOPELESS):
                break
        self._seen[count].append((self._record(fit, options).labels, fit.value))
        # Changing one family at a time can miss the mode in which every cluster is plain.
        if not self.problem.choices.all_plain(fit.kinds):
            plain = Objective(self.problem, (self.problem.choices.plain,) * count)
            bar = self.evidence(count) - _HOPELESS
            if (fit := ascend(plain, fit.theta, 20, bar=bar)).evidence > bar:
                self._record(fit, {})

    def _record(self, fit: Fit, options: Options) -> Optimum:
        count, all_plain = len(fit.kinds), self.problem.choices.all_plain
        densities = self.problem.densities(fit.kinds, fit.theta)
        fit = replace(fit, evidence=fit.evidence - Gaussian.at_mode(fit).double_counting())
        new = Optimum(
            fit, options, densities / densities.sum(axis=0), densities[:-1].argmax(axis=0)
        )
        held = np.minimum(new.shares[:-1].sum(axis=1), np.bincount(new.labels, minlength=count))
        if count == 1 or held.min() >= _FEWEST_ROWS:
            ranked = sorted([*self.optima[count], new], key=lambda optimum: -optimum.fit.evidence)
            self.optima[count] = [
                optimum
                for rank, optimum in enumerate(ranked)
                if not any(
                    all_plain(optimum.fit.kinds) == all_plain(better.fit.kinds)
                    and agreement(optimum.labels, better.labels) >= _SAME_MODE
                    for better in ranked[:rank]
                )
            ]
        return new
