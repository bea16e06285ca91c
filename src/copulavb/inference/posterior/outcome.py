"""From the modes that were found to the distributions that the model keeps."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from copulavb.inference import background
from copulavb.inference.posterior import dispersion, ensemble
from copulavb.inference.posterior.consensus import consensus
from copulavb.inference.posterior.ensemble import Member
from copulavb.inference.posterior.variational import Refined, refine
from copulavb.inference.search import occupying
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.stages import Found
from copulavb.inference.study import NORMAL_STRAY_CAP, Study
from copulavb.model.distribution import Distribution
from copulavb.model.fitted import Fitted
from copulavb.model.labeller import Labeller
from copulavb.model.mixture import Mixture
from copulavb.numerics.layout import STRAY_LOGIT


class Outcome:
    """Densities come from the `full` search; clusters and intervals from the `discounted` one.

    They are one search unless the rows are a series. Clusters come largest first, or in `order`.
    """

    def __init__(
        self, study: Study, full: Found, discounted: Found, order: np.ndarray | None = None
    ) -> None:
        self._study, self._full, self._discounted = study, full, discounted
        self._winner, self._weights = discounted.winner, study.problem.rows.weights
        self.posterior = self._refined()
        self.trace = [value + study.log_factor for value in self.posterior.trace]
        self._best = study.problem.mixture(
            self.posterior.gaussian.form, self.posterior.gaussian.mean
        )
        if self._best.transitions is not None:  # a sticky chain's long run may differ from the rows
            shares = self._winner.shares[:-1].sum(axis=1)
            self._best = replace(self._best, weights=shares / shares.sum())
        self._order = np.argsort(-self._best.weights, kind="stable") if order is None else order

    def _refined(self) -> Refined:
        """The winner's posterior, given every row at its full weight."""
        problem, settings, mode = self._study.problem, self._study.job.settings, self._winner
        if self._discounted is not self._full:
            fit, shares = Modes(problem).climb(mode.fit, 30)
            moved = Mode.at(problem, fit, {}, shares)
            keep = mode.forced or len(occupying.thin(moved))
            mode = occupying.as_it_is(problem, mode.fit) if keep else moved
        refined = refine(problem, mode.fit, settings.max_iter, settings.tol, not mode.forced)
        if mode.count > 1 and len(refined.trace) > 1 and not mode.forced:  # it may have emptied one
            q = refined.gaussian
            shares = problem.objective(q.form, q.mean).shares(q.mean)
            if len(occupying.thin(Mode.at(problem, mode.fit, {}, shares))):
                return refine(problem, mode.fit, settings.max_iter, settings.tol, False)
        return refined

    @property
    def parameter_count(self) -> int:
        """Less those that rows cannot see: the level of the logits, and of each row of a chain."""
        q, unseen = self.posterior.gaussian, 1 + (self._study.problem.stray_cap == NORMAL_STRAY_CAP)
        return q.size - unseen - q.form.memory * (2 * self._winner.count - 1)

    def _distribution(self, mixtures: Iterable[tuple[Mode, Mixture]]) -> Distribution:
        """Mixtures with as many clusters as the winner get them in its order."""
        orders, aligned = {self._winner: self._order}, []
        for mode, mixture in mixtures:
            if mode.count == self._winner.count and mode not in orders:
                orders[mode] = ensemble.matching(self._winner, mode, self._weights)[self._order]
            aligned.append(mixture.reordered(orders[mode]) if mode in orders else mixture)
        return Distribution(self._study.columns, self._study.background, tuple(aligned))

    def labeller(self, used: tuple[int, ...]) -> tuple[Labeller, np.ndarray]:
        """And each cluster's stability."""
        given, problem = self._study.job.settings.given, self._study.problem
        agreed = consensus(self._winner, self._discounted.modes, given, self._weights)
        others = [
            (mode, problem.mixture(mode.fit.form, mode.fit.theta)) for mode in agreed.modes[1:]
        ]
        voters = self._distribution([(self._winner, self._best), *others])
        return Labeller(voters, agreed.votes, used), agreed.stability[self._order]

    def _members(self, found: Found, modes: list[Mode]) -> list[Member]:
        known = {self._winner: self.posterior.gaussian} if self._discounted is self._full else {}
        return ensemble.members(found.problem, modes, known, self._study.job.rng)

    def _with_strays(self, distribution: Distribution, members: list[Member]) -> Distribution:
        """With a background that has the place and the share of the rows that it took."""
        rows, problem = self._study.problem.rows, self._study.problem
        mode = max(
            (member.mode for member in members), key=lambda mode: mode.fit.theta[STRAY_LOGIT]
        )
        taken = np.flatnonzero(mode.shares[-1] > 0.5)
        if not (moved := background.settled(distribution.background, rows.cells.take(taken))):
            return distribution
        share = rows.weights[taken].sum() / rows.total / problem.stray(mode.fit.theta)
        mixtures = tuple(
            replace(each, stray=each.stray * min(share, 1)) for each in distribution.mixtures
        )
        return Distribution(distribution.columns, moved, mixtures)

    def _predictive(self, members: list[Member]) -> Distribution:
        problem, rng = self._full.problem, self._study.job.rng
        if not self._full.sampled:
            return self._distribution(ensemble.draws(problem, members, rng, checked=True))
        # The parameters are so well known that draws add nothing to a density.
        mode, q = max(members, key=lambda member: member.mode.log_posterior)
        return self._distribution([(mode, problem.mixture(q.form, q.mean))])

    def fitted(self, labeller: Labeller) -> Fitted:
        found, count, rng = self._discounted, self._winner.count, self._study.job.rng
        members = self._members(self._full, self._full.modes)
        predictive = self._with_strays(self._predictive(members), members)
        if found is not self._full:
            members = self._members(found, found.modes)
        alike = [member for member in members if member.mode.count == count]
        if len(alike) < len(members) / 2:
            alike = self._members(found, [mode for mode in found.modes if mode.count == count])
        distinct = dict.fromkeys(members + alike)
        modes = dict.fromkeys(member.mode for member in distinct)
        misfits = {mode: dispersion.misfit(found.problem, mode) for mode in modes}
        wide = {
            each: Member(each.mode, each.gaussian.widened(misfits[each.mode])) for each in distinct
        }
        draws = ensemble.draws(found.problem, [wide[each] for each in members], rng, checked=False)
        weights = found.problem.rows.weights
        taus = ensemble.tau_intervals(self._winner, [wide[each] for each in alike], weights, rng)
        best = self._distribution([(self._winner, self._best)])
        drawn = self._with_strays(self._distribution(draws), members)
        return Fitted(best, predictive, drawn, labeller, taus[self._order])
