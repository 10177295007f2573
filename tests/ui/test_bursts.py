"""Keys that arrive together act as they do one by one."""

import pytest
from textual.widgets import OptionList

from laya_tui.document.file_format import read_document
from tests.ui.driver import document, workbench

SPAM = {"spam": {"type": "noul", "instructions": "Is this spam?"}}


async def test_a_dialog_is_answered_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with workbench(document("a", SPAM)) as ui:
        await ui.burst("ctrl+s", "enter", "enter", "b")
        assert read_document(tmp_path / "questions.yaml").state == "a"
        assert ui.document.state == "a\nb"


async def test_keys_wait_for_the_screen_that_an_earlier_key_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with workbench(document("a", SPAM)) as ui:
        await ui.burst("tab", "f9", "escape", "escape", "ctrl+s", *"x.json", "enter")
        assert read_document(tmp_path / "x.json").raw_questions == SPAM


async def test_editing_keys_keep_their_place_among_letters():
    async with workbench(document("", SPAM)) as ui:
        await ui.burst(*"abx", "backspace", *"d", "left", *"c", "ctrl+n", *"new", "escape")
        assert (ui.document.state, ui.document.ids) == ("abcd", ["spam", "new"])


@pytest.mark.parametrize("opening", [["ctrl+j"], ["ctrl+p", "down"], ["tab"]], ids=" ".join)
async def test_page_keys_in_a_list_that_has_no_room(opening):
    async with workbench(document("", SPAM), size=(2, 2)) as ui:
        await ui.press(*opening)
        await ui.until(lambda: any(each.option_count for each in ui.app.screen.query(OptionList)))
        await ui.press("down", "pagedown", "pageup")
        assert ui.app.is_running


async def test_dialogs_at_every_very_small_width():
    async with workbench(document("", SPAM)) as ui:
        await ui.press("ctrl+p")
        await ui.sees("Add a question")
        for width in range(8, 0, -1):
            await ui.pilot.resize_terminal(width, 24)
            await ui.press("down")
        for width in range(1, 9):
            await ui.pilot.resize_terminal(width, 24)
            await ui.press("escape", "ctrl+j", "escape", "ctrl+o")
        assert ui.app.is_running
