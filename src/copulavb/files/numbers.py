"""Which cells are numbers, and what they are worth."""

import re
from collections.abc import Collection, Sequence
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc

# Compared in lower case. Infinities count as missing, since no density can score them.
INFINITE = frozenset(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity"))
MISSING = INFINITE | {"", "na", "n/a", "#n/a", "<na>", "nan", "+nan", "-nan", "null", "none"}
_MINUS = "\u2212"
_GAPS = " '\u2019\u00a0\u202f"  # Between thousands, whatever the decimal mark.
_OTHER = {".": ",", ",": "."}


def _number(mark: str, stated: bool = True) -> str:
    """The pattern of a number. Unless the mark was stated, a bare 1,234 is no thousand."""
    plain = f"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    spaced, marked = (
        f"[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{3}})+(?:[{mark}][0-9]*)"
        for between in (_GAPS, _OTHER[mark])
    )
    return f"^[+{_MINUS}-]?(?:{plain}|{spaced}?|{marked}{'?' * stated})$"


_READS = {mark: re.compile(_number(mark)).match for mark in _OTHER}


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return bool(_READS["."](cell.strip()) or _READS[","](cell.strip()))


def decimal_mark(
    columns: Sequence[Sequence[str]], separator: str | None, stated: str | None, assumed: str | None
) -> tuple[str, bool]:
    """The columns' decimal mark, and whether the other mark surely parts thousands.

    Where they can be read both ways and no mark is `assumed`, it raises.
    """
    if stated:
        return stated, True
    columns = [[cell for cell in cells if is_number(cell)] for cells in columns]
    numbers = [cell for cells in columns for cell in cells]
    only = {mark: sum(not _READS[_OTHER[mark]](cell) for cell in numbers) for mark in _OTHER}
    if any(only.values()):
        mark = max(only, key=only.__getitem__)
        return mark, mark == assumed or any("," in cell and "." in cell for cell in numbers)
    if assumed:
        return assumed, True

    # What is left is whole numbers and the likes of 1,234 and 1.234.
    usual = "," if separator == ";" else "."
    unusual = [cell for cell in numbers if _OTHER[usual] in cell]
    if usual == "," and len(unusual) == len(numbers):
        return ".", False  # Thousands would hardly all lie between 1.000 and 999.999.
    if doubtful := unusual or [cell for cells in columns for cell in _likely_thousands(cells)]:
        raise ValueError(
            f"{doubtful[0]!r} could have a decimal mark or a thousands mark; "
            "say which mark is the decimal one with --decimal point or --decimal comma"
        )
    return usual, False


def _likely_thousands(cells: Sequence[str]) -> list[str]:
    """The likes of 1.038 in a column where they would be far smaller than the likes of 960."""
    digits = [cell.lstrip(f"+-{_MINUS}") for cell in cells]
    whole = [float(text) for text in digits if text.isdigit()]
    marked = [text for text in digits if re.fullmatch(r"\d+[.,]\d{3}", text)]
    if not whole or not marked or max(whole) >= 1000:
        return []
    return marked if 2 * median(int(text[:-4]) for text in marked) < median(whole) else []


def plain_numbers(cells: pa.ChunkedArray, mark: str, stated: bool) -> pa.ChunkedArray:
    """Each number respelt as -1234.5, digit for digit, and null for every other cell."""
    text = pc.if_else(pc.match_substring_regex(cells, _number(mark, stated)), cells, None)
    if pc.any(pc.match_substring_regex(text, f"[{_GAPS}{_MINUS}{_OTHER[mark]}]")).as_py():
        text = pc.replace_substring_regex(text, f"[{_GAPS}{_OTHER[mark]}]", "")
        text = pc.replace_substring(text, _MINUS, "-")
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def missing_numbers(missing: Collection[str], mark: str, stated: bool) -> list[float]:
    """The numbers among the spellings of a missing value, with the file's mark or the other."""
    texts = pa.chunked_array([list(missing)])
    readings = [(mark, stated), (".", True), (",", True)]
    plain = pc.coalesce(*(plain_numbers(texts, *reading) for reading in readings))
    return plain.drop_null().cast(pa.float64()).to_pylist()
