"""The command line's grammar."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from copulavb import __version__
from copulavb.defaults import ANOMALY_RATE, REVIEW_BELOW

DECIMAL_MARKS = {"point": ".", "comma": ","}
DATE_ORDERS = ("day-first", "month-first", "year-first")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"copulavb: error: {message} (see `{self.prog} --help`)\n")


def _number(kind: type, accepts: Callable[[Any], bool], wanted: str) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            if accepts(value := kind(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


_count = _number(int, lambda n: n >= 1, "a whole number from 1")
_seed = _number(int, lambda n: 0 <= n < 2**32, "a whole number from 0 to 4294967295")
_share = _number(float, lambda p: 0 <= p <= 1, "a number from 0 to 1")
_rate = _number(float, lambda p: 0.001 <= p <= 0.5, "a number from 0.001 to 0.5")
_level = _number(float, lambda p: 0.5 <= p < 1, "a number from 0.5 to under 1, such as 0.99")
_positive = _number(float, lambda x: 0 < x < math.inf, "a positive number")
_finite = _number(float, math.isfinite, "a number")

_Options = dict[str, Any]
_FORMATS = "a CSV, TSV, Excel or Parquet file, or - for standard input"
_DATA: _Options = {"type": Path, "metavar": "DATA", "help": _FORMATS}
_MODEL: _Options = {"type": Path, "metavar": "MODEL", "help": "the model.json that `fit` wrote"}
_CSV: _Options = {"type": Path, "metavar": "FILE", "help": "the CSV to write"}
_WEIGHT: _Options = {"metavar": "COLUMN", "help": "how many rows each row stands for"}
_SEED: _Options = {"type": _seed, "default": 0, "metavar": "S", "help": "(default: 0)"}
_SIDES: _Options = {"nargs": 2, "choices": ("lower", "upper")}


def _clusters(text: str) -> int | str:
    return text if text == "auto" else _count(text)


def _bound(text: str) -> float | None:
    return None if text.lower().lstrip("+-") in ("none", "inf") else _finite(text)


class _PerColumn(argparse.Action):
    """An option such as `--above rain 50`, gathered into a mapping from columns to its values."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        column, *texts = values
        gathered = getattr(namespace, self.dest)
        try:
            if column in gathered:
                raise argparse.ArgumentTypeError(f"{column!r} is named twice")
            parsed = tuple(map(self.const, texts))
        except argparse.ArgumentTypeError as error:
            parser.error(f"argument {option}: {error}")
        setattr(namespace, self.dest, gathered | {column: parsed if parsed[1:] else parsed[0]})


