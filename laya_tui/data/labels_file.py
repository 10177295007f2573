"""The labels that people give in the app, kept beside the data, which is never written.

The file is a log in JSON Lines: each label is one appended line, and the last line about a row stands. So a
crash can tear only the line being written, two instances never overwrite each other, and git shows only
added lines. A row is known by a hash of its state's cells, which holds wherever the row moves to.
"""

import hashlib
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question, ScoreQuestion
from laya_tui.data.rows import Row, fold, is_within

NEWEST_VERSION = 2
Origin = Literal["audit", "queue", "picked", "data"]
"""How a row came to be labelled: drawn at random, for being unsure, chosen by a person, or in the data."""
ORIGINS: tuple[Origin, ...] = get_args(Origin)

_CONFLICT_MARKS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")
_SHOWN_LINES = 20


class RowKey(NamedTuple):
    columns: tuple[str, ...]
    """The columns that the state was built from, folded and sorted."""
    digest: str


@dataclass(frozen=True)
class Saved:
    label: str | None
    """None takes a label away."""
    origin: Origin
    version: int = 1
    """Version 1 gives a score's level by its place on the scale, and version 2 by its text."""
    line: int = 0
    """Its line in the file, which tells the later of two labels."""

    @classmethod
    def of(cls, question: Question, option: int | None, origin: Origin) -> "Saved":
        if option is None:
            return cls(None, origin)
        return cls(question.stored_label(option), origin, 2 if isinstance(question, ScoreQuestion) else 1)

    def is_place_on(self, question: Question) -> bool:
        is_worded_scale = isinstance(question, ScoreQuestion) and not question.is_numbered
        return is_worded_scale and self.version == 1 and (self.label or "").isdecimal()


@dataclass(frozen=True, eq=False)
class SavedLabels:
    """What the file held at one moment. It never changes, so any thread may read it."""

    name: str = ""
    """The file's name."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The data set's columns, by their folded names."""
    by_row: Mapping[RowKey, Mapping[str, Saved]] = field(default_factory=dict)
    """Each row's labels by question id, including those that were taken away."""
    damaged_lines: tuple[int, ...] = ()

    @cached_property
    def ids(self) -> list[str]:
        """The ids of the questions that have a label."""
        return list({id: None for by_id in self.by_row.values() for id in _given(by_id)})

    @property
    def state_columns(self) -> set[str]:
        """The columns that the labels know their rows by."""
        return {self.columns.get(name, name) for names in self._column_sets for name in names}

    def of(self, row: Row) -> dict[str, Saved]:
        """A row's labels by question id, whichever columns made its state when they were given."""
        if not self.by_row:
            return {}
        found = [pair for key in self._keys(row) for pair in self.by_row.get(key, {}).items()]
        return _given(dict(sorted(found, key=lambda pair: pair[1].line))) if found else {}

    def key(self, row: Row, columns: tuple[str, ...]) -> RowKey:
        """Spacing and the encoding of accents may change when a file is saved again, so they do not count."""
        text = "\n".join([" ".join(row.text(self.columns.get(name, name)).split()) for name in columns])
        data = unicodedata.normalize("NFC", text).encode(errors="surrogatepass")
        return RowKey(columns, hashlib.sha256(data).hexdigest()[:20])

    def places_on(self, question: Question) -> dict[RowKey, Saved]:
        """The labels that give a level by its place, and so would not follow a change of the scale."""
        found = ((key, by_id.get(str(question.id))) for key, by_id in self.by_row.items())
        return {key: saved for key, saved in found if saved and saved.is_place_on(question)}

    def losses(self, rows: Iterable[Row]) -> list[str]:
        """A sentence for each reason why some of the file is of no use. All of it stays in the file."""
        unmatched = dict(self.by_row)
        for row in rows if unmatched else ():
            for key in self._keys(row):
                unmatched.pop(key, None)
        lost: Counter[str] = Counter()
        for key, by_id in unmatched.items():
            missing = " and ".join(repr(name) for name in key.columns if not self._has(name))
            reason = f"they go by the column {missing}, which the data no longer has. Rename it back"
            lost[reason if missing else "those rows were since edited or removed"] += len(_given(by_id))
        said = [
            f"{count:,} of the labels in {self.name} lost their rows: {why}."
            for why, count in (+lost).items()
        ]
        if self.damaged_lines:
            lines = ", ".join(map(str, self.damaged_lines[:_SHOWN_LINES]))
            said.append(f"{self.name} has lines that are not labels, which were skipped: {lines}.")
        return said

    @cached_property
    def _column_sets(self) -> list[tuple[str, ...]]:
        every = {key.columns for key in self.by_row}
        return [names for names in every if all(map(self._has, names))]

    def _has(self, name: str) -> bool:
        return name in self.columns or any(is_within(name, column) for column in self.columns)

    def _keys(self, row: Row) -> list[RowKey]:
        return [self.key(row, names) for names in self._column_sets]


