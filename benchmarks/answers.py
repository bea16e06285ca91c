"""Each method behind one call: rows and K in, labels and held-out densities out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import r_peers
from gaussian_peers import bic_gmm, gmm

from copulavb import CopulaVB
from copulavb.benchmark.methods.baselines import EllipticalMixture


@dataclass(frozen=True)
class Answer:
    labels: np.ndarray
    log_density: np.ndarray  # of the test rows
    k: int
    model: Any = None  # has `tail_probability`, if the method gives one


def installed_peers() -> list[str]:
    return ["GMM", *filter(r_peers.version, r_peers.PEERS)]


def answer(method: str, X: np.ndarray, k: int | None, X_test: np.ndarray) -> Answer | None:
    """With k None the method chooses K. A failed fit of an R peer gives None."""
    if method in r_peers.PEERS:
        outputs = r_peers.cached_run(method, X, k, X_test)
        return None if outputs is None else _from_r(outputs)
    if method == "CVB":
        model = CopulaVB(k or "auto").fit(X)
    elif k:
        model = gmm(X, k)
    else:
        model = bic_gmm(X)
    return Answer(model.predict(X), model.score_samples(X_test), len(model.summary()), model)


def _from_r(outputs: r_peers.Outputs) -> Answer:
    labels = outputs["labels"].astype(int)
    if "means" not in outputs:
        return Answer(labels, outputs["log_density"], labels.max())
    model = EllipticalMixture(outputs["weights"], outputs["means"], outputs["covariances"])
    return Answer(labels, outputs["log_density"], len(model.weights), model)
