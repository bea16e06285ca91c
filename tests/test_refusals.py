"""Bad data and bad settings get an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from samples import (
    clear_sample,
)

from copulavb import CopulaVB

X, LABELS = clear_sample()


TABLE = pd.DataFrame(X, columns=["wind", "power"])
REFUSED = {
    "constant column": (TABLE.assign(power=2.5), "'power' is constant"),
    "constant array column": (X * [0, 1], "column 0 is constant"),
    "three rows": (X[:3], "5 clusters to 3 rows"),
    "no rows": (X[:0], "0 rows"),
    "no columns": (X[:, :0], "0 feature"),
    "a column with no value": (TABLE.assign(gust=np.nan), "'gust' has no value"),
    "no value at all": (TABLE * np.nan, "'wind' has no value|450 rows"),
    "one value in a column": (TABLE.assign(gust=[2.5] + [np.nan] * 449), "'gust' is constant"),
    "101 columns": (np.tile(X[:, :1], 101), "101.*100 columns"),
    "flat array": (X[:, 0], r"table.*\(450,\)"),
    "text": (TABLE.assign(wind="calm"), "'wind' holds text"),
    "text array": (np.array([["a", "b"]] * 9), "0 holds text"),
    "dates": (TABLE.assign(wind=pd.date_range("2020", periods=450)), "Dates.*'wind'"),
    "complex": (X + 1j, "Complex"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_unfittable_data_is_refused_with_its_cause(name):
    data, message = REFUSED[name]
    with pytest.raises(ValueError, match=message):
        CopulaVB(5).fit(data)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_components", value) for value in (0, 2.5, "three", None, True, 10**6)],
        *[("copulas", value) for value in ("joe", [], ["gaussian", "joe"])],
        ("max_components", 0),
        ("marginals", "gamma"),
        ("kernel", "box"),
        ("bandwidth_factor", 0),
        ("n_init", 0),
        ("max_iter", -1),
        ("tol", np.nan),
        ("n_jobs", 0),
        *[("bounds", value) for value in ("none", (0, 1), {2: (0, 1)}, {0: (1, 0)}, {0: 5})],
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        CopulaVB(**{name: value}).fit(X)


@pytest.mark.parametrize("method", ["fit", "predict", "predict_proba", "score_samples", "bic"])
@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_infinity_is_refused_with_its_count(model, value, method):
    data = X.copy()
    data[[3, 7, 7], [0, 0, 1]] = value
    with pytest.raises(ValueError, match="infinity in 3 of its cells"):
        getattr(CopulaVB() if method == "fit" else model, method)(data)


def test_values_outside_stated_bounds_are_refused_with_their_count():
    with pytest.raises(ValueError, match=f"'power' is outside.* {(X[:, 1] < 0).sum()} of its rows"):
        CopulaVB(bounds={"power": (0, None)}).fit(TABLE)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.r_[-1, np.ones(449)], "negative.* 1 of its rows"),
        (np.r_[np.nan, np.inf, np.ones(448)], "2 of its rows"),
        (np.zeros(450), "zero in every row"),
        (np.ones(449), "449.*450 rows"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        CopulaVB().fit(X, sample_weight=weights)


def test_rows_of_another_width_are_refused(model):
    with pytest.raises(ValueError, match=r"3 features.* 2"):
        model.predict(X[:, [0, 1, 1]])


@pytest.mark.parametrize("count", [0, -1, 2.5])
def test_sample_refuses_a_bad_count(model, count):
    with pytest.raises(ValueError, match="n_samples"):
        model.sample(count)
