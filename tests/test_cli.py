"""The commands, as a user runs them."""

import csv
import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from copulavb import CopulaVB, load, scaffold
from copulavb.diagnostics.cli import main

ROOT = Path(__file__).parents[1]
ADDED = ["cluster", "confidence", "log_density", "anomaly", "review", "off_column", "off_direction"]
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
    assert labels[ADDED[:5]].notna().all(axis=None)
    assert adjusted_rand_score(labels["kind"], labels["cluster"]) > 0.9
    assert labels["log_density"].idxmin() == STRAY
    assert labels.loc[STRAY, ["anomaly", *ADDED[5:]]].tolist() == [True, "load", "high"]
    assert labels["anomaly"].mean() < 0.04
    assert (labels["review"] == (labels["confidence"] < 0.85)).all()


def test_labels_are_the_saved_models_answers(fitted):
    model = CopulaVB.load(fitted / "out/model.json")
    labels = pd.read_csv(fitted / "out/labels.csv")
    rows = labels[["Höhe", "load"]].replace([np.inf, -np.inf], np.nan)
    np.testing.assert_array_equal(labels["cluster"], model.predict(rows))
    np.testing.assert_allclose(labels["confidence"], model.predict_proba(rows).max(axis=1))
    np.testing.assert_allclose(labels["log_density"], model.score_samples(rows))


def test_fit_says_what_it_left_out_and_repeats_itself(here, capsys):
    assert run("fit", "data.csv", "--out", "again", "--no-report", "--jobs", 2) == 0
    said = capsys.readouterr()
    assert "Took infinity for a missing cell in rows 21, 44." in said.out
    assert "Left out the columns 'id' (counts the rows), 'kind' (not numbers)." in said.out
    assert "Cells are missing in 3 of 300 rows, which are kept." in said.out
    assert "Fitting 'Höhe' and 'load'.\nFound 2 clusters in 300 rows" in said.out
    assert "--time" not in said.out
    assert not said.err
    assert Path("again/labels.csv").read_bytes() == Path("out/labels.csv").read_bytes()


def test_a_long_fit_shows_progress(here, capsys, monkeypatch):
    monkeypatch.setattr("copulavb.diagnostics.cli.progress._LONG", 100)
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
    notes = ["=1+1", "+SUM(A1)", "-A1", "@A1", " =A1", "\t=A1"]
    notes += [sign + "A1" for sign in "\uff1d\uff0b\uff0d\uff20"]
    notes += ["a;=1+1", 'a,"b"\nc', "-2.5", "007"]
    rows = pd.DataFrame({"=NOW()": notes, "Höhe": -1.5, "load": 2.5})
    rows.to_csv("new.csv", index=False, quoting=csv.QUOTE_NONNUMERIC)
    assert run("predict", "out/model.json", "new.csv", "--out", "safe.csv") == 0
    safe = pd.read_csv("safe.csv")
    assert safe["'=NOW()"].tolist() == ["'" + note for note in notes[:10]] + notes[10:]
    assert (safe["Höhe"] == -1.5).all()
    assert '"a;=1+1"' in Path("safe.csv").read_text(encoding="utf-8")


def test_tail_counts_the_event_in_the_data(here, capsys):
    options = ["--tails", "upper", "lower", "--data", "data.csv"]
    assert run("tail", "out/model.json", 3, "-3e0", *options) == 0
    rows = sample().drop(GAPS)
    given = rows[rows["Höhe"] > 3]
    assert f"{(given['load'] < -3).sum()} of {len(given)}\n" in capsys.readouterr().out


