"""The real workflow, on the study in docs/configuration.md, with no src/ beside it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from copulavb.benchmark.jobs.sources import PACKAGE
from copulavb.benchmark.tables.table import load_tables
from copulavb.scaffold import lay_out

GUIDE = Path(__file__).parents[1] / "docs" / "configuration.md"
METHODS = ["cvb", "cvb-archimedean", "em-gmm", "birch", "awkward"]
TINY = {
    "methods": METHODS,
    "batched_methods": METHODS,
    "method_definitions": {"awkward": {"model": "awkward.py:awkward"}},
    "sampling": {"held_out_rows": 200, "folds": 3},
    "bootstrap_replicates": 50,
    "figures": {"dpi": 30, "formats": ["png"]},
}
ONE_FIT = "results/mine/work/fits/em-gmm/wedges.pkl", "--config", "datasets=[wedges]"
AWKWARD = """
import os, time
from sklearn.cluster import KMeans

def awkward(X, k, seed):
    with open("threads", "w") as file:
        file.write(os.environ["OMP_NUM_THREADS"] + os.environ["OPENBLAS_NUM_THREADS"])
    if len(X) == 80 and os.path.exists("stall"):  # after its first output is written
        os.remove("stall")
        time.sleep(600)
    if seed == 1 and len(X) == 300:
        raise ValueError("<b>no luck</b>")
    return KMeans(k, random_state=seed).fit(X)
