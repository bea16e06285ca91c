"""Fitted models as versioned JSON that holds no code. docs/model-format.md describes it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from copulavb import __version__
from copulavb.base import Estimator
from copulavb.estimator import CopulaVB
from copulavb.families.copulas import ORIENTED
from copulavb.families.margins import MARGINS
from copulavb.files.migrations import upgraded
from copulavb.files.writing import whole
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.column import Column
from copulavb.model.distribution import Distribution
from copulavb.model.fitted import Fitted
from copulavb.model.grid import Grid
from copulavb.model.kernel_scale import KernelScale
from copulavb.model.labeller import Labeller
from copulavb.model.mixture import Mixture
from copulavb.model.scale import Scale
from copulavb.model.vine import Edge
from copulavb.regimes import CopulaHMM

FORMAT, VERSION = "copulavb-model", 3
MAX_BYTES = 200_000_000

_ESTIMATORS = {"CopulaVB": CopulaVB, "CopulaHMM": CopulaHMM}
_DISTRIBUTIONS = ("best", "predictive", "draws", "likeliest", "scoring")
# The fitted attributes that are plain numbers, and what restores each.
_FITTED: dict[str, Any] = {
    "n_parameters": int,
    "n_samples_fit": float,
    "elbo": float,
    "elbo_trace": np.array,
    "elbo_by_k": lambda by_k: {int(k): float(elbo) for k, elbo in by_k.items()},
    "converged": bool,
    "n_iter": int,
    "cluster_stability": np.array,
    "serial_dependence": float,
    "metadata": dict,
}


def save(model: Estimator, path: str | PathLike[str]) -> None:
    """Write a fitted model, whole or not at all."""
    fitted, forms = model.fitted_, dict[ClusterForm, int]()

    def cluster(own: Cluster) -> dict[str, Any]:
        return {
            "form": forms.setdefault(own.form._replace(faint=frozenset()), len(forms)),
            "parameters": own.parameters,
        }

    def distribution(own: Distribution | None) -> dict[str, Any] | None:
        if own is None:
            return None
        mixtures = [
            vars(each) | {"clusters": list(map(cluster, each.clusters))} for each in own.mixtures
        ]
        return {"background": cluster(own.background), "mixtures": mixtures}

    settings = model.get_params()
    if isinstance(settings["random_state"], np.random.Generator | np.random.RandomState):
        settings["random_state"] = None
    if isinstance(settings["bounds"], Mapping):  # JSON's keys could not be positions
        settings["bounds"] = [[key, _write_ends(ends)] for key, ends in settings["bounds"].items()]
    content = {
        "estimator": next(name for name, kind in _ESTIMATORS.items() if isinstance(model, kind)),
        "names": getattr(model, "feature_names_in_", None),
        "settings": settings,
        "fit": {name: getattr(model, f"{name}_") for name in _FITTED},
        "columns": list(map(_write_column, fitted.best.columns)),
        **{name: distribution(getattr(fitted, name)) for name in _DISTRIBUTIONS},
        "labeller": {
            "voters": distribution(fitted.labeller.voters),
            "votes": fitted.labeller.votes,
            "used": fitted.labeller.used,
        },
        "tau_intervals": fitted.tau_intervals,
        "spare": fitted.spare,
        "forms": [
            dict(zip(("margins", "edges", "upper_log_prior"), form, strict=False)) for form in forms
        ],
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


def load(path: str | PathLike[str]) -> Any:
    """The `CopulaVB` or `CopulaHMM` that this release or an earlier one saved."""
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
    version: Any = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and copulavb {__version__} reads up to version "
            f"{VERSION}. Upgrade copulavb to a newer release."
        )
    try:
        _require(version in range(1, VERSION + 1), f"its version is {version!r}")
        _require(document["sha256"] == _digest(document["model"]), "its checksum does not match")
        return _restore(upgraded(document["model"], version))
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged: {cause}. Restore it, or fit again.") from None


def _restore(content: dict[str, Any]) -> Estimator:
    columns = tuple(map(_read_column, content["columns"]))
    forms = dict(enumerate(map(_read_form, content["forms"])))

    def cluster(entry: dict[str, Any], width: int) -> Cluster:
        form = forms[entry["form"]]
        _require(len(form.margins) == width, f"a cluster does not have {width} margins")
        return Cluster(form, _floats(entry["parameters"], form.size))

    def mixture(entry: dict[str, Any], width: int) -> Mixture:
        clusters, moves = (
            tuple(cluster(own, width) for own in entry["clusters"]),
            entry["transitions"],
        )
        weights, stray = _floats(entry["weights"], len(clusters)), float(entry["stray"])
        moves = (
            None
            if moves is None
            else _floats(np.ravel(moves), len(clusters) ** 2).reshape(len(clusters), -1)
        )
        chances = weights[None] if moves is None else np.vstack([weights, moves])
        valid = (
            np.allclose(chances.sum(axis=1), 1, 0, 1e-9) and chances.min() >= 0 and 0 < stray < 1
        )
        _require(valid, "its weights are not shares of one")
        return Mixture(clusters, weights, stray, moves)

    def distribution(entry: dict[str, Any] | None, own: tuple[Column, ...] = columns) -> Any:
        if entry is None:
            return None
        mixtures = tuple(mixture(each, len(own)) for each in entry["mixtures"])
        return Distribution(own, cluster(entry["background"], len(own)), mixtures)

    used = tuple(map(int, content["labeller"]["used"]))
    voters = distribution(content["labeller"]["voters"], tuple(columns[j] for j in used))
    fitted = Fitted(
        labeller=Labeller(
            voters, _floats(content["labeller"]["votes"], len(voters.mixtures)), used
        ),
        tau_intervals=np.array(content["tau_intervals"], dtype=float),
        spare=int(content["spare"]),
        **{name: distribution(content[name]) for name in _DISTRIBUTIONS},
    )
    model = _ESTIMATORS[content["estimator"]](**content["settings"])
    if isinstance(model.bounds, list):
        model.bounds = {key: tuple(ends) for key, ends in model.bounds}
    for name, restore in _FITTED.items():
        setattr(model, f"{name}_", restore(content["fit"][name]))
    if content["names"] is not None:
        _require(
            len(content["names"]) == len(columns), "its columns and their names differ in number"
        )
        model.feature_names_in_ = np.array(list(map(str, content["names"])), dtype=object)
    model._adopt(fitted)
    return model


def _write_ends(ends: Any) -> list[float | None]:
    return [None if end is None or np.isinf(end) else end for end in ends]


def _read_ends(ends: list[float | None]) -> tuple[float, float]:
    low, high = ends
    return -np.inf if low is None else float(low), np.inf if high is None else float(high)


def _write_column(column: Column) -> dict[str, Any]:
    ends = {"bounds": _write_ends(column.bounds), "reach": _write_ends(column.reach)}
    entry: dict[str, Any] = asdict(column) | ends
    entry["scale"]["name"] = column.scale.name
    return entry


def _read_spline(entry: dict[str, Any]) -> KernelScale:
    scores = _floats(entry["scores"], len(entry["scores"]))
    _require(entry["step"] > 0 and np.diff(scores).min() > 0, "a scale does not rise")
    return KernelScale(float(entry["first"]), float(entry["step"]), scores)


def _read_column(entry: dict[str, Any]) -> Column:
    own, grid = entry["scale"], entry["grid"]
    scale: Scale | KernelScale
    if own["name"] == KernelScale.name:
        scale = _read_spline(own)
    else:
        warp = _read_spline(own["warp"]) if own.get("warp") else None
        scale = Scale(**own | {"origins": tuple(map(float, own["origins"])), "warp": warp})
        _require(
            min(scale.spread, scale.softness) > 0 and len(scale.origins) < 3, "a scale is not valid"
        )
    low, high = _floats(entry["leaks"], 2).tolist()
    return Column(
        scale,
        Grid(
            float(grid["step"]),
            float(grid["origin"]),
            int(grid["digits"]),
            _table(grid["levels"], 3),
        ),
        _read_ends(entry["bounds"]),
        bool(entry["coarse"]),
        _table(entry["heaps"], 2),
        (low, high),
        _read_ends(entry["reach"]),
    )


def _read_form(entry: dict[str, Any]) -> ClusterForm:
    margins = tuple(entry["margins"])
    edges = tuple(
        Edge(int(a), int(b), name, bool(reflected)) for a, b, name, reflected in entry["edges"]
    )
    for name in margins:
        _require(name in MARGINS, f"{name!r} is no known margin")
    _require(len(edges) >= len(margins) - 1, "a vine lacks edges")
    for e, edge in enumerate(edges):
        _require(edge[2:] in ORIENTED, f"{edge.family!r} is no known copula")
        slots = range(len(margins) + 2 * e * (e >= len(margins) - 1))  # compiled code trusts them
        _require(edge.first in slots and edge.second in slots, "an edge joins what is not there")
    return ClusterForm(margins, edges, float(entry["upper_log_prior"]))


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
