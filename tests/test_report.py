"""The report and its plots, on ordinary and awkward data."""

import base64
import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from copulavb import CopulaVB, plots
from copulavb.diagnostics import wording
from copulavb.report import write_report

NAMES = ["<b>R&D</b> {{ 7 }}", r"$\frac{温度$ 100%"]


def clustered(n=300):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 2)) + 6 * (np.arange(n) % 3 == 0)[:, None]


def report(folder, rows, **settings):
    write_report(CopulaVB(**settings).fit(rows), rows, folder / "report.html", source="<i>.csv")
    return (folder / "report.html").read_text(encoding="utf-8")


def words(page):
    return " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", page)).split())


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return report(tmp_path_factory.mktemp("report"), pd.DataFrame(clustered(), columns=NAMES))


def test_the_questions_are_answered_in_order(page):
    order = ["clusters", "dependence", "extremes", "count", "fit", "comparison"]
    assert re.findall(r'<h2 id="(\w+)"', page) == order
    assert "The rows form 2 clusters, holding 6" in words(page)
    assert "The evidence is highest for 2 clusters" in words(page)
    assert "No misfit was found" in words(page)


def test_the_page_is_self_contained(page):
    assert {link[0] for link in re.findall(r'(?:src|href)="(#|data:|.)', page)} == {"#", "d"}
    assert "<script" not in page


def test_names_stay_text_in_the_page_and_its_pictures(page):
    assert f"{NAMES[0]} and {NAMES[1]} 300 rows of <i>.csv" in words(page)
    assert NAMES[0] not in page
    first = base64.b64decode(re.search(r'base64,([^"]*)"', page)[1])
    assert set(NAMES) <= set(ElementTree.fromstring(first).itertext())


def awkward(name):
    rows = clustered(120)
    rain = np.column_stack([np.maximum(rows[:, 0] - 1, 0), rows[:, 1]])
    return {
        "three rows": rows[:3],
        "whole numbers": (rows / 3).round(),
        "mostly zeros": rain,
        "a far stray in odd units": np.vstack([rows, [1e6, 0]]) * [1e-9, 1e9],
        "a line": rows[:, [0, 0]],
    }[name]


@pytest.mark.filterwarnings("ignore:Dependence is at its cap")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("three rows", {}),
        ("whole numbers", {"n_components": 6}),
        ("mostly zeros", {"marginals": "pooled", "kernel": "epanechnikov"}),
        ("a far stray in odd units", {}),
        ("a line", {"n_components": 1}),
    ],
)
def test_awkward_data_gets_a_whole_report(tmp_path, name, settings):
    text = words(report(tmp_path, awkward(name), **settings))
    assert "6. Whether a Gaussian mixture" in text
    assert not re.search(r"\b(nan|inf|None)\b", text)
    assert ("Not checked" in text) == (name == "three rows")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("stray", [1e149, 1.7e308])
def test_a_huge_value_overflows_nothing(tmp_path, stray):
    text = words(report(tmp_path, np.vstack([clustered(60), [stray, stray]]), n_components=2))
    assert ("cannot be fitted to values beyond" in text) == (stray > 1e150)


@pytest.mark.parametrize("name", [name for name in vars(plots) if name.startswith("plot_")])
def test_a_plot_draws_on_the_axes_it_is_given(name):
    model, ax = CopulaVB(2).fit(clustered()), Figure().subplots()
    data = () if name == "plot_evidence" else (clustered(),)
    assert getattr(plots, name)(model, *data, ax=ax) is ax
    assert ax.has_data()
    assert ax.get_xlabel()


def test_numbers_keep_the_digits_that_matter():
    assert wording.number(1_000_000.1234, 0.3) == "1,000,000.123"
    assert wording.number(1.23456e-9) == "1.23e-09"
    assert wording.number(-0.001, 3) == "0.00"
    assert [wording.percent(p) for p in (0.256, 0.0123, 1e-6)] == ["26%", "1.2%", "under 0.01%"]
    assert wording.one_in(1 / 1234) == "1 row in 1,200"
