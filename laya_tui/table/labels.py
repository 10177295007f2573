"""One question's labels, in arrays that have a place for each row."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from laya_runtime.kinds import Question
from laya_tui.data.labels_file import ORIGINS, Origin
from laya_tui.data.rows import BadRow
from laya_tui.data.table import Label, Table
from laya_tui.evaluation.metrics import Flags
from laya_tui.table.comparison import matching_options
from laya_tui.table.packed_rows import PackedRows
from laya_tui.table.run import NONE

_ROWS_A_STEP = 200
_ROWS_BEFORE_DRAWING = 1000

LOCK = threading.RLock()
"""The worker reads the labels file's contents while the screen adds to them."""


class Labels:
    """A large table's labels are read on the worker, so the arrays are whole only once `is_complete`."""

    def __init__(
        self, table: Table, records: PackedRows, question: Question, earlier: Sequence[Question]
    ) -> None:
        """A label that names an option of an `earlier` wording counts as what that was renamed to."""
        count = len(records)
        self.table, self._records, self.question, self._earlier = table, records, question, earlier
        self.option = np.full(count, NONE)
        self.is_bad = np.zeros(count, bool)
        """The row has no state, or its label is not an option."""
        self.is_renamed = np.zeros(count, bool)
        self._origins = np.zeros(count, np.int8)
        self._state_hashes = np.zeros(count, np.int64)
        self._renamed: dict[str, int | None] = {}
        self._next_unread = 0
        self.start_reading()

    @property
    def is_complete(self) -> bool:
        return self._next_unread >= len(self.option)

    @property
    def is_labelled(self) -> Flags:
        return np.asarray(self.option != NONE)

    @property
    def is_unlabelled(self) -> Flags:
        return ~self.is_labelled & ~self.is_bad

    def came_from(self, *origins: Origin) -> Flags:
        return self.is_labelled & np.isin(self._origins, [ORIGINS.index(origin) for origin in origins])

    def read(self, row: int) -> Label | None:
        record = self._records[row]
        with LOCK:
            has_state = not isinstance(self.table.state(record), BadRow)
            label = self.table.label(record, self.question) if has_state else None
            self.is_renamed[row] = False
            if label and label.option is None:
                label = replace(label, option=self._renamed_to(label.text))
                self.is_renamed[row] = label.option is not None
            self.option[row] = NONE if label is None or label.option is None else label.option
            self.is_bad[row] = not has_state or (label is not None and label.option is None)
            self._origins[row] = ORIGINS.index(label.origin) if label else 0
            self._state_hashes[row] = hash(tuple(map(record.text, self.table.shape.columns)))
        return label

    def read_on(self, count: int = _ROWS_A_STEP) -> None:
        """Read the next few rows."""
        with LOCK:
            start = self._next_unread
            for row in range(start, min(start + count, len(self.option))):
                self.read(row)
            self._next_unread = start + count

    def start_reading(self) -> None:
        """A small table is read whole, here and now. `read_on` does the rest of a large one."""
        with LOCK:
            self._next_unread = 0
            self.read_on(_ROWS_BEFORE_DRAWING)

    def hold_for(self, table: Table, question: Question) -> bool:
        """Whether reading them again for this table and question would give the same."""
        return _what_decides_labels(self.table, self.question) == _what_decides_labels(table, question)

    def save(self, labels: Sequence[tuple[int, int | None, Origin]]) -> None:
        """Each is a row, its option and how it came to be labelled. One undo takes them all back."""
        with LOCK:
            given = [(self._records[row], option, origin) for row, option, origin in labels]
            self.table.set_labels(self.question, given)
            self.read_again(row for row, _, _ in labels)

    def read_again(self, rows: Iterable[int]) -> None:
        """Rows with the same state share a label, so those are read too."""
        rows = list(rows)
        for row in rows:
            self.read(row)
        for twin in np.flatnonzero(np.isin(self._state_hashes, self._state_hashes[rows])):
            self.read(int(twin))

    def _renamed_to(self, text: str) -> int | None:
        if text not in self._renamed:
            found = (
                matching_options(old, self.question)[index]
                for old in self._earlier
                if (index := old.index_of(text)) is not None
            )
            self._renamed[text] = next(found, None)
        return self._renamed[text]


def _what_decides_labels(table: Table, question: Question) -> object:
    names = [each.description if question.type == "score" else each.label for each in question.options]
    return question.id, question.type, names, table.shape, table.label_columns.get(str(question.id))
