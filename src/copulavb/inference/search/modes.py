"""The modes that a search has found, and the work of taking a start to its mode."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import entr

from copulavb.inference.limits import CLEAR_LEAD, FEWEST_ROWS
from copulavb.inference.misfit import Misfit, misfit
from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import Fit, ascend
from copulavb.inference.posterior.gaussian import Gaussian
from copulavb.inference.priors import LOG_PRIOR_PER_CLUSTER
from copulavb.inference.search.gaussians import alike
from copulavb.inference.search.moves import Start
from copulavb.inference.search.selection import Options, Selection
from copulavb.inference.search.starts import SAME_BASIN
from copulavb.model.mixture import Mixture
from copulavb.model.vine import Edge

_MORE_POINTS = 4  # times the usual number, to compare modes by
_TO_GAIN = 1.5, 4.0  # nats for each column from choosing a new cluster's margins: usual, and most
# No family is exactly right, and with enough rows the evidence splits a group to mend its shape.
# Such parts overlap, so a cluster must gain this share of the doubt that it adds to the labels.
# With few rows the prior already refuses such gains, so the price rises with the rows.
_PRICES_OF_DOUBT, _MIDDLE_PRICE_ROWS = (0.02, 0.13), 8000
_MOST_TREES = 3  # that each add the price again, as only a vine's first can follow any shape


@dataclass(eq=False)
class Mode:
    """A fit with its families chosen."""

    problem: Problem
    fit: Fit
    options: Options
    shares: np.ndarray  # of each row, for each cluster and last the background
    labels: np.ndarray
    doubt: float  # the price of the labels' entropy
    occupied: bool  # whether each cluster is the likeliest for some rows
    forced: bool = False  # whether it was moved off the true mode to make that so

    @classmethod
    def at(
        cls, problem: Problem, fit: Fit, options: Options, shares: np.ndarray | None = None
    ) -> Mode:
        if shares is None:
            shares = problem.shares(fit.form, fit.theta)
        fit = replace(fit, evidence=fit.evidence - Gaussian.double_counting(fit))
        labels, weights = shares[:-1].argmax(axis=0), problem.rows.weights
        sizes = np.minimum(
            shares[:-1] @ weights,
            FEWEST_ROWS * np.bincount(labels, minlength=fit.form.cluster_count),
        )
        doubt = float((entr(shares[:-1]).sum(axis=0) - entr(1 - shares[-1].clip(0, 1))) @ weights)
        doubt *= np.average(_PRICES_OF_DOUBT, weights=[_MIDDLE_PRICE_ROWS, problem.rows.total])
        doubt *= np.clip(len(problem.rows.cells.ends) - 1, 1, _MOST_TREES)
        return cls(
            problem,
            fit,
            options,
            shares,
            labels,
            doubt,
            len(sizes) == 1 or bool(sizes.min().round() >= FEWEST_ROWS),
        )

    @property
    def count(self) -> int:
        return self.fit.form.cluster_count

    @property
    def mixture(self) -> Mixture:
        return self.problem.mixture(self.fit.form, self.fit.theta)

    @property
    def near(self) -> Problem:
        """For work that stays close to it. It is a copy of the rows, so it is not kept."""
        return self.problem.focused(self.shares)

    @cached_property
    def misfit(self) -> Misfit:
        return misfit(self.problem.rows, self.fit.form.split(self.fit.theta), self.shares)

    @property
    def fits(self) -> bool:
        """Whether the rows show nothing that it fails to explain."""
        strays = self.shares[-1] @ self.problem.rows.weights
        return (
            self.occupied and strays < FEWEST_ROWS and self.misfit.nats < self.misfit.by_chance / 2
        )

    @property
    def log_posterior(self) -> float:
        return self.fit.evidence + LOG_PRIOR_PER_CLUSTER * self.count

    @property
    def merit(self) -> float:
        """As an account of the groups, and not only of the density."""
        return self.log_posterior - self.doubt


class Modes:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.columns = problem, len(problem.rows.cells.ends)
        self.slack = (
            CLEAR_LEAD * max(2 * self.columns, 4) ** 0.5
        )  # of evidence, that more work could gain
        self.by_count: dict[int, list[Mode]] = defaultdict(list)  # the best first
        self._seen: dict[int, list[tuple[np.ndarray, float]]] = defaultdict(list)

    def __iter__(self) -> Iterator[Mode]:
        return (mode for found in self.by_count.values() for mode in found)

    def best(self, count: int) -> Mode | None:
        """Among those whose clusters all hold rows, if there are any."""
        found = self.by_count[count]
        return next((mode for mode in found if mode.occupied), found[0] if found else None)

    def evidence(self, count: int) -> float:
        return best.fit.evidence if (best := self.best(count)) and best.occupied else -np.inf

    def climb(
        self,
        start: Start | Fit,
        steps: int,
        tolerance: float = 0.05,
        bar: float = -np.inf,
        near: np.ndarray | None = None,
    ) -> tuple[Fit, np.ndarray]:
        """Joint steps, and each row's shares where they end, if those are `near` these."""
        problem = self.problem if near is None else self.problem.focused(near)
        objective = problem.objective(start.form, start.theta)
        fit = ascend(objective, start.theta, steps, tolerance, bar)
        if objective.sampled and steps:  # the steps have fitted the points too, so take new ones
            objective = self.problem.objective(fit.form, fit.theta)
            fit = ascend(objective, fit.theta, min(steps // 8, 2), tolerance, bar)
        elif problem.rows is not self.problem.rows:
            del problem  # its copy of the rows, before the shares take their own room
            objective = self.problem.objective(fit.form, fit.theta)
        return fit, objective.shares(fit.theta)

    def hopeless(self, evidence: float) -> bool:
        """Whether it is far behind the best mode with any number of clusters."""
        return evidence < max(map(self.evidence, list(self.by_count)), default=-np.inf) - self.slack

    def heat(self, starts: Sequence[Start]) -> list[tuple[Fit, np.ndarray, tuple[int, ...]]]:
        """Each start after a few steps, with its shares and its new clusters; the best first."""
        runners = [(*self.climb(start, 5, 0.5), start.new) for start in starts]
        to_gain = _TO_GAIN[0] * self.columns
        return sorted(runners, key=lambda each: -each[0].evidence - to_gain * len(each[2]))

    def race(self, starts: Sequence[Start], keep: int) -> None:
        """Polish the best starts that lead somewhere new."""
        for fit, shares, new in self.heat(starts):
            count, labels = fit.form.cluster_count, shares[:-1].argmax(axis=0)
            if any(
                fit.value < value + self.slack / 2 and alike(labels, other, count) > SAME_BASIN
                for other, value in self._seen[count]
            ):
                continue
            self._seen[count].append((labels, fit.value))
            self.polish(fit, shares, new)
            keep -= 1
            if keep == 0 or (self.best(count) and self.hopeless(self.evidence(count) + self.slack)):
                break

    def polish(
        self, fit: Fit, shares: np.ndarray, new: Sequence[int] = (), known: Options | None = None
    ) -> None:
        """Alternate between choosing families and joint steps, and record the mode reached.

        Families that the `known` options have ruled out are not tried again.
        """
        problem, count = self.problem, fit.form.cluster_count
        bar = self.evidence(count) - self.slack
        if new:
            chosen = Selection(problem, fit, shares, new).rough()
            fit, shares = self.climb(Start(chosen.form, chosen.theta, ()), 8, 0.3, near=shares)
            if fit.evidence + _TO_GAIN[1] * self.columns * len(new) < bar:
                return
        options, gain = known or {}, np.inf
        while gain >= self.columns:
            # After a large gain the clusters have moved, so the first trees are chosen again.
            moved = gain >= CLEAR_LEAD * self.columns
            chosen = Selection(problem, fit, shares, new).whole(options, moved)
            later, later_shares = self.climb(Start(chosen.form, chosen.theta, ()), 30, near=shares)
            first, gain, new = np.isinf(gain), later.evidence - fit.evidence, ()
            if first or gain > -self.columns:
                fit, shares, options = later, later_shares, chosen.options
            if fit.evidence < bar or self.hopeless(fit.evidence + self.slack):
                break
            if gain >= CLEAR_LEAD * self.columns:  # and every family is worth another try
                options = {}
        self._seen[count].append(
            (self.add(Mode.at(problem, fit, options, shares)).labels, fit.value)
        )
        # Changing one family at a time can miss the mode in which every cluster is plain.
        if not problem.choices.all_plain(fit.form) and not self.hopeless(fit.evidence):
            bar = self.evidence(count) - self.slack
            form, theta, _ = self._made_plain(fit, True)
            fit = ascend(problem.focused(shares).objective(form, theta), theta, 20, bar=bar)
            if fit.evidence > bar:
                self.add(Mode.at(problem, fit, {}))

    def lead_on_plain(self, mode: Mode) -> float:
        """The evidence that its families gain over plain ones."""
        if self.problem.choices.all_plain(mode.fit.form):
            return 0.0
        plain = self.climb(self._made_plain(mode.fit, True), 8, 0.5, near=mode.shares)[0]
        return max(mode.fit.evidence - plain.evidence, 0.0)

    def all_dependent(self, fit: Fit) -> Start:
        """With the plain copula in place of independence in the first trees."""
        return self._made_plain(fit, False)

    def _made_plain(self, fit: Fit, wholly: bool) -> Start:
        margin, copula = self.problem.choices.margins[0], self.problem.choices.copulas[0]
        clusters = []
        for form in fit.form.clusters:
            first = tuple(
                Edge(edge.first, edge.second, *copula) if wholly or not edge.dependent else edge
                for edge in form.edges[: self.columns - 1]
            )
            margins = (margin,) * self.columns if wholly else form.margins
            clusters.append(form._replace(margins=margins, edges=first + form.edges[len(first) :]))
        return Start(fit.form._replace(clusters=tuple(clusters)), fit.theta, ())

    def add(self, new: Mode) -> Mode:
        if self.problem.rows.cells.has_intervals and not self.hopeless(new.fit.evidence):
            # Few importance points understate a tight dependence, which would favour more clusters.
            fit = new.fit
            gain = (
                self.problem.objective(fit.form, fit.theta, _MORE_POINTS)(fit.theta, 0)[0]
                - fit.value
            )
            new = replace(new, fit=replace(fit, evidence=fit.evidence + gain))
        plain, ranked = self.problem.choices.all_plain, [*self.by_count[new.count], new]
        ranked.sort(key=lambda mode: -mode.fit.evidence)
        self.by_count[new.count] = [
            mode
            for rank, mode in enumerate(ranked)
            if not any(
                (plain(mode.fit.form), mode.occupied) == (plain(better.fit.form), better.occupied)
                and alike(mode.labels, better.labels, new.count) >= SAME_BASIN
                for better in ranked[:rank]
            )
        ]
        return new
