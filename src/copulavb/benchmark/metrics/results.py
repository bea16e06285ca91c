"""A study's scores, as means with intervals and as paired differences."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from copulavb.benchmark.jobs.handover import load
from copulavb.benchmark.metrics.catalogue import Metric, with_extras
from copulavb.benchmark.metrics.scoring import Scored
from copulavb.benchmark.study import Study

_UPPER = 0.975  # of a 95% interval


@dataclass(frozen=True)
class Series:
    """One quantity at each seed, and on real data the bootstrap replicates of its mean."""

    values: np.ndarray  # NaN where the fit failed or the metric is undefined
    replicates: np.ndarray | None = None
    pairwise: bool = False
    problem: str = ""  # why there is no mean
    range: tuple[float, float] = (-np.inf, np.inf)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def margin(self) -> float:
        """Half the 95% interval: Student's over seeds, or the bootstrap's where that is wider."""
        margins, count = [], len(self.values)
        if count > 1:
            error = self.values.std(ddof=1) / np.sqrt(count) * (2 if self.pairwise else 1)
            margins.append(special.stdtrit(count - 1, _UPPER) * error)
        if self.replicates is not None and np.isfinite(self.replicates).sum() > 1:
            margins.append(special.ndtri(_UPPER) * np.nanstd(self.replicates, ddof=1))
        return float(max(margins, default=np.nan))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval, cut to the range. An estimated KL can fall just outside its own."""
        least, most = min(self.range[0], self.mean), max(self.range[1], self.mean)
        return max(self.mean - self.margin, least), min(self.mean + self.margin, most)


def paired(
    function: Callable[..., np.ndarray], a: Series | None, b: Series | None
) -> Series | None:
    """`function(a, b)`, seed by seed and replicate by replicate."""
    if a is None or b is None:
        return None
    both = a.replicates is not None and b.replicates is not None
    with np.errstate(divide="ignore", invalid="ignore"):
        values = function(a.values, b.values)
        replicates = function(a.replicates, b.replicates) if both else None
    return Series(values, replicates, a.pairwise, a.problem or b.problem or _undefined(values))


class Results:
    def __init__(
        self, study: Study, scored: Mapping[str, Scored], metrics: Mapping[str, Metric]
    ) -> None:
        self.study, self.scored, self.metrics = study, scored, metrics
        self.scores = _stacked({name: each.scores for name, each in scored.items()})
        self.fits = _stacked({name: each.fits for name, each in scored.items()})
        reference = self.scores[self.scores["reference"]].set_index("seed")
        self._values = dict(iter(reference.groupby(["dataset", "method", "metric"])["value"]))

    def series(self, dataset: str, method: str, metric: str) -> Series | None:
        """A metric at the data set's own K, or None where it does not apply."""
        values = self._values.get((dataset, method, metric))
        failed = self._values.get((dataset, method, "failed"))
        if failed is None and values is None:
            return None
        seeds = self.scored[dataset].fits["seed"].unique()
        if failed is not None:
            if values is None and len(failed) < len(seeds):
                return None
            problem = f"failed ({len(failed)} of {len(seeds)})"
            return Series(np.full(len(seeds), np.nan), problem=problem)
        assert values is not None
        values = values.reindex(np.sort(seeds)).to_numpy()
        replicates = self.scored[dataset].replicates.get((method, metric))
        entry = self.metrics[metric]
        return Series(values, replicates, entry.pairwise, _undefined(values), entry.range)

    def lead(self, dataset: str, method: str, rival: str, metric: str) -> Series | None:
        """How far `method` is ahead of `rival`, whichever way the metric improves."""
        sign = -1 if self.metrics[metric].better == "low" else 1
        pair = (self.series(dataset, name, metric) for name in (method, rival))
        return paired(lambda own, other: sign * (own - other), *pair)

    def best(self, dataset: str, methods: Iterable[str], metric: str) -> str | None:
        """The one of `methods` with the best mean, among those that have one."""
        sign = -1 if self.metrics[metric].better == "low" else 1
        series = {method: self.series(dataset, method, metric) for method in methods}
        means = {
            name: sign * each.mean for name, each in series.items() if each and not each.problem
        }
        return max(means, key=means.__getitem__, default=None)

    def applies(self, dataset: str, metric: str) -> bool:
        return any((dataset, method, metric) in self._values for method in self.study.methods)

    def write_scores(self, path: str) -> None:
        columns = ["dataset", "method", "k", "seed", "metric", "value"]
        columns += ["case"] * self.scores["case"].ne("").any().item()
        self.scores[columns].to_csv(path, index=False, float_format="%.7g", lineterminator="\n")


def clear_sign(difference: Series | None, digits: int) -> int:
    """+1 or -1 where the interval excludes zero and the difference shows in print; else 0."""
    if difference is None or difference.problem:
        return 0
    clear = abs(difference.mean) > difference.margin and round(difference.mean, digits)
    return int(np.sign(difference.mean)) if clear else 0


def _undefined(values: np.ndarray) -> str:
    count = np.count_nonzero(~np.isfinite(values))
    return f"undefined ({count} of {len(values)})" if count else ""


def _stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["dataset", None]).reset_index(0).reset_index(drop=True)


def load_results(study: Study, files: Iterable[str]) -> Results:
    """From the score jobs' files, which each hold a batch of data sets."""
    scored = {name: each for file in files for name, each in load(file).items()}
    return Results(
        study, {name: scored[name] for name in study.datasets}, with_extras(study.metrics)
    )
