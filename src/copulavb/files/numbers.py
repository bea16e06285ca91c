"""Which cells are numbers, and what they are worth."""

import re
from collections.abc import Collection, Iterable, Sequence
from statistics import median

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
_DRESSED = re.compile(r"(?P<before>\D{0,8}?)(?P<number>\d(?:[\d.,]*\d)?)(?:\D{0,8}|\D{0,6}m[23])")


def _reads_with(mark: str, cell: str) -> bool:
    return len(cell) <= _LONGEST and _WITH_MARK[mark].fullmatch(cell.strip()) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return _reads_with(".", cell) or _reads_with(",", cell)


def looks_numeric(cell: str) -> bool:
    """Whether the cell is a number, or one dressed as in 13%, $5 or EUR 1.5; "site 4" is a name."""
    dressed = _DRESSED.fullmatch(cell.strip())
    if dressed is None or not is_number(dressed["number"]):
        return is_number(cell)
    return not (dressed["number"].isdigit() and any(map(str.isalpha, dressed["before"])))


def could_be_decimal_commas(lines: Iterable[str]) -> bool:
    """Whether lines such as 0,13 also read as numbers that were never meant to be split."""
    words = [word for line in lines for word in line.split()]
    return any("," in word for word in words) and all(_reads_with(",", word) for word in words)


def is_missing(cell: str, missing: Collection[str]) -> bool:
    return cell.strip().lower() in missing


def decimal_mark(columns: Sequence[Sequence[str]], separator: str | None) -> str:
    """The decimal mark that these columns use; raises where they can be read both ways."""
    numbers = [cell for cells in columns for cell in cells if is_number(cell)]
    only = {mark: sum(not _reads_with(_OTHER[mark], cell) for cell in numbers) for mark in _OTHER}
    if any(only.values()):
        return max(only, key=only.__getitem__)

    # What is left is whole numbers and the likes of 1,234 and 1.234.
    usual = "," if separator == ";" else "."
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    unusual = [cell for cell in marked if usual not in cell]
    if unusual and len(unusual) == len(numbers) and usual == ",":
        return "."  # Thousands would hardly all lie between 1.000 and 999.999.
    doubtful = unusual or [cell for cells in columns for cell in _likely_thousands(cells)]
    if not doubtful:
        return usual
    raise ValueError(
        f"{doubtful[0]!r} could have a decimal mark or a thousands mark; "
        "say which mark is the decimal one with --decimal point or --decimal comma"
    )


def _likely_thousands(cells: Sequence[str]) -> list[str]:
    """The likes of 1.038 in a column where they would be far smaller than the likes of 960."""
    digits = [(cell, cell.strip().lstrip(f"+-{MINUS}")) for cell in cells if is_number(cell)]
    whole = [int(text) for _, text in digits if text.isdigit()]
    marked = [(cell, text) for cell, text in digits if re.fullmatch(r"\d+[.,]\d{3}", text)]
    if not whole or not marked or max(whole) >= 1000:
        return []
    far_smaller = 2 * median(int(text[:-4]) for _, text in marked) < median(whole)
    return [cell for cell, _ in marked] if far_smaller else []


def groups_thousands(cells: Iterable[str]) -> bool:
    """Whether a cell such as 1,234.5 shows that this table's 1,234 is a thousand too."""
    return any("," in cell and "." in cell and is_number(cell) for cell in cells)


def missing_numbers(missing: Collection[str], mark: str, stated: bool) -> list[float]:
    """The numbers among the spellings of a missing value, with the file's mark or the other."""
    texts = pa.chunked_array([list(missing)])
    readings = [(mark, stated), (".", True), (",", True)]
    plain = pc.coalesce(*(plain_numbers(texts, *reading) for reading in readings))
    return plain.drop_null().cast(pa.float64()).to_pylist()


def plain_numbers(cells: pa.ChunkedArray, mark: str, stated: bool) -> pa.ChunkedArray:
    """Each number respelt as -1234.5, digit for digit, and null for every other cell."""
    text = pc.utf8_trim_whitespace(cells)
    valid = pc.match_substring_regex(text, f"^(?:{_number(mark, stated)})$")
    text = pc.if_else(valid, text, None)
    if pc.any(pc.match_substring_regex(text, f"[{GAPS}{MINUS}{_OTHER[mark]}]")).as_py():
        text = pc.replace_substring_regex(text, f"[{GAPS}{_OTHER[mark]}]", "")
        text = pc.replace_substring(text, MINUS, "-")
    return pc.replace_substring(text, ",", ".") if mark == "," else text
