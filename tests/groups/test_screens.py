from pathlib import Path

from tests.groups.topics import SUBJECTS, embed_by_subject, texts, write
from tests.ui.table.helpers import filled, listed_lines, saved_labels, table


async def test_from_no_questions_to_labels(folder, scripted, monkeypatch):
    embed_by_subject(monkeypatch)
    write("data.csv", texts(40))
    async with table(questions=None, size=(80, 24), opens=False) as app:
        await app.sees("no questions yet")
        app.app.clear_notifications()  # they cover the corner that says what is listed
        await app.press("enter", "enter")
        await app.sees("4 groups", *SUBJECTS)
        first, second = (group.name for group in app.app.screen._live.grouping.groups[:2])
        await app.press("x", "r")
        await app.retype("[b]mine")
        await app.press("enter", "enter")
        assert listed_lines(app) == list(range(2 + SUBJECTS.index(second), 42, 4))

        await app.press("o")
        await app.sees("3 groups", "[b]mine", "10 dropped")
        await app.press("a", "enter")
        await app.sees("typical of its group", second)
        assert not Path("data.csv.labels.jsonl").exists()
        await app.press("enter", "z", "enter", "enter")
        assert saved_labels() == [("[b]mine", "picked"), ("z", "picked")]
        names = app.document.questions[0].names
        assert (names[0], names[-1], first in names) == ("[b]mine", "z", False)

        await app.sees("2 saved")
        line = app.workspace.table.listing.cursor + 2
        await app.press("*")
        await app.sees(f"most like line {line}")
        assert listed_lines(app)[0] == line
        assert {each % 4 for each in listed_lines(app)[:10]} == {line % 4}


async def test_the_drift_page_opens_the_new_rows_in_the_table(folder, scripted, monkeypatch):
    embed_by_subject(monkeypatch)
    write("data.csv", texts(42, SUBJECTS[:3]))
    write("new.csv", texts(27, SUBJECTS[:3], start=60) + texts(15, SUBJECTS[3:], start=500))
    async with table(size=(80, 24)) as app:
        await app.press("e", "9", "enter")
        await app.paste("new.csv")
        await app.press("enter")
        await app.sees("The traffic has changed", "15 rows about business loan are new")
        await app.press("enter")
        await filled(app)
        assert (app.workspace.table.sheet.dataset.path.name, listed_lines(app)) == (
            "new.csv",
            list(range(29, 44)),
        )


async def test_a_preset_gives_the_table_its_questions(folder, scripted):
    write("data.csv", texts(3))
    async with table(questions=None, size=(80, 24), opens=False) as app:
        await app.sees("no questions yet")
        await app.press("enter", "down", "enter", "t", "r", "enter")
        await filled(app)
        assert "intent" in app.document.ids
