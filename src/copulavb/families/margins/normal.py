"""The normal margin: z = y."""

from copulavb.families.margins.family import MarginFamily
from copulavb.numerics.compiling import Pointer, kernel
from copulavb.numerics.layout import BEND, BLOCK, SLOPE, Y, Z


@kernel
def _scores(block: Pointer, shapes: Pointer) -> None:
    for i in range(BLOCK):
        block[Z + i] = block[Y + i]
        block[SLOPE + i] = 1.0
        block[BEND + i] = 0.0


NORMAL = MarginFamily("normal", _scores)
# The pooled kernel estimate has already turned each column into normal scores.
POOLED = MarginFamily("pooled", _scores, adjustable=False)
