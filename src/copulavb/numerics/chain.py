"""Forward-backward for a Markov chain of memberships. Arrays have a row for each time step."""

import numpy as np

from copulavb.numerics.compiling import compiled


@compiled
def forward(
    emissions: np.ndarray,
    starts: np.ndarray,
    initial: np.ndarray,
    transitions: np.ndarray,
    ahead: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill `ahead` with each row's state probabilities given earlier rows, and `totals` with its
    density. `starts` marks the rows that begin a sequence.
    """
    states = len(initial)
    for t in range(len(emissions)):
        totals[t] = 0.0
        for j in range(states):
            chance = initial[j]
            if not starts[t]:
                chance = 0.0
                for i in range(states):
                    chance += ahead[t - 1, i] * emissions[t - 1, i] * transitions[i, j]
                chance /= totals[t - 1]
            ahead[t, j] = chance
            totals[t] += chance * emissions[t, j]


@compiled
def backward(
    emissions: np.ndarray,
    starts: np.ndarray,
    transitions: np.ndarray,
    ahead: np.ndarray,
    totals: np.ndarray,
    behind: np.ndarray,
    moves: np.ndarray,
) -> None:
    """Fill `behind` with the scaled density of later rows, and add expected moves to `moves`."""
    rows, states = emissions.shape
    for t in range(rows - 1, -1, -1):
        last = t == rows - 1 or starts[t + 1]
        for i in range(states):
            behind[t, i] = 1.0 if last else 0.0
            here = ahead[t, i] * emissions[t, i] / totals[t]
            for j in range(0 if last else states):
                onward = transitions[i, j] * emissions[t + 1, j] * behind[t + 1, j] / totals[t + 1]
                behind[t, i] += onward
                moves[i, j] += here * onward


@compiled
def fill_path(ceilings: np.ndarray, uniforms: np.ndarray, out: np.ndarray) -> None:
    """Walk from out[0], where `ceilings` holds the transitions' running sums."""
    for t in range(1, len(out)):
        state = 0
        while state < len(ceilings) - 1 and uniforms[t] > ceilings[out[t - 1], state]:
            state += 1
        out[t] = state
