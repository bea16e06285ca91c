"""The walk over numbers of clusters: fresh starts, splits and merges, until none helps."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from copulavb.inference.limits import BREADTH, CLEAR_LEAD, FEWEST_ROWS
from copulavb.inference.objective import Problem
from copulavb.inference.search.gaussians import Gaussians
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.moves import Moves, Start
from copulavb.inference.search.starts import FEW

_FAR_ENOUGH = 16  # clusters that the quick look tries, so that a low limit is noticed


class Search:
    """Looks for up to `most` clusters; if `given`, for just that many."""

    def __init__(
        self, problem: Problem, most: int, given: bool, tries: int, rng: np.random.Generator
    ) -> None:
        self.problem, self.modes, self.moves = problem, Modes(problem), Moves(problem, tries, rng)
        room = min(len(problem.rows), int(problem.rows.total / FEWEST_ROWS))
        self.most, self.given = most if given else max(min(most, room), 1), given
        self._done: set[tuple[str, Mode | int]] = set()

    def winner(self) -> Mode:
        if self.given and (best := self.modes.best(self.most)):
            return best
        bests = [best for count in list(self.modes.by_count) if (best := self.modes.best(count))]
        return max(bests, key=lambda mode: (mode.occupied, mode.merit))

    @cached_property
    def _ladder(self) -> dict[int, tuple[Gaussians, float]]:
        return self.moves.ladder(self.most if self.given else max(self.most, _FAR_ENOUGH))

    @cached_property
    def suggested(self) -> int:
        """The number of clusters that quick elliptical mixtures see, whatever the limit."""
        return self.most if self.given else max(self._ladder, key=lambda k: self._ladder[k][1])

    def from_nothing(self) -> None:
        count = min(self.suggested, self.most)
        if self.given or count not in self._ladder:
            self._restart(count)
        else:
            self._descend(count)
        self._explore(restarts=not self.given)
        # Families that lost while the clusters were still moving get one more try.
        winner = self.winner()
        fewer = None if self.given else self.modes.best(winner.count - 1)
        for mode in (winner, fewer):
            if mode and mode.merit > winner.merit - 2 * self.modes.slack:
                self.modes.polish(mode.fit, mode.shares)
        if (fit := self.winner().fit).form.memory:  # the rows may have none
            start = Start(fit.form._replace(memory=False), fit.theta[: fit.form.bounds[-1]], ())
            self.modes.polish(*self.modes.climb(start, 10, bar=fit.evidence - CLEAR_LEAD))

    def from_modes(self, modes: Sequence[Mode]) -> None:
        """Go on from modes that were found on other rows, or with other weights."""
        for mode in modes:
            near = self.problem.shares(mode.fit.form, mode.fit.theta)
            self.modes.polish(*self.modes.climb(mode.fit, 10, near=near), known=mode.options)
        if len(modes) > 1 or not self.given:  # else each of the given clusters is sure
            self._explore(restarts=False)

    def contenders(self) -> list[Mode]:
        """The winner, and the modes with a cluster more or fewer that further rows could favour."""
        winner = self.winner()
        if self.given and winner.count > 1:  # one that is spare here may belong to a rare group
            self.modes.race(self._merges(winner), 1)
        near = [self.modes.best(winner.count + step) for step in (1, -1)]
        bar = winner.merit - 2 * CLEAR_LEAD * self.modes.columns
        return [winner, *(mode for mode in near if mode and mode.merit > bar)]

    def _descend(self, count: int) -> None:
        """A skewed cluster takes several ellipses. So merge while it pays, and only then polish."""
        mode = self._rough(self.moves.assembled(self._ladder[count][0]))
        while mode.count > 1 and (fewer := self._rough(self._merges(mode))).merit > mode.merit:
            mode = fewer
        self._restart(mode.count, [Start(mode.fit.form, mode.fit.theta, tuple(range(mode.count)))])

    def _explore(self, restarts: bool) -> None:
        for _ in range(2 + self.most):
            done, count = len(self._done), self.winner().count
            if self.given and self.winner().fits and not self.modes.best(count - 1):
                break
            self._shrink(count)
            if self.winner().count != count:
                continue
            if restarts:
                self._restart(count)
            if self.given or not self.winner().fits:
                self._grow(count - 1)
            if count < self.most:
                self._grow(count)
                if restarts and not (self.winner().count == count and self.winner().fits):
                    self._restart(count + 1)
                if self.winner().count == count:
                    self._shrink(count + 1)
                    # Two clusters may be found at once where neither is worth finding alone.
                    lead = self.winner().fit.evidence - self.modes.evidence(count + 1)
                    if count + 1 < self.most and lead < CLEAR_LEAD / 2:
                        self._grow(count + 1)
            if len(self._done) == done:
                break

    def _restart(self, count: int, more: Sequence[Start] = ()) -> None:
        if ("restart", count) not in self._done:
            self._done.add(("restart", count))
            starts = [*self.moves.fresh(count), *more]
            if count > FEW and count in self._ladder:
                starts += self.moves.assembled(self._ladder[count][0])
            self.modes.race(starts, BREADTH)

    def _grow(self, count: int) -> None:
        if best := self._untried("grow", count):
            worst = np.argsort(-best.misfit.dispersions, kind="stable")[:BREADTH].tolist()
            starts = [start for k in worst for start in self._regrouped(best, [k], 2)]
            self.modes.race(starts + self._regrouped(best, [], 1), 2)

    def _shrink(self, count: int) -> None:
        if count < 2 or not (best := self._untried("shrink", count)):
            return
        if self.given and count == self.most:  # only a step towards a split
            self.modes.add(self._rough(self._merges(best)))
        else:
            self.modes.race(self._merges(best), 1)

    def _merges(self, mode: Mode) -> list[Start]:
        return self.moves.merges(mode.fit, mode.shares)

    def _rough(self, starts: Sequence[Start]) -> Mode:
        """The best of these after a few steps, with its families not yet chosen."""
        fit, shares, _ = self.modes.heat(starts)[0]
        return Mode.at(self.problem, fit, {}, shares)

    def _untried(self, move: str, count: int) -> Mode | None:
        """The best mode with `count` clusters, unless this move has been made from it."""
        if not (best := self.modes.best(count)) or (move, best) in self._done:
            return None
        self._done.add((move, best))
        return best

    def _regrouped(self, mode: Mode, old: Sequence[int], count: int) -> list[Start]:
        return self.moves.regrouped(mode.fit, mode.shares, old, count)
