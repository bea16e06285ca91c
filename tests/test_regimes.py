"""`CopulaHMM` finds regimes that persist, and never looks ahead where it says so."""

import numpy as np
import pandas as pd
import pytest
from samples import assert_same_clusters, correlated, every_model
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from copulavb import CopulaHMM, CopulaVB
from copulavb.benchmark.data.recorded import with_gaps

MOVES = np.array([[0.97, 0.03], [0.08, 0.92]])
SHIFT = np.array([1.5, -1.0, 1.0, 0.0, -0.5])


def series(rows, columns=2, seed=0):
    """Two regimes that overlap: a calm one, and a shifted one with twice the spread."""
    rng, states = np.random.default_rng([seed, 1]), np.zeros(rows, dtype=int)
    for t in range(1, rows):
        states[t] = rng.random() < MOVES[states[t - 1], 1]
    stormy = states[:, None]
    return correlated(rows, columns, seed) * (1 + stormy) + stormy * SHIFT[:columns], states


X, STATES = series(1200)
LATER = series(300, seed=1)[0]


@pytest.fixture(scope="module")
def model():
    return CopulaHMM().fit(X)


def counted_moves(states):
    counts = pd.crosstab(states[:-1], states[1:]).to_numpy()
    return counts / counts.sum(axis=1, keepdims=True)


def test_the_regimes_and_their_persistence_are_found(model):
    assert model.n_components_ == 2
    assert np.mean(model.predict(X) == STATES) > 0.96
    np.testing.assert_allclose(model.transmat_, counted_moves(STATES), atol=0.025)
    np.testing.assert_allclose(model.weights_, np.bincount(STATES) / len(STATES), atol=0.02)


def test_hindsight_beats_filtering_which_beats_ignoring_time(model):
    shares = model.predict_proba(X), model.filter(X), model.filter(X, [1] * len(X))
    hindsight, filtered, alone = (np.abs(each[:, 1] - STATES).mean() for each in shares)
    assert hindsight < filtered < alone
    assert model.score(LATER) > CopulaVB().fit(X).score(LATER) + 0.1


@pytest.mark.parametrize("method", ["filter", "score_samples"])
@pytest.mark.parametrize("future", ["cut off", "other rows", "wild", "missing"])
def test_later_rows_never_change_an_earlier_answer(model, future, method):
    past, answer = with_gaps(LATER[:150], 0.1, 0), getattr(model, method)
    rest = {"cut off": X[:0], "other rows": X, "wild": 1e9 * X[:9], "missing": np.nan * X[:9]}
    expected = answer(np.vstack([past, LATER[150:]]))[:150]
    np.testing.assert_allclose(answer(np.vstack([past, rest[future]]))[:150], expected, atol=1e-10)


def test_a_later_gap_or_wild_cell_changes_no_earlier_answer_on_a_wide_series():
    rows = series(400, 3)[0].round(1)
    model, spoilt = CopulaHMM(2).fit(rows), rows.copy()
    spoilt[200, 0], spoilt[201, 1] = np.nan, 1e6
    for answer in (model.filter, model.score_samples):
        np.testing.assert_allclose(answer(spoilt)[:200], answer(rows[:200]), atol=1e-10)


def test_hindsight_ends_where_filtering_does(model):
    hindsight, filtered = model.predict_proba(LATER), model.filter(LATER)
    np.testing.assert_allclose(hindsight[-1], filtered[-1])
    np.testing.assert_allclose(hindsight.sum(axis=1), 1)
    assert np.abs(hindsight - filtered).max() > 0.3


@pytest.mark.parametrize("method", ["filter", "predict_proba", "score_samples"])
def test_sequences_know_nothing_of_each_other(model, method):
    answer, parts = getattr(model, method), np.split(LATER, [100, 101])
    apart = np.concatenate([answer(part) for part in parts])
    np.testing.assert_allclose(answer(LATER, lengths=[100, 1, 199]), apart, atol=1e-10)


