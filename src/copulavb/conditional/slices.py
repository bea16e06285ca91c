"""The mixture cut along given values of one column, in working units."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from copulavb import background
from copulavb.component import margin_slots
from copulavb.conditional.copulas import conditional_cdf
from copulavb.frame import Frame, ScaledAxis
from copulavb.mixture import Mixture
from copulavb.numerics.elementary import LOG_2PI
from copulavb.numerics.layout import LARGEST_VALUE, LOCATION, LOG_SCALE

_WORKING_UNITS = Frame((ScaledAxis(0.0, 1.0), ScaledAxis(0.0, 1.0)))
_FARTHEST = float(np.arcsinh(LARGEST_VALUE))
_NEGLIGIBLE = 1e-17
_MOST_STEPS = 200


def given_medians(mixture: Mixture, column: int) -> np.ndarray:
    return _margins(mixture, column)[:, LOCATION]


def _margins(mixture: Mixture, column: int) -> np.ndarray:
    return np.array([part.parameters[margin_slots(column)] for part in mixture.components])


class Slices:
    """For each given value, the other column is a mixture with weights of its own."""

    def __init__(self, mixture: Mixture, column: int, given: np.ndarray) -> None:
        self.mixture, self.column, self.given = mixture, column, given
        self.scores = np.empty((len(mixture.components), len(given)))
        shares = np.empty((len(self.scores) + 1, len(given)))  # the background's come last
        with np.errstate(divide="ignore"):  # a weight may be zero
            weights = np.log(mixture.weights * (1 - mixture.background_weight)) - LOG_2PI / 2
            for k, component in enumerate(mixture.components):
                self.scores[k], slope = component.scores(column, given)
                shares[k] = np.log(slope) - self.scores[k] ** 2 / 2 + weights[k]
            shares[-1] = np.log(mixture.background_weight) + background.log_density(given)
        peak = shares.max(axis=0)
        shares -= peak
        np.exp(shares.clip(min=-700, out=shares), out=shares)
        total = shares.sum(axis=0)
        shares /= total
        self.shares, self.log_marginal = shares, peak + np.log(total)

    def pick(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` components for each given value, drawn by their shares."""
        ceilings = self.shares[:-1].cumsum(axis=0)
        draws = rng.random((count, len(self.given))) * ceilings[-1]
        return sum((draws > ceiling for ceiling in ceilings[:-1]), np.zeros(draws.shape, np.int16))

    def cdf(self, y: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        total = self.shares[-1, rows] * background.cdf(y)
        for k, component in enumerate(self.mixture.components):
            shares = self.shares[k, rows]
            if shares.max() > _NEGLIGIBLE:
                z = component.scores(1 - self.column, y)[0]
                total += shares * conditional_cdf(component, self.column, self.scores[k, rows], z)
        return total.clip(0, 1)

    def _log_density(self, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        pairs = np.column_stack([y, self.given[rows]] if self.column else [self.given[rows], y])
        joint = replace(self.mixture, frame=_WORKING_UNITS).log_density(pairs)
        return joint - self.log_marginal[rows]

    def solve(self, targets: np.ndarray) -> np.ndarray:
        """The asinh of the values at which the CDF has these normal scores.

        Newton's method inside a shrinking bracket, which is halved whenever Newton stalls.
        """
        margins = _margins(self.mixture, 1 - self.column)
        middle, scale = np.stack([margins[:, LOCATION], np.exp(margins[:, LOG_SCALE])])
        where = np.arcsinh(middle @ self.shares[:-1] + targets * (scale @ self.shares[:-1]))
        rows, result = np.arange(len(where)), where.copy()
        low, high, last = np.outer([-_FARTHEST, _FARTHEST, np.inf], np.ones(len(where)))
        for _ in range(_MOST_STEPS):
            y = np.sinh(where)
            score = ndtri(self.cdf(y, rows).clip(1e-300, 1 - 1e-16))
            miss = targets[rows] - score
            with np.errstate(all="ignore"):  # where the density vanishes, the step is capped
                slope = np.exp(self._log_density(y, rows) + (score**2 + LOG_2PI) / 2)
                step = np.nan_to_num(np.abs(miss) / (slope * np.cosh(where)), nan=0.0)
            low, high = np.where(miss > 0, where, low), np.where(miss < 0, where, high)
            ahead = where + np.sign(miss) * np.minimum(step, 1 + np.abs(where))
            close = (np.abs(miss) < 1e-6) & (step < 1e-6)  # one more step squares the error
            trusted = (low < ahead) & (ahead < high) & (np.abs(miss) < last / 2)
            where = np.where(close | trusted, ahead, _inside(low, high, where))
            result[rows], last = where, np.where(trusted, np.abs(miss), np.inf)
            going = ~close & (high - low > 1e-12)
            if not going.any():
                break
            rows, where, low, high, last = (part[going] for part in (rows, where, low, high, last))
        return result


def _inside(low: np.ndarray, high: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The bracket's middle, or a stride towards it while one end is still far away."""
    stride = 1 + np.abs(where)
    return ((low + high) / 2).clip(where - stride, where + stride)
