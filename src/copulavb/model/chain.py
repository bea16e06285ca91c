"""Memberships that follow a Markov chain. Arrays have a row for each state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from copulavb.numerics.chain import backward, fill_path, forward


def stationary(transitions: np.ndarray) -> np.ndarray:
    """The share of time that the chain spends in each state."""
    size = len(transitions)
    return np.linalg.solve((np.eye(size) - transitions + 1).T, np.ones(size))


def sequence_starts(lengths: np.ndarray) -> np.ndarray:
    """For each row of sequences with these lengths, whether it is the first of its own."""
    starts = np.zeros(int(np.sum(lengths)), dtype=bool)
    starts[np.cumsum(lengths) - lengths] = True
    return starts


def walk(
    initial: np.ndarray, transitions: np.ndarray, steps: int, rng: np.random.Generator
) -> np.ndarray:
    states = np.full(steps, rng.choice(len(initial), p=initial))
    fill_path(transitions.cumsum(axis=1), rng.random(steps), states)
    return states


@dataclass(frozen=True, eq=False)
class Passage:
    """What a chain makes of a series, from each state's log-density at each row."""

    log_emissions: np.ndarray
    starts: np.ndarray
    initial: np.ndarray
    transitions: np.ndarray

    @cached_property
    def _forward(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        peak = self.log_emissions.max(axis=0)
        emissions = np.exp(np.maximum(self.log_emissions - peak, -200).T, order="C")
        ahead, totals = np.empty(emissions.shape), np.empty(len(peak))
        forward(emissions, self.starts, self.initial, self.transitions, ahead, totals)
        return emissions, ahead, totals, peak

    @cached_property
    def _backward(self) -> tuple[np.ndarray, np.ndarray]:
        emissions, ahead, totals, _ = self._forward
        behind, moves = np.empty(ahead.shape), np.zeros(self.transitions.shape)
        backward(emissions, self.starts, self.transitions, ahead, totals, behind, moves)
        return behind, moves

    @property
    def log_density(self) -> np.ndarray:
        """Of each row, given earlier ones."""
        return np.log(self._forward[2]) + self._forward[3]

    @property
    def predicted(self) -> np.ndarray:
        """The states' probabilities, given earlier rows."""
        return self._forward[1].T

    @property
    def filtered(self) -> np.ndarray:
        """Given the row and earlier ones."""
        emissions, ahead, totals, _ = self._forward
        return (ahead * emissions).T / totals

    @property
    def smoothed(self) -> np.ndarray:
        """Given every row."""
        return self.filtered * self._backward[0].T

    @property
    def left_out(self) -> np.ndarray:
        """In proportion to the probabilities given every other row."""
        return self.predicted * self._backward[0].T

    @property
    def moves(self) -> np.ndarray:
        """The expected number of moves from each state to each."""
        return self._backward[1]
