"""What `learn` and `tune` share: their flags, the embedder, and writing the new workbench file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from laya_runtime.checkpoints.catalog import EMBEDDERS, STARTER
from laya_runtime.errors import InputError
from laya_runtime.learning.embedder import Embedder
from laya_runtime.learning.file import unpack
from laya_tui.answering.models import Models
from laya_tui.commands import common, data
from laya_tui.data.selection import Selection
from laya_tui.document.document import Document
from laya_tui.document.file_format import write_document
from laya_tui.runs.learning import suited_embedder
from laya_tui.terminal import console

_EMBEDDERS = (*EMBEDDERS, STARTER)


def _share(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter("must be above 0 and below 1, such as 0.95.")
    return value


Output = Annotated[
    Path | None, typer.Option(help="The new workbench file. It must not exist yet.", metavar="NEW")
]
EmbedderName = Annotated[
    str | None,
    typer.Option(
        help=f"One of {', '.join(_EMBEDDERS)}. By default, the one that suits the rows' languages.",
        metavar="NAME",
        autocompletion=lambda: _EMBEDDERS,
    ),
]
Right = Annotated[
    float | None,
    typer.Option(
        help="Set a threshold that promises this share right of what is acted on.",
        metavar="0..1",
        callback=_share,
    ),
]
Catch = Annotated[
    float | None,
    typer.Option(
        help="Set each noul's cut point to catch this share of true rows.", metavar="0..1", callback=_share
    ),
]


def read(path: Path, flags: Mapping[str, Any]) -> tuple[Document, Selection]:
    """The output is checked first, so that a long run is not made in vain."""
    if flags["output"]:
        check_free(Path(flags["output"]))
    questions, preset = flags["questions"] and Path(flags["questions"]), flags["preset"]
    given = common.read_questions(questions, preset, flags["encoding"]) if questions or preset else None
    document, selection = data.read_labelled(path, given, flags)
    if selection.sheet.asks_own_questions:
        raise InputError(
            "Each of these rows brings its own questions. Give the ones to use with --questions."
        )
    if unlabelled := [id for id in document.ids if id not in selection.labels]:
        console.say(f"No labels for {', '.join(unlabelled)}: left as written.")
    return document, selection


def load_embedder(models: Models, name: str | None, document: Document, selection: Selection) -> Embedder:
    """A file keeps its embedder while it has learned questions that these labels do not teach again."""
    if name is None and document.learned and not document.learned.questions.keys() <= selection.labels.keys():
        before = unpack(document.learned)
        return models.embedder(before.embedder, before.revision)
    return models.embedder(name or suited_embedder(selection.sheet, document))


def write_new(output: Path, document: Document, questions: Path | None) -> None:
    if document.data and questions and questions.parent.resolve() != output.parent.resolve():
        document = replace(
            document, data=document.data.found_from(questions.parent).relative_to(output.parent)
        )
    try:
        output.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None
    try:
        write_document(output, document)
    except InputError:
        output.unlink()
        raise


def say_what_was_unlearned(before: Document, after: Document) -> None:
    kept = after.learned.questions if after.learned else {}
    if lost := [id for id in (before.learned.questions if before.learned else ()) if id not in kept]:
        console.say(f"The new file no longer has what {', '.join(lost)} had learned.")


def exit_if_unpromised(ids: Sequence[str]) -> None:
    if ids:
        console.say(f"The promise was not made for {', '.join(ids)}, as the labels cannot support it.")
        raise typer.Exit(1)


def check_free(output: Path) -> None:
    if os.path.lexists(output):
        raise InputError(f"{output} already exists, and is never overwritten. Give another name.")
    if str(output) == "-" or not os.access(output.parent, os.W_OK) or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}. Name a new file, in a folder that can be written to.")
