"""The fitted model against quadrature, simulation, scikit-learn and the truth."""

from itertools import product

import numpy as np
import pytest
from samples import (
    ARTICLE_1,
    ARTICLE_2,
    CLEAR,
    assert_covers,
    assert_same_clusters,
    clear_sample,
    cluster,
    fit_soundly,
    normal,
)
from scipy import stats
from sklearn.mixture import GaussianMixture

from copulavb import CopulaVB
from copulavb.benchmark.data.synthetic import declared_scenario, random_scenario

X, LABELS = clear_sample(1500)
CORNERS = list(product(("lower", "upper"), repeat=2))
OVERLAPPING = declared_scenario(
    [
        cluster(0.4, "gaussian", 0.5, normal(-2), normal(0)),
        cluster(0.35, "gaussian", -0.4, normal(2), normal(0)),
        cluster(0.25, "gaussian", 0.2, normal(0), normal(3, 0.8)),
    ]
)


@pytest.fixture(scope="module")
def model():
    return fit_soundly(X)


def grid_masses(model, data, cells=200):
    """The edges of a grid that reaches far past the data, and each cell's mass by its midpoint."""
    t = np.sinh(np.linspace(-2.2, 2.2, cells + 1) ** 3 + np.linspace(-1.5, 1.5, cells + 1))
    edges = np.median(data, axis=0) + np.outer(t, data.std(axis=0))
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges, axis=0)
    points = np.stack(np.meshgrid(*middles.T, indexing="ij"), axis=-1).reshape(-1, 2)
    density = np.exp(model.score_samples(points)).reshape(cells, cells)
    return edges, density * np.outer(*widths.T)


@pytest.mark.parametrize(
    "settings", [{}, ARTICLE_1, ARTICLE_1 | {"kernel": "epanechnikov"}, ARTICLE_2], ids=str
)
@pytest.mark.parametrize("rows", [40, 600])
def test_a_fitted_density_integrates_to_one(rows, settings):
    data = random_scenario(3).sample(rows, 0)[0]
    masses = grid_masses(CopulaVB(**settings).fit(data), data)[1]
    assert masses.sum() == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("seed", range(3))
def test_article_2s_model_is_a_gaussian_mixture(seed):
    data, fresh = OVERLAPPING.sample(1000, seed)[0], OVERLAPPING.sample(5000, 10)[0]
    ours = CopulaVB(3, **ARTICLE_2).fit(data)
    theirs = GaussianMixture(3, tol=1e-8, max_iter=5000, n_init=3, random_state=0).fit(data)
    assert ours.score(data) == pytest.approx(theirs.score(data), abs=0.003)
    assert ours.score(fresh) == pytest.approx(theirs.score(fresh), abs=0.003)
    assert ours.aic(data) == pytest.approx(theirs.aic(data), abs=2 * 0.003 * len(data))
    assert ours.bic(data) - ours.aic(data) == pytest.approx(theirs.bic(data) - theirs.aic(data))
    assert_same_clusters(ours.predict(data), theirs.predict(data), 0.97)


@pytest.mark.parametrize("factor", [0.7, 1.0])
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_article_1s_margins_are_the_kernel_estimate_for_every_cluster(kernel, factor):
    data = X[:300]
    model = fit_soundly(data, 2, kernel=kernel, bandwidth_factor=factor, **ARTICLE_1)
    bandwidth = factor * data.std(axis=0, ddof=1) * (4 / (3 * len(data))) ** 0.2
    # Epanechnikov's kernel is a Beta(2, 2) law, here at unit variance.
    law = stats.norm if kernel == "gaussian" else stats.beta(2, 2, -(5**0.5), 2 * 5**0.5)
    expected = law.cdf((data[:, None] - data) / bandwidth).mean(axis=1)
    for k in range(2):
        np.testing.assert_allclose(model.copula_coordinates(data, k), expected, atol=1e-3)
        assert model.summary().copula[k] == "gaussian"


def test_article_1s_model_separates_crossing_dependence():
    crossing = [cluster(1, "gaussian", tau, normal(0), normal(0)) for tau in (0.75, -0.75)]
    data = declared_scenario(crossing).sample(1000, 0)[0]
    taus = np.sort(CopulaVB(2, **ARTICLE_1).fit(data).summary().tau)
    np.testing.assert_allclose(taus, [-0.75, 0.75], atol=0.05)


def test_the_summary_recovers_the_truth(model):
    table = model.summary()
    assert list(table.columns[:6]) == ["weight", "copula", "rotation", "tau", "tau_low", "tau_high"]
    assert list(table.copula[:2]) == ["clayton", "gumbel"]
    assert list(table.rotation[:2]) == [0, 90]
    np.testing.assert_allclose(table.weight, np.bincount(LABELS) / len(X), atol=0.005)
    np.testing.assert_allclose(table.tau, CLEAR.taus, atol=0.06)
    assert np.all((table.tau_high - table.tau_low).between(0.02, 0.2))
    # Clayton's lower tail dependence is 2^(-1/theta), with theta = 2 tau / (1 - tau).
    tau = table.tau[0]
    assert table.tail_lower_lower[0] == pytest.approx(2 ** ((tau - 1) / (2 * tau)))
    assert table.tail_upper_upper[0] == 0
    for k, j in product(range(3), range(2)):
        fitted = table.loc[k, [f"{name}_{j + 1}" for name in ("low", "median", "high")]]
        true = CLEAR.clusters[k].margins[j].ppf(np.array([0.05, 0.5, 0.95]))
        np.testing.assert_allclose(fitted.astype(float), true, atol=0.3)


