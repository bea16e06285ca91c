"""Weights that differ from row to row, where clusters follow a chain."""

from collections.abc import Callable
from typing import Any

import numpy as np

from copulavb.model.chain import Passage, sequence_starts
from copulavb.model.column import Cells
from copulavb.model.distribution import Distribution
from copulavb.model.queries.questions import check_lengths


def has_memory(distribution: Distribution) -> bool:
    return any(mixture.transitions is not None for mixture in distribution.mixtures)


def row_weights(
    distribution: Distribution, cells: Cells, lengths: Any, view: Callable[[Passage], np.ndarray]
) -> np.ndarray:
    """The components' weights in each row, from the state probabilities that `view` picks."""
    mixtures = distribution.mixtures
    if not has_memory(distribution):
        fixed = distribution.components[1]
        return np.broadcast_to(fixed[:, None], (len(fixed), len(cells)))
    starts = sequence_starts(check_lengths(lengths, len(cells)))
    weights = []
    for mixture, passage in zip(mixtures, distribution.passages(cells, starts), strict=True):
        states = view(passage)
        weights.append((1 - mixture.stray) * states / states.sum(axis=0))
    stray = np.full(len(cells), sum(mixture.stray for mixture in mixtures))
    return np.vstack([*weights, stray]) / len(mixtures)
