"""A fit's other costs: choosing K, memory, a rare cluster, threads and the first call."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product

import numpy as np
from cases import Case, random_case
from pages import table, verdict
from sklearn.metrics import adjusted_rand_score
from timing import Plan, duration, timed

from copulavb import CopulaVB
from copulavb.benchmark.methods.cvb import peak_megabytes

RARE_SHARE = 0.005
FIRST_CALL = """
import time
start = time.perf_counter()
import numpy as np
from copulavb import CopulaVB
imported = time.perf_counter()
X = np.random.default_rng(0).gamma(2, size=(1000, 2))
CopulaVB(2).fit(X).score_samples(X)
print(imported - start, time.perf_counter() - imported)
"""


def costs(plan: Plan) -> str:
    CopulaVB().fit(random_case(0).X)  # loads the compiled code
    large = random_case(plan.seed, plan.rows(1_000_000))
    lines = [
        _choosing_k([random_case(seed) for seed in plan.seeds(20)]),
        _choosing_k([random_case(seed, plan.rows(100_000)) for seed in plan.seeds(3)]),
        _memory(large),
        _rare_cluster(large),
        _threads([random_case(seed, large.rows) for seed in plan.seeds(3)]),
    ]
    keys = ("measure", "measured", "target")
    return table(
        [dict(zip(keys, line, strict=True)) | {"verdict": verdict(met)} for *line, met in lines]
    )


def _choosing_k(cases: list[Case]) -> tuple[str, str, str, bool]:
    def mean_fit(ks: list) -> np.ndarray:
        outcomes = []
        for case, k in zip(cases, ks, strict=True):
            model, seconds = timed(partial(CopulaVB(k).fit, case.X))
            outcomes.append((seconds, adjusted_rand_score(case.y, model.predict(case.X))))
        return np.mean(outcomes, axis=0)

    given, chosen = mean_fit([case.k for case in cases]), mean_fit(["auto"] * len(cases))
    ratio = chosen[0] / given[0]
    return (
        f'"auto" over the true K, {cases[0].rows:,} rows, {len(cases)} scenarios',
        f"{ratio:.2f} (ARI {chosen[1]:.3f} against {given[1]:.3f})",
        "3 or less",
        ratio <= 3,
    )


def _memory(case: Case) -> tuple[str, str, str, bool]:
    peak = peak_megabytes(case.X, case.k)
    label = f"peak allocation of a fit, {case.rows:,} rows"
    return label, f"{peak:.0f} MB", "200 MB or less", peak <= 200


def _rare_cluster(case: Case) -> tuple[str, str, str, bool]:
    """The cluster lies 3 sd out in both columns, in the emptiest corner, with a spread of 0.1."""
    X, spread = case.X.copy(), case.X.std(axis=0)
    corners = X.mean(axis=0) + 3 * spread * np.array(list(product((-1, 1), repeat=2)))
    centre = corners[case.scenario.log_density(corners).argmin()]
    rare = np.arange(case.rows) < RARE_SHARE * case.rows
    X[rare] = np.random.default_rng(0).normal(centre, 0.1 * spread, (rare.sum(), 2))
    model, seconds = timed(partial(CopulaVB().fit, X))
    labels = model.predict(X)
    found = labels == np.bincount(labels[rare]).argmax()
    jaccard = (found & rare).sum() / (found | rare).sum()
    return (
        f'a cluster of {RARE_SHARE:.1%} of {case.rows:,} rows, under "auto"',
        f"Jaccard index {jaccard:.3f}, K = {model.n_components_} (truly {case.k + 1}), "
        f"in {duration(seconds)}",
        "found (over 0.8)",
        jaccard > 0.8,
    )


def _threads(cases: list[Case]) -> tuple[str, str, str, bool]:
    gains, same = [], True
    for case in cases:
        takes = [timed(partial(CopulaVB(case.k, n_jobs=n).fit, case.X)) for n in (1, 2) * 3]
        models, seconds = zip(*takes, strict=True)
        same &= np.array_equal(*(model.score_samples(case.X) for model in models[:2]))
        gains.append(min(seconds[::2]) / min(seconds[1::2]))
    each = ", ".join(f"{gain:.2f}" for gain in gains)
    return (
        f"gain from `n_jobs=2`, {cases[0].rows:,} rows, by scenario",
        f"{each}; {'identical' if same else 'different'} results",
        "a mean of 1.6 or more, identical",
        same and np.mean(gains) >= 1.6,
    )


def first_call(_: Plan) -> str:
    lines = []
    with tempfile.TemporaryDirectory() as cache:
        for label in ("the first after installing", "any later one"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            printed = subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment)
            loading, fitting = (duration(float(word)) for word in printed.split())
            lines.append({"process": label, "import": loading, "first fit, 1,000 rows": fitting})
    return table(lines)
