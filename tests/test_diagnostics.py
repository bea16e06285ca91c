"""Each check passes a right model and catches a wrong one."""

import numpy as np
import pandas as pd
import pytest
import pyvinecopulib as pv
from scipy import signal, stats

from copulavb import CopulaHMM, CopulaVB, diagnostics
from copulavb.diagnostics import wording


def normal(n, rho=0.8, seed=0, width=2):
    links = rho + (1 - rho) * np.eye(width)
    return np.random.default_rng(seed).multivariate_normal(np.zeros(width), links, n)


def skewed(n, seed=0):
    u = np.random.default_rng(seed).uniform(size=(n, 2))
    u[:, 1] = pv.Bicop(pv.BicopFamily.clayton, 0, np.array([[2.0]])).hinv1(u)
    return stats.gamma.ppf(u, 3)


def rain(n, seed=0):
    return np.maximum(normal(n, seed=seed) - 0.3, 0).round(1)


def sensors(n, seed=0, width=6):
    scales = 10.0 ** np.arange(width)
    return pd.DataFrame(normal(n, 0.9, seed, width) * scales, columns=list("abcdef")[:width])


def calm_and_wild(n, seed=0):
    wild = np.arange(n) // 100 % 3 == 2
    return normal(n, 0.5, seed) * np.where(wild, 4, 1)[:, None], wild


def with_gaps(X, share=0.3):
    return X + np.where(np.random.default_rng(9).random(X.shape) < share, np.nan, 0)


@pytest.fixture(scope="module")
def right():
    return CopulaVB(1).fit(skewed(3000))


@pytest.fixture(scope="module")
def wrong():
    return CopulaVB(1, marginals="normal", copulas="gaussian").fit(skewed(3000))


@pytest.fixture(scope="module")
def wide():
    return CopulaVB(1).fit(sensors(1000))


@pytest.fixture(scope="module")
def wet():
    return CopulaVB(1).fit(rain(2000))


@pytest.fixture(scope="module")
def chain():
    return CopulaHMM(2).fit(calm_and_wild(1500)[0])


def test_fit_checks_tell_right_from_wrong(right, wrong):
    rows = skewed(3000)
    samples = (skewed(3000, seed) for seed in range(20))  # one in a hundred is flagged by chance
    assert sum(diagnostics.goodness_of_fit(CopulaVB(1).fit(X), X).misfit for X in samples) <= 2
    assert diagnostics.goodness_of_fit(wrong, rows).p_value < 1e-6
    assert diagnostics.flatness(right, rows)["p_value"].min() > 0.01
    assert diagnostics.flatness(wrong, rows)["p_value"].max() < 1e-6


def test_a_wrong_tail_is_a_misfit_though_the_bulk_fits():
    rows = normal(2000, 0.5)
    model = CopulaVB(1).fit(rows)
    rows[np.argsort(rows[:, 1])[-30:], 1] += 1.5
    found = diagnostics.goodness_of_fit(model, rows)
    worst = found.tails.iloc[0]
    assert found.p_value > 0.01
    assert found.misfit
    assert (worst["columns"], worst["tails"]) == ((1,), ("upper",))
    assert worst["observed"] > 4 * worst["expected"]


def test_fit_checks_find_the_one_wrong_column_among_gaps(wide):
    rows = with_gaps(sensors(1000))
    assert not diagnostics.goodness_of_fit(wide, rows).misfit
    rows["e"] *= 1.5
    found = diagnostics.goodness_of_fit(wide, rows)
    assert found.p_value < 0.001
    assert 4 in found.columns
    assert diagnostics.flatness(wide, rows).query("p_value < 0.001").index.tolist() == ["e"]


def test_ties_and_series_are_no_misfit(wet, chain):
    for model, fitted in ((wet, rain(2000)), (chain, calm_and_wild(1500)[0])):
        rows = model.sample(2000, random_state=1)[0]
        # A sampled series follows one posterior draw, which the test can tell from their average.
        assert not diagnostics.goodness_of_fit(model, fitted if model is chain else rows).misfit
        assert diagnostics.flatness(model, rows)["p_value"].min() > 0.01


