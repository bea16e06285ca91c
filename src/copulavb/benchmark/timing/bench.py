"""What every section shares: the samples, the methods of config.yaml, and the clock."""

import time
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import yaml
from sklearn.metrics import adjusted_rand_score

from copulavb.benchmark.data.generated import GENERATORS
from copulavb.benchmark.jobs.handover import load_function
from copulavb.benchmark.study import MODELS
from copulavb.benchmark.tables.table import MET, MISSED, Cell
from copulavb.scaffold import workflow_root

FIRST_SEED = 2000  # lower seeds are for tuning and for the accuracy study
_TRIAL_ROWS, _TRIAL_WIDTH = 1500, 4


class Case(NamedTuple):
    rows: int
    width: int = 2
    generator: str = "random"
    seed: int = 0  # counted from the first

    def __str__(self) -> str:
        return f"{self.rows:,} x {self.width}" + ", regimes" * (self.generator == "regimes")

    def seeds(self, count: int) -> list[Case]:
        return [self._replace(seed=seed) for seed in range(count)]


class Drawn(NamedTuple):
    X: np.ndarray
    labels: np.ndarray
    scenario: Any


class Outcome(NamedTuple):
    seconds: float
    ari: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)} ({self.ari:z.2f})"


class Bench:
    """A trial shrinks every case, and takes one scenario from the tuning seeds."""

    def __init__(self, trial: bool) -> None:
        self.trial = trial
        self._outcomes: dict[tuple[str, Case, bool], Outcome] = {}

    def draw(self, case: Case) -> Drawn:
        if not self.trial:
            return _draw(case._replace(seed=FIRST_SEED + case.seed))
        return _draw(
            Case(min(case.rows, _TRIAL_ROWS), min(case.width, _TRIAL_WIDTH), case.generator)
        )

    def fit(
        self, method: str, case: Case, choose_k: bool = False, **more: Any
    ) -> tuple[Any, float]:
        """A fitted model, and the seconds that it took."""
        X, _, scenario = self.draw(case)
        function, k = _warmed_up(method), None if choose_k else scenario.n_clusters
        model, seconds = timed(lambda: function(X, k, **more))
        return model, getattr(model, "seconds_", seconds)

    def mean(self, method: str, cases: Iterable[Case], choose_k: bool = False) -> Outcome:
        """Over the cases, each fitted once however many sections ask."""
        keys = [(method, case, choose_k) for case in cases][: 1 if self.trial else None]
        for key in keys:
            if key not in self._outcomes:
                model, seconds = self.fit(*key)
                X, labels, _ = self.draw(key[1])
                self._outcomes[key] = Outcome(
                    seconds, adjusted_rand_score(labels, model.predict(X))
                )
        return Outcome(*np.mean([self._outcomes[key] for key in keys], axis=0))


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The call's result and its wall time in seconds."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def duration(seconds: float) -> str:
    value, unit = (1000 * seconds, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{float(f'{value:.3g}'):g} {unit}"


def verdict(met: bool | np.bool_) -> Cell:
    return Cell(verdict=MET if met else MISSED)


@lru_cache(32)
def _draw(case: Case) -> Drawn:
    scenario = GENERATORS[case.generator](case.seed, case.width)
    X, labels = scenario.sample(case.rows, case.seed)
    return Drawn(X, labels, scenario)


@cache
def _warmed_up(method: str) -> Callable[..., Any]:
    """The method as a function of rows and K, after fits that load its code."""
    config = yaml.safe_load((workflow_root() / "config.yaml").read_bytes())
    definition = config["method_definitions"][method]
    function, options = load_function(MODELS[definition["model"]]), definition.get("options", {})
    if definition["model"] not in ("mclust", "vineclust"):  # R starts afresh, and times itself
        for width in (2, 3):
            function(_draw(Case(600, width)).X, 2, 0, **options)
    return lambda X, k, **more: function(X, k, 0, **options | more)
