"""Extremes of units, dependence and size, which break other mixture and copula tools."""

import tracemalloc

import numpy as np
import pytest
from samples import (
    ARTICLE_1,
    assert_same_clusters,
    clear_sample,
    copula_sample,
    every_model,
    fit_soundly,
    fit_with_warnings,
)
from scipy import special, stats

from copulavb import CopulaVB

X, LABELS = clear_sample()


@pytest.mark.parametrize(
    ("factors", "shift"),
    [((1e-9, 1e9), 0), ((1e-9, 1e-9), 0), ((1, 1), 1e6), ((1e-150, 1e150), 0), ((1e200, 1e200), 0)],
    ids=str,
)
def test_units_change_only_the_jacobian(model, factors, shift):
    moved = X * factors + shift
    other = fit_soundly(moved)
    assert_same_clusters(other.predict(moved), model.predict(X), 1)
    jacobian = np.log(factors).sum()
    np.testing.assert_allclose(
        other.score_samples(moved) + jacobian, model.score_samples(X), atol=0.01
    )
    assert other.elbo_ + len(X) * jacobian == pytest.approx(model.elbo_, abs=0.1)


@pytest.mark.parametrize(
    "values",
    [
        (10_000 + 0.1 * X / X.std(axis=0)).astype(np.float32),
        X.astype(np.float16),
        np.rint(10 * X).astype(np.int64),
        np.rint(16 * X - 100).clip(-128, 127).astype(np.int8),
        np.rint(10 * X + 50).astype(np.uint8),
        np.rint(10 * X).astype(np.int64) + 1_700_000_000_000,
    ],
    ids=["float32", "float16", "int64", "int8", "uint8", "timestamps"],
)
def test_any_number_type_fits_as_float64(values):
    narrow, wide = fit_soundly(values), CopulaVB().fit(values.astype(float))
    np.testing.assert_array_equal(narrow.score_samples(values), wide.score_samples(1.0 * values))
    assert_same_clusters(narrow.predict(values), LABELS, 0.95)


@pytest.mark.parametrize(
    "change",
    [lambda X: X[:, ::-1], lambda X: X * [-1, 1], lambda X: X * [1, -1], lambda X: -X],
    ids=["swapped", "first negated", "second negated", "both negated"],
)
def test_mirrored_data_has_the_same_clusters(model, change):
    assert_same_clusters(CopulaVB().fit_predict(change(X)), model.predict(X))


@pytest.mark.parametrize("order", [np.argsort(X[:, 0]), np.random.default_rng(1).permutation(450)])
def test_the_order_of_rows_does_not_change_the_clusters(model, order):
    assert_same_clusters(CopulaVB().fit_predict(X[order]), model.predict(X)[order])


@pytest.mark.parametrize(
    "kind", ["y = x", "y = -x", "other units", "proportional", "20 rows", "whole numbers"]
)
def test_columns_that_move_as_one_reach_the_cap_with_one_warning(rng, kind):
    x, skewed = rng.normal(size=300), rng.lognormal(0, 0.8, 300)
    columns = {
        "y = x": (x, x),
        "y = -x": (x, -x),
        "other units": (x, 32 + 1.8 * x),
        "proportional": (skewed, 3 * skewed * rng.normal(1, 1e-4, 300)),
        "20 rows": (x[:20], x[:20]),
        "whole numbers": (np.rint(1000 * x), np.rint(1000 * x)),
    }[kind]
    model, messages = fit_with_warnings(np.column_stack(columns))
    assert len(messages) == 1
    assert "cap" in messages[0]
    assert np.all(np.sign(np.corrcoef(columns)[0, 1]) * model.summary().tau > 0.97)


def test_ordinary_data_gives_no_warning():
    assert fit_with_warnings(X)[1] == []


@pytest.mark.parametrize("rotation", [90, 270])
@pytest.mark.parametrize("family", ["clayton", "gumbel"])
def test_a_rotation_fits_negative_dependence(family, rotation):
    data = special.ndtri(copula_sample(family, -0.6, rotation=rotation))
    (row,) = fit_soundly(data, copulas=family).summary().itertuples()
    assert (row.copula, row.rotation) == (family, rotation)
    assert row.tau == pytest.approx(-0.6, abs=0.05)


@pytest.mark.filterwarnings("ignore:Dependence is at its cap")
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("copulas", ["auto", "gaussian", "student", "frank", "clayton", "gumbel"])
def test_very_strong_dependence_stays_finite_in_the_corners(copulas, sign):
    data = special.ndtri(copula_sample("gaussian", sign * 0.985, n=300))
    model = fit_soundly(data, copulas=copulas)
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    assert np.isfinite(model.score_samples(np.vstack([4 * corners, 9 * corners]))).all()
    assert sign * model.summary().tau[0] > (0.97 if copulas == "auto" else 0.85)


@pytest.mark.parametrize(
    "copulas", ["auto", "gaussian", "student", "frank", "clayton", "gumbel", "independence"]
)
def test_each_family_fits_independent_columns(rng, copulas):
    data, fresh = rng.normal(size=(2, 1000, 2))
    model = fit_soundly(data, copulas=copulas)
    assert model.n_components_ == 1
    assert abs(model.summary().tau[0]) < 0.06
    assert model.score(fresh) == pytest.approx(
        stats.norm.logpdf(fresh).sum(axis=1).mean(), abs=0.02
    )


@every_model
@pytest.mark.parametrize("rows", [3, 5, 20])
def test_a_handful_of_rows(rng, rows, settings):
    assert fit_soundly(rng.normal(size=(rows, 2)), **settings).n_components_ == 1


def test_kernel_margins_need_memory_linear_in_rows():
    CopulaVB(3, **ARTICLE_1).fit(X)  # loading compiled code is not the fit's memory
    data = clear_sample(200_000)[0]
    tracemalloc.start()
    scores = CopulaVB(3, **ARTICLE_1).fit(data).score_samples(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(scores).all()
    assert peak < 600 * len(data)


@pytest.mark.parametrize("seed", range(4))
def test_one_cluster_covers_both_of_two_blobs(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(500, 2)) + 6 * rng.integers(2, size=(500, 1))
    gaussian = -1 - np.log(2 * np.pi) - np.linalg.slogdet(np.cov(rows.T))[1] / 2
    assert fit_soundly(rows, 1).score(rows) > gaussian - 0.01


def test_independence_on_many_rows_has_an_interval(rng):
    table = fit_soundly(rng.normal(size=(13_000, 2)), 1).summary()
    assert 0.01 < table.tau_high[0] - table.tau_low[0] < 0.03
