"""The command line's grammar."""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from copulavb import __version__
from copulavb.diagnostics.defaults import ANOMALY_RATE, REVIEW_BELOW

DECIMAL_MARKS = {"point": ".", "comma": ","}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Before Python 3.13, argparse takes -1e-3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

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
_finite = _number(float, math.isfinite, "a number")


def _clusters(text: str) -> int | str:
    return text if text == "auto" else _count(text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="copulavb", description="Cluster two columns of data, and ask about joint extremes."
    )
    parser.add_argument("--version", action="version", version=f"copulavb {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    data = "a CSV, TSV, Excel or Parquet file, or - for standard input"
    model = "the model.json that `fit` wrote"

    fit = command("fit", "fit a file, and write labels.csv, model.json and report.html")
    fit.add_argument("data", type=Path, metavar="DATA", help=data)
    fit.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output folder")
    fit.add_argument("--no-report", action="store_true", help="skip report.html, the slowest part")
    _add_reading(fit, "needed if more than two columns hold numbers")
    _add_model(fit)
    _add_flags(fit)

    predict = command("predict", "label the rows of a file with a saved model")
    predict.add_argument("model", type=Path, metavar="MODEL", help=model)
    predict.add_argument("data", type=Path, metavar="DATA", help=data)
    predict.add_argument("--out", type=Path, required=True, metavar="FILE", help="the CSV to write")
    _add_reading(predict, "needed if the file names them otherwise than the model")
    _add_flags(predict)

    tail = command("tail", "say how often both columns are beyond given thresholds")
    tail.add_argument("model", type=Path, metavar="MODEL", help=model)
    tail.add_argument("first", type=_finite, metavar="A", help="the first column's threshold")
    tail.add_argument("second", type=_finite, metavar="B", help="the second column's threshold")
    tail.add_argument(
        "--tails",
        nargs=2,
        choices=("lower", "upper"),
        default=("lower", "lower"),
        help="the side of each threshold (default: lower lower)",
    )
    tail.add_argument("--data", type=Path, help="a file to count the same event in")
    _add_reading(tail, "needed if the file names them otherwise than the model")

    init = command("init", "lay out the benchmark workflow and its data, overwriting nothing")
    init.add_argument("folder", type=Path, metavar="DIR")
    return parser


def _add_reading(parser: argparse.ArgumentParser, columns: str) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add("--columns", nargs=2, metavar=("A", "B"), help=f"the two columns; {columns}")
    add("--encoding", default="utf-8", help="of a text file (default: %(default)s)")
    add("--sheet", help="of a workbook (default: the first with a table of numbers)")
    add("--decimal", choices=DECIMAL_MARKS, help="the decimal mark, where the file leaves it open")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="another spelling of a missing value, such as -9999; may be repeated",
    )


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    add("--clusters", type=_clusters, default="auto", metavar="K", help="(default: auto)")
    add("--max-clusters", type=_count, default=8, metavar="K", help="most that auto tries (8)")
    add("--marginals", choices=("auto", "normal", "pooled"), default="auto", help="(default: auto)")
    add("--copulas", nargs="+", metavar="NAME", help="the families allowed (default: all)")
    add("--max-iter", type=_count, metavar="N", help="the most steps, if a fit stops too early")
    add("--seed", type=_seed, default=0, metavar="S", help="(default: %(default)s)")
    add("--jobs", type=_count, metavar="N", help="threads; the result is the same (default: 1)")


def _add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("flags in the output").add_argument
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
