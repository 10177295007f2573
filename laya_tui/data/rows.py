"""A data set as columns and rows, whatever kind of file it came from."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from laya_runtime.errors import InputError

MAX_COLUMNS = 10_000
SAMPLE_ROWS = 200
_LISTED_COLUMNS = 20
BAD_COLUMN = "laya.bad"
"""An export says in this column why a row was bad, and so it stays bad."""


@lru_cache(maxsize=2 * MAX_COLUMNS)
def _fold(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", unicodedata.normalize("NFKC", name).casefold())).strip()


def fold(name: str) -> str:
    """A column name, without the differences that people do not mean: case, spaces, `_` and `-`."""
    return _fold(name[:200])


def cell_text(value: object) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class MissingColumn(InputError):
    """A flag or a workbench file names a column that the data set lacks."""


class Row(NamedTuple):
    """It is a tuple that shares its names with other rows, as a table holds a great many."""

    line: int
    """Where it starts in a text file; its number in a sheet, a JSON array or a Parquet file."""
    names: tuple[str, ...]
    values: tuple[Any, ...]
    problem: str = ""
    """Why it cannot be used. It still has whatever cells could be read."""

    @property
    def cells(self) -> dict[str, Any]:
        return dict(zip(self.names, self.values, strict=True))

    def get(self, column: str) -> Any:
        """A dotted path, such as `data.text`, reaches into a cell."""
        if column in self.names:
            return self.values[self.names.index(column)]
        return _inside(self.cells, column)

    def with_line_feeds(self) -> "Row":
        for value in self.values:
            if isinstance(value, str) and "\r" in value:
                values = (
                    each.replace("\r\n", "\n") if isinstance(each, str) else each for each in self.values
                )
                return self._replace(values=tuple(values))
        return self

    def with_cells(self, cells: Mapping[str, Any]) -> "Row":
        merged = {**self.cells, **cells}
        return self._replace(names=tuple(merged), values=tuple(merged.values()))

    def text(self, column: str) -> str:
        return cell_text(self.get(column))


def _inside(value: Any, path: str) -> Any:
    """What a dotted path leads to, through objects, lists and JSON text. A key may have dots of its own."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list):
        value = {str(place): each for place, each in enumerate(value)}
    if not isinstance(value, dict):
        return None
    by_name, path = {fold(key): each for key, each in reversed(value.items())}, fold(path)
    if path in by_name:
        return by_name[path]
    key = next((each for each in by_name if is_within(path, each)), None)
    return None if key is None else _inside(by_name[key], path[len(key) + 1 :])


def is_within(path: str, column: str) -> bool:
    """Whether a dotted path leads into this column."""
    return fold(path).startswith(f"{fold(column)}.")


@dataclass(frozen=True)
class BadRow:
    line: int
    reason: str
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.unit} {self.line}: {self.reason}"


@dataclass(frozen=True)
class Dataset:
    path: Path
    names: tuple[str, ...]
    """Of the columns, as the file has them. Some may be blank or repeated."""
    description: str
    """How the file was read, so that a wrong guess can be seen."""
    read: Callable[[], Iterator[Row]]
    """It streams every row that is not blank, in order."""
    unit: str = "line"
    """What `Row.line` counts."""
    header_line: int | None = None
    is_headerless: bool = False
    sheets: tuple[str, ...] = ()
    """Those of a workbook."""
    state_columns: tuple[str, ...] = ()
    """The fields of the state, where the format decides them, as mail does."""
    bookkeeping: tuple[str, ...] = ()
    """The format's own columns, which are never guessed to hold the text or the labels."""
    keeps_line_ends: bool = False
    """Whether a cell has the file's own line ends, which are no part of what was written."""

    def __post_init__(self) -> None:
        check_width(self.path, len(self.names))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return distinct(self.names)

    @cached_property
    def sample(self) -> list[Row]:
        """The sound ones among the first rows."""
        return [row for row in islice(self.read(), SAMPLE_ROWS) if not row.problem]

    def sample_texts(self, column: str) -> list[str]:
        if column in self._sample_texts:
            return self._sample_texts[column]
        return [text for row in self.sample if (text := row.text(column))]

    @cached_property
    def _sample_texts(self) -> dict[str, list[str]]:
        """They are gathered in one pass, as a table may have thousands of columns."""
        texts: dict[str, list[str]] = {column: [] for column in self.columns}
        for row in self.sample:
            for column, value in row.cells.items():
                if text := cell_text(value):
                    name = column if column in texts else self.find(column)  # JSON may respell a key
                    texts.setdefault(name or column, []).append(text)
        return texts

    def different_texts(self, column: str, rows: int) -> list[str]:
        """Those that a column has in so many of the first rows."""
        known = self._different_texts[column]
        if rows not in known:
            texts = (row.text(column) for row in islice(self.read(), rows) if not row.problem)
            known[rows] = list(filter(None, dict.fromkeys(texts)))
        return known[rows]

    @cached_property
    def _different_texts(self) -> dict[str, dict[int, list[str]]]:
        return defaultdict(dict)

    def find(self, name: str) -> str | None:
        """The column of this name, give or take letter case and spaces, or the dotted path into one."""
        if self.is_headerless and name.isdecimal():
            name = f"column {name}"
        typed = dict(zip(self.columns, self.names, strict=True))
        close = [column for column in typed if fold(name) in (fold(column), fold(typed[column]))]
        exact = [column for column in close if typed[column] == name]
        if len(close) > 1 and len(exact) != 1:
            raise InputError(f"{self.path} has {len(close)} columns called {name!r}. Rename all but one.")
        if not close and "." in name and any(row.get(name) is not None for row in self.sample):
            return name
        return next(iter(exact or close), None)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise MissingColumn(f"{self.path} has no column called {name!r}. {self.listing()}")
        return found

    def listing(self, first: Sequence[str] = ()) -> str:
        """A sentence that names the columns, with these before the others."""
        columns = list(dict.fromkeys([*first, *self.columns]))
        names = ", ".join(repr(column[:40]) for column in columns[:_LISTED_COLUMNS])
        if len(columns) > _LISTED_COLUMNS:
            names += f" and {len(columns) - _LISTED_COLUMNS:,} more"
        origin = f" (from {self.unit} {self.header_line})" if self.header_line else ""
        return f"Its columns are {names}{origin}."


def check_width(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """A blank or repeated name gets its column's number."""
    counts = Counter(names)
    return tuple(
        f"{name} (column {number})".strip() if not name or counts[name] > 1 else name
        for number, name in enumerate(names, 1)
    )
