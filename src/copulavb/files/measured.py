"""Which columns are measurements, where the user names none."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from copulavb.files.numbers import is_number

_SAMPLE = 1_000
# 13%, $5, (1.5), EUR 5 and 12 kW are measurements, if spoilt ones; "site 4" and "3rd" are names.
_DRESSED = r"([^\w#]{0,3}|[A-Z]{3} -?)\d+(,\d{3})*([.,]\d+)?(\W{0,3}|(?(3) ?| )[^\d\s]{1,6}[23]?)"
_CALENDAR = r"year|quarter|month|week|(week)?day|hour|minute|(.* )?(date|timestamp)"
_DATE = r"(18|19|20|21)\d\d(0[1-9]|1[0-2])(([0-2]\d|3[01])(\d\d){0,3})?"
_SECONDS = r"1\d{9}(\.\d+)?"  # since 1970
_CODE = r"(.* )?(u?id|code|zip|zipcode|postcode)|id .*"
_KEY = r"(.* )?(no|nr|number|key|serial)|index|row|rownames|account|customer|subject|unnamed( \d)+"


def choose_columns(columns: Mapping[str, pa.ChunkedArray]) -> tuple[list[str], dict[str, str]]:
    """The measured columns, and why each other is not. They come without their missing cells."""
    unused = {name: why for name, cells in columns.items() if (why := why_unmeasured(name, cells))}
    if len(unused) == len(columns):
        found = ", ".join(f"{name!r} ({reason})" for name, reason in unused.items())
        raise ValueError(f"found no measurements among {found}; name them with --columns")
    return [name for name in columns if name not in unused], unused


def why_unmeasured(name: str, cells: pa.ChunkedArray) -> str | None:
    change = pc.index(pc.not_equal(cells, cells[0]), True).as_py() if len(cells) else 0
    sample = cells.slice(max(change - 1, 0), _SAMPLE).to_pylist()
    distinct = set(sample)
    if 2 * sum(is_number(x) or bool(re.fullmatch(_DRESSED, x)) for x in distinct) < len(distinct):
        return "not numbers"
    if len(distinct) < 2:
        return "constant" if distinct else "empty"
    numbers = [cell.replace(",", ".").removesuffix(".0") for cell in sample if is_number(cell)]
    steps = np.diff([float(cell) for cell in numbers if re.fullmatch(r"\d+(\.\d+)?", cell)])
    step = np.median(steps) if len(steps) >= max(4, len(sample) / 2) else 0
    if step and np.mean(abs(steps - step) < abs(step) / 20) > 0.95:
        return "counts the rows"
    if step and (steps * step >= 0).all() and all(re.fullmatch(_SECONDS, x) for x in numbers):
        return "IDs or timestamps"
    if not numbers or not all(map(str.isdecimal, numbers)):
        return None

    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_]", name)).lower()
    if re.fullmatch(_CALENDAR, words) or all(re.fullmatch(_DATE, cell) for cell in numbers):
        return "dates"
    shuffled = len(numbers) >= 20 and np.ptp(np.cumsum(steps)) < 1.2 * len(numbers)
    key = len(set(numbers)) == len(numbers) and (shuffled or re.fullmatch(_KEY, words))
    long = min(map(len, numbers)) == max(map(len, numbers)) >= 10
    padded = any(re.match(r"0\d\d", cell) for cell in numbers)
    return "IDs or timestamps" if key or long or padded or re.fullmatch(_CODE, words) else None
