"""Codes, slips and far rows score lowest, and disturb nothing else."""

import numpy as np
import pytest
from samples import (
    ARTICLE_1,
    ARTICLE_2,
    assert_same_clusters,
    clear_sample,
    fit_soundly,
)

from copulavb import CopulaVB

X, LABELS = clear_sample()


STRAYS = {
    "a million sd": [[5e6, 3]],
    "both columns": [[-5e6, 5e6]],
    "largest float": [[1e308, -1e308]],
    "missing-value codes": [[-9999, 1], [2, -9999], [-9999, -9999]],
    "a code many times": [[-9999, -9999]] * 12,
    "slipped decimal points": [[121.3, 2.1], [1.5, 110.4], [52.0, 10.8], [11.7, -190.0]],
}


@pytest.mark.parametrize("n_components", ["auto", 3])
@pytest.mark.parametrize("name", STRAYS)
def test_stray_rows_score_lowest_and_move_no_cluster(model, name, n_components):
    data = np.vstack([X, STRAYS[name]])
    other = fit_soundly(data, n_components)
    assert other.n_components_ == 3
    assert_same_clusters(other.predict(X), model.predict(X))
    scores = other.score_samples(data)
    assert scores[len(X) :].max() < scores[: len(X)].min()
    assert other.score(X) > model.score(X) - 0.1


@pytest.mark.parametrize("settings", [ARTICLE_1, ARTICLE_2], ids=["article 1", "article 2"])
def test_the_articles_models_survive_a_stray_row(settings):
    clean = CopulaVB(3, **settings).fit(X)
    other = fit_soundly(np.vstack([X, STRAYS["a million sd"]]), 3, **settings)
    assert other.score(X) > clean.score(X) - 0.1


@pytest.mark.parametrize(
    "settings", [{}, ARTICLE_1, ARTICLE_1 | {"kernel": "epanechnikov"}, ARTICLE_2], ids=str
)
def test_far_rows_have_a_finite_density_that_keeps_falling(settings):
    model = CopulaVB(**settings).fit(X)
    distances = np.r_[np.geomspace(30, 1e12, 40), 1e50, 1e150, 1e290]
    for angle in np.arange(16) * np.pi / 8:
        far = X.mean(axis=0) + np.outer(distances, [np.cos(angle), np.sin(angle)])
        scores = model.score_samples(far)
        assert np.isfinite(scores).all()
        assert np.all(np.diff(scores) < 0), angle
        np.testing.assert_allclose(model.predict_proba(far).sum(axis=1), 1)


def test_a_distant_cluster_of_whole_numbers_is_no_heap_of_strays(rng):
    rows = np.round(rng.normal([20, 50], [2, 3], (5000, 2)))
    rows[:200] = np.round(rng.normal([60, 50], 1, (200, 2)))
    assert_same_clusters(fit_soundly(rows).predict(rows), np.arange(5000) < 200)
