"""Which cells are numbers, and what they are worth."""

import re
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

# Compared in lower case. Infinities count as missing, since no density can score them.
MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
    | {sign + word for sign in ("", "+", "-") for word in ("nan", "inf", "infinity")}
)
MINUS = "\u2212"
GAPS = " '\u2019\u00a0\u202f"  # Between thousands, whatever the decimal mark.
_OTHER = {".": ",", ",": "."}
_SIGN = f"[+{MINUS}-]?"
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"


def _plain(mark: str) -> str:
    return f"{_SIGN}(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+){_EXPONENT}"


def _grouped(separators: str) -> str:
    return f"{_SIGN}[1-9][0-9]{{0,2}}(?:[{separators}][0-9]{{3}})+"


def _number(mark: str, stated: bool) -> str:
    """The pattern of a number. Unless the mark was stated, a bare 1,234 is no thousand."""
    fraction = f"(?:[{mark}][0-9]*)"
    return "|".join(
        [
            _plain(mark),
            f"{_grouped(GAPS)}{fraction}?",
            f"{_grouped(_OTHER[mark])}{fraction}{'?' if stated else ''}",
        ]
    )


_WITH_MARK = {mark: re.compile(_number(mark, stated=True)) for mark in _OTHER}
_LONGEST = 400


def _reads_with(mark: str, cell: str) -> bool:
    return len(cell) <= _LONGEST and _WITH_MARK[mark].fullmatch(cell.strip()) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return _reads_with(".", cell) or _reads_with(",", cell)


def is_missing(cell: str, missing: Collection[str]) -> bool:
    return cell.strip().lower() in missing


def decimal_mark(cells: Iterable[str], separator: str | None) -> str:
    """The decimal mark that these cells use; raises where they can be read both ways."""
    numbers = [cell for cell in cells if is_number(cell)]
    only = {mark: sum(not _reads_with(_OTHER[mark], cell) for cell in numbers) for mark in _OTHER}
    if any(only.values()):
        return max(only, key=only.__getitem__)

    # What is left is whole numbers and the likes of 1,234 and 1.234.
    usual = "," if separator == ";" else "."
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    unusual = [cell for cell in marked if usual not in cell]
    if not unusual:
        return usual
    if len(unusual) == len(numbers) and usual == ",":
        return "."  # Thousands would hardly all lie between 1.000 and 999.999.
    raise ValueError(
        f"{unusual[0]!r} could have a decimal mark or a thousands mark; "
        "say which mark is the decimal one with --decimal point or --decimal comma"
    )


def groups_thousands(cells: Iterable[str]) -> bool:
    """Whether a cell such as 1,234.5 shows that this table's 1,234 is a thousand too."""
    return any("," in cell and "." in cell and is_number(cell) for cell in cells)


def plain_numbers(cells: pa.ChunkedArray, mark: str, stated: bool) -> pa.ChunkedArray:
    """Each number respelt as -1234.5, digit for digit, and null for every other cell."""
    text = pc.utf8_trim_whitespace(cells)
    valid = pc.match_substring_regex(text, f"^(?:{_number(mark, stated)})$")
    text = pc.if_else(valid, text, None)
    if pc.any(pc.match_substring_regex(text, f"[{GAPS}{MINUS}{_OTHER[mark]}]")).as_py():
        text = pc.replace_substring_regex(text, f"[{GAPS}{_OTHER[mark]}]", "")
        text = pc.replace_substring(text, MINUS, "-")
    return pc.replace_substring(text, ",", ".") if mark == "," else text
