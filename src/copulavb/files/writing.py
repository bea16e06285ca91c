"""Outputs that appear whole or not at all."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

_DRAFTS: set[Path] = set()
_MOVING = threading.Lock()


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path] = ()) -> None:
    """Refuse outputs that would replace an input or could not be written."""
    for output in outputs:
        if output.exists():
            if not output.is_file():
                raise ValueError(f"{output} is not a regular file; choose another output")
            if any(source.exists() and output.samefile(source) for source in inputs):
                raise ValueError(f"{output} is an input; choose another output")
        folder = next(parent for parent in output.resolve().parents if parent.exists())
        if not folder.is_dir():
            raise ValueError(f"{folder} is a file, not a folder; choose another output")
        if not os.access(folder, os.W_OK):
            raise ValueError(f"{folder} is not writable; choose another output")


@contextmanager
def whole(*outputs: Path) -> Iterator[list[Path]]:
    """Give a draft path for each output, and move them into place once all are written."""
    check_outputs(outputs)
    targets = [output.resolve() for output in outputs]
    drafts: list[Path] = []
    try:
        for target in targets:
            with _MOVING:
                target.parent.mkdir(parents=True, exist_ok=True)
                _DRAFTS.add(folder := Path(tempfile.mkdtemp(prefix=".draft-", dir=target.parent)))
            drafts.append(folder / target.name)
        yield drafts
        with _MOVING:
            for draft, target in zip(drafts, targets, strict=True):
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
    finally:
        for draft in drafts:
            shutil.rmtree(draft.parent, ignore_errors=True)
            _DRAFTS.discard(draft.parent)


def abandon_drafts() -> None:
    """Remove every draft and let none be moved into place, for a process that is about to end."""
    _MOVING.acquire()
    for folder in list(_DRAFTS):
        shutil.rmtree(folder, ignore_errors=True)
