"""Building blocks for the compiled kernels."""
