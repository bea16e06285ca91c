"""Holding rows to clusters: so that each of a given number has some, or to keep known labels."""

from dataclasses import replace

import numpy as np

from copulavb.inference.limits import FEWEST_ROWS, SLIGHT_SHARE, SURE_SHARE
from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import BOUND, Fit
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.moves import Moves
from copulavb.numerics.layout import LOGITS
from copulavb.numerics.sweeps import RULED_OUT


def held(problem: Problem, shares: np.ndarray, rng: np.random.Generator) -> Mode:
    """The mode of the problem in which rows are ruled out of all but their own clusters.

    A row that has shares in several clusters is split among them.
    """
    rows, own = problem.rows, shares > SLIGHT_SHARE
    if not problem.memory:  # a chain's rows keep their order, and are in one cluster each
        labels, chosen = own.nonzero()
        rows = rows.take(chosen).weighted(rows.weights[chosen] * shares[own])
        own = labels == np.arange(len(shares))[:, None]
    problem = replace(problem, rows=rows.with_offsets(RULED_OUT * ~own))
    modes, start = Modes(problem), Moves(problem, 1, rng).from_shares(own)
    modes.polish(*modes.climb(start, 5), start.new)
    return modes.by_count[len(shares)][0]


def occupied(problem: Problem, count: int, rng: np.random.Generator) -> Mode:
    """Where every mode leaves a cluster without rows, the nearest fit that does not.

    Rows are held to a partition. If that is not enough, weights are raised, a row at a time.
    """
    labels = Moves(problem, 1, rng).partition(count)
    mode = _as_it_is(problem, held(problem, np.eye(count)[:, labels], rng).fit)
    for _ in range(FEWEST_ROWS * count**2):
        if not len(short := thin(mode)):
            break
        logs = np.log(mode.shares[:-1])
        behind = np.unique(logs.max(axis=0) - logs[short[0]])
        theta = mode.fit.theta.copy()
        theta[LOGITS + short[0]] += behind[behind > 0][:2].mean() + 1e-9
        if not theta[LOGITS + short[0]] < BOUND:  # so few rows cannot fill every cluster
            break
        mode = _as_it_is(problem, replace(mode.fit, theta=theta))
    return mode


def thin(mode: Mode) -> np.ndarray:
    """The clusters that are the likeliest for too few rows to be sure of keeping any."""
    sizes = np.bincount(mode.labels, minlength=mode.count)
    fewest = np.clip(len(mode.labels) // (FEWEST_ROWS * mode.count), 1, FEWEST_ROWS)
    sure = np.bincount(mode.labels, mode.shares[:-1].max(axis=0) > SURE_SHARE, mode.count)
    return np.flatnonzero((sizes < fewest) & (sure == 0))


def on(problem: Problem, mode: Mode) -> Mode:
    """The same clusters, unmoved, as they are on the problem's rows."""
    return mode if mode.problem is problem else _as_it_is(problem, mode.fit)


def _as_it_is(problem: Problem, fit: Fit) -> Mode:
    fit, shares = Modes(problem).climb(fit, 0)
    return replace(Mode.at(problem, fit, {}, shares), forced=True)
