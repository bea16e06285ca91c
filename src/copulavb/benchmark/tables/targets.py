"""A study's targets: each is one statistic over many cases, beside the other methods'."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from copulavb.benchmark.metrics.results import Results
from copulavb.benchmark.study import Settings
from copulavb.benchmark.tables.table import MET, MISSED, Cell, Table, texts

_REPLICATES = 2000
_WORST = 3

# Of a method's scores, its rival's, and its leads over the rival. Cases are on the last axis.
STATISTICS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "mean": lambda own, rival, lead: own.mean(axis=-1),
    "ratio": lambda own, rival, lead: own.mean(axis=-1) / rival.mean(axis=-1),
    "lead": lambda own, rival, lead: lead.mean(axis=-1),
    "median_lead": lambda own, rival, lead: np.median(lead, axis=-1),
    "wins": lambda own, rival, lead: (lead > 0).mean(axis=-1),
    "worst_loss": lambda own, rival, lead: np.maximum(-lead.min(axis=-1), 0),
}


@dataclass
class Target:
    """One row of a config's `targets`."""

    results: Results
    row: Settings

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By case and method: the mean over the case's folds, or NaN if one of them failed."""
        scores = self.results.scores
        own = scores[
            scores["reference"]
            & scores["dataset"].isin(self.row["dataset"])
            & scores["metric"].isin([self.row["metric"], "failed"])
            & (scores["part"] == self.row.get("part", scores["part"]))
        ]
        cases = own["case"].where(own["case"] != "", "seed " + own["seed"].astype(str))
        values = own["value"].where(own["metric"] != "failed")
        means = values.groupby([own["dataset"], cases, own["method"]]).agg(
            pd.Series.mean, skipna=False
        )
        return means.unstack()

    @property
    def statistic(self) -> str:
        return self.row.get("statistic", "mean")

    @property
    def sign(self) -> int:
        return -1 if self.results.metrics[self.row["metric"]].better == "low" else 1

    @cached_property
    def rival(self) -> str | None:
        """The best of the row's rivals, on average."""
        means = self.sign * self.scores.reindex(columns=self.row["rival"]).mean().dropna()
        return means.idxmax() if len(means) else None

    def paired(self, method: str) -> pd.DataFrame:
        """The method's score, the rival's and the lead, on the cases that both fitted."""
        rival = self.rival if self.row["rival"] else method
        own, other = (self.scores.get(name, np.nan) for name in (method, rival))
        both = pd.DataFrame({"own": own, "rival": other}, self.scores.index).dropna()
        return both.assign(lead=self.sign * (both["own"] - both["rival"]))

    def cell(self, method: str, with_interval: bool = False) -> Cell:
        """A figure that rests on only some of the cases says so."""
        columns, cases = self.paired(method).to_numpy().T, len(self.scores)
        if not (count := columns.shape[1]):
            return Cell("failed" if method in self.scores else "")
        digits, compute = self.row.get("digits", 3), STATISTICS[self.statistic]
        cell = Cell(value=round(float(compute(*columns)), digits + 3), digits=digits)
        if count < cases:
            cell = replace(cell, reported=f"on {count} of {cases}")
        elif self.statistic == "wins":
            cell = replace(cell, reported=f"{(columns[2] > 0).sum()} of {cases}")
        if with_interval and count > 1 and self.statistic != "worst_loss":
            picks = np.random.default_rng(0).integers(count, size=(_REPLICATES, count))
            ends = np.quantile(compute(*columns[:, picks]), [0.025, 0.975])
            low, high = ends.round(digits + 3).tolist()
            cell = replace(cell, margin=round((high - low) / 2, digits + 3), ends=[low, high])
        return cell

    def judged(self, own: Cell) -> list[Cell]:
        """The target in words, and the verdict. A failed fit misses any target."""
        least, most = self.row.get("at_least"), self.row.get("at_most")
        if least is None and most is None:
            return [Cell(), Cell()]
        words = f"{least} to {most}"
        if least is None or most is None:
            words = f"{least} or more" if most is None else f"{most} or less"
        fits = self.results.fits
        mine = fits["dataset"].isin(self.row["dataset"]) & (fits["method"] == self.row["method"])
        met = (
            own.value is not None
            and fits["error"][mine].isna().all()
            and (least is None or own.value >= least)
            and (most is None or own.value <= most)
        )
        return [Cell(words), Cell(verdict=MET if met else MISSED)]


def target_table(results: Results, name: str) -> Table:
    settings = results.study.targets[name]
    targets = [Target(results, row) for row in settings["rows"]]
    judged = list(dict.fromkeys(target.row["method"] for target in targets))

    def beside(target: Target, method: str) -> Cell:
        left_out = target.row["method"], target.statistic != "mean" and target.rival
        return Cell() if method in left_out else target.cell(method)

    others = {m: [beside(target, m) for target in targets] for m in results.study.methods}
    others = {m: cells for m, cells in others.items() if any(cell.shown for cell in cells)}
    rows = []
    for place, target in enumerate(targets):
        own = target.cell(target.row["method"], with_interval=True)
        rows.append(
            [
                *texts(target.row["label"], len(target.scores)),
                own,
                *target.judged(own),
                *(cells[place] for cells in others.values()),
            ]
        )
    header = ["measure", "cases", " or ".join(judged), "target", "verdict", *others]
    caption = f"{settings.get('caption', '')} Square brackets hold a 95% interval over cases."
    return Table(f"target-{name}", settings["title"], caption.strip(), header, 2, rows)


def losses_table(results: Results) -> Table:
    """The worst cases of each comparison that a target makes with another method."""
    rows, seen = [], set()
    for row in (row for table in results.study.targets.values() for row in table["rows"]):
        target, metric = Target(results, row), results.metrics[row["metric"]]
        if target.rival not in results.study.methods:
            continue
        for (dataset,), cases in target.paired(row["method"]).groupby(["dataset"]):
            if (about := (dataset, metric.label, row["method"], target.rival)) in seen:
                continue
            seen.add(about)
            behind = cases[cases["lead"].round(metric.digits) < 0]
            for (_, case), scores in behind.nsmallest(_WORST, "lead").iterrows():
                figures = [
                    Cell(value=round(scores[who], metric.digits), digits=metric.digits)
                    for who in ("own", "rival")
                ]
                rows.append(texts(*about, f"{len(behind)} of {len(cases)}", case) + figures)
    header = ["data", "metric", "method", "rival", "behind on", "case", "its score", "the rival's"]
    caption = f"Up to {_WORST} cases for each data set, metric and rival."
    return Table("losses", "The worst losses", caption, header, 6, rows)
