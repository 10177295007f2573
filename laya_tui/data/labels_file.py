"""The labels that people give in the app, kept beside the data, which is never written.

The file is a log in JSON Lines: each label is one appended line, and the last word on a row stands. So a
crash can tear only the line being written, two instances never overwrite each other, and git shows only
added lines. A row is known by a hash of its state's cells, which holds wherever the row moves to.
"""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from laya_runtime.errors import InputError
from laya_tui.data.rows import Row, fold

VERSION = 1
Origin = Literal["audit", "queue", "picked", "data"]
"""How a row came to be labelled: drawn at random, for being unsure, chosen by a person, or in the data."""
ORIGINS: tuple[Origin, ...] = get_args(Origin)

_CONFLICT_MARKS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")


class RowKey(NamedTuple):
    columns: tuple[str, ...]
    """Those that the state was built from, folded and sorted."""
    digest: str


@dataclass(frozen=True)
class Saved:
    label: str | None
    """None takes a label away."""
    origin: Origin
    number: int = 0
    """Of its line, so that the later of two can be told."""


@dataclass(frozen=True)
class Change:
    """A label given by this instance, with what an undo puts back."""

    row: Row
    id: str
    key: RowKey
    before: Saved | None


def labels_path(data: Path) -> Path:
    return data.with_name(f"{data.name}.labels.jsonl")


class LabelsFile:
    def __init__(self, data: Path, columns: Sequence[str]) -> None:
        """Read the labels of the data set at `data`, which has these columns. Nothing is written yet."""
        self.path = labels_path(data)
        self.damaged_lines: list[int] = []
        self._spellings = {fold(column): column for column in reversed(columns)}
        self._saved: dict[RowKey, dict[str, Saved]] = {}
        self._column_sets: set[tuple[str, ...]] = set()
        self._content = b""
        self._steps: list[list[Change]] = []
        self.refresh()

    @property
    def ids(self) -> list[str]:
        """Of the questions that have a label."""
        return list({id: None for by_id in self._saved.values() for id in _given(by_id)})

    @property
    def state_columns(self) -> set[str]:
        """The columns that the labels know their rows by."""
        return {self._spellings[name] for names in self._column_sets for name in names}

    def of(self, row: Row) -> dict[str, Saved]:
        """A row's labels by question id, whichever columns made its state when they were given."""
        if not self._saved:
            return {}
        found = [pair for key in self._keys(row) for pair in self._saved.get(key, {}).items()]
        return _given(dict(sorted(found, key=lambda pair: pair[1].number))) if found else {}

    def count_unmatched(self, rows: Iterable[Row]) -> int:
        """The labels whose row has been edited or removed. They stay in the file."""
        unmatched = dict(self._saved)
        for row in rows if unmatched else ():
            for key in self._keys(row):
                unmatched.pop(key, None)
        return sum(len(_given(by_id)) for by_id in unmatched.values())

    def save(self, columns: Sequence[str], id: str, labels: Iterable[tuple[Row, Saved]]) -> None:
        """They are on the disk when this returns, and are undone together. `columns` are the state's."""
        self.refresh()
        names = tuple(sorted(set(map(fold, columns))))
        given = [(Change(row, id, self._key(row, names), self.of(row).get(id)), new) for row, new in labels]
        if given:
            self._append(given)
            self._steps.append([change for change, _ in given])

    def undo(self) -> Change | None:
        """Take back this instance's latest `save`, if there is one, and return its first change."""
        if not self._steps:
            return None
        self._append([(change, change.before or Saved(None, "picked")) for change in self._steps[-1]])
        return self._steps.pop()[0]

    def refresh(self) -> bool:
        """Take in what another instance, an editor or git has changed, and say whether anything had."""
        try:
            content = self.path.read_bytes() if os.path.lexists(self.path) else b""
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None
        if content == self._content:
            return False
        if not (self._content.endswith(b"\n") and content.startswith(self._content)):
            self._saved, self._column_sets, self.damaged_lines, self._content = {}, set(), [], b""
        first = self._content.count(b"\n") + 1
        for number, line in enumerate(content[len(self._content) :].split(b"\n"), first):
            if line.strip() and not line.startswith(_CONFLICT_MARKS):  # both sides of a merge are kept
                self._take(number, line)
        self._content = content
        return True

    def _keys(self, row: Row) -> list[RowKey]:
        return [self._key(row, names) for names in self._column_sets]

    def _key(self, row: Row, names: tuple[str, ...]) -> RowKey:
        """Spacing and the encoding of accents may change when a file is saved again, so they do not count."""
        text = "\n".join([" ".join(row.text(self._spellings[name]).split()) for name in names])
        data = unicodedata.normalize("NFC", text).encode(errors="surrogatepass")
        return RowKey(names, hashlib.sha256(data).hexdigest()[:20])

    def _take(self, number: int, line: bytes) -> None:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict) and type(record.get("version")) is int and record["version"] > VERSION:
            raise InputError(
                f"{self.path} has labels of version {record['version']}, and this laya-tui reads "
                f"version {VERSION}. Upgrade it."
            )
        if not _is_label(record):
            self.damaged_lines.append(number)
            return
        key = RowKey(tuple(record["columns"]), record["row"])
        if all(name in self._spellings for name in key.columns):
            self._column_sets.add(key.columns)
        self._saved.setdefault(key, {})[record["question"]] = Saved(record["label"], record["from"], number)

    def _append(self, labels: Iterable[tuple[Change, Saved]]) -> None:
        lines = "".join(_line(change.key, change.id, saved) for change, saved in labels)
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
    record = {"version": VERSION, "row": key.digest, "columns": key.columns, "question": id}
    return json.dumps(record | {"label": saved.label, "from": saved.origin}, ensure_ascii=False) + "\n"


def _given(by_id: dict[str, Saved]) -> dict[str, Saved]:
    return {id: saved for id, saved in by_id.items() if saved.label is not None}


def _is_label(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and record.get("version") == VERSION
        and isinstance(record.get("columns"), list)
        and all(
            isinstance(each, str) for each in (record.get("row"), record.get("question"), *record["columns"])
        )
        and "label" in record
        and isinstance(record["label"], str | None)
        and record.get("from") in ORIGINS
    )
