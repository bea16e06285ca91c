"""A bad config is refused by name, and each job depends on just the code that it runs."""

from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from copulavb.benchmark.jobs.preflight import check_study
from copulavb.benchmark.jobs.sources import PACKAGE
from copulavb.benchmark.study import MODELS, function_sources, plan

ROOT = Path(__file__).parents[1]
SCENARIO = "dataset_definitions: {frank: {clusters: [{weight: 1, %s, margins: [{law: norm}, %s]}]}}"


def checked(changes):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    update_config(config, yaml.safe_load(changes) or {})
    study = plan(config, ROOT)
    check_study(study)
    return study


@pytest.mark.parametrize("path", sorted(ROOT.glob("workflow/studies/*.yaml")), ids=lambda p: p.stem)
def test_the_shipped_studies_pass(path):
    assert checked(path.read_text()).datasets


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ("seed: 3", "'seed' was unexpected"),
        ("seeds: ten", "at seeds: 'ten'"),
        ("seeds: 11", "sampling.folds"),
        ("sampling: {row: 10}", "at sampling: .*'row'"),
        ("sampling: {rows: 1000000000}", "at sampling.rows"),
        ("sampling: null", "at sampling"),
        ("k: [0]", "at k.0"),
        ("datasets: [frnak]", "'frnak'. Did you mean 'frank'"),
        ("datasets: []", "no data set"),
        ("methods: [cbv]", "unknown method 'cbv'"),
        ("batched_methods: [kmean]", "unknown method 'kmean'"),
        ("method_definitions: {cvb: {model: cbv}}", "unknown model 'cbv'"),
        ("method_definitions: {cvb: {model: 'gone.py:f'}}", "no file 'gone.py'"),
        ("method_definitions: {cvb: {options: {copula: frank}}}", "method 'cvb'.*'copula'"),
        ("method_definitions: {cvb: {options: {copulas: frnak}}}", "method 'cvb'.*'frnak'"),
        ("method_definitions: {em-gmm: {options: {strts: 2}}}", "method 'em-gmm'.*'strts'"),
        ("method_definitions: {../up: {model: cvb}}", r"'\.\./up' does not match"),
        ("dataset_definitions: {wind: {csv: gone.csv}}", "no file 'gone.csv'"),
        ("dataset_definitions: {wind: {columns: [R80711, R8]}}", "data set 'wind'.*R8'"),
        ("dataset_definitions: {wind: {blok: 3}}", "at dataset_definitions.wind: .*'blok'"),
        ("dataset_definitions: {weather: {block: 100}}", "data set 'weather'.*4 blocks"),
        (SCENARIO % ("copula: frank, tau: 0.5", "{law: normal}"), "data set 'frank'.*'normal'"),
        (SCENARIO % ("copula: frank, tau: 0.5", "{law: gamma}"), "data set 'frank'.*'a'"),
        (SCENARIO % ("copula: frank", "{law: norm}"), "'tau' is a required"),
        (SCENARIO % ("copula: frank, tau: 0.95", "{law: norm}"), "data set 'frank'.*tau"),
        (SCENARIO % ("copula: clayton, tau: 0.98", "{law: norm}"), "data set 'frank'.*tau"),
        ("sweeps: {s: {scenario: wind, vary: tau, values: [0.5]}}", "scenario 'wind'"),
        ("sweeps: {s: {scenario: frank, vary: tau, values: [2]}}", "data set 's-2'.*tau"),
    ],
)
def test_a_bad_config_is_refused_by_name(changes, named):
    with pytest.raises(ValueError, match=named):
        checked(changes)


def test_fits_depend_on_their_own_model_and_not_on_the_command_line():
    def parts(model):
        return {
            Path(file).relative_to(PACKAGE).parts[0] for file in function_sources(MODELS[model])
        }

    assert {"estimator.py", "inference", "copulas", "margins", "numerics"} <= parts("cvb")
    assert not parts("cvb") & {"cli", "report", "diagnostics", "plots.py"}
    assert parts("em-gmm") == {"benchmark"}
