"""The report and its plots, on ordinary and awkward data."""

import base64
import copy
import io
import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from copulavb import CopulaHMM, CopulaVB, plots
from copulavb.diagnostics import wording
from copulavb.report import write_report

DATA = Path(__file__).parents[1] / "data"
NAMES = ["<b>R&D</b> {{ 7 }}", r"$\frac{温度$ 100%"]


def clustered(n=300, width=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, width)) + 6 * (rng.random((n, 1)) < 1 / 3)


def report(folder, model, rows, **options):
    write_report(model, rows, folder / "report.html", source="<i>.csv", **options)
    return (folder / "report.html").read_text(encoding="utf-8")


def words(page):
    text = " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", page)).split())
    assert not re.search(r"\b(nan|NaN|inf|None)\b", text)
    return text


def lead(page):
    """The answers at the top."""
    return words(page[: page.index("</dl>")])


@pytest.fixture(scope="module")
def named():
    return CopulaVB().fit(rows := pd.DataFrame(clustered(), columns=NAMES)), rows


@pytest.fixture(scope="module")
def page(tmp_path_factory, named):
    others = {"<u>kind</u>": np.where(named[1].iloc[:, 0] > 3, "<s>", "b")}
    return report(tmp_path_factory.mktemp("report"), *named, others=pd.DataFrame(others))


def test_the_questions_are_answered_in_order(page):
    order = ["clusters", "dependence", "extremes", "anomalies", "count", "fit", "comparison"]
    assert re.findall(r'<h2 id="(\w+)"', page) == re.findall(r'href="#(\w+)"', page) == order
    assert "The rows form 2 clusters" in lead(page)
    assert "No misfit was found" in lead(page)
    assert "does not settle" not in lead(page)


def test_dependence_is_told_over_all_rows_and_within_clusters(page):
    found = re.search(r"together \(tau (\S+)\)\. Within .*? from (\S+) to (\S+)\. ", lead(page))
    assert [float(tau) for tau in found.groups()] == pytest.approx([0.44, 0, 0], abs=0.1)


def test_the_page_is_self_contained(page):
    assert {link[0] for link in re.findall(r'(?:src|href)="(#|data:|.)', page)} == {"#", "d"}
    assert "<script" not in page


def test_names_stay_text_in_the_page_and_its_pictures(page):
    assert f"{NAMES[0]} and {NAMES[1]} 300 rows of <i>.csv" in words(page)
    assert "largely follow <u>kind</u>" in lead(page)
    assert not re.search("<b>R&|<[ius]>", page)
    first = base64.b64decode(re.search(r'base64,([^"]*)"', page)[1])
    assert set(NAMES) <= set(ElementTree.fromstring(first).itertext())


def test_the_first_lines_say_what_is_not_settled(tmp_path, named):
    model = copy.copy(named[0])
    model.settled_, model.stability_, model.cluster_stability_ = False, 0.5, np.array([0.4, 0.99])
    text = lead(report(tmp_path, model, named[1]))
    assert text.index("does not settle") < text.index("Only cluster 1 is") < text.index("form 2")


def test_stocks_show_both_ends_unless_one_is_chosen(tmp_path):
    rows = pd.read_csv(DATA / "stocks.csv", index_col=0).iloc[:800]
    model = CopulaVB(1).fit(rows)
    assert re.findall(r"When \w+ is (\w+)", lead(report(tmp_path, model, rows))) == [
        "below",
        "above",
    ]
    text = lead(report(tmp_path, model, rows, pair=("mobil", "ge"), corner=("lower", "upper")))
    assert re.findall(r"When (\w+) is (\w+) \S+ (\w+) is (\w+)", text) == [
        ("mobil", "below", "ge", "above")
    ]


def test_rain_leads_with_wet_days_and_calls_dry_ones_zero(tmp_path):
    rows = pd.read_csv(DATA / "rainfall.csv")[["EWR", "LGA"]]
    model = CopulaVB().fit(rows)
    text = lead(report(tmp_path, model, rows))
    assert re.findall(r"When EWR is (\w+)", text) == ["above"]
    assert "move strongly together" in text
    text = lead(report(tmp_path, model, rows, corner=("lower", "lower")))
    assert "When EWR is 0, LGA is 0 with" in text
    assert f"against {(rows['LGA'] == 0).mean():.0%} if they were unrelated" in text


def test_wrong_tails_are_not_called_a_fit(tmp_path):
    rows = np.random.default_rng(0).normal(size=(1500, 2))
    model = CopulaVB(1).fit(rows)
    rows[np.argsort(rows[:, 0])[:20], 0] -= 2
    text = lead(report(tmp_path, model, rows))
    assert "The tails are off" in text
    assert "No misfit" not in text


def test_a_series_gets_its_regimes_and_the_present_one(tmp_path):
    rows = (
        np.random.default_rng(0).normal(size=(600, 2)) + 6 * (np.arange(600) % 300 >= 200)[:, None]
    )
    model, days = CopulaHMM(2).fit(rows), pd.date_range("2020-01-01", periods=600)
    for new_rows in (False, True):
        page = report(tmp_path, model, rows, times=days, new_rows=new_rows)
        assert "At 2021-08-22, the series is in Regime 1" in lead(page)
        assert f"since {days[500]:%Y-%m-%d}" in lead(page)
        assert f"{model.transmat_[0, 1]:.1%}" in words(page)


