"""One question's labels on a sheet. The table, the commands and tuning all read them here."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.kinds import ChoiceQuestion, Question, ScoreQuestion
from laya_tui.data.arrays import NONE, Flags, Ints
from laya_tui.data.label_cells import label_in
from laya_tui.data.labels_file import ORIGINS, Origin
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.sheet import Sheet
from laya_tui.data.tags import Tags, tags_in

_TRUTHS = {True: "true", False: "false", None: ""}
_ROWS_BETWEEN_PAUSES = 200


class CountsFromOne(InputError):
    """A score's labels seem to number its levels from 1. The screen asks whether they do."""


class Label(NamedTuple):
    text: str
    """As it is written."""
    origin: Origin
    is_place: bool = False
    """Whether a number counts a score's levels from 0, whatever they are called."""

    def option_of(self, question: Question) -> int | None:
        return question.index_of(self.text, from_zero=self.is_place)


def label_of(sheet: Sheet, row: Row, question: Question) -> Label | None:
    return labels_of(sheet, row, [question])[0]


def labels_of(sheet: Sheet, row: Row, questions: Sequence[Question]) -> list[Label | None]:
    """The row's label for each question. A label in the labels file corrects one in the data."""
    saved_by_id, is_own = sheet.saved.of(row), sheet.questions_column is not None
    tags: dict[str, Tags | None] = {}
    labels: list[Label | None] = []
    for question in questions:
        id = str(question.id)
        if (saved := saved_by_id.get(id)) and saved.label is not None:
            labels.append(Label(saved.label, saved.origin, saved.is_place_on(question)))
            continue
        column, is_tagged = sheet.label_columns.get(id), id in sheet.tagged_ids
        if column is None:
            text, is_place = "", False
        elif is_tagged and question.type == "noul":
            if column not in tags:  # many nouls share it
                tags[column] = tags_in(row.get(column), sheet.tagged_ids)
            found = tags[column]
            text, is_place = (_TRUTHS[found.applies(id)], False) if found else label_in(row.get(column), id)
        else:
            text, is_place = label_in(row.get(column), id, is_tagged=is_tagged)
        labels.append(Label(text, _origin(row, id), is_place or is_own) if text else None)
    return labels


def _origin(row: Row, id: str) -> Origin:
    origin = row.get(column) if (column := origin_column(id)) in row.names else None
    return origin if origin in ORIGINS else "data"


def origin_column(id: str) -> str:
    """An export says in this column how each row came to be labelled."""
    return f"{id}.from"


def not_an_option(label: Label, question: Question) -> str:
    listed = tags.applying.values() if (tags := tags_in(label.text)) else ()
    if len(listed) > 1 and all(question.index_of(each) is not None for each in listed):
        return f"it has several labels, and {question.id} takes one; ask a noul for each"
    return f"{label.text[:60]!r} is not an option of {question.id}"


def are_class_numbers(texts: Iterable[str]) -> bool:
    """Whether labels only number their classes, from 0 or 1. Years and status codes mean something."""
    numbers = [text.removesuffix(".0").removeprefix("-") for text in texts]
    return all(map(str.isdecimal, numbers)) and not {"0", "1"}.isdisjoint(numbers)


def name_the_numbers(column: str | None, id: object, numbers: Iterable[str], names: Sequence[str]) -> str:
    pairs = zip(sorted(numbers, key=lambda number: (len(number), number))[:2], names, strict=False)
    example = ", ".join(f"{number}: {name}" for number, name in pairs)
    return (
        f"Column {column!r} holds class numbers, which mean nothing to the model. "
        f"Say which option each is in the workbench file, as in: aliases: {{{id}: {{{example}}}}}"
    )


