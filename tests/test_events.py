"""Probabilities of events and their intervals, against quadrature, simulation and closed forms."""

import numpy as np
import pytest
from known import (
    INDEPENDENT,
    Known,
    bicop,
    chain,
    chain_probability,
    known,
    mixture,
    random_chain,
    scattered,
    simulate,
)
from scipy import integrate, stats

from copulavb.families.copulas import ORIENTED
from copulavb.model.column import Column
from copulavb.model.grid import Grid
from copulavb.model.scale import Scale

NORMAL = stats.norm
COUNTS = Column(Scale(centre=1.0, spread=2.0), Grid(1.0), (0.0, 5.0), coarse=True)
PAIR = chain([[("clayton", False, 0.6)]])


def holds(X, ranges, how="all"):
    inside = [
        (X[:, j] > (-np.inf if low is None else low))
        & (X[:, j] < (np.inf if high is None else high))
        for j, (low, high) in ranges.items()
    ]
    return getattr(np, how)(inside, axis=0)


def assert_counted(answer, hits):
    assert answer == pytest.approx(hits.mean(), abs=4 * stats.sem(hits) + 1e-12)


@pytest.mark.parametrize("copula", ORIENTED, ids=str)
@pytest.mark.parametrize("dependence", [-0.4, 1.5])
def test_every_copula_integrates_pyvinecopulibs_conditional(copula, dependence):
    cluster = chain([[(*copula, dependence)]])
    corners = np.array([[-4.5, -4.5], [-2, -2], [-1, -3], [-4, 1], [2, 2]])
    z = np.linspace(-6.3, corners[:, 0], 2001, axis=1)
    pairs = NORMAL.cdf(np.stack(np.broadcast_arrays(z, corners[:, 1:]), axis=-1))
    below = bicop(cluster.vine.copulas[0]).hfunc1(pairs.reshape(-1, 2)).reshape(z.shape)
    truth = integrate.simpson(below * NORMAL.pdf(z), x=z)
    ours = known(cluster).probability({0: (None, corners[:, 0]), 1: (None, corners[:, 1])})
    np.testing.assert_allclose(ours, truth, rtol=0.002, atol=3e-10)


