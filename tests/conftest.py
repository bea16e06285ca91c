"""Fixtures that the tests of hard inputs share."""

import numpy as np
import pytest
from samples import assert_same_clusters, clear_sample, fit_soundly


@pytest.fixture(scope="module")
def model():
    X, labels = clear_sample()
    fitted = fit_soundly(X)
    assert_same_clusters(fitted.predict(X), labels)
    return fitted


@pytest.fixture
def rng():
    return np.random.default_rng(0)
