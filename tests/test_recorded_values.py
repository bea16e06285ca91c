"""Zeros, limits, rounding and odd scales are fitted and answered as what they are.

Each input is one population: `correlated` columns, recorded in some way.
"""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from samples import (
    TAU,
    UPPER,
    assert_covers,
    assert_same_clusters,
    correlated,
    fit_soundly,
    joint_tail,
    with_margins,
)
from scipy import special, stats

from copulavb import CopulaVB
from copulavb.diagnostics import held_out_comparison, label_rows


def one_digit(x):
    return np.array([float(f"{value:.0e}") for value in x.ravel()]).reshape(x.shape)


def poisson(z, mean):
    return np.searchsorted(stats.poisson.cdf(np.arange(100), mean), special.ndtr(z)) * 1.0


# How a standard normal value is recorded, and where that heaps it.
HEAPED = {
    "rain": (lambda z: np.round(7 * np.maximum(z - 0.15, 0) ** 1.7, 1), 0),
    "claims": (lambda z: np.where(z < 0.5, 0, 900 * np.expm1(z - 0.5)), 0),
    "floor": (lambda z: np.maximum(4 + 1.5 * z, 2.5), 2.5),
    "ceiling": (lambda z: np.minimum(85 + 12 * z, 100), 100),
}
# How it is recorded, and whether a value is one that could be.
ROUNDED = {
    "counts": (lambda z: poisson(z, 2.5), lambda x: (x == np.rint(x)) & (x >= 0)),
    "five points": (
        lambda z: 1.0 + np.digitize(z, [-1.6, -0.9, -0.1, 0.9]),
        lambda x: np.isin(x, [1, 2, 3, 4, 5]),
    ),
    "doubling": (
        lambda z: 0.25 * 2 ** np.rint(3 + 1.6 * z).clip(0, 7),
        lambda x: np.isin(x, 0.25 * 2 ** np.arange(8)),
    ),
    "one digit": (lambda z: one_digit(300 * np.exp(z)), lambda x: x == one_digit(x)),
}
SKEWED = {
    "piled near zero": (stats.gamma(0.5, scale=40), (0, np.inf)),
    "ten decades": (stats.loguniform(1e-4, 1e6), (0, np.inf)),
    "U-shaped shares": (stats.beta(0.4, 0.4), (0, 1)),
}
ROWS = {2: 1000, 5: 400}
both_widths = pytest.mark.parametrize("columns", ROWS)


def recorded(name, rows, columns, seed=0):
    if name in SKEWED:
        return with_margins(SKEWED[name][0], rows, columns, seed)
    return (HEAPED | ROUNDED)[name][0](correlated(rows, columns, seed))


@cache
def fitted(name, columns):
    data = recorded(name, ROWS[columns], columns)
    return data, fit_soundly(data)


@both_widths
@pytest.mark.parametrize("name", [*HEAPED, *ROUNDED, *SKEWED])
def test_one_population_is_one_cluster_with_its_tau(name, columns):
    data, model = fitted(name, columns)
    if not model.settled_:  # so it says that the seed may matter, and most seeds must be right
        others = [CopulaVB(random_state=seed).fit(data) for seed in range(1, 5)]
        model = sorted([model, *others], key=lambda each: each.n_components_)[2]
    assert model.n_components_ == 1
    assert model.dependence().tau.mean() == pytest.approx(TAU, abs=0.06)


@both_widths
@pytest.mark.parametrize("name", HEAPED)
def test_a_heap_is_sampled_at_its_rate_and_nothing_beyond_it(name, columns):
    (data, model), heap = fitted(name, columns), HEAPED[name][1]
    rows = model.sample(10_000)[0]
    np.testing.assert_allclose((rows == heap).mean(axis=0), (data == heap).mean(axis=0), atol=0.04)
    assert heap == (rows.max() if name == "ceiling" else rows.min())


