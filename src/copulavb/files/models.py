"""Fitted models as versioned JSON that holds no code. docs/model-format.md describes it."""

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from copulavb import __version__
from copulavb.component import Component, Kind, margin_slots
from copulavb.copulas import ORIENTED
from copulavb.files.writing import whole
from copulavb.frame import Axis, Frame, ScaledAxis
from copulavb.margins import MARGINS
from copulavb.margins.pooled import KernelAxis
from copulavb.mixture import Mixture
from copulavb.numerics.layout import CLUSTER_WIDTH, DEPENDENCE, MARGIN_WIDTH

FORMAT, VERSION = "copulavb-model", 1
MAX_BYTES = 100_000_000

_Model = TypeVar("_Model")
# The fitted attributes that are plain numbers, and what restores each.
_FITTED: dict[str, Any] = {
    "n_components": int,
    "weights": np.array,
    "background_weight": float,
    "tau_intervals": np.array,
    "n_parameters": int,
    "elbo": float,
    "elbo_trace": np.array,
    "elbo_by_k": lambda by_k: {int(k): float(elbo) for k, elbo in by_k.items()},
    "converged": bool,
    "n_iter": int,
}


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted `CopulaVB`, whole or not at all."""
    mixtures = [model.mixture_, model.predictive_, *model.draws_]
    components = dict.fromkeys(part for mixture in mixtures for part in mixture.components)
    places = {component: place for place, component in enumerate(components)}
    best, predictive, *draws = (
        {
            "components": [places[component] for component in mixture.components],
            "weights": mixture.weights,
            "background_weight": mixture.background_weight,
            "strays": mixture.strays,
        }
        for mixture in mixtures
    )
    settings = model.get_params()
    if isinstance(settings["random_state"], np.random.Generator | np.random.RandomState):
        settings["random_state"] = None
    content = {
        "columns": getattr(model, "feature_names_in_", None),
        "settings": settings,
        "fit": {name: getattr(model, f"{name}_") for name in _FITTED},
        "axes": [_write_axis(axis) for axis in model.mixture_.frame.axes],
        "cells": model.mixture_.frame.cells,
        "best": best,
        "predictive": predictive,
        "draws": draws,
        "components": [_write_component(component) for component in components],
    }
    content = json.loads(json.dumps(content, default=_plain, allow_nan=False))
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"copulavb {__version__}",
        "sha256": _digest(content),
        "model": content,
    }
    with whole(Path(path)) as (draft,):
        draft.write_text(json.dumps(document) + "\n", encoding="ascii")


def load(cls: type[_Model], path: str | PathLike[str]) -> _Model:
    """An instance of `cls`, which is `CopulaVB`, from a file that `save` wrote."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is not a copulavb model: none is over {MAX_BYTES:,} bytes.")
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a copulavb model: it is not JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is JSON, but not a copulavb model.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and copulavb {__version__} reads up to version "
            f"{VERSION}. Upgrade copulavb to a newer release."
        )
    try:
        _require(version == VERSION, f"its version is {version!r}")
        _require(document["sha256"] == _digest(document["model"]), "its checksum does not match")
        return _restore(cls, document["model"])
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged: {cause}. Restore it, or fit again.") from None


def _restore(cls: Any, content: dict[str, Any]) -> Any:
    first, second = map(_read_axis, content["axes"])
    frame = Frame((first, second), (_table(content["cells"][0], 2), _table(content["cells"][1], 2)))
    components = dict(enumerate(map(_read_component, content["components"])))

    def mixture(entry: dict[str, Any]) -> Mixture:
        own = tuple(components[place] for place in entry["components"])
        weights, stray = _floats(entry["weights"], len(own)), float(entry["background_weight"])
        valid = abs(weights.sum() - 1) < 1e-9 and weights.min() >= 0 and 0 <= stray < 1
        _require(valid, "its weights are not shares of one")
        return Mixture(frame, own, weights, stray, _table(entry["strays"], 3))

    model = cls(**content["settings"])
    model.mixture_, model.predictive_ = mixture(content["best"]), mixture(content["predictive"])
    model.draws_ = [mixture(entry) for entry in content["draws"]]
    for name, restore in _FITTED.items():
        setattr(model, f"{name}_", restore(content["fit"][name]))
    model.n_features_in_ = 2
    if content["columns"] is not None:
        first_name, second_name = map(str, content["columns"])
        model.feature_names_in_ = np.array([first_name, second_name], dtype=object)
    return model


def _write_axis(axis: Axis) -> dict[str, Any]:
    if isinstance(axis, KernelAxis):
        return {"type": "kernel", "first": axis.first, "step": axis.step, "scores": axis.scores}
    return {"type": "scaled", "centre": axis.centre, "spread": axis.spread}


def _read_axis(entry: dict[str, Any]) -> Axis:
    if entry["type"] == "kernel":
        scores = _floats(entry["scores"], len(entry["scores"]))
        _require(entry["step"] > 0 and np.diff(scores).min() > 0, "an axis does not rise")
        return KernelAxis(float(entry["first"]), float(entry["step"]), scores)
    _require(entry["type"] == "scaled" and entry["spread"] > 0, "an axis is not valid")
    return ScaledAxis(float(entry["centre"]), float(entry["spread"]))


def _write_component(component: Component) -> dict[str, Any]:
    kind, parameters = component.kind, component.parameters
    return {
        "margins": [{"family": kind[j], "parameters": parameters[margin_slots(j)]} for j in (0, 1)],
        "copula": {
            "family": kind.copula,
            "reflected": kind.reflected,
            "parameters": parameters[DEPENDENCE:],
        },
    }


def _read_component(entry: dict[str, Any]) -> Component:
    (first, second), copula = entry["margins"], entry["copula"]
    kind = Kind(first["family"], second["family"], copula["family"], bool(copula["reflected"]))
    _require((kind.copula, kind.reflected) in ORIENTED, f"{kind.copula!r} is no known copula")
    parameters = np.zeros(CLUSTER_WIDTH)
    for column, margin in enumerate((first, second)):
        _require(margin["family"] in MARGINS, f"{margin['family']!r} is no known margin")
        parameters[margin_slots(column)] = _floats(margin["parameters"], MARGIN_WIDTH)
    parameters[DEPENDENCE:] = _floats(copula["parameters"], CLUSTER_WIDTH - DEPENDENCE)
    return Component(kind, parameters)


def _floats(values: Any, count: int) -> np.ndarray:
    """Compiled code trusts these lengths."""
    numbers = np.array(values, dtype=float)
    valid = numbers.shape == (count,) and np.isfinite(numbers).all()
    _require(valid, f"a list does not hold {count} finite numbers")
    return numbers


def _table(rows: Any, width: int) -> np.ndarray:
    return np.array([_floats(row, width) for row in rows]).reshape(-1, width)


def _plain(value: Any) -> Any:
    return sorted(value) if isinstance(value, set) else value.tolist()


def _digest(content: Any) -> str:
    # Whole numbers count as floats, so that a tool may respell 1.0 as 1.
    numbers_alike = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(numbers_alike, sort_keys=True).encode()).hexdigest()


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
