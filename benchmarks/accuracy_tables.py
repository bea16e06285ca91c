"""From each case's scores to the tables of docs/accuracy.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pages import table, verdict

REPLICATES = 2000
WORST = 5


@dataclass(frozen=True)
class Measure:
    label: str
    suite: str
    statistic: Callable[[np.recarray, np.recarray], float]  # of a method's scores, and GMM's
    form: str = ".3f"
    target: str = ""
    met: Callable[[float], bool] | None = None


def _share(part: str, whole: str) -> Callable:
    return lambda own, _: own[part].sum() / own[whole].sum()


def _over_gmm(score: str) -> Callable:
    return lambda own, gmm: own[score].mean() / gmm[score].mean()


def _less_gmm(score: str, sign: int = 1) -> Callable:
    return lambda own, gmm: sign * np.mean(own[score] - gmm[score])


def _gain(own: np.recarray, gmm: np.recarray) -> np.ndarray:
    return own["log_density"] - gmm["log_density"]


# fmt: off
SYNTHETIC = [
    Measure("ARI as a share of the oracle's", "given", _share("ari", "oracle_ari"),
            ".3f", "0.975 or more", lambda value: value >= 0.975),
    Measure("KL from the truth, over GMM's", "given", _over_gmm("kl"),
            ".3f", "0.15 or less", lambda value: value <= 0.15),
    Measure("worst-corner tail error, over GMM's", "given", _over_gmm("tail_error"),
            ".3f", "0.33 or less", lambda value: value <= 0.33),
    Measure("K chosen: KL from the truth, over BIC-GMM's", "chosen", _over_gmm("kl"),
            ".3f", "0.33 or less", lambda value: value <= 0.33),
    Measure("K chosen: the true K is found", "chosen", lambda own, _: own["true_k"].mean(),
            ".1%", "90% or more", lambda value: value >= 0.9),
    Measure("90% intervals on tau cover the truth", "given", _share("taus_covered", "taus"),
            ".1%", "85% to 95%", lambda value: 0.85 <= value <= 0.95),
    Measure("Gaussian mixtures: ARI lost to GMM", "gaussian", _less_gmm("ari", -1),
            "z.4f", "under 0.005", lambda value: value < 0.005),
    Measure("Gaussian mixtures: nats a row lost to GMM", "gaussian", _less_gmm("kl"),
            "z.4f", "under 0.002", lambda value: value < 0.002),
]
ARI_SHARE, KL_RATIO = SYNTHETIC[:2]
REAL = [
    Measure("held-out log-density above BIC-GMM's", "density", lambda *s: np.mean(_gain(*s) > 0),
            ".1%", "85% or more", lambda value: value >= 0.85),
    Measure("worst loss, nats a row", "density", lambda *s: max(0, -_gain(*s).min()),
            ".3f", "under 0.05", lambda value: value < 0.05),
    Measure("median gain, nats a row", "density", lambda *s: np.median(_gain(*s))),
    Measure("labelled: mean ARI less GMM's", "labelled", _less_gmm("ari"),
            "+z.3f", "+0.02 or more", lambda value: value >= 0.02),
    Measure("labelled: mean ARI", "labelled", lambda own, _: own["ari"].mean()),
]
TAILS = [
    Measure("coverage, every corner", "given", _share("tails_covered", "tails"), ".1%"),
    Measure("coverage, where the truth is from 0.01 to 0.99", "given",
            _share("open_tails_covered", "open_tails"), ".1%"),
    Measure("mean width there", "given", _share("open_tails_width", "open_tails")),
]
# fmt: on


def blocks(scores: pd.DataFrame) -> dict[str, str]:
    """Each block of the page. `scores` has a row for each suite, case and method."""
    peers = [method for method in ("GMM", "mclust") if method in set(scores.method)]
    parts = {part: scores[scores.part == part] for part in scores.part.dropna().unique()}
    real = [
        f"**{part.capitalize()}** ({_count(own, 'density')} pairs, and "
        f"{_count(own, 'labelled')} labelled)\n\n{_targets(REAL, own, peers[1:])}"
        for part, own in sorted({"all": scores, **parts}.items())
    ]
    return {
        "synthetic": f"{_count(scores, 'given')} random scenarios and {_count(scores, 'gaussian')} "
        f"Gaussian mixtures.\n\n{_targets(SYNTHETIC, scores, peers)}",
        "vineclust": _beside_vineclust(scores, peers),
        "tails": _targets(TAILS, scores, []),
        "real": "\n\n".join(real),
        "losses": "\n\n".join(
            [
                _worst(scores, "density", "log_density", "held-out log-density", "BIC-GMM"),
                _worst(scores, "labelled", "ari", "ARI", "GMM"),
                _worst(scores, "given", "ari", "ARI", "GMM"),
            ]
        ),
        "failures": _failures(scores),
    }


def _count(scores: pd.DataFrame, suite: str) -> int:
    return scores[scores.suite == suite].case.nunique()


def _paired(scores: pd.DataFrame, suite: str, method: str) -> list[pd.DataFrame]:
    """The method's scores and GMM's, on the cases that the method fitted."""
    fitted = scores[(scores.suite == suite) & ~scores.failed].set_index("case")
    own = fitted[fitted.method == method]
    return [own, fitted[fitted.method == "GMM"].loc[own.index]]


def _records(scores: pd.DataFrame, suite: str, method: str) -> list[np.recarray]:
    frames = _paired(scores, suite, method)
    return [frame.select_dtypes("number").to_records(index=False) for frame in frames]


def _targets(measures: Sequence[Measure], scores: pd.DataFrame, peers: Sequence[str]) -> str:
    rows = []
    for measure in measures:
        own, gmm = _records(scores, measure.suite, "CVB")
        value = measure.statistic(own, gmm)
        picks = np.random.default_rng(0).integers(len(own), size=(REPLICATES, len(own)))
        replicates = [measure.statistic(own[pick], gmm[pick]) for pick in picks]
        low, high = np.nanquantile(replicates, [0.025, 0.975])
        row = {
            "measure": measure.label,
            "CVB": format(value, measure.form),
            "95% interval": f"{low:{measure.form}} to {high:{measure.form}}",
        }
        if measure.met:
            row |= {"target": measure.target, "verdict": verdict(measure.met(value))}
        rows.append(row | _values(measure, scores, peers))
    return table(rows)


def _beside_vineclust(scores: pd.DataFrame, peers: Sequence[str]) -> str:
    own = scores[(scores.method == "vineclust") & ~scores.failed]
    if own.empty:
        return "vineclust was not run."
    shared = scores[scores.case.isin(own.case)]
    finite = shared[shared.case.isin(own.case[np.isfinite(own.kl)])]
    text = f"Every method on the {len(own)} scenarios that vineclust fitted."
    if lost := np.isinf(own.kl).sum():
        text += (
            f" In {lost} of them vineclust gives some test row a density of 0, and so has an "
            "infinite KL; the KL row leaves those out."
        )
    rows = [
        {"measure": measure.label, **_values(measure, subset, ["CVB", "vineclust", *peers])}
        for measure, subset in ((ARI_SHARE, shared), (KL_RATIO, finite))
    ]
    return f"{text}\n\n{table(rows)}"


def _values(measure: Measure, scores: pd.DataFrame, methods: Sequence[str]) -> dict[str, str]:
    values = {m: measure.statistic(*_records(scores, measure.suite, m)) for m in methods}
    return {m: "" if np.isnan(v) else format(v, measure.form) for m, v in values.items()}


def _worst(scores: pd.DataFrame, suite: str, score: str, label: str, peer: str) -> str:
    own, gmm = _paired(scores, suite, "CVB")
    gains = own[score] - gmm[score]
    rows = [
        {
            "case": case,
            **(
                {"part": own.part[case], "rows": f"{own.rows[case]:,.0f}"}
                if own.part.notna().any()
                else {}
            ),
            "CVB": f"{own[score][case]:z.3f}",
            peer: f"{gmm[score][case]:z.3f}",
            "loss": f"{-gain:.3f}",
        }
        for case, gain in gains[gains < 0].nsmallest(WORST).items()
    ]
    kind = {"density": "pairs", "labelled": "labelled pairs", "given": "random scenarios"}[suite]
    text = f"In {label}, CVB is behind {peer} on {(gains < 0).sum()} of {len(gains)} {kind}."
    return f"{text}\n\n{table(rows)}".strip()


def _failures(scores: pd.DataFrame) -> str:
    failed = scores[scores.failed].groupby("method").case.agg("; ".join)
    lines = [f"{method} failed on: {cases}." for method, cases in failed.items()]
    return "\n\n".join(lines) or "No fit failed."