@both_widths
@pytest.mark.parametrize("name", [*HEAPED, "counts", "one digit", "piled near zero"])
def test_samples_stay_within_reach_of_the_data(name, columns):
    data, model = fitted(name, columns)
    assert model.sample(10_000)[0].max() < 1000 * data.max()


@both_widths
@pytest.mark.parametrize("name", HEAPED)
def test_the_cdf_jumps_at_a_heap_by_its_share(name, columns):
    (data, model), heap = fitted(name, columns), HEAPED[name][1]
    before, at = model.conditional_cdf([heap - 0.001, heap], column=1)
    assert at - before == pytest.approx(np.mean(data[:, 1] == heap), abs=0.04)
    assert (1 - at if name == "ceiling" else before) == pytest.approx(0, abs=1e-9)


@both_widths
@pytest.mark.parametrize("name", ["rain", "claims", "floor"])
def test_a_heap_in_one_column_tells_of_a_heap_in_another(name, columns):
    many, heap = recorded(name, 100_000, 2, 9), HEAPED[name][1]
    truth = np.mean(many[many[:, 0] == heap, 1] == heap)
    answer = fitted(name, columns)[1].conditional_cdf(heap, {0: heap}, column=1)
    assert answer == pytest.approx(truth, abs=0.08)


@both_widths
def test_an_interval_just_under_a_ceiling_covers(columns):
    interval = fitted("ceiling", columns)[1].tail_interval((97, 97), UPPER, level=0.99)
    assert_covers(interval, joint_tail(special.ndtr(-1)))
    assert np.ptp(interval) < 0.3


@both_widths
@pytest.mark.parametrize("name", ROUNDED)
def test_samples_and_quantiles_lie_on_the_grid(name, columns):
    (data, model), possible = fitted(name, columns), ROUNDED[name][1]
    rows = model.sample(3000)[0]
    quantiles = model.conditional_quantile([[0.02], [0.5], [0.98]], {0: data[:4, 0]}, column=1)
    assert set(rows[~possible(rows)]) == set()
    assert possible(quantiles).all()


@pytest.mark.parametrize(
    "spell",
    [lambda n: n + 0.99, lambda n: np.round(n / 3, 2), lambda n: np.round(1.8 * n + 32, 1), np.log],
    ids=["prices", "thirds", "converted degrees", "logs of counts"],
)
def test_samples_are_spelt_as_the_data_is(spell):
    data = spell(np.rint(20 + 3 * correlated(600, 1)))
    assert np.isin(CopulaVB(1).fit(data).sample(1000)[0].round(9), data.round(9)).mean() > 0.97


@pytest.mark.parametrize("kind", ["both limits", "in the middle", "a common code", "half a limit"])
def test_other_heaps_add_no_cluster(kind):
    (z, other), chance = correlated(400).T, np.random.default_rng(1).random(400)
    column = {
        "both limits": (50 + 40 * z).clip(0, 100),
        "in the middle": np.where(chance < 0.3, 0, z),
        "a common code": np.where(chance < 0.1, -9999, z),
        "half a limit": np.where(z < -0.5, 0.3, np.exp(z)),
    }[kind]
    # A heap that falls at random has no tie to the other column, and so may be a group of its own.
    # In the middle, it also cuts the other rows in two.
    most = {"in the middle": 3, "a common code": 2}.get(kind, 1)
    assert fit_soundly(np.c_[column, other]).n_components_ <= most


@both_widths
@pytest.mark.parametrize("name", ROUNDED)
def test_answers_are_right_at_every_level(name, columns):
    (data, model), many = fitted(name, columns), recorded(name, 30_000, 2, 9)
    levels = np.unique(data[:, 1])
    cdf = model.conditional_cdf(levels, column=1)
    np.testing.assert_allclose(cdf, (data[:, 1:2] <= levels).mean(axis=0), atol=0.04)
    assert np.all(np.diff(cdf) > 0)
    middle = np.median(many)
    below = model.probability({1: (None, levels)}, given={0: (None, middle)})
    truth = (many[many[:, 0] < middle, 1:] < levels).mean(axis=0)
    np.testing.assert_allclose(below, truth, atol=0.1)
    assert np.all(np.diff(below) > -1e-9)


