"""Conditional CDFs, quantiles, samples and imputing, against pyvinecopulib and closed forms."""

import numpy as np
import pandas as pd
import pytest
from known import (
    INDEPENDENT,
    Known,
    bicop,
    chain,
    known,
    mixture,
    random_chain,
    scattered,
    simulate,
    vinecop,
)
from scipy import integrate, stats

from copulavb.families.copulas import ORIENTED
from copulavb.model.column import Column
from copulavb.model.grid import Grid
from copulavb.model.scale import Scale

NORMAL = stats.norm
RAIN = Column(Scale(centre=-0.5, spread=2.0), Grid(0.1), (0.0, np.inf), coarse=True)
PAIR = chain([[("gumbel", False, 0.6)]])


@pytest.mark.parametrize("copula", ORIENTED, ids=str)
@pytest.mark.parametrize("dependence", [-1.4, 0.01, 0.7])
def test_every_copula_agrees_with_pyvinecopulib(copula, dependence):
    cluster = chain([[(*copula, dependence)]])
    z, theirs = np.random.default_rng(0).normal(0, 1.3, (300, 2)), bicop(cluster.vine.copulas[0])
    for given, h in enumerate((theirs.hfunc1, theirs.hfunc2)):
        ours = known(cluster).conditional_cdf(z[:, 1 - given], z[:, given], given)
        np.testing.assert_allclose(ours, h(NORMAL.cdf(z)), atol=1e-6)


def test_a_normal_pair_is_exact_twenty_deviations_out():
    cluster = chain([[("gaussian", False, 0.6)]])
    rho, given, p = cluster.vine.copulas[0].natural[0], np.array([-20, 0, 8, 20]), [[1e-9], [0.7]]
    truth = NORMAL.ppf(p, rho * given, np.sqrt(1 - rho**2))
    np.testing.assert_allclose(known(cluster).conditional_quantile(p, given), truth, atol=1e-5)


@pytest.mark.parametrize("width", [5, 20])
def test_an_inner_column_integrates_pyvinecopulibs_density(width):
    cluster, z = random_chain(width, 4), np.linspace(-6, 6, 1201)
    for row in simulate(cluster, 3):
        line = np.tile(row, (len(z), 1))
        line[:, 2] = z
        density = vinecop(cluster).pdf(NORMAL.cdf(line)) * NORMAL.pdf(z)
        below = integrate.cumulative_simpson(density, x=z, initial=0)
        kept = np.searchsorted(below / below[-1], [1e-6, 1e-3, 0.3, 0.9])
        for copies in (1, 32):
            ours = Known([mixture(cluster)] * copies).conditional_cdf(z[kept], row, column=2)
            np.testing.assert_allclose(ours, below[kept] / below[-1], rtol=0.02)


@pytest.mark.parametrize("width", [5, 20])
def test_rows_with_gaps_give_uniform_probabilities(width):
    cluster = random_chain(width, 5)
    X = simulate(cluster, 60)
    gapped = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    model = known(cluster)
    u = model.conditional_cdf(X[:, 2], gapped, column=2)
    assert stats.kstest(u, "uniform").pvalue > 0.01
    # Each row alone takes another route through the vine.
    alone = [model.conditional_cdf(X[i, 2], gapped[i], column=2) for i in range(10)]
    np.testing.assert_allclose(u[:10], alone, rtol=0.02)


@pytest.fixture(scope="module")
def varied():
    """Flexible margins, a gap between clusters, a narrow cluster and strays, in odd units."""
    clusters = (
        random_chain(2, 0, margins=["burr", "johnson-su"]),
        random_chain(2, 1, margins=["box-cox", "johnson-sb"], centre=(1, -9)),
        random_chain(2, 2, centre=(0.3, 12), scale=0.05),
    )
    columns = [Column(Scale(centre=100.0, spread=7.0)), Column(Scale(centre=-3.0, spread=0.01))]
    return Known(scattered(*clusters, count=4), columns, ["a", "b"])


