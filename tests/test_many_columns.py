"""Tables of one column, of many, and of columns that say nothing new."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from samples import (
    ARTICLE_2,
    assert_same_clusters,
    correlated,
    every_model,
    fit_soundly,
    fit_with_warnings,
    groups,
)
from scipy import stats
from sklearn.mixture import GaussianMixture

from copulavb import CopulaVB
from copulavb.benchmark.data.synthetic import random_scenario

X, LABELS = groups(300, 4)
TABLE = pd.DataFrame(X, columns=["flow", "heat", "load", "noise"])


@pytest.fixture(scope="module")
def model():
    fitted = fit_soundly(TABLE)
    assert_same_clusters(fitted.predict(TABLE), LABELS)
    return fitted


@pytest.mark.parametrize(("rows", "columns"), [(300, 1), (60, 50)])
def test_held_out_rows_score_no_worse_than_under_a_diagonal_gaussian_mixture(rows, columns):
    data, labels = groups(rows + 1000, columns, 2)
    seen, fresh = data[:rows], data[rows:]
    model = fit_soundly(seen)
    rival = GaussianMixture(2, covariance_type="diag", n_init=5, random_state=0).fit(seen)
    assert model.score(fresh) > rival.score(fresh) - 0.02
    assert_same_clusters(model.predict(fresh), labels[rows:], 0.97)


def test_a_hundred_columns_are_fitted():
    data, fresh = np.split(correlated(240, 100), 2)
    independent = stats.norm.logpdf(fresh).sum(axis=1).mean()
    assert CopulaVB(1).fit(data).score(fresh) > independent + 20


def shares(table):
    parts = np.exp(table / 8)
    return 100 * parts.div(parts.sum(axis=1), axis=0)


REDUNDANT = {
    "repeated": (TABLE.assign(again=TABLE.heat), ["heat", "again"]),
    "other units": (TABLE.assign(again=32 + 1.8 * TABLE.heat), ["heat", "again"]),
    "a sum": (TABLE.assign(total=TABLE.flow + TABLE.load), ["flow", "load", "total"]),
    "shares": (shares(TABLE), list(TABLE)),
    "rounded shares": (shares(TABLE).round(1), list(TABLE)),
}


@pytest.mark.parametrize("name", REDUNDANT)
def test_a_redundant_column_keeps_the_clusters_and_warns_once(name):
    table, involved = REDUNDANT[name]
    model, messages = fit_with_warnings(table)
    assert_same_clusters(model.predict(table), LABELS, 0.95)
    (message,) = messages
    assert [column for column in table if repr(column) in message] == involved


def test_ten_columns_of_noise_do_not_hide_the_clusters():
    noise = np.random.default_rng(5).normal(0, 30, (len(X), 10))
    data = np.hstack([noise[:, :5], X[:, :3], noise[:, 5:]])
    assert_same_clusters(CopulaVB().fit_predict(data), LABELS, 0.97)


def test_columns_in_another_order_give_the_same_fit(model):
    turned = TABLE[["load", "flow", "noise", "heat"]]
    other = CopulaVB().fit(turned)
    assert_same_clusters(other.predict(turned), model.predict(TABLE))
    assert other.score(turned) == pytest.approx(model.score(TABLE), abs=0.05)


@pytest.mark.parametrize("method", ["predict_proba", "score_samples", "copula_coordinates"])
def test_a_data_frame_is_matched_by_name(model, method):
    other = TABLE[["load", "flow", "noise", "heat"]].assign(site="north")
    np.testing.assert_array_equal(getattr(model, method)(other), getattr(model, method)(TABLE))


@pytest.mark.parametrize("wild", [-9999, 60, 1e12])
def test_a_row_with_one_wild_cell_keeps_its_cluster(model, wild):
    spoilt = X.copy()
    spoilt[np.arange(len(X)), np.arange(len(X)) % 4] = wild
    assert np.mean(model.predict(spoilt) == model.predict(X)) > 0.98
    assert model.score_samples(spoilt).max() < model.score_samples(X).min()


def test_wild_cells_among_the_fitted_rows_move_no_cluster():
    spoilt = X.copy()
    spoilt[:8, 0], spoilt[8:11, 2] = -9999, 100 * X[8:11, 2] + 100
    assert_same_clusters(fit_soundly(spoilt).predict(spoilt), LABELS)


@every_model
def test_each_model_works_on_a_wide_table(settings):
    rows = fit_soundly(X, 3, **settings).sample(5000)[0]
    np.testing.assert_allclose(np.median(rows, axis=0), np.median(X, axis=0), atol=0.6)


def test_article_2s_model_is_a_gaussian_mixture_at_any_width():
    data, fresh = np.split(groups(3000, 4)[0], 2)
    ours = CopulaVB(3, **ARTICLE_2).fit(data)
    theirs = GaussianMixture(3, n_init=3, random_state=0).fit(data)
    assert ours.score(fresh) == pytest.approx(theirs.score(fresh), abs=0.01)
    assert ours.bic(data) - ours.aic(data) == pytest.approx(theirs.bic(data) - theirs.aic(data))


def test_a_random_vine_mixture_is_fitted_better_than_by_gaussians():
    scenario = random_scenario(1, 5)
    data, fresh = scenario.sample(1000, 0)[0], scenario.sample(3000, 1)[0]
    model, truth = CopulaVB().fit(data), scenario.log_density(fresh).mean()
    rival = GaussianMixture(scenario.n_clusters, n_init=5, random_state=0).fit(data)
    assert model.n_components_ == scenario.n_clusters
    assert 0 < truth - model.score(fresh) < 0.4 * (truth - rival.score(fresh))
    assert_same_clusters(model.predict(fresh), scenario.predict(fresh), 0.9)


def test_the_tables_describe_each_cluster_s_rows(model):
    labels, margins, dependence = model.predict(TABLE), model.margins(), model.dependence()
    assert list(margins.column) == 3 * list(TABLE)
    assert list(zip(dependence["first"], dependence["second"], strict=True)) == 3 * list(
        combinations(TABLE, 2)
    )
    for row in margins.itertuples():
        seen = TABLE[row.column][labels == row.cluster].quantile([0.05, 0.5, 0.95])
        np.testing.assert_allclose([row.low, row.median, row.high], seen, atol=0.5)
    for row in dependence.itertuples():
        own = TABLE[labels == row.cluster]
        seen = stats.kendalltau(own[row.first], own[row.second]).statistic
        assert row.tau == pytest.approx(seen, abs=0.13)
        assert 0.04 < row.tau_high - row.tau_low < 0.25
    np.testing.assert_array_equal(model.summary().median_3, margins["median"][2::4])


def test_distant_groups_do_not_make_a_column_look_redundant():
    labels = np.random.default_rng(0).integers(3, size=450)
    data = correlated(450) + np.array([[0, 0], [0, 10], [1e6, 1e6]])[labels]
    model, messages = fit_with_warnings(data)
    assert_same_clusters(model.predict(data), labels)
    assert messages == []
