"""Fitting: priors, starts, the optimiser, the search and the variational posterior."""