def test_overlapping_clusters_still_give_flat_coordinates():
    rows = np.vstack([normal(1500), normal(1500, -0.8, seed=1) + np.array([1.5, 0])])
    assert diagnostics.flatness(CopulaVB(2).fit(rows), rows)["p_value"].min() > 0.01


def test_coordinates_are_flat_where_plausible_fits_disagree():
    rows = skewed(600)
    models = (CopulaVB(3, random_state=seed).fit(rows) for seed in range(20))  # a cluster too many
    model = next(
        each
        for each in models
        if not np.allclose(each.predict_proba(rows), each.predict_proba(rows, consensus=False))
    )
    assert diagnostics.flatness(model, rows)["distance"].max() < 0.09


def test_held_out_density_favours_the_copula_only_where_it_should(right, wrong):
    assert diagnostics.held_out_comparison(right, skewed(600)).verdict == "copula"
    assert diagnostics.held_out_comparison(wrong, skewed(600)).verdict == "gaussian"
    even = diagnostics.held_out_comparison(right, normal(600))
    assert abs(even.gain) < 0.02
    assert even.gaussian == pytest.approx(-np.log(2 * np.pi * np.e * 0.6), abs=0.1)


def test_a_spike_on_ties_wins_nothing(wet):
    rows = rain(900)
    found = diagnostics.held_out_comparison(wet, rows)
    shares = np.unique(rows, axis=0, return_counts=True)[1] / len(rows)
    histogram = shares @ np.log(shares / 0.1**2)  # no density can beat it on these rows
    assert histogram - 0.5 < found.copula < histogram
    assert found.gaussian < found.copula


def test_regimes_predict_a_series_better_than_a_mixture(chain):
    assert diagnostics.held_out_comparison(chain, calm_and_wild(1500)[0]).gain_low > 0.1


def test_the_precheck():
    gaussian = diagnostics.precheck(normal(50_000))
    assert gaussian.verdict == "gaussian"
    assert gaussian.tail_share == pytest.approx(gaussian.gaussian_share, abs=0.03)
    assert diagnostics.precheck(normal(5000, 0.1)).verdict == "undecided"
    beside_noise = np.column_stack([normal(5000, seed=3)[:, 0], skewed(5000) * [1, -1]])
    found = diagnostics.precheck(with_gaps(beside_noise))
    assert (found.verdict, found.columns) == ("copula", (1, 2))


def test_serial_correlation_sees_levels_and_sizes():
    noise = normal(3000)
    assert diagnostics.serial_correlation(with_gaps(noise)) < 0.06
    memory = signal.lfilter([1], [1, -0.7], noise, axis=0)
    assert diagnostics.serial_correlation(memory) == pytest.approx(0.68, abs=0.04)
    assert diagnostics.serial_correlation(calm_and_wild(3000)[0]) > 0.2


def test_joint_extremes_match_claytons_closed_form(right):
    table = diagnostics.joint_extremes(right, skewed(40_000, 1), [0.05], [("lower", "lower")])
    row, truth = table.iloc[0], (2 / 0.05**2 - 1) ** -0.5 / 0.05
    assert row["rows_given"] == 2000
    assert row[["model", "observed"]].tolist() == pytest.approx([truth, truth], abs=0.06)
    assert row["joint"] == pytest.approx(0.05 * truth, rel=0.2)


def test_unrelated_columns_share_a_heap_by_its_size(wet):
    row = diagnostics.joint_extremes(wet, rain(2000), [0.05], [("lower", "lower")]).iloc[0]
    assert row["unrelated"] == pytest.approx(stats.norm.cdf(0.35), abs=0.03)
    assert row["model"] == pytest.approx(row["observed"], abs=0.03)


def test_the_observed_interval_widens_for_runs_but_not_for_sorting(right):
    def widening(rows):
        found = diagnostics.joint_extreme(right, (1.5, 1.5), X=rows)
        test = stats.binomtest(found["rows_both"], found["rows_given"])
        return (found["observed_high"] - found["observed_low"]) / np.ptp(test.proportion_ci(0.9))

    rows = skewed(1000)
    assert widening(rows) == pytest.approx(1, abs=0.2)
    assert widening(rows[rows[:, 1].argsort()]) == pytest.approx(1, abs=0.2)
    runs = rows.repeat(20, axis=0) + 1e-6 * normal(20_000)
    assert widening(runs) == pytest.approx(np.sqrt(20), rel=0.25)


