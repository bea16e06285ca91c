"""The commands, as a user runs them."""

import csv
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from copulavb import CopulaVB, scaffold
from copulavb.diagnostics.cli import main

ROOT = Path(__file__).parents[1]
ADDED = ["cluster", "confidence", "log_density", "anomaly", "review"]
GAPS = [3, 17, 40]
STRAY = 50


def sample():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=300)
    x, y = (rng.normal(size=(2, 300)) + group * np.array([[3.5], [-3.5]])).round(4)
    x[GAPS[0]], y[GAPS[1]], x[GAPS[2]], y[STRAY] = np.nan, np.inf, -np.inf, 500
    kind = np.where(group, "on", "off")
    return pd.DataFrame({"id": range(300), "kind": kind, "Höhe": x, "load": y})


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A folder with a German spreadsheet's export, and what `fit` made of it."""
    folder = tmp_path_factory.mktemp("fitted")
    text = sample().to_csv(sep=";", decimal=",", index=False)
    (folder / "data.csv").write_text("Messung 2024\n\n" + text, encoding="utf-8-sig")
    assert run("fit", folder / "data.csv", "--out", folder / "out") == 0
    return folder


@pytest.fixture
def here(fitted, tmp_path, monkeypatch):
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_labels_keep_every_row_and_column(fitted):
    assert {p.name for p in (fitted / "out").iterdir()} == {
        "labels.csv",
        "model.json",
        "report.html",
    }
    labels = pd.read_csv(fitted / "out/labels.csv")
    assert list(labels) == [*sample(), *ADDED]
    pd.testing.assert_frame_equal(labels[list(sample())], sample())
    assert labels.loc[GAPS, ADDED].isna().all(axis=None)
    complete = labels.drop(GAPS)
    assert adjusted_rand_score(complete["kind"], complete["cluster"]) > 0.9
    assert complete["log_density"].idxmin() == STRAY
    assert complete["anomaly"][STRAY]
    assert complete["anomaly"].mean() < 0.04
    assert (complete["review"] == (complete["confidence"] < 0.85)).all()


def test_labels_are_the_saved_models_answers(fitted):
    model = CopulaVB.load(fitted / "out/model.json")
    labels = pd.read_csv(fitted / "out/labels.csv", dtype=str).drop(GAPS)
    labels = labels[["Höhe", "load", *ADDED[:3]]].map(float)
    rows = labels[["Höhe", "load"]]
    np.testing.assert_array_equal(labels["cluster"], model.predict(rows))
    np.testing.assert_array_equal(labels["confidence"], model.predict_proba(rows).max(axis=1))
    np.testing.assert_array_equal(labels["log_density"], model.score_samples(rows))


def test_fit_says_what_it_left_out_and_repeats_itself(here, capsys):
    assert run("fit", "data.csv", "--out", "again", "--no-report", "--jobs", 2) == 0
    said = capsys.readouterr()
    assert "Left out 3 of 300 rows" in said.out
    assert "Found 2 clusters in 297 rows" in said.out
    assert not said.err
    assert Path("again/labels.csv").read_bytes() == Path("out/labels.csv").read_bytes()


def test_a_long_fit_shows_progress(here, capsys, monkeypatch):
    monkeypatch.setattr("copulavb.diagnostics.cli.fit._LONG", 100)
    assert run("fit", "data.csv", "--out", "again", "--no-report") == 0
    assert "Fitting" in capsys.readouterr().err


def test_predict_matches_columns_by_name(here):
    sample()[["load", "id", "Höhe"]].assign(extra=0.5).to_excel("new.xlsx", index=False)
    assert run("predict", "out/model.json", "new.xlsx", "--out", "new.csv") == 0
    pd.testing.assert_frame_equal(
        pd.read_csv("new.csv")[ADDED], pd.read_csv("out/labels.csv")[ADDED]
    )


def test_predict_takes_one_row_under_other_names(here):
    Path("one.csv").write_text("b,a\n-3,4\n")
    options = ["--columns", "a", "b", "--review-below", 1, "--out", "new.csv"]
    assert run("predict", "out/model.json", "one.csv", *options) == 0
    labels, row = pd.read_csv("out/labels.csv"), pd.read_csv("new.csv").iloc[0]
    assert row["cluster"] == labels["cluster"][labels["kind"] == "on"].median()
    assert row["review"]


def test_a_files_own_cluster_column_is_kept(here):
    assert run("predict", "out/model.json", "out/labels.csv", "--out", "new.csv") == 0
    new = pd.read_csv("new.csv")
    assert list(new) == [*sample(), *(f"input_{name}" for name in ADDED), *ADDED]


