"""A data set, read for a document: each row's state, and its labels from the data and the labels file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from laya_runtime.kinds import Question
from laya_runtime.questions import MAX_OPTIONS, State
from laya_runtime.specification.data import Source
from laya_tui.data.columns import Shape, TextShape, choose_label_columns, choose_shape, state_fields
from laya_tui.data.json_rows import as_object
from laya_tui.data.labels_file import ORIGINS, LabelsFile, Origin, Saved
from laya_tui.data.read import open_dataset
from laya_tui.data.rows import BadRow, Dataset, Row, cell_text, fold
from laya_tui.document.document import Document

_KEYS_OF_AN_ANSWER = {"label", "probabilities", "noul"}


@dataclass(frozen=True, slots=True)
class Label:
    text: str
    """As it is written."""
    option: int | None
    """None if it is not one of the question's options."""
    origin: Origin


@dataclass(frozen=True)
class Table:
    source: Source
    dataset: Dataset
    shape: Shape
    label_columns: Mapping[str, str]
    """By question id."""
    saved: LabelsFile
    _matched: dict[str | int, tuple[Question, Callable[[str], Label | None]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @property
    def rows(self) -> list[Row]:
        """All of them, bad ones too. The first use reads them into memory."""
        return self.dataset.rows

    @cached_property
    def questions_column(self) -> str | None:
        """Where each row has its own questions, as in the official package's evals."""
        column = next((each for each in self.dataset.columns if fold(each) == "questions"), None)
        return column if column and any(as_object(row.get(column)) for row in self.dataset.sample) else None

    @property
    def description(self) -> str:
        """Every guess that was made, in one line."""
        places = [repr(column) for column in dict.fromkeys(self.label_columns.values())]
        if self.saved.ids:
            places.append(self.saved.path.name)
        labels = f", labels in {', '.join(places)}" if places else ""
        return f"{self.dataset.path.name} ({self.dataset.description}): {self.shape.description}{labels}"

    def state(self, row: Row, plain: bool = False) -> State | BadRow:
        if row.problem:
            return self.bad(row, row.problem)
        if state := self.shape.state(row, plain):
            return state
        verb = "is" if len(self.shape.columns) == 1 else "are"
        return self.bad(row, f"{', '.join(map(repr, self.shape.columns))} {verb} empty")

    def bad(self, row: Row, reason: str) -> BadRow:
        return BadRow(row.line, reason, self.dataset.unit)

    def label(self, row: Row, question: Question) -> Label | None:
        """One in the labels file corrects one in the data."""
        id = str(question.id)
        if (saved := self.saved.of(row).get(id)) and saved.label is not None:
            return Label(saved.label, question.index_of(saved.label), saved.origin)
        if id not in self.label_columns:
            return None
        label = self._label_in(row.get(self.label_columns[id]), question)
        if label and origin_column(id) in row.names and row.get(origin_column(id)) in ORIGINS:
            return replace(label, origin=row.get(origin_column(id)))
        return label

    def _label_in(self, cell: Any, question: Question) -> Label | None:
        """A column repeats a few labels, so each is matched to its option only once."""
        from_zero = self.questions_column is not None
        if from_zero or not isinstance(cell, str):
            return label_in(cell, question, from_zero)
        if question.id not in self._matched or self._matched[question.id][0] is not question:
            self._matched[question.id] = (
                question,
                lru_cache(MAX_OPTIONS)(partial(label_in, question=question)),
            )
        return self._matched[question.id][1](cell)

    def set_labels(self, question: Question, labels: Iterable[tuple[Row, int | None, Origin]]) -> None:
        """Save them at once, in one write that one undo takes back. None takes a saved label away."""
        saved = [
            (row, Saved(None if option is None else question.answer_label(option), origin))
            for row, option, origin in labels
        ]
        self.saved.save(self.shape.columns, str(question.id), saved)

    def remapped(self, source: Source, document: Document, questions: Sequence[Question]) -> "Table":
        """The same rows under other columns or questions, without reading the file again."""
        return table_of(self.dataset, source, document, questions, self.saved)

    def remembered(self, folder: Path) -> Source:
        """The `data` of a workbench file in `folder`, with the state's columns spelled out."""
        source = self.source.relative_to(folder)
        if isinstance(self.shape, TextShape):
            return replace(source, text_column=self.shape.column, state_columns=())
        return replace(source, text_column=None, state_columns=self.shape.entries)


def open_table(source: Source, document: Document, questions: Sequence[Question] | None = None) -> Table:
    """Only the first rows are read so far. A guess that is not plain raises `Unclear`.

    Label columns are found for `questions`, which are the document's valid ones unless given.
    """
    remembered = document.data.named_columns if document.data else []
    dataset = open_dataset(source, [*document.ids, *state_fields(document), *remembered])
    return table_of(dataset, source, document, document.questions if questions is None else questions)


def table_of(
    dataset: Dataset,
    source: Source,
    document: Document,
    questions: Sequence[Question],
    saved: LabelsFile | None = None,
) -> Table:
    shape = choose_shape(dataset, source, document)
    labels = choose_label_columns(dataset, source, shape.columns, questions) if questions else {}
    return Table(source, dataset, shape, labels, saved or LabelsFile(dataset.path, dataset.columns))


def origin_column(id: str) -> str:
    """An export says in it how each row came to be labelled."""
    return f"{id}.from"


def label_in(cell: Any, question: Question, from_zero: bool = False) -> Label | None:
    """A cell holds a label, an answer as an object, or an object of those by question id."""
    value = as_object(cell) or cell
    if isinstance(value, dict):
        by_id = {fold(key): each for key, each in value.items()}
        if fold(str(question.id)) in by_id or not value.keys() & _KEYS_OF_AN_ANSWER:
            value = by_id.get(fold(str(question.id)))
    if isinstance(value, dict):
        value, from_zero = _label_of_answer(value), from_zero or "label" not in value
    if isinstance(value, list) and len(value) <= 1:
        value = next(iter(value), None)
    text = cell_text(value)
    return Label(text, question.index_of(text, from_zero=from_zero), "data") if text else None


def _label_of_answer(answer: dict[str, Any]) -> Any:
    if answer.get("label") is not None:
        return answer["label"]
    if isinstance(answer.get("noul"), float):
        return answer["noul"] >= 0.5
    if isinstance(shares := answer.get("probabilities"), dict):
        numbers = {label: share for label, share in shares.items() if isinstance(share, int | float)}
        return max(numbers, key=numbers.__getitem__, default=answer)
    return None if "label" in answer else answer
