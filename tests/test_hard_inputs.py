"""Inputs that break other mixture and copula tools."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from samples import (
    assert_same_clusters,
    clear_sample,
    cluster,
    copula_sample,
    fit_soundly,
    fit_with_warnings,
)
from scipy import special, stats
from sklearn.exceptions import ConvergenceWarning

from copulavb import CopulaVB
from copulavb.benchmark.data.synthetic import declared_scenario

X, LABELS = clear_sample()
ARTICLE_1 = {"marginals": "pooled", "copulas": "gaussian"}
ARTICLE_2 = {"marginals": "normal", "copulas": "gaussian"}
every_model = pytest.mark.parametrize(
    "settings", [{}, ARTICLE_1, ARTICLE_2], ids=["default", "article 1", "article 2"]
)


@pytest.fixture(scope="module")
def model():
    fitted = fit_soundly(X)
    assert_same_clusters(fitted.predict(X), LABELS)
    return fitted


@pytest.fixture
def rng():
    return np.random.default_rng(0)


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


@every_model
@pytest.mark.parametrize("dry_share", [0.6, 0.95])
def test_no_cluster_collapses_on_exact_zeros(rng, dry_share, settings):
    rain = np.where(rng.uniform(size=500) < dry_share, 0, rng.gamma(0.8, 5, 500))
    data = np.column_stack([rain, rng.normal(15 - 0.3 * rain, 4)])
    # With all its mass in a ten-thousandth of the rain's spread, a row would score this.
    spike = -np.log(1e-4 * rain.std()) + stats.norm.logpdf(0, scale=4)
    assert fit_soundly(data, **settings).score_samples(data).max() < spike


def test_zeros_in_both_columns_at_once(rng):
    data = rng.gamma(0.8, 5, (500, 2)) * (rng.uniform(size=(500, 1)) < 0.5)
    assert fit_soundly(data).score([[0, 0]]) < -np.log(1e-4 * data.std(axis=0)).sum()


@every_model
@pytest.mark.parametrize("kind", ["counts", "ratings", "binary"])
def test_whole_numbers_score_no_more_than_their_cells_can_hold(rng, kind, settings):
    z = special.ndtri(copula_sample("gaussian", 0.4, seed=1))
    data = {
        "counts": stats.poisson.ppf(special.ndtr(z), [2, 5]),
        "ratings": np.rint(3 + z).clip(1, 5),
        "binary": (z > 0.3).astype(float),
    }[kind]
    model = fit_soundly(data, **settings)
    shares = np.unique(data, axis=0, return_counts=True)[1] / len(data)
    ceiling = -stats.entropy(shares)  # of any density that is flat within each cell
    assert model.score(data) < ceiling + 0.7
    assert model.score(data + rng.uniform(-0.5, 0.5, data.shape)) > ceiling - 0.5


@pytest.mark.parametrize("copies", [2, 10])
def test_repeated_rows_win_no_spikes(model, copies):
    repeated = fit_soundly(np.repeat(X, copies, axis=0))
    fresh = clear_sample(2000, seed=1)[0]
    assert repeated.score(X) < model.score(X) + 0.3
    assert repeated.score(fresh) > model.score(fresh) - 0.3


def test_doubled_rows_keep_their_clusters():
    assert_same_clusters(CopulaVB().fit(np.repeat(X, 2, axis=0)).predict(X), LABELS, 0.95)


def test_a_few_distinct_rows_many_times(rng):
    data = np.repeat(rng.normal(size=(4, 2)), 50, axis=0)
    assert fit_soundly(data).score_samples(data).max() < -np.log(1e-4 * data.std(axis=0)).sum()


STRAYS = {
    "a million sd": [[5e6, 3]],
    "both columns": [[-5e6, 5e6]],
    "largest float": [[1e308, -1e308]],
    "missing-value codes": [[-9999, 1], [2, -9999], [-9999, -9999]],
    "a code many times": [[-9999, -9999]] * 12,
    "slipped decimal points": [[121.3, 2.1], [1.5, 110.4], [52.0, 10.8], [11.7, -190.0]],
}


@pytest.mark.parametrize("n_components", ["auto", 3])
@pytest.mark.parametrize("name", STRAYS)
def test_stray_rows_score_lowest_and_move_no_cluster(model, name, n_components):
    data = np.vstack([X, STRAYS[name]])
    other = fit_soundly(data, n_components)
    assert other.n_components_ == 3
    assert_same_clusters(other.predict(X), model.predict(X))
    scores = other.score_samples(data)
    assert scores[len(X) :].max() < scores[: len(X)].min()
    assert other.score(X) > model.score(X) - 0.1


@pytest.mark.parametrize("settings", [ARTICLE_1, ARTICLE_2], ids=["article 1", "article 2"])
def test_the_articles_models_survive_a_stray_row(settings):
    clean = CopulaVB(3, **settings).fit(X)
    other = fit_soundly(np.vstack([X, STRAYS["a million sd"]]), 3, **settings)
    assert other.score(X) > clean.score(X) - 0.1


@pytest.mark.parametrize(
    "settings", [{}, ARTICLE_1, ARTICLE_1 | {"kernel": "epanechnikov"}, ARTICLE_2], ids=str
)
def test_far_rows_have_a_finite_density_that_keeps_falling(settings):
    model = CopulaVB(**settings).fit(X)
    distances = np.r_[np.geomspace(30, 1e12, 40), 1e50, 1e150, 1e290]
    for angle in np.arange(16) * np.pi / 8:
        far = X.mean(axis=0) + np.outer(distances, [np.cos(angle), np.sin(angle)])
        scores = model.score_samples(far)
        assert np.isfinite(scores).all()
        assert np.all(np.diff(scores) < 0), angle
        np.testing.assert_allclose(model.predict_proba(far).sum(axis=1), 1)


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


@pytest.mark.parametrize("other", [1, 4, 8, 11])
def test_a_given_count_of_clusters_each_hold_rows(other):
    from sklearn.datasets import load_wine

    pair = load_wine().data[:, [0, other]]
    assert len(set(fit_soundly(pair, 3).predict(pair))) == 3


TABLE = pd.DataFrame(X, columns=["wind", "power"])
REFUSED = {
    "constant column": (TABLE.assign(power=2.5), "'power' is constant"),
    "constant array column": (X * [0, 1], "column 0 is constant"),
    "three rows": (X[:3], "5 clusters to 3 rows"),
    "no rows": (X[:0], "0 rows"),
    "one column": (X[:, :1], "2 columns.* 1"),
    "three columns": (X[:, [0, 1, 1]], "2 columns.* 3"),
    "flat array": (X[:, 0], r"2 columns.*\(450,\)"),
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


@pytest.mark.parametrize("method", ["fit", "predict", "predict_proba", "score_samples", "bic"])
@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf, None])
def test_missing_values_are_refused_with_their_count(model, gap, method):
    data = X.astype(object if gap is None else float)
    data[[3, 7, 7], [0, 0, 1]] = gap
    with pytest.raises(ValueError, match="NaN or infinity in 2 of its 450 rows"):
        getattr(CopulaVB() if method == "fit" else model, method)(data)


@pytest.mark.parametrize(
    "data",
    [TABLE.astype("Float64").mask(X[4, 0] == TABLE), np.ma.masked_equal(X, X[4, 0])],
    ids=["pandas NA", "masked"],
)
def test_other_kinds_of_missing_value_are_refused_too(data):
    with pytest.raises(ValueError, match="1 of its 450 rows"):
        CopulaVB().fit(data)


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
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        CopulaVB(**{name: value}).fit(X)


@pytest.mark.parametrize("n_jobs", [None, 2, -1])
def test_the_same_seed_gives_identical_results(model, n_jobs):
    again = CopulaVB(n_jobs=n_jobs).fit(X)
    np.testing.assert_array_equal(again.score_samples(X), model.score_samples(X))
    np.testing.assert_array_equal(again.elbo_trace_, model.elbo_trace_)
    np.testing.assert_array_equal(again.sample(5)[0], model.sample(5)[0])
    pd.testing.assert_frame_equal(again.summary(), model.summary(), check_exact=True)


def test_restarts_differ_so_more_of_them_find_other_optima(rng):
    # Points on a ring have many equally good optima, one for each turn of the ring.
    angles = rng.uniform(0, 2 * np.pi, 300)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.normal(1, 0.05, (300, 1))
    elbos = {CopulaVB(5, n_init=n, **ARTICLE_2).fit(ring).elbo_ for n in (1, 4, 16, 64)}
    assert len(elbos) > 1


@every_model
def test_fit_predict_is_fit_then_predict(settings):
    data = np.rint(X)  # ties are spread inside the fit, and must not reach the labels
    np.testing.assert_array_equal(
        CopulaVB(**settings).fit_predict(data), CopulaVB(**settings).fit(data).predict(data)
    )


@pytest.mark.parametrize("count", [1, 2, 7, 1001])
def test_sample_gives_exactly_that_many_rows(model, count):
    rows, labels = model.sample(count)
    assert (rows.shape, labels.shape) == ((count, 2), (count,))


@pytest.mark.parametrize("count", [0, -1, 2.5])
def test_sample_refuses_a_bad_count(model, count):
    with pytest.raises(ValueError, match="n_samples"):
        model.sample(count)


def heavy_overlap(seed):
    left, right = ({"law": "t", "df": 2.5, "loc": loc} for loc in (0, 1.5))
    clusters = [cluster(1, "student", 0.5, left, left), cluster(1, "clayton", -0.4, right, left)]
    return declared_scenario(clusters).sample(500, seed)[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(3))
def test_the_elbo_never_falls_under_a_tight_tolerance(seed):
    model = fit_soundly(heavy_overlap(seed), 2, tol=1e-10)
    assert len(model.elbo_trace_) > 1
    assert np.all(np.diff(model.elbo_trace_) >= 0)
    assert model.elbo_ == model.elbo_trace_[-1]


def test_hitting_max_iter_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = CopulaVB(2, tol=1e-10, max_iter=1).fit(heavy_overlap(0))
    assert not model.converged_
    assert model.n_iter_ == 1


def test_kernel_margins_need_memory_linear_in_rows():
    CopulaVB(3, **ARTICLE_1).fit(X)  # loading compiled code is not the fit's memory
    data = clear_sample(200_000)[0]
    tracemalloc.start()
    scores = CopulaVB(3, **ARTICLE_1).fit(data).score_samples(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(scores).all()
    assert peak < 400 * len(data)


def test_a_distant_cluster_of_whole_numbers_is_no_heap_of_strays(rng):
    rows = np.round(rng.normal([20, 50], [2, 3], (5000, 2)))
    rows[:200] = np.round(rng.normal([60, 50], 1, (200, 2)))
    assert_same_clusters(fit_soundly(rows).predict(rows), np.arange(5000) < 200)


@pytest.mark.parametrize("seed", range(4))
def test_one_cluster_covers_both_of_two_blobs(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(500, 2)) + 6 * rng.integers(2, size=(500, 1))
    gaussian = -1 - np.log(2 * np.pi) - np.linalg.slogdet(np.cov(rows.T))[1] / 2
    assert fit_soundly(rows, 1).score(rows) > gaussian - 0.01


def test_independence_on_many_rows_has_an_interval(rng):
    table = fit_soundly(rng.normal(size=(13_000, 2)), 1).summary()
    assert 0.01 < table.tau_high[0] - table.tau_low[0] < 0.03
