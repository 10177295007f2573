from dataclasses import replace

import pytest

from laya_tui.document.file_format import dumps, loads
from laya_tui.document.renaming import LabelTracker


def file(criteria, more="", type="score"):
    return loads(f"questions:\n  q: {{type: {type}, instructions: Which, criteria: {criteria}}}\n{more}")


def edited(document, steps, labels=()):
    """The document after its options were typed anew at each step, saved and opened again."""
    tracker, type = LabelTracker(document), document.questions[0].type
    for criteria in steps:
        typed = replace(document, questions_text=file(criteria, type=type).questions_text)
        document = tracker.follow(typed, lambda question: labels)
    return loads(dumps(document))


def test_half_typed_names_leave_no_alias():
    steps = ["[vlow, high]", "[very lowlow, high]", "[very low, low, high]"]
    assert edited(file("[low, high]"), steps, ["low", "high"]).aliases == {}


def test_numbers_in_the_data_keep_their_levels():
    steps = ["[vlow, high]", "[very low, low, high]"]
    assert edited(file("[low, high]"), steps, ["0", "1"]).aliases == {"q": {"0": "low", "1": "high"}}


def test_the_number_of_a_level_that_is_gone_means_no_other():
    (question,) = edited(file("[low, mid, high]"), ["[low, high]"], ["0", "1", "2"]).questions
    assert [question.index_of(label) for label in "012"] == [0, None, 1]


def test_a_renaming_outlasts_an_added_option_and_only_labels_in_use_get_aliases():
    document = edited(file("[a, b]", type="choice"), ["[x, b]", "[x, y]", "[new, x, y]"], ["a"])
    assert document.aliases == {"q": {"a": "x"}}


@pytest.mark.parametrize(("version", "expected"), [(1, 0), (2, 1)])
def test_a_case_on_a_numbered_scale_follows_its_level(version, expected):
    more = f"version: {version}\ncases: [{{state: x, expect: {{q: {expected}}}}}]\n"
    document = edited(file("[1, 2, 3]", more), ["[3, 2, 1]"])
    assert document.expected_option(document.questions[0], document.cases[0].expect["q"]) == 2