def test_text_stays_text_in_a_spreadsheet(here):
    notes = ["=1+1", "+SUM(A1)", "-A1", "@A1", " =A1", "\t=A1", "a;=1+1", 'a,"b"\nc', "-2.5", "007"]
    rows = pd.DataFrame({"=NOW()": notes, "Höhe": -1.5, "load": 2.5})
    rows.to_csv("new.csv", index=False, quoting=csv.QUOTE_NONNUMERIC)
    assert run("predict", "out/model.json", "new.csv", "--out", "safe.csv") == 0
    safe = pd.read_csv("safe.csv")
    assert safe["'=NOW()"].tolist() == ["'" + note for note in notes[:6]] + notes[6:]
    assert (safe["Höhe"] == -1.5).all()
    assert '"a;=1+1"' in Path("safe.csv").read_text(encoding="utf-8")


def test_tail_counts_the_event_in_the_data(here, capsys):
    options = ["--tails", "upper", "lower", "--data", "data.csv"]
    assert run("tail", "out/model.json", 3, "-3e0", *options) == 0
    rows = sample().drop(GAPS)
    given = rows[rows["Höhe"] > 3]
    assert f"{(given['load'] < -3).sum()} of {len(given)}\n" in capsys.readouterr().out


FILES = {
    "word.csv": "x,y\n1.5,2\n2.5,oops\n3.5,1\n4.5,7\n",
    "constant.csv": "x,y\n1.5,2\n1.5,3\n1.5,1\n",
    "short.csv": "x,y\n1.5,2\n2.5,3\n3.5,1\n",
    "wide.csv": "x,y,z\n1.5,2.5,3.5\n2.5,3.5,1.5\n",
    "empty.csv": "",
    "fake.xlsx": "x,y\n",
}
MISTAKES = {
    "fit nowhere.csv --out new": "nowhere.csv: No such file",
    "fit out --out new": "out: Is a directory",
    "fit word.csv --out out": "row 3, column 'y': 'oops' is not a number",
    "fit constant.csv --out out": "column 'x' is constant",
    "fit short.csv --clusters 5 --out out": "5 clusters to 3 rows",
    "fit wide.csv --out new": "from 'x', 'y', 'z'",
    "fit empty.csv --out new": "no rows",
    "fit fake.xlsx --out new": "cannot be read as a workbook",
    "fit data.csv --columns Höhe lod --out new": "no column 'lod'",
    "fit data.csv --copulas joe --out new": "'joe'",
    "fit data.csv --encoding klingon --out new": "not a known text encoding",
    "fit data.csv --out data.csv": "is a file, not a folder",
    "fit data.csv --out out --no-report": "would describe an older fit",
    "fit out/labels.csv --columns Höhe load --out out": "is an input",
    "predict out/model.json data.csv --out ./data.csv": "is an input",
    "predict out/model.json data.csv --out out/../out/model.json": "is an input",
    "predict out/model.json data.csv --out out": "not a regular file",
    "predict out/model.json short.csv --out new.csv": "no column 'Höhe'",
    "predict out/model.json data.csv --columns load Höhe --out new.csv": "swaps",
    "predict data.csv out/model.json --out new.csv": "not a copulavb model",
    "init data.csv": "is a file, not a folder",
}


@pytest.mark.parametrize(("command", "message"), MISTAKES.items(), ids=MISTAKES)
def test_a_mistake_gives_one_line_and_changes_nothing(here, capsys, command, message):
    for name, text in FILES.items():
        Path(name).write_text(text)
    before = contents(here)
    assert run(*command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert contents(here) == before


@pytest.mark.parametrize(
    "command", ["", "fit a.csv", "fit a.csv --out b --clusters 0", "tail m 1 x"]
)
def test_bad_arguments_give_one_line(capsys, command):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_run_that_stops_late_leaves_the_old_outputs(here, monkeypatch, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr("copulavb.report.write_report", fail)
    before = contents(here)
    assert run("fit", "data.csv", "--clusters", 1, "--out", "out") != 0
    assert contents(here) == before


def test_init_overwrites_nothing(tmp_path):
    assert run("init", tmp_path) == run("init", tmp_path) == 0
    for name in ("Snakefile", "data/wind.csv", "workflow/schemas/config.schema.yaml"):
        assert (tmp_path / name).read_bytes() == (ROOT / name).read_bytes()
    (tmp_path / "config.yaml").write_text("seeds: 3\n")
    (tmp_path / "Snakefile").unlink()
    before = contents(tmp_path)
    assert run("init", tmp_path) == 1
    assert contents(tmp_path) == before


def test_the_wheel_packs_what_init_lays_out():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packed = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert packed == {part: f"copulavb/_workflow/{part}" for part in scaffold.PARTS}


def test_help_imports_no_numeric_stack():
    command = [sys.executable, "-X", "importtime", "-m", "copulavb", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--clusters" in done.stdout
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "scipy", "numba", "matplotlib"}
