"""A costly, mostly smooth function of two variables at very many points.

Wherever points crowd, one Chebyshev polynomial stands in for the function. A patch that fails its
checks is halved, and points in sparse patches get the function itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

_ORDER = 16
_NODES = chebpts1(_ORDER)
_TO_SERIES = np.linalg.inv(chebvander(_NODES, _ORDER - 1))
_GRID = np.stack(np.meshgrid(_NODES, _NODES, indexing="ij")).reshape(2, -1)
_CROWD = 6 * _ORDER**2  # with fewer points, a patch that may fail is not worth trying
_SPOT_CHECKS = 16
_BLOCK = 4096


@dataclass(frozen=True)
class _Patch:
    rows: np.ndarray
    points: np.ndarray  # (2, rows)
    middle: np.ndarray  # (2, 1), and so is `reach`
    reach: np.ndarray

    @classmethod
    def around(cls, rows: np.ndarray, points: np.ndarray) -> Self:
        low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
        return cls(rows, points, (low + high) / 2, (high - low) / 2)

    def probes(self, landmarks: np.ndarray) -> np.ndarray:
        """The nodes; then some of the patch's own points, and the landmarks, as checks."""
        near = landmarks[np.abs(landmarks - self.middle[0]) <= self.reach[0]]
        own = self.points[:, :: len(self.rows) // _SPOT_CHECKS]
        marks = np.stack([near, np.resize(own[1], len(near))])
        return np.hstack([self.middle + self.reach * _GRID, own, marks])

    def evaluate(self, series: np.ndarray, points: np.ndarray) -> np.ndarray:
        values = np.empty(points.shape[1])
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            unit = (points[:, block] - self.middle) / np.maximum(self.reach, 1e-300)
            first, second = (chebvander(side, _ORDER - 1).T for side in unit.clip(-1, 1))
            values[block] = np.einsum("ij,ij->j", series.T @ first, second)
        return values

    def halves(self, axis: int) -> list[tuple[np.ndarray, np.ndarray]]:
        lower = self.points[axis] <= self.middle[axis]
        return [(self.rows[side], self.points.compress(side, axis=1)) for side in (lower, ~lower)]


def interpolate(
    function: Callable[[np.ndarray, np.ndarray], np.ndarray],
    first: np.ndarray,
    second: np.ndarray,
    tolerance: float,
    landmarks: np.ndarray,
) -> np.ndarray:
    """`function(first, second)` on flat arrays, to within about `tolerance`.

    `landmarks` are values of `first` near which the function may have a narrow bump.
    """
    result, exact = np.empty(len(first)), np.ones(len(first), dtype=bool)
    groups = [(np.arange(len(first)), np.stack([first, second]))]
    while patches := [_Patch.around(*group) for group in groups if len(group[0]) > _CROWD]:
        probes = [patch.probes(landmarks) for patch in patches]
        ends = np.cumsum([probe.shape[1] for probe in probes])
        answers = np.split(function(*np.hstack(probes)), ends[:-1])
        groups = []
        for patch, probe, answer in zip(patches, probes, answers, strict=True):
            series = _TO_SERIES @ answer[: _ORDER**2].reshape(_ORDER, _ORDER) @ _TO_SERIES.T
            rough = np.array([np.abs(series[-2:]).max(), np.abs(series[:, -2:]).max()])
            if max(*rough, np.abs(patch.evaluate(series, probe) - answer).max()) < tolerance:
                result[patch.rows], exact[patch.rows] = patch.evaluate(series, patch.points), False
                continue
            # If the nodes saw nothing rough, a landmark did.
            axis = int(rough.argmax()) if rough.max() >= tolerance else int(patch.reach[0, 0] == 0)
            if patch.reach[axis] > 1e-9:
                groups += patch.halves(axis)
    result[exact] = function(first[exact], second[exact])
    return result
