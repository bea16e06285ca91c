"""Starting points: a race of quick Gaussian mixtures from varied seeds."""

import math

import numpy as np

from copulavb.numerics.compiling import compiled, summing
from copulavb.numerics.elementary import exp, log

# A Gaussian is a row of: weight, two means, two variances, covariance.
WEIGHT, MEANS, VARIANCES, COVARIANCE = 0, slice(1, 3), slice(3, 5), 5
_MOST_ROWS = 600


def gaussian_starts(
    y: np.ndarray, clusters: int, tries: int, keep: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Up to `keep` different Gaussian mixtures of the rows `y`, the likeliest first."""
    if y.shape[1] > _MOST_ROWS:
        y = y.take(rng.choice(y.shape[1], _MOST_ROWS, replace=False), axis=1)
    low, centre, high = np.sort(y)[:, [y.shape[1] // 10, y.shape[1] // 2, -1 - y.shape[1] // 10]].T
    spread = np.maximum((high - low) / 2.563, 1e-7)
    y = np.clip((y - centre[:, None]) / spread[:, None], -1e6, 1e6, order="C")

    # One cluster starts wide, so that it cannot settle on a part of the rows.
    mixtures = (
        _seeds(y, clusters, tries, rng) if clusters > 1 else np.array([[[1.0, 0, 0, 4, 4, 0]]])
    )
    scores, labels = np.empty(len(mixtures)), np.empty((len(mixtures), y.shape[1]), dtype=np.intp)
    work = np.empty((clusters + 1, y.shape[1]))
    for iterations, survivors in ((8, 2 * keep + 1), (16, keep)):
        _improve(y, mixtures, iterations, work, scores, labels)
        best: list[int] = []
        # Many starts reach one optimum, and rounding error must not choose among them.
        for index in np.argsort(-scores[: len(mixtures)].round(3), kind="stable"):
            if all(agreement(labels[index], labels[other]) < 0.9 for other in best):
                best.append(index)
            if len(best) == survivors:
                break
        mixtures = mixtures[best]
    mixtures[..., MEANS] = centre + spread * mixtures[..., MEANS]
    mixtures[..., VARIANCES] *= spread**2
    mixtures[..., COVARIANCE] *= spread.prod()
    return list(mixtures)


def merged_starts(
    y: np.ndarray, clusters: int, tries: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Mixtures with one or two Gaussians too many, merged down: a skewed cluster takes several."""
    starts = []
    for extra in (1, 2):
        (gaussians,) = gaussian_starts(y, clusters + extra, tries, 1, rng)
        for _ in range(extra):
            gaussians = _merge_closest(gaussians)
        starts.append(gaussians)
    return starts


def _merge_closest(gaussians: np.ndarray) -> np.ndarray:
    """Replace the pair that overlaps most, by Bhattacharyya distance, with its moments."""
    first, second = np.triu_indices(len(gaussians), 1)
    a, b = gaussians[first], gaussians[second]
    dx, dy = (a - b)[:, MEANS].T
    xx, yy, xy = (a + b)[:, 3:].T / 2
    areas = np.log(gaussians[:, VARIANCES].prod(axis=1) - gaussians[:, COVARIANCE] ** 2)
    determinant = xx * yy - xy * xy
    distance = (yy * dx * dx + xx * dy * dy - 2 * xy * dx * dy) / (2 * determinant)
    pair = (distance + 2 * np.log(determinant) - areas[first] - areas[second]).argmin()
    a, b, dx, dy = a[pair], b[pair], dx[pair], dy[pair]
    share = a[WEIGHT] / (a[WEIGHT] + b[WEIGHT])
    merged = share * a + (1 - share) * b
    merged[WEIGHT] = a[WEIGHT] + b[WEIGHT]
    merged[3:] += share * (1 - share) * np.array([dx * dx, dy * dy, dx * dy])
    return np.vstack([np.delete(gaussians, [first[pair], second[pair]], axis=0), merged])


def _seeds(y: np.ndarray, clusters: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Centres at rows, far apart or anywhere; shapes round, or thin in a random direction."""
    mixtures = np.zeros((tries, clusters, 6))
    mixtures[..., WEIGHT] = 1 / clusters
    pool = y.T[rng.integers(y.shape[1], size=(tries, 40))]
    nearest, every = np.ones((tries, 40)), np.arange(tries)
    for k in range(clusters):
        # An exponential race picks by squared distance, capped so that strays do not always win.
        odds = np.where(every[:, None] % 2 == 0, nearest, nearest > 0)
        centres = pool[every, (odds / rng.exponential(size=odds.shape)).argmax(axis=1)]
        mixtures[:, k, MEANS] = centres
        nearest = np.minimum(nearest if k else 9.0, ((pool - centres[:, None]) ** 2).sum(axis=2))
    mixtures[..., VARIANCES] = np.where(every % 3 == 0, 0.05, 0.5)[:, None, None]
    slant = rng.uniform(-1, 1, (tries, clusters))
    slant[every % 3 == 1] = slant[every % 3 == 1, :1]
    mixtures[..., COVARIANCE] = 0.48 * np.sin(slant * np.pi / 2) * (every % 3 > 0)[:, None]
    return mixtures


@compiled
def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """How alike two labellings are: 1 if they differ only in the clusters' names."""
    size = 1
    for i in range(len(first)):
        size = max(size, first[i] + 1, second[i] + 1)
    table = np.zeros((size, size))
    for i in range(len(first)):
        table[first[i], second[i]] += 1.0
    by_first = by_second = 0.0
    for i in range(size):
        across = down = 0.0
        for j in range(size):
            across, down = max(across, table[i, j]), max(down, table[j, i])
        by_first, by_second = by_first + across, by_second + down
    return min(by_first, by_second) / len(first)


@summing
def _moments(y: np.ndarray, work: np.ndarray, k: int, x0: float, y0: float) -> tuple[float, ...]:
    total = sx = sy = sxx = syy = sxy = 0.0
    for i in range(y.shape[1]):
        share, dx, dy = work[k, i] * work[-1, i], y[0, i] - x0, y[1, i] - y0
        total += share
        sx += share * dx
        sy += share * dy
        sxx += share * dx * dx
        syy += share * dy * dy
        sxy += share * dx * dy
    return total, sx, sy, sxx, syy, sxy


@compiled
def _improve(
    y: np.ndarray,
    mixtures: np.ndarray,
    iterations: int,
    work: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
) -> None:
    """EM on each mixture in place, with a floor under the density that takes stray rows."""
    rows, clusters = y.shape[1], mixtures.shape[1]
    total = work[clusters]
    for m in range(len(mixtures)):
        for iteration in range(iterations + 1):
            for i in range(rows):
                total[i] = 1e-5
            for k in range(clusters):
                g, density = mixtures[m, k], work[k]
                x0, y0, determinant = g[1], g[2], g[3] * g[4] - g[5] * g[5]
                xx, yy, xy = g[4] / determinant, g[3] / determinant, -2.0 * g[5] / determinant
                height = g[0] / (2.0 * math.pi * math.sqrt(determinant))
                for i in range(rows):
                    dx, dy = y[0, i] - x0, y[1, i] - y0
                    square = xx * dx * dx + yy * dy * dy + xy * dx * dy
                    density[i] = height * exp(-0.5 * square if square < 400.0 else -200.0)
                for i in range(rows):
                    total[i] += density[i]
            if iteration == iterations:
                break
            for i in range(rows):
                total[i] = 1.0 / total[i]
            for k in range(clusters):
                g = mixtures[m, k]
                count, sx, sy, sxx, syy, sxy = _moments(y, work, k, g[1], g[2])
                count += 1e-9
                g[0], g[1], g[2] = (
                    (count + 1.0) / (rows + clusters),
                    g[1] + sx / count,
                    g[2] + sy / count,
                )
                g[3] = (sxx - sx * sx / count + 0.1) / (count + 1.0)
                g[4] = (syy - sy * sy / count + 0.1) / (count + 1.0)
                g[5] = (sxy - sx * sy / count) / (count + 1.0) * 0.9999
        scores[m] = 0.0
        for i in range(rows):
            scores[m] += log(total[i])
            best = 0
            for k in range(1, clusters):
                if work[k, i] > work[best, i]:
                    best = k
            labels[m, i] = best