@both_widths
@pytest.mark.parametrize("name", SKEWED)
def test_skewed_columns_give_possible_samples_and_intervals_that_cover(name, columns):
    (law, (low, high)), model = SKEWED[name], fitted(name, columns)[1]
    rows = model.sample(20_000)[0]
    assert low <= rows.min() <= rows.max() <= high
    for share, tails in ((0.05, ("lower", "lower")), (0.95, UPPER)):
        interval = model.tail_interval([law.ppf(share)] * 2, tails, level=0.99)
        assert_covers(interval, joint_tail(0.05))
        assert np.ptp(interval) < 0.45


def test_stated_bounds_hold_where_the_data_does_not_show_them():
    table = pd.DataFrame(correlated(40) * [2, 8] + [0, 70], columns=["drift", "load"])
    bounds = {
        "load": (table.load.min() - 1, table.load.max() + 1),
        0: (None, table.drift.max() + 1),
    }
    rows = fit_soundly(table, bounds=bounds).sample(20_000)[0]
    assert bounds["load"][0] <= rows[:, 1].min() <= rows[:, 1].max() <= bounds["load"][1]
    assert rows[:, 0].max() <= bounds[0][1]


@pytest.mark.parametrize("ends", [(None, None), (0, None), (0, 100)])
def test_stated_bounds_win_over_an_end_value_that_rows_share(ends):
    degrees = np.rint(np.random.default_rng(9).normal(20, 2, (500, 1)))
    assert (degrees == degrees.max()).sum() >= 5
    chance = CopulaVB(bounds={0: ends}).fit(degrees).probability({0: (degrees.max(), None)})
    assert chance == pytest.approx(stats.norm(20, 2).sf(degrees.max() + 0.5), rel=0.7)


@both_widths
def test_groups_a_thousand_times_apart_are_each_found(columns):
    labels = np.random.default_rng(0).choice(3, 450, p=[0.5, 0.3, 0.2])
    data = np.exp(0.3 * correlated(450, columns)) * 1000.0 ** labels[:, None]
    assert_same_clusters(fit_soundly(data).predict(data), labels)


@both_widths
@pytest.mark.parametrize("law", [stats.pareto(2), stats.t(3)], ids=["pareto", "student"])
def test_power_law_tails_have_the_right_far_levels(law, columns):
    model = CopulaVB().fit(with_margins(law, 2000, columns))
    levels = [model.conditional_quantile(0.999, column=j) for j in range(columns)]
    assert 1 / 1.5 < stats.gmean(levels) / law.ppf(0.999) < 1.5
    far = [
        model.probability_interval({j: (law.isf(1e-5), None)}, level=0.99) for j in range(columns)
    ]
    assert sum(low <= 1e-5 <= high for low, high in far) >= 0.8 * columns


