"""Split lines into cells, surviving a table's broken quotes."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from laya_tui.data.header import TITLE_ROWS, Cells
from laya_tui.data.names import KnownNames
from laya_tui.data.textfile import MAX_ROW_CHARACTERS

KINDS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_SNIFFED_CHARACTERS = 2_000  # of a line; the sniffer's time grows with the square of its input
_UNCLOSED = 'a quote is not closed, or is not written "" inside a quoted cell'

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


def find_delimiter(sample: Sequence[str], known: KnownNames) -> str | None:
    """None for a single column.

    Prose and titles mislead the sniffer, so it is first shown each line that may be the header, alone.
    """
    lines = [line[:_SNIFFED_CHARACTERS].rstrip("\r\n") for line in sample if line.strip()]
    starts = range(min(len(lines), TITLE_ROWS))
    from_each_line = ["\n".join(lines[start : start + TITLE_ROWS]) for start in starts]
    for start in starts:
        for shown in (lines[start], from_each_line[start]):
            delimiter = _sniff(shown)
            if delimiter and delimiter in lines[start] and known.among(_mended(lines[start], delimiter)):
                return delimiter
    return next(filter(None, map(_sniff, from_each_line)), None)


def _sniff(text: str) -> str | None:
    try:
        return csv.Sniffer().sniff(text, "".join(KINDS)).delimiter
    except csv.Error:
        return None


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Cells]:
    """The rows that are not blank. Lines that a stray quote swallowed are read again as rows."""
    source = enumerate(lines, 1)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    dialect, replayed_to = _dialect(delimiter), 0

    def take() -> tuple[int, str] | None:
        return again.popleft() if again else next(source, None)

    def feed() -> Iterator[str]:
        yield taken[0][1]
        size = 0
        while numbered := take():
            taken.append(numbered)
            size += len(numbered[1])
            if size > MAX_ROW_CHARACTERS:
                raise csv.Error
            yield numbered[1]

    while first := take():
        line, text = first
        taken[:], problem = [first], ""
        try:
            values = next(csv.reader(feed(), dialect)) if '"' in text else text.split(delimiter)
            if len(taken) > 1 and _are_whole_rows([each for _, each in taken], delimiter, len(values)):
                raise csv.Error
        except csv.Error:
            last = taken[-1][0]
            if line < replayed_to and len(taken) > TITLE_ROWS:  # keeps the time linear
                whole = "".join(each for _, each in taken).strip()
                yield Cells(line, [whole], f"a quote opens here and takes in every line up to {last}")
                continue
            again.extendleft(reversed(taken[1:]))
            replayed_to = max(replayed_to, last)
            if not (values := _mended(text, delimiter)):
                values, problem = text.split(delimiter), _UNCLOSED
        if any(map(str.strip, values)):
            yield Cells(line, values, problem)


def _dialect(delimiter: str) -> Any:
    return csv.reader((), delimiter=delimiter, skipinitialspace=True, strict=True).dialect


def _are_whole_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether lines that quotes join into one row are rows themselves, with a stray quote at each end."""
    if width < 2 or any(line.count(delimiter) != width - 1 for line in (lines[0], lines[-1])):
        return False
    if delimiter == "\t":
        return True
    # A letter has commas too, but they end its lines or have a space after them.
    in_prose = re.compile(rf"{re.escape(delimiter)}\s")
    written = [line for line in lines if line.strip()]
    return len(written) > 2 and all(
        line.count(delimiter) == width - 1 and not in_prose.search(line) for line in written
    )


def _mended(line: str, delimiter: str) -> list[str]:
    """Allow spaces after a closing quote, and tab-separated files that give quotes no meaning."""
    unspaced = re.sub(rf'"[ \xa0]+(?={re.escape(delimiter)}|\r?$)', '"', line)
    try:
        return next(csv.reader([unspaced], _dialect(delimiter)), [])
    except csv.Error:
        return line.split(delimiter) if delimiter == "\t" else []
