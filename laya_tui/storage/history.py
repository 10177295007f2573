"""Earlier runs: what was asked, and what came back."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.document.document import Document
from laya_tui.document.learned import with_learned
from laya_tui.storage import store
from laya_tui.terminal import home, preferences

KEPT = 200
MAX_STATE_CHARACTERS = 200_000
_FOLDERS = ("history", "tables", "answers")
"""A data set's runs and the stored answers are history too: one switch turns all three off."""


@dataclass(frozen=True)
class Past:
    at: time.struct_time
    model: str
    document: Document
    answers: Mapping[str, Mapping[str, float]]
    """Each option's probability, by question id and label."""


def by_label(outcome: DocumentOutcome) -> dict[str, dict[str, float]]:
    return {
        answer.id: {
            str(option.label): round(p, 4)
            for option, p in zip(answer.question.options, answer.probabilities, strict=True)
        }
        for answer in outcome.answers
    }


def request_of(document: Document) -> Document:
    return replace(document, cases=(), data=None, learned=None, layout="")


def restored(past: Past, now: Document) -> Document:
    """Return the present document with the earlier run's request."""
    document = replace(past.document, cases=now.cases, data=now.data, layout=now.layout, version=now.version)
    return with_learned(document, now.learned)


def record(outcome: DocumentOutcome) -> None:
    """Store a run's request and answers. The cases and the file's text may be large, so they are left out."""
    if len(outcome.document.state_text) > MAX_STATE_CHARACTERS or not preferences.keeps("history"):
        return
    entry = {
        "at": time.time(),
        "model": outcome.model,
        "document": store.pack(request_of(outcome.document)),
        "answers": by_label(outcome),
    }
    home.write(store.new_path("history"), entry)
    for old in store.newest_first("history")[KEPT:]:
        store.remove(old)


def recall() -> tuple[list[Past], int]:
    """Return the entries, newest first, and how many more could not be read."""
    entries, damaged = [], 0
    for path in store.newest_first("history"):
        try:
            entry = home.read(path)
            answers = {
                id: {label: float(p) for label, p in ps.items()} for id, ps in entry["answers"].items() if ps
            }
            entry["document"]["settings"].pop("cases", None)  # Entries stored by 25ddf54 hold them.
            document = request_of(store.unpack(entry["document"]))
            entries.append(Past(time.localtime(entry["at"]), str(entry["model"]), document, answers))
        except home.DAMAGE:
            damaged += 1
    return entries, damaged


def clear() -> None:
    for name in _FOLDERS:
        shutil.rmtree(home.folder() / name, ignore_errors=True)