@pytest.mark.parametrize("width", [2, 5, 20])
def test_events_agree_with_simulation_from_known_vines(width):
    clusters = random_chain(width, 1), random_chain(width, 2, centre=0.7, scale=0.6)
    model, last = known(*clusters), width - 1
    X = np.vstack([simulate(cluster, 15_000, k) for k, cluster in enumerate(clusters)])
    some = {0: (None, -0.5), last: (0.0, 1.2), width // 2: (0.3, None)}
    for event, how, given in [
        (some, "all", {}),
        (some, "any", {}),
        (dict.fromkeys(range(width), (-1.5, None)), "all", {}),
        (dict.fromkeys(range(width), (1.5, None)), "any", {0: (None, 0.0)}),
        ({0: (None, -1.0)}, "all", {last: (None, -0.8), 0: (-2.0, 2.0)}),
    ]:
        rows = X[holds(X, given)] if given else X
        assert_counted(model.probability(event, given, how), holds(rows, event, how))


TAILED = [("student", False, 0.5), ("clayton", False, 1.0), ("gumbel", True, 0.8)]


@pytest.mark.parametrize(
    ("tree", "event"),
    [
        (TAILED, {0: (None, -4.4), 3: (None, -4.4)}),
        (TAILED, {0: (3.6, None), 3: (None, -4.0)}),
        (TAILED, dict.fromkeys(range(4), (3.2, None))),
        ([("frank", False, 0.9)] * 4, {0: (None, -3.2), 4: (None, -3.2)}),
        ([("gaussian", False, -0.9)] * 3, {0: (None, -1.6), 3: (None, -1.6)}),
        ([("clayton", False, 0.9)] * 19, {0: (None, -4.4), 9: (None, -4.0), 19: (None, -4.0)}),
        ([("gumbel", False, 0.5)] * 19, dict.fromkeys(range(20), (None, -0.8))),
    ],
)
def test_one_in_a_million_is_right_within_two_percent(tree, event):
    cluster = chain([tree])
    truth = chain_probability(cluster, event)
    assert 1e-7 < truth < 3e-5
    for copies in (1, 32):
        assert Known([mixture(cluster)] * copies).probability(event) == pytest.approx(
            truth, rel=0.02
        )


def test_a_near_certainty_keeps_its_complement():
    model = known(chain([[INDEPENDENT] * 2]))
    rest = 1 - model.probability(dict.fromkeys(range(3), (-5, 5)))
    assert rest == pytest.approx(6 * NORMAL.cdf(-5), rel=1e-4)


def test_given_values_match_a_normal_distribution():
    cluster = chain([[("gaussian", False, 0.6)] * 4, [("gaussian", False, -0.3)] * 3])
    covariance = np.cov(simulate(cluster, 100_000).T)
    slope = covariance[np.ix_([0, 3], [1, 4])] @ np.linalg.inv(covariance[np.ix_([1, 4], [1, 4])])
    left = covariance[np.ix_([0, 3], [0, 3])] - slope @ covariance[np.ix_([1, 4], [0, 3])]
    truth = stats.multivariate_normal(slope @ [1.0, -1.5], left).cdf([0.5, -1.0])
    ours = known(cluster).probability({0: (None, 0.5), 3: (None, -1.0)}, {1: 1.0, 4: -1.5})
    assert ours == pytest.approx(truth, rel=0.03)


@pytest.mark.parametrize(
    ("event", "given"),
    [
        ({1: (0, None)}, {0: (0, None)}),
        ({1: (None, 2)}, {0: (1.2, 3.9)}),
        ({1: (1, 3)}, {0: (4, None)}),
        ({1: (4.5, 99)}, {0: (-3, 0.5)}),
        ({1: (5, None)}, {0: (None, 1)}),
        ({1: (2, 3)}, {0: (None, 9)}),
    ],
)
def test_ranges_are_strict_on_recorded_values(event, given):
    X = np.rint(1 + 2 * simulate(PAIR, 60_000)).clip(0, 5)
    ours = known(PAIR, columns=[COUNTS] * 2).probability(event, given)
    assert_counted(ours, holds(X[holds(X, given)], event))


def test_a_given_value_is_its_whole_cell():
    model = known(PAIR, columns=[COUNTS] * 2)
    assert model.probability({1: (None, 1)}, {0: 0}) == model.probability(
        {1: (None, 1)}, {0: (None, 1)}
    )


def test_a_given_value_settles_its_own_range():
    answers = known(PAIR).probability({0: (1, 3)}, {0: np.array([0, 1, 2, 3, 4])})
    assert answers.tolist() == [0, 0, 1, 0, 0]


def test_tails_are_the_two_column_event():
    model = Known(scattered(PAIR), names=["a", "b"])
    event, given = {"b": (None, -1.0)}, {"a": (0.5, None)}
    assert model.tail_probability((0.5, -1), ("upper", "lower")) == model.probability(event, given)
    assert model.tail_interval((0.5, -1), ("upper", "lower")) == model.probability_interval(
        event, given
    )
    answers = model.tail_probability([(-1, b) for b in np.linspace(-5, 5, 200)])
    assert answers.shape == (200,)
    assert (np.diff(answers) > 0).all()


def test_intervals_cover_at_their_level():
    """The truth is one more draw from the posterior, whose spread the draws must convey."""
    event, covered = {0: (None, -2.5), 1: (None, -2.0)}, 0
    truths = [Known([each]).probability(event) for each in scattered(PAIR, count=200, seed=99)]
    for seed in range(30):
        low, high = Known(scattered(PAIR, seed=seed)).probability_interval(event)
        covered += np.mean([low < truth < high for truth in truths]) / 30
    assert 0.86 < covered < 0.94


def test_numerical_error_does_not_widen_a_narrow_interval():
    cluster, event = random_chain(5, 3), {0: (None, -2.0), 4: (None, -1.0)}
    ends = [
        Known(scattered(cluster, spread=spread)).probability_interval(event)
        for spread in (0.02, 0.002)
    ]
    wide, narrow = np.diff(np.log(ends)).ravel()
    assert narrow == pytest.approx(wide / 10, rel=0.15)


def test_what_cannot_or_must_happen_has_no_doubt():
    model = Known(scattered(PAIR), [COUNTS] * 2)
    assert model.probability_interval({0: (None, 0)}) == (0, 0)
    assert model.probability_interval({0: (-1, None)}) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"event": {"c": (0, 1)}}, "no column 'c'.*'a', 'b'"),
        ({"event": {"a": (0, 1), 0: (0, 2)}}, "column 'a' twice"),
        ({"event": {"a": 3}}, r"must be \(low, high\)"),
        ({"event": {"a": (2, 1)}}, "low must be below high"),
        ({"event": {"a": (np.nan, 1)}}, "NaN"),
        ({"event": {"a": ("x", 1)}}, "must be numbers"),
        ({"event": {}}, "empty"),
        ({"event": [1, 2]}, "mapping"),
        ({"event": {"a": (0, 2)}, "how": "or"}, "'all' or 'any'"),
        ({"event": {"a": (0, 2)}, "given": {"b": (None, 0)}}, "cannot happen"),
        ({"event": {"a": (0, 2)}, "given": {"b": np.inf}}, "finite"),
        ({"event": {"a": (0, 2)}, "level": 90}, "level must be"),
    ],
)
def test_a_bad_question_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        known(PAIR, columns=[COUNTS] * 2, names=["a", "b"]).probability_interval(**arguments)
