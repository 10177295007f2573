"""One question's labels on a sheet. The table, the commands and tuning all read them here."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question, ScoreQuestion
from laya_tui.data.arrays import NONE, Flags, Ints
from laya_tui.data.json_rows import as_object
from laya_tui.data.labels_file import ORIGINS, Origin
from laya_tui.data.rows import BadRow, Row, cell_text, fold
from laya_tui.data.sheet import Sheet

_KEYS_OF_AN_ANSWER = {"label", "probabilities", "noul"}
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
    """A label in the labels file corrects one in the data."""
    id = str(question.id)
    if (saved := sheet.saved.of(row).get(id)) and saved.label is not None:
        return Label(saved.label, saved.origin, saved.is_place_on(question))
    if id not in sheet.label_columns:
        return None
    text, is_place = _label_in(row.get(sheet.label_columns[id]), id)
    if not text:
        return None
    origin = row.get(origin_column(id)) if origin_column(id) in row.names else None
    return Label(
        text, origin if origin in ORIGINS else "data", is_place or sheet.questions_column is not None
    )


def origin_column(id: str) -> str:
    """An export says in this column how each row came to be labelled."""
    return f"{id}.from"


def not_an_option(label: Label, question: Question) -> str:
    return f"{label.text[:60]!r} is not an option of {question.id}"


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
        count = len(sheet)
        empty = np.full(count, NONE, np.int32), np.ones(count, bool), np.zeros(count, np.uint64)
        blank = cls(sheet, question, (), *empty, is_complete=first is None or count <= first)
        return blank._with_rows_read(enumerate(islice(sheet.rows, first)), pause)

    def read_again(self, sheet: Sheet, rows: Sequence[int]) -> Self:
        """`sheet` has new saved labels for these rows. Rows with the same state share them."""
        changed = np.flatnonzero(np.isin(self.group, self.group[rows])).tolist()
        return replace(self, sheet=sheet)._with_rows_read((row, sheet.rows[row]) for row in changed)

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
        """Labels that count from another number than the levels would nearly all fit, and be one off."""
        question, column = self.question, self.sheet.label_columns.get(str(self.question.id))
        if not isinstance(question, ScoreQuestion) or self.sheet.asks_own_questions:
            return None
        in_data = (label for label in self.distinct if label.origin == "data")
        fits = {label.text.removesuffix(".0"): label.option_of(question) is not None for label in in_data}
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

    def _with_rows_read(
        self, rows: Iterable[tuple[int, Row]], pause: Callable[[], None] | None = None
    ) -> Self:
        sheet, known = self.sheet, {label: at for at, label in enumerate(self.distinct)}
        written, has_state, group = self.written.copy(), self.has_state.copy(), self.group.copy()
        for count, (at, row) in enumerate(rows):
            if pause and count % _ROWS_BETWEEN_PAUSES == 0:
                pause()
            label = label_of(sheet, row, self.question)
            written[at] = known.setdefault(label, len(known)) if label else NONE
            has_state[at] = not isinstance(sheet.state(row), BadRow)
            group[at] = _group(row, sheet.shape.columns)
        return replace(self, distinct=tuple(known), written=written, has_state=has_state, group=group)


def _group(row: Row, columns: Sequence[str]) -> int:
    words = "\n".join([" ".join(row.text(column).casefold().split()) for column in columns])
    digest = hashlib.sha256(words.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:7] + digest[-1:])


def _label_in(cell: Any, id: str) -> tuple[str, bool]:
    """A cell holds a label, an answer as an object, or an object of those by question id.

    This gives the label's text, and whether a number in it is a place on a scale.
    """
    value, is_place = as_object(cell) or cell, False
    if isinstance(value, dict):
        by_id = {fold(key): each for key, each in value.items()}
        if fold(id) in by_id or not value.keys() & _KEYS_OF_AN_ANSWER:
            value = value.get(id, by_id.get(fold(id)))
    if isinstance(value, dict):
        value, is_place = _label_of_answer(value), "label" not in value
    if isinstance(value, list) and len(value) <= 1:
        value = next(iter(value), None)
    return cell_text(value), is_place


def _label_of_answer(answer: dict[str, Any]) -> Any:
    if answer.get("label") is not None:
        return answer["label"]
    if isinstance(answer.get("noul"), float):
        return answer["noul"] >= 0.5
    if isinstance(shares := answer.get("probabilities"), dict):
        numbers = {label: share for label, share in shares.items() if isinstance(share, int | float)}
        return max(numbers, key=numbers.__getitem__, default=answer)
    return None if "label" in answer else answer
