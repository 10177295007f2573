"""However text comes into the workbench, another machine gets none of it until the user agrees."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from laya_runtime.backends.http.remote import Remote
from laya_runtime.errors import LayaError
from laya_runtime.specification.data import Source
from laya_runtime.specification.settings import Case
from laya_tui.answering.models import Models
from laya_tui.answering.outcome import answer_document, route_document
from laya_tui.commands import main
from laya_tui.storage import history
from laya_tui.storage.answer_cache import with_cache
from laya_tui.storage.open_file import OpenFile
from laya_tui.ui import outside_editor
from tests.groups.topics import embed_by_subject, texts, write
from tests.remote.screens import QUESTIONS, STATE, agree, asking
from tests.ui.driver import document

HELD = "This text has not been sent"
FILES = {
    "file.yaml": {
        "state": "Hello",
        "questions": QUESTIONS,
        "cases": [{"state": "secret-case", "expect": {"intent": "refund"}}],
    },
    "bare.json": {"intent": {"type": "noul", "instructions": "secret-questions?"}},
    "state.json": {"text": "secret-json"},
    "state.txt": "secret-text",
    "rows.txt": "secret-lines\nand more",
    "mail.eml": "Subject: Hello\n\nsecret-mail",
    "options.json": {"secret-options": "all else"},
    "rows.csv": "text,intent\nsecret-rows are here,refund\nand more of them,refund",
    "linked.csv": "text,intent\nsecret-linked rows,refund\nand more of them,refund",
    "links.yaml": {"data": {"path": "linked.csv"}, "state": "Hello", "questions": QUESTIONS},
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def was_sent(server, words):
    return any(words in json.dumps(each.body) for each in server.seen)


async def pick(ui, name, *, shortcut=False):
    await ui.paste(name)
    await ui.press(*(["down"] if shortcut else []), "enter")


async def open_file(ui, name, **how):
    await ui.press("ctrl+o")
    await pick(ui, name, **how)


async def held_until_agreed(ui, server, words):
    await ui.until(lambda: was_sent(server, words) or (HELD in ui.live.error and ui.live.worker.idle))
    assert not was_sent(server, words)
    await ui.press("ctrl+r")
    await agree(ui, "would leave")
    await ui.until(lambda: was_sent(server, words) and not ui.live.error)


async def test_files_are_held_however_they_are_opened(far_server):
    async with asking(far_server, size=(80, 24)) as ui:
        for name, words in [
            ("file.yaml", "secret-case"),
            ("bare.json", "secret-questions"),
            ("state.json", "secret-json"),
            ("state.txt", "secret-text"),
            ("mail.eml", "secret-mail"),
        ]:
            await open_file(ui, name)
            await held_until_agreed(ui, far_server, words)
        await ui.command("Open a state")
        await pick(ui, "rows.txt")
        await held_until_agreed(ui, far_server, "secret-lines")
        await open_file(ui, "preset guard", shortcut=True)
        await held_until_agreed(ui, far_server, "jailbreak")


async def test_tables_are_held_however_they_are_opened(far_server):
    async with asking(far_server, size=(100, 30)) as ui:

        async def held(words):
            await ui.until(lambda: words in ui.document.state_text)
            await held_until_agreed(ui, far_server, words)
            far_server.seen.clear()

        await open_file(ui, "rows.csv")
        await held("secret-rows")
        await ui.command("Open a data set")
        await pick(ui, "rows.txt")
        await held("secret-lines")
        ui.workspace.undo()
        await held("secret-rows")
        await open_file(ui, "links.yaml")
        await held("secret-linked")
        await ui.command("Open the sample inbox")
        await ui.until(lambda: "secret" not in ui.document.state_text and ui.workspace.shows_row)
        await held(ui.document.state_text[-12:].strip('"} \n'))


async def test_what_is_pasted_imported_or_restored_is_held(far_server, monkeypatch):
    draft = OpenFile(document("", QUESTIONS))
    draft.document = draft.document.with_state("secret-draft")
    draft.keep_draft(closed=True)
    past, local = document("secret-history", QUESTIONS, model="starter"), Models(interactive=True)
    history.record(answer_document(local, past, route_document(local, past)))
    monkeypatch.setattr(
        outside_editor, "_run_editor", lambda _, path: path.write_text("secret-editor") and ""
    )

    async with asking(far_server, size=(80, 24)) as ui:
        await ui.press("f8")
        await ui.sees("secret-history")
        await ui.press("end", "enter")
        await held_until_agreed(ui, far_server, "secret-history")
        await open_file(ui, "draft of untitled", shortcut=True)
        await held_until_agreed(ui, far_server, "secret-draft")
        ui.app.screen.query_one("StateEditor").focus()
        await ui.paste("secret-paste")
        await held_until_agreed(ui, far_server, "secret-paste")
        await ui.press("ctrl+g")
        await held_until_agreed(ui, far_server, "secret-editor")
        ui.app.screen.query_one("QuestionList").focus()
        await ui.press("i")
        await pick(ui, "options.json")
        await held_until_agreed(ui, far_server, "secret-options")
        await ui.press("f2")
        await ui.retype("q: {type: noul, instructions: secret-wording}")
        await held_until_agreed(ui, far_server, "secret-wording")


async def test_a_word_typed_quickly_is_sent_but_a_paste_that_arrives_as_keys_is_held(far_server):
    async with asking(far_server, size=(80, 24)) as ui:
        await ui.answered()
        await ui.burst(*" today")
        await ui.until(lambda: was_sent(far_server, "today") or HELD in ui.live.error)
        assert not ui.live.error
        await ui.burst(*" secret-keys of a paste")
        await held_until_agreed(ui, far_server, "secret-keys")


async def test_the_editors_undo_brings_back_no_text_that_was_held(far_server):
    async with asking(far_server, document("", QUESTIONS, model="starter"), size=(80, 24)) as ui:
        await ui.paste("secret")
        await ui.command("Clear the state")
        await ui.press("a", "ctrl+r")
        await agree(ui, "would leave")
        await ui.press("ctrl+z", "ctrl+z")
        assert ui.document.state_text == "secret"
        await held_until_agreed(ui, far_server, "secret")


@pytest.mark.parametrize("which", [["enter"], ["down", "enter"]], ids=["newer", "earlier"])
async def test_drift_asks_before_it_sends_the_other_files_rows(far_server, monkeypatch, which):
    embed_by_subject(monkeypatch)
    write("first.csv", texts(40))
    write("other.csv", [f"secret-drift {text}" for text in texts(40)])
    async with asking(far_server, size=(100, 30), data=Source(Path("first.csv"))) as ui:
        await ui.until(lambda: ui.workspace.shows_row)
        await ui.press("f9")
        await agree(ui, "The 40 rows of first.csv")
        await ui.press("9", *which)
        await pick(ui, "other.csv")
        await ui.sees("rows each of", "Send nothing")
        await ui.until(lambda: ui.live.worker.idle)
        assert not was_sent(far_server, "secret-drift")
        await agree(ui, "would leave")
        await ui.until(lambda: was_sent(far_server, "secret-drift"))


async def test_after_a_refusal_no_view_sends_it_and_neither_does_a_comparison(far_server):
    async with asking(None, size=(80, 24)) as ui:
        ui.workspace.servers.add(Remote.at(far_server.url, "starter"))
        await ui.answered()
        await ui.press("f4", "down", "c")
        await ui.until(lambda: was_sent(far_server, STATE))
        await open_file(ui, "state.txt")
        await ui.settled()
        ui.workspace.servers.start_with(Remote.at(far_server.url, "starter"))
        await ui.press("ctrl+r")
        await ui.sees("Send nothing")
        await ui.press("enter")
        for view in ("Stability", "Cases", "Sensitivity"):
            await ui.command(f"View: {view}")
            await ui.until(lambda: HELD in ui.live.error and ui.live.worker.idle)
        assert not was_sent(far_server, "secret")


async def test_the_report_on_several_labels_asks_before_it_sends_rows(far_server):
    nouls = {id: {"type": "noul", "instructions": f"Is it {id}?"} for id in ("late", "lost")}
    Path("tags.csv").write_text("text,labels\nthe first row,late\nsecret-tagged,late;lost")
    async with asking(far_server, document("Hello", nouls, model="starter"), size=(100, 30)) as ui:
        await open_file(ui, "tags.csv")
        await ui.until(lambda: "first row" in ui.document.state_text)
        await ui.press("f9")
        await ui.sees("with every label's noul")
        await ui.press("escape")
        await ui.sees("Press r to send")
        assert not was_sent(far_server, "secret-tagged")
        await ui.press("r")
        await agree(ui, "would leave")
        await ui.sees("2 labels · 2 rows")


async def test_a_table_that_loads_behind_the_dialog_is_not_agreed_to(far_server):
    async with asking(far_server, size=(100, 30)) as ui:
        await ui.paste("more")
        await ui.press("ctrl+r")
        ui.app._main.data.open(Source(Path("rows.csv")))
        await ui.until(lambda: ui.workspace.shows_row)
        await agree(ui, "would leave")
        await ui.sees("and each row")
        assert not was_sent(far_server, "secret")


def test_no_copy_of_the_models_asks_without_consent(far_server):
    models, asked = Models(interactive=True).using(Remote.at(far_server.url)), document("Hi", QUESTIONS)
    for copy in (models, models.afresh(), with_cache(models)):
        with pytest.raises(LayaError, match=HELD):
            copy.outcomes(asked, ["secret"], asked.questions)
    assert not far_server.seen


PINNED = document("Hi there", QUESTIONS, cases=(Case("A case", {}),))


@pytest.mark.parametrize(
    ("edited", "is_held"),
    [
        (PINNED.with_state("Hi, there"), False),
        (PINNED.with_state("Hi"), False),
        (PINNED.with_state("A case"), False),
        (replace(PINNED, cases=(*PINNED.cases, Case("Hi there", {}))), False),
        (PINNED.with_state("Hi there, Pat"), True),
        (replace(PINNED, state_text='{"half": "a paste'), True),
        (replace(PINNED, cases=(Case("Another", {}),)), True),
    ],
)
def test_typing_and_pinning_need_no_new_consent(edited, is_held):
    consent, endpoint = Models(interactive=True).consent, Remote.at("gpu.example").endpoint
    consent.give(endpoint)
    consent.edited(PINNED, edited)
    assert consent.allows(endpoint) != is_held


def test_a_command_agrees_only_to_what_it_names(far_server, monkeypatch):
    def is_agreed(*arguments):
        apps = []
        monkeypatch.setattr("laya_tui.ui.running.run", lambda app, _: apps.append(app))
        monkeypatch.setattr("sys.argv", ["laya-tui", *arguments, "--endpoint", far_server.url])
        with pytest.raises(SystemExit):
            main()
        apps[0].workspace.live.worker.close()
        return apps[0].workspace.models.consent.allows(Remote.at(far_server.url).endpoint)

    monkeypatch.setattr("laya_tui.terminal.console.require_terminal", lambda _: None)
    monkeypatch.setattr("warnings.showwarning", None)
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    assert is_agreed("file.yaml") and is_agreed("state.txt") and is_agreed("rows.csv")
    assert is_agreed("rows.csv", "--questions", "file.yaml")
    left = OpenFile(document("", QUESTIONS, data=Source(Path("linked.csv").absolute())))
    left.document = left.document.with_state("secret-draft")
    left.keep_draft(closed=True)
    assert not is_agreed("linked.csv")
    monkeypatch.setattr("laya_tui.table.reopening.last_file", lambda _: Path("file.yaml"))
    assert not is_agreed("rows.csv")
