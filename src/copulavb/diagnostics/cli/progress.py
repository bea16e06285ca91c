"""What the commands say on standard error while they work."""

import sys
from contextlib import AbstractContextManager, nullcontext

lazy from copulavb.progress import show_progress  # loads numba, which a refusal does not wait for

_LONG = 100_000  # cells from which progress is shown in a log too, not just on a terminal


def is_shown(cells: int) -> bool:
    return sys.stderr.isatty() or cells >= _LONG


def announce(step: str, cells: int) -> None:
    if is_shown(cells):
        print(f"{step}...", file=sys.stderr)


def step(name: str, cells: int) -> AbstractContextManager[None]:
    """Announce a step, and show a bar for its long loops."""
    announce(name, cells)
    return show_progress(name) if is_shown(cells) else nullcontext()
