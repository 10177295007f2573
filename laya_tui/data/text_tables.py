"""Read a text file as a table, or as one state a line."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from laya_runtime.errors import InputError
from laya_tui.data.delimited import KINDS, find_delimiter, split_rows
from laya_tui.data.header import Cells, find_layout, likeliest_header
from laya_tui.data.names import KnownNames
from laya_tui.data.rows import SAMPLE_ROWS, Dataset, Row, fold
from laya_tui.data.suffixes import TABLE_SUFFIXES
from laya_tui.data.textfile import TextFile
from laya_tui.data.tools import FASTTEXT_LABEL, read_fasttext

_SAMPLE_CHARACTERS = 200_000
_SEPARATOR_LINE = re.compile(r"sep=.\s*")  # Excel reads and writes it
_ONE_COLUMN = "\t"  # there, a comma is just part of the text


def read_text_table(file: TextFile, known: KnownNames, has_header: bool | None) -> Dataset:
    sample = _sample(file)
    if not any(map(str.strip, sample)):
        raise InputError(f"{file.path} is empty.")
    delimiter = find_delimiter(sample, known) or _ONE_COLUMN
    if has_header is False and _is_punctuation(delimiter, sample):
        delimiter = _ONE_COLUMN
    top = list(split_rows(sample, delimiter))
    named_as_table = any(suffix.lower() in TABLE_SUFFIXES for suffix in file.path.suffixes[-2:])
    if _is_fasttext(sample, top, known, named_as_table):
        return read_fasttext(file)
    if not (named_as_table or has_header or _is_table(top, delimiter, known, has_header)):
        return _lines(file)

    layout = find_layout(file.path, top, known, has_header)
    kind = KINDS[delimiter]
    if len(layout.names) == 1:
        delimiter, kind = _ONE_COLUMN, "one column"

    def read() -> Iterator[Row]:
        with closing(_without_separator_line(file)) as lines:
            for row in layout.rows(split_rows(lines, delimiter), delimiter):
                problem = file.undecoded("".join(row.values))
                yield row._replace(problem=problem) if problem else row

    description = f"{kind}, {file.encoding}{layout.remark('line')}"
    return Dataset(
        file.path,
        layout.names,
        description,
        read,
        header_line=layout.header_line,
        is_headerless=layout.header_line is None,
        keeps_line_ends=True,
    )


def _lines(file: TextFile) -> Dataset:
    names = ("text",)

    def read() -> Iterator[Row]:
        with closing(file.lines()) as lines:
            for number, line in enumerate(lines, 1):
                if text := line.strip():
                    yield Row(number, names, (text,), file.undecoded(text))

    return Dataset(file.path, names, f"one state a line, {file.encoding}", read)


def _is_fasttext(
    sample: Sequence[str], top: Sequence[Cells], known: KnownNames, named_as_table: bool
) -> bool:
    """A table with a header is none, even if its cells hold such labels."""
    labelled = [number for number, line in enumerate(sample, 1) if FASTTEXT_LABEL.search(line)]
    above = [row for row in top if labelled and row.line < labelled[0]]
    return bool(labelled) and not any(named_as_table or known.among(row.texts) for row in above)


def _is_table(top: Sequence[Cells], delimiter: str, known: KnownNames, has_header: bool | None) -> bool:
    """For a file whose name does not say so."""
    sound = [row for row in top if not row.problem]
    if not sound:
        return False
    header = likeliest_header(sound, known)
    names = known.among(header.texts) if has_header is None else set()
    if len(names) > 1 or any(fold(name) in known.certain for name in names):
        return True
    if names and header is top[0]:
        return True
    below = [row for row in top if row.line > header.line]
    if names and header.width == 1:  # a header has a gap after any title, and none before its rows
        return [row.line for row in top if abs(row.line - header.line) == 1] == [header.line + 1]
    # Otherwise nearly every line must split alike, and not at the commas of its sentences.
    alike = [row for row in below if len(row.values) == len(header.values) > 1]
    if not alike or len(alike) < 0.8 * len(below):
        return False
    return delimiter == "\t" or bool(names) or not any(value.startswith(" ") for value in alike[0].values[1:])


def _is_punctuation(delimiter: str, sample: Sequence[str]) -> bool:
    """Whether it always has a space after it, and some lines have more of it than others."""
    counts = {line.count(delimiter) for line in sample if line.strip()}
    unspaced = re.compile(rf"{re.escape(delimiter)}(?! |\d{{3}}\b)")
    return len(counts) > 1 and not any(map(unspaced.search, sample))


def _without_separator_line(file: TextFile) -> Generator[str, None, None]:
    with closing(file.lines(keep_crlf=True)) as lines:
        first = next(lines, "")
        yield "" if _SEPARATOR_LINE.fullmatch(first) else first
        yield from lines


def _sample(file: TextFile) -> list[str]:
    sample, size, written = [], 0, 0
    with closing(_without_separator_line(file)) as lines:
        for line in lines:
            sample.append(line)
            size += len(line)
            if line.strip():
                written += 1
            if size > _SAMPLE_CHARACTERS or written == SAMPLE_ROWS:
                break
    return sample
