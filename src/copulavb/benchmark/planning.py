"""From a config to a study: check it, and look up its names and files."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.study import MODELS, ORACLE, SERIES_MODELS, Settings, Study, maker


def plan(config: Settings, root: Path) -> Study:
    """`root` is the Snakefile's folder."""
    _check_schema(config, root / "workflow" / "schemas" / "config.schema.yaml")
    require(config["datasets"], config["dataset_definitions"], "data set")
    require(config["methods"] + config["batched_methods"], config["method_definitions"], "method")
    methods = {
        name: _method(config["method_definitions"][name], root) for name in config["methods"]
    }
    datasets = {name: _dataset(name, config, root) for name in config["datasets"]}
    sweeps = {}
    for name, sweep in config["sweeps"].items():
        declared = [
            key for key, each in config["dataset_definitions"].items() if "clusters" in each
        ]
        require([sweep["scenario"]], declared, "declared scenario")
        points = {f"{name}-{value}": value for value in sweep["values"]}
        base = _dataset(sweep["scenario"], config, root) | {"k": [], "batch": f"sweep-{name}"}
        for point, value in points.items():
            if point in datasets:
                raise ValueError(f"sweep {name!r} and a data set both use the name {point!r}")
            datasets[point] = base | {sweep["vary"]: value}
        sweeps[name] = sweep | {"points": points}
    if not datasets:
        raise ValueError("the config selects no data set and no sweep")
    metrics = {
        name: metric | {"function": _locate_function(metric["function"], root)}
        for name, metric in config["extra_metrics"].items()
    }
    targets = {
        name: table | {"rows": rows}
        for name, table in config.get("targets", {}).items()
        if (rows := list(_target_rows(table["rows"], config, datasets)))
    }
    return Study(datasets, methods, metrics, sweeps, targets, config.get("details", True))


def require(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            guess = "".join(
                f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1)
            )
            raise ValueError(f"unknown {kind} {name!r}.{guess} Choose from: {', '.join(known)}")


def _method(definition: Settings, root: Path) -> Settings:
    model = definition["model"]
    if ":" not in model:
        require([model], MODELS, "model")
    function = MODELS.get(model) or _locate_function(model, root)
    return {"function": function, "options": definition.get("options", {})}


def _dataset(name: str, config: Settings, root: Path) -> Settings:
    shared = {key: config[key] for key in ("seeds", "k", "metrics") if key in config}
    settings = shared | config["sampling"] | config["dataset_definitions"][name]
    definitions = config["method_definitions"]
    if "methods" in settings:
        require(settings["methods"], definitions, "method")
        settings["methods"] = [each for each in settings["methods"] if each in config["methods"]]
    else:
        settings["methods"] = [
            each
            for each in config["methods"]
            if settings.get("series") or definitions[each]["model"] not in SERIES_MODELS
        ]
    if not settings["methods"]:
        raise ValueError(f"none of the study's methods runs on data set {name!r}")
    if settings.get("choose_k"):
        settings["k"] = []
    if "csv" in settings:
        del settings["seeds"]  # every fold is held out in turn, so that every row is judged
        settings["csv"] = _locate(settings["csv"], root)
    return settings | {"width": _width(name, settings)}


def _width(name: str, settings: Settings) -> int:
    if "clusters" in settings:
        return len(settings["clusters"][0]["margins"])
    if "csv" not in settings:
        return settings.get("width", 2)
    try:
        return len(settings.get("columns") or load_function(maker(settings))(settings).columns)
    except ValueError as error:
        raise ValueError(f"data set {name!r}: {error}") from None


def _target_rows(
    rows: list[Settings], config: Settings, datasets: dict[str, Settings]
) -> Iterator[Settings]:
    """The rows that the selected data sets and methods can answer, with their lists spelt out."""
    for row in rows:
        names, rivals = _listed(row["dataset"]), _listed(row.get("rival", []))
        require(names, config["dataset_definitions"], "data set")
        known = [*config["method_definitions"], ORACLE]
        require(rivals + _listed(row.get("method", [])), known, "method")
        if names := [name for name in names if name in datasets]:
            ran = [*datasets[names[0]]["methods"], ORACLE]
            method, rivals = row.get("method", ran[0]), [name for name in rivals if name in ran]
            if method in ran and (rivals or "rival" not in row):
                yield row | {"dataset": names, "method": method, "rival": rivals}


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else value


def _check_schema(config: Settings, path: Path) -> None:
    validator = jsonschema.Draft202012Validator(yaml.safe_load(path.read_bytes()))
    # A mistyped key also makes a required one go missing, and the typo is the one to name.
    errors = validator.iter_errors(config)
    error = min(errors, key=lambda e: e.validator != "additionalProperties", default=None)
    if error:
        place = ".".join(map(str, error.absolute_path)) or "the top level"
        raise ValueError(f"at {place}: {error.message}")


def _locate(path: str, root: Path) -> str:
    for candidate in (Path(path), root / path):
        if candidate.is_file():
            return str(candidate)
    raise ValueError(f"there is no file {path!r} in the working folder or beside the Snakefile")


def _locate_function(function: str, root: Path) -> str:
    path, _, name = function.rpartition(":")
    return f"{_locate(path, root)}:{name}"
