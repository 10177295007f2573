"""A command's output, and how its errors become messages and exit codes."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import typer

from laya_runtime.errors import InputError, LayaError
from laya_tui.terminal.text import dump_json, printable

_TERMINAL_CLOSED = 129  # what a shell reports for a program that was ended by a hang-up


def print_json(value: object) -> None:
    print(dump_json(value))


def say(message: object) -> None:
    """Print to standard error, with nothing that could steer the terminal."""
    print(printable(message, keep="\n"), file=sys.stderr)


def require_terminal(otherwise: str) -> None:
    """Refuse to start without a terminal, and end the program if the terminal is closed later."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(f"This screen needs a terminal. Without one, use {otherwise}.")
    if os.isatty(0):
        threading.Thread(target=_leave_once_closed, name="terminal-watch", daemon=True).start()


def _leave_once_closed() -> None:
    """Under `make`, no signal tells of a closed terminal, and Textual would keep a core busy reading it."""
    while os.isatty(0):
        time.sleep(1)
    leave(_TERMINAL_CLOSED)


def leave(code: int) -> NoReturn:
    """Exit without waiting for a thread that is inside a forward pass or a download."""
    with suppress(OSError):  # The terminal may have closed.
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code)


def _stop_as_on_ctrl_c(*_: object) -> None:
    """Treat `kill` as ctrl+c, so that it cleans up too. A script's background jobs start with ctrl+c off."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.raise_signal(signal.SIGINT)


def run(app: typer.Typer, name: str, arguments: Sequence[str] | None = None) -> None:
    """Exit 2 on bad input, 1 on any other failure, 130 on ctrl+c; a closed pipe ends quietly."""
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # its transfers cannot be cancelled
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    signal.signal(signal.SIGTERM, _stop_as_on_ctrl_c)
    warnings.formatwarning = lambda message, *_, **__: f"{name}: {message}\n"
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        try:
            app(arguments, prog_name=name)
        finally:
            sys.stdout.flush()
    except LayaError as error:
        say(f"{name}: {error}")
        sys.exit(2 if isinstance(error, ValueError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
        if not isinstance(error, BrokenPipeError):
            say(f"{name}: Cannot use {error.filename or 'the output'}: {error.strerror or error}.")
        sys.exit(1)
