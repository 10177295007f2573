import csv
from pathlib import Path

import pytest

from laya_runtime.questions import parse_question
from laya_runtime.specification.data import Source
from laya_tui.data.sheet import open_sheet
from laya_tui.table.labelling import Labelling
from laya_tui.table.picker import Picker, matching
from tests.terminal.process import Terminal
from tests.ui.table.helpers import WORKBENCH_FILE, reword, saved_labels, table, write_unlabelled

pytestmark = pytest.mark.usefixtures("scripted", "folder")


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_a_key_accepts_corrects_skips_or_undoes(size):
    write_unlabelled()
    before = Path("data.csv").read_bytes()
    async with table(size=size) as app:
        await app.press("l", "escape")
        await app.sees("line  text")
        await app.press("l")
        await app.sees("ticket 11", "least sure", "▸ 3 sales")
        await app.press("enter", "1", *"he", "enter")
        assert saved_labels() == [("sales", "queue"), ("billing", "queue"), ("help", "audit")]
        await app.sees("12 rows: 3 labelled, 9 unlabelled", "fair score", "on 1 random row")
        audited = Path("data.csv.labels.jsonl").read_text()
        await app.press("space", *"zz", "enter", "escape", "left")
        assert Path("data.csv.labels.jsonl").read_text() == audited
        await app.press("left")
        await app.sees("drawn at random", "2 labelled, 10 unlabelled")
        await app.press("escape", "u")
        await app.sees("1 labelled, 11 unlabelled")
        assert app.document.state.endswith("ticket 10")
    assert Path("data.csv").read_bytes() == before


async def test_the_audit_takes_in_the_hard_rows_that_it_draws():
    write_unlabelled(30)
    async with table() as app:
        await app.press("l", *"1" * 24)
        live = app.workspace.table
        audited = live.results.labels.came_from("audit")[live.random_order]
        assert audited.sum() > 8
        assert audited[: audited.sum()].all()  # they are exactly the start of one random order
        await app.press(*"1" * 6)
        await app.sees("30 rows, labelled", "No rows are left")
        await app.until(lambda: "fair score" not in app.text)


async def test_enter_corrects_the_listed_rows_and_keeps_a_label_unless_told():
    async with table() as app:
        await app.press("f", "w", "enter")
        await app.sees("ticket 0", "▸ 3 sales")
        await app.press("2", "enter", "escape")
        assert saved_labels() == [("help", "data"), ("help", "data")]
        await app.sees("78% right")
        await app.press("escape", "home", "x")
        await app.sees("75% right")


async def test_rows_with_one_state_share_a_label_and_another_instances_labels_arrive():
    Path("data.csv").write_text("text\npick 0 by 1 same\npick 1 by 9 other\npick 0 by 1 same\n")
    async with table() as app:
        await app.press("l", "enter")
        await app.sees("2 labelled, 1 unlabelled")
        other = Labelling(open_sheet(Source(Path("data.csv")), app.document))
        other.save(app.document.questions[0], [(1, 0, "picked")])
        await app.sees("3 rows, labelled", "67% right")


async def test_a_renamed_option_keeps_its_labels():
    async with table() as app:
        await reword(app, "help", "support")
        await app.sees("75% right · 0 fixed · 0 broken", "40 rows, labelled")
        assert app.document.aliases == {"team": {"help": "support"}}
        await reword(app, "support", "help")
        assert not app.document.aliases


async def test_an_audit_row_shows_no_answer_until_it_is_labelled():
    write_unlabelled()
    async with table() as app:
        await app.press("l", *["enter"] * 20)
        assert [origin for _, origin in saved_labels()] == ["queue", "queue"]
        await app.sees("drawn at random", "answers are hidden")
        assert not {"▸", "█"} & set(app.text)
        assert app.live.outcome is None
        await app.press("1")
        await app.sees("▸", "fair score")


async def test_pinning_a_row_pins_its_label_and_nothing_unreviewed():
    Path("file.yaml").write_text(WORKBENCH_FILE + "  urgent: {type: noul, instructions: Urgent}\n")
    Path("data.csv").write_text("text,team\npick 1 by 9,sales\npick 2 by 9,\n")
    async with table() as app:
        await app.answered()
        assert app.choice("team") == "help"
        await app.press("ctrl+t", "down", "ctrl+t")
        await app.sees("A row is pinned with its labels")
        assert [(case.state, case.expect) for case in app.document.cases] == [
            ("pick 1 by 9", {"team": "sales"})
        ]


async def test_the_export_is_a_copy_with_the_labels():
    write_unlabelled(3)
    async with table() as app:
        await app.press("enter", "2", "escape", "w", "enter")
        await app.sees("Wrote data-labelled.csv")
    with Path("data-labelled.csv").open(encoding="utf-8-sig") as file:
        assert [row["team"] for row in csv.DictReader(file)] == ["help", "", ""]


def test_typed_letters_find_an_option():
    labels = ["card_arrival", "lost_or_stolen_card", "card", "top_up_failed"]
    choice = parse_question("q", {"type": "choice", "instructions": "?", "criteria": labels})
    assert [matching(choice, typed) for typed in ("card", "st ca", "TOP UP", "rriv", "x")] == [
        [2, 0, 1],
        [1],
        [3],
        [0],
        [],
    ]
    noul = parse_question("q", {"type": "noul", "instructions": "?"})
    assert [matching(noul, typed) for typed in "ytnf"] == [[1], [1], [0], [0]]


def test_many_options_get_their_digits_once_their_order_is_known():
    many = parse_question("q", {"type": "choice", "instructions": "?", "criteria": list("abcdefghijkl")})
    assert Picker(many, None, None).digits == {}
    answered = Picker(many, [0.0] * 10 + [0.3, 0.7], None)
    assert (answered.marked, answered.digits[11], answered.digits[10]) == (11, "1", "2")


def test_the_digit_1_is_a_nouls_true():
    noul = parse_question("q", {"type": "noul", "instructions": "?"})
    keys = {digit: noul.answer_label(option) for option, digit in Picker(noul, None, None).digits.items()}
    assert keys == {"0": "false", "1": "true"}


def test_labels_typed_in_one_burst_survive_a_kill():
    write_unlabelled()
    Path("file.yaml").write_text(WORKBENCH_FILE)
    with Terminal("laya_tui", "data.csv", "--questions", "file.yaml") as terminal:
        terminal.expect("unlabelled · ")
        terminal.send("l1sa\r2")
        terminal.expect("3 labelled")
    assert [label for label, _ in saved_labels()] == ["billing", "sales", "help"]
    with Terminal("laya_tui", "data.csv") as terminal:
        terminal.expect("3 labelled")


async def test_the_footer_offers_no_letter_while_letters_pick_options():
    rows = "".join(f"pick {n % 3} by 9 ticket {n},billing\n" for n in range(30))
    Path("data.csv").write_text("text,team\n" + rows)
    async with table() as app:
        await app.sees("t Tune")
        await app.press("enter")
        await app.sees("enter Accept")
        assert "t Tune" not in app.text
