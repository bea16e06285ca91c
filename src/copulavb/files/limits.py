"""The largest input that the command line takes."""

from functools import partial
from pathlib import Path

MAX_ROWS = 50_000_000
MAX_BYTES = 4_000_000_000


def check_size(path: Path) -> None:
    """Refuse a file beyond the limits before any of it is parsed."""
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise ValueError(
            f"the file has {size:,} bytes and the limit is {MAX_BYTES:,}; "
            "keep fewer columns, or split it"
        )
    if size <= MAX_ROWS:
        return
    feeds = returns = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 1 << 22), b""):
            feeds += block.count(b"\n")
            returns += 0 if feeds else block.count(b"\r")
            if max(feeds, returns) > MAX_ROWS + 1:
                raise ValueError(
                    f"the file has more rows than the limit of {MAX_ROWS:,}; "
                    "fit a sample, and run `copulavb predict` on the file in parts"
                )
