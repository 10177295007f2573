"""A fitted value holds only for its checkpoint, and a workbench file's questions have no stray keys."""

import shutil
from pathlib import Path

import pytest

import laya_runtime as laya
from laya_runtime.checkpoints.catalog import STARTER_FOLDER
from laya_runtime.specification.file import parse_text

SAMPLE = Path(__file__).parents[1] / "samples/workbench-v3.yaml"
STATE = "Please refund the second charge."


def test_the_third_version_of_the_file_opens():
    file = parse_text(SAMPLE.read_text())
    intent, mood = file.checked_questions()
    assert file.settings.policy(intent, "starter").bias == (0, 0.4, 0)
    assert [mood.index_of(label) for label in ("1", "3.0", "calm")] == [0, 2, 1]
    on_english = file.settings.policy(intent, "convaiinnovations/laya")
    assert (on_english.bias, on_english.temperature, on_english.threshold) == (None, None, 0.5)


def test_another_checkpoint_gets_no_fitted_value_and_escalates(tmp_path, starter):
    other = shutil.copytree(STARTER_FOLDER, tmp_path / "other")
    own = laya.Decider(SAMPLE).predict(STATE)["answers"]
    with pytest.warns(UserWarning, match="intent was fitted on starter"):
        foreign = laya.Decider(SAMPLE, model=str(other)).predict(STATE)["answers"]
    raw = {"type": "choice", "instructions": "What is the writer asking for?"}
    plain = starter.predict(STATE, {"intent": raw | {"criteria": ["refund", "support", "other"]}})["answers"]
    assert foreign["intent"]["probabilities"] == plain["intent"]["probabilities"]
    assert own["intent"]["probabilities"] != plain["intent"]["probabilities"]
    assert (own["intent"]["escalate"], foreign["intent"]["escalate"]) == (False, True)
    assert foreign["mood"] == own["mood"]  # its threshold was typed


@pytest.mark.parametrize("key", ["when", "critera"])
def test_an_unknown_key_of_a_question_is_an_error_only_in_a_file(key, starter):
    questions = {"spam": {"type": "noul", "instructions": "Is it spam?", key: "x"}}
    with pytest.raises(laya.InputError, match=f"unknown key '{key}'"):
        laya.Decider({"questions": questions})
    assert "spam" in starter.predict(STATE, questions)["answers"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fitted_on: {q: starter}", "`fitted_on` must be"),
        ("fitted_on: {q: {orders: starter}}", "names 'orders'"),
        ("aliases: {q: [a]}", "`aliases` must be"),
        ("aliases: {q: {a: b}}", "'a' is one of its options"),
        ("aliases: {q: {c: b}}\nversion: 2", "new in version 3"),
    ],
)
def test_a_bad_entry_is_named(line, words):
    with pytest.raises(laya.InputError, match=words):
        parse_text(
            f"questions:\n  q: {{type: choice, instructions: Which, criteria: [a, b]}}\n{line}\n"
        ).checked_questions()
