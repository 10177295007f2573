"""A setup is all that decides a question's answers: its wording, method, checkpoint, budgets and columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from laya_runtime.kinds import Question
from laya_runtime.methods.method import PLAIN
from laya_runtime.specification.data import Source
from laya_runtime.specification.settings import NEWEST_VERSION
from laya_tui.document.document import Document
from laya_tui.document.writing import dump_yaml

_NO_PART_OF_A_SETUP = (
    "title",
    "state_text",
    "plain",
    "layout",
    "thresholds",
    "temperatures",
    "fitted_on",
    "aliases",
    "learned",
    "cases",
    "wordings",
)


class Difference(NamedTuple):
    part: str
    before: str
    after: str
    """Either side is empty where that setup has no such part."""


@dataclass(frozen=True)
class Setup:
    """Thresholds and temperatures change no winner of an asked answer, so they are not part of it."""

    document: Document
    """It holds only the one question, and only the state's columns under `data`."""
    question: Question
    workflow_ids: tuple[str, ...] = ()
    """All the file's question ids, where they can choose the checkpoint."""

    @classmethod
    def of(cls, document: Document, question: Question) -> "Setup":
        """The question is one of the document's, or else one that a row brings."""
        id, data, method = str(question.id), document.data, document.method(question)
        raw = {entry.id: entry.raw for entry in document.entries if entry.id == id}
        by_option = enumerate(method.bias_by_option(question) or ())
        plain = replace(question, aliases={})
        method = replace(method, bias={plain.stored_label(at): bias for at, bias in by_option if bias})
        reduced = replace(
            _with_other_parts_of(Document(), document),
            version=NEWEST_VERSION,
            questions_text=dump_yaml(raw) if raw else "",
            methods={} if method == PLAIN else {id: method},
            data=data and Source(Path(), text_column=data.text_column, state_columns=data.state_columns),
        )
        reduced = _with_checkpoints_of_bias(document, reduced, id)
        if document.learned:  # a blend weighs the asked probabilities, which the temperature moves
            kept = {name: getattr(document, name) for name in ("learned", "temperatures", "fitted_on")}
            reduced = replace(reduced, **kept)
        return cls(reduced, question, tuple(document.ids) if document.auto_task_detection else ())

    @classmethod
    def named(cls, document: Document, id: str) -> "Setup | None":
        """How the question is asked, without what it has learned. None if it is missing or has an error."""
        question = next((each for each in document.questions if str(each.id) == id), None)
        return cls.of(replace(document, learned=None), question) if question else None

    @property
    def id(self) -> str:
        return str(self.question.id)

    @cached_property
    def shared_part(self) -> object:
        """What it has in common with the setups of the file's other questions."""
        return replace(self.document, questions_text="", methods={}, fitted_on={}), self.workflow_ids

    @property
    def raw(self) -> Any:
        return self.document.entries[0].raw

    def with_columns(self, source: Source) -> Source:
        """The source, with the columns that this setup builds its states from."""
        own = self.document.data or source
        return replace(source, text_column=own.text_column, state_columns=own.state_columns)

    def under_policy_of(self, document: Document) -> Document:
        """This setup, with the document's present thresholds and temperatures."""
        values = {name: getattr(document, name) for name in ("thresholds", "temperatures", "fitted_on")}
        return _with_checkpoints_of_bias(self.document, replace(self.document, **values), self.id)

    def restored_in(self, document: Document) -> Document:
        """The document with this setup in place of its own for the question."""
        other_methods = {id: method for id, method in document.methods.items() if id != self.id}
        restored = replace(
            _with_other_parts_of(document, self.document),
            version=document.version,
            questions_text=document.with_question(self.id, self.raw).questions_text,
            methods=other_methods | dict(self.document.methods),
            data=document.data and self.with_columns(document.data),
        )
        return _with_checkpoints_of_bias(self.document, restored, self.id)

    def differences(self, later: "Setup") -> list[Difference]:
        before, after = dict(self._parts()), dict(later._parts())
        found = [
            Difference(part, before.get(part, ""), after.get(part, ""))
            for part in before | after
            if before.get(part) != after.get(part)
        ]
        old, new = _option_order(self.question), _option_order(later.question)
        if old != new and sorted(old) == sorted(new):
            found.append(Difference("order", ", ".join(old), ", ".join(new)))
        return found

    def _parts(self) -> Iterator[tuple[str, str]]:
        question, settings = self.question, self.document.as_data()
        yield from [("question", self.id), ("type", question.type), ("instructions", question.instructions)]
        for option in question.options:
            yield f"option {option.label}", option.text.removeprefix(f"{option.label}: ")
        for name, value in self.document.method(question).as_data().items():
            if isinstance(value, dict):
                yield name, ", ".join(f"{label} {bias:+g}" for label, bias in value.items())
            else:
                yield name, str(value)
        if data := self.document.data:
            yield "state", data.text_column or "{" + ", ".join(data.state_columns) + "}"
        for name in settings.keys() - {"version", "methods", "data", "fitted_on"}:
            yield name, str(settings[name])
        if self.workflow_ids:
            yield "workflow", ", ".join(self.workflow_ids)


def _with_other_parts_of(source: Document, document: Document) -> Document:
    return replace(document, **{name: getattr(source, name) for name in _NO_PART_OF_A_SETUP})


def _with_checkpoints_of_bias(source: Document, document: Document, id: str) -> Document:
    """The bias is part of a setup, and so are the checkpoints that it was fitted on."""
    return document.with_fitted_on(id, "bias", source.fitted_on.get(id, {}).get("bias", ()))


def _option_order(question: Question) -> list[str]:
    return [str(question.options[index].label) for index in question.order]
