"""What a copula family is, and how it is turned to face any corner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class CopulaFamily:
    """A family's kernel handles positive dependence only, on normal scores.

    Negative dependence negates the second score, and a reflected copula negates both, which
    gives all four rotations. So the dependence parameter is signed, passes smoothly through
    independence, and means nearly the same tau in every family.
    """

    name: str
    kernel: Callable[[], int]
    library_name: str  # of the family in pyvinecopulib
    # From the unconstrained (dependence, shape) to pyvinecopulib's parameters.
    natural: Callable[[float, float], tuple[float, ...]]
    tau_cap: float
    shape_priors: tuple[tuple[float, float], ...] = ()
    symmetric: bool = True  # reflection changes nothing


@dataclass(frozen=True, eq=False)
class Copula:
    family: CopulaFamily
    reflected: bool = False

    def rotation(self, dependence: float) -> int:
        """In degrees, as pyvinecopulib counts them; 0 for a symmetric family."""
        if self.family.symmetric:
            return 0
        if dependence >= 0:
            return 180 if self.reflected else 0
        return 90 if self.reflected else 270

    def bicop(self, dependence: float, shape: float) -> Any:
        """The same copula in pyvinecopulib, for sampling, CDFs, tau and tail coefficients."""
        import pyvinecopulib  # slow to import, and fitting does not need it

        parameters = np.array(self.family.natural(max(abs(dependence), 1e-6), shape))
        if self.family.symmetric and dependence < 0:
            parameters[:1] *= -1
        return pyvinecopulib.Bicop(
            getattr(pyvinecopulib.BicopFamily, self.family.library_name),
            self.rotation(dependence),
            parameters.reshape(len(parameters), min(len(parameters), 1)),
        )
