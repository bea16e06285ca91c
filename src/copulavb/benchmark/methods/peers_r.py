"""mclust and vineclust as optional methods, run through Rscript.

Both start from distances, so they get columns of equal spread. The columns are not centred, since
vineclust offers its gamma and log-normal margins only to positive values.
"""

import functools
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from copulavb.diagnostics.gaussian.elliptical import EllipticalMixture

SCRIPT = Path(__file__).with_suffix(".R")
INSTALLERS = {
    "mclust": 'install.packages("mclust")',
    "vineclust": 'remotes::install_github("oezgesahin/vineclust")',
}


@dataclass(frozen=True)
class Mclust(EllipticalMixture):
    seconds_: float = np.nan  # of the fit alone, without R's start


@dataclass(frozen=True)
class Vineclust:
    saved: bytes
    scale: np.ndarray
    seconds_: float

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._joint(X).argmax(axis=1)

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        """Floored where a bounded margin gives a row no density, which would make KL infinite."""
        density = np.maximum(self._joint(X).sum(axis=1), np.finfo(float).eps)
        return np.log(density) - np.log(self.scale).sum()

    def _joint(self, X: np.ndarray) -> np.ndarray:
        answers = _run("weigh_vineclust", X / self.scale, saved=self.saved)
        return np.nan_to_num(answers["joint"]).reshape(-1, len(X)).T


def mclust(X: np.ndarray, k: int | None, seed: int) -> Mclust:
    """`Mclust` with all its covariance models. With no K, BIC picks one from 1 to 9."""
    _require("mclust")
    scale, width = X.std(axis=0), X.shape[1]
    answers = _run("fit_mclust", X / scale, k, seed)
    means = answers["means"].reshape(-1, width) * scale
    covariances = answers["covariances"].reshape(-1, width, width) * np.outer(scale, scale)
    return Mclust(answers["weights"], means, covariances, seconds_=answers["seconds"][0])


def vineclust(X: np.ndarray, k: int | None, seed: int) -> Vineclust:
    """`vcmm`, started from a Gaussian mixture."""
    _require("vineclust")
    if k is None:
        raise ValueError("vineclust cannot choose K")
    scale = X.std(axis=0)
    answers = _run("fit_vineclust", X / scale, k, seed)
    return Vineclust(answers["saved"], scale, answers["seconds"][0])


@functools.cache
def version(peer: str) -> str | None:
    """The R package's version, or None where it or R is not installed."""
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", "-e", f"cat(format(packageVersion('{peer}')))"]
    return subprocess.run(command, capture_output=True, text=True).stdout or None


def _require(peer: str) -> None:
    if not version(peer):
        raise ImportError(f"{peer} needs Rscript on the PATH, and in R: {INSTALLERS[peer]}")


def _run(
    task: str, X: np.ndarray, k: int | None = None, seed: int = 0, saved: bytes = b""
) -> dict[str, Any]:
    """The script's answers by name, with the fit that it was given or left as `saved`."""
    if np.isnan(X).any():
        raise ValueError("mclust and vineclust take no missing cells")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "rows.txt", X)
        (folder / "fit.rds").write_bytes(saved)
        command = ["Rscript", str(SCRIPT), task, str(k or 0), str(seed)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        answers = {path.stem: np.loadtxt(path, ndmin=1) for path in folder.glob("*.out")}
        return answers | {"saved": (folder / "fit.rds").read_bytes()}