def test_weights_count_as_repeated_rows(wet):
    rows = wet.sample(2000, random_state=1)[0]
    table, counts = np.unique(rows, axis=0, return_counts=True)
    whole, weighted = (
        diagnostics.joint_extreme(wet, (1, 1), ("upper", "upper"), X, sample_weight=weights)
        for X, weights in ((rows, None), (table, counts))
    )
    assert weighted == pytest.approx(whole, abs=0.02)
    assert not diagnostics.goodness_of_fit(wet, table, sample_weight=counts).misfit
    assert diagnostics.goodness_of_fit(wet, table).misfit
    with pytest.raises(ValueError, match="none negative"):
        diagnostics.flatness(wet, table, sample_weight=-counts)


def flagged(model, X, **options):
    return diagnostics.label_rows(model, X, anomaly_rate=0.05, **options)["anomaly"]


def test_the_anomaly_flag_has_its_stated_rate(right, wet, chain):
    series = calm_and_wild(9000, 1)[0]
    for model, rows in ((right, skewed(20_000, 1)), (wet, rain(20_000, 1)), (chain, series)):
        assert flagged(model, rows).mean() == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize(("rows", "width"), [(12, 2), (20, 4)])
def test_a_small_fit_flags_new_rows_at_about_the_stated_rate(rows, width):
    fits = (CopulaVB(1).fit(normal(rows, 0.5, seed, width)) for seed in range(1, 13))
    assert 0.02 < np.mean([flagged(model, normal(1000, 0.5, 0, width)) for model in fits]) < 0.1


def test_the_rate_holds_whichever_cells_a_row_has(right, wide):
    for model, rows in ((right, skewed(4000, 1)), (wide, sensors(4000, 1))):
        rows = with_gaps(rows, 0.4)
        flags, gaps = flagged(model, rows).to_numpy(), np.isnan(np.asarray(rows))
        empty = gaps.all(axis=1)
        assert not flags[empty].any()
        for some in (gaps[:, 0], gaps[:, -1], ~gaps[:, -1], gaps.mean(axis=1) >= 0.5):
            assert flags[some & ~empty].mean() == pytest.approx(0.05, abs=0.02)
        np.testing.assert_array_equal(flagged(model, rows[:300]), flags[:300])


def test_a_flag_names_the_column_that_is_off_and_the_way(wide):
    rows = sensors(200, 1)
    rows.loc[:99, "b"] -= 25  # 2.5 standard deviations: often an ordinary value, taken alone
    rows.loc[100:, "e"] += 1e9
    rows.loc[::2, "a"] = np.nan
    labels = diagnostics.label_rows(wide, rows)
    said = labels["off_column"].astype(str) + " " + labels["off_direction"].astype(str)
    assert (said[:100] == "b low").mean() > 0.95
    assert (said[100:] == "e high").all()


def test_a_target_is_judged_given_the_others():
    model, windy = CopulaVB(1).fit(sensors(2000, width=2)), sensors(100_000, 1, width=2)
    windy = windy[windy["a"] > 2.3]
    assert flagged(model, windy).mean() > 0.7
    assert flagged(model, windy, target="b").mean() < 0.12
    labels = diagnostics.label_rows(model, windy.assign(b=0.0), target="b")
    assert set(zip(labels["off_column"], labels["off_direction"], strict=True)) == {("b", "low")}
    np.testing.assert_allclose(labels["expected"].median(), 9 * windy["a"].median(), rtol=0.05)


def test_a_target_at_a_common_limit_is_no_fault():
    model = CopulaVB(1).fit(-rain(2000))
    assert 0.01 < flagged(model, with_gaps(-rain(3000, 1), 0.1), target=1).mean() < 0.06


def test_flags_are_joined_into_episodes(wide):
    rows = sensors(300, 1) * 0.5
    rows.loc[[50, 51, 54, 55, 56], "c"] += 500
    rows.loc[198:201, "a"] -= 5
    labels, days = diagnostics.label_rows(wide, rows), pd.date_range("2020-01-01", periods=300)
    found = diagnostics.episodes(labels, days, lengths=[200, 100])
    assert found["rows"].tolist() == [7, 2, 2]
    assert (
        wording.episode(found.iloc[0])
        == "2020-02-20 to 2020-02-26: 5 of 7 rows, chiefly c too high"
    )
    assert diagnostics.episodes(labels[:40]).empty


