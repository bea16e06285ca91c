"""The articles' claims, each put to a paired test."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from copulavb.benchmark.articles import OWN_MODEL, REPORTED, RIVALS
from copulavb.benchmark.metrics.results import Results, Series, clear_sign, paired
from copulavb.benchmark.study import MEMORY_ROWS
from copulavb.benchmark.tables.table import Cell, Table, texts

HOLDS, SMALLER, FAILS, OPEN = VERDICTS = "holds", "holds, by less", "does not hold", "inconclusive"
MODELS = ("article's model", "default model")
_MEGABYTES = 200
_CAPTION = (
    "A measured figure is CVB's paired lead over the rival (positive favours CVB), or what the "
    "claim names, ± half its 95% interval. Holds: the interval is wholly on the claimed side and "
    "reaches the reported figure. Holds, by less: it is on that side, and short of the figure. "
    "Inconclusive: it covers both no effect and the figure. Otherwise the claim does not hold. A "
    "claim from the text is about its figure, so it does not hold if it falls short."
)


@dataclass(frozen=True)
class Claim:
    """That a quantity is above `floor`, and about `size` if one is reported."""

    article: int
    dataset: str
    metric: str
    rival: str
    statement: str
    reported: str
    size: float | None
    floor: float = 0.0
    quantity: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # by default, the lead

    def judge(self, measured: Series, digits: int) -> str:
        if measured.problem or np.isnan(measured.margin):
            return OPEN
        top = measured.mean + measured.margin
        above_floor = paired(
            np.subtract, measured, Series(np.array(self.floor), np.array(self.floor))
        )
        if clear_sign(above_floor, digits) > 0:
            if self.size is None or top >= self.size:
                return HOLDS
            return FAILS if self.quantity else SMALLER
        return FAILS if top < (self.floor if self.size is None else self.size) else OPEN


def _percent_above(own: np.ndarray, rival: np.ndarray) -> np.ndarray:
    return 100 * (own - rival) / np.abs(rival)


def _percent_below(own: np.ndarray, rival: np.ndarray) -> np.ndarray:
    return 100 * (own - rival) / np.abs(own)


def _times(own: np.ndarray, rival: np.ndarray) -> np.ndarray:
    return rival / own


_OTHER_CLAIMS = [
    Claim(1, "frank", "ari", "em-gmm-default", "ARI: CVB is ahead", "0.27", 0.27),
    Claim(
        1, "frank", "purity", "em-gmm", "purity: CVB's is higher, in %", "37", 37, 0, _percent_above
    ),
    Claim(
        1,
        "frank",
        "elbo",
        "vb-gmm",
        "ELBO: the rival's is lower, in %",
        "12.8",
        12.8,
        0,
        _percent_below,
    ),
    Claim(
        1, "frank", "entropy", "vb-gmm", "entropy: the rival's over CVB's", "4.3", 4.3, 1, _times
    ),
    Claim(
        2, "wind", "aic", "em-gmm", "AIC: the rival's is lower, in %", "12", 12, 0, _percent_below
    ),
]


def claims_table(results: Results, memory: Mapping[str, float]) -> Table:
    """`memory` holds the peak megabytes of the methods that were weighed."""
    rows = []
    for claim in [*_table_claims(results), *_OTHER_CLAIMS]:
        methods = OWN_MODEL[claim.article], "cvb"
        cells = [cell for method in methods for cell in _test(results, claim, method)]
        if any(cell.shown for cell in cells):
            keys = claim.article, claim.dataset, claim.statement, claim.rival, claim.reported
            rows.append(texts(*keys) + cells)
    if memory:
        statement = f"memory: at most this many MB for {MEMORY_ROWS:,} rows"
        cells = [cell for method in (OWN_MODEL[1], "cvb") for cell in _weigh(memory.get(method))]
        rows.append(texts(1, "frank", statement, "", _MEGABYTES) + cells)
    rows.sort(key=lambda row: row[0].text)
    header = ["article", "data", "claim", "rival", "reported"]
    header += [name for model in MODELS for name in (model, f"verdict, {model}")]
    return Table("claims", "The articles' claims", _CAPTION, header, 5, rows)


def _table_claims(results: Results) -> Iterator[Claim]:
    """A claim for each rival in each row of the articles' tables."""
    for row in REPORTED:
        metric, (own, *others) = results.metrics[row.metric], row.figures
        for rival, other in zip(RIVALS, others, strict=True):
            about = row.article, row.dataset, row.metric, rival
            ahead = f"{metric.label}: CVB is ahead"
            if own and other:
                digits = len(own.partition(".")[2])
                lead = (float(own) - float(other)) * (1 if metric.better == "high" else -1)
                reported = f"{lead:z.{digits}f}"
                if lead > 0:
                    yield Claim(*about, ahead, reported, lead)
                else:
                    statement = f"{metric.label}: CVB is no further behind"
                    yield Claim(*about, statement, reported, None, lead - 10**-digits)
            elif other:
                yield Claim(*about, ahead, "", None)


def _test(results: Results, claim: Claim, method: str) -> list[Cell]:
    if claim.quantity:
        pair = (results.series(claim.dataset, name, claim.metric) for name in (method, claim.rival))
        measured, digits = paired(claim.quantity, *pair), 2
    else:
        measured = results.lead(claim.dataset, method, claim.rival, claim.metric)
        digits = results.metrics[claim.metric].digits
    verdict = claim.judge(measured, digits) if measured else ""
    return [Cell.of(measured, digits), Cell(verdict=verdict)]


def _weigh(megabytes: float | None) -> list[Cell]:
    if megabytes is None:
        return [Cell(), Cell()]
    verdict = HOLDS if megabytes <= _MEGABYTES else FAILS
    return [Cell(value=round(megabytes), reproduces=False), Cell(verdict=verdict)]
