"""A save changes only what was edited, and whatever is saved opens again."""

import difflib
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from laya_runtime import Decider
from laya_runtime.errors import InputError
from laya_runtime.specification.settings import Case
from laya_tui.document.document import Document
from laya_tui.document.file_format import as_data, dumps, loads, read_document, write_document

pytestmark = pytest.mark.filterwarnings("ignore:.* was read as")

SAMPLES = Path(__file__).parents[1] / "samples"
USUAL = """\
# Café
version: 1
model: # starter later
auto_task_detection: false # off on purpose
state:
  message: "Déjà payé, très énervé"   # as written
  amount: 1.10
questions:
# The main one
  intent:
    type: choice
    instructions: 'Which?'
    criteria: [ refund,  'help', other ]  # in this order
    \x20
  sure:
    type: noul
    instructions: Is it?
thresholds: {intent: 0.80, sure: 0.50}
cases:
- state: first  # a real one
  expect: {intent: refund,  sure: true}
- {state: second, expect: {}}
temperatures: {} # todo
"""
DATA = {
    "state": {"message": "Déjà payé, très énervé", "amount": 1.1},
    "questions": {
        "intent": {"type": "choice", "instructions": "Which?", "criteria": ["refund", "help", "other"]},
        "sure": {"type": "noul", "instructions": "Is it?"},
        "level": {"type": "score", "instructions": "How much?", "criteria": [1, 2, 3]},
    },
    "model": None,
    "thresholds": {"intent": 0.8, "sure": 0.5},
    "cases": [{"state": "first", "expect": {"intent": "refund", "sure": True}}],
}
STYLES = {
    "usual": USUAL,
    "no version": USUAL.replace("version: 1\n", ""),
    "quoted version": USUAL.replace("version: 1", 'version: "1"'),
    "no last line end": USUAL.rstrip(),
    "markers": f"%YAML 1.2\n--- # start\n{USUAL}...\n",
    "four spaces": USUAL.replace("\n    ", "\n\t\t")
    .replace("\n  ", "\n\t")
    .replace("\texpect", "  expect")
    .expandtabs(4),
    "all indented": "".join(f"  {line}\n" for line in USUAL.splitlines()),
    "an anchor in the state": USUAL.replace("amount:", "ask: &ask Is it?\n  amount:").replace(
        "instructions: Is it?", "instructions: *ask"
    ),
    "an anchor in the questions": USUAL.replace("instructions: Is", "instructions: &ask Is").replace(
        "state: second", "state: *ask"
    ),
    "JSON": json.dumps(DATA, indent=4),
    "JSON with tabs": json.dumps(DATA, indent="\t", ensure_ascii=False) + "\n",
    "compact JSON": json.dumps(DATA, separators=(",", ":")),
}


def with_fields(document, id, **fields):
    return document.with_question(id, document.raw_questions[id] | fields)


EDITS = {
    ("1.1", "2.5"): lambda document: document.with_state(document.state | {"amount": 2.5}),
    ("0.5", "0.6"): lambda document: document.with_threshold("sure", 0.6),
    ("Which?", "What?"): lambda document: with_fields(document, "intent", instructions="What?"),
    ("other", "rest"): lambda document: with_fields(document, "intent", criteria=["refund", "help", "rest"]),
    ("first", "third"): lambda document: replace(
        document, cases=(Case("third", document.cases[0].expect), *document.cases[1:])
    ),
}


def saved(path, data, edit=lambda document: document):
    path.write_bytes(data)
    write_document(path, edit(read_document(path)))
    return path.read_bytes()


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
@pytest.mark.parametrize("style", STYLES)
def test_a_save_with_no_edit_changes_no_byte(tmp_path, style, name):
    assert saved(tmp_path / name, STYLES[style].encode()) == STYLES[style].encode()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("old", "new"), EDITS)
def test_an_edit_changes_only_its_own_value(style, old, new):
    text = STYLES[style]
    as_written = next(each for each in (f"{old}0", f"'{old}'", old) if each in text)
    edited = EDITS[old, new](loads(text))
    assert dumps(edited, as_json="JSON" in style) == text.replace(as_written, new)


@pytest.mark.parametrize("style", [style for style in STYLES if style != "compact JSON"])
def test_additions_leave_every_line_and_take_the_files_indentation(style):
    text, document = STYLES[style], loads(STYLES[style])
    document = document.with_question("new", {"type": "noul", "instructions": "New?"})
    document = replace(document, title="Added", cases=(*document.cases, Case("new", {"sure": "false"})))
    lines = [line.rstrip(",") for line in dumps(document, as_json="JSON" in style).splitlines()]
    changes = difflib.ndiff([line.rstrip(",") for line in text.splitlines()], lines)
    assert [line for line in changes if line.startswith("-")] == []
    assert len({line for line in lines if "type" in line and "noul" in line}) == 1


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "codec"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "utf-16-le"), ("", "cp1252")],
)
def test_the_encoding_and_line_ends_stay(tmp_path, mark, codec, line_end):
    def encoded(text):
        return (mark + text.replace("\n", line_end).replace(f"Café{line_end}", "Café\n")).encode(codec)

    assert saved(tmp_path / "a.yaml", encoded(USUAL)) == encoded(USUAL)
    assert saved(tmp_path / "a.yaml", encoded(USUAL), EDITS["0.5", "0.6"]) == encoded(
        USUAL.replace("0.50", "0.6")
    )


