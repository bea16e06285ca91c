"""The tables that describe the clusters: their weights, their margins and their dependence."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import qmc

from copulavb.model.fitted import Fitted
from copulavb.model.vine import Vine

_SIDES = ("lower", "upper")
_CORNERS = ((0, 0), (1, 1), (0, 1), (1, 0))
_POINTS = {"median": 0.5, "low": 0.05, "high": 0.95}
_EMPTY = {
    "weight": 0.0,
    "copula": "none",
    "rotation": 0,
    "tau": 0.0,
    "tau_low": -1.0,
    "tau_high": 1.0,
}
_DRAWS, _PAIRINGS = 4096, 24  # for a tau that no edge states; its error is about 0.005


def margins(fitted: Fitted, names: Sequence[Any]) -> pd.DataFrame:
    rows, scores = [], ndtri(list(_POINTS.values()))
    for k, cluster in enumerate(fitted.best.mixtures[0].clusters):
        for j, column in enumerate(fitted.best.columns):
            in_units = column.record if column.coarse else column.exact
            points = zip(_POINTS, in_units(cluster.values(j, scores)), strict=True)
            described = {"scale": column.scale.name, "family": cluster.form.margins[j]}
            rows.append({"cluster": k, "column": names[j]} | described | dict(points))
    return pd.DataFrame(rows)


def dependence(fitted: Fitted, names: Sequence[Any]) -> pd.DataFrame:
    rows = []
    for k, cluster in enumerate(fitted.best.mixtures[0].clusters):
        vine = cluster.vine
        first_tree = {
            edge[:2]: c
            for edge, c in zip(vine.edges[: vine.columns - 1], vine.copulas, strict=False)
        }
        taus, tails = _simulated_taus(vine) if vine.columns > 2 else None, _carried_tails(vine)
        for a, b in combinations(range(vine.columns), 2):
            interval, row = (
                fitted.tau_intervals[k, a, b],
                {"cluster": k, "first": names[a], "second": names[b]},
            )
            if copula := first_tree.get((a, b)):
                row |= {"copula": copula.family.name, "rotation": copula.rotation}
                tau, df = copula.tau, (*copula.natural[1:], np.nan)[0]
            else:
                assert taus is not None
                row |= {"copula": "implied", "rotation": 0}
                tau, df = taus[a, b], np.nan
                interval = (
                    interval + tau - 2 / np.pi * np.arcsin(vine.correlation[a, b].clip(-1, 1))
                ).clip(-1, 1)
            # The interval is over many plausible fits, and this one may lie at their edge.
            low, high = min(interval[0], tau), max(interval[1], tau)
            row |= {"tau": tau, "tau_low": low, "tau_high": high, "df": df}
            rows.append(
                row | {f"tail_{_SIDES[i]}_{_SIDES[j]}": tails[a, b, i, j] for i, j in _CORNERS}
            )
    tail_names = [f"tail_{_SIDES[i]}_{_SIDES[j]}" for i, j in _CORNERS]
    described = ["copula", "rotation", "tau", "tau_low", "tau_high", "df", *tail_names]
    return pd.DataFrame(rows, columns=["cluster", "first", "second", *described])


def _simulated_taus(vine: Vine) -> np.ndarray:
    uniforms = qmc.Sobol(vine.columns, seed=0).random(_DRAWS).clip(1e-12)
    scores = vine.draw(ndtri(uniforms[np.random.default_rng(0).permutation(_DRAWS)].T))
    signs = (np.sign(scores - np.roll(scores, lag, axis=1)) for lag in range(1, _PAIRINGS + 1))
    return np.mean([each @ each.T for each in signs], axis=0) / _DRAWS


def _carried_tails(vine: Vine) -> np.ndarray:
    """For each two columns, the tail dependence along the first tree's path between them."""
    tails = np.zeros((vine.columns, vine.columns, 2, 2))
    tails[np.diag_indices(vine.columns)] = np.eye(2)
    for edge, copula in zip(vine.edges[: vine.columns - 1], vine.copulas, strict=False):
        joined = tails[:, edge.first, None] @ copula.tails @ tails[None, edge.second]
        tails += joined + joined.transpose(1, 0, 3, 2)
    return tails


def summary(fitted: Fitted) -> pd.DataFrame:
    columns = range(len(fitted.best.columns))
    parts = [pd.DataFrame({"weight": fitted.best.mixtures[0].weights})]
    if len(columns) == 2:
        parts.append(dependence(fitted, columns).drop(columns=["cluster", "first", "second"]))
    for j, own in margins(fitted, columns).rename(columns={"family": "margin"}).groupby("column"):
        parts.append(own[["margin", *_POINTS]].add_suffix(f"_{j + 1}").reset_index(drop=True))
    table = pd.concat(parts, axis=1)
    if fitted.spare:  # no row speaks for an empty cluster, so its tau could be anything
        table = pd.DataFrame(table.to_dict("records") + [_EMPTY] * fitted.spare)
    return table.rename_axis("cluster")
