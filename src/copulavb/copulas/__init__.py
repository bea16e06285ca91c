"""The copula families. To add one, write its file and list it in `COPULAS`."""

from copulavb.copulas.clayton import CLAYTON
from copulavb.copulas.family import Copula, CopulaFamily
from copulavb.copulas.frank import FRANK
from copulavb.copulas.gaussian import GAUSSIAN
from copulavb.copulas.gumbel import GUMBEL
from copulavb.copulas.independence import INDEPENDENCE
from copulavb.copulas.student import STUDENT

__all__ = ["COPULAS", "ORIENTED", "Copula", "CopulaFamily"]

COPULAS = {
    family.name: family for family in (GAUSSIAN, STUDENT, FRANK, CLAYTON, GUMBEL, INDEPENDENCE)
}
# Each family by name and reflection.
ORIENTED = {
    (name, reflected): Copula(family, reflected)
    for name, family in COPULAS.items()
    for reflected in ((False,) if family.symmetric else (False, True))
}
