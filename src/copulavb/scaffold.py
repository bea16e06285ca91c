"""Lay out the benchmark workflow in a folder of the user's."""

import filecmp
import shutil
from pathlib import Path

from copulavb.files.writing import whole

# pyproject.toml packs the same parts into the wheel.
PARTS = ("Snakefile", "config.yaml", "environment.yml", "profiles", "workflow", "data")


def workflow_root() -> Path:
    """The wheel's copy of the workflow, or the checkout under an editable install."""
    package = Path(__file__).resolve().parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def lay_out(folder: Path) -> list[Path]:
    """Copy the workflow's files into `folder`, and return those that were new.

    If one of them is there already with other content, nothing is written.
    """
    root = workflow_root()
    sources = [
        path
        for part in PARTS
        for path in (sorted((root / part).rglob("*")) if (root / part).is_dir() else [root / part])
        if not path.is_dir() and "__pycache__" not in path.parts
    ]
    new = {}
    for source in sources:
        target = folder / source.relative_to(root)
        if not (target.exists() or target.is_symlink()):
            new[target] = source
        elif not (target.is_file() and filecmp.cmp(source, target, shallow=False)):
            raise ValueError(
                f"{target} exists and differs, so nothing was written; choose another folder"
            )
    with whole(*new) as drafts:
        for source, draft in zip(new.values(), drafts, strict=True):
            shutil.copyfile(source, draft)
    return list(new)
