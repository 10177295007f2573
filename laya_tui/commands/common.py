"""The flags that name a command's questions and state, and reading what they name."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.presets import PRESETS
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document, read_preset
from laya_tui.document.state import reads_as_text
from laya_tui.document.state_files import with_state_file
from laya_tui.terminal import console

_REMOVED_SHOWN = 200

Preset = Annotated[
    str | None,
    typer.Option(help=f"One of {', '.join(PRESETS)}.", metavar="NAME", autocompletion=lambda: PRESETS),
]
QuestionsFile = Annotated[
    Path | None,
    typer.Option("--questions", help="A workbench file, or only its questions; - for stdin.", metavar="FILE"),
]
StateText = Annotated[
    str | None, typer.Option("--state", help="Text, or a JSON object or list.", metavar="TEXT")
]
StateFile = Annotated[
    Path | None, typer.Option("--state-file", help="A text, JSON or .eml file; - for stdin.", metavar="FILE")
]
Encoding = Annotated[
    str | None,
    typer.Option(help="Of a file that is not UTF-8, such as gbk; recognised if not given.", metavar="NAME"),
]


def fraction(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter("give a number from 0 to 1, such as 0.9.")
    return value


MinConfidence = Annotated[
    float | None,
    typer.Option(
        help="Escalate answers whose top probability is below this.", metavar="0..1", callback=fraction
    ),
]


def with_min_confidence(document: Document, minimum: float | None, questions: Iterable[Question]) -> Document:
    for question in questions if minimum is not None else ():
        id = str(question.id)
        document = document.with_threshold(id, minimum).with_fitted_on(id, "threshold", ())
    return document


def read_questions(questions: Path | None, preset: str | None, encoding: str | None = None) -> Document:
    if questions is not None and preset is None:
        return read_document(questions, encoding)
    if preset is not None and questions is None:
        return read_preset(preset)
    raise InputError("Give either --questions FILE or --preset NAME.")


def with_state(
    document: Document, state: str | None, state_file: Path | None, encoding: str | None = None
) -> Document:
    if state is not None and state_file is not None:
        raise InputError("Give either --state or --state-file, not both.")
    if state_file is not None:
        document, removed = with_state_file(document, state_file, encoding)
        for piece in removed:
            console.say(f"Removed {piece.reason}: {' '.join(piece.text.split())[:_REMOVED_SHOWN]}")
        if state_file.suffix.lower() == ".json" and reads_as_text(document.state_text):
            console.say(f"{state_file} is not a JSON object or list, so it is read as plain text.")
        return document
    return document if state is None else replace(document, state_text=state, plain=False)
