"""One fit from start to end: read the columns, search, refine the posterior, draw from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from copulavb.inference import preparing, serial
from copulavb.inference.form import Choices
from copulavb.inference.objective import Problem
from copulavb.inference.posterior import dispersion, ensemble
from copulavb.inference.posterior.consensus import consensus
from copulavb.inference.posterior.ensemble import Member
from copulavb.inference.posterior.variational import Refined, refine
from copulavb.inference.preparing import Bounds
from copulavb.inference.redundancy import redundant
from copulavb.inference.scaling import common_scale
from copulavb.inference.search import occupying, stages
from copulavb.inference.search.exploring import Search
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.stages import Found
from copulavb.model.chain import sequence_starts
from copulavb.model.column import Column
from copulavb.model.distribution import Distribution
from copulavb.model.fitted import Fitted
from copulavb.model.labeller import Labeller
from copulavb.model.mixture import Mixture

STAGES = 4
_STRAY_CAP = 0.05
# With normal margins the model is to be a Gaussian mixture, so the background takes only rows
# some fifteen standard deviations from every cluster.
_NORMAL_STRAY_CAP = 1e-50
_FEWEST_INDEPENDENT = 10  # rows for each column that a series counts as, at least
_EXTENSION_ROWS = 12_000


@dataclass(frozen=True)
class Settings:
    clusters: int  # the most that may be used
    given: bool  # whether the user asked for just that many
    choices: Choices
    pooled: tuple[str, float] | None
    tries: int
    max_iter: int
    tol: float


@dataclass(frozen=True)
class Job:
    settings: Settings
    rng: np.random.Generator
    map: Callable  # spreads work over threads
    done: Callable[[], object]  # is called after each stage


@dataclass(frozen=True)
class Result:
    fitted: Fitted
    parameter_count: int
    trace: list[float]
    converged: bool
    evidence: dict[int, float]
    stability: np.ndarray  # of each cluster
    serial_dependence: float
    redundant: dict[int, list[int]]
    limited: bool  # whether there may be more clusters than were allowed


@dataclass(frozen=True)
class Table:
    X: np.ndarray
    weights: np.ndarray
    lengths: np.ndarray | None  # of its sequences, if memberships are to follow a chain
    bounds: Sequence[Bounds]


class _Run:
    """The fit of some of a table's columns."""

    def __init__(self, job: Job, table: Table, columns: Sequence[Column], ordered: bool) -> None:
        self.job, self.columns, settings = job, tuple(columns), job.settings
        lengths = np.array([len(table.X)]) if table.lengths is None else table.lengths
        starts = sequence_starts(lengths) if ordered else None
        rows, self.background, self.log_factor = preparing.prepare(
            columns, table.X, table.weights, starts, job.map
        )
        cap = _NORMAL_STRAY_CAP if settings.choices.margins == ("normal",) else _STRAY_CAP
        self.problem = Problem(rows, settings.choices, cap, table.lengths is not None, job.map)

    def distribution(self, mixtures: Sequence[Mixture]) -> Distribution:
        return Distribution(self.columns, self.background, tuple(mixtures))

    def search(self, problem: Problem, known: Sequence[Mode] = ()) -> Found:
        settings, rng = self.job.settings, self.job.rng

        def begin(part: Problem) -> Search:
            return Search(part, settings.clusters, settings.given, settings.tries, rng)

        return stages.search(problem, begin, rng, known)

    def discounted(self, found: Found) -> tuple[Found, float]:
        """A series' search again, with its rows counted for the information that they carry."""
        problem, rows = found.problem, found.problem.rows
        if rows.starts is None or problem.memory:
            return found, 1.0
        memory = dispersion.memory(problem, max(found.modes, key=lambda mode: mode.log_posterior))
        discount = np.clip(rows.total / (_FEWEST_INDEPENDENT * len(self.columns)), 1, memory)
        fewer = replace(problem, rows=rows.weighted(rows.weights / discount))
        return self.search(fewer, [found.winner]), memory

    def refined(self, found: Found) -> Refined:
        """The winner's posterior, given every row at its full weight."""
        settings, mode = self.job.settings, found.winner
        if found.problem is not self.problem:
            fit, shares = Modes(self.problem).climb(mode.fit, 30)
            full = Mode.at(self.problem, fit, {}, shares)
            mode = (
                full
                if full.occupied and not mode.forced
                else occupying.as_it_is(self.problem, mode.fit)
            )
        return refine(self.problem, mode.fit, settings.max_iter, settings.tol, not mode.forced)


