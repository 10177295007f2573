"""Find the header of a grid of cells, from a text file or a sheet, and turn the rest into rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from laya_runtime.errors import InputError
from laya_tui.data.names import KnownNames, are_timestamps, count_words
from laya_tui.data.rows import Row, distinct, fold
from laya_tui.data.unclear import HeaderUnclear

TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_WORDS = re.compile(r"\D+")
_NEVER_DATA = ("text", "label")
_WORDS_IN_A_NAME = 3


class Cells(NamedTuple):
    line: int
    values: list[str]
    """With any spaces round them."""
    problem: str = ""

    @property
    def texts(self) -> list[str]:
        return [value.strip() for value in self.values]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.texts))

    @property
    def width(self) -> int:
        """Up to its last cell that is not empty."""
        return max(number for number, text in enumerate(self.texts, 1) if text)


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    header_line: int | None
    """None where there is no header."""

    def remark(self, unit: str) -> str:
        """The end of a data set's description."""
        if self.header_line is None:
            return ", no header"
        return f", header on {unit} {self.header_line}" if self.header_line > 1 else ""

    def rows(self, grid: Iterable[Cells], delimiter: str | None = None) -> Iterator[Row]:
        """A row with too many cells keeps the surplus in its last one."""
        columns, width, header_line = distinct(self.names), len(self.names), self.header_line or 0
        for line, values, problem in grid:
            if line <= header_line:
                continue
            if len(values) > width and any(map(str.strip, values[width:])):
                advice = f"; quote text that holds {delimiter!r}" if delimiter else ""
                problem = problem or f"it has {len(values)} cells, not {width}{advice}"
                values = [*values[: width - 1], (delimiter or "\t").join(values[width - 1 :])]
            elif len(values) != width:
                values = (values + [""] * width)[:width]
            cells = tuple(map(str.strip, values))
            if width > 1 and cells == self.names:
                problem = "it repeats the header"
            yield Row(line, columns, cells, problem)


def find_layout(path: Path, top: Sequence[Cells], known: KnownNames, has_header: bool | None) -> Layout:
    """`top` holds the first rows. With `has_header` unsaid, a header that may be data is a question."""
    sound = [row for row in top if not row.problem]
    if not any(re.search(r"\w", value) for row in sound for value in row.values):
        raise InputError(f"{path} has no header row that names its columns, and no text.")
    if has_header is False:
        width = max(_usual(len(row.values) for row in sound), _usual(row.width for row in sound))
        width = min(width, max(row.width for row in sound))
        return Layout(tuple(f"column {number}" for number in range(1, width + 1)), None)
    header = likeliest_header(sound, known)
    if has_header is None and _may_be_data(header, sound, known):
        shown = ", ".join(repr(text[:40]) for text in header.texts[: min(header.width, 6)])
        raise HeaderUnclear(f"{path}, line {header.line} may be a header or a row of data: {shown}.")
    return Layout(tuple(header.texts[: header.width]), header.line)


def likeliest_header(rows: Sequence[Cells], known: KnownNames) -> Cells:
    """A title has fewer cells than the table below it, and names no column."""
    top = rows[:TITLE_ROWS]
    usual = _usual(row.filled for row in reversed(rows))
    first_wide = next((row for row in top if row.filled >= max(min(usual, 2), usual - 1)), top[0])
    best_named = max(top, key=lambda row: len(known.among(row.texts)))
    names = len(known.among(best_named.texts))
    if names > 1:
        return best_named
    is_in_place = best_named.line <= first_wide.line or best_named.filled == usual == 1
    # Where most rows fill one cell, as when few are labelled, a title looks like one of them.
    is_in_place |= first_wide.filled == 1 < best_named.filled == max(row.filled for row in rows)
    is_given = any(fold(text) in known.certain for text in best_named.texts)
    if names == 1 and (is_in_place or is_given) and not known.among(first_wide.texts):
        return best_named
    return first_wide


def _may_be_data(header: Cells, rows: Sequence[Cells], known: KnownNames) -> bool:
    texts, names = header.texts, known.among(header.texts)
    folded = set(map(fold, names))
    if len(names) > 1 or folded & known.certain or folded.intersection(_NEVER_DATA):
        return False
    if header.width == 1:
        follows_text = any(row.line == header.line - 1 for row in rows)
        return not names or follows_text
    below = [row.texts for row in rows if row.line > header.line and row.texts != texts]
    recurring = {
        text for row in below for text, cell in zip(texts, row, strict=False) if text and text == cell
    }
    if names:  # beside a known name, a column may be headed with a year or a survey's question
        return names <= recurring or (header.width == 2 and _is_sentence(texts[0]))
    columns = (
        [row[at] for row in below if at < len(row)] for at, text in enumerate(texts) if _WORDS.fullmatch(text)
    )
    if any(map(are_timestamps, columns)):  # a form heads its other columns with whole questions
        return False
    return bool(recurring) or any(_NUMBER.fullmatch(text) or _is_sentence(text) for text in texts)


def _is_sentence(text: str) -> bool:
    return count_words(text) > _WORDS_IN_A_NAME


def _usual(numbers: Iterable[int]) -> int:
    return Counter(numbers).most_common(1)[0][0]
