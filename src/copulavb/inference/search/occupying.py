"""Holding rows to clusters: so that each of a given number has some, or to keep known labels."""

from dataclasses import replace

import numpy as np

from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.moves import Moves
from copulavb.numerics.layout import LOGITS
from copulavb.numerics.sweeps import RULED_OUT

FIRMLY = -RULED_OUT  # nats
_HOLDS = (0.5, 1.5, 4.0, FIRMLY)
_LEAST_SHARE = 0.02
_MOST_ROUNDS, _LONGEST_STEP, _LARGEST_LOGIT = 200, 5.0, 50.0
_FEWEST, _SURE = 4, 0.9  # rows that a cluster must hold, unless it has this share of one


def held(problem: Problem, shares: np.ndarray, hold: float, rng: np.random.Generator) -> Mode:
    """The mode of the problem in which rows lose `hold` nats outside their own clusters.

    A row that has shares in several clusters is split among them.
    """
    rows, own = problem.rows, shares > _LEAST_SHARE
    if not problem.memory:  # a chain's rows keep their order, and are in one cluster each
        labels, chosen = own.nonzero()
        rows = rows.take(chosen).weighted(rows.weights[chosen] * shares[own])
        own = labels == np.arange(len(shares))[:, None]
    problem = replace(problem, rows=rows.with_offsets(hold * (own - 1.0)))
    modes, start = Modes(problem), Moves(problem, 1, rng).from_shares(own)
    modes.polish(*modes.climb(start, 5), start.new)
    return modes.by_count[len(shares)][0]


def occupied(problem: Problem, count: int, rng: np.random.Generator) -> Mode:
    """Where every mode leaves a cluster without rows, the nearest fit that does not.

    Rows are held to a partition ever more firmly. If even that fails, weights are raised.
    """
    labels = Moves(problem, 1, rng).partition(count)
    for hold in _HOLDS:
        fit = held(problem, np.eye(count)[:, labels], hold, rng).fit
        mode = _as_it_is(problem, fit)
        if not len(thin(mode)):
            break
    for _ in range(_MOST_ROUNDS):
        if not len(short := thin(mode)):
            break
        logs = np.log(mode.shares[:-1])
        behind = np.unique(logs.max(axis=0) - logs[short[0]])
        theta = mode.fit.theta.copy()
        theta[LOGITS + short[0]] += min(behind[behind > 0][:2].mean() + 1e-9, _LONGEST_STEP)
        if theta[LOGITS + short[0]] > _LARGEST_LOGIT:  # so few rows cannot fill every cluster
            break
        mode = _as_it_is(problem, replace(mode.fit, theta=theta))
    return mode


def thin(mode: Mode) -> np.ndarray:
    """The clusters that are the likeliest for too few rows to be sure of keeping any."""
    sizes = np.bincount(mode.labels, minlength=mode.count)
    fewest = np.clip(len(mode.labels) // (_FEWEST * mode.count), 1, _FEWEST)
    sure = np.bincount(mode.labels, mode.shares[:-1].max(axis=0) > _SURE, mode.count)
    return np.flatnonzero((sizes < fewest) & (sure == 0))


def on(problem: Problem, mode: Mode) -> Mode:
    """The same clusters, unmoved, as they are on the problem's rows."""
    return mode if mode.problem is problem else _as_it_is(problem, mode.fit)


def _as_it_is(problem: Problem, fit: Fit) -> Mode:
    fit, shares = Modes(problem).climb(fit, 0)
    return replace(Mode.at(problem, fit, {}, shares), forced=True)
