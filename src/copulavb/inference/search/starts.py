"""Starting points: races of quick elliptical mixtures from varied seeds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import entr

from copulavb.inference.search.gaussians import TIED, Gaussians, Improved, alike, improve

DF = 10.0  # of the clusters, so that stray rows neither pull them nor take one
FARTHEST = 1e6  # spreads from the centre that a start sees
_POOL = 100  # rows from which centres are picked
_VIEWS = 1, 2, 4  # directions to look in
SAME_BASIN = 0.92  # agreement of two labellings that lead to one mode
FEW = 4  # clusters: with more, a few starts seldom hit each one


def rows_needed(columns: int, clusters: int) -> int:
    return max(600, 60 * clusters, 30 * columns)


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows to start from, in units of their own spread."""

    y: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    rng: np.random.Generator

    @classmethod
    def of(cls, y: np.ndarray, rng: np.random.Generator) -> Sample:
        size = y.shape[1]
        low, centre, high = np.sort(y)[:, [size // 10, size // 2, -1 - size // 10]].T
        spread = np.maximum((high - low) / 2.563, 1e-7)
        standard = (y - centre[:, None]) / spread[:, None]
        return cls(standard.clip(-FARTHEST, FARTHEST), centre, spread, rng)

    def _restored(self, gaussians: Gaussians) -> Gaussians:
        weights, means, covariances = gaussians
        stretch = np.outer(self.spread, self.spread)
        return Gaussians(weights, self.centre + self.spread * means, stretch * covariances)

    def _improved(
        self, start: Gaussians | np.ndarray, steps: int, pooling: np.ndarray | None = None
    ) -> Improved:
        size = len(start.weights if isinstance(start, Gaussians) else start)
        loose = np.full(size, float(len(self.y)))
        return improve(self.y, start, loose if pooling is None else loose + pooling, steps, DF)

    def _race(self, clusters: int, tries: int, keep: int, pursue: bool = False) -> Improved:
        if clusters == 1:
            return self._improved(np.ones((1, 1, self.y.shape[1])), 8)
        # Free covariances hold on to the rows that they start with, so some starts are tied first.
        tied = TIED * (np.arange(tries) % 3 == 0)
        found = self._improved(self._improved(self._seeds(clusters, tries), 6, tied).gaussians, 2)
        kept = found.gaussians.take(_distinct(found, 2 * keep + 1))
        if pursue:
            kept = Gaussians(*map(np.concatenate, zip(kept, self._pursued(clusters), strict=True)))
        found = self._improved(kept, 14)
        best = _distinct(found, keep)
        return Improved(found.gaussians.take(best), found.scores[best], found.shares[best])

    def _pursued(self, clusters: int) -> Gaussians:
        """Mixtures found in the few directions along which the rows are most clumped.

        Noise in the other directions would hide the gaps from seeds that go by distance.
        """
        y = self.y.clip(-5, 5)
        axes = np.linalg.eigh(y @ y.T)[1][:, -_VIEWS[-1] :]
        views = np.vstack([y, axes.T @ y])
        ordered = np.sort(views / (views.std(axis=1, keepdims=True) + 1e-9))
        lag = max(math.isqrt(y.shape[1]) // 2, 1)
        entropies = np.log(ordered[:, lag:] - ordered[:, :-lag] + 1e-4).mean(axis=1)  # Vasicek's
        views = views[entropies.argsort(kind="stable")]
        races = [
            Sample.of(views[:count], self.rng)._race(clusters, 3, 1)
            for count in _VIEWS
            if count < len(y)
        ]
        shares = np.concatenate([race.shares for race in races])
        return self._improved(shares, 4, np.full(len(shares), TIED)).gaussians

    def starts(self, clusters: int, tries: int, keep: int) -> Gaussians:
        """Up to `keep` different mixtures, the likeliest first."""
        return self._restored(self._race(clusters, tries, keep, len(self.y) > 2).gaussians)

    def from_shares(self, shares: np.ndarray) -> Gaussians:
        return self._restored(self._improved(shares, 1).gaussians)

    def merged(
        self, most: int, tries: int, steps: int = 0, total: float = 0
    ) -> Iterator[tuple[Gaussians, float]]:
        """A mixture of `most` clusters, then ever fewer, each with a rough log evidence.

        A skewed cluster takes several ellipses, and many clusters are found most surely with too
        many. `steps` of EM follow each merge. The evidence is the integrated complete
        likelihood, were there `total` such rows.
        """
        found, (columns, rows) = (
            self._race(most, tries, 1, total > 0 and len(self.y) > 1),
            self.y.shape,
        )
        overfit, total = (
            columns * (columns + 3) / 4,
            max(total, rows),
        )  # nats that a cluster gains by chance
        for count in range(most, 0, -1):
            fit = found.scores[0] - entr(found.shares).sum() - count * overfit
            price = columns * math.log(max(total / count, 3)) + math.log(total)
            yield self._restored(found.gaussians), fit * total / rows - count * price
            if count > 1:
                first, second = _closest(found.gaussians)
                shares = found.shares.copy()
                shares[0, first] += shares[0, second]
                found = self._improved(np.delete(shares, second, axis=1), 1 + steps)

    def _seeds(self, clusters: int, tries: int) -> Gaussians:
        """Centres at rows, far apart or anywhere. Shapes are small, like the data's, or slanted."""
        (columns, rows), rng, every = self.y.shape, self.rng, np.arange(tries)
        # Clusters may differ in a few columns only, so each start weighs the columns its own way.
        units = np.exp(rng.normal(size=(tries, 1, columns)) * (every % 2 == 0)[:, None, None])
        units /= np.sqrt((units**2).mean(axis=2, keepdims=True))
        pool = self.y.T[rng.integers(rows, size=(tries, _POOL))]
        seen, means = pool * units, np.empty((tries, clusters, columns))
        nearest = np.full((tries, _POOL), 4.5 * columns)  # capped, so that strays do not always win
        for k in range(clusters):
            odds = np.where(every[:, None] % 6 < 4, nearest, nearest > 0)
            picks = (odds / rng.exponential(size=odds.shape)).argmax(axis=1)
            means[:, k] = pool[every, picks]
            nearest = np.minimum(nearest, ((seen - seen[every, picks, None]) ** 2).sum(axis=2))
        slants = rng.choice([-1.0, 1.0], (tries, clusters, columns))
        shares = 0.96 * np.sin(rng.random((tries, clusters, 1, 1)) * np.pi / 2)
        shapes = 0.5 * (
            (1 - shares) * np.eye(columns) + shares * slants[..., None] * slants[..., None, :]
        )
        shapes[1::6] = shapes[1::6, :1]
        shapes[::3] = (0.05 / clusters / units[::3, :, None] ** 2) * np.eye(columns)
        shapes[4::6] = np.cov(self.y.clip(-3, 3), ddof=0) / 2 + 0.01 * np.eye(columns)
        return Gaussians(np.full((tries, clusters), 1 / clusters), means, shapes)

    def spells(self, clusters: int, tries: int, window: int) -> Gaussians:
        """For rows in time order: groups by their recent level, and by their recent size."""
        y = self.y.clip(-5, 5)
        sizes = np.log(uniform_filter1d(y * y, window) + 0.01)
        features = np.vstack([uniform_filter1d(y, window), sizes]), sizes.mean(axis=0)[None]
        races = [Sample.of(each, self.rng)._race(clusters, tries, 1) for each in features]
        return self.from_shares(np.concatenate([race.shares for race in races]))


def _distinct(found: Improved, most: int) -> list[int]:
    labels, clusters, best = found.shares.argmax(axis=1), found.shares.shape[1], list[int]()
    # Many starts reach one optimum, and rounding error must not choose among them.
    for index in np.argsort(-found.scores.round(3), kind="stable"):
        if all(alike(labels[index], labels[other], clusters) < SAME_BASIN for other in best):
            best.append(index)
        if len(best) == most:
            break
    return best


def _closest(gaussians: Gaussians) -> tuple[int, int]:
    """The pair that overlaps most, by Bhattacharyya's distance."""
    means, covariances = gaussians.means[0], gaussians.covariances[0]
    first, second = np.nonzero(np.arange(len(means))[:, None] < np.arange(len(means)))
    middle, apart = (covariances[first] + covariances[second]) / 2, means[first] - means[second]
    volumes = np.linalg.slogdet(covariances)[1]
    distances = (apart * np.linalg.solve(middle, apart[..., None])[..., 0]).sum(axis=1) / 2
    pair = (
        distances + 2 * np.linalg.slogdet(middle)[1] - volumes[first] - volumes[second]
    ).argmin()
    return first[pair], second[pair]
