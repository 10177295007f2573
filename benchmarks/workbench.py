"""Time the real workbench on a pseudo-terminal, from outside, and print Markdown.

    python -m benchmarks.workbench [MODEL ...] [--starts 10] [--beside PYTHON]

MODEL is any checkpoint, or a stand-in of `stand_ins.py`. PYTHON is that of an environment with another
version of laya-tui, whose starts take turns with ours. Linux or macOS.
"""

import argparse
import re
import sys
import tempfile
import time
from itertools import cycle, islice

import numpy as np

from benchmarks.contenders import table, write_bytecode
from benchmarks.stand_ins import checkpoint
from laya_runtime import hardware
from laya_tui.ui.live import SLOW_MS
from tests.terminal.process import Terminal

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
STATUS = re.compile(r"\d+ tokens · .*? ?ms")


def opened(python: str, model: str, home: str) -> Terminal:
    arguments = "laya_tui", "--preset", "triage", "--model", model
    # With -P, another version's Python does not import the package from this folder.
    return Terminal(*arguments, program=(python, "-P", "-m"), size=SIZE, env={"LAYA_TUI_HOME": home})


def time_bare_start() -> float:
    """The floor for the first paint."""
    started = time.perf_counter()
    with Terminal(BARE_APP, program=(sys.executable, "-c"), size=SIZE) as terminal:
        terminal.expect("painted")
        return 1e3 * (time.perf_counter() - started)


def time_start(python: str, model: str) -> tuple[float, float]:
    """Milliseconds from starting the process to the first paint, and to the first bars."""
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as home, opened(python, model, home) as terminal:
        terminal.expect("churn_risk")
        painted = time.perf_counter()
        terminal.expect(" tokens · ")
        return 1e3 * (painted - started), 1e3 * (time.perf_counter() - started)


def time_typing(python: str, model: str, keys: int) -> tuple[list[float], list[float]]:
    """Milliseconds from each letter to its echo, and to its bars.

    With a quick model the next key waits for the bars, so that they cannot be taken for a later key's.
    Two runs can have the very same status line, which is then not drawn again, so that key's bars go
    untimed. A key that gets no echo counts as `PATIENCE_MS`.
    """
    echoes, answers, word = [], [], ""
    with tempfile.TemporaryDirectory() as home, opened(python, model, home) as terminal:
        terminal.until(lambda: STATUS.search(terminal.text))
        status = STATUS.findall(terminal.text)[-1]
        steps_ms = re.findall(r"[\d.]+(?= \+| ms)", status.replace(",", ""))
        quick = sum(map(float, steps_ms)) < SLOW_MS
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
            if quick and answer:
                answers.append(answer)
    return echoes, answers


def spread(values: list[float]) -> str:
    return " / ".join(f"{ms:.0f}" for ms in np.percentile(values, [50, 95])) if values else "after a pause"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=["starter"])
    parser.add_argument("--starts", type=int, default=10)
    parser.add_argument("--keys", type=int, default=170)
    parser.add_argument("--beside", metavar="PYTHON")
    args = parser.parse_args()
    pythons = {"": sys.executable} | ({", other version": args.beside} if args.beside else {})
    for python in pythons.values():
        write_bytecode(python)
    rows = [
        ["Textual alone, one text area", spread([time_bare_start() for _ in range(args.starts)]), "", "", ""]
    ]
    for name in args.models:
        model = str(checkpoint(name))
        rounds = [[time_start(python, model) for python in pythons.values()] for _ in range(args.starts)]
        for (which, python), starts in zip(pythons.items(), zip(*rounds, strict=True), strict=True):
            paints, firsts = zip(*starts, strict=True)
            rows.append(
                [name + which, *map(spread, (paints, firsts, *time_typing(python, model, args.keys)))]
            )
    print(f"{hardware.describe()}; the triage preset at {SIZE[0]}×{SIZE[1]}; milliseconds, P50 / P95\n")
    print(table(["model", "first paint", "first bars", "key to echo", "key to new bars"], rows))


if __name__ == "__main__":
    main()
