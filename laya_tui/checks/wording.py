"""Lint rules that need only the document's text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import FIELDS, parse_question
from laya_runtime.specification.entries import Entry, unknown_fields
from laya_runtime.specification.syntax import TextError
from laya_tui.checks.findings import Finding, Fix, method_fix
from laya_tui.document.document import Document

_YES_NO = {"yes": "true", "no": "false", "true": "true", "false": "false"}
_MEANT = {
    **dict.fromkeys(("bool", "boolean", "binary", "yes_no", "null", "noul"), "noul"),
    **dict.fromkeys(("enum", "class", "category", "select", "choices", "choice"), "choice"),
    **dict.fromkeys(("scale", "rating", "level", "score"), "score"),
}


def named_fields(question: Question) -> list[str]:
    return re.findall(r"`([A-Za-z_]\w*)[\w.]*`", question.instructions)


def _edit(label: str, entry: Entry, /, **fields: Any) -> Fix:
    """Return a fix that sets fields of one question. A value of None removes its field."""
    raw = {key: value for key, value in {**entry.raw, **fields}.items() if value is not None}
    return Fix(label, lambda document: document.with_question(entry.id, raw))


def wording_findings(document: Document, family: str | None) -> Iterator[Finding]:
    if not document.entries:
        yield Finding("warning", "no-questions", "", "There are no questions.")
    for entry in document.entries:
        message = without_id(entry.error, entry.id)
        if entry.question:
            yield from _wording(entry, entry.question, family)
        elif unknown_fields(entry.raw):
            yield Finding("error", "unknown-field", entry.id, message, _repair(entry))
        elif fix := _suit_method(entry, document):
            yield Finding("error", "unsuitable-method", entry.id, message, fix)
        else:
            yield Finding("error", "invalid-question", entry.id, message, _repair(entry))


def without_id(error: str, id: str) -> str:
    message = error.removeprefix(f"Question {id!r}: ")
    return message[:1].upper() + message[1:]


def _suit_method(entry: Entry, document: Document) -> Fix | None:
    """If only the question's method is wrong, return a fix that removes the part that does not suit it."""
    try:
        question = parse_question(entry.id, entry.raw)
    except InputError:
        return None
    method = document.method(question)
    if unsuited := method.unsuited(question):
        return method_fix(f"remove its {' and '.join(unsuited)}", [entry.id], **dict.fromkeys(unsuited))
    kept = {label: bias for label, bias in method.bias.items() if question.index_of(label) is not None}
    if len(kept) == len(method.bias):
        return None
    return method_fix("remove the bias of options that it lacks", [entry.id], bias=kept)


def _repair(entry: Entry) -> Fix | None:
    if not isinstance(entry.raw, dict):
        return None
    if strays := unknown_fields(entry.raw):
        unused = [name for name in FIELDS if name not in entry.raw]
        for meant_field in get_close_matches(str(strays[0]), unused, n=1):
            return _edit(
                f"rename it {meant_field}", entry, **{strays[0]: None, meant_field: entry.raw[strays[0]]}
            )
        return _edit(f"remove {strays[0]}", entry, **{strays[0]: None})
    type, criteria = entry.raw.get("type"), entry.raw.get("criteria")
    meant = _MEANT.get(str(type).lower())
    if meant and meant != type:
        return _edit(f"make it a {meant}", entry, type=meant)
    if type == "noul" and isinstance(criteria, dict):
        renamed = {_YES_NO.get(str(key).lower()): text for key, text in criteria.items()}
        if None not in renamed and len(renamed) == len(criteria) and list(renamed) != list(criteria):
            return _edit("key its criteria true and false", entry, criteria=renamed)
    if type == "noul" and isinstance(criteria, list):
        if {str(label).lower() for label in criteria} <= _YES_NO.keys():
            return _edit("remove its criteria", entry, criteria=None)
        return _edit("make it a choice", entry, type="choice")
    if type == "score" and isinstance(criteria, dict) and criteria:
        levels = [f"{label}: {text}" if text else label for label, text in criteria.items()]
        return _edit("write its levels as a list", entry, criteria=levels)
    return None


