"""Everything a workbench file holds. State and questions stay text, so half-written ones are kept too."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from laya_runtime.kinds import Question, ScoreQuestion
from laya_runtime.methods.method import PLAIN
from laya_runtime.questions import State
from laya_runtime.specification import entries
from laya_runtime.specification.entries import Entry, is_label
from laya_runtime.specification.fitted import FittedValue, same_checkpoint
from laya_runtime.specification.settings import Case, Settings
from laya_tui.document.splicing import rewrite
from laya_tui.document.state import format_state, parse_state, reads_as_text

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Document(Settings):
    state_text: str = ""
    plain: bool = False
    """Read the state as text even though it looks like JSON."""
    questions_text: str = ""
    layout: str = field(default="", compare=False)
    """The file it was read from, less its questions: the order and comments for the next save."""

    @cached_property
    def state(self) -> State:
        """Raises `TextError` while a JSON state is half-written."""
        return self.state_text if self.plain else parse_state(self.state_text)

    @cached_property
    def state_as_read(self) -> State:
        return self.as_read(self.state)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return entries.under_settings(entries.read_entries(self.questions_text), self)

    @property
    def ids(self) -> list[str]:
        """Those of all the questions, valid or not."""
        return [entry.id for entry in self.entries]

    @property
    def raw_questions(self) -> dict[str, Any]:
        """The request's mapping, valid or not. It raises while the text does not parse."""
        return entries.raw_questions(self.entries)

    @property
    def questions(self) -> list[Question]:
        """The valid ones."""
        return [entry.question for entry in self.entries if entry.question]

    def checked_questions(self) -> list[Question]:
        """All of them, for callers that must not pass over a bad one."""
        return entries.checked_questions(self.entries, self)

    def with_state(self, state: State) -> Self:
        plain = isinstance(state, str) and not reads_as_text(state)
        return replace(self, state_text=format_state(state), plain=plain)

    def with_questions(self, questions: Mapping[str, Any]) -> Self:
        return replace(self, questions_text=rewrite(self.questions_text, dict(questions), is_label))

    def with_question(self, id: str, raw: Any) -> Self:
        return self.with_questions({**self.raw_questions, id: raw})

    def with_threshold(self, id: str, threshold: float | None) -> Self:
        changed = replace(self, thresholds=_with_entry(self.thresholds, id, threshold))
        return self if changed == self else changed.with_fitted_on(id, "threshold", ())

    def with_method(self, id: str, **changes: Any) -> Self:
        """`changes` are fields of `Method`. A question that is asked plainly has no entry."""
        before = self.methods.get(id, PLAIN)
        method = replace(before, **changes)
        changed = replace(self, methods=_with_entry(self.methods, id, None if method == PLAIN else method))
        return changed if method.bias == before.bias else changed.with_fitted_on(id, "bias", ())

    def with_fitted_on(self, id: str, value: FittedValue, models: Iterable[str]) -> Self:
        """Record the checkpoints that a value was fitted on. With none, it counts as typed by a person."""
        fitted = _with_entry(self.fitted_on.get(id, {}), value, tuple(models) or None)
        return replace(self, fitted_on=_with_entry(self.fitted_on, id, fitted or None))

    def without_values_fitted_elsewhere(self, id: str, models: Sequence[str]) -> Self:
        """Before a question is fitted on these checkpoints, drop what was fitted on none of them."""
        document = self
        for value, fitted in self.fitted_on.get(id, {}).items():
            if any(same_checkpoint(one, other) for one in fitted for other in models):
                continue
            if value == "bias":
                document = document.with_method(id, bias={})
            elif value == "threshold":
                document = document.with_threshold(id, None)
            else:
                document = replace(document, temperatures=_with_entry(document.temperatures, id, None))
            document = document.with_fitted_on(id, value, ())
        return document

    def with_aliases(self, id: str, aliases: Mapping[str, str]) -> Self:
        return replace(self, aliases=_with_entry(self.aliases, id, aliases or None))

    def at_version(self, version: int) -> Self:
        """The same document, with its cases written as that version of the format reads them."""
        if version == self.version:
            return self
        moved = replace(self, version=version)
        as_written = entries.read_entries(self.questions_text)
        scales = {
            each.id: each.question
            for each in as_written
            if each.question and (isinstance(each.question, ScoreQuestion) and each.question.is_numbered)
        }

        def relabelled(id: str, label: str) -> str:
            index = self.expected_option(scales[id], label) if id in scales else None
            return label if index is None else moved.case_label(scales[id], index)

        cases = (
            Case(case.state, {id: relabelled(id, label) for id, label in case.expect.items()})
            for case in self.cases
        )
        return replace(moved, cases=tuple(cases))

    def renamed(self, old: str, new: str | None) -> Self:
        """Rename a question, or with None delete it, along with everything keyed by its id."""

        def moved(mapping: Mapping[str, Any]) -> dict[str, Any]:
            pairs = ((new if key == old else key, value) for key, value in mapping.items())
            return {key: value for key, value in pairs if key is not None}

        return replace(
            self.with_questions(moved(self.raw_questions)),
            learned=self.learned and self.learned.for_ids(moved(self.learned.questions)),
            methods=moved(self.methods),
            thresholds=moved(self.thresholds),
            temperatures=moved(self.temperatures),
            fitted_on=moved(self.fitted_on),
            aliases=moved(self.aliases),
            wordings=moved(self.wordings),
            cases=tuple(Case(case.state, moved(case.expect)) for case in self.cases),
        )


def _with_entry(mapping: Mapping[_Key, _Value], key: _Key, value: _Value | None) -> dict[_Key, _Value]:
    """A copy in which the key has this value. None removes the key."""
    return {name: each for name, each in {**mapping, key: value}.items() if each is not None}
