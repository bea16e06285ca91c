"""The commands on rows in time: regimes, episodes, return periods and value-at-risk."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from copulavb import CopulaHMM, load, risk
from copulavb.diagnostics import recurrence
from copulavb.diagnostics.cli import main

ROWS = 800


def run(*arguments):
    return main([str(argument) for argument in arguments])


def market():
    """Calm and wild spells of 50 days, with half a year missing after the first 300."""
    wild = np.arange(ROWS) // 50 % 2
    noise = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], ROWS)
    days = pd.bdate_range("2015-01-01", periods=ROWS + 130).delete(range(300, 430))
    rows = pd.DataFrame(noise * (1 + 3 * wild[:, None]), columns=["a", "b"]).round(4)
    return rows.assign(day=days.strftime("%d/%m/%Y"), spell=np.where(wild, "wild", "calm"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("series")
    market()[::-1].to_csv(folder / "newest-first.csv", index=False)
    assert run("fit", folder / "newest-first.csv", "--time", "day", "--out", folder) == 0
    return folder


def test_regimes_are_fitted_in_time_order_and_written_in_the_files(folder):
    model, labels = load(folder / "model.json"), pd.read_csv(folder / "labels.csv")
    assert isinstance(model, CopulaHMM)
    assert labels["day"].tolist() == market()["day"][::-1].tolist()
    assert adjusted_rand_score(labels["spell"], labels["cluster"]) > 0.9
    expected = model.score_samples(market()[["a", "b"]], lengths=[300, ROWS - 300])
    np.testing.assert_allclose(labels["log_density"][::-1], expected)


def test_a_series_fitted_without_its_dates_points_to_them(folder, tmp_path, capsys):
    assert run("fit", folder / "newest-first.csv", "--out", tmp_path, "--no-report") == 0
    assert "--time" in capsys.readouterr().out


def test_predict_orders_rows_by_the_fits_time_column_and_finds_episodes(folder, tmp_path, capsys):
    rows = market()[:100]
    rows.loc[20:24, "b"] = 60
    rows.sample(frac=1, random_state=0).to_csv(tmp_path / "new.csv", index=False)
    assert run("predict", folder / "model.json", tmp_path / "new.csv", "--out", tmp_path / "o") == 0
    assert re.search(r"2015-01-29 to 2015-02-04.*b.*high", capsys.readouterr().out)


def test_value_at_risk_is_backtested_row_by_row(folder, tmp_path, capsys):
    options = ["--hold", "b", 2, "--level", 0.95, "--data", folder / "newest-first.csv"]
    assert run("risk", folder / "model.json", *options, "--out", tmp_path / "var.csv") == 0
    rows = pd.read_csv(tmp_path / "var.csv")[::-1]
    expected = risk.value_at_risk(
        load(folder / "model.json"), [0, 2], 0.95, rows[["a", "b"]], [300, ROWS - 300]
    )
    np.testing.assert_allclose(rows["value_at_risk"], expected)
    np.testing.assert_allclose(rows["loss"], -2 * rows["b"])
    usual = rows.groupby("spell")["value_at_risk"].median()
    assert usual.tolist() == pytest.approx([2 * 1.645, 8 * 1.645], rel=0.2)
    assert (rows["expected_shortfall"] > rows["value_at_risk"]).all()
    assert f"in {rows['breach'].sum()} of {ROWS} rows" in capsys.readouterr().out


def test_a_loss_that_equals_its_limit_is_no_breach_in_the_file(tmp_path, capsys):
    counts = pd.DataFrame(np.random.default_rng(2).binomial(4, 0.5, (400, 3)), columns=list("abc"))
    counts.to_csv(data := tmp_path / "counts.csv", index=False)
    assert run("fit", data, "--clusters", 1, "--no-report", "--out", tmp_path) == 0
    holdings = ["--hold", "a", -0.1, "--hold", "b", -0.2, "--hold", "c", -0.3]
    options = ["--level", 0.9, "--data", data, "--out", tmp_path / "var.csv"]
    assert run("risk", tmp_path / "model.json", *holdings, *options) == 0
    rows = pd.read_csv(tmp_path / "var.csv")
    tenths, limits = counts @ [1, 2, 3], (10 * rows["value_at_risk"]).round()
    assert (tenths == limits).any()
    assert rows["breach"].tolist() == (tenths > limits).tolist()
    assert f"in {rows['breach'].sum()} of 400 rows" in capsys.readouterr().out


def period(capsys):
    return float(re.search(r"return period +([\d.]+) years", capsys.readouterr().out)[1])


def test_a_return_period_takes_its_rate_from_the_dates(folder, capsys):
    assert run("probability", folder / "model.json", "--below", "a", -9) == 0
    chance = load(folder / "model.json").probability({"a": (None, -9)})
    assert period(capsys) == pytest.approx(1 / (261 * chance), rel=0.25)


@pytest.mark.parametrize("counted", [False, True])
def test_a_storm_that_lasts_four_rows_is_one_occurrence(tmp_path, capsys, counted):
    rng = np.random.default_rng(0)
    level = rng.normal(size=1500).repeat(4) + 0.01 * rng.normal(size=6000)
    pd.DataFrame({"level": level}).to_csv(data := tmp_path / "river.csv", index=False)
    assert run("fit", data, "--clusters", 1, "--out", tmp_path, "--no-report") == 0
    options = ["--above", "level", 2, "--per-year", 100, *["--data", data] * counted]
    assert run("probability", tmp_path / "model.json", *options) == 0
    # 25 independent levels a year, of which 2.3% are above 2
    assert period(capsys) == pytest.approx(1 / (25 * 0.02275), rel=0.25)


def test_a_run_ends_with_its_sequence():
    hits = np.array([1, 1, 0, 1, 1, 1], dtype=bool)
    assert (recurrence.count_runs(hits), recurrence.count_runs(hits, [4, 2])) == (2, 3)
