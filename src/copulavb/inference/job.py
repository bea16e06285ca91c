"""What a fit is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from copulavb.inference.form import Choices
from copulavb.inference.preparing import Bounds


@dataclass(frozen=True)
class Settings:
    clusters: int  # the most that may be used
    given: bool  # whether the user asked for just that many
    choices: Choices
    pooled: tuple[str, float] | None  # the kernel and bandwidth factor of pooled margins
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
class Table:
    X: np.ndarray
    weights: np.ndarray
    lengths: np.ndarray | None  # of its sequences, if memberships are to follow a chain
    bounds: Sequence[Bounds]
