"""Time the real workbench on a pseudo-terminal, from outside, and print Markdown.

    python -m benchmarks.workbench [MODEL ...] [--starts 10]

MODEL is any checkpoint, or a stand-in of `stand_ins.py`. Linux or macOS.
"""

import argparse
import compileall
import re
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.contenders import table
from benchmarks.stand_ins import checkpoint
from laya_runtime import hardware
from laya_tui.ui.live import SLOW_MS
from tests.terminal import Terminal

SIZE = 160, 45
MS_BETWEEN_KEYS = 150  # 80 words a minute
PATIENCE_MS = 1000
TYPED = " Also the app fails when I log in and I may cancel my plan unless someone calls me soon"
BARE_APP = """
from textual.app import App
from textual.widgets import TextArea
type("Bare", (App,), {"compose": lambda self: iter([TextArea("painted")])})().run()
"""
# The status line is drawn in the same frame as the bars that it describes.
STATUS = re.compile(r"\d+ tokens · .*? decode [\d.]+ ms")


def opened(model: str, home: str) -> Terminal:
    return Terminal(
        "laya_tui", "--preset", "triage", "--model", model, size=SIZE, env={"LAYA_TUI_HOME": home}
    )


def time_bare_start() -> float:
    """The floor for the first paint."""
    started = time.perf_counter()
    with Terminal(BARE_APP, program=(sys.executable, "-c"), size=SIZE) as terminal:
        terminal.expect("painted")
        return 1e3 * (time.perf_counter() - started)


def time_start(model: str) -> tuple[float, float]:
    """Milliseconds from starting the process to the first paint, and to the first bars."""
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as home, opened(model, home) as terminal:
        terminal.expect("churn_risk")
        painted = time.perf_counter()
        terminal.expect("P50")
        return 1e3 * (painted - started), 1e3 * (time.perf_counter() - started)


def time_typing(model: str, keys: int) -> tuple[list[float], list[float]]:
    """Milliseconds from each letter to its echo, and to its bars.

    With a quick model the next key waits for the bars, so that they cannot be taken for a later key's.
    Two runs can have the very same status line, which is then not drawn again: such a key counts as
    `PATIENCE_MS`, as does one that gets no echo.
    """
    echoes, answers, word = [], [], ""
    with tempfile.TemporaryDirectory() as home, opened(model, home) as terminal:
        terminal.until(lambda: STATUS.search(terminal.text))
        status = STATUS.findall(terminal.text)[-1]
        quick = float(re.findall(r"forward ([\d.]+)", status)[0]) < SLOW_MS
        for key in islice(cycle(TYPED), keys):
            word = "" if key == " " else word + key
            terminal.raw, echo, answer = b"", None, None
            sent = time.perf_counter()
            terminal.send(key)
            while (passed := 1e3 * (time.perf_counter() - sent)) < PATIENCE_MS:
                if passed > MS_BETWEEN_KEYS and echo and (answer or not quick):
                    break
                if terminal.read(0.005):
                    waited, text = 1e3 * (time.perf_counter() - sent), terminal.text
                    echo = echo or (f'{word}"' in text and waited)
                    if (found := STATUS.findall(text)) and found[-1] != status:
                        answer, status = answer or waited, found[-1]
            echoes.append(echo or PATIENCE_MS)
            answers += [answer or PATIENCE_MS] * quick
    return echoes, answers


def spread(values: list[float]) -> str:
    return " / ".join(f"{ms:.0f}" for ms in np.percentile(values, [50, 95])) if values else "after a pause"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=["starter"])
    parser.add_argument("--starts", type=int, default=10)
    parser.add_argument("--keys", type=int, default=170)
    args = parser.parse_args()
    for package in ("laya_runtime", "laya_tui"):  # as an install does
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    rows = [
        ["Textual alone, one text area", spread([time_bare_start() for _ in range(args.starts)]), "", "", ""]
    ]
    for name in args.models:
        model = str(checkpoint(name))
        paints, firsts = zip(*(time_start(model) for _ in range(args.starts)), strict=True)
        rows.append([name, *map(spread, (paints, firsts, *time_typing(model, args.keys)))])
    print(f"{hardware.describe()}; the triage preset at {SIZE[0]}×{SIZE[1]}; milliseconds, P50 / P95\n")
    print(table(["model", "first paint", "first bars", "key to echo", "key to new bars"], rows))


if __name__ == "__main__":
    main()
