"""Write measured figures into a docs page, between its markers."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import r_peers
from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"


def table(rows: Sequence[Mapping[str, object]]) -> str:
    return tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True)


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def write_block(page: Path, name: str, text: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- /name -->`."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    content, count = re.subn(
        f"{start}.*?{end}",
        lambda _: f"{start}\n\n{text}\n\n{end}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if count != 1:
        raise ValueError(f"{page} must hold the markers {start} and {end} once")
    page.write_text(content, encoding="utf-8")


def setting() -> str:
    """The hardware and the versions."""
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    versions = {"Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "numba", "scikit-learn")}
    versions |= {name: r_peers.version(name) or "not installed" for name in r_peers.PEERS}
    return (
        f"Measured on {named[1] if named else platform.processor()} ({platform.machine()}, "
        f"{os.cpu_count()} cores, {platform.system()}) with "
        f"{', '.join(' '.join(pair) for pair in versions.items())}."
    )