class _Change(NamedTuple):
    """A label that this instance gave, with what an undo puts back."""

    row: Row
    id: str
    key: RowKey
    before: Saved


def labels_path(data: Path) -> Path:
    named = data if data.name not in ("", "..") else data.resolve()  # a folder of mail may be given as `.`
    return named.parent / f"{named.name}.labels.jsonl"


class LabelsFile:
    """Each change gives `saved` a new value. Only one thread may use the file."""

    def __init__(self, data: Path, columns: Sequence[str]) -> None:
        """Read the labels of the data set at `data`, which has these columns. Nothing is written yet."""
        self.path = labels_path(data)
        self.saved = SavedLabels(self.path.name, {fold(column): column for column in reversed(columns)})
        self._content = b""
        self._steps: list[list[_Change]] = []
        self.refresh()

    def save(self, columns: Sequence[str], id: str, labels: Iterable[tuple[Row, Saved]]) -> None:
        """They are on the disk when this returns, and are undone together. `columns` are the state's."""
        self.refresh()
        names, saved = tuple(sorted(set(map(fold, columns)))), self.saved
        given = [
            (_Change(row, id, saved.key(row, names), saved.of(row).get(id, Saved(None, "picked"))), new)
            for row, new in labels
        ]
        if given:
            self._append([(change.key, id, new) for change, new in given])
            self._steps.append([change for change, _ in given])

    def undo(self) -> list[Row]:
        """Take back this instance's latest `save`, if there is one, and return its rows."""
        if not self._steps:
            return []
        self._append([(change.key, change.id, change.before) for change in self._steps[-1]])
        return [change.row for change in self._steps.pop()]

    def name_levels(self, question: Question) -> None:
        """Save again by its text each level that version 1 gave by its place on this question's scale."""
        places = sorted(self.saved.places_on(question).items(), key=lambda pair: pair[1].line)
        named = [
            (key, str(question.id), Saved.of(question, int(saved.label or 0), saved.origin))
            for key, saved in places
            if int(saved.label or 0) < len(question.options)
        ]
        if named:
            self._append(named)

    def refresh(self) -> bool:
        """Take in what another instance, an editor or git has changed, and say whether anything had."""
        try:
            content = self.path.read_bytes() if os.path.lexists(self.path) else b""
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None
        if content == self._content:
            return False
        was_appended_to = self._content.endswith(b"\n") and content.startswith(self._content)
        known = self._content if was_appended_to else b""
        by_row, damaged = (dict(self.saved.by_row), list(self.saved.damaged_lines)) if known else ({}, [])
        for number, line in enumerate(content[len(known) :].split(b"\n"), known.count(b"\n") + 1):
            if not line.strip() or line.startswith(_CONFLICT_MARKS):  # both sides of a merge are kept
                continue
            if (record := self._record(line)) is None:
                damaged.append(number)
                continue
            key = RowKey(tuple(record["columns"]), record["row"])
            saved = Saved(record["label"], record["from"], record["version"], number)
            by_row[key] = {**by_row.get(key, {}), record["question"]: saved}
        self.saved, self._content = replace(self.saved, by_row=by_row, damaged_lines=tuple(damaged)), content
        return True

    def _record(self, line: bytes) -> dict[str, Any] | None:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            return None
        if not isinstance(record, dict) or type(record.get("version")) is not int:
            return None
        if record["version"] > NEWEST_VERSION:
            raise InputError(
                f"{self.path} has labels of version {record['version']}, and this laya-tui reads up to "
                f"version {NEWEST_VERSION}. Upgrade it."
            )
        return record if _is_label(record) else None

    def _append(self, labels: Iterable[tuple[RowKey, str, Saved]]) -> None:
        lines = "".join(_line(*each) for each in labels)
        self.refresh()
        if self._content and not self._content.endswith(b"\n"):  # a crash tore the last line
            lines = "\n" + lines
        try:
            with self.path.open("ab") as file:
                file.write(lines.encode(errors="backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"Cannot save the label in {self.path}: {error.strerror}.") from None
        self.refresh()


def _line(key: RowKey, id: str, saved: Saved) -> str:
    record = {"version": saved.version, "row": key.digest, "columns": key.columns, "question": id}
    return json.dumps(record | {"label": saved.label, "from": saved.origin}, ensure_ascii=False) + "\n"


def _given(by_id: Mapping[str, Saved]) -> dict[str, Saved]:
    return {id: saved for id, saved in by_id.items() if saved.label is not None}


def _is_label(record: dict[str, Any]) -> bool:
    return (
        isinstance(record.get("columns"), list)
        and all(
            isinstance(each, str) for each in (record.get("row"), record.get("question"), *record["columns"])
        )
        and "label" in record
        and isinstance(record["label"], str | None)
        and record.get("from") in ORIGINS
    )