def test_predict_reads_as_the_fit_did_and_excel_can_open_the_labels(here, capsys):
    rows = sample().rename(columns={"Höhe": "高度"}).replace([np.nan, np.inf, -np.inf], -9999)
    rows.to_csv("gbk.csv", encoding="gbk", index=False)
    assert run("fit", "gbk.csv", "--out", "gbk") == 1
    assert "--encoding gb18030" in capsys.readouterr().err
    options = ["--encoding", "gb18030", "--missing", -9999, "--no-report"]
    assert run("fit", "gbk.csv", "--out", "gbk", *options) == 0
    assert run("predict", "gbk/model.json", "gbk.csv", "--out", "new.csv") == 0
    assert Path("new.csv").read_bytes() == Path("gbk/labels.csv").read_bytes()
    assert Path("new.csv").read_bytes().startswith("\ufeffid,kind,高度".encode())


def test_predict_remarks_on_drift_and_writes_a_report(here, capsys):
    assert run("predict", "out/model.json", "data.csv", "--out", "new.csv") == 0
    assert "drift" not in capsys.readouterr().out
    sample().eval("load = load + 3").to_csv("moved.csv")
    assert (
        run("predict", "out/model.json", "moved.csv", "--out", "new.csv", "--report", "r.html") == 0
    )
    assert "drift" in capsys.readouterr().out
    assert "moved.csv" in Path("r.html").read_text(encoding="utf-8")


def test_predict_cannot_tell_drift_if_no_row_has_the_target(here, capsys):
    sample().assign(load=np.nan).to_csv("blank.csv")
    outputs = "--out", "new.csv", "--report", "r.html"
    assert run("predict", "out/model.json", "blank.csv", "--target", "load", *outputs) == 0
    page = Path("r.html").read_text(encoding="utf-8")
    for said in (capsys.readouterr().out, page):
        assert "Cannot tell whether these rows have drifted" in said
        assert "no clear drift" not in said
    assert "would be by chance" not in page
    assert "Each point is a row" not in page  # one column is left, so it gets a histogram


@pytest.mark.parametrize("name", ["wide.csv", "wide.parquet"])
def test_too_many_columns_are_refused_from_the_first_rows(here, capsys, monkeypatch, name):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 101))).add_prefix("c")
    (table.to_csv if name == "wide.csv" else table.to_parquet)(name)

    def read_all(*_, **__):
        raise ValueError("read it all")

    monkeypatch.setattr("copulavb.diagnostics.cli.inputs.read_table", read_all)
    assert run("fit", name, "--out", "new") == 1
    assert "over 100 columns" in capsys.readouterr().err
    run("fit", name, "--out", "new", "--ignore", "c7")
    assert "read it all" in capsys.readouterr().err


def test_a_target_is_judged_given_the_others_also_by_predict(here):
    rng = np.random.default_rng(0)
    wind = rng.normal(size=400)
    pd.DataFrame({"wind": wind, "power": wind + 0.2 * rng.normal(size=400)}).to_csv("t.csv")
    assert run("fit", "t.csv", "--target", "power", "--out", "t", "--no-report") == 0
    Path("new.csv").write_text("wind,power\n3.6,3.6\n0.1,-1.2\n")
    assert run("predict", "t/model.json", "new.csv", "--out", "a.csv") == 0
    assert run("predict", "t/model.json", "new.csv", "--out", "b.csv", "--target", "") == 0
    assert pd.read_csv("a.csv")["anomaly"].tolist() == [False, True]
    assert pd.read_csv("a.csv")["off_direction"][1] == "low"
    assert pd.read_csv("b.csv")["anomaly"].tolist() == [True, True]


def test_impute_fills_only_the_gaps(here):
    assert run("impute", "out/model.json", "data.csv", "--out", "full.csv") == 0
    full = pd.read_csv("full.csv")
    pd.testing.assert_frame_equal(full.drop(GAPS), sample().drop(GAPS))
    centre = 3.5 * (full["kind"][GAPS] == "on")
    assert np.allclose([full["Höhe"][3], -full["load"][17], full["Höhe"][40]], centre, atol=1)


