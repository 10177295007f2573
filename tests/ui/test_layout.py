"""How the panes share the screen, the keys that reach them, and the footer."""

import gc
import shutil
import weakref

import pytest
from textual.widgets import OptionList

from laya_tui.storage import sample
from laya_tui.ui.views.catalogue import VIEWS
from tests.ui.driver import document, workbench
from tests.ui.table.helpers import table

SIZES = [(80, 24), (160, 45)]
INTENT = {"type": "choice", "instructions": "What do they want?", "criteria": ["refund", "cancellation"]}


def focused_pane(ui):
    return next(type(node).__name__ for node in ui.app.focused.ancestors_with_self if node.has_class("pane"))


@pytest.mark.parametrize("size", SIZES)
async def test_a_view_opens_beside_the_editor_and_follows_typing(size):
    async with workbench(document("Close it", {"intent": INTENT}), size=size) as ui:
        await ui.answered()
        await ui.press("f3", "tab", *" now")
        await ui.sees("│ Close it now ", "Close it now[SEP]")
        await ui.press("escape")
        assert "What the model read" not in ui.text
        assert focused_pane(ui) == "StatePane"


async def test_tab_goes_through_state_questions_and_answers_and_the_view_follows_the_question():
    async with workbench() as ui:
        visited = []
        for _ in range(3):
            await ui.press("tab")
            visited.append(focused_pane(ui))
        assert visited == ["QuestionsPane", "AnswersPane", "StatePane"]
        await ui.answered()
        await ui.press("f3", "ctrl+j", "q", "down")
        await ui.sees("noul question: Is `message` urgent?")


async def test_a_small_screen_folds_a_pane_to_its_title_until_it_has_the_focus():
    async with workbench(size=(80, 24)) as ui:
        await ui.sees("▸ refund")
        await ui.press("f3")
        await ui.sees("Answers · refund 1.00", "What the model read")
        assert "▸ refund" not in ui.text
        await ui.press("shift+tab")
        await ui.sees("▸ refund", "Read  Stability")
        assert "What the model read" not in ui.text


@pytest.mark.parametrize(
    ("letter", "key", "shown"),
    [
        ("?", "f1", "Everywhere on this screen"),
        ("t", "f2", "type: choice"),
        ("i", "f3", "What the model read"),
        ("r", "f4", "The first rule that applies"),
        ("h", "f8", "Then and now"),
    ],
)
async def test_an_f_key_and_its_letter_do_the_same(letter, key, shown):
    async with workbench() as ui:
        for keys in (["ctrl+j", letter], [key]):
            assert shown not in ui.text
            await ui.press(*keys)
            await ui.sees(shown)
            await ui.press("escape")


async def test_a_zoomed_pane_keeps_the_top_line_and_the_footer():
    async with workbench(size=(80, 24)) as ui:
        await ui.answered()
        await ui.press("ctrl+f")
        await ui.until(lambda: "Answers" not in ui.text)
        await ui.sees("not Laya's weights", "F1 Help")


async def test_text_is_wrapped_again_even_if_textual_loses_the_resize(monkeypatch):
    state = "My card still has not arrived, where is it?"
    async with workbench(document(state, {"intent": INTENT})) as ui:
        await ui.sees(state)
        compositor = ui.app.screen._compositor
        reflow = compositor.reflow
        monkeypatch.setattr(compositor, "reflow", lambda *given: reflow(*given)._replace(resized=set()))
        await ui.pilot.resize_terminal(80, 24)
        await ui.sees("│ arrived, where is it?")


async def test_text_is_drawn_again_when_a_resize_leaves_it_as_many_rows():
    state = "My card still has not arrived, where is it?"
    async with workbench(document(state, {"intent": INTENT}), size=(100, 24)) as ui:
        await ui.sees("│ is it?")
        await ui.settled()
        await ui.pilot.resize_terminal(80, 24)
        await ui.sees("│ arrived, where is it?")


async def test_a_form_that_is_left_open_gives_its_room_back_and_keeps_its_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample.BUNDLED, "inbox.csv")
    async with table("inbox.csv", questions=None, size=(80, 24)) as ui:
        await ui.settled()
        above_the_table = ui.lines[1:10]
        await ui.press("ctrl+j", "q", "enter", "tab")
        field = ui.app.focused
        await ui.press("ctrl+j", "d")
        await ui.until(lambda: ui.lines[1:10] == above_the_table)
        await ui.press("ctrl+j", "q")
        assert ui.app.focused is field


