"""The main screens at two sizes, compared with the text in `snapshots/`.

After a change that is meant, store them again and read the diff:

    make snapshots

They are the same on every machine, because the network's logits and the clock are scripted here. So the
figures in them are no model's.
"""

import difflib
import os
import re
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import pytest

from laya_runtime.agent import Agent
from laya_runtime.backends.backend import Timings
from laya_runtime.backends.memory import Output
from laya_runtime.methods.method import Method
from laya_tui.answering.models import Models
from laya_tui.storage import sample
from tests.ui.driver import document, workbench
from tests.ui.table.helpers import filled, table

STORED = Path(__file__).with_name("snapshots")
LEAVING = {
    "type": "noul",
    "instructions": "Might the customer leave?",
    "criteria": {"true": "they will close or cancel", "false": "they stay"},
}
THINGS = ("card", "transfer", "top_up", "refund", "statement", "cash_withdrawal", "direct_debit")
TROUBLES = ("arrival", "fee", "limit", "declined", "pending", "not_recognised", "wrong_amount")
TROUBLES += ("reverted", "abroad", "charged_twice", "cancel")


@pytest.fixture(params=[(80, 24), (160, 45)], ids=["80x24", "160x45"])
def size(request):
    return request.param


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    """An option gains by each word that it shares with the state, and by some noise. Nothing is learned."""
    monkeypatch.setattr("laya_tui.ui.table.live_learning.FEWEST_LABELS", 10**9)

    def stems(text):
        return {word[:5] for word in re.findall("[a-z]{4,}", text.lower())}

    def output(agent, row):
        state, logits = agent.prompter.tokenizer.decode(row.state.kept), []
        for index in row.question.order:
            option = row.question.options[index]
            words = f"{option.label} {option.description}"
            noise = zlib.crc32(f"{words} {state}".encode()) % 100 / 70
            logits.append(2 * len(stems(words) & stems(state)) + noise)
        return Output(tuple(logits), 1.0)

    monkeypatch.setattr(Agent, "forward", lambda agent, rows, *_: [output(agent, row) for row in rows])
    monkeypatch.setattr(Timings, "of", lambda *_: Timings(1, 40, 1))


async def compare(ui, name):
    def shown():
        return "".join(f"{line.rstrip()}\n" for line in ui.lines)

    path = STORED / f"{name}-{ui.app.size.width}x{ui.app.size.height}.txt"
    await ui.settled()
    ui.app.clear_notifications()
    if os.environ.get("STORE_SNAPSHOTS"):
        await ui.pilot.pause(1)
        await ui.settled()
        path.write_text(shown(), encoding="utf-8")
    stored = path.read_text(encoding="utf-8")
    with suppress(AssertionError):
        await ui.until(lambda: shown() == stored)
    changes = "".join(difflib.unified_diff(stored.splitlines(True), shown().splitlines(True), n=0))
    assert not changes, f"{path.name} differs. If that is meant, run `make snapshots`.\n{changes}"


async def test_the_first_screen_and_what_opens_from_it(size):
    on_any_machine = Models(interactive=True, engine="onnx")  # the Router view names the engine
    async with workbench(size=size, models=on_any_machine) as ui:
        await compare(ui, "first")
        await ui.press("f1")
        await compare(ui, "help")
        await ui.press("escape", "f3")
        await compare(ui, "read")
        await ui.press("2")
        await compare(ui, "stability")
        await ui.press("f4")
        await compare(ui, "router")
        await ui.press("escape", "tab", "enter")
        await compare(ui, "form")


async def test_many_options_and_their_cure(size):
    options = [f"{thing}_{trouble}" for thing in THINGS for trouble in TROUBLES]
    asked = {"intent": {"type": "choice", "instructions": "What is wrong?", "criteria": options}}
    async with workbench(document("My transfer is still pending.", asked), size=size) as ui:
        await ui.settled()
        await ui.press("ctrl+l")
        await compare(ui, "lint")
        await ui.press("f", "escape")
        await compare(ui, "many-options")


async def test_a_long_conversation_in_windows(size):
    turns = []
    for number in range(1, 7):
        turns.append({"role": "user", "content": f"Report {number} shows the wrong total again."})
        turns.append({"role": "assistant", "content": "Thank you. It is right now."})
    turns[-2]["content"] = "Enough. Close my account and cancel my plan."
    asked = document(turns, {"leaving": LEAVING}, max_len=160, methods={"leaving": Method(windows=True)})
    async with workbench(asked, size=size) as ui:
        await ui.settled()
        await ui.press("f3", "5")
        await compare(ui, "conversation")


async def test_a_table_its_card_and_its_report(size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample.BUNDLED, "inbox.csv")
    async with table("inbox.csv", questions=None, size=size) as ui:
        await compare(ui, "table")
        await ui.press("enter")
        await compare(ui, "labelling")
        await ui.press("escape", "f9")
        await filled(ui)
        await compare(ui, "report")
