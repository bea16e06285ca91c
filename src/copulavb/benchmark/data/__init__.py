"""What the benchmark fits: generated data with its truth, and real data."""
