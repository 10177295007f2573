"""Browsing and comparing. `data.csv` has 40 labelled rows, of which the script gets 30 right."""

import shutil
from pathlib import Path

import pytest

from laya_tui.document.file_format import read_document
from laya_tui.storage import history
from laya_tui.table import memory as runs
from tests.ui.table.helpers import (
    WORKBENCH_FILE,
    filled,
    hold_the_model,
    listed_lines,
    reword,
    table,
    write_unlabelled,
)

pytestmark = pytest.mark.usefixtures("scripted", "folder")


async def test_the_cursor_puts_its_row_in_the_panes_and_never_in_the_file():
    Path("file.yaml").write_text("state: my own\n" + WORKBENCH_FILE)
    async with table() as app:
        await app.sees("data.csv · team · 75% right", "40 rows, labelled", "t Tune")
        await app.press("down", "down", "down")
        await app.settled()
        assert (app.document.state, app.choice("team")) == ("pick 2 by 8 ticket 3", "sales")
        await app.press("ctrl+s")
        saved = read_document(Path("file.yaml"))
        assert (saved.state, saved.data.path, saved.data.text_column) == ("my own", Path("data.csv"), "text")
        await app.press("end")
        assert app.document.state.endswith("ticket 39")
        assert not app.workspace.open_file.unsaved
    assert not [past for past in history.recall()[0] if "ticket" in past.document.state_text]


async def test_with_no_labels_the_answers_are_counted_and_can_be_sorted_and_filtered():
    write_unlabelled()
    async with table() as app:
        await app.sees("12 rows, unlabelled", "billing 33%  help 33%  sales 33%")
        await app.press("s")
        assert (listed_lines(app)[0], listed_lines(app)[-1]) == (13, 3)
        await app.press("s", "f", "n", "down", "enter")
        assert listed_lines(app) == [3, 6, 9, 12]
        await app.press("f", "v", "end", "enter", "enter")
        await app.sees("answered help, tier is a: 2 rows")
        assert listed_lines(app) == [6, 12]
        await app.press("escape", "slash", *"TICKET 1", "enter")
        assert listed_lines(app) == [3, 12, 13]
        await app.press("slash", *"absent", "enter")
        await app.sees("No rows match")
        await app.press("down", "enter", "enter", "x", "escape")
        assert len(listed_lines(app)) == 12


async def test_escalated_cut_and_bad_rows_are_found_and_every_row_is_counted():
    rows = [
        "pick 0 by 9,billing",
        "pick 0 by 1,",
        "pick 0 by 9" + " long" * 900 + ",",
        ",help",
        "pick 0 by 9 x,hr",
    ]
    Path("data.csv").write_text("\n".join(["text,label", *rows]))
    Path("file.yaml").write_text(WORKBENCH_FILE + "thresholds: {team: 0.9}\n")
    async with table() as app:
        await app.sees("5 rows: 1 labelled, 2 unlabelled, 2 bad", "Bad row: 'text' is empty", "hr?")
        for letter, lines in {"e": [3, 4], "t": [4], "x": [5, 6], "u": [3, 4], "l": [2]}.items():
            await app.press("f", letter)
            assert listed_lines(app) == lines


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_a_rewording_is_compared_and_everything_is_as_it_was_on_reopening(size, scripted):
    async with table(size=size) as app:
        await reword(app, "Which", "Guess blindly which")
        await app.sees("45% right · 0 fixed · 12 broken")
        await app.press("f", "b", "down")
        await app.sees("broken: 12 rows")
        lines, state = listed_lines(app), app.document.state
    scripted.clear()
    async with table(questions=None, size=size) as app:
        await app.sees("45% right · 0 fixed · 12 broken", "broken: 12 rows")
        assert (listed_lines(app), app.document.state) == (lines, state)
        assert "blindly" in app.document.questions_text
        assert sum(count for _, count in scripted) < 20  # only the live answer and its checks


async def test_a_filter_is_not_brought_back_for_other_questions():
    async with table() as app:
        await app.press("f", "w")
        await app.sees("wrong: 10 rows")
    Path("other.yaml").write_text(WORKBENCH_FILE.replace("team:", "desk:"))
    async with table(questions="other.yaml") as app:
        assert app.workspace.table.listing.filter == runs.Filter()


async def test_half_typed_wordings_are_neither_listed_nor_compared_with():
    async with table() as app:
        await app.press("f2")
        for old, new in (("team?", "team? blindly"), ("blindly", "blindly now")):
            await reword(app, old, new)
            await app.sees("12 broken")
        await app.press("ctrl+j", "d")
        await app.until(lambda: len(app.workspace.table.memory.setups("team")) == 2)


async def test_the_rows_in_view_are_answered_first(monkeypatch):
    write_unlabelled(300)
    gate, has_stopped = hold_the_model(monkeypatch, after=70)
    async with table(opens=False) as app:
        await app.until(has_stopped)
        live = app.workspace.table
        assert len(live.in_view) > 5
        assert live.results.run.asked[live.in_view].all()
        await app.press("p")
        gate.set()
        await app.sees("paused at")
        await app.press("p")
        await filled(app)


async def test_cells_stay_text():
    Path("[b].csv").write_text('[/x],label\n"[/tmp/log] \x1b[2J\u202e a\nb",[/b]\npick 0 by 9 it is,help\n')
    async with table("[b].csv") as app:
        for keys in ([], ["c"], ["escape", "enter"], ["escape", "f", "v", "enter"]):
            await app.press(*keys)
            await app.sees("[/tmp/log] ␛[2J\ufffd")
            assert not {"\x1b", "\u202e"} & set(app.text)


def test_the_first_version_of_a_tables_record_is_still_read():
    place = runs._path(Path("data.csv"))
    place.parent.mkdir()
    shutil.copy(Path(__file__).parents[2] / "samples/table-v1.json", place)
    memory = runs.recall(Path("data.csv"))
    assert memory.place == runs.Place("team", 7, True, runs.Filter("broken", text="card", lines=(7, 9)))
    newer, older = memory.runs
    assert (older.right, older.scored, older.models) == (30, 40, ("starter",))
    assert older.setup.differences(newer.setup) == [
        ("instructions", "Which team?", "Who should answer?"),
        ("state", "text", "{subject, text}"),
    ]
    place.write_text('{"version": 1, "file": null, "place": 3}')
    assert runs.recall(Path("data.csv")) == runs.TableMemory(Path("data.csv"))
