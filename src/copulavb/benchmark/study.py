"""What a config asks for. The Snakefile imports this, so it loads no numeric library."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from copulavb.benchmark.jobs.sources import module_file, source_files

MODELS = {
    "cvb": "copulavb.benchmark.methods.cvb:cvb",
    "vb-gmm": "copulavb.benchmark.methods.baselines:vb_gmm",
    "em-gmm": "copulavb.benchmark.methods.baselines:em_gmm",
    "em-gmm-default": "copulavb.benchmark.methods.baselines:em_gmm_default",
    "kmeans": "copulavb.benchmark.methods.baselines:kmeans",
    "mclust": "copulavb.benchmark.methods.peers_r:mclust",
    "vineclust": "copulavb.benchmark.methods.peers_r:vineclust",
    "hmmlearn": "copulavb.benchmark.methods.peers_series:gaussian_hmm",
    "garch": "copulavb.benchmark.methods.peers_series:garch",
    "iterative-imputer": "copulavb.benchmark.methods.peers_imputers:iterative_imputer",
    "knn-imputer": "copulavb.benchmark.methods.peers_imputers:knn_imputer",
}
ORACLE = "oracle"
MEMORY_ROWS = 50_000
_SUMMARY_TABLES = (
    "claims", "article-1", "article-2", "versus", "gains", "ari", "density", "tails",
    "fit-times", "failures",
)  # fmt: skip

Settings = dict[str, Any]


@dataclass(frozen=True)
class Study:
    """A config with its names looked up. Each entry holds all that its jobs depend on."""

    datasets: dict[str, Settings]
    methods: dict[str, Settings]
    metrics: dict[str, Settings]
    sweeps: dict[str, Settings]

    @property
    def compared(self) -> list[str]:
        """The data sets that get tables and figures of their own: all but the sweeps' points."""
        points = {name for sweep in self.sweeps.values() for name in sweep["points"]}
        return [name for name in self.datasets if name not in points]

    @property
    def tables(self) -> list[str]:
        """The names of the tables that the study writes."""
        names = list(_SUMMARY_TABLES if self.compared else _SUMMARY_TABLES[-2:])
        names += [f"compare-{name}" for name in self.compared]
        return names + [f"sweep-{name}" for name in self.sweeps]

    @property
    def fit_figures(self) -> list[str]:
        """The kinds of figure that each compared data set gets from its fits."""
        if self.methods_of("cvb"):
            return ["data-space", "copula-space", "fits", "inference", "tails"]
        return ["fits", "tails"]

    @property
    def score_figures(self) -> list[str]:
        names = ["ari"] * bool(self.labelled) + [f"sweep-{name}" for name in self.sweeps]
        return names + [f"{name}/choice" for name in self.ranged]

    @property
    def ranged(self) -> list[str]:
        """The compared data sets that are fitted at a range of K."""
        return [name for name in self.compared if len(self.datasets[name]["k"]) > 1]

    @property
    def weighed(self) -> list[str]:
        """The methods whose memory is measured, for article 1's claim."""
        names = ("cvb", "cvb-pooled") if "frank" in self.compared else ()
        return [name for name in names if name in self.methods_of("cvb")]

    @property
    def labelled(self) -> list[str]:
        """The compared data sets whose true clusters are known."""
        settings = self.datasets
        return [n for n in self.compared if "csv" not in settings[n] or "label" in settings[n]]

    def methods_of(self, model: str) -> list[str]:
        return [name for name, m in self.methods.items() if m["function"] == MODELS[model]]


def plan(config: Settings, root: Path) -> Study:
    """Check a config and look up its names; `root` is the Snakefile's folder."""
    _check_schema(config, root / "workflow" / "schemas" / "config.schema.yaml")
    definitions = config["dataset_definitions"]
    _require(config["datasets"], definitions, "data set")
    _require(config["methods"] + config["batched_methods"], config["method_definitions"], "method")
    shared = {key: config[key] for key in ("seeds", "k")} | config["sampling"]

    datasets = {name: shared | definitions[name] for name in config["datasets"]}
    for settings in datasets.values():
        if "csv" in settings:
            settings["csv"] = _locate(settings["csv"], root)
    sweeps = {}
    for name, sweep in config["sweeps"].items():
        scenarios = [key for key, definition in definitions.items() if "clusters" in definition]
        _require([sweep["scenario"]], scenarios, "declared scenario")
        points = {f"{name}-{value}": value for value in sweep["values"]}
        base = shared | definitions[sweep["scenario"]] | {"k": []}
        for point, value in points.items():
            if point in datasets:
                raise ValueError(f"sweep {name!r} and a data set both use the name {point!r}")
            datasets[point] = base | {sweep["vary"]: value}
        sweeps[name] = sweep | {"points": points}
    if not datasets:
        raise ValueError("the config selects no data set and no sweep")

    methods = {}
    for name in config["methods"]:
        method = config["method_definitions"][name]
        if ":" not in method["model"]:
            _require([method["model"]], MODELS, "model")
        function = MODELS.get(method["model"]) or _locate_function(method["model"], root)
        methods[name] = {"function": function, "options": method.get("options", {})}
    metrics = {
        name: metric | {"function": _locate_function(metric["function"], root)}
        for name, metric in config["extra_metrics"].items()
    }
    return Study(datasets, methods, metrics, sweeps)


def maker(settings: Settings) -> str:
    """The function that makes a data set from its settings."""
    return (
        f"copulavb.benchmark.data.{'observed' if 'csv' in settings else 'generated'}:make_dataset"
    )


def function_sources(function: str) -> list[str]:
    """The source files behind "module:function" or "file.py:function"."""
    place = function.rpartition(":")[0]
    return source_files(module_file(place) or place)


def _check_schema(config: Settings, path: Path) -> None:
    validator = jsonschema.Draft202012Validator(yaml.safe_load(path.read_bytes()))
    # A mistyped key also makes a required one go missing, and the typo is the one to name.
    errors = validator.iter_errors(config)
    error = min(errors, key=lambda e: e.validator != "additionalProperties", default=None)
    if error:
        place = ".".join(map(str, error.absolute_path)) or "the top level"
        raise ValueError(f"at {place}: {error.message}")


def _require(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            guess = "".join(
                f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1)
            )
            raise ValueError(f"unknown {kind} {name!r}.{guess} Choose from: {', '.join(known)}")


def _locate(path: str, root: Path) -> str:
    for candidate in (Path(path), root / path):
        if candidate.is_file():
            return str(candidate)
    raise ValueError(f"there is no file {path!r} in the working folder or beside the Snakefile")


def _locate_function(function: str, root: Path) -> str:
    path, _, name = function.rpartition(":")
    return f"{_locate(path, root)}:{name}"
