"""mclust and vineclust, run through Rscript."""

import functools
import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from gaussian_peers import CACHE

PEERS = ("mclust", "vineclust")
SCRIPT = Path(__file__).with_suffix(".R")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

Outputs = dict[str, np.ndarray]


@functools.cache
def version(peer: str) -> str | None:
    """The R package's version, or None where it or R is not installed."""
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", "-e", f"cat(format(packageVersion('{peer}')))"]
    return subprocess.run(command, capture_output=True, text=True).stdout or None


def run(peer: str, X: np.ndarray, k: int | None, X_test: np.ndarray) -> Outputs | None:
    """What r_peers.R writes, in the data's units, or None if the fit fails.

    Both peers start from distances, so they get columns of equal spread. The columns are not
    centred, since vineclust offers its gamma and log-normal margins only to positive values.
    """
    scale = X.std(axis=0)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "train.txt"), X / scale)
        np.savetxt(Path(folder, "test.txt"), X_test / scale)
        command = ["Rscript", str(SCRIPT), peer, str(k or 0), folder]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
        if done.returncode:
            logging.warning("%s failed: %s", peer, done.stderr.strip())
            return None
        outputs = {path.stem: np.loadtxt(path, ndmin=1) for path in Path(folder).glob("*.out")}
    outputs["log_density"] -= np.log(scale).sum()
    if "means" in outputs:
        outputs["means"] = outputs["means"].reshape(-1, 2) * scale
        outputs["covariances"] = outputs["covariances"].reshape(-1, 2, 2) * np.outer(scale, scale)
    return outputs


def cached_run(peer: str, X: np.ndarray, k: int | None, X_test: np.ndarray) -> Outputs | None:
    X, X_test = np.ascontiguousarray(X), np.ascontiguousarray(X_test)
    return _cached_run(peer, X, k, X_test, f"{version(peer)} {SCRIPT.read_text()}")


@CACHE.cache
def _cached_run(
    peer: str, X: np.ndarray, k: int | None, X_test: np.ndarray, fingerprint: str
) -> Outputs | None:
    return run(peer, X, k, X_test)
