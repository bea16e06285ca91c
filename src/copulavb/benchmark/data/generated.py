"""Data sets that are drawn afresh for each seed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from copulavb.benchmark.data.datasets import Dataset, Sample
from copulavb.benchmark.data.synthetic import Scenario, declared_scenario, random_scenario


def make_dataset(settings: Mapping[str, Any]) -> Dataset:
    samples = [_sample(settings, seed) for seed in range(settings["seeds"])]
    return Dataset(settings, ("x1", "x2"), samples)


class Moons:
    """scikit-learn's two moons. They have labels, but no density to compare with."""

    n_clusters = 2

    def sample(self, n: int, seed: Any) -> tuple[np.ndarray, np.ndarray]:
        from sklearn.datasets import make_moons  # slow to import, and needed only here

        state = np.random.RandomState(seed)
        return make_moons(n, noise=0.1, random_state=state)


GENERATORS: dict[str, Any] = {"random": random_scenario, "moons": lambda seed: Moons()}


def _sample(settings: Mapping[str, Any], seed: int) -> Sample:
    if "clusters" in settings:
        changes = {key: settings[key] for key in ("separation", "tau") if key in settings}
        source = declared_scenario(settings["clusters"], **changes)
    else:
        source = GENERATORS[settings["generator"]](seed)
    X, labels = source.sample(settings["rows"], seed)
    held_out, held_out_labels = source.sample(settings["held_out_rows"], [2, seed])
    share = settings["anomaly_share"]
    count = max(1, round(len(held_out) * share / (1 - share)))
    planted = np.random.default_rng([3, seed]).uniform(X.min(axis=0), X.max(axis=0), (count, 2))

    rows = np.vstack([X, held_out, planted])
    index = np.arange(len(rows))
    return Sample(
        seed,
        source.n_clusters,
        rows,
        train=index[: len(X)],
        test=index[len(X) : -count],
        judged=index[: len(X)],
        screened=index[len(X) :],
        labels=np.concatenate([labels, held_out_labels, np.full(count, -1)]),
        anomalous=index >= len(rows) - count,
        scenario=source if isinstance(source, Scenario) else None,
    )
