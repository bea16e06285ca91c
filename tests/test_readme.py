"""The README's figures on accuracy and speed are those of the measured pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
FIGURE = re.compile(r"\+\d\.\d+|\d[\d.]*(?:%| m?s\b)")


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_each_headline_figure_stands_on_a_measured_page():
    section = read("README.md").partition("### On unseen data")[2].partition("\n## ")[0]
    quoted = set(FIGURE.findall(section))
    assert quoted
    assert quoted <= set(FIGURE.findall(read("docs/accuracy.md") + read("docs/speed.md")))
