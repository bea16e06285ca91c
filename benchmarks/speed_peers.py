"""Fit times beside the peers', and how they grow with the rows."""

import functools
from itertools import pairwise

import numpy as np
import pandas as pd
import r_peers
import yaml
from cases import Case, random_case
from matplotlib.figure import Figure
from pages import ROOT, table, verdict
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture
from timing import Plan, duration, timed

from copulavb import CopulaVB
from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.study import MODELS

DEFAULT, ARTICLE_2 = "default model", "article 2's model"
ESTIMATORS = {
    DEFAULT: CopulaVB,
    ARTICLE_2: lambda k: CopulaVB(k, marginals="normal", copulas="gaussian"),
    "BGM": lambda k: BayesianGaussianMixture(
        n_components=k,
        n_init=5,
        weight_concentration_prior_type="dirichlet_distribution",
        random_state=0,
    ),
}
# Ours, the peer, rows, scenarios, and the least that the peer's time over ours should be.
RACES = [
    (DEFAULT, "vineclust", 1000, 3, 50),
    (DEFAULT, "mclust", 1000, 20, 2),
    (DEFAULT, "BGM", 1000, 20, 1),
    (DEFAULT, "BGM", 100_000, 3, 10),
    (DEFAULT, "BGM", 1_000_000, 1, 20),
    (ARTICLE_2, "BGM", 1000, 20, 5),
    (ARTICLE_2, "BGM", 100_000, 3, 20),
]
SIZES = (1000, 10_000, 100_000, 1_000_000)
GROWTH_SCENARIOS = 3
# Each line's colour, from Okabe and Ito's palette, and how many of SIZES it is timed at.
LINES = {
    "vineclust": ("#CC79A7", 1),
    "mclust": ("#0072B2", 2),
    "BGM": ("#009E73", 4),
    DEFAULT: ("#D55E00", 4),
    ARTICLE_2: ("#E69F00", 4),
}


@functools.cache
def _fit(method: str, seed: int, rows: int) -> dict[str, float]:
    """One fit's seconds and ARI; NaN if the method is not installed or fails."""
    case = random_case(seed, rows)
    X = case.X
    if method in ESTIMATORS:
        _warm_up(method)
        model, seconds = timed(lambda: ESTIMATORS[method](case.k).fit(X))
        return _outcome(case, model.predict(X), seconds)
    if r_peers.version(method) and (outputs := r_peers.run(method, X, case.k, X[:2])):
        return _outcome(case, outputs["labels"].astype(int), outputs["seconds"][0])
    return {"seconds": np.nan, "ari": np.nan}


@functools.cache
def _warm_up(method: str) -> None:
    ESTIMATORS[method](3).fit(random_case(0).X)


def _outcome(case: Case, labels: np.ndarray, seconds: float) -> dict[str, float]:
    return {"seconds": seconds, "ari": adjusted_rand_score(case.y, labels)}


def _fits(method: str, seeds: range, rows: int) -> pd.DataFrame:
    return pd.DataFrame([_fit(method, seed, rows) for seed in seeds]).dropna()


def peers(plan: Plan) -> str:
    lines = []
    for ours, peer, size, count, target in RACES:
        seeds, rows = plan.seeds(count), plan.rows(size)
        theirs = _fits(peer, seeds, rows)
        line = {"ours": ours, "peer": peer, "rows": f"{rows:,}", "scenarios": len(theirs)}
        if len(theirs):
            own, other = _fits(ours, seeds, rows).loc[theirs.index].mean(), theirs.mean()
            ratio = other.seconds / own.seconds
            line |= {
                "our time (ARI)": _with_ari(own),
                "peer's time (ARI)": _with_ari(other),
                "peer's over ours": f"{ratio:.2f}",
                "target": target,
                "verdict": verdict(ratio >= target),
            }
        lines.append(line)
    return table(lines)


def _with_ari(mean: pd.Series) -> str:
    return f"{duration(mean.seconds)} ({mean.ari:z.3f})"


def scaling(plan: Plan) -> str:
    sizes, seeds = [plan.rows(size) for size in SIZES], plan.seeds(GROWTH_SCENARIOS)
    lines = []
    for method in (DEFAULT, ARTICLE_2):
        means = {rows: _fits(method, seeds, rows).mean() for rows in sizes}
        growth = max(large.seconds / small.seconds for small, large in pairwise(means.values()))
        lines.append(
            {"time (ARI)": method}
            | {f"{rows:,} rows": _with_ari(mean) for rows, mean in means.items()}
            | {"largest step": f"{growth:.1f}", "at most 10": verdict(growth <= 10)}
        )
    _plot(sizes, seeds[0]).savefig(plan.folder / "speed.png", dpi=130)
    return f"Means over {len(seeds)} scenarios; the plot shows the first.\n\n{table(lines)}"


def _plot(sizes: list[int], seed: int) -> Figure:
    figure = Figure(figsize=(7, 4), layout="constrained")
    ax = figure.subplots()
    for method, (colour, count) in LINES.items():
        seconds = [_fit(method, seed, rows)["seconds"] for rows in sizes[:count]]
        if np.isfinite(seconds).any():
            style = "o-" if method in (DEFAULT, ARTICLE_2) else "s--"
            ax.loglog(sizes[:count], seconds, style, color=colour, label=method)
    title = f"Fit time on one thread, {random_case(seed).k} clusters"
    ax.set(xlabel="rows", ylabel="seconds", title=title)
    ax.set_xticks(sizes, [f"{rows:,}" for rows in sizes])
    ax.set_xticks([], minor=True)
    ax.yaxis.set_major_formatter("{x:g}")
    ax.grid(alpha=0.3)
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def methods(plan: Plan) -> str:
    """The workflow's methods, as config.yaml defines them."""
    config = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    lines = []
    for name in config["methods"]:
        definition = config["method_definitions"][name]
        function = load_function(MODELS[definition["model"]])
        fit = functools.partial(function, seed=0, **definition.get("options", {}))
        fit(random_case(0, 100).X, 2)
        line = {"time (ARI)": f"`{name}`"}
        for size, count in ((1000, 10), (100_000, 1)):
            outcomes = []
            for seed in plan.seeds(count):
                case = random_case(seed, plan.rows(size))
                model, seconds = timed(functools.partial(fit, case.X, case.k))
                outcomes.append(_outcome(case, model.predict(case.X), seconds))
            scenarios = f"mean of {len(outcomes)}" if len(outcomes) > 1 else "1 scenario"
            line[f"{case.rows:,} rows, {scenarios}"] = _with_ari(pd.DataFrame(outcomes).mean())
        lines.append(line)
    return table(lines)
