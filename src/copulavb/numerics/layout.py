"""Where each number lives in a parameter vector and in a kernel's block of rows."""

# A cluster's unconstrained parameters are (median, log scale, two shapes) for each margin, and
# then (dependence, shape) for each edge of its vine.
MARGIN_WIDTH, EDGE_WIDTH = 4, 2
LOCATION, LOG_SCALE, SHAPE = 0, 1, 2

# A mixture's vector is the background's logit, a logit for each cluster, and then the clusters.
STRAY_LOGIT, LOGITS = 0, 1

# A cluster's program has a head, a line for each margin, and a line for each edge.
LINE_WIDTH = 7
EDGES = 0  # of the head
KERNEL, SHAPES = 0, 1  # the address of the family's kernel, and how many shapes it has
CONDITIONAL, REFLECTED, INPUTS, WANTED = 2, 3, 4, 6  # WANTED has a bit for each output in use

# Kernels work on this many rows at a time. With a fixed count and fixed offsets the compiler
# vectorises their loops, and their data stays in the processor's cache.
BLOCK = 128

# A margin's block: the input y, its normal score z, dz/dy, and derivatives of z and log(dz/dy).
Y, Z, SLOPE, BEND, Z_BY_SHAPE, LOG_SLOPE_BY_SHAPE = (BLOCK * row for row in (0, 1, 2, 3, 4, 6))
MARGIN_BLOCK = 8 * BLOCK

# A copula's block: two normal scores, a value, its derivatives, and spare rows. The value is the
# log-density, or the normal score of the first given the second.
Z1, Z2, VALUE, BY_Z1, BY_Z2, BY_DEPENDENCE, BY_SHAPE, SPARE = (BLOCK * row for row in range(8))
COPULA_BLOCK = SPARE + 8 * BLOCK

# A copula sees scores up to this size: a tail probability of 5e-198.
LARGEST_SCORE = 30.0
# Standardised values are held within this, so that their squares stay finite.
LARGEST_VALUE = 1e30
