"""The table that describes each cluster."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from copulavb.component import Component
from copulavb.frame import Frame
from copulavb.mixture import Mixture

_SIDES = ("lower", "upper")
_CORNERS = ((0, 0), (1, 1), (0, 1), (1, 0))


def summarise(mixture: Mixture, tau_intervals: np.ndarray, clusters: int) -> pd.DataFrame:
    """A row for each of `clusters`; those beyond the mixture's own are empty."""
    rows = [
        {"weight": weight, **_describe(component, interval, mixture.frame)}
        for weight, component, interval in zip(
            mixture.weights, mixture.components, tau_intervals, strict=True
        )
    ]
    # No row speaks for an empty cluster, so its tau could be anything.
    empty = {
        "weight": 0.0,
        "copula": "none",
        "rotation": 0,
        "tau": 0.0,
        "tau_low": -1.0,
        "tau_high": 1.0,
    }
    return pd.DataFrame(rows + [empty] * (clusters - len(rows))).rename_axis("cluster")


def _describe(component: Component, interval: np.ndarray, frame: Frame) -> dict[str, Any]:
    copula = component.bicop()
    row = {
        "copula": component.kind.copula,
        "rotation": copula.rotation,
        "tau": copula.tau,
        "tau_low": min(interval[0], copula.tau),
        "tau_high": max(interval[1], copula.tau),
        "df": copula.parameters[1, 0] if len(copula.parameters) > 1 else np.nan,
    }
    for first, second in _CORNERS:
        row[f"tail_{_SIDES[first]}_{_SIDES[second]}"] = copula.taildep[first, second]
    for column, axis in enumerate(frame.axes):
        row[f"margin_{column + 1}"] = component.kind[column]
        values = axis.inverse(component.values(column, ndtri([0.5, 0.05, 0.95])))
        for name, value in zip(("median", "low", "high"), values, strict=True):
            row[f"{name}_{column + 1}"] = value
    return row