def test_one_column_with_bounds_and_samples_within_them(here):
    shares = np.random.default_rng(0).beta(5, 5, 60)
    pd.DataFrame({"share": shares}).to_csv("one.csv", index=False)
    assert run("fit", "one.csv", "--bounds", "share", 0, 1, "--out", "one") == 0
    assert run("sample", "one/model.json", 20_000, "--out", "a.csv") == 0
    assert run("sample", "one/model.json", 20_000, "--out", "b.csv", "--seed", 1) == 0
    drawn = pd.read_csv("a.csv")
    assert (list(drawn), len(drawn)) == (["share", "cluster"], 20_000)
    assert drawn["share"].between(0, 1).all()
    assert drawn["share"].median() == pytest.approx(np.median(shares), abs=0.05)
    assert not drawn.equals(pd.read_csv("b.csv"))


def test_a_frequency_table_is_fitted_by_its_weights(here, capsys):
    scores = np.random.default_rng(0).multivariate_normal([0, 0], [[2, 1], [1, 2]], 3000)
    rows = pd.DataFrame(scores.round(), columns=["a", "b"])
    rows.value_counts().reset_index().to_csv("counts.csv", index=False)
    assert run("fit", "counts.csv", "--weight", "count", "--out", "w", "--no-report") == 0
    model = load("w/model.json")
    assert model.probability({"a": (1, None)}) == pytest.approx((rows["a"] > 1).mean(), abs=0.02)
    assert run("probability", "w/model.json", "--above", "a", 1, "--data", "counts.csv") == 0
    assert f"({(rows['a'] > 1).sum()} of 3,000)" in capsys.readouterr().out


def test_reaching_the_limit_on_clusters_is_said(here, capsys):
    rng = np.random.default_rng(0)
    blobs = rng.normal(size=(400, 2)) + 10 * rng.integers(4, size=(400, 1))
    pd.DataFrame(blobs, columns=["a", "b"]).to_csv("blobs.csv", index=False)
    assert run("fit", "blobs.csv", "--max-clusters", 2, "--out", "b", "--no-report") == 0
    assert "--max-clusters" in capsys.readouterr().err


def test_probability_takes_any_event_and_counts_it(here, capsys):
    rows = sample().drop(GAPS)
    options = ["--below", "höhe", 1, "--above", "höhe", -1, "--below", "load", -4, "--any"]
    assert run("probability", "out/model.json", *options, "--data", "data.csv") == 0
    said = capsys.readouterr().out
    assert "Höhe is above -1 but below 1 or load is below -4:" in said
    assert f"({((rows['Höhe'].abs() < 1) | (rows['load'] < -4)).sum()} of 297)" in said
    assert run("probability", "out/model.json", "--below", "load", -3, "--given", "Höhe", 4) == 0
    chance = load("out/model.json").probability({"load": (None, -3)}, {"Höhe": 4})
    assert f"model     {chance:.0%} (90%" in capsys.readouterr().out


def test_an_impossible_event_is_not_called_a_rare_one(tmp_path, capsys):
    rain = np.random.default_rng(0).gamma(0.7, size=(200, 1))
    CopulaVB(1).fit(pd.DataFrame(rain, columns=["rain"])).save(tmp_path / "model.json")
    assert run("probability", tmp_path / "model.json", "--below", "rain", 0, "--per-year", 365) == 0
    said = capsys.readouterr().out
    assert "never" in said
    assert "return period" not in said


