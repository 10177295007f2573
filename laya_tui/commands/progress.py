"""How far a command has come, on standard error where that is a terminal."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from laya_tui.terminal.text import fit


@contextmanager
def status_line(*, wanted: bool = True) -> Iterator[Callable[[str], None]]:
    """Each text takes the place of the one before, and the last is wiped."""

    def show(text: str) -> None:
        if wanted and sys.stderr.isatty():
            line = fit(text, shutil.get_terminal_size().columns - 1)
            print(f"\r{line}", end="\r", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")
