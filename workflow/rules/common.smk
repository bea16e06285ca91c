"""The study, its paths, and what each job depends on."""

import re
from importlib.metadata import version
from pathlib import Path

from copulavb.benchmark.sources import source_files
from copulavb.benchmark.study import function_sources, maker, plan

ROOT = Path(workflow.basedir)
ENVIRONMENT = str(ROOT / "environment.yml")

try:
    study = plan(config, ROOT)
except ValueError as error:
    raise WorkflowError(f"Bad config: {error}") from None

RESULTS = str(Path(config["results"]))
WORK = RESULTS + "/work"
LOGS = RESULTS + "/logs"
DATASET = WORK + "/data/{dataset}.pkl"
FIT = WORK + "/fits/{method}/{dataset}.pkl"
SCORED = WORK + "/scored/{dataset}.pkl"
COMPILED = WORK + "/compiled"
MEMORY = WORK + "/memory/{method}.pkl"
TABLES = RESULTS + "/tables/tables.json"

# An upgrade of one of these can change any number, so it reruns everything.
LIBRARIES = {
    name: version(name) for name in ("numba", "numpy", "pyvinecopulib", "scikit-learn", "scipy")
}


def any_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def code(script):
    """A script, and each file of the installed package that it runs."""
    return source_files(ROOT / "workflow" / "scripts" / script)


def dataset_sources(wildcards):
    settings = study.datasets[wildcards.dataset]
    return function_sources(maker(settings)) + ([settings["csv"]] if "csv" in settings else [])


def method_sources(wildcards):
    compiled = [COMPILED] if wildcards.method in study.methods_of("cvb") else []
    return function_sources(study.methods[wildcards.method]["function"]) + compiled


def method_settings(wildcards):
    return study.methods[wildcards.method]


def method_threads(wildcards):
    return method_settings(wildcards)["options"].get("n_jobs", 1)


def metric_sources(wildcards):
    return [file for m in study.metrics.values() for file in function_sources(m["function"])]


def megabytes(wildcards, input, attempt):
    """Memory for a job: the libraries, and a few copies of what it loads."""
    return attempt * int(1000 + 8 * input.size_mb)


def minutes(wildcards, input, attempt):
    """Run time for a job, with a wide margin: the baselines take about a minute a megabyte."""
    return attempt * int(20 + 10 * input.size_mb)


def figure_files(names):
    formats = config["figures"]["formats"]
    return [f"{RESULTS}/figures/{name}.{suffix}" for name in names for suffix in formats]


def score_figures():
    return ["ari"] * bool(study.labelled) + [f"sweep-{name}" for name in study.sweeps]


def all_figures():
    per_dataset = [f"{name}/{kind}" for kind, names in study.figures.items() for name in names]
    return score_figures() + per_dataset


def scored_files():
    return expand(SCORED, dataset=study.datasets)


wildcard_constraints:
    dataset=any_of(study.datasets),
    method=any_of(study.methods),
