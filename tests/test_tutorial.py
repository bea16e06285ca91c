"""Runs the tutorials and the reference pages. As a script, it rewrites the tutorials' outputs."""

import ast
import contextlib
import io
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import matplotlib
import pytest

from copulavb import CopulaHMM, CopulaVB, diagnostics, plots
from copulavb.diagnostics.cli import main

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
STEP = re.compile(r"```(sh|python)\n(.*?)```\n\n```text\n(.*?)```", re.DOTALL)

matplotlib.use("agg")


def follow(path, folder):
    """The page with what its steps print today, and the names that its Python has defined."""
    names = {}

    def step(match):
        language, code, _ = match.groups()
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            if language == "sh":
                assert main(shlex.split(code)[1:]) == 0
            else:
                exec(code, names)
        return f"```{language}\n{code}```\n\n```text\n{printed.getvalue()}```"

    shutil.copytree(ROOT / "data", folder / "data")
    with contextlib.chdir(folder):
        return STEP.sub(step, path.read_text(encoding="utf-8")), names


def checked(name, folder):
    """Digits and cluster names may move, so only each step's opening words must be as shown."""

    def openings(page):
        return [re.findall("[A-Za-z]+", step[2])[:2] for step in STEP.findall(page)]

    path = DOCS / f"tutorial-{name}.md"
    shown = path.read_text(encoding="utf-8")
    printed, names = follow(path, folder)
    assert len(STEP.findall(shown)) == len(re.findall("```(?:sh|python)", shown))
    assert openings(printed) == openings(shown)
    assert (folder / f"{name}.png").exists()
    return printed, names


def test_the_penguins_clusters_are_their_species_even_with_gaps(tmp_path):
    _, names = checked("penguins", tmp_path)
    table, errors = names["table"], names["errors"]
    assert names["adjusted_rand_score"](table["species"], table["cluster"]) > 0.85
    assert table.loc[table["body_mass_g"].isna(), "review"].tolist() == [True, True]
    assert names["agreement"] > 0.65
    assert (errors["model"] < 0.8 * errors["column median"]).all()


def test_regimes_move_the_value_at_risk_to_good_effect(tmp_path):
    _, names = checked("markets", tmp_path)
    moving, flat = names["tests"].values()
    assert moving.value_at_risk.max() > 1.3 * moving.value_at_risk.min()
    assert moving.quantile_loss < flat.quantile_loss
    assert min(moving.breaches, flat.breaches) > moving.expected  # as the page admits


def test_simulated_rain_is_like_the_observed(tmp_path):
    printed, names = checked("rain", tmp_path)
    observed, simulated = names["observed"], names["simulated"]
    assert simulated.min(axis=None) == 0
    assert (simulated - simulated.round(2)).abs().max(axis=None) < 1e-9
    assert (simulated == 0).mean().tolist() == pytest.approx(
        (observed == 0).mean().tolist(), abs=0.04
    )
    assert not (observed > 4).any(axis=None)
    common, rare, anywhere = map(float, re.findall(r"return period +([\d.]+)", printed))
    assert common < anywhere < rare


def reference(name):
    return (DOCS / name).read_text(encoding="utf-8")


def test_the_reference_is_complete():
    defaults = re.findall(r"^\| `(\w+)` \| `([^`]*)` \|", reference("api.md"), re.MULTILINE)
    assert {name: ast.literal_eval(value) for name, value in defaults} == CopulaVB().get_params()
    ours = {
        kind
        for model in (CopulaVB, CopulaHMM)
        for kind in model.mro()
        if "copulavb" in kind.__module__
    }
    functions = {
        *(name for kind in ours for name in vars(kind) if not re.match(r"_|set_|\w+_$", name)),
        *(name for name in diagnostics.__all__ if name.islower()),
        *plots.__all__,
    }
    pages = "".join(map(reference, ("api.md", "queries.md", "diagnostics.md")))
    assert {name for name in functions if f"{name}(" not in pages} == set()


@pytest.mark.parametrize(
    "name",
    ["api.md", "diagnostics.md", "recorded-values.md", "time.md"],
)
def test_a_reference_pages_examples_run(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", reference(name), re.DOTALL)), names := {})
    assert names["model"].converged_


if __name__ == "__main__":
    for page in sorted(DOCS.glob("tutorial-*.md")):
        with tempfile.TemporaryDirectory() as scratch:
            page.write_text(follow(page, Path(scratch))[0], encoding="utf-8")
            for picture in Path(scratch).glob("*.png"):
                shutil.copy(picture, DOCS)
