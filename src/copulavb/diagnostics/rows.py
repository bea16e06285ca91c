"""The rows that diagnostics work on: the user's, samples of them, and simulated ones."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from copulavb.model.names import find_position, in_model_order

Model = Any  # a fitted CopulaVB or CopulaHMM
Column = int | str  # a position or a name
Lengths = Sequence[int] | np.ndarray | None  # of the sequences in a series

_MOST_REPEATED = 1_000_000
_SERIES = 20  # simulated ones: each comes from a single posterior draw


class Simulation(NamedTuple):
    rows: np.ndarray
    clusters: np.ndarray
    lengths: Lengths


def is_chain(model: Model) -> bool:
    return hasattr(model, "transmat_")


def column_names(model: Model) -> list[str]:
    unnamed = (f"column {j + 1}" for j in range(model.n_features_in_))
    return list(getattr(model, "feature_names_in_", unnamed))


def position(model: Model, column: Column) -> int:
    names = column_names(model)
    if (found := find_position(column, names, len(names))) is None:
        raise ValueError(f"The model has no column {column!r}. Its columns are {names}.")
    return found


def pair_positions(model: Model, columns: Sequence[Column]) -> list[int]:
    pair = [position(model, column) for column in columns]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(f"Name two different columns, not {list(columns)}.")
    return pair


def as_numbers(X: Any) -> np.ndarray:
    return check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")


def model_rows(model: Model, X: Any, sample_weight: Any = None) -> np.ndarray:
    """X as checked numbers. A DataFrame's columns are matched to the model's by name."""
    check_is_fitted(model)
    rows = as_numbers(in_model_order(model, X))
    if rows.shape[1] != model.n_features_in_:
        raise ValueError(f"X has {rows.shape[1]} columns, and the model {model.n_features_in_}.")
    return rows if sample_weight is None else rows[repeats(sample_weight, len(rows))]


def repeats(sample_weight: Any, count: int) -> np.ndarray:
    """Row numbers in random order, each as often as its weight, or in proportion to it."""
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (count,) or not (weights.min() >= 0 < weights.sum() < np.inf):
        raise ValueError(f"sample_weight must be {count} finite numbers, none negative, not all 0.")
    total = max(min(round(weights.sum()), _MOST_REPEATED), np.count_nonzero(weights))
    marks = (np.arange(total) + 0.5) * (weights.sum() / total)
    return np.random.default_rng(0).permutation(np.searchsorted(weights.cumsum(), marks))


def as_input(model: Model, rows: np.ndarray) -> Any:
    """Rows with the names that the model expects, if it has any."""
    if hasattr(model, "feature_names_in_"):
        return pd.DataFrame(rows, columns=column_names(model), copy=False)
    return rows


def sequenced(model: Model, lengths: Lengths) -> dict[str, Any]:
    """The keywords that tell a model where sequences end, if it has a use for that."""
    return {"lengths": lengths} if is_chain(model) else {}


def sequence_numbers(lengths: Lengths, count: int) -> np.ndarray:
    """For each of `count` rows, the number of its sequence."""
    lengths = [count] if lengths is None else lengths
    if np.sum(lengths) != count:
        raise ValueError(f"lengths add up to {np.sum(lengths)}, and there are {count} rows.")
    return np.repeat(np.arange(len(lengths)), lengths)


def memberships(model: Model, rows: np.ndarray, lengths: Lengths = None) -> np.ndarray:
    return model.predict_proba(as_input(model, rows), **sequenced(model, lengths))


def log_densities(model: Model, rows: np.ndarray, lengths: Lengths = None) -> np.ndarray:
    if is_chain(model):
        return model.score_samples(as_input(model, rows), lengths)
    # Tied cells are intervals, which are slow to score; but they make rows recur.
    hashes = pd.util.hash_pandas_object(pd.DataFrame(rows, copy=False), index=False)
    kind = pd.factorize(hashes)[0]
    first = np.flatnonzero(~hashes.duplicated())
    return model.score_samples(as_input(model, rows[first]))[kind]


def subsample(rows: np.ndarray, most: int, seed: int = 0) -> np.ndarray:
    """Up to `most` random rows, in their order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]


def excerpt(
    model: Model, count: int, most: int, lengths: Lengths = None, seed: int = 0
) -> tuple[np.ndarray, Lengths]:
    """The numbers of up to `most` rows that the model can judge alone, and their `lengths`.

    They are random rows, or for a chain, evenly spaced stretches.
    """
    if count <= most or not is_chain(model):
        return subsample(np.arange(count), most, seed), lengths if is_chain(model) else None
    stretch = max(most // _SERIES, 1)
    starts = np.linspace(0, count - stretch, most // stretch).astype(int)
    kept = (starts[:, None] + np.arange(stretch)).ravel()
    return kept, lengths_within(kept, sequence_numbers(lengths, count))


def lengths_within(kept: np.ndarray, sequences: np.ndarray) -> np.ndarray:
    """The lengths of the unbroken sequences that some rows of a series form."""
    broken = (np.diff(kept) > 1) | (np.diff(sequences[kept]) > 0)
    return np.diff([0, *(np.flatnonzero(broken) + 1), len(kept)])


def simulate(model: Model, count: int, seed: int = 0) -> Simulation:
    """About `count` rows from the posterior predictive."""
    pieces = _SERIES if is_chain(model) else 1
    # The model's own seed may have made the data, which must not come back as its simulation.
    seeds = np.random.default_rng([seed, 2]).integers(2**31, size=pieces).tolist()
    rows, clusters = zip(*(model.sample(count // pieces, s) for s in seeds), strict=True)
    return Simulation(np.concatenate(rows), np.concatenate(clusters), [count // pieces] * pieces)


def twin(model: Model, columns: Sequence[int] | None = None) -> Model:
    """An unfitted model with the same settings, for arrays of `columns`.

    It has as many clusters as the likeliest fit, since that one is behind the densities.
    """
    count = len((model.fitted_.likeliest or model.fitted_.best).mixtures[0].clusters)
    other = clone(model).set_params(n_components=count, verbose=0)
    if isinstance(model.bounds, Mapping):
        stated = {position(model, column): ends for column, ends in model.bounds.items()}
        kept = enumerate(columns or range(model.n_features_in_))
        other.set_params(bounds={i: stated[j] for i, j in kept if j in stated})
    return other


def percentiles(rows: np.ndarray) -> np.ndarray:
    """Each cell's mid-rank in its column, from 0 to 1."""
    frame = pd.DataFrame(rows)
    return ((frame.rank() - 0.5) / frame.count()).to_numpy()
