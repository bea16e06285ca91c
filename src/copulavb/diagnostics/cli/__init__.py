"""The `copulavb` command. Nothing numeric is imported until the arguments are accepted."""

import gc
import io
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from copulavb.diagnostics.cli.arguments import build_parser


def script() -> int:
    """`main` as a process of its own."""
    # The libraries make objects by the hundred thousand as they load, and none is garbage.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()  # spares the last collection, at exit
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for column names the console lacks
    # A scheduler's SIGTERM then clears up drafts, as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            import_module(f"copulavb.diagnostics.cli.{arguments.command}").run(arguments)
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
    except ValueError as error:
        _say("error", error)
    except MemoryError:
        _say("error", "out of memory; keep fewer rows or columns in the file")
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return 130
    else:
        return 0
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 1


def _say(kind: str, message: object) -> None:
    print(f"copulavb: {kind}:", *str(message).splitlines(), file=sys.stderr)