def test_the_cdf_integrates_the_joint_density(varied):
    y = np.unique(
        np.r_[np.sinh(np.sinh(np.linspace(-3.4, 3.4, 20_001))), np.linspace(11, 13, 4001)]
    )
    rows = np.column_stack([np.full(len(y), 102.0), -3 + 0.01 * y])
    mass = integrate.cumulative_trapezoid(
        np.exp(varied.predictive_.log_density(rows)), y, initial=0
    )
    np.testing.assert_allclose(
        varied.conditional_cdf(rows[::200, 1], 102), mass[::200] / mass[-1], atol=1e-4
    )


@pytest.mark.parametrize("column", [0, 1])
def test_quantiles_invert_the_cdf(varied, column):
    given = varied.predictive_.columns[column].exact(
        np.r_[-1e12, -1e6, np.linspace(-14, 14, 29), 0.3]
    )
    p = np.array([1e-9, 1e-4, 0.05, 0.3, 0.5, 0.8, 0.999, 1 - 1e-7])[:, None]
    back = varied.conditional_cdf(varied.conditional_quantile(p, given, column), given, column)
    np.testing.assert_allclose(NORMAL.ppf(back) - NORMAL.ppf(p), 0, atol=2e-4)


def test_samples_follow_the_cdf(varied):
    given = np.array([90.0, 102.1, 115.0])
    draws = varied.conditional_sample(3000, given)
    for u in varied.conditional_cdf(draws, given).T:
        assert stats.kstest(u, "uniform").pvalue > 0.001
        assert len(np.unique(u)) > 2900
    assert (
        varied.conditional_sample(5, 90, random_state=1) != varied.conditional_sample(5, 90)
    ).all()


def test_single_draws_for_many_rows_follow_the_cdf():
    cluster = random_chain(5, 6)
    model, X = known(cluster), simulate(cluster, 500)
    u = model.conditional_cdf(model.conditional_sample(1, X, column=2)[0], X, column=2)
    assert stats.kstest(u, "uniform").pvalue > 0.01


def test_answers_about_rain_are_recorded_values():
    model, X = known(PAIR, columns=[RAIN] * 2), (2 * simulate(PAIR, 100_000) - 0.5).round(1).clip(0)
    after_dry = X[X[:, 0] == 0, 1]
    values = np.array([-0.1, 0, 0.05, 0.1, 1.0])
    truth = (after_dry <= values[:, None]).mean(axis=1)
    np.testing.assert_allclose(model.conditional_cdf(values, 0), truth, atol=0.006)
    p = [0.1, 0.5, 0.9, 0.97]
    assert model.conditional_quantile(p, 0).tolist() == np.quantile(after_dry, p).tolist()
    draws = model.conditional_sample(5000, 0)
    assert np.mean(draws == 0) == pytest.approx(truth[1], abs=0.02)
    assert (draws == draws.round(1).clip(0)).all()


def test_every_way_to_state_what_is_given_agrees(varied):
    expected = varied.conditional_cdf(-3, [95, 105])
    table = pd.DataFrame({"b": [0.0, np.nan], "a": [95, 105], "town": ["x", "y"]})
    for given in ({"a": [95, 105]}, {0: [95, 105]}, table, table["a"], [[95, 0], [105, 0]]):
        np.testing.assert_array_equal(varied.conditional_cdf(-3, given, column="b"), expected)
    assert varied.conditional_cdf(-3, table[["a", "b"]].iloc[0], column="b") == expected[0]
    assert varied.conditional_cdf(-3, {"a": 95}) == expected[0]
    margin = varied.probability({"b": (None, -3)})
    assert varied.conditional_cdf(-3, column="b") == pytest.approx(margin)
    assert varied.conditional_cdf(-3, [np.nan, 95])[0] == pytest.approx(margin, rel=0.002)


