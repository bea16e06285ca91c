"""What a copula family is."""

from collections.abc import Callable
from dataclasses import dataclass

lazy from copulavb.families.copulas import COPULAS


@dataclass(frozen=True, eq=False)
class CopulaFamily:
    """A family's kernels handle positive dependence only, on normal scores.

    `links.rotation_signs` gives all four rotations. So the dependence parameter is signed, passes
    smoothly through independence, and is Kendall's tau as tau_cap * tanh(dependence).
    """

    name: str
    log_density: Callable[[], int]
    conditional: Callable[[], int]  # the normal score of h(first | second)
    # From the unconstrained (dependence, shape) to the textbook's parameters.
    natural: Callable[[float, float], tuple[float, ...]]
    tau_cap: float
    # From those to tail dependence: both low, both high, and one low with the other high.
    tails: Callable[..., tuple[float, float, float]] = lambda *_: (0.0, 0.0, 0.0)
    shape_priors: tuple[tuple[float, float], ...] = ()
    symmetric: bool = True  # reflection changes nothing

    def __reduce__(self) -> tuple[Callable[[str], CopulaFamily], tuple[str]]:
        return _named, (self.name,)  # its kernels cannot be pickled


def _named(name: str) -> CopulaFamily:
    return COPULAS[name]
