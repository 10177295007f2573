"""Time the table in the real workbench, on a pseudo-terminal, and print Markdown.

    python -m benchmarks.table [--rows 100000] [--moves 150] [--starts 5] [--beside PYTHON]

Every start has a new home folder, so no answer comes from the cache. It needs Linux, for the memory figure.
"""

import argparse
import csv
import random
import re
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.contenders import table, write_bytecode
from benchmarks.workbench import SIZE, spread
from laya_runtime import hardware
from laya_tui.storage.sample import BUNDLED
from tests.terminal.process import Terminal

SECONDS_BETWEEN_MOVES = 0.15
SECONDS_AT_REST = 10
"""Rows are answered in larger steps once the cursor rests, and those take more memory."""
DOWN = "\x1b[B"
# Neighbouring rows have different answers, so the winner in Answers shows that the bars are the new row's.
MESSAGES = {
    "refund": "You charged my card twice. Please refund the second payment, I want my money back.",
    "cancellation": "Please cancel my subscription and close the account at the end of the month.",
}


def write_tickets(path: Path, count: int) -> None:
    with BUNDLED.open(encoding="utf-8") as file:
        subjects = [row["subject"] for row in csv.DictReader(file)]
    draw, messages = random.Random(0), list(MESSAGES.values())
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "plan", "subject", "message"])
        for number in range(count):
            message = f"{messages[number % 2]} My order number is {draw.randrange(10**8)}."
            writer.writerow([number, draw.choice(["free", "pro"]), draw.choice(subjects), message])


def opened(home: str, *arguments: object, python: str = sys.executable) -> Terminal:
    """No checkpoint is downloaded in `home`, so each row is routed and then the starter stands in."""
    env = {"LAYA_TUI_HOME": home, "HF_HUB_CACHE": home}
    return Terminal(
        "laya_tui", *arguments, "--preset", "triage", program=(python, "-P", "-m"), size=SIZE, env=env
    )


def time_start(*arguments: object, until: str, python: str = sys.executable) -> tuple[float, float]:
    """Milliseconds from starting the process to the first paint, and to the text `until`."""
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as home, opened(home, *arguments, python=python) as terminal:
        terminal.expect("churn_risk")
        painted = time.perf_counter()
        terminal.expect(until)
        return 1e3 * (painted - started), 1e3 * (time.perf_counter() - started)


def rest(terminal: Terminal, seconds: float) -> None:
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        terminal.read(0.01)


def time_moves(path: Path, moves: int) -> tuple[list[float], float, int]:
    """Milliseconds from each key to its bars, the peak megabytes, and the rows answered meanwhile."""
    waits, winners, answered = [], list(MESSAGES), 0
    with tempfile.TemporaryDirectory() as home, opened(home, path) as terminal:
        terminal.until(lambda: "▸ refund" in terminal.text and "answering" in terminal.text)
        for move in range(1, moves + 1):
            rest(terminal, SECONDS_BETWEEN_MOVES)
            counts = re.findall(r"answering ([\d,]+)/", terminal.text)
            answered = int(counts[-1].replace(",", "")) if counts else answered
            terminal.raw, sent = b"", time.perf_counter()
            terminal.send(DOWN)
            terminal.expect(f"▸ {winners[move % 2]}")
            waits.append(1e3 * (time.perf_counter() - sent))
        rest(terminal, SECONDS_AT_REST)
        status = Path(f"/proc/{terminal.process.pid}/status").read_text()
    return waits, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6, answered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--moves", type=int, default=150)
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--beside", metavar="PYTHON", help="another install, for its first paint")
    args = parser.parse_args()
    pythons = {"": sys.executable} | ({" (--beside)": args.beside} if args.beside else {})
    for python in pythons.values():
        write_bytecode(python)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tickets.csv")
        write_tickets(path, args.rows)
        plain: dict[str, list[float]] = {name: [] for name in pythons}
        for _ in range(args.starts):
            for name, python in pythons.items():
                plain[name].append(time_start(until="churn_risk", python=python)[0])
        paints, opens = zip(
            *(time_start(path, until=f"{args.rows:,} rows") for _ in range(args.starts)), strict=True
        )
        readings = [opened_at - painted for painted, opened_at in zip(paints, opens, strict=True)]
        waits, megabytes, answered = time_moves(path, args.moves)
    print(f"{hardware.describe()}; the starter and the triage preset at {SIZE[0]}×{SIZE[1]}; P50 / P95\n")
    rows = [
        *([f"first paint, with no data set{name}", f"{spread(each)} ms"] for name, each in plain.items()),
        ["first paint, with the data set", f"{spread(paints)} ms"],
        [f"first paint to {args.rows:,} rows on screen", f"{spread(readings)} ms"],
        [f"start to {args.rows:,} rows on screen", f"{spread(opens)} ms"],
        [f"cursor to bars, while {answered:,} rows were answered", f"{spread(waits)} ms"],
        ["peak memory", f"{megabytes:.0f} MB"],
    ]
    print(table(["", "measured"], rows))


if __name__ == "__main__":
    main()