def test_shapes(varied):
    assert isinstance(varied.conditional_cdf(0, 3), float)
    assert varied.conditional_cdf([-np.inf, np.inf], 3).tolist() == [0, 1]
    assert varied.conditional_cdf([], 3).shape == (0,)
    assert varied.conditional_quantile(0.5, []).shape == (0,)
    assert varied.conditional_quantile([[0.1], [0.9]], [2, 3, 4]).shape == (2, 3)
    assert varied.conditional_sample(1, 3).shape == (1,)
    assert varied.conditional_sample(7, [2, 3]).shape == (7, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1.0, 0), "above 0 and below 1"),
        (([0.5, np.nan], 1), "NaN in 1 of its 2"),
        ((0.5, np.inf), "finite"),
        ((0.5, "low"), "must be numbers"),
        ((0.5, 0, 2), "no column 2"),
        ((0.5, {"c": 1}), "no column 'c'"),
        ((0.5, pd.DataFrame({"A": [1]})), "no column 'A'"),
        ((0.5,), "with column="),
        (([0.1, 0.2], [1, 2, 3]), "does not broadcast"),
    ],
)
def test_a_bad_question_is_refused(varied, arguments, message):
    with pytest.raises(ValueError, match=message):
        varied.conditional_quantile(*arguments)


def test_imputed_cells_are_a_normal_distributions_conditional_means():
    cluster = chain([[("gaussian", False, 0.7)] * 19, [("gaussian", False, -0.3)] * 18])
    rows = simulate(cluster, 40_000)
    precision, X = np.linalg.inv(np.cov(rows.T)), rows[:100]
    missing = np.random.default_rng(0).random(X.shape) < 0.2
    missing[0] = True
    filled = known(cluster).impute(np.where(missing, np.nan, X))
    np.testing.assert_array_equal(filled[~missing], X[~missing])
    for row, gaps, ours in zip(X, missing, filled, strict=True):
        pull = precision[np.ix_(gaps, ~gaps)] @ row[~gaps]
        np.testing.assert_allclose(
            ours[gaps], -np.linalg.solve(precision[np.ix_(gaps, gaps)], pull), atol=0.15
        )


def test_imputed_cells_are_medians_across_clusters():
    clusters = random_chain(5, 7), random_chain(5, 8, centre=1.5)
    model = Known(scattered(*clusters, spread=0.01))
    X = np.vstack([simulate(cluster, 20) for cluster in clusters])
    X[:, 2], X[::2, 3] = np.nan, np.nan
    below = model.conditional_cdf(model.impute(X)[:, 2], X, column=2)
    assert np.abs(below - 0.5).mean() < 0.02


def test_a_table_keeps_its_type_order_and_whole_numbers():
    counts = Column(Scale(centre=9.0, spread=3.0), Grid(1.0), coarse=True)
    model = known(PAIR, columns=[Column(Scale()), counts], names=["a", "b"])
    b = pd.array([4, None, 12], dtype="Int64")
    table = pd.DataFrame({"b": b, "a": np.float32([np.nan, 0, 1])}, index=[7, 7, 2])
    filled = model.impute(table)
    assert table.isna().sum().sum() == 2
    assert filled.index.equals(table.index)
    assert filled.dtypes.equals(table.dtypes)
    assert filled["b"].tolist() == [4, 9, 12]
    assert filled["a"].iloc[0] == pytest.approx(model.conditional_quantile(0.5, 4, "b"), abs=0.02)


def test_a_polars_table_stays_one():
    polars = pytest.importorskip("polars")
    table = polars.DataFrame({"b": [1.0, None], "a": [None, 2.0]})
    model = known(PAIR, names=["a", "b"])
    filled = model.impute(table)
    assert filled.schema == table.schema
    np.testing.assert_array_equal(filled["a", "b"], model.impute([[np.nan, 1], [2, np.nan]]))


def test_a_gap_in_a_series_takes_its_neighbours_regime():
    regimes = [chain([[INDEPENDENT]], centre=centre) for centre in (-5, 5)]
    model = known(*regimes, transitions=np.array([[0.99, 0.01], [0.01, 0.99]]))
    X = np.array([[-5, -5], [np.nan] * 2, [-5, -5], [np.nan] * 2, [5, 5], [np.nan] * 2, [5, 5]])
    np.testing.assert_allclose(model.impute(X, [3, 4])[1::2, 0], [-5, 5, 5], atol=0.1)
    np.testing.assert_allclose(model.impute(X, [4, 3])[1::2, 0], [-5, -5, 5], atol=0.1)
