"""The study, its paths, and what each job depends on."""

import re
from importlib.metadata import version
from pathlib import Path

from copulavb.benchmark.jobs.sources import module_file, source_files
from copulavb.benchmark.study import MEMORY_ROWS, function_sources, maker, plan

ROOT = Path(workflow.basedir)
ENVIRONMENT = str(ROOT / "environment.yml")

try:
    study = plan(config, ROOT)
except ValueError as error:
    raise WorkflowError(f"Bad config: {error}") from None

RESULTS = Path(config["results"])
WORK = RESULTS / "work"
LOGS = RESULTS / "logs"
DATASET = WORK / "data/{dataset}.pkl"
FIT = WORK / "fits/{method}/{dataset}.pkl"
SCORED = WORK / "scored/{dataset}.pkl"
COMPILED = WORK / "compiled"
MEMORY = WORK / "memory/{method}.pkl"
TABLES = RESULTS / "tables/tables.json"
FIGURES = RESULTS / "figures"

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
    # The file reader also serves the command line, so what it reads stands in for its source.
    sources = [f for f in function_sources(maker(settings)) if Path(f).parent.name != "files"]
    return sources + ([settings["csv"]] if "csv" in settings else [])


def dataset_content(wildcards):
    from copulavb.benchmark.jobs.preflight import content_digest

    return content_digest(study.datasets[wildcards.dataset])


def method_sources(wildcards):
    compiled = [COMPILED] if wildcards.method in study.methods_of("cvb") else []
    return function_sources(study.methods[wildcards.method]["function"]) + compiled


def method_settings(wildcards):
    return study.methods[wildcards.method]


def method_threads(wildcards):
    return method_settings(wildcards)["options"].get("n_jobs", 1)


def fit_priority(wildcards):
    """Real data first: they hold the longest jobs, which should not be left to run alone."""
    return int("csv" in study.datasets.get(wildcards.get("dataset"), {}))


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
    return [f"{FIGURES}/{name}.{suffix}" for name in names for suffix in formats]


def fit_figures(datasets):
    return [f"{dataset}/{kind}" for dataset in datasets for kind in study.fit_figures]


def report_images():
    names = fit_figures(study.compared) + study.score_figures
    return {name: f"{FIGURES}/{name}.png" for name in names}


wildcard_constraints:
    dataset=any_of(study.datasets),
    method=any_of(study.methods),
