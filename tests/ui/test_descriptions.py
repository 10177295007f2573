"""Labels and descriptions in bulk."""

import pytest

from laya_runtime.errors import InputError
from laya_tui.ui.panes import descriptions
from tests.ui.driver import document, workbench

INTENT = {"type": "choice", "instructions": "What is it?", "criteria": {"refund": None, "other": "the rest"}}
FOUND = {"refund": "money back, in full", "no": "1.10"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'label,description\r\nrefund,"money back, in full"\r\nno,1.10\r\n'),
        ("a.csv", "\ufeffrefund;money back, in full\nno;1.10\n"),
        ("a.tsv", "Intent\tMeaning\nrefund\tmoney back, in full\n\nno\t1.10"),
        ("a.yaml", "refund: money back, in full\nno: 1.10\n"),
        ("a.json", '{"refund": "money back, in full", "no": "1.10"}'),
    ],
)
def test_each_kind_of_file_gives_the_same(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8", newline="")
    assert descriptions.from_file(tmp_path / name, ["refund"]) == FOUND


def test_a_header_is_the_one_line_that_names_no_option():
    assert list(descriptions.from_paste("Intent\tNotes\na\tone\nb\ttwo", ["a", "b"])) == ["a", "b"]
    assert list(descriptions.from_paste("c\ta new one\na\tone\nb\ttwo", ["a", "b"])) == ["c", "a", "b"]


def test_quotation_marks_are_read_as_a_spreadsheet_writes_them():
    assert descriptions.from_paste('a\t"two\nlines"\r\n', []) == {"a": "two lines"}
    assert descriptions.from_paste('a\t"free" offers\nb\tx', []) == {"a": '"free" offers', "b": "x"}


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        ("1\ta\tone\n2\tb\ttwo", "two columns"),
        ("a\tone\na\ttwo", "'a' appears twice"),
        ('{"a": {}}', "mapping"),
    ],
)
def test_what_is_unclear_is_refused(pasted, message):
    with pytest.raises(InputError, match=message):
        descriptions.from_paste(pasted, [])


async def test_a_paste_describes_the_options_it_names_and_adds_the_others():
    async with workbench(document("hi", {"intent": INTENT})) as ui:
        await ui.press("tab", "enter", "tab")
        await ui.paste("cancel\tto leave\nrefund\tmoney back\n")
        await ui.sees("refund: money back", "Options described: 1. Added: 1.")
        criteria = ui.document.raw_questions["intent"]["criteria"]
        assert list(criteria.items()) == [
            ("refund", "money back"),
            ("other", "the rest"),
            ("cancel", "to leave"),
        ]


async def test_an_import_can_be_undone(tmp_path):
    (path := tmp_path / "a.csv").write_text("label,description\nrefund,money back\n")
    async with workbench(document("hi", {"intent": INTENT})) as ui:
        await ui.press("tab", "i")
        await ui.paste(str(path))
        await ui.press("enter")
        assert ui.document.raw_questions["intent"]["criteria"] == {
            "refund": "money back",
            "other": "the rest",
        }
        await ui.press("u")
        assert ui.document.raw_questions == {"intent": INTENT}
