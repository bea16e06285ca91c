"""A Gaussian mixture at its best: many starts are raced, and the promising ones finished."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from copulavb.diagnostics.gaussian.elliptical import EllipticalMixture
from copulavb.diagnostics.gaussian.starts import varied_starts, with_one_replaced
from copulavb.diagnostics.gaussian.steps import Bound, Likelihood
from copulavb.diagnostics.ties import cell_widths

_FIRST_HEAT = 20  # steps; each later heat is longer by half, among half as many
_FINALISTS = 4
_SAME_WEIGHTS = 0.01  # two runners whose weights differ by less are on one path
_RACE_ROWS = 2000  # the early heats run on a sample
_REDRAWS = 5  # of the missing cells
_MOST_CLUSTERS = 20
_PATIENCE = 2  # further values of K that must fail


class GaussianFit(NamedTuple):
    """A fitted mixture, in the data's own units."""

    best_fit: EllipticalMixture
    labeller: EllipticalMixture  # its memberships are the fit's
    predictive: EllipticalMixture
    trace: np.ndarray  # of the log-likelihood, or of the variational bound
    prior_scale: float  # the one that the bound chose


@dataclass(eq=False)
class _Runner:
    sums: np.ndarray
    prior_scale: float
    trace: list[float] = field(default_factory=list)

    def finished(self, gain: float) -> bool:
        return len(self.trace) > 1 and abs(self.trace[-1] - self.trace[-2]) < gain


def fit_gaussians(
    X: np.ndarray,
    k: int | None,
    seed: int,
    *,
    bayesian: bool = False,
    starts: int = 120,
    tol: float = 1e-6,
    max_iter: int = 5000,
    reg_covar: float = 1e-6,
) -> GaussianFit:
    """The best of `starts`, by EM or variational Bayes, run until a step gains under `tol` a row.

    With `k` None, BIC or the bound chooses it. `reg_covar` is in units of each column's variance.
    A tied value counts as spread over its cell. Missing cells are drawn from the fit, in turns.
    """
    centre, scale = np.nanmean(X, axis=0), np.nanstd(X, axis=0)
    scale[scale == 0] = 1
    Z, blur = (X - centre) / scale, (cell_widths(X) / scale) ** 2 / 12
    rng, kind = np.random.default_rng(seed), Bound if bayesian else Likelihood
    sample = rng.permutation(len(Z))[:_RACE_ROWS]
    gappy = np.isnan(Z).any()

    def fit(k: int, rows: np.ndarray) -> GaussianFit:
        early, model = kind(rows[sample], blur[sample], reg_covar), kind(rows, blur, reg_covar)
        fresh = varied_starts(early, k, starts if k > 1 else 1, rng)
        best = _race(early, model, [_Runner(sums, 1 / k) for sums in fresh], tol, max_iter)
        for _ in range(_REDRAWS * gappy):
            model = kind(_laws(model, best).best_fit.impute(Z, rng), blur, reg_covar)
            (best,) = _run(model, [_Runner(best.sums, best.prior_scale)], tol, _FIRST_HEAT)
        farthest = model.terms[[(rows**2).sum(axis=1).argmax()]]
        rivals = [
            _Runner(with_one_replaced(best.sums, other, rng), best.prior_scale)
            for other in [*fresh[: len(fresh) // 5], *[farthest] * 2 * (k - 1)]
        ]
        return _laws(model, _race(model, model, [best, *rivals], tol, max_iter))

    rows = fit(1, np.nan_to_num(Z)).best_fit.impute(Z, rng) if gappy else Z
    best, most = fit(k or 1, rows), min(_MOST_CLUSTERS, len(Z) // (Z.shape[1] + 1))
    price, count = 0 if bayesian else np.log(len(Z)) / 2, 1

    def merit(each: GaussianFit) -> float:
        # Drawn cells differ from fit to fit, so only the recorded ones can compare two.
        drawn = each.best_fit.score_samples(Z).sum() if gappy and not bayesian else each.trace[-1]
        return drawn - price * each.best_fit.n_parameters

    while not k and (count := count + 1) <= min(most, len(best.best_fit.weights) + _PATIENCE):
        best = max(best, fit(count, rows), key=merit)
    return GaussianFit(
        best.best_fit.rescaled(centre, scale),
        best.labeller.rescaled(centre, scale),
        best.predictive.rescaled(centre, scale),
        best.trace - len(Z) * np.log(scale).sum(),
        best.prior_scale,
    )


def _race(
    early: Likelihood, model: Likelihood, runners: list[_Runner], tol: float, max_iter: int
) -> _Runner:
    """Halve the field after each heat. The last quarter run on `model`, which has every row."""
    steps = _FIRST_HEAT
    for track, field_size in ((early, len(runners) // 4), (model, 0)):
        if (growth := len(track.rows) / len(early.rows)) > 1:
            runners = [_Runner(growth * r.sums, r.prior_scale) for r in runners]
        while len(runners) > max(field_size, _FINALISTS):
            keep = max(len(runners) // 2, _FINALISTS)
            runners = _distinct(_run(track, runners, tol, min(steps, max_iter)))[:keep]
            steps += steps // 2
    return _run(model, runners, tol, max_iter)[0]


def _run(model: Likelihood, runners: list[_Runner], tol: float, steps: int) -> list[_Runner]:
    """Advance the runners that have not finished, and rank them all, the best first."""
    for _ in range(steps):
        if not (going := [r for r in runners if not r.finished(tol * len(model.rows))]):
            break
        stepped = model.step(
            np.array([r.sums for r in going]), np.array([r.prior_scale for r in going])
        )
        for runner, objective, runner.sums, runner.prior_scale in zip(going, *stepped, strict=True):
            runner.trace.append(objective)
    sums = np.array([r.sums for r in runners])
    objectives = model.bonus(sums) + [r.trace[-1] for r in runners]
    return [runners[i] for i in np.lexsort([-objectives, ~model.sound(sums)])]


def _distinct(runners: list[_Runner]) -> list[_Runner]:
    """Leave out those that follow a better one, so that the field stays varied."""
    counts = np.sort([r.sums[:, 0] for r in runners])
    alike = np.abs(counts[:, None] - counts).max(axis=-1) < _SAME_WEIGHTS * counts[0].sum()
    return [r for r, led in zip(runners, np.tril(alike, -1).any(axis=1), strict=True) if not led]


def _laws(model: Likelihood, runner: _Runner) -> GaussianFit:
    sums = runner.sums[None]
    weights, means, covariances, log_weights, _, prior_scale = (
        part[0] for part in model.clusters(sums, np.array([runner.prior_scale]))
    )
    best_fit = EllipticalMixture(weights, means, covariances)
    return GaussianFit(
        best_fit,
        EllipticalMixture(special.softmax(log_weights), means, covariances),
        model.predictive(runner.sums, best_fit),
        runner.trace + model.bonus(sums),
        float(prior_scale),
    )
