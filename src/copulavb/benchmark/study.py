"""What a config asks for. The Snakefile imports this, so it loads no numeric library."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from copulavb.benchmark.articles import GAINS, OWN_MODEL, REPORTED

MODELS = {
    "cvb": "copulavb.benchmark.methods.cvb:cvb",
    "cvb-regimes": "copulavb.benchmark.methods.cvb:cvb_regimes",
    "vb-gmm": "copulavb.benchmark.methods.baselines:vb_gmm",
    "em-gmm": "copulavb.benchmark.methods.baselines:em_gmm",
    "em-gmm-default": "copulavb.benchmark.methods.baselines:em_gmm_default",
    "bgm": "copulavb.benchmark.methods.baselines:bgm",
    "kmeans": "copulavb.benchmark.methods.baselines:kmeans",
    "mclust": "copulavb.benchmark.methods.peers_r:mclust",
    "vineclust": "copulavb.benchmark.methods.peers_r:vineclust",
    "hmmlearn": "copulavb.benchmark.methods.peers_series:gaussian_hmm",
    "garch": "copulavb.benchmark.methods.peers_series:garch",
    "iterative-imputer": "copulavb.benchmark.methods.peers_imputers:iterative_imputer",
    "knn-imputer": "copulavb.benchmark.methods.peers_imputers:knn_imputer",
}
CVB_MODELS = ("cvb", "cvb-regimes")
SERIES_MODELS = ("cvb-regimes", "hmmlearn", "garch")  # run elsewhere only where they are named
ORACLE = "oracle"
MEMORY_ROWS = 50_000

Settings = dict[str, Any]


@dataclass(frozen=True)
class Study:
    """A config with its names looked up. Each entry holds all that its jobs depend on."""

    datasets: dict[str, Settings]
    methods: dict[str, Settings]
    metrics: dict[str, Settings] = field(default_factory=dict)  # the config's own
    sweeps: dict[str, Settings] = field(default_factory=dict)
    targets: dict[str, Settings] = field(default_factory=dict)
    details: bool = True

    @property
    def first(self) -> str:
        """The method that findings, leads and figures centre on."""
        return next(iter(self.methods))

    def baselines(self, dataset: str) -> list[str]:
        """What the first method is measured against. CVB's variants are no baselines of CVB."""
        others = [name for name in self.methods_on(dataset) if name != self.first]
        kin = self.methods_of(*CVB_MODELS)
        return [name for name in others if not (self.first in kin and name in kin)] or others

    def methods_of(self, *models: str) -> list[str]:
        functions = [MODELS[model] for model in models]
        return [name for name, method in self.methods.items() if method["function"] in functions]

    def methods_on(self, *datasets: str) -> list[str]:
        """The methods that are fitted to any of these data sets."""
        fitted = {m for d in datasets for m in self.datasets[d].get("methods", self.methods)}
        return [name for name in self.methods if name in fitted]

    def only(self, datasets: Collection[str]) -> Study:
        """The part that these data sets' own jobs depend on."""
        methods = {name: self.methods[name] for name in self.methods_on(*datasets)}
        return Study({name: self.datasets[name] for name in datasets}, methods, self.metrics)

    @property
    def batches(self) -> dict[str, list[str]]:
        """The data sets that share their jobs, since each job pays to start."""
        groups: dict[str, list[str]] = {}
        for name, settings in self.datasets.items():
            groups.setdefault(settings.get("batch", name), []).append(name)
        return groups

    @property
    def detailed(self) -> list[str]:
        """The data sets that get a table and figures of their own."""
        points = {name for sweep in self.sweeps.values() for name in sweep["points"]}
        return [
            name
            for name, settings in self.datasets.items()
            if self.details and name not in points and "collection" not in settings
        ]

    @property
    def series(self) -> list[str]:
        """The detailed data sets that are scored one step ahead, and tabled apart."""
        return [name for name in self.detailed if self.datasets[name].get("series")]

    @property
    def compared(self) -> list[str]:
        """The other detailed data sets."""
        return [name for name in self.detailed if name not in self.series]

    @property
    def labelled(self) -> list[str]:
        """The compared data sets whose true clusters are known."""
        settings = self.datasets
        return [n for n in self.compared if "csv" not in settings[n] or "label" in settings[n]]

    @property
    def ranged(self) -> list[str]:
        """The compared data sets that are fitted at a range of K."""
        return [name for name in self.compared if len(self.datasets[name]["k"]) > 1]

    @property
    def articles(self) -> list[int]:
        """The articles that the study tests: it has their own model, and one of their data sets."""
        covered = {row.article for row in REPORTED if row.dataset in self.compared}
        return [article for article in sorted(covered) if OWN_MODEL[article] in self.methods]

    @property
    def weighed(self) -> list[str]:
        """The methods whose memory is measured, for article 1's claim."""
        names = ("cvb", OWN_MODEL[1]) if "frank" in self.compared and 1 in self.articles else ()
        return [name for name in names if name in self.methods_of("cvb")]

    @property
    def tables(self) -> list[str]:
        """The names of the tables that the study writes."""
        gains = {method for step in GAINS.values() for method in step}
        wanted = {
            "claims": self.articles,
            **{f"article-{article}": True for article in self.articles},
            "versus": self.compared and len(self.methods_on(*self.compared)) > 1,
            "gains": self.compared and gains <= self.methods.keys(),
            "ari": self.labelled,
            "density": self.compared,
            "tails": self.compared,
            "series": self.series,
            **{f"target-{name}": True for name in self.targets},
            "losses": self.targets,
            "fit-times": True,
            "failures": True,
        }
        names = [name for name, applies in wanted.items() if applies]
        names += [f"compare-{name}" for name in self.detailed]
        return names + [f"sweep-{name}" for name in self.sweeps]

    def fit_figures(self, dataset: str) -> list[str]:
        """The kinds of figure that a detailed data set gets from its fits."""
        settings = self.datasets[dataset]
        has_cvb = set(self.methods_of("cvb")) & set(self.methods_on(dataset))
        if settings.get("series"):
            return ["timeline"]
        if settings["width"] > 2:
            return ["pairs", "fits", "dependence", "tails"]
        return ["data-space", *["copula-space", "inference"] * bool(has_cvb), "fits", "tails"]

    @property
    def score_figures(self) -> list[str]:
        names = ["ari"] * bool(self.labelled) + [f"sweep-{name}" for name in self.sweeps]
        return names + [f"{name}/choice" for name in self.ranged]


def maker(settings: Settings) -> str:
    """The function that makes a data set from its settings."""
    modules = {"csv": "observed", "collection": "collection"}
    module = next((modules[key] for key in modules if key in settings), "generated")
    return f"copulavb.benchmark.data.{module}:make_dataset"


def recipe(settings: Settings) -> Settings:
    """A data set's settings, without those that change none of its fits."""
    return {key: settings[key] for key in settings if key not in ("methods", "metrics", "batch")}
