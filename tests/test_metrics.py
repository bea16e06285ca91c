"""Each metric against scikit-learn, or against a case whose answer is known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from copulavb.benchmark.data import generated, observed
from copulavb.benchmark.jobs import fitting
from copulavb.benchmark.methods import baselines
from copulavb.benchmark.metrics.catalogue import METRICS
from copulavb.benchmark.metrics.scoring import score_dataset

SAMPLING = {"seeds": 3, "k": [], "rows": 300, "held_out_rows": 950, "anomaly_share": 0.05}
SAMPLING |= {"folds": 3, "unlabelled_k": 2}
CLUSTERS = [
    {"weight": 1, "copula": "gaussian", "tau": tau, "margins": [{"law": "norm", "loc": loc}] * 2}
    for tau, loc in [(0.5, 0), (-0.3, 2)]
]


def score(dataset, fit):
    fits = {(s.k, s.seed): fitting.Fit(fit(s.rows[s.train], s.k, s.seed)) for s in dataset.samples}
    scored = score_dataset(dataset, {"m": fits}, METRICS, 2000)
    own = scored.scores[scored.scores["method"] == "m"]
    values = own.pivot(index="seed", columns="metric", values="value")
    return values, [each.model for each in fits.values()], scored


@pytest.fixture(scope="module")
def synthetic():
    return generated.make_dataset(SAMPLING | {"clusters": CLUSTERS})


def test_metrics_agree_with_scikit_learn(synthetic):
    values, *_ = score(synthetic, baselines.em_gmm_default)
    sample = synthetic.samples[0]
    X, truth = sample.rows[sample.train], sample.labels[sample.train]
    gmm = GaussianMixture(2, random_state=0).fit(X)
    labels, Z = gmm.predict(X), scale(X)
    screened = gmm.score_samples(sample.rows[sample.screened])
    expected = {
        "ari": reference.adjusted_rand_score(truth, labels),
        "purity": reference.cluster.contingency_matrix(truth, labels).max(axis=0).sum() / 300,
        "silhouette": reference.silhouette_score(Z, labels),
        "sse": sum(Z[labels == k].var(axis=0).sum() * (labels == k).sum() for k in (0, 1)),
        "entropy": stats.entropy(gmm.predict_proba(X), axis=1).mean(),
        "aic": gmm.aic(X),
        "bic": gmm.bic(X),
        "heldout_log_density": gmm.score(sample.rows[sample.test]),
        "anomaly_f1": reference.f1_score(
            sample.anomalous[sample.screened], screened < np.quantile(screened, 0.05)
        ),
    }
    assert values.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert "elbo" not in values


def test_the_truth_scores_perfectly_whatever_its_clusters_are_called(synthetic):
    truth = synthetic.samples[0].scenario

    def fit(X, k, seed):
        order = [1, 0] if seed else [0, 1]
        return SimpleNamespace(
            predict=lambda X: np.array(order)[truth.predict(X)],
            score_samples=truth.log_density,
            tail_probability=truth.tail_probability,
            summary=lambda: pd.DataFrame({"tau": truth.taus[order]}),
        )

    values, *_ = score(synthetic, fit)
    assert (values[["kl_divergence", "tail_error", "tau_error"]].abs() < 1e-12).all(axis=None)
    assert (values[["rho_within", "stability"]] == 1).all(axis=None)


def test_stability_is_the_mean_jaccard_index_of_matched_clusters(synthetic):
    first = synthetic.samples[0]
    cuts = np.quantile(first.rows[first.train, 0], [0.5, 0.5, 0.25])
    values, *_ = score(
        synthetic, lambda X, k, seed: SimpleNamespace(predict=lambda X: X[:, 0] > cuts[seed])
    )
    assert values.loc[2, "stability"] == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_a_model_that_cannot_be_scored_has_failed(synthetic):
    values, _, scored = score(
        synthetic, lambda X, k, seed: SimpleNamespace(predict=lambda X: np.full(len(X), -1))
    )
    assert list(values) == ["failed"]
    assert "predict must number the clusters" in scored.fits["error"][0]


def test_wide_taus_are_matched_pair_by_pair():
    dataset = generated.make_dataset(SAMPLING | {"generator": "gaussian", "width": 4, "rows": 4000})
    values, *_ = score(dataset, lambda X, k, seed: baselines.em_gmm(X, k, seed, starts=10))
    assert values["tau_error"].max() < 0.03
    assert values["worst_tail_error"].max() < 0.1
    assert 0 < values["kl_divergence"].mean() < 0.02


def test_a_series_is_scored_from_earlier_rows_only():
    dataset = generated.make_dataset(SAMPLING | {"generator": "regimes", "series": True})
    place = SimpleNamespace(
        predict=lambda X: X[:, 0] > 0, score_samples=lambda X: np.arange(len(X))
    )
    values, *_ = score(dataset, lambda *_: place)
    assert (values["heldout_log_density"] == np.arange(300, 1250).mean()).all()


def test_held_out_ties_are_spread_so_that_a_spike_loses(tmp_path):
    X = np.random.default_rng(0).integers(2, size=(300, 2))
    pd.DataFrame(X, columns=["a", "b"]).to_csv(tmp_path / "d.csv", index=False)
    dataset = observed.make_dataset(SAMPLING | {"csv": tmp_path / "d.csv", "columns": ["a", "b"]})
    values, (model, *_), _ = score(dataset, lambda X, k, seed: baselines.em_gmm_default(X, 4, seed))
    assert model.score_samples(X.astype(float)).min() > 10
    assert values["heldout_log_density"].max() < np.log(1 / 4)


@pytest.fixture
def real(tmp_path):
    X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 300)
    # Each row ten times over: an interval that ignored the blocks would be far too narrow.
    pd.DataFrame(X.repeat(10, axis=0), columns=["a", "b"]).to_csv(tmp_path / "d.csv", index=False)
    tail = {"thresholds": [-1, -1], "tails": ["lower", "lower"]}
    settings = SAMPLING | {"csv": tmp_path / "d.csv", "block": 10, "tail": tail}
    return X, observed.make_dataset(settings)


def test_real_rows_are_held_out_once_and_bootstrapped_by_block(real):
    X, dataset = real
    held_out = np.concatenate([sample.test for sample in dataset.samples])
    assert sorted(held_out) == list(range(3000))
    assert all(not set(s.train // 10) & set(s.test // 10) for s in dataset.samples)

    law = stats.multivariate_normal(cov=[[1, 0.6], [0.6, 1]])
    model = SimpleNamespace(
        predict=lambda X: X[:, 0] > 0,
        score_samples=law.logpdf,
        tail_probability=lambda thresholds, tails: 0.25,
    )
    values, _, scored = score(dataset, lambda *_: model)
    spread = scored.replicates["m", "heldout_log_density"].std()
    assert spread == pytest.approx(stats.sem(law.logpdf(X)), rel=0.1)
    frequency = (X[X[:, 0] < -1, 1] < -1).mean()
    assert values.loc[0, "tail_error"] == pytest.approx(abs(0.25 - frequency))
