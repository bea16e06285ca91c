"""The margin families. To add one, write its file and list it in `FLEXIBLE`."""

from copulavb.families.margins.box_cox import BOX_COX
from copulavb.families.margins.burr import BURR
from copulavb.families.margins.family import MarginFamily
from copulavb.families.margins.johnson_sb import JOHNSON_SB
from copulavb.families.margins.johnson_su import JOHNSON_SU
from copulavb.families.margins.lomax import LOMAX
from copulavb.families.margins.normal import NORMAL, POOLED
from copulavb.families.margins.peaked import PEAKED
from copulavb.families.margins.student import STUDENT

__all__ = ["MARGINS", "MARGIN_CHOICES", "MarginFamily"]

FLEXIBLE = (JOHNSON_SU, BOX_COX, JOHNSON_SB, PEAKED, BURR, STUDENT)

MARGINS = {family.name: family for family in (NORMAL, POOLED, LOMAX, *FLEXIBLE)}
# The families that each value of the estimator's `marginals` allows.
MARGIN_CHOICES = {"auto": (NORMAL, *FLEXIBLE), "normal": (NORMAL,), "pooled": (POOLED,)}
