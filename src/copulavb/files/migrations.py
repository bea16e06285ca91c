"""The content of an older model file, as the latest version spells the same model."""

import math
from typing import Any

import numpy as np

from copulavb.families.copulas import COPULAS

_TRACE = 1e-200  # of background in queries, so that a condition out of reach has an answer
_BLUR, _LEAST_BLUR = 0.25, 0.5  # a stray's scale: a share of its distance, and at least


def upgraded(content: dict[str, Any], version: int) -> dict[str, Any]:
    """The content of a file of any version, as today's has it."""
    content = _from_first(content) if version == 1 else content
    return content | {"likeliest": None} if version < 3 else content


def _from_first(old: dict[str, Any]) -> dict[str, Any]:
    forms: list[dict[str, Any]] = []

    def cluster(margins: list[str], copula: list[Any], parameters: list[float]) -> dict[str, Any]:
        form = {"margins": margins, "edges": [[0, 1, *copula]], "upper_log_prior": 0.0}
        if form not in forms:
            forms.append(form)
        return {"form": forms.index(form), "parameters": parameters}

    def component(entry: dict[str, Any]) -> dict[str, Any]:
        (first, second), copula = entry["margins"], entry["copula"]
        parameters = first["parameters"] + second["parameters"] + copula["parameters"]
        return cluster(
            [first["family"], second["family"]], [copula["family"], copula["reflected"]], parameters
        )

    def blurred(stray: list[float]) -> dict[str, Any]:
        margins = [[y, math.log(max(_BLUR * abs(y), _LEAST_BLUR)), 0, 0] for y in stray[:2]]
        return cluster(["normal"] * 2, ["independence", False], [*margins[0], *margins[1], 0, 0])

    def scored(entry: dict[str, Any]) -> dict[str, Any]:
        clusters = [components[place] for place in entry["components"]]
        stray = entry["background_weight"]
        return {
            "clusters": clusters,
            "weights": entry["weights"],
            "stray": stray,
            "transitions": None,
        }

    def queried(entry: dict[str, Any]) -> dict[str, Any]:
        """Queries saw the stray rows themselves, blurred, in place of the background."""
        mixture, shares = scored(entry), [stray[2] for stray in entry["strays"]]
        clusters = mixture["clusters"] + list(map(blurred, entry["strays"]))
        weights = [weight * (1 - sum(shares)) for weight in entry["weights"]] + shares
        return mixture | {"clusters": clusters, "weights": weights, "stray": _TRACE}

    def distribution(*mixtures: dict[str, Any]) -> dict[str, Any]:
        return {"background": background, "mixtures": mixtures}

    components = dict(enumerate(map(component, old["components"])))
    background = cluster(
        ["lomax"] * 2, ["independence", False], [0, math.log(2), 0, 0] * 2 + [0, 0]
    )
    fit, best = old["fit"], distribution(scored(old["best"]))
    count = len(old["best"]["components"])
    intervals = np.ones((count, 2, 2, 2))
    for k, place in enumerate(old["best"]["components"]):
        copula = old["components"][place]["copula"]
        cap = COPULAS[copula["family"]].tau_cap if copula["family"] in COPULAS else 0.0
        tau, (low, high) = cap * math.tanh(copula["parameters"][0]), fit["tau_intervals"][k]
        intervals[k, 0, 1] = intervals[k, 1, 0] = min(low, tau), max(high, tau)
    return {
        "estimator": "CopulaVB",
        "names": old["columns"],
        "settings": old["settings"],
        "fit": fit
        | {
            "cluster_stability": [1.0] * count,
            "serial_dependence": 1.0,
            "metadata": {},
            "n_samples_fit": 0,
        },
        "columns": [_column(*each) for each in zip(old["axes"], old["cells"], strict=True)],
        "best": best,
        "predictive": distribution(queried(old["predictive"])),
        "draws": distribution(*map(queried, old["draws"])),
        "scoring": distribution(scored(old["predictive"])),
        "labeller": {"voters": best, "votes": [1.0], "used": [0, 1]},
        "tau_intervals": intervals,
        "spare": fit["n_components"] - count,
        "forms": forms,
    }


def _column(axis: dict[str, Any], cells: list[list[float]]) -> dict[str, Any]:
    scale = {name: value for name, value in axis.items() if name != "type"}
    scale |= {"name": "kernel"} if axis["type"] == "kernel" else {"name": "plain", "origins": []}
    values, widths = np.reshape(cells, (-1, 2)).T
    middles = values[:-1] / 2 + values[1:] / 2
    lows = np.maximum(values - widths / 2, np.r_[-np.inf, middles][: len(values)])
    highs = np.minimum(values + widths / 2, np.r_[middles, np.inf][: len(values)])
    grid = {"step": 0, "origin": 0, "digits": 0, "levels": np.column_stack([values, lows, highs])}
    unbounded = {"bounds": [None, None], "reach": [None, None], "leaks": [0, 0]}
    return {"scale": scale, "grid": grid, "coarse": False, "heaps": []} | unbounded
