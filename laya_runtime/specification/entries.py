"""Read the questions' text one question at a time, so that a half-written one spoils no other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import FIELDS, MAX_QUESTIONS, parse_question
from laya_runtime.specification.blocks import split
from laya_runtime.specification.settings import Settings
from laya_runtime.specification.syntax import KeyPath, PastLimit, TextError, load, looks_like_json


@dataclass(frozen=True)
class Entry:
    """A question as written. It has either `question` or `error`."""

    id: str
    raw: Any
    line: int
    """The line, counted from 1, where it starts or where its syntax fails."""
    question: Question | None = None
    error: str = ""
    parses: bool = True


def is_label(path: KeyPath) -> bool:
    """Whether a plain scalar at this path in the questions is text, however it looks."""
    return path[1:] == ("instructions",) or (len(path) == 3 and path[1] in ("criteria", "labels"))


@lru_cache(8)
def read_entries(text: str) -> tuple[Entry, ...]:
    blocks = [] if looks_like_json(text) else split(text)[0]
    lines, line = [], 1
    for block in blocks:
        lines.append(line + block.lead.count("\n"))
        line += block.text.count("\n")
    try:
        questions = _mapping(text)
        starts = lines if len(lines) == len(questions) else [1] * len(questions)
        return tuple(map(_entry, questions, questions.values(), starts))
    except TextError as error:
        whole = Entry("", None, error.line, error=str(error), parses=False)
        if isinstance(error, PastLimit) or not blocks or len(blocks) > MAX_QUESTIONS:
            return (whole,)

    entries: list[Entry] = []
    for block, start in zip(blocks, lines, strict=True):
        try:
            for id, raw in _mapping(block.head + block.body).items():
                if any(entry.id == id for entry in entries):
                    raise TextError(f"the id {id!r} appears twice", 1, 1)
                entries.append(_entry(id, raw, start))
        except TextError as error:
            line = start + min(error.line - 1, block.body.count("\n"))
            message = str(TextError(error.problem, line, error.column))
            entries.append(
                Entry(block.head.partition(":")[0].strip(), None, line, error=message, parses=False)
            )
    if all(entry.parses for entry in entries):  # The fault lies between the questions.
        entries.append(whole)
    return tuple(entries)


def entries_of(questions: Mapping[Any, Any]) -> tuple[Entry, ...]:
    """Check questions that are already parsed, and so have no lines."""
    if len(questions) > MAX_QUESTIONS:
        raise InputError(f"There are {len(questions):,} questions; the limit is {MAX_QUESTIONS:,}.")
    return tuple(_entry(id, raw, 1) for id, raw in questions.items())


def under_settings(entries: Iterable[Entry], settings: Settings) -> tuple[Entry, ...]:
    """Give each question its aliases. One that its aliases or its method do not suit gets an error."""
    checked = []
    for entry in entries:
        try:
            question = entry.question and _with_aliases(entry.question, settings)
            if question:
                settings.method(question).check(question)
            checked.append(replace(entry, question=question))
        except InputError as error:
            checked.append(replace(entry, question=None, error=str(error)))
    return tuple(checked)


def _with_aliases(question: Question, settings: Settings) -> Question:
    aliases = settings.aliases.get(str(question.id))
    if not aliases:
        return question
    if taken := [alias for alias in aliases if alias in question.names]:
        raise InputError(
            f"Question {question.id!r}: {taken[0]!r} is one of its options, and so cannot be an alias too. "
            "Remove it from `aliases`."
        )
    return replace(question, aliases=aliases)


def raw_questions(entries: Sequence[Entry]) -> dict[str, Any]:
    """Return the request's mapping, valid or not. It raises while the text does not parse."""
    for entry in entries:
        if not entry.parses:
            raise InputError(f"The questions do not parse. {entry.error}")
    return {entry.id: entry.raw for entry in entries}


def checked_questions(entries: Sequence[Entry], settings: Settings) -> list[Question]:
    """Return all of the questions, for callers that must not pass over a bad one."""
    ids = {str(id) for id in raw_questions(entries)}
    if not ids:
        raise InputError("There are no questions.")
    if settings.learned and (strays := [id for id in settings.learned.questions if id not in ids]):
        raise InputError(
            f"`learned` lists {strays[0]!r}, which is not a question. Rename or remove it there too."
        )
    entries = under_settings(entries, settings)
    for entry in entries:
        if entry.error:
            raise InputError(entry.error)
    if strays := [id for id in settings.methods if id not in ids]:
        raise InputError(f"`methods` names {strays[0]!r}, and no question has that id.")
    return [entry.question for entry in entries if entry.question]


def unknown_fields(raw: Any) -> list[Any]:
    return [key for key in raw if key not in FIELDS] if isinstance(raw, Mapping) else []


def _mapping(text: str) -> dict[str, Any]:
    questions = load(text, is_label)
    if not isinstance(questions, dict | None):
        raise TextError("expected a question's id and a colon, with its fields indented below", 1, 1)
    if len(questions or ()) > MAX_QUESTIONS:
        raise PastLimit(f"there are more questions than the limit of {MAX_QUESTIONS:,}", 1, 1)
    return questions or {}


def _entry(id: str, raw: Any, line: int) -> Entry:
    try:
        # A request may carry keys that nothing reads, as in the official package. In a file they are slips.
        if strays := unknown_fields(raw):
            raise InputError(f"Question {id!r}: unknown key {strays[0]!r}. The keys are {', '.join(FIELDS)}.")
        return Entry(id, raw, line, parse_question(id, raw))
    except InputError as error:
        return Entry(id, raw, line, error=str(error))
