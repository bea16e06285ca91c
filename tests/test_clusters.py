"""The number of clusters counts groups, and labels do not hang on a seed or an order."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from samples import (
    TAU,
    UPPER,
    assert_covers,
    assert_same_clusters,
    clear_sample,
    correlated,
    every_model,
    fit_with_warnings,
    groups,
    joint_tail,
)
from scipy import special, stats
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from copulavb import CopulaVB, load
from copulavb.benchmark.data.recorded import recorded_scenario
from copulavb.benchmark.data.synthetic import random_scenario


def blobs(layout, count, each=60):
    """Round clusters whose neighbours are ten standard deviations away."""
    k = np.arange(count)
    centres = {
        "row": k,
        "ring": np.exp(2j * np.pi * k / count) / (2 * np.sin(np.pi / count)),
        "grid": k % 4 + 1j * (k // 4),
    }[layout]
    rng = np.random.default_rng(count)
    labels = rng.permutation(np.repeat(k, each))
    return 10 * np.c_[centres.real, centres.imag][labels] + rng.normal(
        size=(len(labels), 2)
    ), labels


@pytest.mark.filterwarnings("ignore:The search reached its limit")
@pytest.mark.parametrize(
    ("layout", "count"), [("row", 6), ("row", 9), ("ring", 10), ("grid", 12), ("grid", 20)]
)
def test_well_separated_clusters_are_all_found(layout, count):
    data, labels = blobs(layout, count)
    model = CopulaVB().fit(data)
    assert model.n_components_ == count
    assert_same_clusters(model.predict(data), labels)


@pytest.mark.parametrize("layout", ["row", "ring", "grid"])
def test_reaching_max_components_warns(layout):
    model, messages = fit_with_warnings(blobs(layout, 8)[0], max_components=5)
    assert model.n_components_ <= 5
    assert ["max_components" in message for message in messages] == [True]


@every_model
@pytest.mark.parametrize(
    ("data", "count"),
    [(load_wine().data[:, [1, 6]], 3), (load_wine().data[:, [3, 7]], 5), (correlated(150, 3), 4)],
    ids=["wine", "more than wine has", "one population"],
)
def test_a_given_count_of_clusters_each_hold_rows(data, count, settings):
    model = CopulaVB(count, **settings).fit(data)
    assert model.n_components_ == count
    assert set(model.predict(data)) == set(range(count))


@pytest.mark.parametrize(
    "law", [stats.exponnorm(2), stats.triang(0.2), stats.logistic()], ids=lambda law: law.dist.name
)
def test_a_large_population_outside_our_families_is_one_cluster_whose_intervals_cover(law):
    knots = np.linspace(-5.5, 5.5, 500)
    model = CopulaVB().fit(np.interp(correlated(100_000), knots, law.ppf(special.ndtr(knots))))
    assert model.n_components_ == 1
    interval = model.tail_interval([law.isf(0.01)] * 2, UPPER, level=0.99)
    assert_covers(interval, joint_tail(0.01))
    assert np.ptp(interval) < 0.35
    assert model.summary().tau[0] == pytest.approx(TAU, abs=0.006)


@pytest.mark.parametrize("n_components", ["auto", 4])
@pytest.mark.parametrize("centre", [(12, 10), (6, 5), (200, 300)], ids=["beside", "amid", "far"])
def test_a_rare_cluster_is_found_in_a_large_sample(centre, n_components):
    data, rare = clear_sample(40_000)[0], np.arange(40_000) >= 39_800
    data[rare] = np.random.default_rng(1).normal(centre, 0.4, (200, 2))
    labels = CopulaVB(n_components).fit_predict(data)
    found = labels == stats.mode(labels[rare]).mode
    assert (found & rare).sum() / (found | rare).sum() > 0.9


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("kind", ["five copies", "table stacked thrice", "bootstrap"])
def test_copies_of_rows_keep_the_clusters_of_the_original(kind, count):
    data, labels = groups(240, 2, count)
    chosen = {
        "five copies": np.repeat(np.arange(240), 5),
        "table stacked thrice": np.tile(np.arange(240), 3),
        "bootstrap": np.random.default_rng(0).integers(240, size=240),
    }[kind]
    model = CopulaVB().fit(data[chosen])
    assert model.n_components_ == count
    assert_same_clusters(model.predict(data), labels)


REAL = {
    "iris": load_iris().data,
    "wine": load_wine().data[:, [0, 6, 9, 12]],
    "tumour size and texture": load_breast_cancer().data[:, [0, 1]],
    "tumour shape": load_breast_cancer().data[:, [4, 27]],
}


@pytest.mark.parametrize("name", REAL)
def test_real_clusters_repeat_or_are_said_to_be_unsettled(name):
    data, labels, settled = REAL[name], [], []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        turned = data[:, rng.permutation(data.shape[1])]
        model = CopulaVB(random_state=seed).fit(rng.permutation(turned))
        labels.append(model.predict(turned))
        settled.append(model.settled_)
    for a, b in combinations(range(3), 2):
        assert adjusted_rand_score(labels[a], labels[b]) > 0.85 or not (settled[a] and settled[b])


def test_clear_clusters_are_settled_and_slices_of_one_round_cloud_are_not():
    assert CopulaVB().fit(clear_sample()[0]).settled_
    assert not CopulaVB(3).fit(np.random.default_rng(0).normal(size=(400, 4))).settled_


@pytest.mark.parametrize("columns", [2, 4])
@pytest.mark.parametrize("by", ["column", "class", "class and column"])
def test_a_sorted_table_has_the_clusters_and_intervals_of_a_shuffled_one(by, columns):
    data, labels = groups(300, columns)
    keys = {"column": [data[:, 0]], "class": [labels], "class and column": [data[:, 1], labels]}
    shuffled, ordered = CopulaVB().fit(data), CopulaVB().fit(data[np.lexsort(keys[by])])
    assert_same_clusters(ordered.predict(data), shuffled.predict(data), 1)
    ends = ["tau_low", "tau_high"]
    np.testing.assert_allclose(ordered.dependence()[ends], shuffled.dependence()[ends], atol=0.01)


def test_refining_the_posterior_empties_no_given_cluster():
    # Article 1's two clusters hardly differ here, so a small step could merge them.
    for seed in range(12):
        rows = np.random.default_rng(seed).normal(size=(1000, 2))
        model = CopulaVB(2, marginals="pooled", copulas="gaussian", random_state=seed)
        assert set(model.fit_predict(rows)) == {0, 1}


@pytest.mark.parametrize("order", [[3, 2, 1, 0], [1, 3, 0, 2]])
def test_the_order_of_the_columns_changes_nothing(order):
    data = random_scenario(3, 4).sample(600, 0)[0] * [1, -1, 1, -1]
    model, moved = CopulaVB(3).fit(data), CopulaVB(3).fit(data[:, order])
    np.testing.assert_allclose(moved.predict_proba(data[:, order]), model.predict_proba(data))
    np.testing.assert_allclose(moved.score_samples(data[:, order]), model.score_samples(data))
    # The labeller keeps the fit's own order, so it checks the clusters that were put back.
    voters, used = model.fitted_.labeller.voters, model.fitted_.labeller.used
    first = replace(voters, mixtures=voters.mixtures[:1])
    np.testing.assert_allclose(
        first.log_density(data[:, used]), model.fitted_.best.log_density(data)
    )


def hollow_classes(seed):
    """Two classes, each of two lumps, which no single cluster of ours can follow."""
    rng = np.random.default_rng(seed)
    labels, lumps = rng.integers(2, size=(2, 600))
    centres = np.c_[3.0 * labels + 0.7 * lumps, 2.5 * lumps * (1 + 0.2 * labels)]
    return centres + rng.normal(size=(600, 2)) * [0.35, 0.45], labels


def test_where_the_families_miss_the_shape_every_seed_gives_the_same_clusters():
    data = hollow_classes(0)[0]
    first, *others = (CopulaVB(2, random_state=seed).fit(data) for seed in range(4))
    for other in others:
        assert_same_clusters(first.predict(data), other.predict(data), 0.95)


def test_clusters_that_outvote_the_likeliest_fit_are_the_ones_described_and_sampled():
    data, labels = load_wine(return_X_y=True)
    model = CopulaVB(3).fit(data)
    found = model.predict(data)
    assert model.fitted_.likeliest is not None
    assert adjusted_rand_score(labels, found) > 0.9
    np.testing.assert_allclose(model.weights_, np.bincount(found) / len(found), atol=0.03)
    medians = model.margins().query("column == 12")["median"]
    np.testing.assert_allclose(medians, [np.median(data[found == k, 12]) for k in range(3)], 0.1)
    rows, clusters = model.sample(200)
    np.testing.assert_array_equal(clusters, model.predict(rows))


def test_where_the_rows_reject_every_mode_the_seed_does_not_choose_the_count(tmp_path):
    data = load_breast_cancer().data[:, :10]
    first, *others = (CopulaVB(random_state=seed).fit(data) for seed in range(3))
    for other in others:
        assert_same_clusters(first.predict(data), other.predict(data), 0.9)
    for model in (first, *others):
        count = model.n_components_
        assert count == len(model.summary()) == len(model.cluster_stability_) == 2
        assert count in model.elbo_by_k_
        assert set(model.sample(300)[1]) == {0, 1}
        model.save(tmp_path / "model.json")
        np.testing.assert_allclose(
            load(tmp_path / "model.json").predict_proba(data), model.predict_proba(data)
        )


def test_ellipses_do_not_take_the_levels_of_rounded_rows_for_clusters():
    scenario = recorded_scenario(15, 2)
    assert CopulaVB().fit(scenario.sample(1000, 15)[0]).n_components_ == scenario.n_clusters


def test_many_separated_clusters_of_a_shape_that_we_lack_keep_their_labels():
    data, labels = blobs("grid", 16)
    centres = np.array([data[labels == k].mean(axis=0) for k in range(16)])[labels]
    offsets = data - centres
    rings = centres + offsets * (0.2 + 2 / np.linalg.norm(offsets, axis=1, keepdims=True))
    assert_same_clusters(CopulaVB(16).fit_predict(rings), labels)


@pytest.mark.parametrize("n_components", ["auto", 5])
def test_a_rare_cluster_is_found_where_a_heavy_tail_could_take_it(n_components):
    data, rare = random_scenario(6, 2).sample(100_000, 6)[0], np.arange(100_000) % 1000 == 0
    offsets = np.random.default_rng(0).normal(3, 0.1, (100, 2))
    data[rare] = data.mean(axis=0) + data.std(axis=0) * offsets
    labels = CopulaVB(n_components).fit_predict(data)
    found = labels == stats.mode(labels[rare]).mode
    assert (found & rare).sum() / (found | rare).sum() > 0.9


def two_blobs_and_a_speck(rows, speck, seed):
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(rows, 2))
    data[: rows // 2] += 6
    data[:speck] = rng.normal(size=(speck, 2)) * 0.1 + [-3, 9]
    return rng.permutation(data)


def test_a_speck_in_the_background_is_a_cluster_with_evidence_of_its_own():
    model = CopulaVB().fit(two_blobs_and_a_speck(200_000, 25, 2))
    assert model.n_components_ == 3
    assert model.elbo_by_k_[3] > model.elbo_by_k_[2] + 100


def test_the_elbo_of_many_rows_is_the_likelihood_less_the_price_of_the_parameters():
    data = two_blobs_and_a_speck(20_000, 0, 1)
    model = CopulaVB().fit(data)
    assert model.elbo_ == pytest.approx(-model.bic(data) / 2, abs=25)


def test_nearly_as_many_clusters_as_rows_give_finite_answers():
    data = [
        [2.9545, 0, -2.8],
        [110.624, 0, 1.7],
        [0.9325, 0, 1.4],
        [28.994, 1, 1.9],
        [0.5629, 1, 2.7],
    ]
    assert np.isfinite(CopulaVB(4).fit(data).predict_proba(data)).all()
