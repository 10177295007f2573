"""A sheet is a data set as a workbench file reads it: its rows, their states, and where their labels are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import State
from laya_runtime.specification.data import Source
from laya_runtime.specification.settings import Case, read_state
from laya_tui.data.columns import Shape, TextShape, choose_shape, state_fields
from laya_tui.data.json_rows import as_object
from laya_tui.data.label_columns import choose_label_columns, labels_listed
from laya_tui.data.labels_file import LabelsFile, SavedLabels
from laya_tui.data.pages import Pages
from laya_tui.data.read import open_dataset
from laya_tui.data.rows import BadRow, Dataset, Row, fold, is_within
from laya_tui.data.tags import tag_name
from laya_tui.document.document import Document

CASE = "case"
"""The unit of a sheet of pinned cases."""


@dataclass(frozen=True, eq=False)
class Sheet:
    source: Source
    dataset: Dataset
    shape: Shape
    label_columns: dict[str, str]
    """The column of each question that has one, by its id."""
    rows: Pages
    """Bad rows are among them."""
    saved: SavedLabels = field(default_factory=SavedLabels)
    asks_own_questions: bool = False
    """Whether each row is asked the questions in its `questions_column`, in place of a file's."""
    omits_unlabelled: bool = False
    """Whether the file may have unlabelled rows that are not among `rows`."""
    tagged_ids: frozenset[str] = frozenset()
    """The questions whose column says which labels apply to a row. Such a noul is one of those labels."""

    def __post_init__(self) -> None:
        for column in set(self.label_columns.values()):
            is_nested = column not in self.dataset.columns
            if any(column == each or (is_nested and is_within(column, each)) for each in self.shape.columns):
                raise InputError(
                    f"Column {column!r} holds the labels, so the state would give away the answer."
                )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def unit(self) -> str:
        """What a row's number counts: lines, rows or cases."""
        return self.dataset.unit

    @property
    def noun(self) -> str:
        return CASE if self.unit == CASE else "row"

    @cached_property
    def questions_column(self) -> str | None:
        """The column in which each row has its own questions, as in the official package's evals."""
        column = next((each for each in self.dataset.columns if fold(each) == "questions"), None)
        return column if column and any(as_object(row.get(column)) for row in self.dataset.sample) else None

    @property
    def labels_without_nouls(self) -> list[str]:
        """Those that the nouls' lists name, and that no question asks about."""
        ids, unasked = set(map(tag_name, self.label_columns)), list[str]()
        for column in sorted({self.label_columns[id] for id in self.tagged_ids}):
            labels = labels_listed(self.dataset, column, self.tagged_ids)
            if ids & labels.keys():  # if not, they are a choice's options
                unasked += [label for name, label in labels.items() if name not in ids]
        return unasked

    def own_model(self, row: Row) -> str | None:
        """Only a row with its own questions names its model. Any other `model` is about something else."""
        return (self.questions_column and row.text("model")) or None

    @property
    def description(self) -> str:
        """Every guess that was made, in one line."""
        places = [repr(column) for column in dict.fromkeys(self.label_columns.values())]
        if self.saved.ids:
            places.append(self.saved.name)
        labels = f", labels in {', '.join(places)}" if places else ""
        own = ", and each row's own questions" if self.asks_own_questions else ""
        return f"{self.dataset.path.name} ({self.dataset.description}): {self.shape.description}{labels}{own}"

    def state(self, row: Row) -> State | BadRow:
        if row.problem:
            return self.bad(row, row.problem)
        if self.unit == CASE:  # its state stands exactly as it was pinned, even if that is empty
            return read_state(row.get("state"))
        if self.dataset.keeps_line_ends:
            row = row.with_line_feeds()
        if state := self.shape.state(row):
            return state
        verb = "is" if len(self.shape.columns) == 1 else "are"
        return self.bad(row, f"{', '.join(map(repr, self.shape.columns))} {verb} empty")

    def bad(self, row: Row, reason: str) -> BadRow:
        return BadRow(row.line, reason, self.unit)

    def only(self, rows: Iterable[Row]) -> Self:
        """A sheet with just these of the rows, which are in the file's order."""
        listed = list(rows)
        return replace(self, rows=Pages(lambda: listed, self.dataset.path))

    def remapped(self, source: Source, document: Document, questions: Sequence[Question]) -> Self:
        """The same rows under other columns or questions, without reading the file again."""
        shape, labels, tagged = _columns(self.dataset, source, document, questions)
        if (source, shape, labels, tagged) == (self.source, self.shape, self.label_columns, self.tagged_ids):
            return self
        return replace(self, source=source, shape=shape, label_columns=labels, tagged_ids=tagged)

    def remembered(self, folder: Path) -> Source:
        """The `data` of a workbench file in `folder`, with the state's columns spelled out."""
        source = self.source.relative_to(folder)
        if isinstance(self.shape, TextShape):
            return replace(source, text_column=self.shape.column, state_columns=())
        return replace(source, text_column=None, state_columns=self.shape.entries)


def open_sheet(source: Source, document: Document, questions: Sequence[Question] | None = None) -> Sheet:
    """Only the first rows are read so far. A guess that is not plain raises `Unclear`.

    Label columns are found for `questions`, which are the document's valid ones unless given.
    """
    remembered = document.data.named_columns if document.data else []
    dataset = open_dataset(source, [*document.ids, *state_fields(document), *remembered])
    shape, labels, tagged = _columns(
        dataset, source, document, document.questions if questions is None else questions
    )
    saved = LabelsFile(dataset.path, dataset.columns).saved
    return Sheet(source, dataset, shape, labels, Pages(dataset.read, dataset.path), saved, tagged_ids=tagged)


def sheet_of_cases(cases: Sequence[Case], document: Document) -> Sheet:
    """The cases as rows, numbered from 1, with their expected answers as the document reads them."""
    questions = {str(question.id): question for question in document.questions}

    def label(id: str, expected: str) -> str:
        index = document.expected_option(questions[id], expected) if id in questions else None
        return expected if index is None else questions[id].stored_label(index)

    names, path = ("state", "expect"), Path("cases")
    rows = [
        Row(number, names, (case.state, {id: label(id, expected) for id, expected in case.expect.items()}))
        for number, case in enumerate(cases, 1)
    ]
    dataset = Dataset(path, names, "pinned cases", lambda: iter(rows), CASE)
    label_columns = dict.fromkeys(questions, "expect")
    return Sheet(Source(path), dataset, TextShape("state"), label_columns, Pages(dataset.read, path))


def _columns(
    dataset: Dataset, source: Source, document: Document, questions: Sequence[Question]
) -> tuple[Shape, dict[str, str], frozenset[str]]:
    shape = choose_shape(dataset, source, document)
    if not questions:
        return shape, {}, frozenset()
    return shape, *choose_label_columns(dataset, source, shape.columns, questions)