"""


class Project:
    """A folder from `copulavb init`, with a private copy of the package that tests may edit."""

    def __init__(self, base):
        self.folder, self.package = base / "project", base / "site" / "copulavb"
        self.results = self.folder / "results" / "mine"
        shutil.copytree(PACKAGE, self.package)
        lay_out(self.folder)
        for name, text in re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", GUIDE.read_text(), re.S):
            (self.folder / name).write_text(text)
        (self.folder / "tiny.yaml").write_text(yaml.safe_dump(TINY))
        (self.folder / "awkward.py").write_text(AWKWARD)
        a, b = np.random.default_rng(0).normal(size=(2, 120))
        side = np.arange(120) % 2
        parts = {
            "length": a + 9 * side,
            "mass": b + 9 * side,
            "supplier": np.array(["x", "y"])[side],
        }
        pd.DataFrame(parts).to_csv(self.folder / "parts.csv", index=False)
        pd.DataFrame({"inlet": a, "outlet": a + b}).to_csv(self.folder / "sensors.csv", index=False)

    def start(self, *arguments):
        command = [sys.executable, "-m", "snakemake", "--configfile", "study.yaml", "tiny.yaml"]
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "64")
        return subprocess.Popen(
            [*command, *arguments],
            cwd=self.folder,
            env=os.environ | threads | {"PYTHONPATH": str(self.package.parent)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True):
        process = self.start(*arguments)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def refits(self, *arguments):
        return set(re.findall(r"wildcards: method=([\w-]+)", self.run("--dry-run", *arguments)))

    @contextmanager
    def edited(self, *names):
        paths = [self.package / name for name in names]
        before = [(path, path.read_bytes(), path.stat()) for path in paths]
        for path, content, _ in before:
            path.write_bytes(content + b"\nEDITED = True\n")
        try:
            yield
        finally:
            for path, content, stat in before:
                path.write_bytes(content)
                os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workflow"))
    project.run("--cores", "8")
    return project


def test_the_documented_additions_reach_the_scores(project):
    scores = pd.read_csv(project.results / "scores.csv")
    assert list(scores) == ["dataset", "method", "k", "seed", "metric", "value"]
    means = scores[scores["k"] == 2].groupby(["dataset", "method", "metric"])["value"].mean()
    for method in METHODS[:4]:
        assert means["wedges", method, "ari"] > 0.6
        assert means["parts", method, "ari"] > 0.95
        assert 0.5 <= means["sensors", method, "largest_share"] <= 1
    assert 0 < means["sensors", "cvb", "tail_probability"] < 1
    assert ("sensors", "cvb", "ari") not in means
    assert ("wedges", "birch", "aic") not in means


def test_a_failure_shows_in_the_tables_and_the_page(project):
    tables = load_tables(project.results / "tables" / "tables.json")
    assert tables["ari"].column("awkward")[0].shown == "failed (1 of 3)"
    page = (project.results / "report.html").read_text()
    assert "2 of the fits failed" in page and "&lt;b&gt;no luck" in page


def test_the_report_is_self_contained(project):
    page = (project.results / "report.html").read_text()
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(link.startswith(("data:", "#")) for link in links)
    assert page.count("<img") == len(list(project.results.glob("figures/**/*.png"))) == 17


def test_jobs_get_one_thread(project):
    assert (project.folder / "threads").read_text() == "11"


def test_a_second_run_does_nothing_even_after_edits_to_the_command_line(project):
    with project.edited(
        "diagnostics/cli/__init__.py", "diagnostics/report/__init__.py", "files/reading.py"
    ):
        output = project.run("--dry-run")
    assert not re.findall(r"rule (make_dataset|fit|score)", output)
    assert "Nothing to be done" in project.run("--cores", "1")


def test_an_edit_refits_just_the_methods_that_it_affects(project):
    with project.edited("estimator.py"):
        assert project.refits() == {"cvb", "cvb-archimedean"}
    changed = json.dumps({"em-gmm": {"options": {"starts": 3}}})
    assert project.refits("--config", f"method_definitions={changed}") == {"em-gmm"}


def test_an_upgraded_library_refits_everything_even_after_an_interruption(tmp_path):
    copy = Project(tmp_path)
    copy.run("--cores=2", *ONE_FIT)
    upgrade = copy.package.parent / "scipy-99.dist-info"
    upgrade.mkdir()
    (upgrade / "METADATA").write_text("Name: scipy\nVersion: 99\n")
    copy.run("--cores=2", *ONE_FIT, "--until", "make_dataset")
    assert copy.refits(*ONE_FIT) == {"em-gmm"}


def test_a_killed_run_resumes_and_one_core_gives_the_same_scores(project):
    expected = (project.results / "scores.csv").read_bytes()
    (project.results / "scores.csv").unlink()
    for folder in ("scored", "fits/cvb", "fits/em-gmm", "fits/awkward"):
        shutil.rmtree(project.results / "work" / folder)
    command = "--cores", "1", "results/mine/scores.csv"
    stall = project.folder / "stall"
    stall.touch()
    victim = project.start(*command)
    try:
        while stall.exists():
            assert victim.poll() is None, victim.stdout.read()
            time.sleep(0.1)
        assert "another run is writing" in project.run(*command, succeeds=False)
    finally:
        os.killpg(victim.pid, signal.SIGKILL)
        victim.communicate()
    project.run(*command)
    assert (project.results / "scores.csv").read_bytes() == expected


def test_a_read_only_install_with_no_home_compiles_in_memory(tmp_path):
    package, blocked = tmp_path / "copulavb", tmp_path / "a-file"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file where a folder is due stops anyone.
    for path in [blocked, *(f.with_name("__pycache__") for f in package.rglob("__init__.py"))]:
        path.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "home"))
    script = (
        "import numpy as np, copulavb\n"
        "X = np.random.default_rng(0).normal(size=(50, 2))\n"
        "model = copulavb.CopulaVB(1, marginals='normal', copulas='gaussian').fit(X)\n"
        "print(copulavb.__file__, round(model.score(X)))"
    )
    environment = os.environ | places | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split() == [str(package / "__init__.py"), "-3"]


def test_a_bad_option_stops_the_run_before_any_job(project):
    changed = json.dumps({"birch": {"options": {"treshold": 1}}})
    arguments = "--config", "results=elsewhere", f"method_definitions={changed}"
    output = project.run("--cores", "1", *arguments, succeeds=False)
    assert re.search("method 'birch'.*'treshold'", output)
    assert not list(project.folder.glob("elsewhere/**/*.pkl"))


def test_the_workflow_lints_clean(project):
    assert "Congratulations" in project.run("--lint")
