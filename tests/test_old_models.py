"""Files that users have saved keep their answers.

Each fixture was written by the release of its format's version, and then cut down to a few
posterior draws. "flexible" and "regimes" were given one more, which holds every family. The answers
are that release's own.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import copulavb
from copulavb.families.copulas import ORIENTED
from copulavb.families.margins import MARGINS

FIXTURES = Path(__file__).parent / "fixtures"
YEAR = pd.read_csv(Path(__file__).parents[1] / "data" / "weather.csv").iloc[:, 1:].to_numpy()
WEATHER = YEAR[::30]
FAR = [[-9999, 50], [700, 60], [20, 99], [1e6, -1e6]]
ANSWERS_1 = json.loads((FIXTURES / "answers-v1.json").read_text())
every_version_1 = pytest.mark.parametrize("name", ["flexible", "pooled", "spare", "strays"])


def open_version_1(name):
    return copulavb.CopulaVB.load(FIXTURES / f"{name}-v1.json")


def assert_answers(answers, expected, rtol=1e-6, atol=1e-9):
    for question, answer in answers.items():
        np.testing.assert_allclose(answer, expected[question], rtol, atol, err_msg=question)


def row_answers(model):
    return {
        "predict": model.predict(WEATHER),
        "predict_proba": model.predict_proba(WEATHER),
        "score_samples": model.score_samples(WEATHER),
        "aic": model.aic(WEATHER),
        "copula_coordinates": model.copula_coordinates(WEATHER),
        "far_labels": model.predict(FAR),
        "far_scores": model.score_samples(FAR),
        "weights": model.weights_,
    }


@every_version_1
def test_version_1_gives_the_same_labels_and_densities(name):
    assert_answers(row_answers(open_version_1(name)), ANSWERS_1[name])


@every_version_1
def test_version_1_gives_the_same_summary(name):
    expected = pd.DataFrame(**ANSWERS_1[name]["summary"]).fillna(np.nan).rename_axis("cluster")
    pd.testing.assert_frame_equal(open_version_1(name).summary(), expected, False, rtol=1e-7)


@every_version_1
def test_version_1_gives_the_same_probabilities(name):
    model = open_version_1(name)
    answers = {
        "tail_probability": model.tail_probability((40, 50)),
        "conditional_cdf": model.conditional_cdf([40.5, 80.5], 60),
    }
    assert_answers(answers, ANSWERS_1[name], 0, 1e-4)


@every_version_1
def test_version_1_quantiles_are_rounded_where_its_values_were_tied(name):
    quantiles = open_version_1(name).conditional_quantile([0.1, 0.9], 50, 1)
    exact = np.array(ANSWERS_1[name]["conditional_quantile"])
    assert np.all(np.isclose(quantiles, exact, 1e-5) | np.isin(quantiles, YEAR[:, 0]))
    np.testing.assert_allclose(quantiles, exact, atol=0.55)


@every_version_1
def test_version_1_saved_again_keeps_its_answers(tmp_path, name):
    model = open_version_1(name)
    model.save(tmp_path / "model.json")
    again = copulavb.load(tmp_path / "model.json")
    assert_answers(row_answers(again), ANSWERS_1[name])
    pd.testing.assert_frame_equal(again.summary(), model.summary(), check_exact=True)


@every_version_1
def test_version_1_answers_what_its_release_could_not(name):
    model, gapped = open_version_1(name), np.where([True, False], WEATHER, np.nan)
    medians = model.conditional_quantile(0.5, WEATHER[:, 0])
    np.testing.assert_allclose(model.impute(gapped)[:, 1], medians, atol=1.5)
    rows, labels = model.sample(2000)
    assert np.mean(model.predict(rows) == labels) > 0.6
    assert model.weights_[labels].min() > 0
    assert len(model.margins()) == 2 * len(model.dependence()) == 2 * (model.weights_ > 0).sum()


def test_a_version_1_fixture_holds_every_family_of_its_release():
    forms = [cluster.form for cluster in open_version_1("flexible").predictive_.components[0]]
    margins = {"normal", "pooled", "johnson-su", "johnson-sb", "box-cox", "peaked"}
    assert {form.margins[0] for form in forms} >= margins
    assert {form.edges[0][2:] for form in forms} == set(ORIENTED)


def version_2_answers(model, rows):
    rows = np.array(rows, dtype=float)
    answers = {
        "predict_proba": model.predict_proba(rows),
        "score_samples": model.score_samples(rows),
        "probability": model.probability({0: (None, np.nanmedian(rows[:, 0]))}),
        "weights": model.weights_,
        "medians": model.margins()["median"].to_numpy(),
        "taus": model.dependence()[["tau", "tau_low", "tau_high"]].to_numpy(),
    }
    return answers | ({"filter": model.filter(rows)} if hasattr(model, "filter") else {})


# Rounded and missing cells are integrated over points, which a later release may place better.
@pytest.mark.parametrize(
    ("name", "error"), [("regimes", 1e-6), ("pooled", 1e-6), ("recorded", 0.05)]
)
def test_version_2_gives_the_same_answers(name, error):
    expected = json.loads((FIXTURES / "answers-v2.json").read_text())[name]
    answers = version_2_answers(copulavb.load(FIXTURES / f"{name}-v2.json"), expected["rows"])
    simulated = {question: answers.pop(question) for question in ("probability", "taus")}
    assert_answers(answers, expected, 0, error)
    assert_answers(simulated, expected, 0, 0.015)


def test_a_version_2_fixture_holds_every_family():
    forms = [c.form for c in copulavb.load(FIXTURES / "regimes-v2.json").predictive_.components[0]]
    assert {name for form in forms for name in form.margins} == set(MARGINS)
    assert {edge[2:] for form in forms for edge in form.edges} == set(ORIENTED)


def test_version_3_gives_the_same_answers():
    expected = json.loads((FIXTURES / "answers-v3.json").read_text())
    model = copulavb.load(FIXTURES / "outvoted-v3.json")
    answers = version_2_answers(model, expected["rows"])
    simulated = {question: answers.pop(question) for question in ("probability", "taus")}
    assert_answers(answers, expected, 0, 1e-6)
    assert_answers(simulated, expected, 0, 0.015)
    assert model.log_likelihood(expected["rows"]) == pytest.approx(expected["log_likelihood"])
