"""The methods that a study compares. Each takes rows, K and a seed, and returns a model."""
