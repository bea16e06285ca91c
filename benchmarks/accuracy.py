"""Measure CVB's accuracy beside its peers, and write the figures into docs/accuracy.md."""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import accuracy_scores as scoring
import pandas as pd
from accuracy_tables import blocks
from answers import installed_peers
from cases import gaussian_case, random_case
from pages import DOCS, ROOT, setting, write_block
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from copulavb.benchmark.data.real_pairs import DENSITY, LABELLED, load_pairs

FIRST_SEED = 1000  # lower seeds are for development
RANDOM_CASES, GAUSSIAN_CASES, VINECLUST_CASES = 60, 40, 10
SCORES = ROOT / "benchmarks" / "accuracy.csv"


@dataclass(frozen=True)
class Task:
    suite: str
    name: str
    score: Callable[[str, Any], scoring.Scores]
    case: Any
    part: str | None = None
    with_vineclust: bool = False


def tasks(development: int | None) -> Iterator[Task]:
    first = 0 if development else FIRST_SEED
    for seed in range(first, first + RANDOM_CASES)[:development]:
        name, case = f"random, seed {seed}", random_case(seed)
        in_subset = seed < first + VINECLUST_CASES
        yield Task("given", name, scoring.with_k_given, case, with_vineclust=in_subset)
        yield Task("chosen", name, scoring.with_k_chosen, case)
    for seed in range(first, first + GAUSSIAN_CASES)[:development]:
        yield Task("gaussian", f"Gaussian, seed {seed}", scoring.with_k_given, gaussian_case(seed))
    for suite, score, declared in (
        ("density", scoring.held_out_density, DENSITY),
        ("labelled", scoring.recovered_labels, LABELLED),
    ):
        pairs = load_pairs(declared)
        if development:
            pairs = [pair for pair in pairs if pair.part == "development"][:development]
        yield from (Task(suite, pair.name, score, pair, pair.part) for pair in pairs)


def measure(methods: list[str], development: int | None) -> pd.DataFrame:
    rows = []
    for task in tqdm(list(tasks(development)), unit="case", disable=None):
        for method in methods:
            if method != "vineclust" or task.with_vineclust:
                scores = task.score(method, task.case)
                key = {"suite": task.suite, "case": task.name, "part": task.part, "method": method}
                rows.append(key | {"failed": scores is None} | (scores or {}))
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--development",
        type=int,
        metavar="N",
        help="only print, for at most N cases of each kind, from low seeds and development pairs",
    )
    parser.add_argument("--peers-only", action="store_true", help="just fill the peers' cache")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", category=UserWarning)  # the scores say what came of them
    methods = installed_peers() + ([] if arguments.peers_only else ["CVB"])
    with threadpool_limits(1):
        scores = measure(methods, arguments.development)
    if arguments.peers_only:
        return
    if not arguments.development:
        scores.to_csv(SCORES, index=False, float_format="%.5f")
    for name, text in {"setting": setting(), **blocks(scores)}.items():
        print(text, end="\n\n")
        if not arguments.development:
            write_block(DOCS / "accuracy.md", name, text)


if __name__ == "__main__":
    main()
