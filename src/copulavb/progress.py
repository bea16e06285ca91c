"""What long work says on standard error: how far it has come, and that it is compiling."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

from numba.core import event
from tqdm import tqdm

_DELAY = 1.0  # seconds of a loop before its bar appears
_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"


@dataclass
class _Display:
    label: str
    bar: tqdm | None = None  # of the outermost loop that is running
    span: tuple[float, float] = (0.0, 1.0)  # where the part in hand starts on it, and its length


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def show_progress(label: str = "Working") -> Iterator[None]:
    """Within this block, a fitted model's work on many rows shows a bar on standard error."""
    token = _display.set(_Display(label))
    try:
        yield
    finally:
        _display.reset(token)


def tracked[Part](parts: Sequence[Part]) -> Iterator[Part]:
    """The parts of a long loop. A loop within another fills that one's current part of the bar."""
    display = _display.get()
    if display is None or len(parts) < 2:
        yield from parts
        return
    outer, (start, length) = display.bar, display.span
    if (bar := outer) is None:
        bar = tqdm(
            desc=display.label, total=1, leave=False, delay=_DELAY, miniters=0, bar_format=_FORMAT
        )
    step = length / len(parts)
    try:
        for number, part in enumerate(parts):
            display.bar, display.span = bar, (start + number * step, step)
            yield part
            bar.update(max(min(start + (number + 1) * step, 1 - 1e-9) - bar.n, 0))
    finally:
        display.bar, display.span = outer, (start, length)
        if outer is None:
            bar.close()


class _Compiling(event.Listener):
    """numba runs its passes only on code that its cache lacks."""

    def on_start(self, started: event.Event) -> None:
        if started.data["module"].startswith("copulavb."):
            _say_compiling()

    def on_end(self, _: event.Event) -> None:
        pass


@cache
def _say_compiling() -> None:
    with tqdm.external_write_mode(sys.stderr):
        logging.getLogger("copulavb").warning(
            "Compiling copulavb's inner loops; the result is kept for later runs..."
        )


event.register("numba:run_pass", _Compiling())
