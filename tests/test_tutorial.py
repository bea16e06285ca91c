"""Checks the tutorial and the API page. Run as a script, this refreshes the tutorial."""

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

from copulavb import CopulaVB, diagnostics, plots
from copulavb.diagnostics.cli import main

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "tutorial.md"
STEP = re.compile(r"```(sh|python)\n(.*?)```\n\n```text\n(.*?)```", re.DOTALL)
NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")

matplotlib.use("agg")


def follow(page, folder):
    """The page with what its steps print today."""

    def step(match):
        language, code, _ = match.groups()
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            if language == "sh":
                assert main(shlex.split(code)[1:]) == 0
            else:
                exec(code, {})
        return f"```{language}\n{code}```\n\n```text\n{printed.getvalue()}```"

    shutil.copytree(ROOT / "data", folder / "data")
    with contextlib.chdir(folder):
        return STEP.sub(step, page)


def test_the_tutorial_shows_what_its_steps_print(tmp_path):
    shown = PAGE.read_text(encoding="utf-8")
    printed = follow(shown, tmp_path)
    assert len(STEP.findall(shown)) == 3
    assert NUMBER.sub("#", printed) == NUMBER.sub("#", shown)
    for new, old in zip(NUMBER.findall(printed), NUMBER.findall(shown), strict=True):
        # Another processor may move a figure by a few percent, or tip its last digit.
        last_digit = 10.0 ** -len(old.partition(".")[2])
        wanted = pytest.approx(float(old.replace(",", "")), rel=0.1, abs=1.01 * last_digit)
        assert float(new.replace(",", "")) == wanted


def test_the_api_page_is_complete_and_its_examples_run(monkeypatch):
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    defaults = re.findall(r"^\| `(\w+)` \| `([^`]*)` \|", page, re.MULTILINE)
    assert {name: ast.literal_eval(value) for name, value in defaults} == CopulaVB().get_params()
    functions = [
        *(name for name in vars(CopulaVB) if not name.startswith(("_", "set_"))),
        *(name for name in diagnostics.__all__ if name.islower()),
        *(name for name in vars(plots) if name.startswith("plot_")),
    ]
    assert [name for name in functions if f"{name}(" not in page] == []
    monkeypatch.chdir(ROOT)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PAGE.write_text(follow(PAGE.read_text(encoding="utf-8"), Path(scratch)), encoding="utf-8")
        shutil.copy(Path(scratch, "tutorial.png"), PAGE.parent)