def test_drift_is_told_from_chance(wide, wet, chain):
    assert not any(diagnostics.drift(wide, sensors(n, n)).drifted for n in (1, 10, 100, 5000))
    assert not diagnostics.drift(wet, rain(3000, 1)).drifted
    assert not diagnostics.drift(chain, calm_and_wild(100, 1)[0]).drifted
    moved = sensors(500, 1)
    found = diagnostics.drift(wide, moved.assign(d=moved["d"] + 1000))
    assert found.too_many
    assert found.shifts[["column", "tail"]].to_numpy().tolist() == [["d", "upper"]]
    assert "d is above" in wording.drift(found)


def test_drift_counts_only_the_rows_that_have_the_target(wide):
    rows = sensors(2000, 1)
    rows.loc[30:, "d"], rows.loc[:29, "d"] = np.nan, rows.loc[:29, "d"] + 5000
    found = diagnostics.drift(wide, rows, diagnostics.label_rows(wide, rows, target="d"))
    assert (found.rows, found.flagged, found.drifted) == (30, 30, True)
    assert "Cannot tell" in wording.drift(diagnostics.drift(wide, rows[30:], target="d"))


def test_a_shift_of_every_column_is_drift_unless_a_target_still_follows(wide):
    moved = sensors(500, 1) + 0.6 * 10.0 ** np.arange(6)
    assert diagnostics.drift(wide, moved).drifted
    labels = diagnostics.label_rows(wide, moved, target="a")
    assert not diagnostics.drift(wide, moved, labels).drifted


def test_regime_spells_follow_the_truth(chain):
    rows, wild = calm_and_wild(600, 1)
    spells = diagnostics.regime_spells(chain, rows, lengths=[100, 500])
    assert spells["regime"].tolist() == [0, 0, 1, 0, 1]
    np.testing.assert_allclose(spells["start"], [0, 100, 200, 300, 500], atol=3)
    assert spells["rows"].sum() == len(wild)


def test_profiles_name_what_parts_the_clusters():
    group = np.arange(450) % 3 == 0
    rows = pd.DataFrame(normal(450, 0, width=3), columns=["noise", "size", "swing"])
    rows["size"] += 8 * group
    rows["swing"] *= 1 + 4 * group
    model = CopulaVB(2).fit(rows)
    assert diagnostics.separation(model, rows).index.tolist() == ["size", "swing", "noise"]
    assert diagnostics.cluster_traits(model, rows)[1] == "high size; a wide range of swing"
    others = {
        "id": [f"n{i}" for i in range(450)],
        "count": range(450),
        "side": np.arange(450) % 2,
        "kind": np.where(group, "big", "small"),
        "age": (30 + 20 * group + np.arange(450) % 7).astype(str),
    }
    profile = diagnostics.profile_clusters(model.predict(rows), others)
    assert profile[1].to_dict() == {
        "kind": "big 100%",
        "age": "median 53.0",
        "side": "0 50%, 1 50%",
    }
    assert profile["association"].tolist() == pytest.approx([1, 0.82, 0], abs=0.03)


def test_clusters_that_cross_are_told_apart_by_their_dependence():
    rows = pd.DataFrame(np.vstack([normal(600, 0.9), normal(300, -0.9, 1)]), columns=["a", "b"])
    traits = diagnostics.cluster_traits(CopulaVB(2).fit(rows), rows)
    assert traits[0].endswith("a and b move strongly together")
    assert traits[1].endswith("a and b move strongly against each other")


def test_a_frames_columns_are_matched_by_name(wide):
    frame = sensors(50).set_axis(range(5, 55))
    labels = diagnostics.label_rows(wide, frame.iloc[:, ::-1].assign(note="text"))
    np.testing.assert_array_equal(labels["log_density"], wide.score_samples(frame))
    assert labels.index.equals(frame.index)
    with pytest.raises(ValueError, match="no column 'b'"):
        diagnostics.label_rows(wide, frame[["a"]])
    with pytest.raises(ValueError, match="no column 'z'"):
        diagnostics.label_rows(wide, frame, target="z")
