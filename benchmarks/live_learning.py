"""Time labelling in the real workbench, on a table that has 1,000 labels already. Prints Markdown.

    python -m benchmarks.live_learning DATA [--labels 40] [--beside PYTHON]

DATA is as for `benchmarks.learning`. The rows are those of `support_finance`.
The embedder `embed-english` must have been downloaded.
"""

import argparse
import asyncio
import csv
import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.contenders import table, write_bytecode
from benchmarks.learning_sets import Sets
from benchmarks.table import rest
from benchmarks.workbench import SIZE, spread
from laya_runtime import hardware
from laya_tui.answering.models import Models
from laya_tui.storage.open_file import OpenFile
from laya_tui.ui.app import WorkbenchApp
from tests.terminal.process import Terminal

LABELLED = 1_000
SECONDS_BETWEEN_LABELS = 1.0


def write_job(folder: Path, data: Path) -> Path:
    task = Sets(data, folder).intents("support_finance")
    with (folder / "rows.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "intent"])
        for row, (text, label) in enumerate(zip(task.texts, task.labels, strict=True)):
            writer.writerow([text, task.question["criteria"][label] if row < LABELLED else ""])
    source = {"path": "rows.csv", "text_column": "text", "label_column": "intent"}
    workbench = {
        "model": "starter",
        "head_max_len": 400,
        "data": source,
        "questions": {"intent": task.question},
    }
    (folder / "job.json").write_text(json.dumps(workbench))
    return folder / "job.json"


def time_next_rows(pythons: dict[str, str], data: Path, labels: int) -> dict[str, list[float]]:
    """Milliseconds from each key to the next row. The installs take turns, each on a pseudo-terminal."""
    waits: dict[str, list[float]] = {name: [] for name in pythons}
    with ExitStack() as stack:
        terminals = {}
        for name, python in pythons.items():
            home = stack.enter_context(tempfile.TemporaryDirectory())
            job, program = write_job(Path(home), data), (python, "-P", "-m")
            terminal = Terminal("laya_tui", job, program=program, size=SIZE, env={"LAYA_TUI_HOME": home})
            terminals[name] = stack.enter_context(terminal)
            terminal.expect("answering")
            while terminal.raw:
                terminal.raw = b""
                rest(terminal, 10)
            terminal.send("l")
            terminal.expect("0 saved")
        for count in range(1, labels + 1):
            for name, terminal in terminals.items():
                terminal.raw, sent = b"", time.perf_counter()
                terminal.send("1")
                terminal.expect(f"{count} saved")
                waits[name].append(1e3 * (time.perf_counter() - sent))
                rest(terminal, SECONDS_BETWEEN_LABELS)
    return waits


async def time_following(job: Path, labels: int) -> list[float]:
    """Milliseconds from each key until the table has the answers that its label taught."""
    app, waits = WorkbenchApp(OpenFile.open(job, None), Models(interactive=True)), []
    async with app.run_test(size=SIZE) as pilot:
        while not ((live := app.workspace.table) and live.learning.taught and app.workspace.live.worker.idle):
            await asyncio.sleep(1)
        await pilot.press("l")
        for _ in range(labels):
            await asyncio.sleep(SECONDS_BETWEEN_LABELS)
            before, sent = live.results.learned.learner, time.perf_counter()
            app.simulate_key("1")
            while live.results.learned.learner is before:
                await asyncio.sleep(0.005)
            waits.append(1e3 * (time.perf_counter() - sent))
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", type=int, default=40)
    parser.add_argument("--beside", metavar="PYTHON", help="another install, for its next row")
    args = parser.parse_args()
    pythons = {"": sys.executable} | ({" (--beside)": args.beside} if args.beside else {})
    for python in pythons.values():
        write_bytecode(python)
    rows = [
        [f"key to the next row{name}", f"{spread(waits)} ms"]
        for name, waits in time_next_rows(pythons, args.data, args.labels).items()
    ]
    with tempfile.TemporaryDirectory() as home:
        os.environ["LAYA_TUI_HOME"] = home
        waits = asyncio.run(time_following(write_job(Path(home), args.data), args.labels))
    print(f"{hardware.describe()}; the starter and embed-english at {SIZE[0]}×{SIZE[1]}; P50 / P95\n")
    print(table(["", "measured"], [*rows, ["key to the table's new answers", f"{spread(waits)} ms"]]))


if __name__ == "__main__":
    main()
