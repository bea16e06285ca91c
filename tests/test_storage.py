"""Saved models load to identical answers, and any other file gets a clear error."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from copulavb import CopulaVB, storage
from copulavb.copulas import ORIENTED
from copulavb.margins import MARGINS

ROOT = Path(__file__).parents[1]
# Weather models with a few of their draws; "flexible" has one more, which holds every family.
# They stand for files that users have saved: if they stop passing, the format needs a version 2.
FIXTURES = ROOT / "tests" / "fixtures"
WEATHER = pd.read_csv(ROOT / "data" / "weather.csv").iloc[:, 1:]


def answers(model):
    rows = WEATHER[::30] if hasattr(model, "feature_names_in_") else WEATHER[::30].to_numpy()
    return {
        "predict": model.predict(rows),
        "predict_proba": model.predict_proba(rows),
        "score_samples": model.score_samples(rows),
        "aic": model.aic(rows),
        "copula_coordinates": model.copula_coordinates(rows),
        "tail_probability": model.tail_probability((40, 50)),
        "conditional_cdf": model.conditional_cdf([40, 80], 60),
        "conditional_quantile": model.conditional_quantile([0.1, 0.9], 50, 1),
        "summary": model.summary()[["weight", "tau", "tau_low", "tau_high"]].to_numpy(),
    }


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({}, WEATHER),
        ({"n_components": np.int64(6), "copulas": {"frank", "gumbel"}}, WEATHER.to_numpy()),
        ({"n_components": 2, "marginals": "normal", "copulas": "gaussian"}, WEATHER),
        ({"n_components": 2, "marginals": "pooled", "kernel": "epanechnikov"}, WEATHER),
    ],
)
def test_a_saved_model_loads_to_identical_answers(tmp_path, settings, rows):
    model = CopulaVB(**settings).fit(rows)
    model.save(tmp_path / "model.json")
    loaded = CopulaVB.load(tmp_path / "model.json")
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_equal(answers(loaded), answers(model))
    np.testing.assert_equal(loaded.sample(5), model.sample(5))
    np.testing.assert_equal(loaded.conditional_sample(5, 60), model.conditional_sample(5, 60))
    assert loaded.tail_interval((40, 50)) == model.tail_interval((40, 50))
    assert loaded.elbo_by_k_ == model.elbo_by_k_
    pd.testing.assert_frame_equal(loaded.summary(), model.summary(), check_exact=True)
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


def test_a_generator_is_not_saved(tmp_path):
    model = CopulaVB(1, random_state=np.random.default_rng(0)).fit(WEATHER)
    model.save(tmp_path / "model.json")
    assert CopulaVB.load(tmp_path / "model.json").random_state is None


@pytest.mark.parametrize("name", ["flexible", "pooled"])
def test_version_1_files_still_give_their_answers(name):
    expected = json.loads((FIXTURES / "answers-v1.json").read_text())[name]
    for question, answer in answers(CopulaVB.load(FIXTURES / f"{name}-v1.json")).items():
        np.testing.assert_allclose(answer, expected[question], 1e-6, 1e-9, err_msg=question)


def test_the_fixture_holds_every_family():
    kinds = [c.kind for c in CopulaVB.load(FIXTURES / "flexible-v1.json").predictive_.components]
    assert {kind.margin_1 for kind in kinds} == set(MARGINS)
    assert {(kind.copula, kind.reflected) for kind in kinds} == set(ORIENTED)


@pytest.fixture
def document():
    return json.loads((FIXTURES / "flexible-v1.json").read_text())


def load(tmp_path, text):
    (tmp_path / "model.json").write_text(text)
    return CopulaVB.load(tmp_path / "model.json")


def test_reformatting_does_no_harm(tmp_path, document):
    text = json.dumps(document, indent=2, sort_keys=True).replace(" 1.0,", " 1,")
    assert load(tmp_path, text).elbo_ == document["model"]["fit"]["elbo"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged.*not JSON"),
        (lambda text: "", "not JSON"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "[1, 2]", "not a copulavb model"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*Upgrade"),
        (lambda text: text.replace('"version": 1', '"version": "x"'), "damaged"),
        (lambda text: text.replace('"centre": ', '"centre": 1'), "checksum"),
        (lambda text: text.replace('"model"', '"m"'), "'model' is missing"),
    ],
)
def test_a_spoilt_file_is_refused(tmp_path, document, spoil, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, spoil(json.dumps(document)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda m: m["components"][0]["copula"].update(family="joe"), "'joe' is no known copula"),
        (lambda m: m["components"][0]["margins"][1]["parameters"].pop(), "finite numbers"),
        (lambda m: m["best"].update(weights=[0.5]), "finite numbers"),
        (lambda m: m["best"].update(background_weight=2), "shares of one"),
        (lambda m: m["axes"][0].update(spread=0), "axis"),
        (lambda m: m.pop("draws"), "'draws' is missing"),
    ],
)
def test_a_wrong_model_with_a_right_checksum_is_refused(tmp_path, document, spoil, message):
    spoil(document["model"])
    document["sha256"] = storage._digest(document["model"])
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        load(tmp_path, json.dumps(document))
