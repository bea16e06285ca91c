"""Users' text in figures: shown as typed, in a font that has its letters."""

from contextlib import suppress
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font


def as_typed(text: str) -> dict[str, Any]:
    """Keywords for matplotlib that show this text literally, and legibly where a font exists."""
    keywords: dict[str, Any] = {"parse_math": False, "usetex": False}
    if matplotlib.rcParams["svg.fonttype"] != "none" and not text.isascii():
        usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
        lacking = frozenset(c for c in map(ord, text) if not usual.get_char_index(c))
        if lacking and (family := _family_with(lacking)):
            keywords["fontfamily"] = [*matplotlib.rcParams["font.family"], family]
    return keywords


@cache
def _family_with(letters: frozenset[int]) -> str | None:
    # Matplotlib's own list is cached, and lacks fonts that were installed since.
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("Bold" in path, path)):
        with suppress(OSError, RuntimeError):  # a file that FreeType cannot use
            font = FT2Font(path)
            if all(map(font.get_char_index, letters)):
                font_manager.fontManager.addfont(path)
                return font.family_name
    return None


def shortened(name: str, longest: int) -> str:
    name = "".join(c if c.isprintable() else " " for c in name)
    return name if len(name) <= longest else name[: longest - 1] + "…"


def label(ax: Axes, x: str, y: str, longest: int = 50) -> None:
    ax.set_xlabel(shortened(x, longest), **as_typed(x))
    ax.set_ylabel(shortened(y, longest), **as_typed(y))
