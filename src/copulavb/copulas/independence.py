"""The independence copula: c = 1."""

from copulavb.copulas.family import CopulaFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.layout import (
    BLOCK,
    BY_Z1,
    BY_Z2,
    LOG_C,
)


@kernel
def _log_density(block: Pointer, parameters: Pointer) -> None:
    for i in range(BLOCK):
        block[LOG_C + i] = block[BY_Z1 + i] = block[BY_Z2 + i] = 0.0


INDEPENDENCE = CopulaFamily("independence", _log_density, "indep", lambda *_: (), tau_cap=0.0)