FILES = {
    "word.csv": "x,y\n1.5,2\n2.5,oops\n3.5,1\n4.5,7\n",
    "constant.csv": "x,y\n1.5,2\n1.5,3\n1.5,1\n",
    "short.csv": "x,y\n1.5,2\n2.5,3\n3.5,1\n",
    "wide.csv": pd.DataFrame(np.eye(101) / 2).add_prefix("c").to_csv(),
    "empty.csv": "",
    "fake.xlsx": "x,y\n",
}
MISTAKES = {
    "fit nowhere.csv --out new": "nowhere.csv: No such file",
    "fit out --out new": "out: Is a directory",
    "fit word.csv --out out": "row 3, column 'y': 'oops' is not a number",
    "fit constant.csv --columns x y --out out": "column 'x' is constant",
    "fit short.csv --clusters 5 --out out": "5 clusters to 3 rows",
    "fit wide.csv --out new": "over 100 columns",
    "fit empty.csv --out new": "no rows",
    "fit fake.xlsx --out new": "cannot be read as a workbook",
    "fit data.csv --columns Höhe lod --out new": "no column 'lod'",
    "fit data.csv --copulas joe --out new": "'joe'",
    "fit data.csv --encoding klingon --out new": "not klingon text",
    "fit data.csv --out data.csv": "is a file, not a folder",
    "fit data.csv --out out --no-report": "would describe an older fit",
    "fit out/labels.csv --columns Höhe load --out out": "is an input",
    "predict out/model.json data.csv --out ./data.csv": "is an input",
    "predict out/model.json data.csv --out out/../out/model.json": "is an input",
    "predict out/model.json data.csv --out out": "not a regular file",
    "predict out/model.json short.csv --out new.csv": "no column 'Höhe'",
    "predict out/model.json data.csv --columns load Höhe --out new.csv": "swaps",
    "predict data.csv out/model.json --out new.csv": "not a copulavb model",
    "fit data.csv --time kind --out new": "'on' is no date",
    "fit data.csv --time id --weight load --out new": "cannot be weighted",
    "fit data.csv --weight load --out new": "weight is missing or negative",
    "fit data.csv --target kind --out new": "no column 'kind'",
    "fit data.csv --bounds load 0 none --out new": "'load'",
    "predict out/model.json short.csv --columns x --out new.csv": "the model has 2 columns",
    "predict out/model.json data.csv --out a --report a": "the same file",
    "impute out/model.json data.csv --out data.csv": "is an input",
    "sample out/model.json 60000000 --out new.csv": "limit",
    "probability out/model.json": "state the event",
    "probability out/model.json --above lod 1": "no column 'lod'",
    "probability out/model.json --above load 2 --below load 1": "one range",
    "risk out/model.json --out new.csv": "--data",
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
    "command",
    [
        "",
        "fit a.csv",
        "fit a.csv --out b --clusters 0",
        "tail m 1 x",
        "risk m --level 99",
        "probability m --above a 1 --above a 2",
    ],
)
def test_bad_arguments_give_one_line(capsys, command):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_a_run_that_fails_late_leaves_the_old_outputs(here, monkeypatch):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("copulavb.diagnostics.cli.outputs.write_report", fail)
    before = contents(here)
    assert run("fit", "data.csv", "--clusters", 1, "--out", "out") == 1
    assert contents(here) == before


@pytest.mark.parametrize(("step", "compiled"), [("Compiling", False), ("Checking", True)])
def test_ctrl_c_leaves_no_traceback_and_no_drafts(here, tmp_path_factory, step, compiled):
    start = "from copulavb.diagnostics import cli; from copulavb.diagnostics.cli import progress"
    command = [sys.executable, "-c", f"{start}; progress._LONG = 0; cli.script()"]
    cache = {} if compiled else {"NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}
    before = contents(here)
    with subprocess.Popen(
        [*command, "fit", "data.csv", "--out", "out"],
        env=os.environ | cache,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        said = b""
        while step.encode() not in said and (more := process.stderr.read1()):
            said += more
        process.send_signal(signal.SIGINT)
        said += process.stderr.read()
    assert process.returncode == 130
    assert b"Traceback" not in said
    assert contents(here) == before
    assert not list(here.rglob(".draft*"))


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


def test_the_commands_do_not_load_the_benchmark(here):
    command = [sys.executable, "-X", "importtime", "-m", "copulavb", "fit", "-", "--out", "piped"]
    done = subprocess.run(command, input=Path("data.csv").read_bytes(), capture_output=True)
    assert Path("piped/labels.csv").read_bytes() == Path("out/labels.csv").read_bytes()
    assert b"Compiling" not in done.stderr
    assert b"copulavb.files" in done.stderr
    assert b"copulavb.benchmark" not in done.stderr
