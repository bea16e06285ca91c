"""Intervals, verdicts, formats, and the check of committed tables."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from copulavb.benchmark.metrics.catalogue import METRICS
from copulavb.benchmark.metrics.results import Results, Series
from copulavb.benchmark.metrics.scoring import Scored
from copulavb.benchmark.study import MODELS, Study
from copulavb.benchmark.tables import documents, drift, formats, regression
from copulavb.benchmark.tables.assembly import write_tables
from copulavb.benchmark.tables.claims import claims_table
from copulavb.benchmark.tables.comparisons import dataset_table, versus_table
from copulavb.benchmark.tables.findings import findings
from copulavb.benchmark.tables.table import Cell, Table, texts
from copulavb.benchmark.tables.targets import losses_table, target_table

SAMPLES = np.linspace(0.4, 0.6, 10)  # what the seed does to every method alike
NOISE = np.tile([-1, 1], 5)


def results_of(dataset="frank", metric="ari", **methods):
    """One metric's values by method; NaN stands for a fit that failed."""
    rows = [
        {"method": name.replace("_", "-"), "k": 3, "seed": seed, "reference": True}
        | {"case": "", "part": "", "error": "raised" if np.isnan(value) else None}
        | {"metric": "failed" if np.isnan(value) else metric, "value": value}
        for name, values in methods.items()
        for seed, value in enumerate(values)
    ]
    scores = pd.DataFrame(rows)
    models = {name: "cvb" if name.startswith("cvb") else "kmeans" for name in scores["method"]}
    study = Study({dataset: {}}, {name: {"function": MODELS[m]} for name, m in models.items()})
    return Results(study, {dataset: Scored(scores, scores, {})}, METRICS)


def table_of(**methods):
    return dataset_table(results_of(**methods), "frank")


def test_the_interval_is_the_paired_t_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 10))
    lead = results_of(a=a, b=b).lead("frank", "a", "b", "ari")
    expected = stats.ttest_rel(a, b).confidence_interval()
    assert (lead.mean - lead.margin, lead.mean + lead.margin) == pytest.approx(expected)


def test_the_wider_of_bootstrap_and_seeds_stands():
    replicates = np.random.default_rng(0).normal(size=20_000)
    assert Series(SAMPLES, replicates).margin == pytest.approx(1.96, rel=0.02)
    assert Series(SAMPLES, replicates * 1e-6).margin == Series(SAMPLES).margin


@pytest.mark.parametrize(
    ("gain", "mark"), [(0.01, "best"), (0.01 + 0.05 * NOISE, ""), (1e-9, ""), (-0.01, "")]
)
def test_a_winner_is_marked_only_by_a_clear_paired_lead(gain, mark):
    table = table_of(a=SAMPLES + gain, b=SAMPLES, c=SAMPLES - 0.3)
    assert table.column("a")[0].verdict == mark


def test_a_failed_fit_is_not_averaged_over():
    table = table_of(a=[np.nan, *SAMPLES[1:]], b=SAMPLES, c=[np.nan] * 10)
    assert table.column("a")[0].shown == "failed (1 of 10)"
    assert table.column("c")[0].shown == "failed (10 of 10)"
    assert not table.column("b")[0].verdict


@pytest.mark.parametrize(
    ("dataset", "metric", "gain", "verdict"),
    [
        ("frank", "ari", 0.3, "holds"),  # reported: 0.27
        ("frank", "ari", 0.1, "holds, by less"),
        ("frank", "ari", 0.02 * NOISE, "does not hold"),
        ("frank", "ari", 0.1 + 0.4 * NOISE, "inconclusive"),
        ("frank", "purity", 0.4 * SAMPLES, "holds"),  # reported: 37% higher
        ("frank", "purity", 0.1 * SAMPLES, "does not hold"),
        ("mixgauss", "ari", -0.005, "holds"),  # reported: 0.01 behind
        ("mixgauss", "ari", -0.1, "does not hold"),
        ("clayton", "aic", -200, "holds"),  # reported: 130 lower
        ("clayton", "aic", 200, "does not hold"),
    ],
)
def test_verdicts(dataset, metric, gain, verdict):
    table = claims_table(results_of(dataset, metric, cvb=SAMPLES + gain, em_gmm=SAMPLES), {})
    assert [cell.verdict for cell in table.column("verdict, default model")] == [verdict]


def test_an_interval_stays_within_its_metrics_range():
    (cell,) = table_of(a=[1.0] * 9 + [0.5]).column("a")
    assert cell.shown == "0.950 [0.837, 1.000]"


def test_findings_set_the_first_method_against_the_best_baseline():
    def said(**methods):
        failures = Table("failures", "", "", [], 0, [])
        return findings({"failures": failures, "versus": versus_table(results_of(**methods))})

    assert said(mine=SAMPLES, em_gmm=SAMPLES - 0.1, kmeans=SAMPLES + 0.1) == [
        "In ARI, against the best baseline, mine is behind on frank (kmeans)."
    ]
    assert said(cvb=SAMPLES, cvb_gaussian=SAMPLES + 0.1, kmeans=SAMPLES - 0.1) == [
        "In ARI, against the best baseline, cvb is ahead on frank."
    ]


