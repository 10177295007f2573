"""Saves, drafts, history and settings under crashes and rivals."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from laya_runtime.errors import InputError
from laya_tui.commands.workbench import first_file
from laya_tui.document.document import Document
from laya_tui.document.file_format import dumps, read_document
from laya_tui.storage import drafts, history
from laya_tui.storage.open_file import ChangedOnDisk, OpenFile
from laya_tui.terminal import preferences

SAMPLES = Path(__file__).parents[1] / "samples"
KILLED_WHILE_WRITING = """
import os, signal, sys
from pathlib import Path
from laya_tui.document.document import Document
from laya_tui.storage.open_file import OpenFile

path = Path(sys.argv[1])
open_file = OpenFile.open(path, Document())
open_file.document = open_file.document.with_state("drafted")
open_file.keep_draft()
open_file.document = open_file.document.with_state("never finished")
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
open_file.save(path) if sys.argv[2] == "save" else open_file.keep_draft()
"""


@pytest.fixture
def saved(tmp_path):
    OpenFile(Document("saved")).save(path := tmp_path / "a.yaml")
    return path


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("during", ["save", "draft"])
def test_kill_9_leaves_the_old_file_and_the_last_draft(saved, during):
    assert subprocess.call([sys.executable, "-c", KILLED_WHILE_WRITING, saved, during]) == -9
    assert read_document(saved).state == "saved"
    open_file = first_file(saved, None)
    assert (open_file.document.state, open_file.restored, open_file.unsaved) == ("drafted", True, True)
    open_file.save(saved)
    assert drafts.left_behind() == []


def test_two_instances_neither_share_a_draft_nor_overwrite_each_other(saved):
    one, two = first_file(saved, None), first_file(saved, None)
    one.document, two.document = one.document.with_state("one"), two.document.with_state("two")
    one.keep_draft(), two.keep_draft()
    assert first_file(saved, None).document.state == "saved"
    one.save(saved)
    with pytest.raises(ChangedOnDisk):
        two.save(saved)
    two.keep_draft(closed=True)
    assert [draft.document.state for draft in drafts.left_behind()] == ["two"]
    assert first_file(saved, None).document.state == "one"


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_failed_save_leaves_the_file_as_it_was(saved, monkeypatch, code):
    def fail(_):
        raise OSError(code, os.strerror(code))

    open_file = OpenFile.open(saved, Document())
    open_file.document = Document("new")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match=os.strerror(code)):
        open_file.save(saved)
    assert (read_document(saved).state, list(saved.parent.iterdir()), open_file.unsaved) == (
        "saved",
        [saved],
        True,
    )


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_save_keeps_links_and_permissions(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link.yaml")).symlink_to(saved)
    open_file = OpenFile.open(link, Document())
    open_file.document = open_file.document.with_state("new")
    open_file.save(link)
    assert (link.is_symlink(), saved.stat().st_mode & 0o777, read_document(saved).state) == (
        True,
        0o600,
        "new",
    )


def test_bare_questions_and_json_states_are_never_saved_over(tmp_path):
    (path := tmp_path / "a.json").write_text('{"q": {"type": "noul", "instructions": "So?"}}')
    open_file = OpenFile.open(path, Document("mine"))
    assert (open_file.path, open_file.document.state, list(open_file.document.raw_questions)) == (
        None,
        "mine",
        ["q"],
    )
    path.write_text('{"message": "hello"}')
    open_file = OpenFile.open(path, open_file.document)
    assert (open_file.path, open_file.document.state) == (None, {"message": "hello"})


def test_version_1_of_each_record_opens_and_damaged_ones_cost_only_themselves(app_home):
    shutil.copyfile(SAMPLES / "settings-v1.json", app_home / "settings.json")
    for kind, sample in (("drafts", "draft"), ("history", "history")):
        (app_home / kind).mkdir()
        shutil.copyfile(SAMPLES / f"{sample}-v1.json", app_home / kind / "5-5.json")
        for n, damage in enumerate([b"", b"\xff\0", b"[]", b'{"version": 1}', b'{"version": 2}']):
            (app_home / kind / f"{n}-1.json").write_bytes(damage)
    document = read_document(SAMPLES / "workbench-v1.yaml")
    (draft,), ((past,), damaged) = drafts.left_behind(), history.recall()
    assert (draft.document, draft.crashed) == (document, True)
    assert dumps(draft.document) == document.layout
    assert (history.restored(past, document), past.answers, damaged) == (
        document,
        {"sure": {"false": 0.25, "true": 0.75}},
        5,
    )
    assert preferences.saved_theme() == "laya-light"
