"""What the app stores, who can read it, and the ways of opening, choosing and copying."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from laya_runtime.specification.data import Source
from laya_runtime.specification.settings import Case
from laya_tui.document import export
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document
from laya_tui.storage import drafts, history
from laya_tui.storage.open_file import OpenFile
from laya_tui.terminal import clipboard, preferences
from tests.ui.driver import document, workbench

SPAM = {"spam": {"type": "noul", "instructions": "Is this spam?"}}
FILE = "version: 1\nmax_len: 300\nstate: hi\nquestions:\n  q: {type: noul, instructions: So}\n"
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs modes and a shell")


def test_flags_reach_neither_the_file_nor_its_draft(tmp_path):
    (path := tmp_path / "a.yaml").write_text(FILE)
    open_file = OpenFile.open(path, Document())
    open_file.override(model="starter", max_len=100, head_max_len=50)
    assert not open_file.unsaved
    open_file.document = replace(open_file.document.with_state("new"), head_max_len=60)
    open_file.keep_draft(closed=True)
    (draft,) = drafts.left_behind()
    assert (draft.document.model, draft.document.max_len, draft.document.head_max_len) == (None, 300, 60)
    open_file.save(path)
    assert path.read_text().replace("head_max_len: 60\n", "") == FILE.replace("hi", "new")
    assert (open_file.document.model, open_file.unsaved) == ("starter", False)


def test_a_file_saved_in_another_folder_leads_to_the_same_data_set(tmp_path):
    (tmp_path / "deeper").mkdir()
    open_file = OpenFile(Document(data=Source(tmp_path / "inbox.csv")))
    for name, path in {"a.yaml": "inbox.csv", "deeper/b.yaml": "../inbox.csv"}.items():
        open_file.save(tmp_path / name)
        assert read_document(tmp_path / name).data.path == open_file.document.data.path == Path(path)


@posix_only
async def test_history_holds_no_cases_and_only_the_owner_can_read_what_is_kept(app_home, monkeypatch):
    monkeypatch.setenv("LAYA_TUI_HOME", str(home := app_home / "new"))
    cases = (Case("a pinned text", {"spam": "true"}),)
    async with workbench(document("a", SPAM, cases=cases)) as ui:
        await ui.press("b")
        await ui.until(lambda: history.recall()[0] and list(home.glob("drafts/*.json")))
        await ui.settled()
        assert [path for path in (home, *home.rglob("*")) if path.stat().st_mode & 0o077] == []
        assert not any("pinned" in path.read_text() for path in home.glob("history/*.json"))
        past = history.recall()[0][0]
        assert history.restored(past, ui.document.with_state("other")).cases == cases


async def test_history_and_drafts_can_be_turned_off_and_cleared(app_home):
    def stored():
        return [path.name for path in app_home.rglob("*") if path.is_file()]

    earlier = OpenFile(Document())
    earlier.document = document("earlier", SPAM)
    earlier.keep_draft(closed=True)
    async with workbench(document("a", SPAM)) as ui:
        await ui.press("b")
        await ui.until(lambda: history.recall()[0])
        await ui.settled()
        for what in ("history", "drafts"):
            await ui.command(f"Turn {what} off")
            await ui.press(*"del", "enter")
        assert stored() == ["settings.json"]

        await ui.command("Use the light theme")
        await ui.press("c")
        await ui.settled()
        ui.workspace.keep_draft()
        assert stored() == ["settings.json"]
        assert not preferences.keeps("history")

        await ui.command("New file")
        await ui.sees("Drafts are turned off")
        assert ui.document.state == "abc"
        await ui.press(*"lose", "enter")
        assert ui.document.state == ""


async def test_a_table_stores_nothing_while_history_is_off(app_home, tmp_path):
    preferences.set_keeping("history", False)
    (path := tmp_path / "a.csv").write_text("text\nBuy pills now\nHello there, friend\n")
    async with workbench(document("a", SPAM), data=Source(path)) as ui:
        await ui.sees("Hello there")
        await ui.settled()
    assert {path.name for path in app_home.iterdir()} <= {"settings.json", "drafts"}


@posix_only
@pytest.mark.parametrize("keeps_drafts", [True, False])
async def test_the_text_of_an_editor_that_fails_is_kept(monkeypatch, keeps_drafts):
    preferences.set_keeping("drafts", keeps_drafts)
    monkeypatch.setenv("EDITOR", "sh -c 'echo precious > \"$0\"; exit 1'")
    async with workbench(document("hi", SPAM)) as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)
        await ui.press("ctrl+g")
        await ui.sees("exited with 1")
        if keeps_drafts:
            assert ui.document.state == "hi"
            await ui.press("ctrl+o", "down", "enter")
        assert ui.document.state == "precious"


async def test_typing_filters_a_choice():
    labels = ["no refund", "refund later", "other", "refund"]
    questions = {"q": {"type": "choice", "instructions": "Which?", "criteria": labels}}
    async with workbench(document("hi", questions, cases=(Case("hi", {"q": "other"}),))) as ui:
        await ui.command("View: Cases")
        await ui.press("e", "enter", *"REFUNDx", "enter")
        await ui.sees("no match")
        await ui.press("backspace", "enter")
        assert ui.document.cases[0].expect == {"q": "refund"}


async def test_a_picker_lists_only_what_it_can_open(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("x.yaml", "x.eml", "x.CSV", "x.png"):
        (tmp_path / name).touch()
    (tmp_path / "x.folder").mkdir()
    async with workbench() as ui:
        await ui.press("ctrl+o", *"x.")
        await ui.sees("x.yaml", "x.eml", "x.CSV", "x.folder/")
        assert "x.png" not in ui.text


async def test_an_encoding_that_is_not_clear_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_bytes(data := "déjà payé ".encode() * 5 + b"\xff")
    async with workbench() as ui:
        await ui.press("ctrl+o", *"a.txt", "enter")
        await ui.sees("Which encoding")
        await ui.press(*"1252", "enter")
        assert ui.document.state == data.decode("cp1252")


async def test_copying_says_it_copied_only_when_it_did(monkeypatch):
    copied = []
    async with workbench(document("hi", SPAM)) as ui:
        await ui.answered()
        await ui.command("Copy as JSON")
        await ui.sees("Asked the terminal")
        assert "Copied" not in ui.text
        monkeypatch.setattr(clipboard, "copy", lambda text: copied.append(text) or True)
        await ui.command("Copy as JSON")
        await ui.sees("Copied as JSON")
        assert json.loads(copied[0])["state"] == "hi"


def test_a_state_with_nan_exports_to_a_script_that_runs(capsys):
    exec(export.as_python(document({"a": [float("nan"), float("-inf")]}, SPAM), "starter"), {})
    assert "spam" in json.loads(capsys.readouterr().out)["answers"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_gives_a_message():
    command = [sys.executable, "-m", "laya_tui", "predict", "--preset", "triage", "--model", "starter"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*command, "--state", "hi"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "laya-tui: Cannot use the output: No space left on device.\n",
    )
