import pytest

from laya_runtime.kinds import matching_options
from laya_runtime.questions import parse_question


def question(type, criteria=None):
    return parse_question("q", {"type": type, "instructions": "?", "criteria": criteria})


@pytest.mark.parametrize(
    "asked",
    [
        question("choice", ["a", "A", 1, "1.0"]),
        question("noul"),
        question("score", ["low", "high"]),
        question("score", [5, 3, 1]),
        question("score", ["1", "2", "many"]),
        question("score", ["same", "same", " "]),
    ],
)
def test_a_stored_or_reported_label_reads_back_as_its_option(asked):
    every = list(range(len(asked.options)))
    assert [asked.index_of(asked.stored_label(index)) for index in every] == every
    assert [asked.index_of(asked.answer_label(index)) for index in every] == every


def test_a_stored_level_follows_its_text_when_the_scale_changes():
    stored = question("score", ["negative", "neutral", "positive"]).stored_label(0)
    assert question("score", ["very negative", "negative", "neutral", "positive"]).index_of(stored) == 1
    assert question("score", ["positive", "neutral", "negative"]).index_of(stored) == 2


@pytest.mark.parametrize(
    ("new", "matched"),
    [
        (["c", "b", "a"], [2, 1, 0]),
        (["a", "renamed", "c"], [0, 1, 2]),
        (["a", "c"], [0, None, 1]),
        (["new", "a", "b"], [1, 2, None]),
    ],
)
def test_options_are_matched_by_name_and_then_by_place(new, matched):
    assert matching_options(question("choice", ["a", "b", "c"]), question("choice", new)) == matched
