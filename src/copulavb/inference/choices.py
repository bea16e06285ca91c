"""The families that a cluster may take, and the prior over them."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from copulavb.component import Kind

_ODDS: dict[Hashable, float] = {"normal": 2.0, ("gaussian", False): 2.0}  # against any other's 1
_ALL_PLAIN = 0.25  # the prior probability of an ordinary Gaussian mixture


@dataclass(frozen=True)
class Choices:
    margins: tuple[str, ...]
    copulas: tuple[tuple[str, bool], ...]  # name and reflection
    # Families are drawn from a Polya urn of this many balls: the fewer, the likelier it is that
    # a family which one cluster uses is used by the others.
    urn: float = 8.0

    @cached_property
    def plain(self) -> Kind:
        """The first of each; by default, a bivariate normal."""
        return Kind(self.margins[0], self.margins[0], *self.copulas[0])

    def all_plain(self, kinds: Sequence[Kind]) -> bool:
        return kinds.count(self.plain) == len(kinds)

    def log_prior(self, kinds: Sequence[Kind]) -> float:
        margins = tuple(sorted([name for kind in kinds for name in kind[:2]]))
        copulas = tuple(sorted([kind[2:] for kind in kinds]))
        varied = _urn(self.margins, margins, self.urn) + _urn(self.copulas, copulas, self.urn)
        if self.all_plain(kinds):
            return math.log(_ALL_PLAIN + (1 - _ALL_PLAIN) * math.exp(varied))
        return math.log(1 - _ALL_PLAIN) + varied


@lru_cache(maxsize=8192)
def _urn(options: tuple[Hashable, ...], drawn: tuple[Hashable, ...], size: float) -> float:
    """The log-probability of drawing this sequence."""
    per_odds = size / sum(_ODDS.get(option, 1.0) for option in options)
    total = math.lgamma(size) - math.lgamma(size + len(drawn))
    for option, count in Counter(drawn).items():
        balls = per_odds * _ODDS.get(option, 1.0)
        total += math.lgamma(balls + count) - math.lgamma(balls)
    return total