def test_text_that_the_old_encoding_cannot_hold_is_saved_as_utf_8(tmp_path):
    with pytest.warns(UnicodeWarning, match="is now UTF-8"):
        data = saved(
            tmp_path / "a.yaml", USUAL.encode("cp1252"), lambda document: document.with_state("退款")
        )
    assert "# Café" in data.decode()
    assert read_document(tmp_path / "a.yaml").state == "退款"


@pytest.mark.parametrize("style", ["usual", "no version", "JSON"])
def test_the_version_rises_only_with_a_new_key(style):
    document, as_json = loads(STYLES[style]), style == "JSON"
    assert loads(dumps(document.with_state("other"), as_json=as_json)).version == 1
    assert loads(dumps(document.with_method("intent", orders=2), as_json=as_json)).version == 2


def test_the_comments_at_the_top_outlive_the_first_key():
    text = "# About\nmodel: starter\nquestions:\n  q: {type: noul, instructions: So}\n"
    assert dumps(replace(loads(text), model=None)) == text.replace("model: starter\n", "")


def test_an_edit_to_an_anchor_expands_only_its_aliases():
    text = STYLES["an anchor in the state"]
    again = dumps(loads(text).with_state("other"))
    assert again.endswith(text[text.index("questions:") :].replace("*ask", "Is it?"))


def test_a_half_written_question_that_the_first_release_saved_opens():
    document = read_document(SAMPLES / "workbench-v1-half-written.yaml")
    assert "Note: be *very* strict" in document.questions_text
    assert (document.thresholds, len(document.cases)) == ({"intent": 0.8}, 1)
    with pytest.raises(InputError, match="questions do not parse"):
        Decider(SAMPLES / "workbench-v1-half-written.yaml")


PIECES = st.sampled_from([*"\n\n\t :#'\"[]{},*&!|>?%-\0\x85\u2028\ufeff", "\n---\n", " *ask", "\nstate: "])
TYPED = st.lists(PIECES | st.characters(codec="utf-8", exclude_characters="\r"), max_size=8).map("".join)


@settings(max_examples=150)
@given(
    style=st.sampled_from([style for style in STYLES if "JSON" not in style]),
    typed=TYPED,
    at=st.integers(0, 200),
    state=TYPED,
)
@example(style="usual", typed=" Note: be *very* strict", at=60, state="")
def test_any_text_typed_anywhere_is_saved_and_opens_again(tmp_path_factory, style, typed, at, state):
    (path := tmp_path_factory.getbasetemp() / "typed.yaml").write_text(STYLES[style])
    document = read_document(path).with_state(state)
    text = document.questions_text[:at] + typed + document.questions_text[at:]
    write_document(path, replace(document, questions_text=text))
    again = read_document(path)
    assert (again.state, again.cases, again.thresholds) == (state, document.cases, document.thresholds)
    is_kept_as_typed = again.questions_text.split() == text.split()
    assert is_kept_as_typed or again.raw_questions == replace(document, questions_text=text).raw_questions


def nested(depth):
    return [nested(depth - 1)] if depth else "deep"


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    "state", [nested(64), [float("nan"), float("-inf"), ".nan", 10**200]], ids=["deep", "odd"]
)
def test_any_state_that_can_be_typed_opens_again_as_a_case(state, as_json):
    document = Document(cases=(Case(state, {}),)).with_state(state)
    assert json.dumps(as_data(loads(dumps(document, as_json=as_json)))) == json.dumps(as_data(document))


def test_a_file_with_very_many_values_opens():
    assert len(loads("version: 1\nstate:\n" + "- a\n" * 200_001).state) == 200_001


def test_what_would_not_open_again_is_not_saved(tmp_path):
    (path := tmp_path / "a.json").write_text(STYLES["JSON"])
    document = read_document(path)
    with pytest.raises(InputError, match="limit of 8 MB"):
        write_document(path, document.with_state("x" * 8_000_000))
    with pytest.raises(InputError, match="save as a YAML file"):
        write_document(path, replace(document, questions_text="q: ["))
    assert path.read_text() == STYLES["JSON"]


def test_a_duplicated_label_is_the_error_of_its_own_question_only():
    broken = "a:\n  type: choice\n  instructions: Which?\n  criteria: {credit_limit: x, credit_limit: y}\n"
    document = Document(questions_text=broken + "b: {type: noul, instructions: So}\n")
    assert [(entry.id, bool(entry.error)) for entry in document.entries] == [("a", True), ("b", False)]


def test_a_json_file_has_the_same_labels_for_a_decider_and_the_app(tmp_path):
    question = {"type": "choice", "instructions": "Which?", "criteria": [1, 2]}
    (path := tmp_path / "a.json").write_text(json.dumps({"model": "starter", "questions": {"q": question}}))
    labels = [option.label for option in read_document(path).questions[0].options]
    assert labels == ["1", "2"]
    assert Decider(path).predict("one")["answers"]["q"]["choice"] in labels
