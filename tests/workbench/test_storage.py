"""Saves, drafts, history and settings under crashes and rivals."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from laya_runtime.errors import InputError
from laya_tui.commands.workbench import start_session
from laya_tui.workbench import drafts, history, store
from laya_tui.workbench.document import Document
from laya_tui.workbench.file_format import read_document
from laya_tui.workbench.session import ChangedOnDisk, Session

SAMPLES = Path(__file__).parents[1] / "samples"
KILLED_WHILE_WRITING = """
import os, signal, sys
from pathlib import Path
from laya_tui.workbench.document import Document
from laya_tui.workbench.session import Session

path = Path(sys.argv[1])
session = Session.open(path, Document())
session.document = session.document.with_state("drafted")
session.keep_draft()
session.document = session.document.with_state("never finished")
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
session.save(path) if sys.argv[2] == "save" else session.keep_draft()
"""


@pytest.fixture
def saved(tmp_path):
    Session(Document("saved")).save(path := tmp_path / "a.yaml")
    return path


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("during", ["save", "draft"])
def test_kill_9_leaves_the_old_file_and_the_last_draft(saved, during):
    assert subprocess.call([sys.executable, "-c", KILLED_WHILE_WRITING, saved, during]) == -9
    assert read_document(saved).state == "saved"
    session = start_session(saved, None)
    assert (session.document.state, session.restored, session.unsaved) == ("drafted", True, True)
    session.save(saved)
    assert drafts.left_behind() == []


def test_two_instances_neither_share_a_draft_nor_overwrite_each_other(saved):
    one, two = start_session(saved, None), start_session(saved, None)
    one.document, two.document = one.document.with_state("one"), two.document.with_state("two")
    one.keep_draft(), two.keep_draft()
    assert start_session(saved, None).document.state == "saved"
    one.save(saved)
    with pytest.raises(ChangedOnDisk):
        two.save(saved)
    two.keep_draft(closed=True)
    assert [draft.document.state for draft in drafts.left_behind()] == ["two"]
    assert start_session(saved, None).document.state == "one"


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_failed_save_leaves_the_file_as_it_was(saved, monkeypatch, code):
    def fail(_):
        raise OSError(code, os.strerror(code))

    session = Session.open(saved, Document())
    session.document = Document("new")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match=os.strerror(code)):
        session.save(saved)
    assert (read_document(saved).state, list(saved.parent.iterdir()), session.unsaved) == (
        "saved",
        [saved],
        True,
    )


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_save_keeps_links_and_permissions(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link.yaml")).symlink_to(saved)
    Session(Document("new"), link).save(link)
    assert (link.is_symlink(), saved.stat().st_mode & 0o777, read_document(saved).state) == (
        True,
        0o600,
        "new",
    )


def test_bare_questions_and_json_states_are_never_saved_over(tmp_path):
    (path := tmp_path / "a.json").write_text('{"q": {"type": "noul", "instructions": "So?"}}')
    session = Session.open(path, Document("mine"))
    assert (session.path, session.document.state, list(session.document.raw_questions)) == (
        None,
        "mine",
        ["q"],
    )
    path.write_text('{"message": "hello"}')
    session = Session.open(path, session.document)
    assert (session.path, session.document.state) == (None, {"message": "hello"})


def test_version_1_of_each_record_opens_and_damaged_ones_cost_only_themselves(app_home):
    shutil.copyfile(SAMPLES / "settings-v1.json", app_home / "settings.json")
    for kind, sample in (("drafts", "draft"), ("history", "history")):
        (app_home / kind).mkdir()
        shutil.copyfile(SAMPLES / f"{sample}-v1.json", app_home / kind / "5-5.json")
        for n, damage in enumerate([b"", b"\xff\0", b"[]", b'{"version": 1}', b'{"version": 2}']):
            (app_home / kind / f"{n}-1.json").write_bytes(damage)
    document = read_document(SAMPLES / "workbench-v1.yaml")
    (draft,), ((past,), damaged) = drafts.left_behind(), history.recall()
    assert (draft.document, draft.document.layout, draft.crashed) == (document, document.layout, True)
    assert (past.document, past.answers, damaged) == (document, {"sure": {"false": 0.25, "true": 0.75}}, 5)
    assert store.saved_theme() == "laya-light"
