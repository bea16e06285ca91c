"""All that a fit leaves behind, and that a model file holds."""

from dataclasses import dataclass

import numpy as np

from copulavb.model.distribution import Distribution
from copulavb.model.labeller import Labeller


@dataclass(frozen=True, eq=False)
class Fitted:
    best: Distribution  # the one mixture that the tables describe
    predictive: Distribution  # behind densities, samples and every query
    draws: Distribution  # from the posterior, behind intervals
    labeller: Labeller
    tau_intervals: np.ndarray  # for each cluster and two columns, of the Gaussian vine's tau
    likeliest: Distribution | None = None  # the mixture with the most evidence, if not `best`
    # Only version 1 files have these: another distribution to score rows with, and empty clusters.
    scoring: Distribution | None = None
    spare: int = 0

    def voters(self, consensus: bool) -> Labeller:
        """The plausible fits, or else the best one alone."""
        everything = tuple(range(len(self.best.columns)))
        return self.labeller if consensus else Labeller(self.best, np.ones(1), everything)
