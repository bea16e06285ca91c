"""The optional peers give their own libraries' answers, in the data's units."""

from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from copulavb.benchmark.data.recorded import with_gaps
from copulavb.benchmark.data.series import regime_scenario
from copulavb.benchmark.data.synthetic import gaussian_scenario
from copulavb.benchmark.methods import peers_imputers, peers_r, peers_series


@pytest.mark.skipif(not peers_r.version("mclust"), reason="needs R and mclust")
@pytest.mark.parametrize("columns", [1, 3])
def test_mclust_comes_near_the_truth_of_a_gaussian_mixture(columns):
    scenario = gaussian_scenario(1, columns)
    X, _ = scenario.sample(600, 0)
    model = peers_r.mclust(X, scenario.n_clusters, 0)
    assert abs(np.mean(model.score_samples(X) - scenario.log_density(X))) < 0.1


def test_a_missing_r_package_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(peers_r, "version", lambda peer: None)
    with pytest.raises(ImportError, match=r"install\.packages"):
        peers_r.mclust(np.eye(3), 1, 0)


@pytest.mark.skipif(not find_spec("hmmlearn"), reason="needs hmmlearn")
def test_one_step_scores_add_up_to_hmmlearns_likelihood():
    X, _ = regime_scenario(3).sample(300, 0)
    model = peers_series.gaussian_hmm(X, 3, 0, starts=2)
    for rows in (X[:40], X):
        own = model.hmm.score((rows - model.centre) / model.scale)
        expected = own - len(rows) * np.log(model.scale).sum()
        assert model.score_samples(X)[: len(rows)].sum() == pytest.approx(expected)


@pytest.mark.skipif(not find_spec("arch"), reason="needs arch")
def test_garch_reacts_to_a_crash_only_on_the_next_day():
    rng, variance, returns = np.random.default_rng(0), 1.0, []
    for _ in range(1500):
        returns.append(np.sqrt(variance) * rng.normal())
        variance = 0.05 + 0.15 * returns[-1] ** 2 + 0.8 * variance
    X = np.array(returns)[:, None]
    model = peers_series.garch(X[:1000], None, 0)
    calm = model.value_at_risk(X, 0.9)
    assert np.mean(-X[1000:, 0] > calm) == pytest.approx(0.1, abs=0.04)
    X[1200] = -10
    shaken = model.value_at_risk(X, 0.9)
    np.testing.assert_allclose(shaken[:201], calm[:201])
    assert shaken[201] > 2 * calm[201]


@pytest.mark.parametrize("method", [peers_imputers.iterative_imputer, peers_imputers.knn_imputer])
def test_imputers_fill_gaps_in_the_datas_units(method):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    X = (labels[:, None] + rng.normal(0, 0.05, (200, 5))) * [1, 10, 100, 1e3, 1e4]
    gappy = with_gaps(X, 0.1, 0)
    model = method(gappy, 2, 0)
    assert np.abs((model.impute(gappy) - X) / X.std(axis=0))[np.isnan(gappy)].mean() < 0.2
    assert adjusted_rand_score(labels, model.predict(gappy)) > 0.95
