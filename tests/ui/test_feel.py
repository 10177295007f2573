"""Responsiveness, hostile text, layout, help and themes."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from rich.cells import cell_len

from laya_runtime.agent import Agent
from laya_runtime.specification.settings import Case
from laya_tui.answering.worker import Slot
from laya_tui.storage.open_file import OpenFile
from laya_tui.terminal.text import UNSAFE
from laya_tui.ui import live
from tests.checkpoints import copy_of_starter
from tests.ui.driver import document, workbench

HOSTILE = "[/tmp/log] [CLS] \x1b[31m\u202e"
SHOWN = "[/tmp/log] [CLS] ␛[31m�"
SPAM = {"spam": {"type": "noul", "instructions": "Is this spam?"}}


@pytest.fixture
def gate(monkeypatch):
    """Holds forward passes while it is clear."""
    event, forward = threading.Event(), Agent.forward
    event.states = []

    def held(self, rows, *more):
        event.states.append(self.prompter.tokenizer.decode(rows[0].state.kept).strip())
        event.wait(60)
        return forward(self, rows, *more)

    monkeypatch.setattr(Agent, "forward", held)
    yield event
    event.set()


async def test_typing_never_waits_for_the_model_and_only_the_newest_request_runs(gate):
    async with workbench(document("a", SPAM)) as ui:
        await ui.until(lambda: gate.states)
        await ui.press(*"bcd")
        await ui.sees("abcd", "working…")
        assert ui.live.stale
        gate.set()
        await ui.answered()
        assert gate.states[:2] == ["a", "abcd"]


async def test_only_changed_rows_are_computed_again():
    async with workbench() as ui:
        await ui.press("f4")
        await ui.sees("5 of 5 passes computed", "prepare", "forward", "decode", "float")
        ui.workspace.edit(ui.document.with_question("is_urgent", SPAM["spam"]))
        await ui.sees("1 of 5 passes computed")


async def test_a_slow_machine_backs_off_and_says_so(monkeypatch):
    monkeypatch.setattr(live, "SLOW_MS", 0)
    async with workbench(document("a", SPAM)) as ui:
        await ui.answered()
        await ui.press("b")
        await ui.sees("slow here")
        await ui.answered()
        delays, submit = [], ui.live.worker.submit

        def noting(slot, job, delay=0.0):
            if slot is Slot.LIVE:
                delays.append(delay)
            submit(slot, job, delay)

        monkeypatch.setattr(ui.live.worker, "submit", noting)
        await ui.press("c", "ctrl+r")
        after_typing, on_request = delays
        assert after_typing > on_request == 0
        await ui.answered()


async def test_non_finite_output_leaves_the_old_bars_stale_and_never_zero(tmp_path):
    folder = copy_of_starter(tmp_path, tensors=lambda weights: weights["scorer.3.bias"].fill(np.nan))
    async with workbench() as ui:
        await ui.answered()
        before = ui.live.outcome
        ui.workspace.edit(replace(ui.document, model=str(folder)))
        await ui.sees("non-finite", "▸ refund")
        assert ui.live.stale
        assert ui.live.outcome is before


async def test_hostile_text_shows_as_text_everywhere(tmp_path):
    questions = {
        HOSTILE: {"type": "choice", "instructions": f"`{HOSTILE}`", "criteria": [HOSTILE, "b " * 60]}
    }
    hostile = document(
        f"{HOSTILE}. Two. " * 30, questions, cases=(Case(HOSTILE, {HOSTILE: HOSTILE}),), max_len=150
    )
    open_file = OpenFile(hostile)
    open_file.save(tmp_path / "[b]\x1b\u202e.yaml")

    async with workbench(open_file) as ui:

        async def check(*keys, shows=SHOWN[:16]):
            await ui.press(*keys)
            await ui.sees(shows)
            assert not UNSAFE.search("".join(ui.lines))

        await ui.settled()
        await check(shows="[b]␛�.yaml")
        assert ui.text.count(SHOWN) >= 4
        await check("tab", "enter", shows="id     " + SHOWN)
        await check("f2", shows="[/tmp/log]")
        await check("f3")
        for view in "234567":
            await check(view)
        await check("6", "e", shows="For which question?")
        await check("escape", "escape", "ctrl+s", shows="Saved [b]␛�.yaml")
        await ui.press("ctrl+o")
        await ui.paste(f"{tmp_path}/")
        await check(shows=" [b]␛�.yaml")


async def test_wide_characters_do_not_shift_the_bars_and_twenty_options_stay_readable():
    labels = ["退款", "🙂 happy", "e\u0301", "換貨" * 30, *(f"topic {n}" for n in range(16))]
    async with workbench(
        document("hi", {"q": {"type": "choice", "instructions": "Which?", "criteria": labels}})
    ) as ui:
        await ui.settled()
        await ui.press("shift+tab", "enter")
        await ui.sees("topic 15")
        rows = ui.lines[3:23]
        assert len({cell_len(line[: line.rindex(".")]) for line in rows}) == 1


async def test_every_size_keeps_the_answers_in_view():
    async with workbench() as ui:
        for size in ((80, 24), (50, 24), (100, 50), (200, 20), (20, 6), (160, 45)):
            await ui.pilot.resize_terminal(*size)
            if size[0] >= 50:
                await ui.sees("▸ refund", "State", "Questions")


async def test_help_zoom_palette_and_mouse():
    async with workbench(size=(80, 24)) as ui:
        await ui.pilot.click("AnswersPane")
        await ui.press("f1")
        await ui.sees("marks the winner", "ctrl+l")
        await ui.press("escape", "ctrl+f")
        await ui.until(lambda: "Questions" not in ui.text and "Answers" in ui.text)
        await ui.press("ctrl+f", "ctrl+p", *"windows")
        await ui.sees("View: Windows")
        await ui.press("enter")
        await ui.sees("The whole of a long state")
        await ui.pilot.click("View", offset=(6, 0))
        await ui.sees("Known failures")


async def test_the_theme_is_remembered_and_damaged_settings_are_survived(app_home):
    (app_home / "settings.json").write_bytes(b"\xff{")
    async with workbench() as ui:
        await ui.sees("damaged")
        await ui.command("Use the light theme")
    async with workbench() as ui:
        assert not ui.app.current_theme.dark


async def test_a_folder_that_cannot_be_written_is_reported_and_work_goes_on(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LAYA_TUI_HOME", str(tmp_path / "file/home"))
    async with workbench(OpenFile(document("a", SPAM), tmp_path / "file/a.yaml")) as ui:
        await ui.press("b", "ctrl+s")
        await ui.sees("No draft is being kept", "Cannot write")
        await ui.answered()
        await ui.press("ctrl+q")
        await ui.sees("Quit and lose them")


@pytest.mark.parametrize(
    ("before", "keys"),
    [
        ("first\nsecond\nthird", ["f7", "x"]),
        ("first", ["enter", "enter", "x"]),
        ("first\nsecond", ["f7", "backspace"]),
        ("", ["x"]),
        ("line\n" * 80, ["f7", "x"]),
    ],
    ids=["rows go", "rows come", "placeholder comes", "placeholder goes", "scrolled"],
)
async def test_an_edit_leaves_no_stale_row_on_screen(before, keys):
    async with workbench(document(before, SPAM)) as ui:
        await ui.settled()
        editor = ui.app.focused

        def painted():
            return [strip.text for strip in editor.render_lines(editor.size.region)]

        for key in keys:
            painted()
            await ui.press(key)
        after_keys = painted()
        editor.refresh()
        assert editor.text != before
        assert after_keys == painted()
