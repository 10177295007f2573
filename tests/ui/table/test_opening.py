"""Opening a data set, and choosing how it is read."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from laya_tui.storage.open_file import OpenFile
from tests.terminal.process import Terminal
from tests.ui.driver import workbench
from tests.ui.table.helpers import WORKBENCH_FILE, filled, table, write_unlabelled

pytestmark = pytest.mark.usefixtures("scripted", "folder")


async def test_a_saved_file_brings_its_table_wherever_the_folder_moves(folder):
    async with table() as app:
        await app.press("ctrl+s")
    (folder / "moved").mkdir()
    for name in ("file.yaml", "data.csv"):
        shutil.move(name, "moved")
    async with workbench(OpenFile.open(Path("moved/file.yaml"), app.document)) as app:
        await app.sees("75% right")
        await app.command("Close the data set")
        await app.until(lambda: "75% right" not in app.text and app.document.state == "")
        await app.command("Undo")
        await app.sees("75% right")


async def test_an_unclear_text_column_is_asked():
    Path("data.csv").write_text("first,second\npick 1 by 9 it is,pick 2 by 9 it is\n")
    async with table(opens=False) as app:
        await app.sees("Which column holds the text?")
        await app.press("down", "enter")
        await app.until(lambda: app.document.state == "pick 2 by 9 it is")


async def test_another_encoding_can_be_chosen():
    Path("data.csv").write_bytes("text,label\nde la crème brûlée,help\n".encode("mac-roman"))
    async with table(encoding="cp1252") as app:
        await app.press("c", "e", "down", "down", "down", "enter")
        await app.until(lambda: app.document.state == "de la crème brûlée")
        assert app.document.data.encoding == "mac-roman"


async def test_ctrl_o_opens_rows_and_the_palette_opens_the_same_file_as_one_state():
    async with workbench() as app:
        await app.press("ctrl+o", *"data.csv", "enter")
        await app.sees("data.csv · intent")
        await app.press("right")
        await app.sees("data.csv · is_urgent")
        await app.command("Open a state")
        await app.press(*"data.csv", "enter")
        await app.until(lambda: app.document.state_text.startswith("text,label\n"))


async def test_the_state_is_built_from_chosen_columns():
    write_unlabelled()
    async with table() as app:
        await app.press("c", "space", "end", "space")
        await app.sees('{"id": "0", "text": "pick 0')
        await app.press("enter")
        await app.until(
            lambda: app.document.state == {"id": "0", "text": "pick 0 by 9 ticket 0", "tier": "a"}
        )
        assert app.document.data.state_columns == ("id", "text", "tier")


async def test_the_sample_inbox_is_a_copy_with_some_labels(app_home):
    async with workbench() as app:
        await app.press("ctrl+j", "d", "down", "enter")
        await app.sees("60 rows: 24 labelled, 36 unlabelled")
        assert app_home in app.workspace.table.sheet.dataset.path.parents


async def test_a_column_can_take_the_name_that_the_question_uses():
    write_unlabelled()
    Path("file.yaml").write_text(WORKBENCH_FILE.replace("Which team?", "Which team gets `message`?"))
    async with table() as app:
        await app.press("c", "end", "space")
        await app.sees("The question names `message`")
        await app.press("up", "n", "enter", "enter")
        await app.until(lambda: app.document.state == {"message": "pick 0 by 9 ticket 0", "tier": "a"})
        assert app.document.data.state_columns == ("message=text", "tier")


async def test_an_unclear_sheet_and_header_are_asked_and_remembered():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("April")):
        sheet.append([7, f"money back for {sheet.title}", "billing"])
        sheet.append([8, "it crashes at once", "help"])
    book.save("data.xlsx")
    async with table("data.xlsx", opens=False) as app:
        await app.sees("Which sheet holds the rows?")
        await app.press("down", "enter")
        await app.sees("Does the table have a header?")
        await app.press("enter")
        await app.until(lambda: app.document.state == "money back for April")
        assert (app.document.data.sheet, app.document.data.header) == ("April", False)


async def test_an_encoding_that_does_not_fit_is_asked():
    Path("data.csv").write_bytes("text,label\nde la crème brûlée,help\n\n".encode("cp1252"))
    async with table(opens=False, encoding="utf-32") as app:
        await app.sees("Which encoding was it saved in?")
        await app.press(*"1252", "enter")
        await app.until(lambda: app.document.state == "de la crème brûlée")


async def test_a_remembered_column_that_has_left_the_file_is_chosen_again():
    write_unlabelled()
    async with table(state_columns=("text", "tier")) as app:
        await app.press("ctrl+s")
    Path("data.csv").write_text(Path("data.csv").read_text().replace("tier", "plan"))
    async with table(opens=False) as app:
        await app.sees("has no column called 'tier'")
        await app.press("enter")
        await app.sees("Columns of data.csv")
        await app.press("end", "space", "enter")
        await filled(app)
        assert app.document.data.state_columns == ("text", "plan")

        await app.press("r", "end", "a")  # the first run still names that column
        await app.sees("has no column called 'tier'")
        assert app.app.is_running


@pytest.mark.parametrize("arguments", [["lines.txt"], ["rows.json"], ["data.csv", "--no-table"]])
def test_what_the_release_opened_as_one_state_still_is_one(arguments):
    Path("lines.txt").write_text("ticket 1\nticket 2\n")
    Path("rows.json").write_text('[{"text": "ticket 1"}, {"text": "ticket 2"}]')
    with Terminal("laya_tui", *arguments) as terminal:
        terminal.expect("ticket 1")
        terminal.expect("tokens")
        assert " rows" not in terminal.text


def test_a_state_file_is_one_state_whatever_its_name(cli):
    as_file = cli("predict --questions q.yaml --state-file data.csv --json")
    Path("copy.txt").write_text(Path("data.csv").read_text())
    assert (as_file.code, as_file.out) == (
        0,
        cli("predict --questions q.yaml --state-file copy.txt --json").out,
    )
