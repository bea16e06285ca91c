"""A column's scale: the increasing map from its values to the units in which clusters live."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from copulavb.model.kernel_scale import KernelScale

_TINY = 1e-300


@dataclass(frozen=True)
class Scale:
    """y = (the sum of asinh((x - origin) / softness) - centre) / spread, or x in place of the sum.

    Far from an origin, asinh is a logarithm. So one origin gives a log scale and two a logit,
    and both are defined for every x.
    """

    name: str = "plain"
    origins: tuple[float, ...] = ()
    softness: float = 1.0
    centre: float = 0.0
    spread: float = 1.0
    power: float = 0.0  # above zero, the sum s becomes sinh(power * s): a root, not a logarithm
    warp: KernelScale | None = None  # comes last, and joins the values to a heap at a bound

    def standardised(self, ordered: np.ndarray) -> Self:
        """Centred on the median of these sorted values, which are not all equal, in spreads."""
        size = len(ordered)
        places = [size // 10, (size - 1) // 2, size // 2, -1 - size // 10]
        low, first, second, high = self.forward(ordered[places])[0]
        centre, spread = first / 2 + second / 2, (high - low) / 2.563  # the sd, if normal
        if spread == 0:  # one value fills the middle, so measure the others
            distances = np.abs(self.forward(ordered)[0] - centre)
            spread = np.median(distances[distances > 0])
        return replace(self, centre=float(centre), spread=float(spread))

    def forward(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Working values, and the logarithm of their slope in x."""
        y, log_slope = self._bent(x)
        if self.warp is None:
            return y, log_slope
        warped, more = self.warp.forward(y)
        return warped, log_slope + more

    def _bent(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.origins:
            return (x - self.centre) / self.spread, np.full(np.shape(x), -np.log(self.spread))
        distances = np.array([x - origin for origin in self.origins])
        bent = np.arcsinh(distances / self.softness).sum(axis=0)
        slope = (1 / np.hypot(distances, self.softness)).sum(axis=0)
        if self.power:
            bent, slope = (
                np.sinh(self.power * bent),
                slope * self.power * np.cosh(self.power * bent),
            )
        return (bent - self.centre) / self.spread, np.log(slope + _TINY) - np.log(self.spread)

    def inverse(self, y: np.ndarray) -> np.ndarray:
        bent = self.centre + self.spread * (y if self.warp is None else self.warp.inverse(y))
        if not self.origins:
            return bent
        bent = np.clip(np.arcsinh(bent) / self.power if self.power else bent, -600, 600)
        if len(self.origins) == 1:
            return self.origins[0] + self.softness * np.sinh(bent)
        low, high = self.origins
        apart = np.arcsinh((high - low) / (2 * self.softness * np.cosh(bent / 2)))
        from_low, from_high = (self.softness * np.sinh(bent / 2 + side * apart) for side in (1, -1))
        return np.where(bent < 0, low + from_low, high + from_high)
