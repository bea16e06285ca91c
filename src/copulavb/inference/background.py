"""The background: a broad cluster that takes stray rows, so that they pull no other."""

from collections.abc import Sequence

import numpy as np

from copulavb.inference.limits import CLEAR_LEAD, FEWEST_ROWS
from copulavb.inference.search.structure import spanning_tree
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.column import Cells, Column
from copulavb.model.kernel_scale import KernelScale
from copulavb.model.vine import Edge
from copulavb.numerics.layout import LOCATION, LOG_SCALE

_MARGIN = 0.0, np.log(1.5), np.log(8.0), 0.0  # wider than the data, with a power of 8
_TAU, _SHAPE = 0.5, 0.3  # its most dependence, with 3 degrees of freedom


def broad(columns: Sequence[Column], cells: Cells) -> Cluster:
    """Heavy tails around the data, and a tree of Student copulas that follows its trends."""
    low, high = cells.values[0].clip(-2, 2), cells.values[-1].clip(-2, 2)
    middles = (low + high) / 2
    middles -= middles.mean(axis=1, keepdims=True)
    middles /= np.linalg.norm(middles, axis=1, keepdims=True) + 1e-9
    taus = 2 / np.pi * np.arcsin((middles @ middles.T).round(4).clip(-1, 1))
    pairs = spanning_tree(np.abs(taus))
    names, margins = zip(
        *map(_margin, columns, cells.values.transpose(1, 0, 2), strict=True), strict=True
    )
    form = ClusterForm(names, tuple(Edge(a, b, "student") for a, b in pairs))
    edges = [(np.clip(taus[pair], -_TAU, _TAU), _SHAPE) for pair in pairs]
    return Cluster(form, np.r_[np.ravel(margins), np.ravel(edges)])


def _margin(column: Column, y: np.ndarray) -> tuple[str, tuple[float, ...]]:
    """On a logarithmic scale a bell over the range is heavy enough: a power law has no mean."""
    if column.scale.name in ("plain", KernelScale.name):
        return "lomax", _MARGIN
    low, high = np.nanmin(y := np.where(np.isinf(y), np.nan, y)), np.nanmax(y)
    return "normal", ((low + high) / 2, np.log(max(high - low, 1) / 4), 0.0, 0.0)


def settled(background: Cluster, strays: Cells) -> Cluster | None:
    """The background moved to where its strays gather, in the columns in which they do.

    A few joint crashes are no group, but a query about their corner must count them.
    """
    moved = Cluster(background.form, background.parameters.copy())
    for j, y in enumerate(strays.values[0]):
        if len(y := y[np.isfinite(y)]) < FEWEST_ROWS:
            continue
        centre, usual = np.median(y), np.exp(background.margins[j, LOG_SCALE])
        scale = (np.abs(y - centre).sum() + usual) / (len(y) + 1)
        moved.margins[j, [LOCATION, LOG_SCALE]] = centre, np.log(scale)
        if _log_likelihood(moved, j, y) < _log_likelihood(background, j, y) + CLEAR_LEAD:
            moved.margins[j] = background.margins[j]
    return None if np.array_equal(moved.parameters, background.parameters) else moved


def _log_likelihood(cluster: Cluster, column: int, y: np.ndarray) -> float:
    z, slope = cluster.scores(column, y)
    return float(np.sum(np.log(slope + 1e-300) - z * z / 2))
