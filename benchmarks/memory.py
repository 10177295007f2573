"""Watch the real workbench's memory over many openings of every view, and many edits. Prints Markdown.

    python -m benchmarks.memory [--openings 500] [--edits 5000]

It runs the starter on a pseudo-terminal of 160×45. Linux or macOS.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks.contenders import table
from laya_runtime import hardware
from laya_runtime.presets import preset_path
from laya_tui.ui.views.catalogue import VIEWS
from tests.terminal.process import Terminal

F3, SELECT_ALL, SAVE, ESCAPE = "\x1bOR", "\x1b[18~", "\x13", "\x1b[27u"
TO_THE_STATE = "\ns"
EVERY_VIEW = F3 + "".join(str(number) for number in range(1, len(VIEWS) + 1)) + ESCAPE
STRETCHES = 5
EDITS_IN_A_STATE = 100


class Workbench:
    def __init__(self, terminal: Terminal, path: Path) -> None:
        self.terminal, self._path = terminal, path
        self._marks, self._letters = count(), random.Random(0)

    def catch_up(self) -> None:
        """Keys are handled in order, so those before a save are done once the file has changed."""
        mark = f"Please refund order {next(self._marks)}."
        self.terminal.send(TO_THE_STATE + SELECT_ALL + mark + SAVE)
        self.terminal.until(lambda: mark in self._path.read_text(), patience=600)
        self.terminal.raw = b""

    def open_views(self, times: int) -> None:
        for done in range(1, times + 1):
            self.terminal.send(EVERY_VIEW)
            if done % 10 == 0:
                self.catch_up()

    def edit(self, times: int) -> None:
        """Each letter waits for the screen to change, so that it is an edit of its own."""
        for done in range(1, times + 1):
            self.terminal.send(self._letters.choice("etaoinshr  "))
            self.terminal.read(1)
            while self.terminal.read(0.01):
                pass
            if done % EDITS_IN_A_STATE == 0:
                self.catch_up()

    def megabytes(self) -> str:
        self.catch_up()
        kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.terminal.process.pid)])
        return f"{int(kilobytes) / 1e3:.0f}"


def watch(work: Callable[[Workbench, int], None], times: int) -> list[str]:
    """Return the resident memory at the start and after each stretch of the work, in a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(preset_path("triage"), folder))
        env = {"LAYA_TUI_HOME": f"{folder}/home"}
        with Terminal("laya_tui", path, "--model", "starter", size=(160, 45), env=env) as terminal:
            terminal.expect("▸ refund")
            workbench = Workbench(terminal, path)
            sizes = [workbench.megabytes()]
            for _ in range(STRETCHES):
                work(workbench, times // STRETCHES)
                sizes.append(workbench.megabytes())
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--openings", type=int, default=500)
    parser.add_argument("--edits", type=int, default=5_000)
    arguments = parser.parse_args()
    jobs = {
        f"openings of each of the {len(VIEWS)} views": (Workbench.open_views, arguments.openings),
        "edits": (Workbench.edit, arguments.edits),
    }
    rows = [[f"{times:,} {name}", *watch(work, times)] for name, (work, times) in jobs.items() if times]
    print(f"Resident megabytes, with the starter on {hardware.describe()}\n")
    print(
        table(["work", "at the start", *(f"{100 * n // STRETCHES}%" for n in range(1, STRETCHES + 1))], rows)
    )


if __name__ == "__main__":
    main()
