"""What the commands say on standard error while they work."""

import sys
from contextlib import AbstractContextManager
from functools import cache

_LONG = 100_000  # cells from which progress is shown in a log too, not just on a terminal


def is_shown(cells: int) -> bool:
    return sys.stderr.isatty() or cells >= _LONG


def announce(step: str, cells: int) -> None:
    if is_shown(cells):
        print(f"{step}...", file=sys.stderr)


def compiling_announced() -> AbstractContextManager[object]:
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            _announce_compiling()

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:run_pass", Listener())


@cache
def _announce_compiling() -> None:
    from tqdm import tqdm

    tqdm.write("Compiling; the result is kept for later fits...", file=sys.stderr)
