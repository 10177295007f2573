"""Draw the manual's pictures from the running programs: `make pictures`."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from textual.pilot import Pilot

from laya_runtime.hardware import describe
from laya_runtime.specification.data import Source
from laya_snake.export.svg import svg
from laya_tui.answering.models import Models
from laya_tui.commands.workbench import file_for_table
from laya_tui.document.file_format import read_preset
from laya_tui.storage.open_file import OpenFile
from laya_tui.storage.sample import sample_inbox
from laya_tui.ui.app import WorkbenchApp

IMAGES = Path(__file__).parent / "images"
TUTORIAL = Path(__file__).with_name("tutorial.md")
DESKS = "121331121111133111332133313121221322123233321313111111131132"
"""The key for each ticket of the sample inbox, by the tutorial's rule. These are model-labelled."""
SNAKE_GAME = "--model starter --optimize --headless --steps 1100"  # the default game, at its own pace
SNAKE = {
    "snake.gif": "--start 1040 --moves 60 --columns 120 --rows 34",
    "snake.svg": "--start 749 --columns 160 --rows 44",
}


def picture(app: WorkbenchApp, name: str) -> None:
    def ink(style) -> str:
        colours = [colour.get_truecolor().hex for colour in (style.color or style.bgcolor, style.bgcolor)]
        return "bold " * bool(style.bold) + " on ".join(reversed(colours) if style.reverse else colours)

    lines = [
        [(text, ink(style)) for text, style, _ in strip] for strip in app.screen._compositor.render_strips()
    ]
    caption = f" The starter checkpoint, not Laya's weights, on {describe()}"
    (IMAGES / name).write_bytes(svg([*map(tuple, lines), (), ((caption, "muted"),)], caption.strip()))


async def settle(app: WorkbenchApp, pilot: Pilot) -> None:
    """Wait until the answers, the checks and the table have all caught up with the last key."""
    for _ in range(2):
        while not (app.workspace.live.outcome and app.workspace.live.worker.idle):
            await pilot.pause(0.1)
        await pilot.pause(1)


async def workbench() -> None:
    """The tutorial, after thirty labels."""
    inbox, questions = sample_inbox(), Path(os.environ["LAYA_TUI_HOME"], "desks.yaml")
    questions.write_text(re.findall("```yaml\n(.*?)```", TUTORIAL.read_text("utf-8"), re.DOTALL)[0])
    app = WorkbenchApp(file_for_table(inbox, questions, None), Models(interactive=True), Source(inbox))
    async with app.run_test(size=(130, 40)) as pilot:
        await settle(app, pilot)
        table = app.workspace.table
        await pilot.press("l")
        for _ in range(30):
            await pilot.press(DESKS[table.listing.cursor])
            await pilot.pause(0.7)
        await pilot.press("escape")
        table.go_to_row(0)
        await pilot.press("ctrl+j", "n")
        await settle(app, pilot)
        picture(app, "workbench.svg")
    app.workspace.live.worker.join()


async def read() -> None:
    """A state that is cut, with the Read view open."""
    app = WorkbenchApp(OpenFile(replace(read_preset("triage"), max_len=72)), Models(interactive=True))
    async with app.run_test(size=(120, 28)) as pilot:
        await settle(app, pilot)
        await pilot.press("f3")
        await settle(app, pilot)
        picture(app, "read.svg")
    app.workspace.live.worker.join()


def snake() -> None:
    command = [sys.executable, "-m", "laya_snake"]
    with tempfile.TemporaryDirectory() as folder:
        game = Path(folder, "game.jsonl")
        subprocess.run([*command, *SNAKE_GAME.split(), "--record", game], check=True)
        for name, flags in SNAKE.items():
            (IMAGES / name).unlink(missing_ok=True)
            subprocess.run([*command, "export", game, "--output", IMAGES / name, *flags.split()], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:  # no downloaded checkpoint, and none of the user's settings
        os.environ.update(HF_HUB_CACHE=empty, LAYA_TUI_HOME=empty)
        asyncio.run(workbench())
        asyncio.run(read())
    snake()