def with_target(results, **row):
    row = {"label": "x", "dataset": ["frank"], "metric": "ari", "method": "a", "rival": []} | row
    results.study.targets["t"] = {"title": "T", "rows": [row]}
    return results


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [("mean", 0.5), ("ratio", 0.5 / 0.42), ("lead", 0.08), ("median_lead", 0.1), ("wins", 0.9),
     ("worst_loss", 0.1)],
)  # fmt: skip
def test_a_targets_statistic_is_against_its_best_rival(statistic, expected):
    results = results_of(a=SAMPLES, b=SAMPLES - [-0.1, *[0.1] * 9], c=SAMPLES - 0.3)
    with_target(results, statistic=statistic, rival=["c", "b"], at_least=0.45)
    table = target_table(results, "t")
    assert table.column("a")[0].value == pytest.approx(expected, abs=1e-5)
    assert table.column("verdict")[0].verdict == ("met" if expected > 0.45 else "missed")
    (loss,) = losses_table(results).rows
    assert [cell.shown for cell in loss[3:]] == ["b", "1 of 10", "seed 0", "0.400", "0.500"]


def test_a_failed_fit_misses_its_target_and_the_figure_says_so():
    table = target_table(with_target(results_of(a=[np.nan, *SAMPLES[1:]]), at_least=0), "t")
    assert table.column("a")[0].reported == "on 9 of 10"
    assert table.column("verdict")[0].verdict == "missed"


@pytest.mark.parametrize(
    ("change", "caught"),
    [(0, False), (0.05, False), (-0.005, True), ([-0.3] + [0] * 29, False),
     ([-0.1] * 8 + [0] * 22, True), ([np.nan] + [0] * 29, True)],
)  # fmt: skip
def test_the_guard_catches_a_loss_but_not_a_gain_or_one_stray_fit(change, caught):
    before = np.random.default_rng(0).uniform(0.4, 0.9, 30)
    scores = (results_of(a=values).scores for values in (before, before + change))
    assert bool(list(regression.regressions(*scores))) == caught


def test_a_wide_long_latex_table_is_cut_up_and_loses_nothing():
    rows = [[Cell(f"r{i}"), *(Cell(value=1e7 + 100 * i + j) for j in range(20))] for i in range(60)]
    text = formats.as_latex(Table("big", "T", "", ["key", *"abcdefghijklmnopqrst"], 1, rows))
    assert text.count(r"\label{tab:big}") == 1
    assert all(text.count(cell.shown) == 1 for row in rows for cell in row[1:])
    assert max(len(line.replace(" & ", " ")) for line in text.splitlines()) < 110
    assert max(part.count("\\\\") for part in text.split(r"\end{table}")) < 50


def test_text_stays_text():
    table = Table("t", "t", "", ["a_b", "c"], 1, [texts("[1] 5% & $x$", "<b>\\input{x} | *y*\nz")])
    escaped = r"{[}1] 5\% \& \$x\$ & \textless{}b\textgreater{}\textbackslash{}input\{x\}"
    assert escaped in formats.as_latex(table)
    assert formats.markdown_grid(table).splitlines()[2] == (
        r"| \[1\] 5% \& \$x\$ | \<b\>\\input{x} \| \*y\* z |"
    )


def test_one_stray_seed_never_fails_the_check():
    rng = np.random.default_rng(0)
    for _ in range(60):
        before = 0.8 + rng.normal(size=10) * 10 ** rng.uniform(-5, -1)
        before[0] += rng.choice([0, 0.1])
        after = np.array([rng.uniform(), *before[1:]])
        old, new = (table_of(a=values, b=before - 0.002) for values in (before, after))
        assert not list(drift.compare(old, new))


def test_a_shift_of_every_seed_fails_and_names_the_cell():
    values = 0.8 + 0.01 * NOISE
    (message,) = drift.compare(table_of(a=values, b=SAMPLES), table_of(a=values - 0.02, b=SAMPLES))
    assert message.startswith("table compare-frank, row 'ARI', column 'a': committed '0.800 ±")


def test_the_check_sees_failures_lost_columns_and_edited_marks():
    table = table_of(a=SAMPLES + 0.1, b=SAMPLES)
    (message,) = drift.compare(table, table_of(a=SAMPLES + 0.1, b=[np.nan, *SAMPLES[1:]]))
    assert "failed (1 of 10)" in message
    assert "column 'b': only in the committed" in next(drift.compare(table, table_of(a=SAMPLES)))
    key, first, second = table.rows[0]
    edited = replace(table, rows=[[key, first, replace(second, verdict="best")]])
    assert "committed verdict 'best'" in next(drift.compare(edited, table))


def test_an_edited_rendering_or_page_is_caught(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables(
        [Table("t", "T", "", ["k", "v"], 1, [[Cell("x"), Cell(value=7)]])], Path("tables.json")
    )
    assert not list(drift.differences(Path(), Path()))
    Path("t.md").write_text(Path("t.md").read_text().replace("7", "8"))
    assert list(drift.differences(Path(), Path())) == ["t.md does not match tables.json"]

    page = documents.filled("a\n<!-- generated from .: t -->\nstale<!-- end generated -->\nb")
    assert "| x | 7 |" in page and "stale" not in page and page.endswith("-->\nb")
    assert documents.filled(page) == page


@pytest.mark.parametrize("name", ["mixgauss", "frank", "clayton", "taildep", "skewed", "crossing"])
def test_cvb_reaches_nine_tenths_of_the_oracle_in_the_committed_scores(name):
    scores = pd.read_csv(Path(__file__).parents[1] / "results" / "scores.csv")
    ari = scores[(scores["dataset"] == name) & (scores["metric"] == "ari")]
    oracle = ari[ari["method"] == "oracle"]
    own = ari[(ari["method"] == "cvb") & ari["k"].isin(oracle["k"])]
    assert len(own) == len(oracle) == 10
    assert own["value"].mean() >= 0.9 * oracle["value"].mean()
