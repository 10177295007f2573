import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from laya_runtime.backends.backend import Budgets, Collision, Reading, Reply, Request, RequestOptions
from laya_runtime.backends.local import LocalBackend
from laya_runtime.checkpoints.config import Temperature
from laya_runtime.questions import parse_question
from laya_tui.answering.models import Models
from laya_tui.document.file_format import read_preset
from laya_tui.storage.answer_cache import FILE_NAME, AnswerCache, with_cache
from laya_tui.storage.key_value import KeyValueFile
from tests.checkpoints import copy_of_starter

DOCUMENT = replace(read_preset("triage"), model="starter")
STATES = [f"Zanzibar order {number} never came" for number in range(6)]


@pytest.fixture
def computed(monkeypatch):
    """It holds an item for each token row that went through the network."""
    rows, forward = [], LocalBackend.forward

    def counting(backend, some, batch_size=None):
        rows.extend(some)
        return forward(backend, some, batch_size)

    monkeypatch.setattr(LocalBackend, "forward", counting)
    return rows


def answers(document=DOCUMENT, states=STATES, pause=None):
    """As a new process would ask."""
    outcomes = with_cache(Models(interactive=False)).outcomes(document, states, document.questions[:1], pause)
    return [outcome.as_json() for outcome in outcomes]


def test_a_second_run_computes_nothing_and_gives_the_same(computed, app_home):
    assert answers() == answers()
    assert len(computed) == len(STATES)
    for path in (app_home / "answers").iterdir():
        assert b"Zanzibar" not in path.read_bytes()
        assert os.name == "nt" or path.stat().st_mode & 0o077 == 0


def test_any_change_to_the_request_is_asked_again(computed):
    raw = DOCUMENT.raw_questions["intent"]
    answers(states=['["a"]'])
    for document, state in [
        (DOCUMENT, ["a"]),
        (replace(DOCUMENT, max_len=100), '["a"]'),
        (DOCUMENT.with_question("intent", raw | {"instructions": "Why?"}), '["a"]'),
        (DOCUMENT.with_question("intent", raw | {"option_order": [5, 4, 3, 2, 1, 0]}), '["a"]'),
    ]:
        computed.clear()
        answers(document, [state])
        assert len(computed) == 1


def test_the_key_is_the_checkpoints_content_which_is_read_once(computed, tmp_path, monkeypatch):
    first, moved = (copy_of_starter(tmp_path / name) for name in ("first", "moved"))
    before = answers(replace(DOCUMENT, model=str(first)))
    answers(replace(DOCUMENT, model=str(moved)))
    assert len(computed) == len(STATES)
    with monkeypatch.context() as patch:
        patch.setattr(hashlib, "file_digest", None)
        answers(replace(DOCUMENT, model=str(first)))

    def halve(weights):
        weights["type_emb.weight"] = weights["type_emb.weight"] / 2

    copy_of_starter(first, tensors=halve)
    assert answers(replace(DOCUMENT, model=str(first))) != before


def test_a_checkpoint_that_changed_after_loading_is_not_cached(tmp_path):
    backend = LocalBackend(copy_of_starter(tmp_path))
    assert AnswerCache().around(backend) is not backend
    backend.loaded_at -= 3600
    assert AnswerCache().around(backend) is backend


def test_a_stopped_run_resumes(computed):
    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        answers(pause=stop)
    assert 0 < len(computed) < len(STATES)
    answers()
    assert len(computed) == len(STATES)


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 99, lambda data: data[:5000]])
def test_a_damaged_cache_is_rebuilt(computed, app_home, damage):
    first, path = answers(), app_home / "answers" / FILE_NAME
    path.write_bytes(damage(path.read_bytes()))
    assert answers() == first
    computed.clear()
    assert answers() == first
    assert not computed


def test_a_folder_that_cannot_be_made_costs_only_time(app_home):
    (app_home / "answers").write_text("in the way")
    assert len(answers()) == len(STATES)


def test_it_stays_within_its_bound_and_keeps_the_newest(tmp_path):
    file = KeyValueFile(tmp_path / "file", 100_000)
    for number in range(300):
        file.put({b"%d" % number: os.urandom(2000)})
    assert file.get([b"0", b"299"]).keys() == {b"299"}
    del file
    assert (tmp_path / "file").stat().st_size < 120_000


def test_two_processes_share_one_file(tmp_path):
    script = (
        "import pathlib, sys; from laya_tui.storage import key_value; key_value._BUSY_SECONDS = 60\n"
        "file = key_value.KeyValueFile(pathlib.Path(sys.argv[1]), 10**8)\n"
        "for n in range(200): file.put({f'{sys.argv[2]}{n}'.encode(): b'x'})"
    )
    file = KeyValueFile(tmp_path / "file", 10**8)
    file.put({b"first": b"x"})
    processes = [subprocess.Popen([sys.executable, "-c", script, tmp_path / "file", name]) for name in "ab"]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(file.get([f"{name}{n}".encode() for name in "ab" for n in range(200)])) == 400


class Server(SimpleNamespace):
    __hash__ = object.__hash__


def test_the_first_version_of_the_file_is_still_read(app_home):
    (app_home / "answers").mkdir()
    shutil.copy(Path(__file__).parents[1] / "samples/answers-v1.sqlite", app_home / "answers")
    server = Server(name="sample", engine="http", dtype="", prompter=None)
    request = Request("Hello", parse_question("q", {"type": "noul", "instructions": "Polite?"}))
    reading = Reading(12, 1, 0, False, Collision(2, 1, 4))
    replies = AnswerCache().around(server).ask([request], Budgets(), RequestOptions())
    assert replies == [Reply(request, [-1.5, 2.25], Temperature(0.5, 0.25), reading, 0.75)]
