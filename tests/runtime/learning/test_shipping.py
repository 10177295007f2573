"""A learned file beside a workbench file: saving the pair, and answering from it."""

import hashlib
import json
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

import laya_runtime as laya
from laya_runtime import agent
from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.file import parse_text
from laya_runtime.specification.learned import save_pair
from laya_tui.document.file_format import read_document, write_document
from tests.checkpoints import copy_of_starter
from tests.remote.mock_server import MockServer
from tests.runtime.learning.lessons import LABELS, QUESTIONS, TEXTS, asked_of, taught, text_features

SAMPLE = Path(__file__).parents[2] / "samples/learned-v1/desks.yaml"
FRESH = "Could somebody look at this invoice?"


@pytest.fixture(scope="module")
def asked(starter):
    return asked_of(starter)


@pytest.fixture(scope="module")
def few(asked):
    """These labels are enough to blend, and too few to skip the checkpoint."""
    return taught(45, asked)


@pytest.fixture(scope="module")
def many(asked):
    return taught(240, asked)


@pytest.fixture
def saved(tmp_path):
    def save(lesson, name="desks.yaml", **keys):
        data = {"model": "starter", "questions": QUESTIONS, "learned": lesson[1].as_data()} | keys
        path = tmp_path / name
        save_pair(path, lesson[1], lambda: path.write_text(yaml.safe_dump(data, sort_keys=False)))
        return path

    return save


def desk(decider, state=FRESH):
    return decider.predict(state)["answers"]["desk"]


def with_desks(*criteria):
    return QUESTIONS | {"desk": QUESTIONS["desk"] | {"criteria": list(criteria)}}


@pytest.mark.parametrize("left_out", [False, True])
@pytest.mark.parametrize(("lesson", "source"), [("few", "both"), ("many", "learned")])
def test_the_file_answers_as_the_learner_did(lesson, source, left_out, asked, saved, request):
    lesson, rows = request.getfixturevalue(lesson), [0, 1, 2, 250, 251]
    path = saved(lesson)
    file = parse_text(path.read_text(), path)
    states = [TEXTS[row] for row in rows]
    outcomes = Dispatcher().outcomes(file.settings, states, file.checked_questions(), left_out=left_out)
    for number, (id, learner) in enumerate(lesson[0].items()):
        expected = learner.answer(text_features(), asked[id], left_out=left_out).logits[rows]
        answers = [outcome.answers[number] for outcome in outcomes]
        assert np.array([each.probabilities for each in answers]) == pytest.approx(np.exp(expected), abs=1e-3)
        assert [each.winner for each in answers] == LABELS[id][rows].tolist()
        assert {each.as_json()["source"] for each in answers} == {source}


def test_a_checkpoint_is_loaded_only_for_the_answers_that_need_it(many, saved, monkeypatch):
    loads, load = [], agent.load
    monkeypatch.setattr(agent, "load", lambda model, **options: loads.append(model) or load(model, **options))
    result = laya.Decider(saved(many, thresholds={"desk": 0.5})).predict(TEXTS[250])
    assert (loads, result["usage"]["input_tokens"], result["answers"]["desk"]["escalate"]) == ([], 0, False)

    more = QUESTIONS | {"urgent": {"type": "noul", "instructions": "Is it urgent?"}}
    result = laya.Decider(saved(many, questions=more)).predict(TEXTS[250])
    assert [each["source"] for each in result["answers"].values()] == ["learned"] * 3 + ["asked"]
    assert loads == ["starter"]
    assert result["usage"]["state_tokens"] > 0


def test_the_learner_reads_only_the_roles_that_are_kept(many, saved):
    decider, turn = laya.Decider(saved(many, roles=["user"])), {"role": "user", "content": FRESH}
    reply = {"role": "assistant", "content": "Is it about your parcel? " * 9}
    assert desk(decider, [turn, reply]) == desk(decider, [turn])


def test_a_pickled_decider_needs_neither_file_nor_scipy(few, saved, tmp_path):
    decider = laya.Decider(saved(few))
    pickled, expected = pickle.dumps(decider), desk(decider)
    for path in tmp_path.iterdir():
        path.unlink()
    code = (
        "import json, pickle, sys; sys.modules['scipy'] = sys.modules['sklearn'] = None; "
        f"print(json.dumps(pickle.load(sys.stdin.buffer).predict({FRESH!r})['answers']['desk']))"
    )
    worker = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True, check=True)
    assert json.loads(worker.stdout) == expected