def fit(table: Table, job: Job) -> Result:
    settings = job.settings
    if table.lengths is None:
        table = replace(table, weights=table.weights / preparing.copies(table.X, table.weights))

    def read(j: int, wanted: str | None = None) -> Column:
        x, bounds = table.X[:, j], table.bounds[j]
        return preparing.fit_column(x, table.weights, bounds, bend, settings.pooled, wanted)

    bend, places = len(settings.choices.margins) > 1, range(table.X.shape[1])
    columns = list(job.map(read, places))
    if bend and (wanted := common_scale(columns, table.X)):
        columns = list(job.map(partial(read, wanted=wanted), places))
    derived = redundant(columns, table.X)
    used = [j for j in range(len(columns)) if j not in derived]
    ordered = table.lengths is not None or serial.is_series(table.X)
    run = _Run(
        job,
        replace(table, X=table.X[:, used]) if derived else table,
        [columns[j] for j in used],
        ordered,
    )
    job.done()
    dense = run.search(run.problem)
    suggested = dense.suggested
    job.done()
    cautious, memory = run.discounted(dense)
    posterior = run.refined(cautious)
    job.done()

    winner, weights = cautious.winner, run.problem.rows.weights
    best = run.problem.mixture(posterior.gaussian.form, posterior.gaussian.mean)
    order = np.argsort(-best.weights, kind="stable")
    agreed = consensus(winner, cautious.modes, settings.given, weights)
    voters = [best.reordered(order)] + [
        _aligned(winner, order, mode, run.problem.mixture(mode.fit.form, mode.fit.theta), weights)
        for mode in agreed.modes[1:]
    ]
    labeller = Labeller(run.distribution(voters), agreed.votes, tuple(used))
    stability, behind = agreed.stability[order], cautious.evidence
    if derived:
        run, dense = _extended(job, table, columns, labeller)
        cautious, posterior, order = dense, run.refined(dense), np.arange(winner.count)
    fitted = _fitted(run, dense, cautious, posterior, order, labeller)
    trace = [value + run.log_factor for value in posterior.trace]
    fixed = (
        1
        + (run.problem.stray_cap == _NORMAL_STRAY_CAP)
        + posterior.gaussian.form.memory * (2 * winner.count - 1)
    )
    job.done()
    evidence = {k: trace[-1] + value for k, value in behind.items()}
    return Result(
        fitted,
        posterior.gaussian.size - fixed,
        trace,
        posterior.converged,
        evidence,
        stability,
        memory,
        derived,
        not settings.given and max(winner.count, suggested - 1) >= settings.clusters > 1,
    )


def _aligned(
    winner: Mode, order: np.ndarray, mode: Mode, mixture: Mixture, weights: np.ndarray
) -> Mixture:
    """With its clusters in the order of the winner's, if it has as many."""
    if mode.count != winner.count:
        return mixture
    return mixture.reordered(
        order if mode is winner else ensemble.matching(winner, mode, weights)[order]
    )


def _extended(
    job: Job, table: Table, columns: Sequence[Column], labeller: Labeller
) -> tuple[_Run, Found]:
    """The clusters on all columns, with rows held to the labels that the other columns gave.

    A redundant column has next to no spread given the others, and would else decide the clusters.
    """
    if table.lengths is None:
        stride = len(table.X) // _EXTENSION_ROWS + 1
        table = replace(table, X=table.X[::stride], weights=table.weights[::stride])
        shares = labeller.memberships(table.X)
    else:
        shares = labeller.regimes(table.X, sequence_starts(table.lengths), hindsight=True)
    labels = (shares.cumsum(axis=1)[:, :-1] < job.rng.random((len(shares), 1))).sum(axis=1)
    run = _Run(job, table, columns, ordered=True)
    run.problem, mode = occupying.held(
        run.problem, labels, shares.shape[1], occupying.FIRMLY, job.rng
    )
    return run, Found(run.problem, [mode], mode, {}, False)


def _fitted(
    run: _Run,
    dense: Found,
    cautious: Found,
    posterior: Refined,
    order: np.ndarray,
    labeller: Labeller,
) -> Fitted:
    """Densities come from the `dense` search, and intervals from the `cautious` one."""
    rng, winner, weights = run.job.rng, cautious.winner, run.problem.rows.weights
    known = {winner: posterior.gaussian} if cautious is dense else {}

    def drawn(found: Found, members: list[Member]) -> Distribution:
        draws = ensemble.draws(found.problem, members, rng, checked=not found.sampled)
        return run.distribution([_aligned(winner, order, *draw, weights) for draw in draws])

    members = ensemble.members(dense.problem, dense.modes, known, rng)
    if dense.sampled:  # the parameters are then so well known that draws add nothing to a density
        mode, q = max(members, key=lambda member: member.mode.log_posterior)
        predictive = run.distribution(
            [_aligned(winner, order, mode, dense.problem.mixture(q.form, q.mean), weights)]
        )
    else:
        predictive = drawn(dense, members)
    if cautious is not dense:
        members = ensemble.members(cautious.problem, cautious.modes, known, rng)
    alike = [member for member in members if member.mode.count == winner.count]
    if len(alike) < len(members) / 2:
        same = [mode for mode in cautious.modes if mode.count == winner.count]
        alike = ensemble.members(cautious.problem, same, known, rng)
    misfits = {
        mode: dispersion.misfit(cautious.problem, mode)
        for mode in {m.mode: 0 for m in members + alike}
    }
    widened = {
        member: Member(member.mode, member.gaussian.widened(misfits[member.mode]))
        for member in members + alike
    }
    draws = ensemble.draws(
        cautious.problem, [widened[member] for member in members], rng, checked=False
    )
    best = run.problem.mixture(posterior.gaussian.form, posterior.gaussian.mean).reordered(order)
    return Fitted(
        run.distribution([best]),
        predictive,
        run.distribution([_aligned(winner, order, *draw, weights) for draw in draws]),
        labeller,
        ensemble.tau_intervals(winner, [widened[member] for member in alike], weights, rng)[order],
    )
