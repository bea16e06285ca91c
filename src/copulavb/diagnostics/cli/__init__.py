"""The `copulavb` command. Nothing numeric is imported until the arguments are accepted."""

import gc
import io
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Sequence
from importlib import import_module

from copulavb.diagnostics.cli.arguments import build_parser
from copulavb.files.writing import abandon_drafts

# The estimator's messages name its parameters.
_OPTIONS = {"max_components": "--max-clusters", "max_iter": "--max-iter"}


def script() -> int:
    """`main` as a process of its own."""
    # The libraries make objects by the hundred thousand as they load, and none is garbage.
    gc.set_threshold(1_000_000)
    _stop_on_signals()
    status = main()
    gc.freeze()  # spares the last collection, at exit
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for column names the console lacks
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
    else:
        return 0
    return 1


def _stop_on_signals() -> None:
    """End the process at Ctrl-C or a scheduler's SIGTERM, leaving no drafts.

    A thread does it, since a KeyboardInterrupt would wait for the compiler and for compiled code,
    and be lost with a traceback if it fell in one of the compiler's callbacks.
    """
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)

    def stop() -> None:
        while listener.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        os.write(2, b"\n" * os.isatty(2) + b"copulavb: error: interrupted\n")
        sys.stderr = io.StringIO()  # The main thread may miss its drafts before the end.
        abandon_drafts()
        os._exit(130)

    threading.Thread(target=stop, daemon=True).start()


def _say(kind: str, message: object) -> None:
    text = str(message)
    for parameter, option in _OPTIONS.items():
        text = text.replace(parameter, option)
    print(f"copulavb: {kind}:", *text.splitlines(), file=sys.stderr)
