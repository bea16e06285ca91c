"""A two-column scenario's stated truth, against its own samples."""

import numpy as np
import pytest
from scipy import stats

from copulavb.benchmark.data.synthetic import make_copula, random_scenario
from copulavb.benchmark.metrics.tails import CORNERS, beyond


@pytest.mark.parametrize("seed", range(3))
def test_a_scenarios_sample_follows_its_stated_truth(seed):
    scenario = random_scenario(seed)
    X, labels = scenario.sample(40_000, 0)
    for k, tau in enumerate(scenario.taus):
        assert stats.kendalltau(*X[labels == k].T).statistic == pytest.approx(tau, abs=0.03)
    point = scenario.quantile(0, 0.3), scenario.quantile(1, 0.6)
    np.testing.assert_allclose((point > X).mean(axis=0), [0.3, 0.6], atol=0.01)
    for tails in CORNERS:
        first, second = beyond(X, point, tails).T
        assert scenario.tail_probability(point, tails) == pytest.approx(
            second[first].mean(), abs=0.015
        )
    low, high = np.quantile(X, [0.2, 0.8], axis=0)
    box = stats.qmc.scale(stats.qmc.Sobol(2, seed=0).random(2**14), low, high)
    mass = np.exp(scenario.log_density(box)).mean() * (high - low).prod()
    assert mass == pytest.approx(((low < X) & (high > X)).all(axis=1).mean(), abs=0.01)


@pytest.mark.parametrize("family", ["gaussian", "student", "frank", "clayton", "gumbel"])
@pytest.mark.parametrize("tau", [-0.6, 0.4])
def test_a_declared_copula_has_its_tau(family, tau):
    assert make_copula(family, tau, rotation=180).tau == pytest.approx(tau, abs=1e-4)
