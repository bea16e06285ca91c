"""Which of the package's files a piece of code runs, so that editing one rebuilds its results."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]


def module_file(module: str) -> Path | None:
    """The installed file of one of this package's modules."""
    top, *parts = module.split(".")
    base = PACKAGE.joinpath(*parts)
    files = (base / "__init__.py", base.with_suffix(".py"))
    return next(filter(Path.is_file, files), None) if top == PACKAGE.name else None


def function_sources(function: str, without: str = "") -> list[str]:
    """The source files behind "module:function" or "file.py:function"."""
    place = function.rpartition(":")[0]
    return source_files(module_file(place) or place, without)


def source_files(start: str | Path, without: str = "") -> list[str]:
    """A Python file, and every file of this package that it imports, directly or not.

    Imports of the subpackage `without` are not followed. A module of the package brings the files
    that share its stem, such as its template.
    """
    found, waiting = set(), [Path(start)]
    while waiting:
        file = waiting.pop()
        if file not in found and not (without and PACKAGE / without in file.parents):
            found |= {
                file,
                *(file.parent.glob(f"{file.stem}.*") if PACKAGE in file.parents else ()),
            }
            waiting += _imported_files(file)
    return sorted(map(str, found))


@cache
def _imported_files(file: Path) -> list[Path]:
    modules = []
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (not node.level or PACKAGE in file.parents):
            package = ".".join(file.relative_to(PACKAGE.parent).parts[:-1]) if node.level else ""
            parent = resolve_name("." * node.level + (node.module or ""), package)
            submodules = (f"{parent}.{alias.name}" for alias in node.names)
            modules += [name if module_file(name) else parent for name in submodules]
    return [path for path in map(module_file, modules) if path]