def test_clusters_are_numbered_as_in_the_summary(model):
    assert np.mean(model.predict(X) == LABELS) > 0.995
    assert np.all(np.diff(model.weights_) <= 0)
    assert max(model.elbo_by_k_, key=model.elbo_by_k_.get) == 3


def test_the_density_is_close_to_the_truth(model):
    fresh = CLEAR.sample(10_000, 1)[0]
    assert -0.003 < np.mean(CLEAR.log_density(fresh) - model.score_samples(fresh)) < 0.025


def test_each_clusters_copula_coordinates_are_flat(model):
    for column in model.copula_coordinates(X).T:
        assert stats.kstest(column, "uniform").pvalue > 0.05


def test_samples_follow_the_fitted_clusters(model):
    rows, labels = model.sample(30_000)
    np.testing.assert_allclose(np.bincount(labels) / len(rows), model.weights_, atol=0.01)
    assert np.mean(model.predict(rows) == labels) > 0.995
    for k, row in model.summary().iterrows():
        own = rows[labels == k]
        assert stats.kendalltau(*own.T).statistic == pytest.approx(row.tau, abs=0.02)
        np.testing.assert_allclose(np.median(own, axis=0), [row.median_1, row.median_2], atol=0.05)


@pytest.mark.parametrize("settings", [{}, ARTICLE_1, ARTICLE_2], ids=str)
def test_tail_probabilities_agree_with_simulation_and_with_the_density(settings):
    data = random_scenario(3).sample(2000, 0)[0]
    model = CopulaVB(**settings).fit(data)
    rows = model.sample(100_000)[0]
    edges, masses = grid_masses(model, data)
    for tails in CORNERS:
        signs = np.where(np.array(tails) == "lower", 1, -1)
        wanted = signs * np.quantile(signs * data, [0.1, 0.4], axis=0).diagonal()
        i, j = np.abs(edges - wanted).argmin(axis=0)
        point = np.array([edges[i, 0], edges[j, 1]])
        answer = model.tail_probability(point, tails)
        first, second = (signs * rows < signs * point).T
        assert answer == pytest.approx(second[first].mean(), abs=0.017)
        strip = (masses[:i] if tails[0] == "lower" else masses[i:]).sum(axis=0)
        corner = strip[:j] if tails[1] == "lower" else strip[j:]
        assert answer == pytest.approx(corner.sum() / strip.sum(), abs=0.005)


def test_tail_probabilities_are_near_the_truth_which_their_interval_covers(model):
    point = np.quantile(X, 0.025, axis=0)
    answer = model.tail_probability(point)
    assert answer == pytest.approx(CLEAR.tail_probability(point), abs=0.06)
    wide, narrow = model.tail_interval(point, level=0.99), model.tail_interval(point, level=0.5)
    assert 0 < wide[0] < narrow[0] < narrow[1] < wide[1] < 1
    assert_covers(wide, CLEAR.tail_probability(point))


def test_a_tail_interval_narrows_with_more_rows(model):
    point = np.quantile(X, 0.1, axis=0)
    small = CopulaVB().fit(X[:150])
    assert np.ptp(model.tail_interval(point)) < 0.6 * np.ptp(small.tail_interval(point))


@pytest.mark.parametrize("distance", [1e3, 1e30, 1e305])
def test_a_tail_far_beyond_the_data_is_still_a_probability(distance):
    model = CopulaVB().fit(X[:300] - X.mean(axis=0))  # both signs, so that zero is no bound
    for tails in CORNERS:
        point = distance * np.where(np.array(tails) == "lower", -1, 1)
        low, high = model.tail_interval(point, tails)
        assert 0 <= low <= high <= 1
        assert 0 <= model.tail_probability(point, tails) <= 1


@pytest.mark.parametrize(
    ("thresholds", "tails", "cause"),
    [
        ((1, 2, 3), ("lower", "lower"), "thresholds"),
        ((1, np.nan), ("lower", "lower"), "thresholds"),
        ((1, 2), "lower", "tails"),
        ((1, 2), ("lower", "left"), "tails"),
    ],
)
def test_a_bad_tail_query_is_refused(model, thresholds, tails, cause):
    with pytest.raises(ValueError, match=cause):
        model.tail_probability(thresholds, tails)


def test_only_the_allowed_families_are_used():
    table = CopulaVB(3, marginals="normal", copulas=["frank", "student"]).fit(X).summary()
    assert set(table.copula) <= {"frank", "student"}
    assert {*table.margin_1, *table.margin_2} == {"normal"}
