"""The evaluation screen, in the real app. The script gets 30 of the 40 rows of `data.csv` right."""

from dataclasses import replace
from pathlib import Path

import pytest

from laya_runtime.checkpoints.catalog import STARTER_FOLDER
from tests.terminal.process import Terminal
from tests.ui.driver import workbench
from tests.ui.table.helpers import (
    WORKBENCH_FILE,
    hold_the_model,
    listed_lines,
    reword,
    table,
    write_unlabelled,
)

pytestmark = pytest.mark.usefixtures("scripted", "folder")


async def test_every_page_of_the_report():
    async with table() as app:
        before = app.document
        await app.press("f9")
        await app.sees("75.0%", "majority", "33.3%", "Macro-F1", "not Laya's weights", "40 labels")
        for text in (
            "answered billing",
            "held-out",
            "Target 78%",
            "should be sales  line 2",
            "Press c",
            "75% of 40",
        ):
            await app.press("right")
            await app.sees(text)
        assert app.document == before


async def test_adopting_a_temperature_and_a_threshold_and_removing_the_temperature():
    async with table() as app:
        await app.press("f9", "3")
        await app.sees("press a to adopt it")
        uncalibrated = next(line for line in app.lines if "Now" in line)
        await app.press("a")
        await app.sees("in use")
        assert app.document.temperatures["team"] > 2  # the script is far too sure of itself
        await app.press("4")
        await app.sees("Target 78%", "press a to adopt it", "78% ┤╌")
        await app.press("a")
        await app.sees("in use", "acts on 50.0% of rows, 95.0% of them right")
        assert app.document.fitted_on == {"team": {"temperature": ("starter",), "threshold": ("starter",)}}
        await app.press("plus")
        await app.sees("Target 79%", "These rows cannot support")

        await app.press("escape")
        app.workspace.edit(replace(app.document, temperatures={}))
        await app.press("f9", "3")
        await app.sees(uncalibrated)


async def test_adopting_a_temperature_keeps_those_of_other_checkpoints():
    Path("file.yaml").write_text(WORKBENCH_FILE + "version: 2\ntemperatures: {team: {english: 1.5}}\n")
    async with table() as app:
        await app.press("f9", "3")
        await app.sees("a Adopt")
        await app.press("a")
        temperatures = app.document.temperatures["team"]
        assert (temperatures["english"], temperatures["starter"] > 2) == (1.5, True)


async def test_a_threshold_from_a_stand_in_says_so():
    Path("file.yaml").write_text(WORKBENCH_FILE.replace("model: starter\n", ""))
    async with table() as app:
        await app.press("f9", "4")
        await app.sees("This holds for starter only, and the file routes to english")


async def test_with_no_labels_the_report_counts_the_answers_and_opens_their_rows():
    write_unlabelled()
    async with table() as app:
        await app.press("e")
        await app.sees("The answers to 12 rows", "33%       4")
        await app.press("down", "enter")
        assert listed_lines(app) == [3, 6, 9, 12]


async def test_a_result_is_not_adopted_onto_another_request():
    Path("other.yaml").write_text(WORKBENCH_FILE.replace("Which team?", "Anything else?"))
    async with table() as app:
        await app.press("f9", "3")
        await app.sees("press a to adopt it")
        app.workspace.edit(replace(app.document, max_len=100))
        app.app.screen.action_adopt()  # before the table has followed the edit
        assert not app.document.temperatures
        await app.press("escape", "ctrl+o", *"other.yaml", "enter", "f9")
        await app.sees("Open a data set")
        await app.press("escape", "3", "a", "4", "a")
        assert not app.document.temperatures
        assert not app.document.thresholds


async def test_mistakes_and_confusion_cells_open_their_rows():
    async with table() as app:
        await app.press("f9", "5")
        await app.sees("should be sales")
        await app.press("down", "enter")
        await app.sees("wrong: 10 rows")
        assert app.document.state == "pick 0 by 7 ticket 20"
        await app.press("f9", "2")
        await app.sees("9  help  answered billing")
        await app.press("enter")
        await app.sees("labelled help, answered billing: 9 rows")
        assert listed_lines(app) == list(range(22, 31))
        await app.press("f9", "2")
        await app.sees("3 sales")
        y = next(y for y, line in enumerate(app.lines) if "3 sales" in line)
        await app.pilot.click(offset=(app.lines[y].index(" 1 ") + 1, y))
        await app.sees("labelled sales, answered help: 1 row")