@dataclass(frozen=True, eq=False)
class Labels:
    """Each array has a place for every row. They never change, so any thread may read them."""

    sheet: Sheet
    question: Question
    distinct: tuple[Label, ...]
    """Each different label that occurs."""
    written: Ints
    """The row's label, as an index into `distinct`."""
    has_state: Flags
    group: Ints
    """A hash of the state's cells. Rows with the same one are duplicates, whatever their case or spacing."""
    is_complete: bool = True
    """False if only the first rows have been read. The others then look unlabelled."""

    @classmethod
    def read(
        cls,
        sheet: Sheet,
        question: Question,
        *,
        first: int | None = None,
        pause: Callable[[], None] | None = None,
    ) -> Self:
        return cls.read_each(sheet, [question], first=first, pause=pause)[0]

    @classmethod
    def read_each(
        cls,
        sheet: Sheet,
        questions: Sequence[Question],
        *,
        first: int | None = None,
        pause: Callable[[], None] | None = None,
    ) -> list[Self]:
        """The labels of each question, in one pass over the rows."""
        count = len(sheet)
        empty = np.full(count, NONE, np.int32), np.ones(count, bool), np.zeros(count, np.uint64)
        is_complete = first is None or count <= first
        blanks = [cls(sheet, question, (), *empty, is_complete=is_complete) for question in questions]
        return cls._with_rows_read(blanks, enumerate(islice(sheet.rows, first)), pause) if blanks else []

    def read_again(self, sheet: Sheet, rows: Sequence[int]) -> Self:
        """`sheet` has new saved labels for these rows. Rows with the same state share them."""
        changed = np.flatnonzero(np.isin(self.group, self.group[rows])).tolist()
        return self._with_rows_read(
            [replace(self, sheet=sheet)], ((row, sheet.rows[row]) for row in changed)
        )[0]

    def for_question(self, question: Question) -> Self:
        """The same labels, as another wording of the question reads them."""
        is_same = question == self.question and question.aliases == self.question.aliases
        return self if is_same else replace(self, question=question)

    def label(self, row: int) -> Label | None:
        return None if self.written[row] == NONE else self.distinct[self.written[row]]

    @cached_property
    def option(self) -> Ints:
        """`NONE` where the row has no label, no state, or a label that is not an option."""
        found = [
            None if self.problem and each.origin == "data" else each.option_of(self.question)
            for each in self.distinct
        ]
        options = np.array([*(NONE if each is None else each for each in found), NONE], np.int16)
        return np.where(self.has_state, options[self.written], np.int16(NONE))

    @cached_property
    def is_labelled(self) -> Flags:
        return np.asarray(self.option != NONE)

    @cached_property
    def has_label(self) -> Flags:
        """Whether the row has a label at all, even one that cannot be used."""
        return np.asarray(self.written != NONE)

    @cached_property
    def is_unlabelled(self) -> Flags:
        return self.has_state & ~self.has_label

    @cached_property
    def is_bad(self) -> Flags:
        """Every row is labelled, unlabelled or bad."""
        return ~self.is_labelled & ~self.is_unlabelled

    @cached_property
    def is_first(self) -> Flags:
        """The rows with a label, less the duplicates of earlier ones. A duplicate is no new evidence."""
        rows, first = np.flatnonzero(self.has_label), np.zeros(len(self.written), bool)
        first[rows[np.unique(self.group[rows], return_index=True)[1]]] = True
        return first

    @cached_property
    def is_chosen(self) -> Flags:
        """The labelled rows that are not a fair sample, as the queue or a person chose them.

        Once every row has a label, it no longer matters in what order they got it.
        """
        has_unlabelled = self.sheet.omits_unlabelled or self.is_unlabelled.any()
        return self.came_from("queue", "picked") & has_unlabelled

    def came_from(self, *origins: Origin) -> Flags:
        return np.array([*(label.origin in origins for label in self.distinct), False])[self.written]

    def bad_row(self, row: int) -> BadRow:
        """Why a row is bad."""
        record, label = self.sheet.rows[row], self.label(row)
        if isinstance(state := self.sheet.state(record), BadRow):
            return state
        reason = not_an_option(label, self.question) if label and not self.problem else "its label is unclear"
        return self.sheet.bad(record, reason)

    @cached_property
    def problem(self) -> InputError | None:
        """Class numbers need names. Levels that count from another number would fit, and be one off."""
        question, column = self.question, self.sheet.label_columns.get(str(self.question.id))
        if self.sheet.asks_own_questions:
            return None
        in_data = (label for label in self.distinct if label.origin == "data")
        fits = {label.text.removesuffix(".0"): label.option_of(question) is not None for label in in_data}
        if isinstance(question, ChoiceQuestion) and are_class_numbers(fits) and not any(fits.values()):
            return InputError(name_the_numbers(column, question.id, fits, question.names))
        if not isinstance(question, ScoreQuestion):
            return None
        top, names = str(len(question.options)), question.names
        if question.is_numbered and fits.get("0") is False and top not in fits:
            return InputError(
                f"Column {column!r} seems to count from 0, but the levels of {question.id} are "
                f"{names[0]} to {names[-1]}. Write each label as its level."
            )
        if not question.is_numbered and fits.get(top) is False and "0" not in fits:
            example = f"aliases: {{{question.id}: {{1: {names[0]}, …}}}}"
            return CountsFromOne(
                f"Column {column!r} seems to count from 1 to {top}, but the levels of {question.id} count "
                f"from 0. If 1 is {names[0]!r}, say so in the workbench file: {example}"
            )
        return None

    @classmethod
    def _with_rows_read(
        cls, every: Sequence[Self], rows: Iterable[tuple[int, Row]], pause: Callable[[], None] | None = None
    ) -> list[Self]:
        """The labels are all on one sheet, and so share what is known of its states."""
        sheet, has_state, group = every[0].sheet, every[0].has_state.copy(), every[0].group.copy()
        questions = [each.question for each in every]
        known = [{label: at for at, label in enumerate(each.distinct)} for each in every]
        written = [each.written.copy() for each in every]
        for count, (at, row) in enumerate(rows):
            if pause and count % _ROWS_BETWEEN_PAUSES == 0:
                pause()
            for which, label in enumerate(labels_of(sheet, row, questions)):
                written[which][at] = known[which].setdefault(label, len(known[which])) if label else NONE
            has_state[at] = not isinstance(sheet.state(row), BadRow)
            group[at] = _group(row, sheet.shape.columns)
        return [
            replace(each, distinct=tuple(distinct), written=indices, has_state=has_state, group=group)
            for each, distinct, indices in zip(every, known, written, strict=True)
        ]


def _group(row: Row, columns: Sequence[str]) -> int:
    words = "\n".join([" ".join(row.text(column).casefold().split()) for column in columns])
    digest = hashlib.sha256(words.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:7] + digest[-1:])
