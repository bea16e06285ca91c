"""Fit times: beside the peers', against size, and with K chosen or with threads."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from copulavb.benchmark.methods.cvb import cvb, peak_megabytes
from copulavb.benchmark.tables.table import Cell, Table, texts
from copulavb.benchmark.timing.bench import Bench, Case, duration, timed, verdict

RARE_SHARE = 0.001


class Race(NamedTuple):
    case: Case
    scenarios: int
    peer: str
    target: float | None = None  # the least that the peer's time over ours should be
    headline: bool = False


RACES = [
    Race(Case(1000), 10, "bgm", 1, headline=True),
    Race(Case(1000), 10, "bgm-default"),
    Race(Case(100_000), 3, "bgm", 15, headline=True),
    Race(Case(100_000), 3, "bgm-default"),
    Race(Case(100_000, 10), 1, "bgm", 5, headline=True),
    Race(Case(100_000, 10), 1, "bgm-default"),
    Race(Case(1000), 10, "mclust", 10),
    Race(Case(1000, 5), 3, "mclust", 2),
    Race(Case(1000, 10), 3, "mclust", 2, headline=True),
    Race(Case(1000, 20), 3, "mclust", 2),
    Race(Case(5000, 2, "regimes"), 3, "hmmlearn", 1, headline=True),
    Race(Case(100_000, 2, "regimes"), 1, "hmmlearn", 2),
]
SLOW_RACES = [Race(Case(1000, 5), 1, "vineclust", 200)]
_RACE_HEADER = [
    "rows x columns", "peer", "scenarios", "our time (ARI)", "its time (ARI)", "its over ours",
    "target", "verdict",
]  # fmt: skip
_RACE_CAPTION = "Mean wall time on one thread, with K given."


def peers(bench: Bench) -> list[Table]:
    rows = [_race(bench, race) for race in RACES]
    brief = [row[:2] + row[3:6] for row, race in zip(rows, RACES, strict=True) if race.headline]
    brief_header = _RACE_HEADER[:2] + _RACE_HEADER[3:6]
    return [
        Table("peers", "Fit times beside the peers'", _RACE_CAPTION, _RACE_HEADER, 2, rows),
        Table("peers-brief", "Fit times", _RACE_CAPTION, brief_header, 2, brief),
    ]


def vineclust(bench: Bench) -> list[Table]:
    rows = [_race(bench, race) for race in SLOW_RACES]
    return [Table("vineclust", "Beside vineclust", _RACE_CAPTION, _RACE_HEADER, 2, rows)]


def _race(bench: Bench, race: Race) -> list[Cell]:
    cases, keys = race.case.seeds(race.scenarios), texts(race.case, race.peer, race.scenarios)
    own = bench.mean("cvb-regimes" if race.case.generator == "regimes" else "cvb", cases)
    try:
        theirs = bench.mean(race.peer, cases)
    except (ImportError, RuntimeError) as error:
        problem = "not installed" if isinstance(error, ImportError) else "failed"
        return keys + texts(own, problem, "", race.target or "", "")
    ratio = theirs.seconds / own.seconds
    judged = [*texts(race.target), verdict(ratio >= race.target)] if race.target else texts("", "")
    return keys + texts(own, theirs, f"{float(f'{ratio:.3g}'):g}") + judged


def scaling(bench: Bench) -> list[Table]:
    ladders = {
        10: [Case(10**power) for power in range(3, 7)],
        4: [Case(1000, width) for width in (5, 10, 20, 40)],
    }
    rows = []
    for limit, cases in ladders.items():
        rows.append(texts(cases[0], _clusters(bench, cases[0]), bench.mean("cvb", cases[:1])))
        rows[-1] += texts("", "", "")
        for small, large in pairwise(cases):
            before, after = (bench.mean("cvb", [case]) for case in (small, large))
            growth = after.seconds / before.seconds
            figures = _clusters(bench, large), after, f"{growth:.1f}", f"{limit} or less"
            rows.append([*texts(large, *figures), verdict(growth <= limit)])
    header = ["rows x columns", "K", "time (ARI)", "over the row above", "target", "verdict"]
    return [Table("scaling", "Time against size", "One scenario a row.", header, 1, rows)]


def _clusters(bench: Bench, case: Case) -> int:
    return bench.draw(case).scenario.n_clusters


def costs(bench: Bench) -> list[Table]:
    lines = [
        _choosing_k(bench, Case(1000), 10),
        _choosing_k(bench, Case(1000, 10), 3),
        _choosing_k(bench, Case(100_000), 3),
        _wide(bench, Case(5000, 50)),
        _rare_cluster(bench, Case(1_000_000)),
        _memory(bench, Case(1_000_000, 10)),
        _threads(bench, Case(100_000, 10)),
    ]
    rows = [[*texts(*words), verdict(met)] for *words, met in lines]
    header = ["measure", "measured", "target", "verdict"]
    return [Table("costs", "Choosing K, width, memory and threads", "", header, 1, rows)]


Line = tuple[str, str, str, bool]


def _choosing_k(bench: Bench, case: Case, count: int) -> Line:
    given, chosen = (bench.mean("cvb", case.seeds(count), choose) for choose in (False, True))
    ratio = chosen.seconds / given.seconds
    measured = f"{ratio:.2f} (ARI {chosen.ari:.2f} against {given.ari:.2f})"
    return f'"auto" over the true K, {case}, {count} scenarios', measured, "3 or less", ratio <= 3


def _wide(bench: Bench, case: Case) -> Line:
    outcome = bench.mean("cvb", [case])
    return f"time (ARI) of a fit, {case}", str(outcome), "under 60 s", outcome.seconds < 60


def _memory(bench: Bench, case: Case) -> Line:
    X, _, scenario = bench.draw(case)
    peak = peak_megabytes(X, scenario.n_clusters)
    return f"peak allocation of a fit, {case}", f"{peak:.0f} MB", "500 MB or less", peak <= 500


def _rare_cluster(bench: Bench, case: Case) -> Line:
    """The cluster lies 3 sd out in both columns, in the emptiest corner, with a spread of 0.1."""
    X, _, scenario = bench.draw(case)
    X, spread = X.copy(), X.std(axis=0)
    corners = X.mean(axis=0) + 3 * spread * np.array(list(product((-1, 1), repeat=2)))
    centre = corners[scenario.log_density(corners).argmin()]
    rare = np.arange(len(X)) < RARE_SHARE * len(X)
    X[rare] = np.random.default_rng(0).normal(centre, 0.1 * spread, (rare.sum(), 2))
    model, seconds = timed(lambda: cvb(X, None, 0))
    labels = model.predict(X)
    found = labels == np.bincount(labels[rare]).argmax()
    jaccard = (found & rare).sum() / (found | rare).sum()
    return (
        f'a cluster of {RARE_SHARE:.1%} of {case}, under "auto"',
        f"Jaccard index {jaccard:.2f}, K = {model.n_components_} "
        f"(truly {scenario.n_clusters + 1}), in {duration(seconds)}",
        "over 0.8",
        jaccard > 0.8,
    )


def _threads(bench: Bench, case: Case) -> Line:
    takes = [bench.fit("cvb", case, n_jobs=n) for n in (1, 2) * (1 if bench.trial else 5)]
    models, seconds = zip(*takes, strict=True)
    same = np.array_equal(*(model.score_samples(bench.draw(case).X) for model in models[:2]))
    gain = np.median(np.divide(seconds[::2], seconds[1::2]))
    return (
        f"gain from two threads, {case}, median of five takes",
        f"{gain:.2f}, with {'identical' if same else 'different'} results",
        "1.6 or more, identical",
        bool(same and gain >= 1.6),
    )