def _wording(entry: Entry, question: Question, family: str | None) -> Iterator[Finding]:
    def warning(code: str, message: str, fix: Fix | None = None) -> Finding:
        return Finding("warning", code, entry.id, message, fix)

    described = any(option.description for option in question.options)
    labels = [str(option.label).lower() for option in question.options]
    if len(labels) == 1:
        yield warning("one-option", "With one option the answer is always that one, at 1.00.")
    if (
        question.type == "choice"
        and len(labels) == 2
        and {_YES_NO.get(label) for label in labels} == {"true", "false"}
    ):
        criteria = {
            _YES_NO[label]: option.description for label, option in zip(labels, question.options, strict=True)
        }
        fix = _edit(
            "make it a noul", entry, type="noul", criteria=criteria if described else None, option_order=None
        )
        yield warning(
            "yes-no-choice", "A choice between yes and no follows the labels more than the state.", fix
        )
    elif (
        question.type == "choice"
        and not described
        and len(labels) > 1
        and all(re.fullmatch("[a-z0-9]", x) for x in labels)
    ):
        yield warning(
            "opaque-labels", "These labels mean nothing alone. Describe each in `criteria`, not in the state."
        )
    if question.type == "score" and family == "multilingual":
        yield warning(
            "score-on-multilingual",
            "multilingual is reported to almost never pick a score's first level. "
            "Check it with the scale reversed, in the stability view.",
        )
    if question.type == "noul" and not described and "labels" not in entry.raw and family == "english":
        yield warning(
            "noul-without-criteria",
            "With no criteria, english can answer no to everything. Say what true and false mean, "
            "and check it with neutral labels, in the stability view.",
            _edit("use the neutral labels A and B", entry, labels={"false": "A", "true": "B"}),
        )


def state_findings(document: Document, family: str | None) -> Iterator[Finding]:
    from laya_runtime.routing.language import is_english  # its word lists would delay the first paint

    try:
        state = document.state_as_read
    except TextError as error:
        raise TextError(f"the state is not valid JSON ({error.problem})", error.line, error.column) from None
    if not document.state_text.strip():
        yield Finding(
            "note", "empty-state", "", "The state is empty, so the answers show only the questions' bias."
        )
    elif family in ("english", "starter") and (document.model or document.lang) and not is_english(state):
        fix = Fix("let the router choose", lambda document: replace(document, model=None, lang=None))
        message = f"The state is not English, and {family} fails on other languages while staying confident."
        yield Finding("warning", "foreign-text", "", message, fix)
    if not isinstance(state, dict):
        return
    known = _keys(state)
    for entry in document.entries:
        for name in dict.fromkeys(named_fields(entry.question) if entry.question else ()):
            if name not in known:
                present = ", ".join(f"`{key}`" for key in list(state)[:8])
                has = f"only {present}" if state else "no fields"
                message = f"It names `{name}`, but the state has {has}."
                yield Finding(
                    "warning", "missing-field", entry.id, message, _rename_field(entry, name, state)
                )


def _keys(value: Any) -> set[str]:
    if isinstance(value, dict):
        return set(value).union(*map(_keys, value.values()))
    return set().union(*map(_keys, value)) if isinstance(value, list) else set()


def _rename_field(entry: Entry, name: str, state: dict[str, Any]) -> Fix | None:
    instructions = entry.raw["instructions"]
    if len(state) != 1 or not isinstance(instructions, str):
        return None
    (only,) = state
    return _edit(f"name `{only}`", entry, instructions=instructions.replace(f"`{name}", f"`{only}"))


def reference_findings(document: Document) -> Iterator[Finding]:
    """Find settings and cases that refer to a question or an option that no longer exists."""
    entries = {entry.id: entry for entry in document.entries}
    used = [
        *document.methods,
        *document.thresholds,
        *document.temperatures,
        *document.aliases,
        *(id for case in document.cases for id in case.expect),
    ]
    for id in dict.fromkeys(used):
        if id not in entries:
            fix = Fix("remove them", partial(Document.renamed, old=id, new=None))
            message = "A method, threshold, temperature or case uses this id, but no question has it."
            yield Finding("warning", "unknown-id", id, message, fix)
    for number, case in enumerate(document.cases, 1):
        for id, answer in case.expect.items():
            if (
                id in entries
                and (question := entries[id].question)
                and document.expected_option(question, answer) is None
            ):
                yield Finding(
                    "error",
                    "unknown-answer",
                    id,
                    f"Case {number} expects {answer!r}, which is not an option.",
                )
