"""No cluster wins density by collapsing onto tied values or repeated rows."""

import numpy as np
import pytest
from samples import (
    assert_same_clusters,
    clear_sample,
    copula_sample,
    every_model,
    fit_soundly,
)
from scipy import special, stats

from copulavb import CopulaVB

X, LABELS = clear_sample()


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
    assert ceiling - 0.15 < model.score(data) <= ceiling + 0.005
    assert model.score(data + rng.uniform(-0.49, 0.49, data.shape)) == pytest.approx(
        model.score(data)
    )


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


@pytest.mark.parametrize("copies", [30, 450])
def test_one_row_many_times_leaves_the_other_clusters(copies):
    data = np.vstack([X, np.tile([8.0, 6.0], (copies, 1))])
    assert_same_clusters(fit_soundly(data).predict(X), LABELS, 0.97)