def _per_column(*values: str, parse: Callable[[str], Any] = _finite) -> dict[str, Any]:
    shape = {"nargs": 1 + len(values), "metavar": ("COLUMN", *values)}
    return {"action": _PerColumn, "const": parse, "default": {}, **shape}


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="copulavb",
        description="Find the clusters or regimes in a table, and ask about joint extremes.",
    )
    parser.add_argument("--version", action="version", version=f"copulavb {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add_arguments in _COMMANDS.items():
        summary = add_arguments.__doc__
        add_arguments(commands.add_parser(name, help=summary, description=summary))
    return parser


def _fit(parser: argparse.ArgumentParser) -> None:
    """fit a file, and write labels.csv, model.json and report.html"""
    add = parser.add_argument
    add("data", **_DATA)
    add("--out", type=Path, required=True, metavar="DIR", help="the output folder")
    add("--no-report", action="store_true", help="skip report.html")
    add("--pair", nargs=2, metavar="COLUMN", help="whose joint extremes the report leads with")
    add("--corner", **_SIDES, help="which of their extremes (default: from the data)")
    add = _add_reading(parser, "the columns to fit (default: every measured one)")
    add("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns not to fit")
    add("--weight", **_WEIGHT)
    _add_model(parser)
    _add_flags(parser)


def _predict(parser: argparse.ArgumentParser) -> None:
    """label the rows of a file with a saved model"""
    add = parser.add_argument
    add("model", **_MODEL)
    add("data", **_DATA)
    add("--out", **_CSV, required=True)
    add("--report", type=Path, metavar="FILE", help="also write a page on these rows")
    _add_reading(parser)
    _add_flags(parser)


def _impute(parser: argparse.ArgumentParser) -> None:
    """fill the missing cells of a file with their medians, given the row's other cells"""
    parser.add_argument("model", **_MODEL)
    parser.add_argument("data", **_DATA)
    parser.add_argument("--out", **_CSV, required=True)
    _add_reading(parser)


def _sample(parser: argparse.ArgumentParser) -> None:
    """draw new rows from a saved model"""
    add = parser.add_argument
    add("model", **_MODEL)
    add("rows", type=_count, metavar="N", help="how many rows")
    add("--out", **_CSV, required=True)
    add("--seed", **_SEED)


def _probability(parser: argparse.ArgumentParser) -> None:
    """say how likely an event is, and how many years pass between two of them"""
    parser.add_argument("model", **_MODEL)
    add = parser.add_argument_group("the event; each option may be repeated").add_argument
    add("--above", **_per_column("X"), help="the column is above X")
    add("--below", **_per_column("X"), help="the column is below X")
    add("--any", action="store_true", help="one column is enough (default: all at once)")
    add("--given-above", **_per_column("X"), help="only in rows where the column is above X")
    add("--given-below", **_per_column("X"), help="only in rows where the column is below X")
    add("--given", **_per_column("X"), help="only in rows where the column is X")
    _add_counting(parser)


def _tail(parser: argparse.ArgumentParser) -> None:
    """`probability` in short, for a model of two columns"""
    add = parser.add_argument
    add("model", **_MODEL)
    add("first", type=_finite, metavar="A", help="the first column's threshold")
    add("second", type=_finite, metavar="B", help="the second column's threshold")
    add("--tails", **_SIDES, default=("lower", "lower"), help="(default: lower lower)")
    _add_counting(parser)


def _risk(parser: argparse.ArgumentParser) -> None:
    """give the value-at-risk and expected shortfall of a weighted sum of the columns"""
    add = parser.add_argument
    add("model", **_MODEL)
    add("--hold", **_per_column("WEIGHT"), help="may be repeated (default: equal shares of all)")
    add("--level", type=_level, default=0.99, metavar="P", help="(default: %(default)s)")
    add("--data", type=Path, metavar="FILE", help="a file to backtest on")
    add("--out", type=Path, metavar="FILE", help="a CSV of each row's loss and value-at-risk")
    _add_reading(parser)


def _init(parser: argparse.ArgumentParser) -> None:
    """lay out the benchmark workflow and its data, overwriting nothing"""
    parser.add_argument("folder", type=Path, metavar="DIR")


_COMMANDS = {
    add.__name__.lstrip("_"): add
    for add in (_fit, _predict, _impute, _sample, _probability, _tail, _risk, _init)
}


def _add_reading(parser: argparse.ArgumentParser, columns: str | None = None) -> Callable[..., Any]:
    """Only `fit` chooses its `columns`. The others read as it did, unless told otherwise."""
    title = "reading the file" if columns else "reading the file, where it differs from the fit's"
    add = parser.add_argument_group(title).add_argument
    add("--columns", nargs="+", metavar="COLUMN", help=columns or "its names for the model's")
    add("--time", metavar="COLUMN", help="the rows' dates" + "; fits regimes" * bool(columns))
    add("--dates", choices=DATE_ORDERS, help="how to read 01/02/03, where the file leaves it open")
    add("--encoding", help="of a text file (default: utf-8)")
    add("--sheet", help="of a workbook (default: the first visible one with a table of numbers)")
    add("--decimal", choices=DECIMAL_MARKS, help="the decimal mark, where the file leaves it open")
    missing = "another spelling of a missing value, such as -9999; may be repeated"
    add("--missing", action="append", default=[], metavar="TEXT", help=missing)
    return add


def _add_counting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--per-year", type=_positive, metavar="N", help="rows in a year (default: from --time)")
    add("--data", type=Path, metavar="FILE", help="a file to count the same event in")
    _add_reading(parser)("--weight", **_WEIGHT)


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    add("--clusters", type=_clusters, default="auto", metavar="K", help="(default: auto)")
    add("--max-clusters", type=_count, default=20, metavar="K", help="most that auto tries (20)")
    bounds = "limits that the data does not show, as in `share 0 1` or `rain 0 none`"
    add("--bounds", **_per_column("LOW", "HIGH", parse=_bound), help=bounds)
    add("--marginals", choices=("auto", "normal", "pooled"), default="auto", help="(default: auto)")
    add("--copulas", nargs="+", metavar="NAME", help="the families allowed (default: all)")
    add("--max-iter", type=_count, metavar="N", help="the most steps, if a fit stops too early")
    add("--seed", **_SEED)
    add("--jobs", type=_count, metavar="N", help="threads; the result is the same (default: 1)")


def _add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("flags in the output").add_argument
    add("--target", metavar="COLUMN", help="judge this column alone, given the others")
    add(
        "--review-below",
        type=_share,
        default=REVIEW_BELOW,
        metavar="P",
        help="flag rows for review under this confidence (default: %(default)s)",
    )
    add(
        "--anomaly-rate",
        type=_rate,
        default=ANOMALY_RATE,
        metavar="P",
        help="the share of ordinary rows flagged as anomalies (default: %(default)s)",
    )