async def test_a_comparison_shows_what_differs_and_an_earlier_run_is_restored():
    async with table() as app:
        original = app.document.questions_text
        await reword(app, "Which", "Guess blindly which")
        await app.press("f9", "6")
        await app.sees(
            "0 fixed, 12 broken", "present setup is worse", "before  Which team?", "Guess blindly which team?"
        )
        await app.press("enter")
        await app.sees("broken: 12 rows")
        await app.press("r", "down")
        await app.sees("45% of 40", "75% of 40", "then  Which team?")
        await app.press("a", "6")
        await app.sees("12 fixed, 0 broken")
        assert app.document.questions_text == original


async def test_trying_a_wording_and_a_checkpoint_leaves_the_document_alone():
    async with table() as app:
        before = app.document
        await app.press("f9", "c", "enter")
        await app.sees("Nothing differs yet")
        await app.press(*" blindly", "enter")
        await app.sees("trial  Which team? blindly", "p < 0.001", "The trial is worse")
        await app.press("c")
        app.app.screen.query_one("#model").value = str(STARTER_FOLDER)
        await app.press("enter")
        await app.sees("No clear difference")
        assert app.document == before


async def test_f9_asks_for_data_and_a_question_is_built_from_labels_that_stay_text():
    Path("[b].csv").write_text(
        "text,kind\n[/tmp/log] \x1b[2J\u202e,[CLS]\npick 0 by 9,[/b]\npick 1 by 9,[/b]\n"
    )
    async with workbench() as app:
        await app.press("f9", *"[b].csv", "enter")
        await app.sees("No row has a label for intent")
        await app.press("o", "down", "enter", "down", "b")
        await app.sees("[b].csv", "always [/b]")
        assert app.document.raw_questions["kind"]["criteria"] == ["[/b]", "[CLS]"]
        for key, text in (("2", "[CLS]"), ("5", "[/tmp/log] ␛[2J\ufffd")):
            await app.press(key)
            await app.sees(text)
            assert not {"\x1b", "\u202e"} & set(app.text)


async def test_stopping_keeps_the_rows_so_far_and_r_goes_on(monkeypatch):
    gate, has_stopped = hold_the_model(monkeypatch, after=20)
    async with table(opens=False) as app:
        await app.until(has_stopped)
        await app.press("f9", "escape")
        gate.set()
        await app.sees("stopped at", "Accuracy")
        await app.press("r")
        await app.sees("40 labels", "75.0%")


async def test_the_report_says_which_figure_is_fair():
    write_unlabelled()
    async with table() as app:
        await app.press("l", "1", "1", "1", "f9")
        await app.sees("Fair score", "right on 1 random row", "3 labelled, 9 unlabelled")


async def test_problems_are_shown_in_place():
    Path("data.csv").write_text("text,label\nfine,help\nfine,help\n,help\n")
    async with table() as app:
        await app.press("f9")
        await app.sees("2 labelled, 1 bad", "line 4: 'text' is empty")
        app.workspace.edit(replace(app.document, max_len=4))
        await app.sees("options fit in")
        await app.press("o", "enter", *"absent.csv", "enter")
        await app.sees("Cannot read")


@pytest.mark.parametrize("arguments", [[], ["data.csv"]])
@pytest.mark.parametrize("size", [(80, 24), (20, 10)])
def test_tab_and_f9_in_one_burst_at_any_size(arguments, size):
    with Terminal("laya_tui", *arguments, size=size) as terminal:
        terminal.expect("data.csv" if arguments else "laya")
        terminal.send("\t\x1b[20~")
        terminal.expect("1 Summary" if arguments else "Open a d")
        terminal.send("2345671\x11")
        assert terminal.finish() == 0
        assert "Traceback" not in terminal.text
