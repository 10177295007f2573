"""The workbench file: what survives, and what is refused."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from laya_runtime.errors import InputError
from laya_runtime.presets import PRESETS, preset_path
from laya_runtime.specification.settings import Case
from laya_runtime.text_files import MAX_FILE_BYTES
from laya_tui.document.document import Document
from laya_tui.document.file_format import as_data, dumps, loads, read_document, write_document
from laya_tui.document.state_files import with_state_file

SAMPLE = (Path(__file__).parents[1] / "samples/workbench-v1.yaml").read_text()
SAMPLE_2 = (Path(__file__).parents[1] / "samples/workbench-v2.yaml").read_text()
COMMENTS = [line[line.index("#") :] for line in SAMPLE.splitlines() if "#" in line]
BARE = {"q": {"type": "choice", "instructions": "Café?", "criteria": {"b": "x", "a": None}}}

TRICKY = st.sampled_from(
    ["yes", "1.10", "1e3", "null", "~", "", " a", "a: b", "# c", "- d", "*e", "<<", "a\n", '{"', "tRue"]
)
TEXT = TRICKY | st.text(st.characters(exclude_categories=()) | st.sampled_from("\n :#'\"\t"), max_size=12)
VALUES = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
STATES = TEXT | st.lists(VALUES, max_size=3) | st.dictionaries(TEXT, VALUES, max_size=3)
CRITERIA = st.lists(TEXT, max_size=4) | st.dictionaries(TEXT, TEXT | st.none(), max_size=4)
QUESTIONS = st.dictionaries(
    TEXT,
    st.fixed_dictionaries({"type": st.just("choice"), "instructions": TEXT, "criteria": CRITERIA}),
    max_size=3,
)


def test_version_1_opens_whole():
    assert as_data(loads(SAMPLE)) == {
        "version": 1,
        "title": "Sample",
        "model": "starter",
        "task": "typed_decisions",
        "lang": "en",
        "auto_task_detection": True,
        "max_len": 400,
        "head_max_len": 160,
        "state": {"message": "Refund 1.10, please", "amount": 1.1},
        "questions": {
            "switch": {
                "type": "choice",
                "instructions": "Which?",
                "criteria": ["yes", "no", "on", "1.10", "010", "true", "2024-01-01"],
            },
            "level": {
                "type": "score",
                "instructions": "How much?",
                "criteria": ["none", "some"],
                "option_order": [1, 0],
            },
            "sure": {
                "type": "noul",
                "instructions": "Is it so?",
                "criteria": {"true": "it is"},
                "labels": {"false": "No", "true": "Yes"},
            },
        },
        "thresholds": {"switch": 0.8},
        "temperatures": {"level": 1.5},
        "cases": [{"state": "on", "expect": {"switch": "1.10", "level": "1", "sure": "true"}}],
    }


def test_version_2_opens_whole():
    opened = as_data(loads(SAMPLE_2))
    assert opened["data"] == {
        "path": "inbox/tickets.xlsx",
        "encoding": "cp1252",
        "sheet": "May",
        "header": True,
        "state_columns": ["subject", "message=body"],
        "label_column": "intent=queue",
    }
    assert opened["methods"] == {
        "intent": {"tournament": 2, "orders": 2, "spelling": "words", "bias": {"refund": 0.4}},
        "urgent": {"windows": True},
    }
    assert opened["temperatures"] == {"intent": {"english": 1.2, "multilingual": 0.9}}
    assert (opened["version"], opened["cases"][0]["expect"]) == (2, {"stars": "3"})


@pytest.mark.parametrize(
    "text",
    [SAMPLE, SAMPLE_2, *(preset_path(name).read_text() for name in PRESETS)],
    ids=["version 1", "version 2", *PRESETS],
)
def test_saving_an_unchanged_file_changes_no_byte(text):
    assert dumps(loads(text)) == text


def test_edits_keep_every_comment_and_the_order():
    document = loads(SAMPLE)
    questions = document.raw_questions
    level = questions["level"] | {"criteria": ["some", "none", "lots"], "option_order": [2, 1, 0]}
    edited = document.with_questions(
        {"sure": questions["sure"], "level": level, "switch": questions["switch"]}
    )
    edited = edited.renamed("switch", "toggle").with_state({"message": "two\nlines", "amount": 1.1})
    edited = replace(edited, cases=(*edited.cases, Case("new", {"sure": "false"})))
    text = dumps(edited)
    assert [comment for comment in COMMENTS if comment not in text] == []
    assert "# Labels that YAML 1.1 would mangle\n  toggle:" in text
    assert "criteria: [yes, no, on, 1.10," in text
    assert json.dumps(as_data(loads(text))) == json.dumps(as_data(edited))


@given(
    STATES,
    QUESTIONS,
    QUESTIONS,
    st.lists(st.builds(Case, STATES, st.dictionaries(TEXT, TEXT, max_size=2)), max_size=2),
    st.booleans(),
)
def test_a_file_survives_save_and_load(state, first, second, cases, over_the_sample):
    document = replace(loads(SAMPLE) if over_the_sample else Document(), cases=tuple(cases)).with_state(state)
    document = document.with_questions(first).with_questions(second | first)
    assert json.dumps(document.raw_questions) == json.dumps(second | first)
    assert json.dumps(as_data(loads(dumps(document)))) == json.dumps(as_data(document))


@given(
    st.lists(st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 30), TEXT | st.sampled_from("[]{}&*!|>?")))
)
def test_the_reader_raises_only_our_error_and_what_it_opens_can_be_saved(edits):
    text = SAMPLE
    for at, length, new in edits:
        text = text[:at] + new + text[at + length :]
    try:
        document = loads(text)
    except InputError:
        return
    assert [entry.raw for entry in loads(dumps(document)).entries] == [
        entry.raw for entry in document.entries
    ]


def test_half_written_work_is_saved_and_opens_again():
    document = Document(
        '{"a": ', questions_text="q:\n  type: [choice\nr:\n  type: noul\n  instructions: So?\n"
    )
    again = loads(dumps(document))
    assert (again.state_text, again.questions_text) == (document.state_text, document.questions_text)
    assert [entry.parses for entry in again.entries] == [False, True]


@pytest.mark.parametrize("line_break", ["\r", "\x85", "\u2028"])
def test_a_rare_line_break_after_a_comment_does_not_spoil_the_save(line_break):
    document = loads(SAMPLE.replace("\n", line_break, 1)).with_state("new")
    assert as_data(loads(dumps(document))) == as_data(document)


def test_anchors_and_merges():
    document = loads(
        "version: 1\nstate: &s hi\nquestions:\n  a: &a {type: noul, instructions: *s}\n  b: {<<: *a}\n"
    )
    assert document.raw_questions["b"] == {"type": "noul", "instructions": "hi"}
    assert loads(dumps(document.with_state("other"))).raw_questions == document.raw_questions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_are_read_as_people_save_them(tmp_path, encoding):
    path = tmp_path / "file"
    path.write_bytes(json.dumps(BARE, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding))
    assert read_document(path).raw_questions == BARE
    path.write_bytes("Café\r\nopen\r\n".encode(encoding))
    assert with_state_file(Document(), path)[0].state == "Café\nopen"


def test_a_json_file_stays_json(tmp_path):
    write_document(path := tmp_path / "a.json", loads(SAMPLE))
    assert json.loads(path.read_text()) == as_data(read_document(path)) == as_data(loads(SAMPLE))


def test_an_html_email_is_read_as_text(tmp_path):
    (path := tmp_path / "a.eml").write_bytes(
        b"Subject: =?utf-8?q?Caf=C3=A9?=\r\nContent-Type: text/html; charset=latin-1\r\n\r\n"
        b"<style>p{}</style><p>Tr\xe8s &amp; bien</p>"
    )
    assert with_state_file(Document(), path)[0].state == {"subject": "Café", "body": "Très & bien"}


LAUGHS = "state:\n  a0: &a0 [x, x]\n" + "".join(
    f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)
REFUSED = {
    "version is 4": "version: 4\nquestions: {}",
    "Unknown key 'threshold'": "version: 1\nquestions: {}\nthreshold: 1",
    "`max_len` must be": "version: 1\nquestions: {}\nmax_len: lots",
    "`thresholds` must be": "version: 1\nquestions: {}\nthresholds: {q: 80}",
    "`cases` must be": "version: 1\nquestions: {}\ncases: [hello]",
    "Line 3.*'state' appears twice": "version: 1\nstate: a\nstate: b",
    "'q' appears twice": '{"q": {"type": "noul"}, "q": {"type": "noul"}}',
    "Line 5.*": "version: 1\nquestions:\n  q:\n    type: noul\nstate: a: b\n",
    "tag .* is not supported": "version: 1\nstate: !!python/object/apply:os.getcwd []",
    "aliases expanded": LAUGHS,
    "no anchor": "state: &a [*a]",
    "nested deeper": "state: " + "[" * 70 + "]" * 70,
    "nest": "state: " + "[" * 100_000,
    "nested deeper than the limit of 64": '{"state": ' + "[" * 100_000,
    "limit of 8 MB": " " * (MAX_FILE_BYTES + 1),
    "Expected a workbench file": "- a\n- list",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    (path := tmp_path / "bad.yaml").write_text(REFUSED[cause])
    with pytest.raises(InputError, match=f"bad.yaml.*{cause}"):
        read_document(path)
