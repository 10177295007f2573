"""Time the real workbench on a pseudo-terminal, from outside, and print Markdown.

    python -m benchmarks.workbench [MODEL ...] [--starts 10]

MODEL is any checkpoint, or a stand-in of `stand_ins.py`. Linux or macOS.
"""

import argparse
import re
import tempfile
import time
from itertools import cycle, islice

import numpy as np

from benchmarks.contenders import table
from benchmarks.stand_ins import checkpoint
from laya_runtime import hardware
from tests.terminal import Terminal

SIZE = 160, 45
SECONDS_BETWEEN_KEYS = 0.15  # 80 words a minute
TYPED = " Also the app fails when I log in and I may cancel my plan unless someone calls me soon"
# The status line is drawn in the same frame as the bars that it describes.
STATUS = re.compile(r"\d+ tokens · .*? decode [\d.]+ ms")


def opened(model: str, home: str) -> Terminal:
    return Terminal(
        "laya_tui", "--preset", "triage", "--model", model, size=SIZE, env={"LAYA_TUI_HOME": home}
    )


def time_start(model: str) -> tuple[float, float]:
    """Milliseconds from starting the process to the first paint, and to the first bars."""
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as home, opened(model, home) as terminal:
        terminal.expect("churn_risk")
        painted = time.perf_counter()
        terminal.expect("P50")
        return 1e3 * (painted - started), 1e3 * (time.perf_counter() - started)


def time_typing(model: str, keys: int) -> tuple[list[float], list[float]]:
    """Milliseconds from each letter to its echo and, where they came before the next key, to new bars."""
    echoes, answers, word = [], [], ""
    with tempfile.TemporaryDirectory() as home, opened(model, home) as terminal:
        terminal.expect("P50")
        status = STATUS.findall(terminal.text)[-1]
        for key in islice(cycle(TYPED), keys):
            word = "" if key == " " else word + key
            terminal.raw, echo, answer = b"", None, None
            sent = time.perf_counter()
            terminal.send(key)
            while (waited := time.perf_counter() - sent) < SECONDS_BETWEEN_KEYS or (word and not echo):
                if terminal.read(0.005):
                    waited, text = time.perf_counter() - sent, terminal.text
                    echo = echo or (f'{word}"' in text and waited)
                    if (found := STATUS.findall(text)) and found[-1] != status:
                        answer, status = answer or waited, found[-1]
            if word:
                echoes.append(1e3 * echo)
                answers.append(1e3 * answer if answer else np.inf)
    return echoes, answers


def spread(values: list[float]) -> str:
    figures = np.percentile(values, [50, 95], method="higher")
    return " / ".join(f"{figure:.0f}" if np.isfinite(figure) else "after the next key" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=["starter"])
    parser.add_argument("--starts", type=int, default=10)
    parser.add_argument("--keys", type=int, default=170)
    args = parser.parse_args()
    rows = []
    for name in args.models:
        model = str(checkpoint(name))
        paints, firsts = zip(*(time_start(model) for _ in range(args.starts)), strict=True)
        rows.append([name, *map(spread, (paints, firsts, *time_typing(model, args.keys)))])
    print(f"{hardware.describe()}; the triage preset at {SIZE[0]}×{SIZE[1]}; milliseconds, P50 / P95\n")
    print(table(["model", "first paint", "first bars", "key to echo", "key to new bars"], rows))


if __name__ == "__main__":
    main()
