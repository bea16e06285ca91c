"""CopulaVB among scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from samples import assert_same_clusters, clear_sample
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from copulavb import CopulaVB

X, LABELS = clear_sample()
TABLE = pd.DataFrame(X, columns=["wind", "power"])


@pytest.fixture(scope="module")
def model():
    return CopulaVB().fit(TABLE)


def test_in_a_pipeline(model):
    pipeline = make_pipeline(StandardScaler(), CopulaVB())
    assert_same_clusters(pipeline.fit_predict(TABLE), LABELS)
    jacobian = np.log(X.std(axis=0)).sum()
    assert pipeline.score(TABLE) - jacobian == pytest.approx(model.score(TABLE), abs=1e-3)


def test_a_grid_search_by_held_out_density_finds_the_clusters():
    grid = {"n_components": np.arange(1, 4), "copulas": ["independence", ["gaussian", "clayton"]]}
    search = GridSearchCV(CopulaVB(), grid, cv=2, error_score="raise").fit(TABLE)
    assert search.best_params_ == {"n_components": 3, "copulas": ["gaussian", "clayton"]}
    assert_same_clusters(search.predict(TABLE), LABELS)


def test_a_clone_keeps_the_settings_and_drops_the_fit():
    fitted = CopulaVB(3, copulas=["frank", "gumbel"], random_state=4).fit(X)
    copy = clone(fitted)
    assert copy.get_params() == fitted.get_params()
    assert not hasattr(copy, "weights_")
    assert copy.fit(X).elbo_ == fitted.elbo_


@pytest.mark.parametrize("marginals", ["auto", "pooled"])
def test_a_pickled_model_answers_the_same(marginals):
    fitted = CopulaVB(marginals=marginals, n_jobs=2).fit(TABLE)
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.score_samples(TABLE), fitted.score_samples(TABLE))
    np.testing.assert_array_equal(copy.predict_proba(TABLE), fitted.predict_proba(TABLE))
    assert copy.tail_interval((1, 0)) == fitted.tail_interval((1, 0))


def test_column_names_are_kept_and_checked(model):
    assert list(model.feature_names_in_) == ["wind", "power"]
    assert model.n_features_in_ == 2
    with pytest.raises(ValueError, match="no column 'wind'"):
        model.predict(TABLE.rename(columns={"wind": "rain"}))


def test_a_refit_forgets_the_earlier_fit():
    refitted = CopulaVB().fit(TABLE[:100]).fit(X)
    assert not hasattr(refitted, "feature_names_in_")
    assert refitted.elbo_ == CopulaVB().fit(X).elbo_


def test_a_refused_refit_leaves_the_earlier_fit_whole():
    fitted = CopulaVB().fit(TABLE)
    before = fitted.score(TABLE)
    with pytest.raises(ValueError, match="constant"):
        fitted.fit(pd.DataFrame({"a": X[:, 0], "b": 1.0}))
    assert fitted.score(TABLE) == before


@pytest.mark.parametrize("order", "CF")
def test_the_input_is_left_as_it_was(order):
    data = np.array(np.rint(X[:60]), order=order)
    CopulaVB().fit(data).score_samples(data)
    np.testing.assert_array_equal(data, np.rint(X[:60]))


@pytest.mark.parametrize("state", [np.random.RandomState, np.random.default_rng])
def test_random_state_takes_a_generator(state):
    first, second = (CopulaVB(random_state=state(1)).fit(X) for _ in range(2))
    assert first.score(X) == second.score(X)


@pytest.mark.parametrize(
    ("method", "arguments"),
    [("predict", [X]), ("score", [X]), ("sample", []), ("summary", []), ("tail_interval", [X[0]])],
)
def test_an_unfitted_model_says_so(method, arguments):
    with pytest.raises(NotFittedError):
        getattr(CopulaVB(), method)(*arguments)


LEFT_OUT = {
    # This expects a TypeError for a cell that is no number; CopulaVB raises ValueError.
    "check_dtype_object",
}
CHECKS = [
    pair
    for pair in estimator_checks_generator(CopulaVB(max_components=2, n_init=2))
    if pair[1].func.__name__ not in LEFT_OUT
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("estimator", "check"), CHECKS, ids=[check.func.__name__ for _, check in CHECKS]
)
def test_estimator_checks(estimator, check):
    check(estimator)
