"""Read a workbench file, or a file that holds only questions, for the library and the app alike."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import State
from laya_runtime.specification import entries
from laya_runtime.specification.blocks import Block, dedent, split
from laya_runtime.specification.settings import KEYS, Settings, read_settings, read_state
from laya_runtime.specification.syntax import KeyPath, TextError, load, looks_like_json, parses
from laya_runtime.values import scalar_text

_QUESTIONS_KEY = re.compile(r"""(["']?)questions\1 *:( +(~|null|Null|NULL))?( +#.*)?\s*""")


class NotAWorkbenchFile(InputError):
    """The text is well-formed YAML or JSON, but is neither a workbench file nor questions."""


@dataclass(frozen=True)
class WorkbenchFile:
    settings: Settings
    state: State = ""
    questions: dict[Any, Any] | str = ""
    """Where possible these are the unparsed lines, so that a file with a half-written one still opens."""
    layout: str = ""
    """The file's text. It is empty exactly when the file holds only questions."""

    def checked_questions(self) -> list[Question]:
        if isinstance(self.questions, str):
            return entries.checked_questions(entries.read_entries(self.questions), self.settings)
        return entries.checked_questions(entries.entries_of(self.questions), self.settings)


def parse_text(text: str, path: Path | None = None) -> WorkbenchFile:
    """Parse the text of a file. Given its `path`, errors name it, and its learned file is found beside it."""
    try:
        file = _parse_text(text)
    except InputError as error:
        if path is None:
            raise
        kind = NotAWorkbenchFile if isinstance(error, NotAWorkbenchFile) else InputError
        raise kind(f"{path}: {error}") from None
    if path and file.settings.learned:
        learned = replace(file.settings.learned, folder=path.resolve().parent)
        return replace(file, settings=replace(file.settings, learned=learned))
    return file


def parse_data(data: Any) -> WorkbenchFile:
    if _are_bare_questions(data):
        return WorkbenchFile(Settings(), questions=data)
    if not isinstance(data, dict) or not _has_workbench_keys(data):
        raise NotAWorkbenchFile(
            "Expected a workbench file, or a mapping of id to question, each with a `type`."
        )
    settings, questions = read_settings(data), data.get("questions")
    if not isinstance(questions, dict | None):
        raise InputError("`questions` must be a mapping of id to question.")
    return WorkbenchFile(settings, read_state(data.get("state")), questions or {})


def is_label(path: KeyPath) -> bool:
    """Whether a plain scalar at this path in the file is text, however it looks."""
    if path[:1] == ("questions",):
        return entries.is_label(path[1:])
    is_expected_answer = path[:1] == ("cases",) and path[2:3] == ("expect",)
    is_alias = path[:1] == ("aliases",) and len(path) == 3
    return (
        is_expected_answer or is_alias or path in {("title",), ("model",), ("task",), ("lang",), ("state",)}
    )


def questions_block(blocks: Sequence[Block]) -> Block | None:
    """Find the entry under which the questions stand as lines of their own."""
    return next((block for block in blocks if _QUESTIONS_KEY.fullmatch(block.head)), None)


def without_questions(text: str) -> tuple[str, str]:
    """Return the file's text without the questions' lines, and those lines."""
    blocks, tail = split(text)
    found = questions_block(blocks)
    if found is None or looks_like_json(text):
        return text, ""
    rest = "".join(block.lead + block.head if block is found else block.text for block in blocks)
    return rest + tail, dedent(found.body)


def _parse_text(text: str) -> WorkbenchFile:
    data, questions_text = _read(text)
    if data is None:
        return WorkbenchFile(Settings(), layout=text or "\n")
    if _are_bare_questions(data):
        return WorkbenchFile(Settings(), questions=text)
    file = parse_data(data)
    return replace(file, questions=questions_text or _with_text_labels(file.questions, ()), layout=text)


def _read(text: str) -> tuple[Any, str]:
    """Return the file's data, and the questions' own lines if those can be read apart from the rest."""
    rest, questions_text = without_questions(text)
    if not questions_text:
        return load(text, is_label), ""
    try:
        data = load(rest, is_label)
    except TextError:  # The rest has a fault, or uses an anchor that is among the questions.
        data = load(text, is_label)
        return data, questions_text if _stand_alone(questions_text, data) else ""
    if not isinstance(data, dict) or "questions" not in data:
        return load(text, is_label), ""

    # The questions may use an anchor from the rest, or be one question whose id is `questions`.
    # If the whole file does not parse, they are just half-written.
    if "version" not in data or "*" in questions_text:
        with suppress(TextError):
            whole = load(text, is_label)
            has_questions = whole.keys() == data.keys() and isinstance(whole["questions"], dict)
            if _are_bare_questions(whole) or (has_questions and not parses(questions_text)):
                return whole, ""
    return data, questions_text


def _stand_alone(questions_text: str, data: Any) -> bool:
    """Whether these lines mean the same by themselves as they do in the file."""
    if not isinstance(data, dict) or not parses(questions_text):
        return False
    return bool(load(questions_text, entries.is_label) == data.get("questions"))


def _with_text_labels(value: Any, path: KeyPath) -> Any:
    """A label is text in a JSON file too, so that the file's syntax does not change its results."""
    if isinstance(value, dict):
        return {key: _with_text_labels(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_text_labels(item, (*path, index)) for index, item in enumerate(value)]
    return scalar_text(value) if value is not None and entries.is_label(path) else value


def _are_bare_questions(data: Any) -> bool:
    if not isinstance(data, dict) or not data:
        return False
    if isinstance(data.get("questions"), dict) and isinstance(data["questions"].get("type"), dict):
        return False  # a workbench file whose question is called `type`
    return all(isinstance(value, dict) and "type" in value for value in data.values())


def _has_workbench_keys(data: dict[Any, Any]) -> bool:
    if "questions" in data or data.keys() == {"version"}:
        return True
    return "version" in data and any(name in data for name in ("state", *KEYS))
