"""Keep each label with its option while the options are renamed, reordered or added to."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from laya_runtime.kinds import Question, ScoreQuestion, matching_options
from laya_runtime.specification.entries import read_entries
from laya_runtime.specification.settings import Case
from laya_tui.document.document import Document
from laya_tui.document.learned import learned_names


class LabelTracker:
    """It remembers which option each label meant when it was first seen, and gives it an alias if need be.

    Matching against that first wording, and not the latest, means that half-typed names leave no trace.
    """

    def __init__(self, document: Document) -> None:
        self._questions = _questions_of(document)
        """The latest wording of each question that could be read."""
        self._meanings: dict[tuple[str, str], tuple[Question, int]] = {}

    def follow(self, edited: Document, labels_in_data: Callable[[Question], Iterable[str]]) -> Document:
        """The edited document, with the aliases that its labels now need."""
        for id, question in _questions_of(edited).items():
            before, self._questions[id] = self._questions.get(id), question
            if before and before.type == question.type and before.names != question.names:
                edited = with_levels_named(edited, before)
                labels = [*before.aliases, *_labels_in(edited, id), *labels_in_data(before)]
                edited = edited.with_aliases(id, self._aliases(before, question, labels))
                self._questions[id] = replace(question, aliases=edited.aliases.get(id, {}))
        return edited

    def _aliases(self, before: Question, now: Question, labels: Iterable[str]) -> dict[str, str]:
        plain, aliases = replace(now, aliases={}), {}
        for label in {label.casefold(): label for label in labels}.values():
            key, meant = (str(now.id), label), before.index_of(label)
            latest = [] if meant is None else [(before, meant)]
            for meaning in latest:
                self._meanings.setdefault(key, meaning)
            first = [self._meanings[key]] if key in self._meanings else []
            found = (matching_options(question, plain)[index] for question, index in first + latest)
            index = next((each for each in found if each is not None), None)
            if label in now.names:
                continue
            if index is not None and plain.index_of(label) != index:
                aliases[label] = plain.stored_label(index)
            elif index is None and (label in before.aliases or plain.index_of(label) is not None):
                # Its option is gone, and it must not pass for the level that now has its number.
                aliases[label] = before.aliases.get(label) or before.names[meant or 0]
        return aliases


def with_levels_named(document: Document, question: Question) -> Document:
    """Where a case or a bias gives a level of this scale by its place, give it by its text instead."""
    if not isinstance(question, ScoreQuestion):
        return document
    id = str(question.id)

    def named(label: str, index: int | None) -> str:
        return label if index is None else question.stored_label(index)

    cases = []
    for case in document.cases:
        expect = dict(case.expect)
        if id in expect:
            expect[id] = named(expect[id], document.expected_option(question, expect[id]))
        cases.append(Case(case.state, expect))
    if question.is_numbered and any(id in case.expect for case in cases):
        # Version 1 would read those numbers as places. Its other scales are migrated along with this one.
        moved = document.at_version(max(document.version, 2))
        pairs = zip(moved.cases, cases, strict=True)
        cases = [Case(new.state, {**old.expect, **_only(id, new.expect)}) for old, new in pairs]
        document = moved
    methods = dict(document.methods)
    if id in methods:
        bias = {named(label, question.index_of(label)): value for label, value in methods[id].bias.items()}
        methods[id] = replace(methods[id], bias=bias)
    return replace(document, cases=tuple(cases), methods=methods)


def _only(id: str, expect: Mapping[str, str]) -> dict[str, str]:
    return {id: expect[id]} if id in expect else {}


def _questions_of(document: Document) -> dict[str, Question]:
    """This includes a question whose bias names an option that was just renamed."""
    return {
        entry.id: replace(entry.question, aliases=document.aliases.get(entry.id, {}))
        for entry in read_entries(document.questions_text)
        if entry.question
    }


def _labels_in(document: Document, id: str) -> list[str]:
    bias = document.methods[id].bias if id in document.methods else {}
    return [
        *bias,
        *learned_names(document, id),
        *(case.expect[id] for case in document.cases if id in case.expect),
    ]
