"""Data sets that are drawn afresh for each seed."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
lazy from sklearn.datasets import make_moons  # slow to import, and needed only here

from copulavb.benchmark.data.counting import population_scenario, separated_scenario
from copulavb.benchmark.data.datasets import Dataset, Sample
from copulavb.benchmark.data.recorded import recorded_scenario, with_gaps
from copulavb.benchmark.data.series import Regimes, autocorrelated_scenario, regime_scenario
from copulavb.benchmark.data.synthetic import declared_scenario, gaussian_scenario, random_scenario


def make_dataset(settings: Mapping[str, Any]) -> Dataset:
    first = settings.get("first_seed", 0)
    samples = [_sample(settings, first + index) for index in range(settings["seeds"])]
    columns = tuple(f"x{j + 1}" for j in range(samples[0].rows.shape[1]))
    return Dataset(settings, columns, samples)


class Moons:
    """scikit-learn's two moons. They have labels, but no density to compare with."""

    n_clusters = 2

    def __init__(self, seed: int, columns: int) -> None:
        if columns != 2:
            raise ValueError(f"the moons have 2 columns, not {columns}")

    def sample(self, n: int, seed: Any) -> tuple[np.ndarray, np.ndarray]:
        state = np.random.RandomState(seed)
        return make_moons(n, noise=0.1, random_state=state)


# Each takes a seed and a number of columns.
GENERATORS: dict[str, Callable[[int, int], Any]] = {
    "random": random_scenario,
    "gaussian": gaussian_scenario,
    "recorded": recorded_scenario,
    "separated": separated_scenario,
    "population": population_scenario,
    "regimes": regime_scenario,
    "autocorrelated": autocorrelated_scenario,
    "moons": Moons,
}


def _sample(settings: Mapping[str, Any], seed: int) -> Sample:
    if "clusters" in settings:
        changes = {key: settings[key] for key in ("separation", "tau") if key in settings}
        source = declared_scenario(settings["clusters"], **changes)
    else:
        source = GENERATORS[settings["generator"]](seed, settings.get("width", 2))
    size, held_out = settings["rows"], settings["held_out_rows"]
    if is_series := settings.get("series") or isinstance(source, Regimes):
        draws = [source.sample(size + held_out, seed)]
    else:
        draws = [source.sample(size, seed), source.sample(held_out, [2, seed])]
        draws.append(_anomalies(draws[0][0], held_out, settings["anomaly_share"], seed))
    rows, labels = map(np.concatenate, zip(*draws, strict=True))
    index, missing = np.arange(len(rows)), settings.get("missing")
    return Sample(
        seed,
        source.n_clusters,
        with_gaps(rows, missing, seed) if missing else rows,
        train=index[:size],
        test=index[size : size + held_out],
        judged=index[:size],
        screened=index[size:],
        labels=labels,
        anomalous=None if is_series else labels < 0,
        scenario=None if isinstance(source, Moons) else source,
        complete=rows if missing else None,
    )


def _anomalies(X: np.ndarray, among: int, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows planted evenly over the training rows' box, with the label -1."""
    count = max(1, round(among * share / (1 - share)))
    rng = np.random.default_rng([3, seed])
    return rng.uniform(X.min(axis=0), X.max(axis=0), (count, X.shape[1])), np.full(count, -1)
