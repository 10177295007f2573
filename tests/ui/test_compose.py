"""Writing a request on the first screen."""

import json
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from laya_runtime.agent import Agent
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document
from laya_tui.storage.open_file import OpenFile
from laya_tui.ui import live
from tests.ui.driver import PATIENCE_SECONDS, document, workbench

MOOD = {
    "mood": {"type": "choice", "instructions": "What is the sentiment?", "criteria": ["positive", "negative"]}
}
TWO = MOOD | {"spam": {"type": "noul", "instructions": "Is this spam?"}}


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_answers_follow_the_ticket(size):
    async with workbench(size=size) as ui:
        await ui.sees(
            "State · JSON",
            "Questions",
            "▸ refund",
            "churn_risk",
            "the text is English",
            "not Laya's weights",
            " ms",
        )
        await ui.retype("The app crashes every time I log in. Please fix i")
        await ui.sees("State · text", "▸ technical_help", "▲", "▼", "expected")
        await ui.press("t")
        await ui.answered()
        assert ui.live.outcome.document.state.endswith("fix it")


async def test_a_json_error_is_located_and_the_old_bars_go_stale():
    async with workbench() as ui:
        await ui.answered()
        await ui.retype('{"a": 1,\n "b": }')
        await ui.sees("Line 2, column 7: expecting value", "The state is not valid JSON", "▸ refund")
        assert ui.live.stale
        await ui.command("Read the state as plain text")
        await ui.answered()
        assert ui.document.state == '{"a": 1,\n "b": }'


async def test_the_state_converts_between_kinds_and_ctrl_z_brings_it_back():
    async with workbench(document("hello there", MOOD)) as ui:
        await ui.command("Convert the state to conversation")
        await ui.sees("State · conversation")
        assert ui.document.state == [{"role": "user", "content": "hello there"}]
        await ui.press("ctrl+z")
        await ui.until(lambda: ui.document.state == "hello there")


async def test_a_paste_that_needed_a_scrollbar_can_be_undone_and_redone():
    async with workbench(size=(80, 24)) as ui:
        before = ui.document.state_text
        await ui.retype("a line\n" * 40)
        await ui.press("ctrl+z")
        assert ui.document.state_text == before
        await ui.press("ctrl+y")
        assert ui.document.state_text == "a line\n" * 40
        await ui.retype("short")
        await ui.press("ctrl+z", "ctrl+y")
        assert ui.document.state_text == "short"


async def test_from_an_empty_file_to_exported_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with workbench(OpenFile.open(Path("new.yaml"), Document()), size=(80, 24)) as ui:
        await ui.sees("No questions yet")
        await ui.paste("I love it")
        for id, steps, ask, options in (
            ("mood", 0, "What is the sentiment?", "yes: good\n1.10\nbad"),
            ("level", 1, "How strong?", "weak\nstrong"),
            ("spam", 2, "Is this spam?", "true: an advert"),
        ):
            await ui.press("ctrl+n")
            await ui.sees("The answer's name in results")
            await ui.retype(id)
            await ui.press("enter", *["right"] * steps, "enter")
            await ui.paste(ask)
            await ui.press("enter")
            await ui.retype(options)
            await ui.press("escape")
        await ui.answered()
        await ui.press("ctrl+s")
        await ui.sees("Saved new.yaml")
        await ui.command("Export as Python")
        await ui.press("enter")
        await ui.sees("Exported request.py")
        shown = ui.answer("mood").probabilities
    assert read_document(Path("new.yaml")).raw_questions == {
        "mood": MOOD["mood"] | {"criteria": {"yes": "good", "1.10": None, "bad": None}},
        "level": {"type": "score", "instructions": "How strong?", "criteria": ["weak", "strong"]},
        "spam": TWO["spam"] | {"criteria": {"true": "an advert"}},
    }
    printed = json.loads(subprocess.check_output([sys.executable, "request.py"]))
    assert list(printed["answers"]["mood"]["probabilities"].values()) == pytest.approx(shown, abs=2e-4)


async def test_duplicate_reorder_delete_and_undo():
    async with workbench(document("hi", TWO, thresholds={"mood": 0.5})) as ui:
        await ui.press("tab", "d")
        assert list(ui.document.raw_questions) == ["mood", "mood_1", "spam"]
        await ui.press("shift+down")
        assert list(ui.document.raw_questions) == ["mood", "spam", "mood_1"]
        await ui.press("home", "x")
        assert (list(ui.document.raw_questions), ui.document.thresholds) == (["spam", "mood_1"], {})
        await ui.press("u")
        assert (next(iter(ui.document.raw_questions)), ui.document.thresholds) == ("mood", {"mood": 0.5})


