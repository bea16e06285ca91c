"""What every job needs: a log, a way to hand objects on, and functions named in the config."""

import logging
import pkgutil
import runpy
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

WORKED = "CPU seconds of work: "


def start_log(path: str) -> None:
    logging.basicConfig(filename=path, filemode="w", encoding="utf-8", format="%(message)s")
    logging.captureWarnings(True)


@contextmanager
def working() -> Iterator[None]:
    """Log the CPU time of a job's real work, to tell it from start-up and file handling."""
    start = time.process_time()
    yield
    logging.warning("%s%.3f", WORKED, time.process_time() - start)


def save(content: Any, path: str | Path) -> None:
    Path(path).write_bytes(cloudpickle.dumps(content))


def load(path: str | Path) -> Any:
    return cloudpickle.loads(Path(path).read_bytes())


def load_function(reference: str) -> Callable[..., Any]:
    """The function that "module:function" or "file.py:function" names."""
    place, _, name = reference.rpartition(":")
    if not place.endswith(".py"):
        return pkgutil.resolve_name(reference)
    defined = runpy.run_path(place)
    if not callable(defined.get(name)):
        raise ValueError(f"{place} defines no function {name!r}")
    return defined[name]
