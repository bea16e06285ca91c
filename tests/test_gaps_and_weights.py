"""A row counts for the cells that it has, and as often as its weight says."""

import numpy as np
import pandas as pd
import pytest
from samples import RHO, TAU, assert_same_clusters, correlated, every_model, fit_soundly, groups

from copulavb import CopulaVB
from copulavb.benchmark.data.recorded import with_gaps

X, LABELS = groups(240, 2)
both_widths = pytest.mark.parametrize("columns", [2, 5])


@both_widths
def test_every_row_is_fitted_and_labelled_from_the_cells_it_has(columns):
    whole, labels = groups(300, columns)
    data = with_gaps(whole, 0.2, 0)
    data[0], data[1] = np.nan, np.r_[whole[1, 0], [np.nan] * (columns - 1)]
    model, filled = fit_soundly(data), ~np.isnan(data).all(axis=1)
    assert_same_clusters(model.predict(data)[filled], labels[filled], 0.97)
    assert model.predict(data)[1] == model.predict(whole)[1]
    np.testing.assert_allclose(model.predict_proba(data)[0], model.weights_, atol=0.01)
    assert model.score_samples(data)[0] == pytest.approx(0, abs=0.02)


@every_model
def test_a_table_with_no_complete_row_is_fitted(settings):
    data = correlated(600, 3)
    data[np.arange(600), np.arange(600) % 3] = np.nan
    model = fit_soundly(data, 1, **settings)
    np.testing.assert_allclose(model.dependence().tau, TAU, atol=0.12)


def test_gaps_that_follow_another_column_leave_no_bias():
    data = correlated(1500)
    data[data[:, 0] > 0.3, 1] = np.nan
    model = CopulaVB().fit(data)
    assert np.nanmedian(data[:, 1]) < -RHO / 2  # what dropping those rows would give
    assert model.conditional_quantile(0.5, column=1) == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize("kind", ["None", "pandas NA", "masked"])
def test_every_kind_of_missing_cell_is_a_nan(kind):
    gap = np.arange(X.size).reshape(X.shape) % 17 == 0
    data = {
        "None": np.where(gap, None, X),
        "pandas NA": pd.DataFrame(X).astype("Float64").mask(gap),
        "masked": np.ma.masked_array(X, gap),
    }[kind]
    assert CopulaVB(1).fit(data).elbo_ == CopulaVB(1).fit(np.where(gap, np.nan, X)).elbo_


def assert_same_fit(first, second, rows):
    assert_same_clusters(first.predict(rows), second.predict(rows), 1)
    np.testing.assert_allclose(first.score_samples(rows), second.score_samples(rows), atol=1e-6)
    pd.testing.assert_frame_equal(first.dependence(), second.dependence(), atol=1e-6)


@both_widths
def test_whole_number_weights_are_the_repeated_rows(columns):
    data, times = groups(200, columns)[0], np.random.default_rng(0).integers(1, 5, 200)
    weighted = CopulaVB().fit(data, sample_weight=times)
    assert_same_fit(weighted, CopulaVB().fit(np.repeat(data, times, axis=0)), data)


@both_widths
def test_a_weight_of_zero_leaves_the_row_out(columns):
    data, kept = groups(200, columns)[0], np.arange(200) % 5 > 0
    data[~kept] += 40
    assert_same_fit(
        CopulaVB().fit(data, sample_weight=kept), CopulaVB().fit(data[kept]), data[kept]
    )


def test_a_frequency_table_is_the_rows_that_it_counts():
    rows = np.rint(3 + correlated(2000)).clip(1, 5)
    cells, counts = np.unique(rows, axis=0, return_counts=True)
    model = CopulaVB().fit(cells, sample_weight=counts)
    assert_same_fit(model, CopulaVB().fit(rows), cells)
    assert model.summary().tau_high[0] - model.summary().tau_low[0] < 0.06


@pytest.mark.parametrize("unit", [1e-3, 1, 2500.5])
def test_weights_in_any_unit_set_the_clusters_shares(unit):
    weights = unit * np.array([6, 3, 1])[LABELS]
    model = CopulaVB().fit(X, sample_weight=weights)
    np.testing.assert_allclose(model.weights_, [0.6, 0.3, 0.1], atol=0.04)
    assert np.mean(model.predict(X) == LABELS) > 0.99


def test_one_huge_weight_works():
    data = groups(300, 3)[0]
    model = CopulaVB().fit(data, sample_weight=np.r_[1e4, np.ones(299)])
    assert np.isfinite(model.score_samples(data)).all()
    assert model.score_samples(data).argmax() == 0