async def test_form_and_text_stay_in_step_and_comments_stay():
    text = "# why\nmood:\n  type: choice  # kind\n  instructions: Which?\n  criteria: [a, b]\n"
    async with workbench(Document("hi", questions_text=text, thresholds={"mood": 0.5})) as ui:
        await ui.press("tab", "enter", "shift+tab", "shift+tab")
        await ui.retype("tone")
        await ui.press("enter", "right", "f2")
        await ui.sees("# why", "tone:", "type: score  # kind")
        assert ui.document.thresholds == {"tone": 0.5}
        await ui.retype(json.dumps(TWO))
        await ui.press("f2", "down", "enter")
        await ui.sees("Is this spam?", "What true and false mean")


async def test_the_form_refuses_a_taken_id_or_label_and_says_so():
    async with workbench(document("hi", TWO)) as ui:
        await ui.press("tab", "enter", "shift+tab", "shift+tab")
        await ui.retype("spam")
        await ui.sees("An id must be new")
        await ui.press("tab", "tab", "tab")
        await ui.retype("a: one\na: two")
        await ui.sees("appears twice")
        assert ui.document.raw_questions == TWO


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ("  type: choice\n  instructions: x\n  criteria: {}", "choice needs options"),
        ("  type: score\n  instructions: x\n  criteria: []", "score needs levels"),
        ("  type: noul\n  instructions: x\n  criteria: [a]", "keys true and false"),
        ("  type: bool\n  instructions: x", "type 'bool'. Use choice"),
        ("  type: [choice", "Line 2"),
    ],
)
async def test_a_half_written_question_leaves_the_others_answering(broken, message):
    good = document("hi", MOOD).questions_text
    async with workbench(Document("hi", questions_text=f"bad:\n{broken}\n{good}")) as ui:
        await ui.answered()
        await ui.sees(message, "positive")
        assert [answer.id for answer in ui.live.outcome.answers] == ["mood"]


async def test_a_threshold_shows_act_or_escalate():
    async with workbench(document("It is a table.", MOOD, temperatures={"mood": 100})) as ui:
        await ui.press("tab", "enter", "tab", "tab")
        await ui.retype("0.99")
        await ui.until(lambda: "escalate" in ui.lines[2])
        await ui.retype("0.1")
        await ui.until(lambda: " act " in ui.lines[2])


async def test_a_file_changed_on_disk_is_not_overwritten_unasked(tmp_path):
    path = tmp_path / "a.yaml"
    OpenFile(document("one", MOOD)).save(path)
    async with workbench(OpenFile.open(path, Document())) as ui:
        await ui.retype("mine")
        path.write_text(theirs := path.read_text().replace("one", "theirs"))
        await ui.press("ctrl+s")
        await ui.sees("has changed on disk")
        assert path.read_text() == theirs
        await ui.press("down", "enter")
        await ui.until(lambda: read_document(path).state == "mine")


async def test_opening_puts_unsaved_work_away_as_a_draft():
    async with workbench() as ui:
        await ui.retype("work in progress")
        await ui.press("ctrl+o")
        await ui.paste("preset guard")
        await ui.press("down", "enter")
        await ui.sees("jailbreak")
        await ui.press("ctrl+o")
        await ui.sees("draft of Support ticket triage")
        await ui.press("down", "enter")
        await ui.until(lambda: ui.document.state_text == "work in progress")


async def test_an_email_opens_cleaned_with_the_removed_text_in_view(tmp_path):
    (path := tmp_path / "a.eml").write_text(
        "From: a@example.com\nSubject: Charged twice\n\nYou charged me twice.\n"
        "This email is confidential and intended only for the recipient.\n\n> earlier words\n"
    )
    async with workbench() as ui:
        await ui.press("ctrl+o")
        await ui.paste(str(path))
        await ui.press("enter")
        await ui.sees("Removed footer: This email is confidential", "Removed quoted reply")
        assert ui.document.state["body"] == "You charged me twice."


async def test_the_state_can_be_edited_in_an_outside_editor(monkeypatch):
    from contextlib import nullcontext

    script = "import sys; open(sys.argv[1], 'w').write('from outside\\n')"
    async with workbench(document("hi", MOOD)) as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await ui.press("ctrl+g")
        await ui.sees("no-such-editor")
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))
        await ui.press("ctrl+g")
        assert ui.document.state == "from outside"


