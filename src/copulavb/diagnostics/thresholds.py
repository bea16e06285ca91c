"""How low a log-density must be to be an anomaly."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from copulavb.defaults import ANOMALY_RATE
from copulavb.diagnostics.rows import Model, Simulation, is_chain, log_densities, simulate, twin

_DRAWS = (10_000, 1_000_000)  # enough for 20 to be anomalies, within these limits
_ANOMALIES = 20
_AMPLE_ROWS = 10  # for each parameter: a fit to so many needs no allowance
_MOST_CELLS = 600  # of a table that is quick to fit again and again
_REFITS, _DRAWS_A_REFIT = 10, 2_000


def anomaly_threshold(model: Model, rate: ArrayLike = ANOMALY_RATE) -> Any:
    """The log-density under which this share of new, complete rows should fall.

    It depends on the model alone, so a row gets the same flag in any file.
    """
    rates = np.asarray(rate, dtype=float)
    if not ((rates >= 0) & (rates <= 1)).all():
        raise ValueError(f"rate must be from 0 to 1, not {rate!r}.")
    return calibrate(model, enough_rows(model, rates.min()), rates)[0]


def enough_rows(model: Model, rate: float) -> Simulation:
    return simulate(model, int(np.clip(_ANOMALIES / rate if rate > 0 else 0, *_DRAWS)))


def calibrate(model: Model, simulation: Simulation, rate: Any) -> tuple[Any, Any]:
    """The threshold, and the share of the model's own rows that fall under it."""
    count, rows = len(simulation.rows), model.n_samples_fit_
    densities = _lowest(model, simulation, int(np.max(rate) * count) + 2)
    threshold = np.interp(np.multiply(rate, count - 1), np.arange(len(densities)), densities)
    ample = min(_AMPLE_ROWS * model.n_parameters_, _MOST_CELLS / model.n_features_in_)
    if not rows or rows >= ample:
        return threshold, rate
    threshold = threshold - _allowance(model, round(rows), rate)
    return threshold, np.searchsorted(densities, threshold) / count


def _lowest(model: Model, simulation: Simulation, count: int) -> np.ndarray:
    if is_chain(model):
        return np.sort(log_densities(model, simulation.rows, simulation.lengths))
    scoring = model.fitted_.scoring or model.predictive_
    return scoring.lowest_log_densities(simulation.rows, count)


def _allowance(model: Model, rows: int, rate: Any) -> Any:
    """How much lower the threshold of a fit to so few rows must be, as new rows surprise it.

    The model stands in for the truth: it is refitted to samples of its own, and each refit
    scores further rows of the model beside rows of its own.
    """
    refit, margins = twin(model).set_params(random_state=0), []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        for seed in range(_REFITS):
            sample = np.asarray(model.sample(rows + _DRAWS_A_REFIT, seed)[0])
            try:
                refit.fit(sample[:rows])
            except ValueError:  # such as a column that came out constant
                continue
            own = refit.score_samples(refit.sample(_DRAWS_A_REFIT, seed + _REFITS)[0])
            new = refit.score_samples(sample[rows:])
            margins.append(np.subtract.outer(new, np.quantile(own, np.ravel(rate))))
    if not margins:
        return 0.0
    pooled = zip(np.concatenate(margins).T, np.ravel(rate), strict=True)
    return np.reshape([max(-np.quantile(each, p), 0) for each, p in pooled], np.shape(rate))