def test_new_rows_get_drift_and_episodes(tmp_path, named):
    model, rows = named[0], pd.DataFrame(clustered(200, seed=1), columns=NAMES)
    assert "no clear drift" in lead(report(tmp_path, model, rows, new_rows=True))
    assert "New rows of" in lead(report(tmp_path, model, rows[:1], new_rows=True))
    rows.iloc[100:150, 1] = -9
    times = pd.date_range("2020-01-01", periods=200, freq="h")
    text = lead(report(tmp_path, model, rows, new_rows=True, target=NAMES[1], times=times))
    assert "have drifted" in text
    assert f"rows, chiefly {NAMES[1]} too low" in text


def awkward(name):
    rows = clustered(120)
    gappy = clustered(120, 5)
    gappy[np.random.default_rng(1).random(gappy.shape) < 0.3] = gappy[7] = np.nan
    apart = np.where(np.arange(120)[:, None] % 2 == [0, 1], rows, np.nan)
    return {
        "three rows": rows[:3],
        "one column": rows[:, :1],
        "twelve columns": clustered(80, 12),
        "gaps": gappy,
        "columns never seen together": apart,
        "whole numbers": (rows / 3).round(),
        "mostly zeros": np.column_stack([np.maximum(rows[:, 0] - 1, 0), rows[:, 1]]),
        "a far stray in odd units": np.vstack([rows, [1e6, 0]]) * [1e-9, 1e9],
        "a line": rows[:, [0, 0]],
    }[name]


@pytest.mark.filterwarnings("ignore::UserWarning:copulavb", "ignore::UserWarning:test_report")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("three rows", {}),
        ("one column", {}),
        ("twelve columns", {"n_components": 2}),
        ("gaps", {"n_components": 2}),
        ("columns never seen together", {"n_components": 1}),
        ("whole numbers", {"n_components": 3}),
        ("mostly zeros", {"marginals": "pooled", "kernel": "epanechnikov"}),
        ("a far stray in odd units", {}),
        ("a line", {"n_components": 1}),
    ],
)
def test_awkward_data_gets_a_whole_report(tmp_path, name, settings):
    rows = awkward(name)
    text = words(report(tmp_path, CopulaVB(**settings).fit(rows), rows))
    assert "Whether a Gaussian mixture" in text
    assert ("Not checked" in text) == (name == "three rows")


def test_a_frequency_table_is_reported_as_its_rows(tmp_path):
    rows = clustered(1000).round()
    table, counts = np.unique(rows, axis=0, return_counts=True)
    model = CopulaVB(2).fit(table, sample_weight=counts)
    texts = (
        lead(report(tmp_path, model, rows)),
        lead(report(tmp_path, model, table, sample_weight=counts)),
    )
    assert (
        re.findall(r"seen in \d+ of \d+", texts[0])
        == re.findall(r"seen in \d+ of \d+", texts[1])
        != []
    )


@pytest.mark.parametrize("stray", [1e149, 1.7e308])
def test_a_huge_value_overflows_nothing(tmp_path, stray):
    rows = np.vstack([clustered(60), [stray, stray]])
    text = words(report(tmp_path, CopulaVB(2).fit(rows), rows))
    assert ("cannot be fitted to values beyond" in text) == (stray > 1e150)


@pytest.fixture(scope="module", params=[(CopulaVB, 2), (CopulaHMM, 5)])
def fitted(request):
    estimator, width = request.param
    rows = clustered(200, width)
    rows[::7, 1] = np.nan
    return estimator(2).fit(rows), rows


@pytest.mark.parametrize("name", sorted(set(plots.__all__) - {"plot_pairs"}))
def test_a_plot_draws_on_the_axes_it_is_given(fitted, name):
    ax, (model, rows) = Figure().subplots(), fitted
    assert getattr(plots, name)(model, *[rows] * (name != "plot_evidence"), ax=ax) is ax
    assert ax.has_data()
    assert ax.get_xlabel()


def test_the_pairs_plot_picks_the_columns_that_part_the_clusters():
    rows = np.column_stack([np.random.default_rng(1).normal(size=200), clustered(200, 4)])
    figure = plots.plot_pairs(CopulaVB(2).fit(rows), rows, figure=Figure())
    assert {ax.get_xlabel() for ax in figure.axes} == {f"column {j}" for j in (2, 3, 4, 5)}


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_names_are_drawn_where_a_font_exists(named):
    if not any(FT2Font(path).get_char_index(ord("温")) for path in font_manager.findSystemFonts()):
        pytest.skip("no font with Chinese letters is installed")
    ax = plots.plot_clusters(*named, ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO(), format="png")
    assert ax.get_ylabel() == NAMES[1]


def test_numbers_keep_the_digits_that_matter():
    assert wording.number(1_000_000.1234, 0.3) == "1,000,000.123"
    assert wording.number(1.23456e-9) == "1.23e-09"
    assert wording.number(-0.001, 3) == "0.00"
    assert wording.threshold(0.004, 300) == "0.00400"
    assert [wording.percent(p) for p in (0.256, 0.0123, 1e-6)] == ["26%", "1.2%", "under 0.01%"]
    assert wording.one_in(1 / 1234) == "1 row in 1,200"
