"""Saved models load to identical answers, and any other file gets a clear error."""

import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import correlated, groups

import copulavb
from copulavb import CopulaHMM, CopulaVB
from copulavb.benchmark.data.recorded import with_gaps

ROOT = Path(__file__).parents[1]
WEATHER = pd.read_csv(ROOT / "data" / "weather.csv").iloc[:, 1:]
Z = correlated(200, 4)
RECORDED = pd.DataFrame(
    with_gaps(np.c_[Z[:, 0].clip(0), np.exp(3 * Z[:, 1]), Z[:, 2].round(), Z[:, 3]], 0.05, 0),
    columns=["rain", "損失", "grade", "level"],
)
RECORDED.loc[3, "level"] = -9999
WIDE = groups(150, 3)[0]
CASES = {
    "default": (CopulaVB(), WEATHER),
    "numpy settings": (CopulaVB(np.int64(4), copulas={"frank", "gumbel"}), WEATHER.to_numpy()),
    "article 1": (CopulaVB(2, marginals="pooled", kernel="epanechnikov"), WEATHER),
    "article 2": (CopulaVB(2, marginals="normal", copulas="gaussian"), WEATHER),
    "recorded": (CopulaVB(1, bounds={"rain": (0, None), 2: (-9, 9)}), RECORDED),
    "one column": (CopulaVB(), WIDE[:, :1]),
    "a redundant column": (CopulaVB(), np.c_[WIDE, WIDE[:, 0] + WIDE[:, 1]]),
    "regimes": (CopulaHMM(3), WEATHER),
    "one regime": (CopulaHMM(), Z),
}


def answers(model, rows):
    rows, middle = rows[:40], np.nanmedian(rows, axis=0)
    event = {0: (None, middle[0] + 0.1)}
    asked = [model.forecast(rows), model] if isinstance(model, CopulaHMM) else [model]
    return {
        "predict_proba": model.predict_proba(rows),
        "score_samples": model.score_samples(rows),
        "aic": model.aic(rows),
        "copula_coordinates": model.copula_coordinates(rows),
        "sample": [each.sample(5) for each in asked],
        "probability": [each.probability(event) for each in asked],
        "probability_interval": [each.probability_interval(event) for each in asked],
        "conditional_quantile": model.conditional_quantile([0.1, 0.9], column=0),
        "impute": np.asarray(model.impute(rows)),
        "tables": [table().to_csv() for table in (model.summary, model.margins, model.dependence)],
        "attributes": {n: v for n, v in vars(model).items() if n.endswith("_") and n != "fitted_"},
    }


@pytest.mark.filterwarnings("ignore:In X, column 3 follows")
@pytest.mark.parametrize("name", CASES)
def test_a_saved_model_loads_to_identical_answers(tmp_path, name):
    model, rows = CASES[name]
    model.fit(rows).save(tmp_path / "model.json")
    loaded = copulavb.load(tmp_path / "model.json")
    assert type(loaded) is type(model)
    assert vars(loaded).keys() == vars(model).keys()
    assert loaded.bounds == model.bounds
    np.testing.assert_equal(answers(loaded, rows), answers(model, rows))
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


def test_pickled_regimes_give_identical_answers():
    model = CopulaHMM(2).fit(WEATHER)
    expected = answers(model, WEATHER)
    np.testing.assert_equal(answers(pickle.loads(pickle.dumps(model)), WEATHER), expected)


def test_a_generator_is_not_saved(tmp_path):
    CopulaVB(1, random_state=np.random.default_rng(0)).fit(Z).save(tmp_path / "model.json")
    assert CopulaVB.load(tmp_path / "model.json").random_state is None


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.json"
    CopulaHMM(2).fit(WEATHER).save(path)
    return path


@pytest.fixture
def document(saved):
    return json.loads(saved.read_text())


def test_a_class_opens_only_its_own_kind(saved):
    assert CopulaHMM.load(saved).transmat_.shape == (2, 2)
    with pytest.raises(ValueError, match=r"holds a CopulaHMM.*copulavb\.load"):
        CopulaVB.load(saved)


def load(tmp_path, text):
    (tmp_path / "model.json").write_text(text)
    return copulavb.load(tmp_path / "model.json")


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
        (lambda text: text.replace('"version": 3', '"version": 4'), "version 4.*Upgrade"),
        (lambda text: text.replace('"version": 3', '"version": 1'), "damaged"),
        (lambda text: text.replace('"version": 3', '"version": "x"'), "damaged"),
        (lambda text: text.replace('"spread": ', '"spread": 1'), "checksum"),
        (lambda text: text.replace('"model"', '"m"'), "'model' is missing"),
    ],
)
def test_a_spoilt_file_is_refused(tmp_path, document, spoil, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, spoil(json.dumps(document)))


def load_with_new_checksum(tmp_path, document):
    """The checksum is made as docs/model-format.md says."""
    floats = json.loads(json.dumps(document["model"]), parse_int=float)
    document["sha256"] = hashlib.sha256(json.dumps(floats, sort_keys=True).encode()).hexdigest()
    return load(tmp_path, json.dumps(document))


def best(model):
    return model["best"]["mixtures"][0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda m: m["forms"][0].update(edges=[[0, 1, "joe", False]]), "'joe' is no known copula"),
        (lambda m: m["forms"][0].update(edges=[[0, 2, "frank", False]]), "what is not there"),
        (lambda m: m["forms"][0].update(edges=[]), "lacks edges"),
        (lambda m: m["forms"][0].update(margins=["normal", "beta"]), "'beta' is no known margin"),
        (lambda m: best(m)["clusters"][0]["parameters"].pop(), "finite numbers"),
        (lambda m: best(m).update(weights=[0.5]), "finite numbers"),
        (lambda m: best(m).update(stray=2), "shares of one"),
        (lambda m: best(m).update(transitions=[[0.5, 0.5], [0.5, 0.6]]), "shares of one"),
        (lambda m: m["columns"][0]["scale"].update(spread=0), "scale"),
        (lambda m: m["names"].pop(), "names"),
        (lambda m: m.pop("draws"), "'draws' is missing"),
    ],
)
def test_a_wrong_model_with_a_right_checksum_is_refused(tmp_path, document, spoil, message):
    spoil(document["model"])
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        load_with_new_checksum(tmp_path, document)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda m: m["components"][0]["copula"].update(family="joe"), "'joe' is no known copula"),
        (lambda m: m["components"][0]["margins"][1]["parameters"].pop(), "finite numbers"),
        (lambda m: m["best"].update(background_weight=2), "shares of one"),
        (lambda m: m["axes"][0].update(spread=0), "scale"),
        (lambda m: m.pop("draws"), "'draws' is missing"),
    ],
)
def test_a_wrong_version_1_model_is_refused(tmp_path, spoil, message):
    document = json.loads((ROOT / "tests" / "fixtures" / "flexible-v1.json").read_text())
    spoil(document["model"])
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        load_with_new_checksum(tmp_path, document)
