"""A data set as columns and rows, whatever kind of file it came from."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from laya_runtime.errors import InputError

MAX_COLUMNS = 1_000
SAMPLE_ROWS = 200


@lru_cache(maxsize=1024)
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
        if column in self.names:
            return self.values[self.names.index(column)]
        return next((value for name, value in self.cells.items() if fold(name) == fold(column)), None)

    def text(self, column: str) -> str:
        return cell_text(self.get(column))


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
        return [text for row in self.sample if (text := row.text(column))]

    def find(self, name: str) -> str | None:
        """The column of this name, give or take letter case and spaces."""
        if self.is_headerless and name.isdecimal():
            name = f"column {name}"
        typed = dict(zip(self.columns, self.names, strict=True))
        close = [column for column in typed if fold(name) in (fold(column), fold(typed[column]))]
        exact = [column for column in close if typed[column] == name]
        if len(close) > 1 and len(exact) != 1:
            raise InputError(f"{self.path} has {len(close)} columns called {name!r}. Rename all but one.")
        return next(iter(exact or close), None)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise MissingColumn(f"{self.path} has no column called {name!r}. {self.listing}")
        return found

    @property
    def listing(self) -> str:
        names = ", ".join(repr(column[:40]) for column in self.columns[:20])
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
