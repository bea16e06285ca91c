"""The study, its paths, and what each job depends on."""

import re
from importlib.metadata import version
from pathlib import Path

from copulavb.benchmark.jobs.sources import function_sources, source_files
from copulavb.benchmark.planning import plan
from copulavb.benchmark.study import CVB_MODELS, MEMORY_ROWS, maker, recipe

ROOT = Path(workflow.basedir)
ENVIRONMENT = str(ROOT / "environment.yml")

try:
    study = plan(config, ROOT)
except ValueError as error:
    raise WorkflowError(f"Bad config: {error}") from None

RESULTS = Path(config["results"])
WORK = RESULTS / "work"
LOGS = RESULTS / "logs"
# Each of these three maps the names of a batch's data sets to their samples, fits or scores.
DATA = WORK / "data/{batch}.pkl"
FITS = WORK / "fits/{method}/{batch}.pkl"
SCORED = WORK / "scored/{batch}.pkl"
COMPILED = WORK / "compiled"
MEMORY = WORK / "memory/{method}.pkl"
TABLES = RESULTS / "tables/tables.json"
FIGURES = RESULTS / "figures"

# An upgrade of one of these can change any number. Every job that computes has them among its
# parameters: an unchanged input would otherwise let an old fit outlive an interrupted run.
LIBRARIES = {
    name: version(name)
    for name in ("numba", "numpy", "pandas", "pyvinecopulib", "scikit-learn", "scipy")
}


def any_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def code(script):
    """A script, and each file of the installed package that it runs."""
    return source_files(ROOT / "workflow" / "scripts" / script)


def part_of(batch):
    return study.only(study.batches[batch])


def fits_of(batch, without=()):
    methods = [name for name in part_of(batch).methods if name not in without]
    return expand(FITS, batch=batch, method=methods)


def recipes(wildcards):
    return {name: recipe(each) for name, each in part_of(wildcards.batch).datasets.items()}


def data_sources(wildcards):
    settings = recipes(wildcards).values()
    # The file reader also serves the command line, so what it reads stands in for its source.
    sources = {f for each in settings for f in function_sources(maker(each), without="files")}
    return sorted(sources | {each["csv"] for each in settings if "csv" in each})


def data_content(wildcards):
    files = [each for each in recipes(wildcards).values() if "csv" in each]
    if files:
        from copulavb.benchmark.jobs.preflight import content_digest
    return [content_digest(each) for each in files]


def method_sources(wildcards):
    compiled = [COMPILED] if wildcards.method in study.methods_of(*CVB_MODELS) else []
    return function_sources(study.methods[wildcards.method]["function"]) + compiled


def method_settings(wildcards):
    return study.methods[wildcards.method]


def method_datasets(wildcards):
    """The data sets that a fit job covers."""
    names = study.batches.get(wildcards.get("batch"), study.datasets)
    return [name for name in names if wildcards.method in study.methods_on(name)]


def method_threads(wildcards):
    return method_settings(wildcards)["options"].get("n_jobs", 1)


def metric_sources(wildcards):
    return [file for m in study.metrics.values() for file in function_sources(m["function"])]


def megabytes(wildcards, input, attempt):
    """Memory for a job: the libraries, and a few copies of what it loads."""
    return attempt * int(1000 + 8 * input.size_mb)


def minutes(wildcards, input, attempt):
    """Run time for a job, with a wide margin."""
    return attempt * int(20 + 10 * input.size_mb)


def figure_files(names):
    formats = config["figures"]["formats"]
    return [f"{FIGURES}/{name}.{suffix}" for name in names for suffix in formats]


def fit_figures(datasets):
    detailed = [name for name in datasets if name in study.detailed]
    return [f"{name}/{kind}" for name in detailed for kind in study.fit_figures(name)]


def report_images():
    names = fit_figures(study.datasets) + study.score_figures
    return {name: f"{FIGURES}/{name}.png" for name in names}


wildcard_constraints:
    batch=any_of(study.batches),
    method=any_of(study.methods),
