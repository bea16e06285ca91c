"""The posterior: a Gaussian at each mode, and the ensemble of modes."""
