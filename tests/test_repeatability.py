"""The same call gives the same answer, and just as much of it as was asked for."""

import numpy as np
import pandas as pd
import pytest
from samples import (
    ARTICLE_2,
    clear_sample,
    every_model,
    groups,
)

from copulavb import CopulaVB
from copulavb.benchmark.data.recorded import with_gaps

X, LABELS = clear_sample()


@pytest.mark.parametrize("n_jobs", [None, 2, -1])
def test_the_same_seed_gives_identical_results(model, n_jobs):
    again = CopulaVB(n_jobs=n_jobs).fit(X)
    np.testing.assert_array_equal(again.score_samples(X), model.score_samples(X))
    np.testing.assert_array_equal(again.elbo_trace_, model.elbo_trace_)
    np.testing.assert_array_equal(again.sample(5)[0], model.sample(5)[0])
    pd.testing.assert_frame_equal(again.summary(), model.summary(), check_exact=True)


def test_restarts_differ_so_more_of_them_find_other_optima(rng):
    # Points on a ring have many equally good optima, one for each turn of the ring.
    angles = rng.uniform(0, 2 * np.pi, 300)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.normal(1, 0.05, (300, 1))
    elbos = {CopulaVB(5, n_init=n, **ARTICLE_2).fit(ring).elbo_ for n in (1, 4, 16, 64)}
    assert len(elbos) > 1


@every_model
def test_fit_predict_is_fit_then_predict(settings):
    data = np.rint(X[:120])
    np.testing.assert_array_equal(
        CopulaVB(**settings).fit_predict(data), CopulaVB(**settings).fit(data).predict(data)
    )


@pytest.mark.parametrize("count", [1, 2, 7, 1001])
def test_sample_gives_exactly_that_many_rows(model, count):
    rows, labels = model.sample(count)
    assert (rows.shape, labels.shape) == ((count, 2), (count,))


def test_threads_do_not_change_a_large_fit():
    data = clear_sample(40_000)[0]
    one, two = (CopulaVB(3, n_jobs=n_jobs).fit(data) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.elbo_trace_, two.elbo_trace_)
    np.testing.assert_array_equal(one.score_samples(data), two.score_samples(data))
    np.testing.assert_array_equal(one.predict_proba(data), two.predict_proba(data))


def test_threads_do_not_change_a_wide_fit_with_gaps():
    data = with_gaps(groups(200, 4)[0], 0.1, 0)
    one, two = (CopulaVB(3, n_jobs=n_jobs).fit(data) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.score_samples(data), two.score_samples(data))
