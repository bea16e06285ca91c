"""One method's scores on one case. A failed fit gives None."""

import numpy as np
from answers import Answer, answer
from cases import Case
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from copulavb.benchmark.data.real_pairs import Pair, folds
from copulavb.benchmark.metrics.catalogue import TAIL_LEVEL, true_tails

OPEN_QUESTION = 0.01  # a tail probability this far from 0 and 1 is one worth asking about

Scores = dict[str, float] | None


def with_k_given(method: str, case: Case) -> Scores:
    if not (given := answer(method, case.X, case.k, case.X_test)):
        return None
    scores = {
        "ari": adjusted_rand_score(case.y, given.labels),
        "oracle_ari": adjusted_rand_score(case.y, case.scenario.predict(case.X)),
        "kl": _kl(case, given),
    }
    questions = true_tails(case, TAIL_LEVEL)
    if given.model:
        errors = [given.model.tail_probability(at, tails) - p for at, tails, p in questions]
        scores["tail_error"] = np.abs(errors).max()
    if method == "CVB":
        scores |= _tau_coverage(case, given) | _tail_coverage(questions, given)
    return scores


def with_k_chosen(method: str, case: Case) -> Scores:
    chosen = answer(method, case.X, None, case.X_test)
    return chosen and {"kl": _kl(case, chosen), "true_k": float(chosen.k == case.k)}


def held_out_density(method: str, pair: Pair) -> Scores:
    answers = [answer(method, train, None, test) for train, test in folds(pair.X)]
    if None in answers:
        return None
    log_density = np.concatenate([fold.log_density for fold in answers]).mean()
    return {"rows": len(pair.X), "log_density": log_density}


def recovered_labels(method: str, pair: Pair) -> Scores:
    given = answer(method, pair.X, pair.k, pair.X)
    return given and {"rows": len(pair.X), "ari": adjusted_rand_score(pair.y, given.labels)}


def _kl(case: Case, fitted: Answer) -> float:
    return np.mean(case.scenario.log_density(case.X_test) - fitted.log_density)


def _tau_coverage(case: Case, fitted: Answer) -> dict[str, float]:
    """Clusters are matched by the rows they share. One matched to an empty cluster is a miss."""
    shared = confusion_matrix(case.y, fitted.labels, labels=range(case.k))
    matched = fitted.model.summary().iloc[linear_sum_assignment(shared, maximize=True)[1]]
    taus = case.scenario.taus
    covered = (matched.tau_low <= taus) & (taus <= matched.tau_high) & (matched.weight > 0)
    return {"taus": case.k, "taus_covered": covered.sum()}


def _tail_coverage(questions: list, fitted: Answer) -> dict[str, float]:
    truth = np.array([p for *_, p in questions])
    low, high = np.transpose([fitted.model.tail_interval(at, tails) for at, tails, _ in questions])
    covered = (low <= truth) & (truth <= high)
    is_open = np.minimum(truth, 1 - truth) >= OPEN_QUESTION
    return {
        "tails": len(truth),
        "tails_covered": covered.sum(),
        "open_tails": is_open.sum(),
        "open_tails_covered": covered[is_open].sum(),
        "open_tails_width": (high - low)[is_open].sum(),
    }
