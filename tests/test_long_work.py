"""Work on many rows: what it may skip, and what it says meanwhile."""

import os
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from tqdm import tqdm

from copulavb import CopulaHMM, CopulaVB, diagnostics, progress, show_progress
from copulavb.diagnostics.thresholds import enough_rows
from copulavb.model.cluster import Cluster

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 4)) + RNG.normal(size=(600, 1)) + 6 * (np.arange(600) // 50 % 2)[:, None]


@pytest.fixture(scope="module")
def models():
    return {kind: kind(2).fit(X) for kind in (CopulaVB, CopulaHMM)}


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        (CopulaVB, "predict_proba"),
        (CopulaVB, "score_samples"),
        (CopulaHMM, "filter"),
        (CopulaHMM, "score_samples"),
    ],
)
def test_only_rows_with_gaps_are_integrated(models, kind, method, monkeypatch):
    answer, gappy = getattr(models[kind], method), X.copy()
    gappy[[500, 550], 1] = np.nan
    sizes, points = [], Cluster.points

    def counted(cluster, cells, *more):
        sizes.append(len(cells))
        return points(cluster, cells, *more)

    monkeypatch.setattr(Cluster, "points", counted)
    found = answer(gappy)
    assert set(sizes) == {2}
    np.testing.assert_allclose(found[:500], answer(X[:500]))
    if kind is CopulaVB:
        np.testing.assert_allclose(found[[500, 550]], answer(gappy[[500, 550]]))


def test_the_threshold_is_that_of_scoring_every_simulated_row(models):
    model, rates = models[CopulaVB], [0.002, 0.01, 0.3, 1]
    truth = np.quantile(model.score_samples(enough_rows(model, 0.002).rows), rates)
    np.testing.assert_allclose(diagnostics.anomaly_threshold(model, rates), truth)
    np.testing.assert_allclose(diagnostics.anomaly_threshold(model, 0.01), truth[1])


def test_nested_loops_fill_one_bar_and_only_when_asked(models, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(progress, "tqdm", partial(tqdm, mininterval=0))
    monkeypatch.setattr("copulavb.model.distribution._STEP", 300)
    with show_progress("Scoring"):
        models[CopulaVB].score_samples(X)
    shares = list(map(int, re.findall(r"Scoring: +(\d+)%", capsys.readouterr().err)))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 100)
    assert len(set(shares)) > 10
    models[CopulaVB].score_samples(X)
    assert not capsys.readouterr().err


def test_python_hears_of_compiling_once_and_only_of_ours(tmp_path):
    code = (
        "import numba, numpy as np, copulavb.estimator; numba.njit(lambda: 1)();"
        "from copulavb.families.margins import MARGINS; MARGINS['normal'].scores(*np.ones((2, 2)))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for times in (1, 0):
        done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
        assert done.returncode == 0
        assert done.stderr.count(b"Compiling") == times
