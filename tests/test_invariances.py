"""What must not change a fit, on drawn samples and drawn transformations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_same_clusters, clear_sample

from copulavb import CopulaVB
from copulavb.benchmark.data.synthetic import random_scenario

seeded = settings(max_examples=3, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 299)
turns = st.sampled_from([(1, -1), (-1, 1), (-1, -1)])
SIDES = np.array(["", "lower", "upper"])  # indexed by a sign


def pairs(low, high):
    return st.tuples(st.floats(low, high), st.floats(low, high)).map(np.array)


def overlapping_sample(seed):
    return random_scenario(seed).sample(300, seed)[0]


@pytest.mark.parametrize("marginals", ["auto", "normal", "pooled"])
@seeded
@given(seed=seeds, exponents=pairs(-9, 9), offsets=pairs(-1000, 1000))
def test_a_change_of_units_carries_through_every_answer(marginals, seed, exponents, offsets):
    X = overlapping_sample(seed)
    factors = 10**exponents
    moved = (X + offsets * X.std(axis=0)) * factors
    first, second = (CopulaVB(marginals=marginals).fit(data) for data in (X, moved))
    np.testing.assert_allclose(second.predict_proba(moved), first.predict_proba(X), atol=0.01)
    np.testing.assert_allclose(
        second.score_samples(moved) + np.log(factors).sum(), first.score_samples(X), atol=0.02
    )
    np.testing.assert_allclose(second.summary().tau, first.summary().tau, atol=0.002)
    np.testing.assert_allclose(
        second.tail_probability(moved[:5]), first.tail_probability(X[:5]), atol=0.005
    )


@seeded
@given(seed=seeds, signs=turns)
def test_negating_columns_mirrors_the_fit(seed, signs):
    X = clear_sample(seed=seed)[0]
    first, second = CopulaVB().fit(X), CopulaVB().fit(X * signs)
    assert_same_clusters(first.predict(X), second.predict(X * signs))
    assert second.score(X * signs) == pytest.approx(first.score(X), abs=0.02)
    np.testing.assert_allclose(
        np.sort(np.prod(signs) * second.summary().tau), np.sort(first.summary().tau), atol=0.03
    )
    corner = np.quantile(X, 0.1, axis=0)
    assert second.tail_probability(corner * signs, SIDES[list(signs)]) == pytest.approx(
        first.tail_probability(corner), abs=0.05
    )


@seeded
@given(seed=seeds)
def test_swapping_columns_transposes_the_fit(seed):
    X = clear_sample(seed=seed)[0]
    first, second = CopulaVB().fit(X), CopulaVB().fit(X[:, ::-1])
    assert_same_clusters(first.predict(X), second.predict(X[:, ::-1]))
    assert second.score(X[:, ::-1]) == pytest.approx(first.score(X), abs=0.02)


@seeded
@given(seed=seeds, decimals=st.sampled_from([1, 12]))
def test_neither_the_order_of_rows_nor_the_seed_moves_clear_clusters(seed, decimals):
    X = clear_sample(seed=seed)[0].round(decimals)
    first = CopulaVB().fit(X)
    second = CopulaVB(random_state=seed + 1).fit(np.random.default_rng(seed).permutation(X))
    assert_same_clusters(first.predict(X), second.predict(X))
    assert second.score(X) == pytest.approx(first.score(X), abs=0.02)


@seeded
@given(seed=seeds, cut=st.integers(1, 299))
def test_a_rows_answers_do_not_depend_on_its_neighbours(seed, cut):
    X = overlapping_sample(seed)
    model = CopulaVB().fit(X)
    for method in (model.predict, model.predict_proba, model.score_samples):
        in_parts = np.concatenate([method(X[:cut]), method(X[cut:])])
        np.testing.assert_allclose(in_parts, method(X), rtol=1e-10, atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), model.predict_proba(X).argmax(axis=1))


@seeded
@given(seed=seeds, side=st.sampled_from(["lower", "upper"]))
def test_tail_probabilities_form_a_distribution_of_the_second_column(seed, side):
    X = overlapping_sample(seed)
    model = CopulaVB().fit(X)
    levels = np.r_[-np.inf, np.sort(X[::10, 1]), np.inf]
    points = np.column_stack([np.full(len(levels), X[0, 0]), levels])
    below, above = (model.tail_probability(points, (side, tail)) for tail in ("lower", "upper"))
    np.testing.assert_allclose(below + above, 1, atol=1e-4)
    np.testing.assert_allclose(below[[0, -1]], [0, 1], atol=1e-4)
    assert np.all(np.diff(below) > -1e-6)
