"""Where each number lives in a parameter vector and in a kernel's block of rows."""

# A cluster's unconstrained parameters. A mixture's vector is one such run for each cluster,
# then the background's logit. Each margin is (median, log scale, two shapes).
LOGIT = 0
MARGIN = 1
MARGIN_WIDTH = 4
LOCATION, LOG_SCALE, SHAPE = 0, 1, 2
DEPENDENCE = MARGIN + 2 * MARGIN_WIDTH
CLUSTER_WIDTH = DEPENDENCE + 2

# A cluster's plan: the addresses of its three kernels, then whether its copula is reflected.
COPULA_KERNEL, REFLECTED = 2, 3

# Kernels work on this many rows at a time. With a fixed count and fixed offsets the compiler
# vectorises their loops, and their data stays in the processor's cache.
BLOCK = 128

# A margin's block: the input y, its normal score z, dz/dy, and derivatives of z and log(dz/dy).
Y, Z, SLOPE, BEND, Z_BY_SHAPE, LOG_SLOPE_BY_SHAPE = (BLOCK * row for row in (0, 1, 2, 3, 4, 6))
MARGIN_BLOCK = 8 * BLOCK

# A copula's block: two normal scores, the log-density, its derivatives, and spare rows.
Z1, Z2, LOG_C, BY_Z1, BY_Z2, BY_DEPENDENCE, BY_SHAPE, SPARE = (BLOCK * row for row in range(8))
COPULA_BLOCK = SPARE + 8 * BLOCK

# A copula sees scores up to this size: a tail probability of 5e-198.
LARGEST_SCORE = 30.0
# Standardised values are held within this, so that their squares stay finite.
LARGEST_VALUE = 1e30
