"""Every measured figure in the README is generated, and current."""

import re
from pathlib import Path

from copulavb.benchmark.tables.documents import filled

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_generated_blocks_match_the_committed_tables(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "<!-- generated" in README
    assert filled(README) == README


def test_no_result_is_typed_by_hand():
    results = README.partition("\n## Results")[2].partition("\n## ")[0]
    prose = re.sub(r"<!-- generated.*?<!-- end generated -->", "", results, flags=re.S)
    assert results != prose
    assert not re.findall(r"\d\.\d+|\d ?%|\d m?s\b", prose)
