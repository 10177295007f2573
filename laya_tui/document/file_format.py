"""Open a workbench file as a document, and write one back in YAML or JSON."""

import re
from contextlib import suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.presets import preset_path
from laya_runtime.questions import State
from laya_runtime.specification.blocks import margin, split, with_last_line_ended
from laya_runtime.specification.file import (
    WorkbenchFile,
    is_label,
    parse_data,
    parse_text,
    questions_block,
    without_questions,
)
from laya_runtime.specification.learned import save_pair
from laya_runtime.specification.settings import KEYS, Settings, read_settings
from laya_runtime.specification.syntax import TextError, load, looks_like_json, parses
from laya_runtime.text_files import MAX_FILE_BYTES, read_text
from laya_tui.document.document import Document
from laya_tui.document.learned import beside
from laya_tui.document.matching import same, with_changes
from laya_tui.document.splicing import indent_of, indented_like, rewrite
from laya_tui.document.stored_text import StoredText
from laya_tui.document.writing import dump_yaml
from laya_tui.files import write_bytes
from laya_tui.terminal.text import dump_json


def read_document(path: Path, encoding: str | None = None) -> Document:
    """Read a workbench file, or a file that holds only questions."""
    return _document(parse_text(read_text(path, encoding, unless_utf8=True), path))


def read_preset(name: str) -> Document:
    return read_document(preset_path(name))


def write_document(path: Path, document: Document, encoding: str | None = None) -> None:
    """A file that is saved again keeps its syntax, encoding and line ends. Otherwise its name decides."""
    stored, was_json = StoredText(path, encoding), looks_like_json(document.layout)
    is_saved_again = (
        stored.text.strip() and document.layout.strip() and looks_like_json(stored.text) == was_json
    )
    as_json = was_json if is_saved_again else path.suffix.lower() == ".json"
    document = beside(document, path)
    data = stored.encode(dumps(document, as_json=as_json))
    if len(data) > MAX_FILE_BYTES:
        limit = f"{MAX_FILE_BYTES // 10**6} MB"
        raise InputError(f"{path.name} is not saved: it would pass the limit of {limit}, and not open again.")
    save_pair(path, document.learned, partial(write_bytes, path, data))


def loads(text: str) -> Document:
    return _document(parse_text(text))


def from_data(data: dict[str, Any]) -> Document:
    return _document(parse_data(data))


def dumps(document: Document, *, as_json: bool = False) -> str:
    """Return the text that the document was read from, with its edits. It is checked to open again."""
    if as_json and not all(entry.parses for entry in document.entries):
        raise InputError("JSON cannot hold half-written questions. Fix them (F2), or save as a YAML file.")
    if document.layout and looks_like_json(document.layout) == as_json:
        with suppress(InputError):
            edited = _edited(document.layout, document)
            ending_as_before = edited if document.layout.endswith("\n") else edited.removesuffix("\n")
            for text in (ending_as_before, edited):
                if same(_frame(loads(text)), _frame(document)):
                    return text

    if as_json:
        text = dump_json(as_data(document)) + "\n"
    else:
        text = _with_questions(dump_yaml(_frame(document)), document.questions_text, "")
    try:
        loads(text)
    except InputError as error:
        raise InputError(f"This is not saved, as it would not open again. {error}") from None
    return text


def as_data(document: Document) -> dict[str, Any]:
    return _frame(document) | {"questions": document.raw_questions}


def settings(document: Document) -> dict[str, Any]:
    """Return the file's keys other than state and questions, where they are set."""
    return document.at_version(document.as_data()["version"]).as_data()


def _document(file: WorkbenchFile) -> Document:
    values = {each.name: getattr(file.settings, each.name) for each in fields(Settings)}
    text = file.questions if isinstance(file.questions, str) else dump_yaml(file.questions)
    return Document(**values, questions_text=text, layout=file.layout).with_state(file.state)


def _frame(document: Document) -> dict[str, Any]:
    """Return the file's data in the order of a new file, with None in place of the questions."""
    data = {**settings(document), "state": _saved_state(document), "questions": None}
    names = list(KEYS)
    at = names.index("methods")
    order = ["version", *names[:at], "state", "questions", *names[at:]]
    return {key: data[key] for key in order if key in data}


def _saved_state(document: Document) -> State:
    try:
        return document.state
    except TextError:
        return document.state_text


def _edited(original: str, document: Document) -> str:
    opened = loads(original)
    before, after = _frame(opened), _frame(document)
    if document == opened and before.get("learned") == after.get("learned"):
        return original
    rest, questions_text = without_questions(original)
    is_json = looks_like_json(original)
    if not is_json and questions_text == opened.questions_text and parses(rest):
        text, as_lines = rest, True
    else:  # The questions are in brackets, or share anchors with the rest.
        text, as_lines = original, not is_json and not _differ_only_in_values(opened, document)
    if not as_lines:
        before, after = as_data(opened), as_data(document)

    written = load(text, is_label) or {}
    data = with_changes(written, before, after) if written else after
    if as_lines and document.questions_text:
        data = data | {"questions": None}
    if "version" not in written and ("version" in data or read_settings(data).version != after["version"]):
        data = {"version": after["version"]} | data

    blocks, _ = split(text)
    header = blocks[0].lead if blocks else with_last_line_ended(text).lstrip("\n")
    text = header + rewrite(text.removeprefix(header) if blocks else "", data, is_label)
    return _with_questions(text, document.questions_text, original) if as_lines else text


def _differ_only_in_values(opened: Document, document: Document) -> bool:
    """Whether the questions' text gained nothing that their values lack, such as a comment or a fault."""
    if not all(entry.parses for entry in document.entries):
        return False
    return opened.with_questions(document.raw_questions).questions_text == document.questions_text


def _with_questions(text: str, questions_text: str, original: str) -> str:
    """Put the questions' lines under their key, indented as the original file has them."""
    blocks, tail = split(text)
    found, was = questions_block(blocks), questions_block(split(original)[0])
    if found is None:
        if questions_text:
            raise InputError("The file has no place for the questions' lines.")
        return text
    written = was.body if was else ""
    width = margin(written) if written else len(indent_of(original))
    lines = indented_like(written, with_last_line_ended(re.sub(r"\r\n?", "\n", questions_text)), width or 2)
    head = re.sub(r": +(~|null)", ":", found.head, count=1, flags=re.IGNORECASE) if lines else found.head
    return "".join(block.lead + head + lines if block is found else block.text for block in blocks) + tail
