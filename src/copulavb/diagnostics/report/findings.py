"""Every number that a report shows, worked out when the page first asks for it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from copulavb import diagnostics
from copulavb.diagnostics.counts import blocks
from copulavb.diagnostics.dependence import complete_pair, linked_pairs, rank_correlation
from copulavb.diagnostics.extremes import checked_corner
from copulavb.diagnostics.fit import coordinates, distances_from_flat
from copulavb.diagnostics.labelling import judged_rows
from copulavb.diagnostics.report.corners import Corner, notable_corners
from copulavb.diagnostics.report.regimes import Regimes, describe_regimes
from copulavb.diagnostics.rows import (
    Column,
    Lengths,
    Model,
    column_names,
    excerpt,
    is_chain,
    lengths_within,
    model_rows,
    pair_positions,
    position,
    repeats,
    sequence_numbers,
    subsample,
)
from copulavb.diagnostics.spells import row_times
from copulavb.inference.serial import is_series

_LABELLED = 50_000  # rows of a fit, unless their labels are given
_SOME = 10_000
_LISTED = 10


@dataclass(eq=False)
class Findings:
    model: Model
    X: Any
    _: KW_ONLY
    given_labels: pd.DataFrame | None
    review_below: float
    anomaly_rate: float
    target: Column | None
    given_times: Any
    lengths: Lengths
    sample_weight: Any
    others: Any
    given_pair: Sequence[Column] | None
    corner: Sequence[str] | None
    new_rows: bool

    def __post_init__(self) -> None:
        self.rows, self.names = model_rows(self.model, self.X), column_names(self.model)
        for name, table in (("labels", self.given_labels), ("others", self.others)):
            if table is not None and len(table) != len(self.rows):
                raise ValueError(f"{name} has {len(table)} rows, and X has {len(self.rows)}.")
        self.chain = is_chain(self.model)
        if self.target is not None:
            self.target = self.names[position(self.model, self.target)]
        if self.corner is not None:
            self.corner = checked_corner(self.corner)

        # The rows that have labels, and a sample of those that honours the weights.
        count, self.labelled_lengths = len(self.rows), self.lengths
        self.labelled = np.arange(count)
        if self.given_labels is None and not self.new_rows and count > _LABELLED:
            in_time = self.chain or self.given_times is not None
            self.labelled = (
                self.labelled[-_LABELLED:] if in_time else subsample(self.labelled, _LABELLED)
            )
            self.labelled_lengths = lengths_within(
                self.labelled, sequence_numbers(self.lengths, count)
            )
        self.counted, self.some = self.rows, np.arange(len(self.labelled))
        if self.sample_weight is not None:
            self.counted = model_rows(self.model, self.rows, self.sample_weight)
            self.some = repeats(np.asarray(self.sample_weight)[self.labelled], len(self.some))
        self.some = subsample(self.some, _SOME)
        self.some_rows = self.rows[self.labelled[self.some]]

    @cached_property
    def labels(self) -> pd.DataFrame:
        if self.given_labels is not None:
            return self.given_labels
        settings = self.review_below, self.anomaly_rate, self.target, self.labelled_lengths
        labels = diagnostics.label_rows(self.model, self.rows[self.labelled], *settings)
        index = self.X.index[self.labelled] if hasattr(self.X, "iloc") else self.labelled
        return labels.set_axis(index)

    @cached_property
    def times(self) -> pd.Index:
        """Of the labelled rows."""
        if self.given_times is None:
            return self.labels.index
        return row_times(self.given_times, pd.Series(self.rows[:, 0]))[self.labelled]

    @cached_property
    def some_clusters(self) -> np.ndarray:
        return self.labels["cluster"].to_numpy()[self.some]

    @cached_property
    def in_time(self) -> bool:
        """Whether the rows are a series, as stated or as seen."""
        if self.chain or self.given_times is not None:
            return True
        return len(self.labelled) == len(self.rows) and self.looks_serial

    @cached_property
    def looks_serial(self) -> bool:
        return bool(is_series(self.counted))

    @cached_property
    def missing(self) -> int:
        return int(np.isnan(self.rows).sum())

    @cached_property
    def spreads(self) -> list[float]:
        """Of the columns, which set how many digits are shown."""
        low, high = pd.DataFrame(self.some_rows).quantile([0.05, 0.95]).fillna(0).to_numpy()
        return (high - low).tolist()

    @cached_property
    def clusters(self) -> list[dict[str, Any]]:
        traits = diagnostics.cluster_traits(self.model, self.some_rows, self.some_clusters)
        margins = dict(iter(self.model.margins().groupby("cluster")))
        return [
            {
                "index": k,
                "weight": weight,
                "share": float(np.mean(self.some_clusters == k)),
                "traits": traits.get(k, ""),
                "stability": self.model.cluster_stability_[k],
                "margins": dict(zip(self.names, margins[k].to_dict("records"), strict=True)),
            }
            for k, weight in enumerate(self.model.weights_)
            if weight > 0
        ]

    @cached_property
    def separation(self) -> pd.Series:
        return diagnostics.separation(self.model, self.some_rows, self.some_clusters)

    def named(self, positions: Sequence[int]) -> list[str]:
        return [self.names[j] for j in positions]

    def telling(self, most: int) -> list[int]:
        """The positions of the columns that are most worth showing."""
        ranked = [position(self.model, name) for name in self.separation.index]
        if len(self.clusters) == 1:
            ranked = [j for pair in self.pairs for j in pair["positions"]] + ranked
        shown = [j for j in dict.fromkeys(ranked) if not np.isnan(self.some_rows[:, j]).all()]
        return sorted((shown or ranked)[:most])

    @cached_property
    def profile(self) -> list[tuple[Any, pd.Series]]:
        if self.others is None or len(self.clusters) < 2:
            return []
        others = pd.DataFrame(self.others).iloc[self.labelled[self.some]]
        table = diagnostics.profile_clusters(self.some_clusters, others)
        return list(table.head(_LISTED).iterrows())

    @cached_property
    def pairs(self) -> list[dict[str, Any]]:
        """The most closely linked ones."""
        table = diagnostics.strongest_pairs(self.some_rows, _LISTED)
        return [self._linked(*pair) for pair in table.itertuples(index=False)]

    @cached_property
    def pair(self) -> dict[str, Any] | None:
        """The one that the page describes in full."""
        if self.given_pair is None:
            return self.pairs[0] if self.pairs else None
        i, j = pair_positions(self.model, self.given_pair)
        if len(complete_pair(self.counted, (i, j))) < 2:
            raise ValueError(f"Too few rows have both {self.names[i]!r} and {self.names[j]!r}.")
        return self._linked(i, j, *rank_correlation(self.some_rows, (i, j)))

    @cached_property
    def partner(self) -> str | None:
        """The column that is most closely linked to the target."""
        pairs = map(self.named, linked_pairs(self.some_rows))
        return next((a if b == self.target else b for a, b in pairs if self.target in (a, b)), None)

    def _linked(self, i: int, j: int, tau: float, p_value: float) -> dict[str, Any]:
        first, second = np.triu_indices(len(self.names), 1)
        place = np.flatnonzero((first == min(i, j)) & (second == max(i, j)))[0]
        within = self._dependence.groupby("cluster").nth(place)
        if i > j:
            mixed = ["tail_lower_upper", "tail_upper_lower"]
            within = within.rename(columns=dict(zip(mixed, mixed[::-1], strict=True)))
            within = within.replace({"rotation": {90: 270, 270: 90}})
        return {
            "positions": (i, j),
            "names": (self.names[i], self.names[j]),
            "tau": tau,
            "clear": p_value * len(first) < 0.05,
            "within": within.set_index("cluster").to_dict("index"),
        }

    @cached_property
    def _dependence(self) -> pd.DataFrame:
        return self.model.dependence()

    @cached_property
    def corners(self) -> list[Corner]:
        if self.pair is None:
            return []
        both = complete_pair(self.counted, self.pair["positions"])
        block = blocks(both, self.chain)
        return notable_corners(self.model, self.pair["positions"], both, block, self.corner)

    @cached_property
    def corner_misses(self) -> int:
        return sum(int(corner.table["miss"].sum()) for corner in self.corners)

    @cached_property
    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        kept, lengths = excerpt(self.model, len(self.counted), _SOME, self.lengths)
        return coordinates(self.model, self.counted[kept], lengths)

    @cached_property
    def flatness(self) -> pd.DataFrame:
        """The least flat column first, with p-values that allow for the number of columns."""
        table = distances_from_flat(self.model, self.coordinates[1]).sort_values("p_value")
        return table.assign(p_value=np.minimum(table["p_value"] * len(table), 1))

    @cached_property
    def evidence(self) -> dict[int, float]:
        best = max(self.model.elbo_by_k_.values())
        return {k: elbo - best for k, elbo in sorted(self.model.elbo_by_k_.items())}

    @cached_property
    def fit(self) -> Any:
        return _attempt(lambda: diagnostics.goodness_of_fit(self.model, self.counted))

    @cached_property
    def held_out(self) -> Any:
        lengths = self.lengths if self.chain else None
        return _attempt(
            lambda: diagnostics.held_out_comparison(self.model, self.counted, lengths=lengths)
        )

    @cached_property
    def precheck(self) -> Any:
        return _attempt(lambda: diagnostics.precheck(self.some_rows))

    @cached_property
    def regimes(self) -> Regimes:
        rows, labels = self.rows[self.labelled], self.labels["cluster"]
        return describe_regimes(self.model, rows, labels, self.times, self.labelled_lengths)

    @cached_property
    def drift(self) -> Any:
        return diagnostics.drift(self.model, self.rows, self.labels, self.anomaly_rate, self.target)

    @cached_property
    def judged(self) -> int:
        """How many of the labelled rows could have been flagged."""
        return int(judged_rows(self.model, self.rows, self.target)[self.labelled].sum())

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """The longest first."""
        table = diagnostics.episodes(self.labels, self.times, self.labelled_lengths)
        return table.sort_values("flagged", ascending=False, kind="stable")

    @cached_property
    def causes(self) -> pd.Series:
        """The count of flags for each column and direction, the commonest first."""
        counts = self.labels[["off_column", "off_direction"]].dropna().value_counts()
        return counts[counts > 0]

    @cached_property
    def oddest(self) -> list[dict[str, Any]]:
        """Some flagged rows, the least likely first."""
        flagged = np.flatnonzero(self.labels["anomaly"])
        table = self.labels.iloc[flagged]
        columns = pd.Index(self.names).get_indexer(table["off_column"])
        values = self.rows[self.labelled[flagged], columns]
        order = -abs(values - table["expected"]) if "expected" in table else table["log_density"]
        table = table.assign(time=self.times[flagged], value=values, position=columns)
        return table.iloc[np.argsort(order.to_numpy())[:_LISTED]].to_dict("records")


def _attempt[Result](check: Callable[[], Result]) -> Result | str:
    """The result of a check, or why it could not be had."""
    try:
        return check()
    except ValueError as error:
        return str(error).rstrip(".")
