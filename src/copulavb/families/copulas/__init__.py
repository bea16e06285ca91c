"""The copula families. To add one, write its file and list it in `COPULAS`."""

from copulavb.families.copulas.clayton import CLAYTON
from copulavb.families.copulas.family import CopulaFamily
from copulavb.families.copulas.frank import FRANK
from copulavb.families.copulas.gaussian import GAUSSIAN
from copulavb.families.copulas.gumbel import GUMBEL
from copulavb.families.copulas.independence import INDEPENDENCE
from copulavb.families.copulas.student import STUDENT

__all__ = ["COPULAS", "ORIENTED", "CopulaFamily"]

COPULAS = {
    family.name: family for family in (GAUSSIAN, STUDENT, FRANK, CLAYTON, GUMBEL, INDEPENDENCE)
}
# Each family's name, with whether it is reflected.
ORIENTED = tuple(
    (name, reflected)
    for name, family in COPULAS.items()
    for reflected in ((False,) if family.symmetric else (False, True))
)
