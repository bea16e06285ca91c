"""Holding rows to clusters: so that each of a given number has some, or to keep known labels."""

from dataclasses import replace

import numpy as np

from copulavb.inference.objective import Problem
from copulavb.inference.optimiser import Fit
from copulavb.inference.search.modes import Mode, Modes
from copulavb.inference.search.moves import Moves
from copulavb.numerics.layout import LOGITS

FIRMLY = 1000.0  # nats
_HOLDS = (0.5, 1.5, 4.0, FIRMLY)
_MOST_ROUNDS, _LONGEST_STEP = 200, 5.0
_FEWEST, _SURE = 4, 0.9  # rows that a cluster must hold, unless it has this share of one


def held(
    problem: Problem, labels: np.ndarray, count: int, hold: float, rng: np.random.Generator
) -> tuple[Problem, Mode]:
    """The problem in which a row loses `hold` nats outside its labelled cluster, and its mode."""
    own = labels == np.arange(count)[:, None]
    problem = replace(problem, rows=problem.rows.with_offsets(hold * (own - 1.0)))
    modes, start = Modes(problem), Moves(problem, 1, rng).from_shares(own)
    modes.polish(*modes.climb(start, 5), start.new)
    return problem, modes.by_count[count][0]


def occupied(problem: Problem, count: int, rng: np.random.Generator) -> Mode:
    """Where every mode leaves a cluster without rows, the nearest fit that does not.

    Rows are held to a partition ever more firmly. If even that fails, weights are raised.
    """
    labels = Moves(problem, 1, rng).partition(count)
    for hold in _HOLDS:
        fit = held(problem, labels, count, hold, rng)[1].fit
        mode = as_it_is(problem, fit)
        if not len(thin(mode)):
            break
    for _ in range(_MOST_ROUNDS):
        if not len(short := thin(mode)):
            break
        logs = np.log(mode.shares[:-1])
        behind = np.unique(logs.max(axis=0) - logs[short[0]])
        theta = mode.fit.theta.copy()
        theta[LOGITS + short[0]] += min(behind[behind > 0][:2].mean() + 1e-9, _LONGEST_STEP)
        mode = as_it_is(problem, replace(mode.fit, theta=theta))
    return mode


def thin(mode: Mode) -> np.ndarray:
    """The clusters that are the likeliest for too few rows to be sure of keeping any."""
    sizes = np.bincount(mode.labels, minlength=mode.count)
    fewest = np.clip(len(mode.labels) // (_FEWEST * mode.count), 1, _FEWEST)
    sure = np.bincount(mode.labels, mode.shares[:-1].max(axis=0) > _SURE, mode.count)
    return np.flatnonzero((sizes < fewest) & (sure == 0))


def as_it_is(problem: Problem, fit: Fit) -> Mode:
    fit, shares = Modes(problem).climb(fit, 0)
    return replace(Mode.at(problem, fit, {}, shares), forced=True)
