"""Lint's fixes, and the parts that the other analyses are built from."""

from itertools import pairwise

import pytest

from laya_runtime.specification.settings import Case
from laya_tui.answering.models import Models
from laya_tui.answering.outcome import Asker
from laya_tui.checks.lint import lint
from laya_tui.checks.sensitivity import MAX_PARTS, parts
from laya_tui.checks.stability import stability
from laya_tui.checks.windows import scan, worst
from tests.ui.driver import document

NOUL = {"type": "noul", "instructions": "Is it so?", "criteria": {"true": "it is"}}
CHOICE = {"type": "choice", "instructions": "Which?", "criteria": ["left", "right"]}
FIXABLE = [
    ("invalid-question", document("s", {"q": NOUL | {"type": "bool"}})),
    ("invalid-question", document("s", {"q": NOUL | {"criteria": {"yes": "a", "no": "b"}}})),
    ("invalid-question", document("s", {"q": NOUL | {"criteria": ["left", "right"]}})),
    (
        "invalid-question",
        document("s", {"q": CHOICE | {"type": "score", "criteria": {"low": "a", "high": None}}}),
    ),
    ("yes-no-choice", document("s", {"q": CHOICE | {"criteria": {"Yes": "a", "No": "b"}}})),
    ("noul-without-criteria", document("s", {"q": NOUL | {"criteria": None}})),
    ("missing-field", document({"text": "s"}, {"q": NOUL | {"instructions": "Is `prompt` safe?"}})),
    ("foreign-text", document("quiero cancelar mi cuenta", {"q": NOUL}, model="english")),
    ("unknown-id", document("s", {"q": NOUL}, thresholds={"gone": 0.5})),
    ("state-cut", document("word " * 900, {"q": NOUL, "r": CHOICE})),
    (
        "options-identical",
        document("s", {"q": CHOICE | {"criteria": [f"card payment problem with {n}" for n in range(50)]}}),
    ),
    ("options-cut", document("s", {"q": CHOICE | {"criteria": [f"{n} " + "word " * 20 for n in range(11)]}})),
    (
        "options-overflow",
        document("s", {"q": CHOICE | {"criteria": [f"label number {n}" for n in range(200)]}}),
    ),
    ("instruction-cut", document("s", {"q": NOUL | {"instructions": "word " * 300}})),
]


@pytest.mark.parametrize(("code", "faulty"), FIXABLE, ids=[code for code, _ in FIXABLE])
def test_a_fix_cures_its_finding_and_causes_no_other(starter, code, faulty):
    def findings(checked):
        return [each for each in lint(checked, "english", starter.prompter) if each.severity != "note"]

    (finding,) = findings(faulty)
    assert finding.code == code
    assert findings(finding.fix.apply(faulty)) == []


def test_a_case_that_expects_no_option_is_an_error():
    (finding,) = lint(document("s", {"q": CHOICE}, cases=(Case("s", {"q": "up"}),)), "english", None)
    assert (finding.severity, finding.code) == ("error", "unknown-answer")


def test_parts_are_sentences_and_fields():
    assert [(part.text, part.without) for part in parts("One. Two?\n三。四")] == [
        ("One. ", "Two?\n三。四"),
        ("Two?\n", "One. 三。四"),
        ("三。", "One. Two?\n四"),
        ("四", "One. Two?\n三。"),
    ]
    assert [(part.field, part.without) for part in parts({"id": 7, "body": "A b. C d."})] == [
        ("id", {"body": "A b. C d."}),
        ("body", {"id": 7, "body": "C d."}),
        ("body", {"id": 7, "body": "A b."}),
    ]
    many = list(parts("Word. " * 1000))
    assert len(many) <= MAX_PARTS
    assert "".join(part.text for part in many) == "Word. " * 1000


def asked(starter, state, raw, **settings):
    opened = document(state, {"q": raw}, **settings)
    models = Models(interactive=True)
    models.router.attach("starter", starter)
    asker = Asker(models, "starter", opened)
    return asker, asker.ask(state, opened.questions)[0]


def test_a_reversed_scale_is_mapped_back_to_the_written_one(starter):
    raw = {"type": "score", "instructions": "How upset?", "criteria": ["calm", "annoyed", "furious"]}
    found = stability(*asked(starter, "This is an outrage!", raw))
    _, reversed_by_hand = asked(starter, "This is an outrage!", raw | {"criteria": raw["criteria"][::-1]})
    assert found.variants[1].probabilities == pytest.approx(reversed_by_hand.probabilities[::-1], abs=1e-4)


def test_windows_overlap_and_cover_the_state(starter):
    asker, answer = asked(starter, " ".join(map(str, range(150))), NOUL, max_len=64)
    windows = list(scan(asker, answer))
    spans = [(each.window.start, each.window.end) for each in windows]
    assert (spans[0][0], spans[-1][1]) == (0, len(asker.document.state))
    assert all(later[0] < earlier[1] for earlier, later in pairwise(spans))
    assert not any(each.answer.reading.state_cut for each in windows)
    assert worst(windows, answer).answer.level == max(each.answer.level for each in windows)
