"""The open table's labels: reading them for the focused question, and saving the ones that people give."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from laya_runtime.kinds import Question
from laya_tui.data.labels import Labels
from laya_tui.data.labels_file import LabelsFile, Origin, Saved
from laya_tui.data.sheet import Sheet

_ROWS_READ_AT_ONCE = 2000


class Labelling:
    """Only the screen's thread uses it. Each change gives new `Labels`, which any thread may read."""

    def __init__(self, sheet: Sheet) -> None:
        self._file = LabelsFile(sheet.dataset.path, sheet.dataset.columns)
        self._sheet = sheet
        self._labels: Labels | None = None

    @property
    def sheet(self) -> Sheet:
        if self._sheet.saved is not self._file.saved:
            self._sheet = replace(self._sheet, saved=self._file.saved)
        return self._sheet

    @sheet.setter
    def sheet(self, sheet: Sheet) -> None:
        self._sheet = sheet

    def labels(self, question: Question, *, whole: bool = False) -> Labels:
        """Of a large sheet only the first rows are read, unless `whole`. See `offer` for the rest."""
        if self._labels and self._holds(self._labels, question) and (self._labels.is_complete or not whole):
            self._labels = self._labels.for_question(question)
        else:
            self._labels = Labels.read(self.sheet, question, first=None if whole else _ROWS_READ_AT_ONCE)
        return self._labels

    def offer(self, labels: Labels) -> None:
        """Take labels that were read on another thread, unless they are out of date by now."""
        if self._labels and self._holds(labels, self._labels.question):
            self._labels = labels

    def texts_in_use(self, question: Question) -> list[str]:
        """The different labels that the rows have for a question, as they are written."""
        labels = self._labels
        if not (labels and labels.is_complete and self._holds(labels, question)):
            labels = Labels.read(self.sheet, question)
        return [label.text for label in labels.distinct]

    def save(self, question: Question, given: Sequence[tuple[int, int | None, Origin]]) -> None:
        """Each is a row, its option and how it came to be labelled. One undo takes them all back."""
        self._file.refresh()
        labels, sheet = self.labels(question, whole=True), self.sheet
        saved = [(sheet.rows[row], Saved.of(question, option, origin)) for row, option, origin in given]
        self._file.save(sheet.shape.columns, str(question.id), saved)
        self._labels = labels.read_again(self.sheet, [row for row, _, _ in given])

    def undo(self) -> int | None:
        """Take back the latest `save`, and return its last row."""
        self._file.refresh()
        labels = self._labels if self._labels and self._holds(self._labels, self._labels.question) else None
        rows = [self.sheet.rows.on_line(row.line) for row in self._file.undo()]
        if labels and labels.is_complete and rows:
            self._labels = labels.read_again(self.sheet, rows)
        return rows[-1] if rows else None

    def take_in_changes(self) -> bool:
        """Another instance or git may have changed the labels file. This says whether it has."""
        return self._file.refresh()

    def name_levels(self, scales: Iterable[Question]) -> None:
        """Migrate the labels that an earlier release saved as places on these scales."""
        for question in scales:
            self._file.name_levels(question)

    def _holds(self, labels: Labels, question: Question) -> bool:
        """Whether reading the rows again, for this question, would find the same labels written there."""

        def basis(sheet: Sheet, asked: Question) -> object:
            column = sheet.label_columns.get(str(asked.id)), str(asked.id) in sheet.tagged_ids
            return sheet.saved, sheet.shape, column, asked.id, asked.type

        return basis(labels.sheet, labels.question) == basis(self.sheet, question)