def test_no_move_is_counted_from_one_sequence_to_the_next():
    rows = correlated(400) + np.outer(np.arange(400) // 5 % 2, [5, -5])
    apart, joined = CopulaHMM().fit(rows, lengths=[5] * 80), CopulaHMM(2).fit(rows)
    assert apart.transmat_.diagonal().min() > 0.97
    np.testing.assert_allclose(joined.transmat_.diagonal(), 0.8, atol=0.03)


@pytest.mark.parametrize("lengths", [[100, 100], [300, 0], [301, -1], [150.5, 149.5], []])
def test_bad_lengths_are_refused(model, lengths):
    for method in (CopulaHMM().fit, model.filter):
        with pytest.raises(ValueError, match="lengths"):
            method(LATER, lengths)


def test_a_sample_has_the_regimes_persistence(model):
    rows, states = model.sample(20_000)
    np.testing.assert_allclose(counted_moves(states), model.transmat_, atol=0.03)
    assert np.mean(model.predict(rows) == states) > 0.94


def test_a_forecast_scores_the_next_row_as_the_series_does(model):
    for t in (1, 40, 299):
        ahead = model.forecast(LATER[:t]).score_samples(LATER[t : t + 1])
        assert ahead[0] == pytest.approx(model.score_samples(LATER)[t], abs=1e-8)


def test_a_forecast_follows_the_chain_and_forgets_the_present(model):
    stormy = X[: np.flatnonzero(model.filter(X)[:, 1] > 0.999)[0] + 1]
    for steps in (1, 6):
        expected = np.linalg.matrix_power(model.transmat_, steps)[1]
        np.testing.assert_allclose(model.forecast(stormy, steps).weights_, expected, atol=0.01)
    event = {0: (2, None)}
    soon, far = (model.forecast(stormy, steps).probability(event) for steps in (1, 1000))
    assert soon == pytest.approx(0.92 * stats.norm.sf(2, 1.5, 2), abs=0.06)
    assert far == pytest.approx(model.probability(event), abs=1e-4)


def test_a_forecast_s_samples_and_queries_agree(model):
    forecast = model.forecast(X, lengths=[1000, 200])
    np.testing.assert_array_equal(forecast.weights_, model.forecast(X[1000:]).weights_)
    rows, states = forecast.sample(20_000)
    np.testing.assert_allclose(np.bincount(states) / len(rows), forecast.weights_, atol=0.02)
    assert abs(np.corrcoef(states[1:], states[:-1])[0, 1]) < 0.03  # each draw is the same later row
    cut = forecast.conditional_quantile(0.9, column=1)
    assert np.mean(rows[:, 1] < cut) == pytest.approx(0.9, abs=0.01)


def test_a_gap_in_the_series_carries_the_regime_forward(model):
    rows = np.vstack([LATER[:50], np.full((3, 2), np.nan)])
    filtered = model.filter(rows)
    np.testing.assert_allclose(filtered[50:], filtered[49:-1] @ model.transmat_, atol=0.01)
    np.testing.assert_allclose(model.score_samples(rows)[50:], 0, atol=0.02)


@pytest.mark.parametrize("kind", ["one column", "five columns", "gaps", "counts", "codes"])
def test_regimes_are_found_however_the_rows_are_recorded(kind):
    rows, states = series(600, {"one column": 1, "five columns": 5}.get(kind, 2))
    if kind == "gaps":
        rows = with_gaps(rows, 0.15, 0)
    if kind == "counts":
        rows = np.rint(2 * rows + 4).clip(0)
    if kind == "codes":
        rows[::100, 0] = -9999
    model = CopulaHMM().fit(rows)
    assert model.n_components_ == 2
    assert np.mean(model.predict(rows) == states) > 0.9
    assert np.isfinite(model.score_samples(rows)).all()


@every_model
def test_a_given_count_of_regimes_each_hold_rows(settings):
    assert set(CopulaHMM(3, **settings).fit_predict(X[:300])) == {0, 1, 2}


@pytest.mark.parametrize("shift", [0, 5])
def test_independent_rows_lose_nothing_to_the_plain_mixture(shift):
    labels = np.random.default_rng(0).integers(2, size=3000)
    rows, fresh = np.split(correlated(3000) + np.outer(labels, [shift, -shift]), [800])
    chain, plain = CopulaHMM().fit(rows), CopulaVB().fit(rows)
    assert chain.score(fresh) > plain.score(fresh) - 0.005
    assert_same_clusters(chain.predict(fresh), plain.predict(fresh))
    assert chain.forecast(rows).weights_ == pytest.approx(chain.weights_, abs=0.06)


def test_a_clone_is_unfitted_and_fits_the_same(model):
    copy = clone(model)
    for method in (copy.filter, copy.forecast, copy.score_samples):
        with pytest.raises(NotFittedError):
            method(X)
    np.testing.assert_array_equal(copy.fit_predict(X), model.predict(X))
    assert copy.elbo_ == model.elbo_
