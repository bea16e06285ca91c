"""One fit from start to end: read the columns, search, refine the posterior, draw from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from copulavb.inference import ordering, preparing, serial
from copulavb.inference.job import Job, Table
from copulavb.inference.limits import thinning
from copulavb.inference.posterior.consensus import Consensus, consensus
from copulavb.inference.posterior.outcome import Outcome
from copulavb.inference.redundancy import loosen, redundant
from copulavb.inference.scaling import common_scale
from copulavb.inference.search import occupying
from copulavb.inference.search.stages import Found
from copulavb.inference.study import Study
from copulavb.model.chain import sequence_starts
from copulavb.model.column import Column
from copulavb.model.fitted import Fitted
from copulavb.model.labeller import Labeller
from copulavb.model.vine import INDEPENDENT

STAGES = 4


@dataclass(frozen=True)
class Result:
    fitted: Fitted
    parameter_count: int
    trace: list[float]  # of the ELBO
    converged: bool
    evidence: dict[int, float]  # by K
    stability: np.ndarray  # of each cluster
    serial_dependence: float
    redundant: dict[int, list[int]]
    limited: bool  # whether there may be more clusters than were allowed


def fit(table: Table, job: Job) -> Result:
    if table.lengths is None:
        table = replace(table, weights=table.weights / preparing.copies(table.X, table.weights))
    columns = _read_columns(table, job)
    derived = redundant(columns, preparing.complete_rows(columns, table.X))
    used = ordering.by_values(
        [j for j in range(len(columns)) if j not in derived], columns, table, job
    )
    ordered = table.lengths is not None or serial.is_series(table.X)
    study = Study(job, table, columns, used, ordered)
    job.done()
    full = study.search(study.problem)
    job.done()
    discounted, memory = study.discounted(full)
    agreed = consensus(discounted, job.settings, job.rng)
    outcome, named = Outcome(study, full, discounted, agreed), agreed.modes[0]
    labeller, stability = outcome.labeller(used)
    job.done()
    if derived:
        outcome = _extended(job, table, columns, labeller, derived)
    fitted, settings = outcome.fitted(labeller), job.settings
    fitted = fitted if derived else ordering.restored(fitted, used)
    most = max(named.count, full.suggested - 1)
    leads = {named.count: named.fit.evidence - discounted.winner.fit.evidence} | discounted.evidence
    job.done()
    return Result(
        fitted,
        outcome.parameter_count,
        outcome.trace,
        outcome.posterior.converged,
        {k: outcome.trace[-1] + lead for k, lead in sorted(leads.items())},
        stability,
        memory,
        derived,
        not settings.given and most >= settings.clusters > 1,
    )


def _read_columns(table: Table, job: Job) -> list[Column]:
    bend, places = len(job.settings.choices.margins) > 1, range(table.X.shape[1])

    def read(j: int, wanted: str | None = None) -> Column:
        x, bounds = table.X[:, j], table.bounds[j]
        return preparing.fit_column(x, table.weights, bounds, bend, job.settings.pooled, wanted)

    columns = list(job.map(read, places))
    if bend and (wanted := common_scale(columns, preparing.complete_rows(columns, table.X))):
        return list(job.map(partial(read, wanted=wanted), places))
    return columns


def _extended(
    job: Job, table: Table, columns: Sequence[Column], labeller: Labeller, derived: Iterable[int]
) -> Outcome:
    """The clusters on all columns, with rows held to the labels that the other columns gave.

    A redundant column has next to no spread given the others, and would else decide the clusters.
    """
    if table.lengths is None:
        kept = thinning(len(table.X))
        table = replace(table, X=table.X[kept], weights=table.weights[kept])
        shares = labeller.memberships(table.X)
    else:
        shares = labeller.regimes(table.X, sequence_starts(table.lengths), hindsight=True)
    labels = (shares.cumsum(axis=1)[:, :-1] < job.rng.random((len(shares), 1))).sum(axis=1)
    study, count = Study(job, table, columns, range(len(columns)), ordered=True), shares.shape[1]
    loosen(study.problem.rows.cells, derived, labels, job.rng)
    if study.problem.rows.cells.has_intervals:
        # So tight a dependence leaves importance points no room for error, and only Gaussian
        # copulas have exact ones.
        choices = replace(job.settings.choices, copulas=(("gaussian", False), (INDEPENDENT, False)))
        study.problem = replace(study.problem, choices=choices)
    mode = occupying.held(study.problem, np.eye(count)[:, labels], job.rng)
    study.problem = mode.problem
    found = Found(study.problem, [mode], mode, {}, study.problem)
    return Outcome(
        study, found, found, Consensus([mode], np.ones(1), np.ones(count)), np.arange(count)
    )
