"""Whether a Gaussian mixture predicts unseen rows as well."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from copulavb.diagnostics.gaussian import fit_gaussians
from copulavb.diagnostics.rows import LEVEL, blocks, model_rows, subsample
from copulavb.diagnostics.ties import spread_ties

if TYPE_CHECKING:
    from copulavb.estimator import CopulaVB

_FOLDS = 3
_FEWEST_ROWS = 30
_SEARCH: dict[str, Any] = {"starts": 20, "tol": 1e-4}
_LARGEST = 1e150  # Variances are sums of squares.


@dataclass(frozen=True)
class HeldOut:
    """Mean log-densities of rows that neither model was fitted to, in nats a row."""

    rows: int
    folds: int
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
    model: "CopulaVB", X: Any, max_rows: int = 4000, random_state: int = 0
) -> HeldOut:
    """Cross-validate the model's settings against a well-started Gaussian mixture.

    Whole blocks of neighbouring rows are held out, and the interval is taken over blocks, so
    that a time series is judged fairly. Each side chooses its number of clusters once, seeing
    every fold: the model keeps its own, and the Gaussian mixture goes by BIC. Held-out ties are
    spread over their cells, so a spike on them wins nothing.
    """
    rows = subsample(model_rows(model, X), max_rows, random_state)
    if len(rows) < _FEWEST_ROWS:
        raise ValueError(f"the comparison needs {_FEWEST_ROWS} rows, and there are {len(rows)}")
    if np.abs(rows).max() > _LARGEST:
        raise ValueError(f"a Gaussian mixture cannot be fitted to values beyond {_LARGEST:g}")
    block, spread = blocks(len(rows)), spread_ties(rows, random_state)
    scores = np.empty((len(rows), 2))
    refit = clone(model).set_params(n_components=int(np.count_nonzero(model.weights_)), verbose=0)
    # Threads only slow down fits this small.
    with warnings.catch_warnings(), threadpool_limits(1):
        # The user's own fit has given these warnings already, where they apply.
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        components = len(fit_gaussians(rows, None, random_state, **_SEARCH).best_fit.weights)
        for fold in range(_FOLDS):
            held = block % _FOLDS == fold
            gaussian = fit_gaussians(rows[~held], components, random_state, **_SEARCH).best_fit
            scores[held, 0] = refit.fit(rows[~held]).score_samples(spread[held])
            scores[held, 1] = gaussian.score_samples(spread[held])

    gains = scores[:, 0] - scores[:, 1]
    residuals = np.bincount(block, gains - gains.mean())
    df = len(residuals) - 1
    error = np.hypot.reduce(residuals) * np.sqrt((df + 1) / df) / len(rows)
    reach = stats.t.ppf(0.5 + LEVEL / 2, df) * error
    return HeldOut(
        rows=len(rows),
        folds=_FOLDS,
        gaussian_components=components,
        copula=float(scores[:, 0].mean()),
        gaussian=float(scores[:, 1].mean()),
        gain_low=float(gains.mean() - reach),
        gain_high=float(gains.mean() + reach),
    )
