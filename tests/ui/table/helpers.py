"""The real app on a data set, opened as the command opens it."""

import json
import threading
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from laya_runtime.agent import Agent
from laya_runtime.specification.data import Source
from laya_tui.commands.workbench import file_for_table
from tests.ui.driver import workbench

WORKBENCH_FILE = """\
model: starter
questions:
  team:
    type: choice
    instructions: Which team?
    criteria: [billing, help, sales]
"""


def write_unlabelled(rows=12):
    """The scripted answer to row n is option n % 3, and the last rows are the least sure."""
    lines = [
        f"{n},pick {n % 3} by {max(9 - n * 9 // rows, 1)} ticket {n},{'ab'[n % 2]}\n" for n in range(rows)
    ]
    Path("data.csv").write_text("id,text,tier\n" + "".join(lines))


def saved_labels(name="data.csv"):
    lines = Path(f"{name}.labels.jsonl").read_text().splitlines()
    return [(record["label"], record["from"]) for record in map(json.loads, lines)]


@asynccontextmanager
async def table(name="data.csv", questions="file.yaml", size=(160, 45), opens=True, **flags):
    if questions and not Path(questions).exists():
        Path(questions).write_text(WORKBENCH_FILE)
    opened = file_for_table(Path(name), questions and Path(questions), None, is_sample=name == "inbox.csv")
    remembered = opened.document.data and not flags
    async with workbench(opened, size, data=None if remembered else Source(Path(name), **flags)) as app:
        if opens:
            await filled(app)
        yield app
        app.workspace.open_file.keep_draft(closed=True)


async def filled(app):
    def is_filled():
        live = app.workspace.table
        if not (live and live.is_current and app.live.worker.idle):
            return False
        return bool((live.results.answers.is_measured | live.results.labels.is_bad).all())

    await app.until(is_filled)
    await app.pilot.pause()


async def reword(app, old, new):
    """As if typed in the text of the questions."""
    app.workspace.edit(replace(app.document, questions_text=app.document.questions_text.replace(old, new)))
    await filled(app)


def hold_the_model(monkeypatch, after):
    """The model stops after so many states. This gives the event that frees it, and a check for the stop."""
    forward, gate, seen = Agent.forward, threading.Event(), set()

    def held(agent, rows, batch_size=None):
        seen.update(row.state.tokens for row in rows)
        assert len(seen) < after or gate.wait(60)
        return forward(agent, rows)

    monkeypatch.setattr(Agent, "forward", held)
    return gate, lambda: len(seen) >= after


def listed_lines(app):
    live = app.workspace.table
    return [live.sheet.rows[row].line for row in live.listing.rows]
