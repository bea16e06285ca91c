"""What sets the clusters apart: in the fitted columns, and in any others."""

from typing import Any

import numpy as np
import pandas as pd

from copulavb.diagnostics import wording
from copulavb.diagnostics.rows import (
    Model,
    column_names,
    excerpt,
    memberships,
    model_rows,
    percentiles,
)

_ROWS = 20_000
# Gaps between a cluster and the other rows that are worth a word: in the mean percentile, in its
# mean distance from the middle, and in a rank correlation.
_NOTABLE = pd.Series({"level": 0.15, "spread": 0.07, "link": 0.2})
_MOST_TRAITS = 4
_MOST_LEVELS = 30  # text with more is a name or a note
_FEWEST_NUMBERS = 6  # fewer distinct ones are codes
_WORDS = {"level": ("low", "high"), "spread": ("a narrow range of", "a wide range of")}


def separation(model: Model, X: Any, labels: Any = None) -> pd.Series:
    """For each column, from 0 to 1, how well it tells the clusters apart; the best first.

    It is the share of the variance of its ranks, or of their sizes, that lies between clusters.
    """
    features, labels = _features(model, X, labels)
    shares = np.maximum(*(_between(feature, labels) for feature in features.values()))
    return shares.sort_values(ascending=False, kind="stable").rename("separation")


def cluster_traits(model: Model, X: Any, labels: Any = None) -> dict[int, str]:
    """For each cluster, the columns in which it differs most from the other rows, in words."""
    features, labels = _features(model, X, labels)
    traits = {}
    for k in np.unique(labels).tolist():
        level, spread = (
            (feature[labels == k].mean() - feature[labels != k].mean()).fillna(0)
            for feature in features.values()
        )
        # Rows at one end are far from the middle too, which is no news.
        gaps = pd.concat({"level": level, "spread": spread[level.abs() < _NOTABLE["level"]]})
        chance = 1 / np.sqrt(np.sum(labels == k))
        gaps = gaps[gaps.abs() > np.maximum(_NOTABLE[gaps.index.get_level_values(0)].array, chance)]
        groups: dict[str, list[str]] = {}
        for (kind, name), gap in gaps[gaps.abs().nlargest(_MOST_TRAITS).index].items():
            groups.setdefault(_WORDS[kind][int(gap > 0)], []).append(name)
        words = [f"{word} {wording.listed(own)}" for word, own in groups.items()]
        if "level" not in gaps.index.get_level_values(0):
            words += _own_link(features["level"], labels == k, 4 * chance)
        traits[k] = "; ".join(words)
    return traits


def _own_link(ranks: pd.DataFrame, own: np.ndarray, chance: float) -> list[str]:
    """The pair of columns whose dependence differs most between these rows and the rest, if any."""
    inside = ranks[own].corr().to_numpy()
    gaps = np.nan_to_num(np.triu(np.abs(inside - ranks[~own].corr().to_numpy()), 1))
    if gaps.max() < max(_NOTABLE["link"], chance):
        return []
    i, j = np.unravel_index(gaps.argmax(), gaps.shape)
    tau = 2 / np.pi * np.arcsin(inside[i, j].clip(-1, 1))
    trend = wording.trend(tau, abs(inside[i, j]) > chance / 2)
    return [f"{ranks.columns[i]} and {ranks.columns[j]} {trend}"]


def profile_clusters(labels: Any, others: Any) -> pd.DataFrame:
    """Describe each cluster by columns that the fit did not see, the most telling first.

    A row for each column: its `association` with the clusters, from 0 to 1, and for each cluster
    a median or the commonest values. Names, dates and other text with many values are left out.
    """
    labels, others = np.asarray(labels), pd.DataFrame(others)
    if len(labels) != len(others):
        raise ValueError(f"There are {len(labels)} labels for {len(others)} rows.")
    found = {}
    for name, column in others.reset_index(drop=True).items():
        text = column.dropna().astype(str).str.strip()
        text = text[text != ""]
        numbers, own = pd.to_numeric(text, errors="coerce"), labels[text.index]
        numbers = numbers.where(np.isfinite(numbers))
        if numbers.notna().mean() > 0.8 and numbers.nunique() >= _FEWEST_NUMBERS:
            if text.is_unique and numbers.diff().iloc[1:].eq(1).all():
                continue  # a row counter
            association = np.sqrt(_between(numbers.rank().to_frame(), own).iloc[0])
            medians = numbers.groupby(own).median().dropna()
            cells = {k: f"median {wording.number(median)}" for k, median in medians.items()}
        elif 1 < text.nunique() <= min(_MOST_LEVELS, len(text) / 3):
            counts = pd.crosstab(own, text.to_numpy())
            association = _cramers_v(counts.to_numpy())
            cells = {k: wording.commonest(row) for k, row in counts.iterrows()}
        else:
            continue
        found[name] = {"association": association} | cells
    table = pd.DataFrame.from_dict(found, orient="index")
    table = table.reindex(columns=["association", *np.unique(labels).tolist()]).fillna("")
    return table.sort_values("association", ascending=False)


def _features(model: Model, X: Any, labels: Any) -> tuple[dict[str, pd.DataFrame], np.ndarray]:
    rows = model_rows(model, X)
    kept, lengths = excerpt(model, len(rows), _ROWS)
    if labels is None:
        labels = memberships(model, rows[kept], lengths).argmax(axis=1)
    else:
        labels = np.asarray(labels["cluster"] if hasattr(labels, "columns") else labels)[kept]
    ranks = pd.DataFrame(percentiles(rows[kept]), columns=column_names(model))
    return {"level": ranks, "spread": 2 * (ranks - 0.5).abs()}, labels


def _between(table: pd.DataFrame, labels: np.ndarray) -> pd.Series:
    """Each column's share of variance between the clusters, less what chance would give."""
    groups = table.groupby(labels)
    within = ((table - groups.transform("mean")) ** 2).sum() / (table.count() - groups.ngroups)
    return (1 - within / table.var()).clip(0, 1).fillna(0)


def _cramers_v(counts: np.ndarray) -> float:
    """Less what chance would give."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    excess = ((counts - expected) ** 2 / expected).sum() - np.prod(np.subtract(counts.shape, 1))
    return float(np.sqrt(max(excess, 0) / counts.sum() / max(min(counts.shape) - 1, 1)))
