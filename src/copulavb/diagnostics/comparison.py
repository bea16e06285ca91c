"""Whether a Gaussian mixture predicts unseen rows as well."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from copulavb.diagnostics.counts import LEVEL, blocks
from copulavb.diagnostics.gaussian import fit_gaussians
from copulavb.diagnostics.rows import (
    Lengths,
    Model,
    excerpt,
    is_chain,
    lengths_within,
    model_rows,
    sequence_numbers,
    sequenced,
    subsample,
    twin,
)
from copulavb.diagnostics.ties import spread_ties

_FOLDS = 3
_FEWEST_ROWS = 30
_ENOUGH_CELLS = 1_500  # held out: further folds would cost more than they tell
_MOST_COLUMNS = 12
_SEARCH: dict[str, Any] = {"starts": 20, "tol": 1e-4}
_LARGEST = 1e150  # Variances are sums of squares.


@dataclass(frozen=True)
class HeldOut:
    """Mean log-densities of rows that neither model was fitted to, in nats a row."""

    rows: int  # that were shared out; each fold holds out a third
    folds: int
    columns: tuple[int, ...]
    gaussian_components: int
    copula: float
    gaussian: float
    gain_low: float  # the 90% interval of `gain`
    gain_high: float

    @property
    def gain(self) -> float:
        return self.copula - self.gaussian

    @property
    def verdict(self) -> str:
        """One of "copula", "gaussian" and "tie"."""
        return "copula" if self.gain_low > 0 else "gaussian" if self.gain_high < 0 else "tie"


def held_out_comparison(
    model: Model,
    X: Any,
    max_rows: int = 4000,
    random_state: int = 0,
    lengths: Lengths = None,
    sample_weight: Any = None,
) -> HeldOut:
    """Cross-validate the model's settings against a well-started Gaussian mixture.

    In a series, whole blocks of neighbouring rows are held out. Each side chooses its number of
    clusters once, seeing every fold: the model keeps its own, and the Gaussian mixture goes by
    BIC. Held-out ties are spread over their cells, so a spike on them wins nothing. A wide table
    is compared on 12 random columns.
    """
    rows = model_rows(model, X, sample_weight)
    kept, lengths = excerpt(model, len(rows), max_rows, lengths, random_state)
    columns = subsample(np.arange(rows.shape[1]), _MOST_COLUMNS, random_state).tolist()
    rows = rows[kept][:, columns]
    filled = ~np.isnan(rows).all(axis=1)
    if filled.sum() < _FEWEST_ROWS:
        raise ValueError(f"the comparison needs {_FEWEST_ROWS} rows, and there are {filled.sum()}")
    if np.nanmax(np.abs(rows)) > _LARGEST:
        raise ValueError(f"a Gaussian mixture cannot be fitted to values beyond {_LARGEST:g}")

    block, spread = blocks(rows, is_chain(model)), spread_ties(rows, random_state)
    sequences, refit = sequence_numbers(lengths, len(rows)), twin(model, columns)
    folds = min(int(np.ceil(_FOLDS * _ENOUGH_CELLS / rows.size)), _FOLDS)
    scores = np.empty((len(rows), 2))
    # Threads only slow down fits this small.
    with warnings.catch_warnings(), threadpool_limits(1):
        # The user's own fit has given these warnings already, where they apply.
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        by_bic = fit_gaussians(rows[filled], None, random_state, **_SEARCH)
        components = len(by_bic.best_fit.weights)
        for fold in range(folds):
            held = block % _FOLDS == fold
            rest = lengths_within(np.flatnonzero(~held), sequences)
            refit.fit(rows[~held], **sequenced(model, rest))
            scores[held, 0] = refit.score_samples(spread, **sequenced(model, lengths))[held]
            gaussian = fit_gaussians(rows[~held & filled], components, random_state, **_SEARCH)
            scores[held, 1] = gaussian.best_fit.score_samples(spread[held])

    scored = filled & (block % _FOLDS < folds)
    scores, block = scores[scored], np.unique(block[scored], return_inverse=True)[1]
    gains = scores[:, 0] - scores[:, 1]
    residuals = np.bincount(block, gains - gains.mean())
    df = len(residuals) - 1
    error = np.hypot.reduce(residuals) * np.sqrt((df + 1) / df) / len(gains)
    reach = special.stdtrit(df, 0.5 + LEVEL / 2) * error
    return HeldOut(
        rows=len(rows),
        folds=folds,
        columns=tuple(columns),
        gaussian_components=components,
        copula=float(scores[:, 0].mean()),
        gaussian=float(scores[:, 1].mean()),
        gain_low=float(gains.mean() - reach),
        gain_high=float(gains.mean() + reach),
    )