async def test_help_names_each_key_as_it_is_pressed():
    async with workbench() as ui:
        await ui.press("tab", "f1")
        await ui.sees("shift+↑, K", "F2, ctrl+j t", "ctrl+j u")


def test_every_f_key_has_a_letter():
    from laya_tui.ui.jump import DESTINATIONS
    from laya_tui.ui.main import MainScreen

    on_f_keys = {each.action for each in MainScreen.BINDINGS if each.key[1:].isdecimal()}
    assert len(on_f_keys) >= 6
    assert on_f_keys <= {each.action for each in DESTINATIONS}


async def test_the_footer_offers_the_next_step():
    async with workbench(document("Close it", {}), size=(80, 24)) as ui:
        await ui.until(lambda: "Add a question" in ui.lines[-1])
        ui.workspace.edit(ui.document.with_question("intent", INTENT | {"criteria": ["yes", "no"]}))
        await ui.until(lambda: ui.lines[-1].startswith(" ^l Lint  ^j d Open data"))
        await ui.pilot.click("KeyBand", offset=(4, 0))
        await ui.sees("yes-no-choice", "f Fix")
        await ui.press("escape")
        ui.workspace.edit(ui.document.with_question("intent", INTENT))
        await ui.until(lambda: ui.lines[-1].startswith(" ^j d Open data  ^t Pin a case"))
        assert "^j Go to" in ui.lines[-1]
        assert "^q Quit" in ui.lines[-1]


async def test_a_closed_view_is_freed():
    async with workbench() as ui:
        await ui.settled()
        await ui.press("f3")
        opened = []
        for number in range(1, len(VIEWS) + 1):
            await ui.press(str(number))
            view = ui.app.screen.panes.view
            opened += [weakref.ref(view), weakref.ref(view._styles_cache)]  # the latter holds its drawn rows
            del view
        await ui.press("escape", "f3", "escape")
        await ui.settled()
        await ui.until(lambda: gc.collect() >= 0 and not any(view() for view in opened))


async def test_a_redraw_does_not_take_back_a_move_in_the_question_list():
    async with workbench() as ui:
        await ui.press("ctrl+j", "q", "down")
        await ui.answered()
        ui.app.focused.action_cursor_down()
        ui.app.focused.redraw()  # as when an answer arrives before the move is announced
        await ui.caught_up()
        assert ui.app.focused.highlighted == 2


async def test_paging_a_question_list_that_has_no_room_does_not_crash():
    async with workbench(size=(100, 12)) as ui:
        await ui.press("tab", "tab", "down", "pagedown")
        for size in ((100, 7), (100, 4), (3, 12)):
            await ui.pilot.resize_terminal(*size)
            await ui.press("ctrl+j", "q", "home", "down", "pagedown")
            assert isinstance(ui.app.focused, OptionList)
            assert ui.app.focused.highlighted > 1


@pytest.mark.parametrize("size", [(1, 1), (20, 6), (67, 34)])
async def test_every_view_and_the_form_survive_an_odd_size(size):
    async with workbench(document("Close it. Now.", {"intent": INTENT}), size=size) as ui:
        await ui.settled()
        await ui.press("f3")
        for name in VIEWS:
            assert name == ui.app.screen.panes.view.TITLE
            await ui.press("end", "pagedown", "right")
        await ui.press("ctrl+j", "q", "enter", "pagedown", "?", "f2", "pageup")
        assert ui.document.questions[0].instructions == "What do they want??"


@pytest.mark.parametrize("size", SIZES)
async def test_the_first_screen_explains_a_noul_and_names_the_model_that_answered(size):
    async with workbench(size=size) as ui:
        await ui.answered()
        assert "noul: a yes-or-no question" in ui.text
        assert "starter, in place of english" in ui.text or "answers until you download english" in ui.text
        assert "│ english" not in ui.text
        ui.workspace.edit(document("Close it", {"intent": INTENT}, model="starter"))
        await ui.answered()
        assert "noul" not in ui.text
        assert "english" not in ui.text
