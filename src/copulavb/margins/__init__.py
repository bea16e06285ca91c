"""The margin families. To add one, write its file and list it in `FLEXIBLE`."""

from copulavb.margins.box_cox import BOX_COX
from copulavb.margins.family import MarginFamily
from copulavb.margins.johnson_sb import JOHNSON_SB
from copulavb.margins.johnson_su import JOHNSON_SU
from copulavb.margins.normal import NORMAL, POOLED
from copulavb.margins.peaked import PEAKED

__all__ = ["MARGINS", "MARGIN_CHOICES", "NORMAL", "POOLED", "MarginFamily"]

FLEXIBLE = (JOHNSON_SU, BOX_COX, JOHNSON_SB, PEAKED)

MARGINS = {family.name: family for family in (NORMAL, POOLED, *FLEXIBLE)}
# The families that each value of the estimator's `marginals` allows.
MARGIN_CHOICES = {"auto": (NORMAL, *FLEXIBLE), "normal": (NORMAL,), "pooled": (POOLED,)}
