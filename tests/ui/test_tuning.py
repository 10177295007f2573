import threading

import pytest

from laya_tui.document.file_format import read_document
from tests.commands.test_tune import leaning_rows
from tests.ui.table.helpers import filled, listed_lines, reword, table, write_unlabelled

SIZES = [(80, 24), (160, 45)]


@pytest.fixture(autouse=True)
def rows(folder, scripted):
    """The last two rows have the wrong label."""
    (folder / "data.csv").write_text(leaning_rows() + "pick 2 by 9 odd,help\npick 2 by 9 odder,help\n")


@pytest.mark.parametrize("size", SIZES)
async def test_one_key_tunes_and_another_accepts_or_undoes(size):
    async with table(size=size) as app:
        written = app.workspace.open_file.document
        await app.press("t")
        await app.sees("Improved by", "as written", "bias", "accepts the changes")
        assert app.workspace.open_file.document == written
        await app.press("a")
        await app.sees("Accepted")
        assert app.document.methods["team"].bias
        await app.press("u")
        assert app.workspace.open_file.document == written
        await app.press("a", "escape")
        await filled(app)
        await app.sees("99% right")
        await app.command("Undo")
        assert app.workspace.open_file.document == written


@pytest.mark.parametrize("size", SIZES)
async def test_doubtful_rows_open_in_the_table_and_the_result_waits(size):
    async with table(size=size) as app:
        await app.press("t")
        await app.sees("help ↔ sales, 2 rows", "labelled help; the model says sales")
        await app.press("tab", "enter")
        await app.until(lambda: listed_lines(app) == [242, 243])
        tuned = app.app.get_screen("tuning")._job.tuned
        await app.press("t")
        await app.sees("accepts the changes")
        assert app.app.screen._job.tuned is tuned


async def test_an_edit_starts_a_new_run_that_tries_the_earlier_wording(cli, folder):
    async with table() as app:
        await app.press("t")
        await app.sees("Improved by")
        await app.press("escape")
        await reword(app, "Which team?", "Which team, blindly?")
        await app.press("t")
        await app.sees("earlier wording 1", "accepts the changes")
        await app.press("a")
        assert app.document.questions[0].instructions == "Which team?"
        app.workspace.table.memory.save()
    (folder / "q.yaml").write_text((folder / "q.yaml").read_text().replace("team?", "team, blindly?"))
    cli("tune data.csv --questions q.yaml --output new.yaml")
    assert read_document(folder / "new.yaml").questions[0].instructions == "Which team?"


async def test_escape_keeps_the_best_so_far(monkeypatch):
    reached, may_go_on = threading.Event(), threading.Event()

    def held_offers(search, stage):
        reached.set()
        may_go_on.wait(60)
        return []

    monkeypatch.setattr("laya_tui.tuning.search.Search._offers", held_offers)
    async with table() as app:
        await app.press("t")
        await app.until(reached.is_set)
        await app.press("a", "escape")
        await app.sees("Checking the best so far")
        may_go_on.set()
        await app.sees("Improved by", "cut short")
        assert not app.document.methods


async def test_another_promise_can_be_chosen():
    async with table() as app:
        await app.press("t")
        await app.sees("at least 95% right")
        await app.press("p", "enter")
        await app.sees("at least 90% right")


async def test_without_labels_it_says_what_to_do():
    write_unlabelled()
    async with table() as app:
        await app.press("t")
        await app.sees("No row has a label yet")
        await app.press("a", "escape")
        assert "No row has a label yet" not in app.text
