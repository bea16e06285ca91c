"""The metrics of a model's answers, on models whose answers are known."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from copulavb.benchmark.data import generated
from copulavb.benchmark.data.datasets import Sample
from copulavb.benchmark.data.scenario import tail_range
from copulavb.benchmark.metrics import clustering, queries
from copulavb.benchmark.metrics.trial import Trial

SETTINGS = {"rows": 2000, "held_out_rows": 2000, "anomaly_share": 0.05, "seeds": 1}


def trial(sample, settings=None, peers=None, **answers):
    return Trial(SimpleNamespace(**answers), sample, settings or {}, np.ones((1, 1)), peers)


def split(rows, train, case=""):
    first, rest = np.split(np.arange(len(rows)), [train])
    return Sample(0, 2, rows, first, rest, rest, rest, None, None, case=case)


def test_counting_many_rows_answers_the_events_of_a_scenario_with_zeros():
    settings = SETTINGS | {"generator": "recorded", "first_seed": 3}
    (sample,) = generated.make_dataset(settings).samples
    X, _ = sample.scenario.sample(50_000, 1)
    assert np.mean(X == 0) > 0.3

    def counted(point, tails):
        (a, b), (c, d) = map(tail_range, point, tails, strict=True)
        given = X[:, 0] < b if a is None else X[:, 0] > a
        return np.mean(X[given, 1] < d if c is None else X[given, 1] > c)

    def around(shift):
        return lambda point, tails: counted(point, tails) + shift + np.array([-0.04, 0.04])

    assert queries.event_error(trial(sample, tail_probability=counted)) < 0.015
    assert queries.event_coverage(trial(sample, tail_interval=around(0))) == 1
    assert queries.event_coverage(trial(sample, tail_interval=around(0.1))) == 0


def test_imputation_error_counts_only_hidden_cells_in_their_columns_spreads():
    settings = SETTINGS | {"generator": "random", "width": 3, "missing": 0.2}
    (sample,) = generated.make_dataset(settings).samples
    truth = sample.complete[sample.train]
    off = trial(sample, impute=lambda X: np.where(np.isnan(X), truth + truth.std(axis=0) / 2, X))
    assert queries.imputation_error(off) == pytest.approx(0.5)


def test_the_true_quantile_has_the_normal_laws_loss_and_others_have_more():
    rows = np.random.default_rng(0).normal(0, 3, size=(200_000, 1))
    sample, quantile = split(rows, 100_000), stats.norm.ppf(0.99)

    def loss(limit):
        limits = np.full(100_000, 3 * limit)
        fitted = trial(sample, {"series": True}, value_at_risk=lambda X, level: limits)
        return queries.risk_loss(fitted)[0]

    assert loss(quantile) == pytest.approx(stats.norm.pdf(quantile), rel=0.03)
    assert loss(quantile) < min(loss(quantile - 0.3), loss(quantile + 0.3))


def test_repeats_agree_whatever_their_numbering_and_only_within_a_case():
    rows, halves, peers = np.zeros((40, 2)), np.arange(40) // 20, []
    labellings = {"same": [halves, 1 - halves, halves], "not": [halves, halves, np.arange(40) % 2]}
    for case, repeats in labellings.items():
        for labels in repeats:
            peers.append(trial(split(rows, 30, case), peers=peers, predict=lambda X, y=labels: y))
    assert [clustering.agreement(each) for each in peers] == [1, 1, 1, 0, 0, 0]
