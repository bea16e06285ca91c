"""hmmlearn and arch as optional methods for series. Neither model looks ahead when it scores."""

import logging
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from scipy import stats

from copulavb.benchmark.data.series import filter_chain
from copulavb.diagnostics.ties import spread_ties

MOST_REGIMES = 20
PATIENCE = 2  # further values of K that must fail, as for the Gaussian mixtures
STICKINESS = 0.9  # of every start's chain


@dataclass(frozen=True)
class GaussianRegimes:
    """A fitted `GaussianHMM` of standardised columns."""

    hmm: Any
    centre: np.ndarray
    scale: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.hmm.predict_proba((X - self.centre) / self.scale)

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        """Each row's log-density, given the earlier rows."""
        hmm, Z = self.hmm, (X - self.centre) / self.scale
        laws = map(stats.multivariate_normal, hmm.means_, hmm.covars_, strict=True)
        log_densities = np.column_stack([law.logpdf(Z) for law in laws])
        scores = filter_chain(log_densities, hmm.startprob_, hmm.transmat_)[1]
        return scores - np.log(self.scale).sum()


@dataclass(frozen=True)
class Garch:
    """GJR-GARCH(1, 1) with Student errors, of the columns' mean. It has one cluster."""

    parameters: np.ndarray
    scale: float
    fitted_rows: int

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.zeros(len(X), dtype=int)

    def value_at_risk(self, X: np.ndarray, level: float) -> np.ndarray:
        """For each row after the fitted ones, the loss at `level` given the earlier rows."""
        model = _gjr_garch(X.mean(axis=1) / self.scale)
        fixed = model.fix(self.parameters, last_obs=self.fitted_rows)
        ahead = fixed.forecast(horizon=1, start=self.fitted_rows - 1, reindex=False)
        quantile = model.distribution.ppf(1 - level, self.parameters[-1:])
        returns = ahead.mean.to_numpy() + np.sqrt(ahead.variance.to_numpy()) * quantile
        return -self.scale * returns[:-1, 0]


def gaussian_hmm(X: np.ndarray, k: int | None, seed: int, *, starts: int = 5) -> GaussianRegimes:
    """Full covariances, and the best of several starts. With no K, BIC picks one."""
    centre, scale = X.mean(axis=0), X.std(axis=0)
    # Spread over their cells, tied values cannot draw a regime into a spike.
    Z, rng = (spread_ties(X, seed) - centre) / scale, np.random.default_rng(seed)

    def fit(count: int) -> Any:
        fits = [_started_hmm(Z, count, start, rng) for start in range(starts if count > 1 else 1)]
        return max(fits, key=lambda hmm: hmm.monitor_.history[-1])

    best = fit(k or 1)
    for count in range(2, 0 if k else MOST_REGIMES + 1):
        if count <= best.n_components + PATIENCE:
            best = min(best, fit(count), key=lambda hmm: hmm.bic(Z))
    return GaussianRegimes(best, centre, scale)


def garch(X: np.ndarray, k: int | None, seed: int) -> Garch:
    returns = X.mean(axis=1)
    scale = float(returns.std())
    return Garch(_gjr_garch(returns / scale).fit(disp="off").params.to_numpy(), scale, len(X))


def _started_hmm(Z: np.ndarray, k: int, start: int, rng: np.random.Generator) -> Any:
    """The first start takes hmmlearn's k-means centres, and the others random rows."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # priors make it report false falls
    hmm = _optional("hmmlearn.hmm").GaussianHMM(
        k,
        "full",
        # A tenth of a count keeps moves that were never seen possible on later rows.
        startprob_prior=1.1,
        transmat_prior=1.1,
        random_state=int(rng.integers(2**31)),
        n_iter=200,
        tol=1e-4 * len(Z),
        init_params="sc" if start else "smc",
    )
    hmm.transmat_ = STICKINESS * np.eye(k) + (1 - STICKINESS) / k
    if start:
        hmm.means_ = rng.choice(Z, k, replace=False)
    return hmm.fit(Z)


def _gjr_garch(returns: np.ndarray) -> Any:
    return _optional("arch").arch_model(returns, p=1, o=1, q=1, dist="t", rescale=False)


def _optional(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f'{module} is missing: pip install "copulavb[benchmarks]"') from error