async def test_copy_puts_the_request_on_the_clipboard():
    async with workbench(document("hi", MOOD)) as ui:
        await ui.answered()
        await ui.command("Copy as JSON")
        assert json.loads(ui.app.clipboard) == {
            "version": 1,
            "model": "starter",
            "state": "hi",
            "questions": MOOD,
        }


async def test_a_megabyte_paste_is_kept_whole_and_answered():
    text = "disk check passed " * 60_000
    async with workbench(document("", MOOD)) as ui:
        await ui.paste(text)
        await ui.answered()
        await ui.sees("Only the start of 1,080,000 characters", "cut for 1 of 1")
        assert ui.document.state == text
        await ui.command("Clear the state")
        await ui.press("a")
        assert ui.document.state == "a"


async def test_changing_type_carries_the_options_over_and_back():
    raw = {"type": "enum", "instructions": "Which?", "criteria": {"low": "a little", "high": None}}
    async with workbench(document("hi", {"q": raw})) as ui:
        await ui.press("tab", "enter", "shift+tab")
        seen = []
        for _ in range(4):
            await ui.press("right")
            seen.append(ui.document.raw_questions["q"].get("criteria"))
        assert seen == [raw["criteria"], ["low: a little", "high"], None, raw["criteria"]]


async def test_a_conversation_is_a_transcript_until_one_types():
    turns = [{"role": "assistant", "content": "Hello [b]"}, {"role": "user", "content": "One\nand two"}]
    async with workbench(document(turns, MOOD)) as ui:
        await ui.sees("│ assistant: Hello [b] ", "│ user: One ", "│ and two ")
        await ui.press(*"!?x", "backspace")
        await ui.sees('"role": "assistant"')
        assert ui.document.state[-1]["content"] == "One\nand two!?"
        await ui.press("tab")
        await ui.sees("│ and two!? ")
        await ui.press("shift+tab")
        await ui.paste(" Yes.")
        assert ui.document.state[-1]["content"] == "One\nand two!? Yes."


async def test_many_options_come_likeliest_first_with_the_tail_folded():
    labels = [*(f"topic {n}" for n in range(30)), "refund"]
    asked = {"q": {"type": "choice", "instructions": "What do they want?", "criteria": labels}}
    async with workbench(document("I want my money back", asked), size=(80, 24)) as ui:
        await ui.sees("… 25 more")
        assert "▸ refund" in ui.lines[3]
        drawn = [float(re.search(r" (\d\.\d\d)", line)[1]) for line in ui.lines[3:10]]
        assert drawn[:6] == sorted(drawn[:6], reverse=True)
        assert sum(drawn) == pytest.approx(1, abs=0.04)
        await ui.press("shift+tab", "enter")
        await ui.until(lambda: "more" not in ui.text and "topic" in ui.lines[20])


async def test_a_noul_shows_one_number():
    async with workbench(document("Thank you for the quick help.", {"spam": TWO["spam"]})) as ui:
        await ui.sees("spam  false")
        assert re.findall(r"\d\.\d\d", "".join(ui.lines[1:-2])) == [f"{ui.answer('spam').level:.2f}"]


async def test_a_slow_run_answers_the_focused_question_first_and_draws_it_at_once(monkeypatch):
    monkeypatch.setattr(live, "SLOW_MS", 0)
    may_go_on, forward = threading.Event(), Agent.forward

    def only_spam(self, rows, *more):
        if any(row.question.id != "spam" for row in rows):
            may_go_on.wait(PATIENCE_SECONDS)
        return forward(self, rows, *more)

    async with workbench(document("Thank you for the quick help.", TWO)) as ui:
        await ui.press("tab", "down", "shift+tab")
        await ui.settled()
        before = ui.live.outcome
        monkeypatch.setattr(Agent, "forward", only_spam)
        try:
            await ui.retype("WIN a free prize! Click here to claim your cash now")
            await ui.sees("spam  true")
            assert ui.live.outcome is before
        finally:
            may_go_on.set()
        await ui.answered()
        assert [answer.id for answer in ui.live.outcome.answers] == ["mood", "spam"]


async def test_a_scale_of_numbers_is_drawn_with_its_own_numbers():
    stars = {"stars": {"type": "score", "instructions": "How many stars?", "criteria": [10, 20, 30]}}
    async with workbench(document("It was fine", stars)) as ui:
        await ui.sees("score from 0")
        assert "1 20" not in ui.text
        assert " 20 " in ui.text
