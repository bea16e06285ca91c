"""From the modes that were found to the distributions that the model keeps."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from copulavb.inference import background
from copulavb.inference.posterior import ensemble
from copulavb.inference.posterior.consensus import Consensus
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


def _refined(study: Study, mode: Mode) -> Refined:
    """A mode's posterior, given every row at its full weight."""
    problem, settings = study.problem, study.job.settings
    if mode.problem is not problem:
        fit, shares = Modes(problem).climb(mode.fit, 30)
        moved = Mode.at(problem, fit, {}, shares)
        mode = occupying.on(problem, mode) if mode.forced or len(occupying.thin(moved)) else moved
    refined = refine(mode.near, mode.fit, settings.max_iter, settings.tol, not mode.forced)
    if mode.count > 1 and len(refined.trace) > 1 and not mode.forced:  # it may have emptied one
        shares = problem.shares(refined.gaussian.form, refined.gaussian.mean)
        if len(occupying.thin(Mode.at(problem, mode.fit, {}, shares))):
            return refine(mode.near, mode.fit, settings.max_iter, settings.tol, False)
    return refined


def _with_strays(distribution: Distribution, members: list[Member]) -> Distribution:
    """With a background that has the place and the share of the rows that it took."""
    mode = max((member.mode for member in members), key=lambda mode: mode.fit.theta[STRAY_LOGIT])
    rows, taken = mode.problem.rows, np.flatnonzero(mode.shares[-1] > 0.5)
    if not (moved := background.settled(distribution.background, rows.cells.take(taken))):
        return distribution
    kept = min(rows.weights[taken].sum() / rows.total / mode.problem.stray(mode.fit.theta), 1)
    mixtures = tuple(replace(each, stray=each.stray * kept) for each in distribution.mixtures)
    return Distribution(distribution.columns, moved, mixtures)


class Outcome:
    """Densities come from the `full` search, and intervals from the `discounted` one.

    They are one search unless the rows are a series. The clusters are the `agreed` ones, largest
    first or in `order`.
    """

    def __init__(
        self,
        study: Study,
        full: Found,
        discounted: Found,
        agreed: Consensus,
        order: np.ndarray | None = None,
    ) -> None:
        self._study, self._full, self._discounted, self._agreed = study, full, discounted, agreed
        self._winner, self._named, self._rng = discounted.winner, agreed.modes[0], study.job.rng
        self.posterior = _refined(study, self._winner)
        self.trace = [value + study.log_factor for value in self.posterior.trace]
        q = self.posterior.gaussian
        self._likeliest = study.problem.mixture(q.form, q.mean)
        if q.form.memory:  # a sticky chain's long run may differ from the rows
            shares = self._winner.shares[:-1].sum(axis=1)
            self._likeliest = replace(self._likeliest, weights=shares / shares.sum())
        self._best = self._likeliest if self._named is self._winner else self._named.mixture
        self._order = np.argsort(-self._best.weights, kind="stable") if order is None else order

    @property
    def parameter_count(self) -> int:
        """Less those that rows cannot see: the level of the logits, and of each row of a chain."""
        q, unseen = self.posterior.gaussian, 1 + (self._study.problem.stray_cap == NORMAL_STRAY_CAP)
        return q.size - unseen - q.form.memory * (2 * self._winner.count - 1)

    def _distribution(self, mixtures: Iterable[tuple[Mode, Mixture]]) -> Distribution:
        """Mixtures with as many clusters as the agreed ones get them in their order."""
        orders, aligned = {self._named: self._order}, []
        for mode, mixture in mixtures:
            if mode.count == self._named.count and mode not in orders:
                orders[mode] = ensemble.matching(self._named, mode)[self._order]
            aligned.append(mixture.reordered(orders[mode]) if mode in orders else mixture)
        return Distribution(self._study.columns, self._study.background, tuple(aligned))

    def labeller(self, used: tuple[int, ...]) -> tuple[Labeller, np.ndarray]:
        """And each cluster's stability."""
        others = [(mode, mode.mixture) for mode in self._agreed.modes[1:]]
        voters = self._distribution([(self._named, self._best), *others])
        return Labeller(voters, self._agreed.votes, used), self._agreed.stability[self._order]

    def _members(self, modes: list[Mode]) -> list[Member]:
        known = {self._winner: self.posterior.gaussian} if self._discounted is self._full else {}
        return ensemble.members(modes, known, self._rng)

    def _predictive(self, members: list[Member]) -> Distribution:
        if not self._full.sampled:
            return self._distribution(ensemble.draws(members, self._rng, checked=True))
        # The parameters are so well known that draws add nothing to a density.
        mode, q = max(members, key=lambda member: member.mode.log_posterior)
        return self._distribution([(mode, mode.problem.mixture(q.form, q.mean))])

    def _tau_intervals(self, wide: list[Member]) -> np.ndarray:
        """From the members with as many clusters, or from more such ones if they are few."""
        held, count = self._agreed.held, self._winner.count
        alike = [member for member in wide if member.mode.count == count]
        if held or len(alike) < len(wide) / 2:
            modes = [held] if held else [m for m in self._discounted.modes if m.count == count]
            alike = ensemble.widened(self._members(modes))
        return ensemble.tau_intervals(held or self._winner, alike, self._rng)[self._order]

    def fitted(self, labeller: Labeller) -> Fitted:
        members = self._members(self._full.modes)
        predictive = _with_strays(self._predictive(members), members)
        if self._discounted is not self._full:
            members = self._members(self._discounted.modes)
        wide = ensemble.widened(members)
        draws = self._distribution(ensemble.draws(wide, self._rng, checked=False))
        likeliest = self._distribution([(self._winner, self._likeliest)])
        return Fitted(
            self._distribution([(self._named, self._best)]),
            predictive,
            _with_strays(draws, members),
            labeller,
            self._tau_intervals(wide),
            likeliest=None if self._named is self._winner else likeliest,
        )
