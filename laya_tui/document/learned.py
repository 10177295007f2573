"""Put learners into a document, and take them out. The learned file stays in memory until it is saved."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from laya_runtime.errors import InputError
from laya_runtime.specification.learned import LearnedFile
from laya_tui.document.document import Document

if TYPE_CHECKING:
    from laya_runtime.learning.learner import Learner

_UNSAVED_STEM = "learned"


def with_learners(
    document: Document, learners: Mapping[str, Learner], embedder: str, revision: str
) -> Document:
    """A file has one embedder, so what other questions learned is kept only if it used the same one."""
    from laya_runtime.learning.file import pack, unpack

    kept: Mapping[str, Learner] = {}
    if others := without_learners(document, learners).learned:
        before = unpack(others)
        kept = before.learners if (before.embedder, before.revision) == (embedder, revision) else {}
    every = {**kept, **learners}
    return replace(document, learned=pack(every, embedder, _UNSAVED_STEM, revision) if every else None)


def without_learners(document: Document, ids: Collection[str]) -> Document:
    if document.learned is None:
        return document
    kept = {id: number for id, number in document.learned.questions.items() if id not in ids}
    return replace(document, learned=document.learned.for_ids(kept))


def with_learned(document: Document, learned: LearnedFile | None) -> Document:
    """It keeps what was learned of the questions that the document has."""
    strays = learned.questions.keys() - document.ids if learned else ()
    return without_learners(replace(document, learned=learned), strays)


def learned_names(document: Document, id: str) -> list[str]:
    """The options that the question has learned, by the names that they had then."""
    if document.learned is None or id not in document.learned.questions:
        return []
    from laya_runtime.learning.file import unpack

    try:
        learner = unpack(document.learned).learners[id]
    except InputError:  # the answers show this error
        return []
    return [name for name, labels in zip(learner.names, learner.blends[0].counts, strict=True) if labels]


def beside(document: Document, path: Path) -> Document:
    """The document as the file `path` is to hold it, with its learned file named after that one."""
    if all(entry.parses for entry in document.entries):
        document = with_learned(document, document.learned)
    if (learned := document.learned) is None:
        return document
    folder = path.resolve().parent
    if learned.held is None and learned.folder == folder:
        return document
    renamed = LearnedFile.holding(learned.content(), path.stem, learned.questions)
    return replace(document, learned=replace(renamed, folder=folder))
