"""A study as one self-contained page."""

import base64
import io
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import yaml
from PIL import Image

from copulavb.benchmark.figures.catalogue import kind_of
from copulavb.benchmark.study import Study
from copulavb.benchmark.tables.comparisons import BOUNDS
from copulavb.benchmark.tables.findings import findings
from copulavb.benchmark.tables.table import Table

_PACKAGES = "copulavb snakemake numpy scipy numba scikit-learn pyvinecopulib pandas matplotlib"
_PIXELS = 1200  # across


def render_report(
    study: Study, tables: Mapping[str, Table], images: Mapping[str, str], config: Mapping[str, Any]
) -> str:
    """`images` holds the PNG file of each figure, by the figure's name."""
    figures = {name: (kind_of(name), _embedded(file)) for name, file in images.items()}
    versions = {"Python": platform.python_version()} | {p: version(p) for p in _PACKAGES.split()}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        findings=findings(tables),
        study=study,
        tables={name: table for name, table in tables.items() if table.rows},
        figures=figures,
        bounds=BOUNDS if study.articles else "",
        config_text=yaml.safe_dump(
            dict(config), sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
        versions=versions,
    )


def _embedded(file: str) -> str:
    """A figure as base64 WebP, which takes a fifth of the PNG's room."""
    packed = io.BytesIO()
    with Image.open(file) as image:
        image.thumbnail((_PIXELS, image.height))
        image.convert("RGB").save(packed, "WEBP", quality=70)
    return base64.b64encode(packed.getvalue()).decode()
