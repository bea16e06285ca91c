"""Fail if a study's first method got worse: `python -m` this module, with two `scores.csv`.

Both hold the same samples, so scores are compared in pairs. That sees a loss far smaller than
the spread between random scenarios, which the comparison of tables would let through.
"""

import sys
from collections.abc import Iterator

import pandas as pd

from copulavb.benchmark.metrics.catalogue import METRICS

# Another CPU's rounding moves a few fits either way. One such fit scores 1 here, and n in the
# same direction about the root of n.
_STANDARD_ERRORS = 2.5


def regressions(committed: pd.DataFrame, rebuilt: pd.DataFrame) -> Iterator[str]:
    """Each loss of the first method, on one data set or on all of them together."""
    method = committed["method"].iloc[0]
    keys = ["dataset", "k", "seed", "metric"]
    own = (scores[scores["method"] == method] for scores in (committed, rebuilt))
    pairs = pd.merge(*own, "left", keys, suffixes=("_before", "_after"))
    for name, rows in pairs[pairs["metric"] != "failed"].groupby("metric"):
        if (metric := METRICS.get(name)) is None or not metric.better:
            continue
        if lost := (rows["value_before"].notna() & rows["value_after"].isna()).sum():
            yield f"{method}: {lost} fits no longer get a score for {name}"
        losses = rows["value_before"] - rows["value_after"]
        losses = losses if metric.better == "high" else -losses
        for dataset, loss in [*losses.groupby(rows["dataset"]), ("all data sets", losses)]:
            if loss.mean() > max(_STANDARD_ERRORS * loss.sem(), 10**-metric.digits):
                yield f"{method}: {name} on {dataset} is worse by {loss.mean():.4f}"


def main(committed: str, rebuilt: str) -> None:
    if found := list(regressions(pd.read_csv(committed), pd.read_csv(rebuilt))):
        sys.exit("\n".join([*found, "If the loss is worth its price, run `make guard`."]))
    print(f"{rebuilt} is no worse than {committed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