@both_widths
@pytest.mark.parametrize(("seen", "rows"), [(4, 2000), (500, 50_000)])
def test_a_rare_joint_event_agrees_with_its_count(seen, rows, columns):
    data = correlated(rows, columns)
    data[:: rows // seen, :2] = np.random.default_rng(1).normal([7, -7], 0.4, (seen, 2))
    model, event = CopulaVB().fit(data), {0: (5, None), 1: (None, -5)}
    counted = stats.gamma(seen + 0.5, scale=1 / rows).ppf([0.05, 0.95])
    assert_covers(counted, model.probability(event))
    assert 0.5 < np.ptp(model.probability_interval(event)) / np.ptp(counted) < 2
    if seen > 100:  # every row with a high first column had a low second one
        assert model.tail_interval((5, -5), ("upper", "lower"))[0] > 0.95


@both_widths
def test_a_condition_at_the_largest_value_gives_a_range_and_no_echo(columns):
    law = stats.lognorm(1.0)
    data = with_margins(law, 500, columns)
    largest = data[:, 0].max()
    truth = np.exp(0.6 * np.log(largest) + 0.8 * special.ndtri([0.05, 0.5, 0.95]))
    answer = CopulaVB().fit(data).conditional_quantile([0.05, 0.5, 0.95], {0: largest}, column=1)
    np.testing.assert_allclose(np.log(answer), np.log(truth), atol=0.7)


@both_widths
@pytest.mark.parametrize("rows", [12, 20])
def test_a_small_fit_flags_new_rows_near_the_stated_rate(rows, columns):
    fresh = correlated(1000, columns, 99)
    models = (CopulaVB().fit(correlated(rows, columns, seed)) for seed in range(8))
    flagged = [label_rows(model, fresh, anomaly_rate=0.05).anomaly.mean() for model in models]
    assert 0.015 < np.mean(flagged) < 0.11


@pytest.mark.parametrize(("name", "columns"), [("rain", 2), ("counts", 2), ("floor", 5)])
def test_tied_rows_are_flagged_near_the_stated_rate(name, columns):
    fresh = recorded(name, 1000, columns, 9)
    flags = label_rows(fitted(name, columns)[1], fresh, anomaly_rate=0.05).anomaly
    assert 0.025 < flags.mean() < 0.08


@pytest.mark.parametrize(("name", "columns"), [("floor", 2), ("five points", 2), ("ceiling", 5)])
def test_a_gaussian_spike_on_the_ties_wins_nothing(name, columns):
    data, model = fitted(name, columns)
    assert held_out_comparison(model, data).gain > -0.03


def integral(log_density, values):
    """Over the whole line, by trapezoids that are halved wherever the density changes much."""
    offsets = np.geomspace(1e-9, 1e7, 80) * np.ptp(values)
    ends = [end + side * offsets for end, side in product((values.min(), values.max()), (-1, 1))]
    x = np.unique(np.concatenate([values, *ends]))
    scores = log_density(x)
    for _ in range(40):
        rough = np.flatnonzero(np.abs(np.diff(np.exp(scores))) * np.diff(x) > 1e-4)
        if len(rough):
            middles = (x[rough] + x[rough + 1]) / 2
            x, scores = np.insert([x, scores], rough + 1, [middles, log_density(middles)], axis=1)
    assert np.isfinite(scores).all()
    return np.trapezoid(np.exp(scores), x)


@pytest.mark.parametrize("name", [*HEAPED, *ROUNDED, *SKEWED])
def test_a_column_s_density_integrates_to_one(name):
    data = recorded(name, 300, 1)
    model = CopulaVB(max_components=2).fit(data)
    total = integral(lambda x: model.score_samples(x[:, None]), data[:, 0])
    assert total == pytest.approx(1, abs=0.004)


@pytest.mark.parametrize("name", ["rain", "ceiling", "counts", "doubling", "U-shaped shares"])
def test_integrating_out_a_column_leaves_the_density_of_the_other(name):
    data, model = fitted(name, 2)
    first = np.quantile(data[:, 0], 0.3, method="nearest")
    alone = model.score([[first, np.nan]])
    total = integral(
        lambda x: model.score_samples(np.c_[np.full(len(x), first), x]) - alone, data[:100, 1]
    )
    assert total == pytest.approx(1, abs=0.02)


def test_small_counts_that_fade_out_are_not_bounded_at_their_largest():
    counts = np.repeat([0.0, 1, 2, 3], [738, 222, 34, 6])  # about as a Poisson law of mean 0.3
    data = np.random.default_rng(0).permutation(counts)[:, None]
    beyond = CopulaVB(1).fit(data).probability({0: (3, None)})
    assert 0.1 < beyond / stats.poisson(0.3).sf(3) < 10