def test_a_server_is_sent_only_what_is_open_and_its_answers_are_blended(few, many, saved, starter):
    server = MockServer(starter)
    try:
        assert desk(laya.Decider(saved(many), endpoint=server.url), TEXTS[250])["source"] == "learned"
        assert not server.states
        served, local = desk(laya.Decider(saved(few), endpoint=server.url)), desk(laya.Decider(saved(few)))
        assert (served["source"], server.states) == ("both", [FRESH])
        assert served["probabilities"] == pytest.approx(local["probabilities"], abs=1e-3)
    finally:
        server.stop()


def test_a_blend_is_not_applied_to_another_checkpoint(few, saved, tmp_path, starter):
    decider = laya.Decider(saved(few), model=str(copy_of_starter(tmp_path / "other")))
    with pytest.warns(UserWarning, match="was fitted on starter"):
        answer = desk(decider)
    assert (answer["source"], answer["escalate"], answer["fitted_on"]) == ("asked", True, ["starter"])
    assert answer["probabilities"] == starter.predict(FRESH, QUESTIONS)["answers"]["desk"]["probabilities"]


def test_options_are_reordered_renamed_merged_and_added_with_no_new_fit(many, saved):
    def answer(*criteria, **aliases):
        return desk(
            laya.Decider(saved(many, questions=with_desks(*criteria), aliases={"desk": aliases})), TEXTS[250]
        )

    before = answer("north", "south", "east")["probabilities"]
    renamed = answer("east", "billing", "north", south="billing")["probabilities"]
    assert renamed == {"east": before["east"], "billing": before["south"], "north": before["north"]}
    assert answer("north", "rest", south="rest", east="rest")["choice"] == "rest"
    added = answer("west", "north", "south", "east")
    assert (added["choice"], added["source"]) == ("south", "both")


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        (with_desks("north", "billing", "east"), "option 'south', which it no longer has"),
        (QUESTIONS | {"desk": QUESTIONS["blue"]}, "was learned as a choice"),
        ({"counter": QUESTIONS["desk"]}, "`learned` lists 'desk'"),
    ],
)
def test_questions_that_do_not_match_the_file_are_an_error(few, saved, questions, message):
    with pytest.raises(laya.InputError, match=message):
        laya.Decider(saved(few, questions=questions))


def test_a_missing_altered_or_foreign_file_is_an_error(few, saved):
    path, key, content = saved(few), few[1].as_data(), few[1].content()
    beside = path.with_name(key["file"])
    beside.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(laya.InputError, match="has been altered"):
        laya.Decider(path)
    beside.unlink()
    with pytest.raises(laya.InputError, match="is missing"):
        laya.Decider(path)

    newer = content.replace(b'version\\": 1', b'version\\": 2')
    for other, message in (b"junk", "is not the learned file"), (newer, "has version 2"):
        path.with_name("other.safetensors").write_bytes(other)
        named = key | {"file": "other.safetensors", "sha256": hashlib.sha256(other).hexdigest()}
        with pytest.raises(laya.InputError, match=message):
            laya.Decider(saved(few, learned=named))
    for change, message in (
        ({"file": "../a.safetensors"}, "same folder"),
        ({"questions": {"desk": 7}}, "number 7"),
    ):
        with pytest.raises(laya.InputError, match=message):
            laya.Decider(saved(few, learned=key | change))


def test_a_crash_between_the_writes_leaves_the_old_pair_and_the_next_save_tidies_up(
    few, many, saved, tmp_path
):
    path = saved(few)
    before = desk(laya.Decider(path))
    with pytest.raises(ZeroDivisionError):
        save_pair(path, many[1], lambda: 1 / 0)
    assert desk(laya.Decider(path)) == before
    saved(many)
    assert {each.name for each in tmp_path.iterdir()} == {"desks.yaml", many[1].file}


def test_a_copy_of_the_workbench_file_keeps_its_learned_file(few, many, saved, tmp_path):
    document, copy = read_document(saved(few)), tmp_path / "copy.yaml"
    save_pair(copy, document.learned, partial(write_document, copy, document))
    saved(many)
    assert desk(laya.Decider(copy))["source"] == "both"


def test_the_file_holds_none_of_the_rows_text(many):
    assert not [word for word in (b"parcel", b"invoice", b"password") if word in many[1].content()]


def test_the_sample_of_version_1_gives_the_answers_that_it_gave():
    file = parse_text(SAMPLE.read_text(), SAMPLE)
    states = [FRESH, "Hello, please help with my parcel today"]
    outcomes = Dispatcher().outcomes(file.settings, states, file.checked_questions(), left_out=True)
    tops = [answer.top for outcome in outcomes for answer in outcome.answers]
    assert [answer.winner for outcome in outcomes for answer in outcome.answers] == [1, 2, 1, 0, 1, 0]
    assert tops == pytest.approx([0.8634, 0.6026, 0.7126, 0.9988, 0.9994, 0.9998], abs=1e-3)
