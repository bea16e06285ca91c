"""A bad config is refused by name, and each job depends on just the code that it runs."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.jobs.preflight import check_study
from copulavb.benchmark.jobs.sources import PACKAGE, function_sources
from copulavb.benchmark.planning import plan
from copulavb.benchmark.study import MODELS, maker

ROOT = Path(__file__).parents[1]
SCENARIO = "dataset_definitions: {frank: {clusters: [{weight: 1, %s, margins: [{law: norm}, %s]}]}}"


def planned(changes):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    update_config(config, yaml.safe_load(changes) or {})
    return plan(config, ROOT)


def checked(changes):
    study = planned(changes)
    check_study(study)
    return study


@pytest.mark.parametrize("path", sorted(ROOT.glob("workflow/studies/*.yaml")), ids=lambda p: p.stem)
def test_the_shipped_studies_pass(path):
    # The accuracy studies need optional packages for their peers and their real cases.
    load = planned if path.stem.startswith("accuracy") else checked
    assert load(path.read_text()).datasets


def test_every_row_of_real_data_is_judged_however_few_the_seeds():
    (settings,) = planned("{seeds: 2, datasets: [breast-cancer]}").datasets.values()
    samples = load_function(maker(settings))(settings).samples
    assert sorted(row for sample in samples for row in sample.judged) == list(range(569))


def test_a_method_without_predict_is_refused(tmp_path):
    (tmp_path / "m.py").write_text("def labels(X, k, seed):\n    return X[:, 0] > 0\n")
    mine = {"methods": ["m"], "method_definitions": {"m": {"model": f"{tmp_path}/m.py:labels"}}}
    with pytest.raises(ValueError, match=r"method 'm'.*`predict`"):
        checked(yaml.safe_dump(mine))


def test_a_study_writes_only_the_tables_that_apply():
    study = planned("{methods: [kmeans], datasets: [weather]}")
    assert study.tables == ["density", "tails", "fit-times", "failures", "compare-weather"]


def test_the_workflow_loads_without_fcntl():
    hide = "import sys; sys.modules['fcntl'] = None; import copulavb.benchmark.jobs.run"
    subprocess.run([sys.executable, "-W", "ignore", "-c", hide], check=True)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ("seed: 3", "'seed' was unexpected"),
        ("seeds: ten", "at seeds: 'ten'"),
        ("metrics: [air]", "unknown metric 'air'"),
        ("dataset_definitions: {frank: {methods: [cbv]}}", "unknown method 'cbv'"),
        ("targets: {t: {title: T, rows: [{label: x, dataset: frank, metric: air}]}}", "'air'"),
        ("targets: {t: {title: T, rows: [{label: x, dataset: fank, metric: ari}]}}", "'fank'"),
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

    assert {"inference", "numerics"} <= parts("cvb")
    assert not [f for f in function_sources(MODELS["cvb"]) if {"cli", "report"} & {*Path(f).parts}]
    for baseline in ("em-gmm", "mclust", "hmmlearn", "knn-imputer"):
        assert parts(baseline) <= {"benchmark", "diagnostics"}


def test_diagnostics_does_not_import_the_benchmark():
    for file in (PACKAGE / "diagnostics").rglob("*.py"):
        assert "copulavb.benchmark" not in file.read_text(encoding="utf-8"), file
